package logalloc

import (
	"crypto/rand"
	"errors"
	"fmt"
)

// The device starts with two copies of the superblock, of 4 KiB each. They
// are written in turn, so a power loss leaves at least one whole.
//
//	 0  "pmkv-log"
//	 8  checksum      CRC-32C of the rest of the copy
//	12  version       no version will move these first three fields
//	16  store id      random
//	24  segment size
//	32  epoch         how often the log has been opened for writing
//	40  watermark     a commit known to be durable
//	48  started from  the epoch and the commit of the last start's summary, or zeros
const (
	superblockMagic = "pmkv-log"
	superblockSize  = 4096

	// FormatVersion is the newest format that this package reads, and the
	// one that it writes. A log of version 1 is one of version 2 as it is: the
	// number also covers what the log's owner puts in its records.
	FormatVersion = 2
)

var superblockExtent = Extent{Offset: 0, Length: 2 * superblockSize}

var (
	// ErrNewerFormat is returned by [Open] for a log that a later version made.
	ErrNewerFormat = errors.New("the store was written by a newer version of pmkv")
	// ErrBlank is returned by [Inspect] for a device that holds no log.
	ErrBlank = errors.New("there is no store here")
)

type superblock struct {
	id          storeID
	segmentSize int
	epoch       uint64
	watermark   Commit
	startedFrom summaryID

	image []byte
	stale int // the copy to overwrite next
}

// load reads the newer of the two copies. It returns ErrBlank for a device on
// which no log was ever completely created.
func (s *superblock) load(device Device) (err error) {
	if s.image, err = device.Map(superblockExtent); err != nil {
		return err
	}
	if device.Size() == 0 {
		return ErrBlank
	}
	if err := device.Read(0, s.image); err != nil {
		return err
	}
	found := false
	for which := range 2 {
		b := s.copyAt(which)
		if string(b[:8]) != superblockMagic || le.Uint32(b[8:]) != checksum(b[12:]) {
			continue
		}
		if version := le.Uint32(b[12:]); version > FormatVersion {
			return fmt.Errorf("%w: its format is %d, and this one reads up to %d", ErrNewerFormat, version, FormatVersion)
		}
		epoch, watermark := le.Uint64(b[32:]), Commit(le.Uint64(b[40:]))
		if !found || epoch > s.epoch || epoch == s.epoch && watermark > s.watermark {
			s.id, s.segmentSize = storeID(le.Uint64(b[16:])), int(le.Uint64(b[24:]))
			s.epoch, s.watermark, s.stale, found = epoch, watermark, 1-which, true
			s.startedFrom = summaryID{le.Uint64(b[48:]), Commit(le.Uint64(b[56:]))}
		}
	}
	switch {
	case found && checkSegmentSize(s.segmentSize) == nil:
		return nil
	case !found && device.Size() <= superblockExtent.End() && allZero(s.copyAt(1)):
		return ErrBlank // creation writes the first copy before anything else
	}
	return &DamageError{Found: []Damage{{Reason: "neither copy of the superblock is sound"}}}
}

// create starts a new log. It is on the device after the next advanceEpoch.
func (s *superblock) create(device Device, segmentSize int) error {
	var id [8]byte
	_, _ = rand.Read(id[:]) // documented never to fail
	s.id, s.segmentSize, s.watermark = storeID(le.Uint64(id[:])), segmentSize, 0
	return device.Allocate(superblockExtent)
}

// advanceEpoch records a new start in both copies, so that losing either
// cannot bring an old epoch back.
func (s *superblock) advanceEpoch(device Device, watermark Commit) error {
	s.epoch++
	if err := s.store(device, watermark); err != nil {
		return err
	}
	return s.store(device, watermark)
}

// store durably overwrites the older copy.
func (s *superblock) store(device Device, watermark Commit) error {
	b := s.copyAt(s.stale)
	clear(b)
	copy(b, superblockMagic)
	le.PutUint32(b[12:], FormatVersion)
	le.PutUint64(b[16:], uint64(s.id))
	le.PutUint64(b[24:], uint64(s.segmentSize))
	le.PutUint64(b[32:], s.epoch)
	le.PutUint64(b[40:], uint64(watermark))
	le.PutUint64(b[48:], s.startedFrom.epoch)
	le.PutUint64(b[56:], uint64(s.startedFrom.commit))
	le.PutUint32(b[8:], checksum(b[12:]))
	if err := device.Write(int64(s.stale)*superblockSize, b); err != nil {
		return err
	}
	s.watermark, s.stale = watermark, 1-s.stale
	return device.Sync()
}

func (s *superblock) copyAt(which int) []byte {
	return s.image[which*superblockSize:][:superblockSize]
}

func allZero(b []byte) bool {
	for _, c := range b {
		if c != 0 {
			return false
		}
	}
	return true
}
