// Package bitmap treats bytes as an array of bits. As in Redis, bit 0 is the
// highest bit of the first byte.
package bitmap

import (
	"encoding/binary"
	"math/bits"
)

var native = binary.NativeEndian

// Count returns how many of the bits in [from, to) are set. The range must be
// within the bytes, and not empty.
func Count(b []byte, from, to int) int {
	b = b[from/8 : (to+7)/8]
	outside := bits.OnesCount8(b[0]&^headMask(from)) + bits.OnesCount8(b[len(b)-1]&^tailMask(to))
	count, b := countBlocks(b)
	for ; len(b) >= 32; b = b[32:] {
		count += bits.OnesCount64(native.Uint64(b)) + bits.OnesCount64(native.Uint64(b[8:])) +
			bits.OnesCount64(native.Uint64(b[16:])) + bits.OnesCount64(native.Uint64(b[24:]))
	}
	for _, c := range b {
		count += bits.OnesCount8(c)
	}
	return count - outside
}

// Find returns the first bit in [from, to) that is set, or clear, as asked; or
// else -1. The range is as for Count.
func Find(b []byte, from, to int, set bool) int {
	var unwanted uint64
	if !set {
		unwanted = ^unwanted
	}
	rest := b[from/8 : (to+7)/8]
	wanted := (rest[0] ^ byte(unwanted)) & headMask(from)
	for rest = rest[1:]; wanted == 0 && len(rest) > 0; rest = rest[1:] {
		for len(rest) > 32 && (native.Uint64(rest)^unwanted)|(native.Uint64(rest[8:])^unwanted)|
			(native.Uint64(rest[16:])^unwanted)|(native.Uint64(rest[24:])^unwanted) == 0 {
			rest = rest[32:]
		}
		wanted = rest[0] ^ byte(unwanted)
	}
	if at := ((to+7)/8-len(rest)-1)*8 + bits.LeadingZeros8(wanted); at < to {
		return at
	}
	return -1
}

// headMask selects the bits of a range in its first byte, and tailMask those in its last.
func headMask(from int) byte { return 0xff >> (from & 7) }
func tailMask(to int) byte   { return 0xff << (-to & 7) }

// An Operation combines two bits d and s. Each is some sum, modulo two, of the
// terms d·s, d, s and 1; its fields are all ones for the terms that it has.
// One loop without branches then serves them all.
type Operation struct{ ds, d, s, one uint64 }

const ones = ^uint64(0)

// The operations. Not ignores d.
var (
	And = Operation{ds: ones}
	Or  = Operation{ds: ones, d: ones, s: ones}
	Xor = Operation{d: ones, s: ones}
	Not = Operation{s: ones, one: ones}
)

// Apply combines the first len(src) bytes of dst with src.
func (op Operation) Apply(dst, src []byte) {
	for ; len(src) >= 32; dst, src = dst[32:], src[32:] {
		d, s := (*[32]byte)(dst), (*[32]byte)(src)
		native.PutUint64(d[0:], op.of(native.Uint64(d[0:]), native.Uint64(s[0:])))
		native.PutUint64(d[8:], op.of(native.Uint64(d[8:]), native.Uint64(s[8:])))
		native.PutUint64(d[16:], op.of(native.Uint64(d[16:]), native.Uint64(s[16:])))
		native.PutUint64(d[24:], op.of(native.Uint64(d[24:]), native.Uint64(s[24:])))
	}
	for i, s := range src {
		dst[i] = byte(op.of(uint64(dst[i]), uint64(s)))
	}
}

func (op Operation) of(d, s uint64) uint64 { return d&(s&op.ds^op.d) ^ s&op.s ^ op.one }
