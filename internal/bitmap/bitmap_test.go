package bitmap_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"pmkv/internal/bitmap"
)

// spell is the model: a bitmap as a text of ones and zeros.
func spell(b []byte) string {
	var text strings.Builder
	for _, c := range b {
		fmt.Fprintf(&text, "%08b", c)
	}
	return text.String()
}

// nearlyUniform returns bytes that are all zeros or all ones, but for a few.
func nearlyUniform(random *rand.Rand, size int) []byte {
	b := bytes.Repeat([]byte{byte(-random.IntN(2))}, size)
	for range random.IntN(4) {
		b[random.IntN(size)] = byte(random.Uint32())
	}
	return b
}

func TestCountAndFind(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 3000 {
		b := nearlyUniform(random, 1+random.IntN(300))
		from := random.IntN(8 * len(b))
		to := from + 1 + random.IntN(8*len(b)-from)
		bits := spell(b)[from:to]
		if got := bitmap.Count(b, from, to); got != strings.Count(bits, "1") {
			t.Fatalf("Count(%x, %d, %d) = %d", b, from, to, got)
		}
		for digit, set := range map[string]bool{"0": false, "1": true} {
			want := strings.Index(bits, digit)
			if want >= 0 {
				want += from
			}
			if got := bitmap.Find(b, from, to, set); got != want {
				t.Fatalf("Find(%x, %d, %d, %v) = %d, want %d", b, from, to, set, got, want)
			}
		}
	}
}

func TestCombinations(t *testing.T) {
	for want, op := range map[byte]bitmap.Operation{0x88: bitmap.And, 0xee: bitmap.Or, 0x66: bitmap.Xor, 0x55: bitmap.Not} {
		dst := bytes.Repeat([]byte{0xcc}, 46)
		op.Apply(dst, bytes.Repeat([]byte{0xaa}, 45))
		if !bytes.Equal(dst, append(bytes.Repeat([]byte{want}, 45), 0xcc)) {
			t.Errorf("got %x, want %x in all but the last byte", dst, want)
		}
	}
}

func TestFieldsTouchOnlyTheirBits(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for range 3000 {
		b, at := nearlyUniform(random, 12), random.IntN(32)
		integer := bitmap.Integer{Signed: random.IntN(2) == 0, Bits: 1 + random.IntN(63)}
		if integer.Signed {
			integer.Bits += random.IntN(2)
		}
		value, _ := integer.Fit(int64(random.Uint64()), bitmap.Wrap)
		before := spell(b)
		integer.Put(b, at, value)
		want := before[:at] + fmt.Sprintf("%064b", uint64(value))[64-integer.Bits:] + before[at+integer.Bits:]
		if spell(b) != want || integer.Get(b, at) != value {
			t.Fatalf("%+v at %d, set to %d, reads %d from %s", integer, at, value, integer.Get(b, at), spell(b))
		}
	}
}

func TestOverflow(t *testing.T) {
	for _, c := range []struct {
		integer                          string
		value, delta, wrapped, saturated int64
	}{
		{"u8", 250, 10, 4, 255},
		{"u8", 5, -6, 255, 0},
		{"i8", 127, 1, -128, 127},
		{"i8", -128, -1, 127, -128},
		{"i64", math.MaxInt64, 1, math.MinInt64, math.MaxInt64},
		{"i64", math.MinInt64, -1, math.MaxInt64, math.MinInt64},
		{"u63", math.MaxInt64, math.MaxInt64, math.MaxInt64 - 1, math.MaxInt64},
	} {
		integer, _ := bitmap.ParseInteger([]byte(c.integer))
		wrapped, _ := integer.Add(c.value, c.delta, bitmap.Wrap)
		saturated, _ := integer.Add(c.value, c.delta, bitmap.Saturate)
		if _, ok := integer.Add(c.value, c.delta, bitmap.Fail); ok || wrapped != c.wrapped || saturated != c.saturated {
			t.Errorf("%+v: wraps to %d, saturates at %d, fits %v", c, wrapped, saturated, ok)
		}
	}
}

func BenchmarkOr(b *testing.B) {
	dst, src := make([]byte, 64<<10), make([]byte, 64<<10)
	b.SetBytes(int64(len(src)))
	for b.Loop() {
		bitmap.Or.Apply(dst, src)
	}
}
