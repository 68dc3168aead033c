package replication

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"slices"

	"pmkv/internal/store"
)

// LinkVersion is that of the frames, and of the changes in them.
const LinkVersion = "1"

// Past its handshake a link carries frames, and a backlog holds the same ones.
// Numbers are little-endian.
//
//	 0  checksum  CRC-32C of the rest, body included
//	 4  kind
//	 8  size      of the body
//	16  history
//	24  offset
//	32  body
const frameHeaderSize = 32

type frameKind uint32

const (
	commitFrame  frameKind = iota + 1 // the changes of the commit at the position
	beatFrame                         // every in-sync copy has the offset
	originFrame                       // a full copy begins, with a [store.Origin]
	partFrame                         // changes that are part of it
	installFrame                      // the last of them
	messageFrame                      // a [Message]
	ackFrame                          // from the replica: the position is durable
)

type frame struct {
	kind frameKind
	at   store.Position
	body []byte
}

var (
	le         = binary.LittleEndian
	castagnoli = crc32.MakeTable(crc32.Castagnoli)

	errBadFrame = errors.New("a frame of the replication stream is damaged")
)

func frameChecksum(header, body []byte) uint32 {
	return crc32.Update(crc32.Checksum(header[4:], castagnoli), castagnoli, body)
}

func (f frame) writeTo(w io.Writer) error {
	var header [frameHeaderSize]byte
	le.PutUint32(header[4:], uint32(f.kind))
	le.PutUint64(header[8:], uint64(len(f.body)))
	le.PutUint64(header[16:], uint64(f.at.History))
	le.PutUint64(header[24:], uint64(f.at.Offset))
	le.PutUint32(header[:], frameChecksum(header[:], f.body))
	_, err := w.Write(header[:])
	if err == nil && len(f.body) > 0 {
		_, err = w.Write(f.body)
	}
	return err
}

// A frameReader's frames last until it reads the next.
type frameReader struct {
	source   io.Reader
	bodiless bool // a frame with a body is an error
	header   [frameHeaderSize]byte
	body     []byte
}

func (r *frameReader) next() (frame, error) {
	const step = 4 << 20
	if _, err := io.ReadFull(r.source, r.header[:]); err != nil {
		return frame{}, err
	}
	left := le.Uint64(r.header[8:])
	if r.bodiless && left > 0 {
		return frame{}, errBadFrame
	}
	if r.body = r.body[:0]; cap(r.body) > 2*step {
		r.body = nil
	}
	// The size is not checked yet, so memory follows what really arrives.
	for left > 0 {
		had, more := len(r.body), int(min(left, step))
		r.body, left = slices.Grow(r.body, more)[:had+more], left-uint64(more)
		if _, err := io.ReadFull(r.source, r.body[had:]); err != nil {
			return frame{}, err
		}
	}
	if le.Uint32(r.header[:]) != frameChecksum(r.header[:], r.body) {
		return frame{}, errBadFrame
	}
	at := store.Position{History: store.History(le.Uint64(r.header[16:])), Offset: store.Offset(le.Uint64(r.header[24:]))}
	return frame{frameKind(le.Uint32(r.header[4:])), at, r.body}, nil
}
