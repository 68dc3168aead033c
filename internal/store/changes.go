package store

import (
	"encoding/binary"
	"errors"

	"pmkv/logalloc"
)

// What a primary ships is a run of steps. They name records by space and key, so
// a replica needs to know nothing of commands, clocks or chance. A step starts
// with a byte: its kind in bits 0-1, a flag in bit 2, and a detail in bits 3-7.
//
//	kind    flag          detail  then
//	put     it expires    tag     space, [expiry], key, value
//	remove                        space, key
//	create                order   space
//	change  it has a key  cause   database, [key]
//
// Numbers are uvarints, and a key or a value follows its length. A change tells
// the replica's clients what the steps before it came to. One without a key of
// its own has the last step's, unless it is to a whole database.
type stepKind uint8

const (
	putStep stepKind = iota
	removeStep
	createStep
	changeStep

	stepKindMask    = 0b11
	stepFlag        = 0b100
	stepDetailShift = 3
)

type step struct {
	kind       stepKind
	detail     uint8
	space      logalloc.Space // or the database of a change
	expiresAt  Millis
	key, value []byte
}

var errBadChanges = errors.New("the primary's changes make no sense")

func appendStep(dst []byte, kind stepKind, flag bool, detail uint8, space logalloc.Space) []byte {
	head := uint8(kind) | detail<<stepDetailShift
	if flag {
		head |= stepFlag
	}
	return binary.AppendUvarint(append(dst, head), uint64(space))
}

func appendText(dst, text []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(text))), text...)
}

// A shipper writes steps, with the ids that spaces have in the history.
type shipper struct{ shift logalloc.Space }

func (s shipper) id(local logalloc.Space) logalloc.Space {
	if local == systemSpace {
		return local
	}
	return local - s.shift
}

func (s shipper) appendCreate(dst []byte, id logalloc.Space, o order) []byte {
	return appendStep(dst, createStep, false, uint8(o), s.id(id))
}

func (s shipper) appendRemove(dst []byte, r logalloc.Record) []byte {
	return appendText(appendStep(dst, removeStep, false, 0, s.id(r.Space())), r.Key())
}

func (s shipper) appendPut(dst []byte, r logalloc.Record) []byte {
	expiresAt := r.ExpiresAt()
	if dst = appendStep(dst, putStep, expiresAt != Never, uint8(r.Tag()), s.id(r.Space())); expiresAt != Never {
		dst = binary.AppendUvarint(dst, uint64(expiresAt))
	}
	dst = appendText(appendText(dst, r.Key()), r.Value())

	ids := 0
	if isLinked(r) {
		ids = 1
	} else if isDatabaseMap(r.Space(), r.Key()) {
		ids = Databases
	}
	for value := dst[len(dst)-r.ValueLen():]; ids > 0; value, ids = value[8:], ids-1 {
		le.PutUint64(value, uint64(s.id(logalloc.Space(le.Uint64(value)))))
	}
	return dst
}

// appendJob appends what a job did.
func (s shipper) appendJob(dst []byte, j *journal) []byte {
	for _, sp := range j.created {
		if !sp.isDatabase() { // those come with the database map
			dst = s.appendCreate(dst, sp.id, sp.only().order)
		}
	}
	var lastKey []byte
	for i := range j.writes {
		w := &j.writes[i]
		switch r := w.new.record; {
		case w.new.addr == 0 && !isOwnKey(w.old.record):
			dst, lastKey = s.appendRemove(dst, w.old.record), w.old.record.Key()
		case w.new.addr != 0 && (!isOwnKey(r) || isDatabaseMap(r.Space(), r.Key())):
			dst, lastKey = s.appendPut(dst, r), r.Key()
		}
	}
	for _, c := range j.changes {
		own := !c.CoversDatabase() && (lastKey == nil || string(c.Key) != string(lastKey))
		if dst = appendStep(dst, changeStep, own, uint8(c.Cause), logalloc.Space(c.DB)); own {
			dst, lastKey = appendText(dst, c.Key), c.Key
		}
	}
	return dst
}

func isOwnKey(r logalloc.Record) bool {
	return r.Space() == systemSpace && len(r.Key()) > 0 && r.Key()[0] == 0
}

func isDatabaseMap(space logalloc.Space, key []byte) bool {
	return space == systemSpace && string(key) == string(databaseMapKey)
}

// A stepReader unwinds the job at the first step that is cut short.
type stepReader struct {
	rest    []byte
	lastKey []byte
}

func (r *stepReader) next(s *step) {
	head := r.rest[0]
	r.rest = r.rest[1:]
	flag := head&stepFlag != 0
	*s = step{kind: stepKind(head & stepKindMask), detail: head >> stepDetailShift, space: logalloc.Space(r.number())}
	if s.kind == putStep && flag {
		s.expiresAt = Millis(r.number())
	}
	if s.kind == putStep || s.kind == removeStep || flag {
		r.lastKey = r.text()
	}
	if s.key = r.lastKey; s.kind == putStep {
		s.value = r.text()
	}
}

func (r *stepReader) number() uint64 {
	n, size := binary.Uvarint(r.rest)
	if size <= 0 {
		abortOn(errBadChanges)
	}
	r.rest = r.rest[size:]
	return n
}

func (r *stepReader) text() []byte {
	n := r.number()
	if n > uint64(len(r.rest)) {
		abortOn(errBadChanges)
	}
	text := r.rest[:n:n]
	r.rest = r.rest[n:]
	return text
}
