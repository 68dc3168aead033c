package hyperloglog

import (
	"encoding/binary"
	"slices"
)

// Dense registers are packed from the low bit up, four to every three bytes.
const (
	registerBits = 6
	registerMask = 1<<registerBits - 1
)

func loadGroup(b []byte) uint32 { return uint32(b[2])<<16 | uint32(b[1])<<8 | uint32(b[0]) }

func storeGroup(b []byte, group uint32) {
	b[2], b[1], b[0] = byte(group>>16), byte(group>>8), byte(group)
}

// MakeDense changes the encoding, and nothing else.
func (s *Sketch) MakeDense() error {
	if s.IsDense() {
		return nil
	}
	var registers Registers
	if err := registers.Include(s); err != nil {
		return err
	}
	s.setDense(&registers)
	return nil
}

func (s *Sketch) setDense(registers *Registers) {
	s.makeWritable()
	s.bytes = slices.Grow(s.bytes[:headerSize], DenseSize-headerSize)[:DenseSize]
	s.bytes[encodingAt] = dense
	for r, packed := registers[:], s.bytes[headerSize:]; len(r) >= 4; r, packed = r[4:], packed[3:] {
		storeGroup(packed, uint32(r[0])|uint32(r[1])<<6|uint32(r[2])<<12|uint32(r[3])<<18)
	}
}

func (s *Sketch) raiseDense(index int, rank uint8) {
	at, shift := headerSize+index/4*3, index%4*registerBits
	if group := loadGroup(s.fetch(at, 3)); uint8(group>>shift&registerMask) < rank {
		s.Invalidate()
		storeGroup(s.bytes[at:], group&^(registerMask<<shift)|uint32(rank)<<shift)
	}
}

func (r *Registers) includeDense(packed []byte) {
	done := includeBlocks(r[:], packed)
	packed = packed[done*registerBits/8:]
	for r := r[done:]; len(r) >= 8; r, packed = r[8:], packed[6:] {
		ranks := spread(uint64(binary.LittleEndian.Uint32(packed)) | uint64(binary.LittleEndian.Uint16(packed[4:]))<<32)
		binary.LittleEndian.PutUint64(r, maxOfEach(ranks, binary.LittleEndian.Uint64(r)))
	}
}

// spread gives each of eight packed registers a byte.
func spread(w uint64) uint64 {
	w = w&0xffffff | w>>24<<32
	w = w&0x00000fff_00000fff | w&0x00fff000_00fff000<<4
	return w&0x003f_003f_003f_003f | w&0x0fc0_0fc0_0fc0_0fc0<<2
}

// maxOfEach returns the larger of each pair of bytes, which must be below 128.
func maxOfEach(a, b uint64) uint64 {
	const tops = 0x8080808080808080
	excess := (a | tops) - b // a byte keeps its top bit unless b's is larger
	kept := excess & tops
	return b + excess&(kept-kept>>7)
}
