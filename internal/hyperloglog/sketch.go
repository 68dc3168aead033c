// Package hyperloglog estimates how many distinct elements a stream holds, in
// the very bytes that Redis does, so that GET and SET carry a sketch between the two.
//
//	"HYLL" | encoding | 3 unused | cached count, little-endian | registers
//	0        4          5          8                             16
//
// The count's top bit marks it stale. There are 16,384 registers, each the
// highest rank seen among the hashes that fall on it. They are run-length coded
// while few are set (sparse.go), and six bits each afterwards (dense.go).
package hyperloglog

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/bits"
)

const (
	indexBits     = 14
	registerCount = 1 << indexBits
	maxRank       = 64 - indexBits + 1

	magic      = "HYLL"
	encodingAt = 4
	countAt    = 8
	headerSize = 16
	staleCount = 1 << 63

	dense, sparse = 0, 1

	// DenseSize is the length of a sketch that has outgrown the sparse encoding.
	DenseSize = headerSize + registerCount*registerBits/8
)

var (
	// ErrNotSketch is for a value without a sketch's header or length.
	ErrNotSketch = errors.New("not a HyperLogLog")
	// ErrCorrupt is for a sparse sketch whose runs do not add up.
	ErrCorrupt = errors.New("corrupt HyperLogLog")
)

var emptySketch = run{length: registerCount}.append(append([]byte(magic), sparse, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0))

// Registers holds a rank for each register: the working form of a union.
type Registers [registerCount]uint8

// A Sketch is a stored value being read or changed. It never writes to the
// value that it was opened on: the first change moves it to a spare buffer.
type Sketch struct {
	// MaxSparseSize is the length past which a growing sketch becomes dense.
	MaxSparseSize int

	bytes, spare []byte
	changed      bool
	source       Source // set while bytes is incomplete
	fetches      int
}

// New returns an empty sketch. With a spare capacity of DenseSize it will not allocate.
func New(spare []byte) Sketch { return Sketch{bytes: emptySketch, spare: spare} }

// Open is New for an existing value.
func Open(value, spare []byte) (Sketch, error) {
	s := Sketch{bytes: value, spare: spare}
	if len(value) < headerSize || !bytes.HasPrefix(value, []byte(magic)) ||
		value[encodingAt] > sparse || s.IsDense() && len(value) != DenseSize {
		return Sketch{}, ErrNotSketch
	}
	return s, nil
}

// Bytes returns the value to store.
func (s *Sketch) Bytes() []byte { return s.bytes }

// Changed reports whether the sketch was written to since it was opened.
func (s *Sketch) Changed() bool { return s.changed }

// IsDense reports whether the sketch has left the sparse encoding.
func (s *Sketch) IsDense() bool { return s.bytes[encodingAt] == dense }

// Add counts an element in.
func (s *Sketch) Add(element []byte) error {
	hash := murmur64A(element)
	rank := min(bits.TrailingZeros64(hash>>indexBits)+1, maxRank)
	return s.raise(int(hash%registerCount), uint8(rank))
}

// Count returns the estimate, and caches it in the header if it was not there.
func (s *Sketch) Count() (uint64, error) {
	if cached := s.cachedCount(); cached&staleCount == 0 {
		return cached, nil
	}
	var ranks histogram
	if s.IsDense() {
		ranks.addDense(s.fetchAll())
	} else if err := eachRun(s.bytes[headerSize:], func(_ int, r run) { ranks[r.rank] += r.length }); err != nil {
		return 0, err
	}
	count := ranks.estimate()
	s.setCachedCount(count)
	return count, nil
}

// Invalidate marks the cached count stale, as any change to a register does.
func (s *Sketch) Invalidate() { s.setCachedCount(s.cachedCount() | staleCount) }

// Include raises the registers to those of a sketch.
func (r *Registers) Include(s *Sketch) error {
	if s.IsDense() {
		r.includeDense(s.fetchAll())
		return nil
	}
	return eachRun(s.bytes[headerSize:], func(first int, span run) {
		for i := first; span.rank > 0 && i < first+span.length; i++ {
			r[i] = max(r[i], span.rank)
		}
	})
}

// Count returns the estimate for the union of the sketches included.
func (r *Registers) Count() uint64 {
	var ranks histogram
	ranks.add(r)
	return ranks.estimate()
}

// Merge raises the sketch's registers to the given ones.
func (s *Sketch) Merge(registers *Registers) error {
	s.Invalidate()
	if s.IsDense() {
		union := *registers
		union.includeDense(s.bytes[headerSize:])
		s.setDense(&union)
		return nil
	}
	for i, rank := range registers {
		if rank > 0 {
			if err := s.raise(i, rank); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Sketch) raise(index int, rank uint8) error {
	if !s.IsDense() {
		if done, err := s.raiseSparse(index, rank); done || err != nil {
			return err
		}
		if err := s.MakeDense(); err != nil {
			return err
		}
	}
	s.raiseDense(index, rank)
	return nil
}

func (s *Sketch) cachedCount() uint64 { return binary.LittleEndian.Uint64(s.bytes[countAt:]) }

func (s *Sketch) setCachedCount(count uint64) {
	s.makeWritable()
	binary.LittleEndian.PutUint64(s.bytes[countAt:], count)
}

func (s *Sketch) makeWritable() {
	if !s.changed {
		s.fetchAll()
		s.bytes, s.changed = append(s.spare[:0], s.bytes...), true
	}
}
