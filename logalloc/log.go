package logalloc

import (
	"errors"
	"fmt"
	"math/bits"
	"sync"
	"sync/atomic"
)

// Bounds on [Options.SegmentSize].
const (
	MinSegmentSize     = 8 << 10
	DefaultSegmentSize = 4 << 20
	MaxSegmentSize     = 256 << 20
)

// Options configure [Open].
type Options struct {
	// SegmentSize is a power of two, or zero for the default. It matters
	// only when the log is created.
	SegmentSize int
	// Limit is the first value of [Log.SetLimit], or zero for none.
	Limit int64
	// Erase starts a new log, whatever the device holds.
	Erase bool

	// MaxImageBytes, unless zero, leaves the segments beyond it cold.
	MaxImageBytes int64
	// Summary spares Open the reading of the segments that it covers. They
	// start cold and discarded. Both need a device whose images are copies.
	Summary *Summary
	// Workers is how many segments are read at once.
	Workers int
	// Progress is told what share of the device has been read, concurrently.
	Progress func(share float64)
}

// A Log is a set of segments, the writers that append to them, and the
// commits that make them durable. Its methods are safe for concurrent use.
//
// Locks nest in this order: the commit lock, a writer's pin, the pool's lock.
type Log struct {
	device       Device
	readModel    ReadModel // the device, if it is one
	id           storeID
	writeUnit    int
	segmentSize  int
	segmentShift uint // from an Addr to its segment's number
	readOnly     bool
	lastSeq      Seq
	lastSpace    Space

	// segments is indexed by segment number. It only grows, under the pool's
	// lock. Number zero is the place of the superblock.
	segments atomic.Pointer[[]*Segment]

	open    atomic.Uint64 // the Commit that writers join
	wanted  atomic.Uint64 // the last Commit that has records
	durable atomic.Uint64 // the last Commit that is durable

	failure atomic.Pointer[error]
	witness atomic.Pointer[Witness]

	pool pool

	// commitMu guards what follows, and the device's Write and Sync.
	commitMu   sync.Mutex
	writers    []*Writer
	superblock superblock
	ledger     int64 // bytes of committed frames, less retired segments
	closing    batch
	// stored is the last commit on the device. Commits that turn out empty get
	// no number there, so it may be behind durable.
	stored Commit

	scheduleBytes atomic.Int64
	commits       atomic.Int64
	bytesWritten  atomic.Int64
}

// Open recovers the log on the device, or creates one on a blank device.
// Damage is a [*DamageError], and then nothing has been changed. The caller
// still has to close the device, after the log.
func Open(device Device, options Options) (*Log, error) {
	if options.SegmentSize == 0 {
		options.SegmentSize = DefaultSegmentSize
	}
	if err := checkSegmentSize(options.SegmentSize); err != nil {
		return nil, err
	}
	l := &Log{device: device}
	if err := l.recover(options); err != nil {
		return nil, errors.Join(err, l.unmapAll())
	}
	return l, nil
}

func checkSegmentSize(size int) error {
	if size < MinSegmentSize || size > MaxSegmentSize || size&(size-1) != 0 {
		return fmt.Errorf("the segment size must be a power of two from %d to %d bytes, not %d", MinSegmentSize, MaxSegmentSize, size)
	}
	return nil
}

// configure derives the log's geometry from its superblock.
func (l *Log) configure() {
	l.readModel, _ = l.device.(ReadModel)
	l.id, l.segmentSize, l.writeUnit = l.superblock.id, l.superblock.segmentSize, l.device.WriteUnit()
	l.segmentShift = uint(bits.TrailingZeros(uint(l.segmentSize))) - addrShift
	l.segments.Store(&[]*Segment{nil})
	l.pool.log = l
}

// SegmentSize returns the size of the log's segments.
func (l *Log) SegmentSize() int { return l.segmentSize }

// MaxPayload returns how many bytes of key and value fit in one record.
func (l *Log) MaxPayload() int { return min(l.segmentSize/2, maxFieldSize) }

// Highest returns the greatest Seq and Space in the segments that Open read.
func (l *Log) Highest() (Seq, Space) { return l.lastSeq, l.lastSpace }

// Record returns the record at an address whose segment is neither retired nor cold.
func (l *Log) Record(addr Addr) Record {
	record := l.Peek(addr)
	if l.readModel != nil {
		l.readModel.Loaded(Extent{Offset: addr.Offset(), Length: int64(record.Size())})
	}
	return record
}

// Peek is [Log.Record] without touching the record, to prefetch it, or for one
// that was just read.
func (l *Log) Peek(addr Addr) Record {
	s := l.SegmentOf(addr)
	return Record(s.image[(addr - s.base).Offset():])
}

// SegmentOf returns the segment that an address lies in.
func (l *Log) SegmentOf(addr Addr) *Segment {
	return (*l.segments.Load())[addr>>(l.segmentShift&63)]
}

// Stats are a log's counters.
type Stats struct {
	Commits      int64 // since it was opened
	BytesWritten int64 // of frames, since it was opened
	DeviceBytes  int64 // space held on the device, free segments included
	ImageBytes   int64 // segments that are mapped
	ColdBytes    int64 // sealed segments that are not
}

// Stats returns the log's counters.
func (l *Log) Stats() Stats {
	allocated, mapped := l.pool.counts()
	return Stats{
		Commits:      l.commits.Load(),
		BytesWritten: l.bytesWritten.Load(),
		DeviceBytes:  int64(allocated)*int64(l.segmentSize) + superblockExtent.Length,
		ColdBytes:    l.pool.cold.Load() * int64(l.segmentSize),
		ImageBytes:   int64(mapped) * int64(l.segmentSize),
	}
}

// Close commits what is left, records that it is durable, and frees the
// images. No other call may be running, or follow.
func (l *Log) Close() error {
	var err error
	if !l.readOnly {
		if err = l.Flush(); err == nil {
			err = l.RecordWatermark()
		}
	}
	return errors.Join(err, l.unmapAll())
}

func (l *Log) unmapAll() error {
	var err error
	if l.superblock.image != nil {
		err = l.device.Unmap(superblockExtent, l.superblock.image)
	}
	if segments := l.segments.Load(); segments != nil {
		for _, s := range (*segments)[1:] {
			s.schedule.clear()
			err = errors.Join(err, l.pool.unmap(s))
		}
	}
	return err
}

func (l *Log) extentOf(s *Segment) Extent {
	return Extent{Offset: s.base.Offset(), Length: int64(l.segmentSize)}
}
