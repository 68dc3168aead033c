// Package keygen draws key numbers from the distributions that key-value
// benchmarks use. Its Zipfian generators follow YCSB's, so figures compare.
package keygen

import (
	"math"
	"math/bits"
	"sync/atomic"
)

// Rand is a SplitMix64 generator: small enough to inline, and good enough to
// choose keys. Any value is a seed.
type Rand uint64

// NewRand returns one of a seed's many unrelated streams.
func NewRand(seed uint64, stream int) Rand {
	first, second := Rand(seed), Rand(stream)
	return Rand(first.Uint64() + 3*second.Uint64())
}

// Uint64 returns 64 random bits.
func (r *Rand) Uint64() uint64 {
	*r += 0x9e3779b97f4a7c15
	z := uint64(*r)
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// Below returns a number in [0, n).
func (r *Rand) Below(n uint64) uint64 {
	high, _ := bits.Mul64(r.Uint64(), n)
	return high
}

// Float64 returns a number in [0, 1).
func (r *Rand) Float64() float64 { return float64(int64(r.Uint64()>>11)) / (1 << 53) }

// Text returns n printable ASCII characters.
func (r *Rand) Text(n int) []byte {
	text := make([]byte, n)
	for i := range text {
		text[i] = '!' + byte(r.Below('~'-'!'+1))
	}
	return text
}

// A Distribution draws numbers from zero up to, but not including, its count.
// Drawing changes only the Rand, so goroutines may share a Distribution.
type Distribution interface {
	Next(*Rand) uint64
}

// Uniform draws each number below itself equally often.
type Uniform uint64

// Next implements [Distribution].
func (u Uniform) Next(r *Rand) uint64 { return r.Below(uint64(u)) }

// Hotspot sends a share of the draws to the first Hot numbers, and the others
// to the rest.
type Hotspot struct {
	Count, Hot uint64
	Share      float64
}

// Next implements [Distribution].
func (h Hotspot) Next(r *Rand) uint64 {
	if h.Hot == h.Count || (h.Hot > 0 && r.Float64() < h.Share) {
		return r.Below(h.Hot)
	}
	return h.Hot + r.Below(h.Count-h.Hot)
}

// DefaultSkew is YCSB's Zipfian constant.
const DefaultSkew = 0.99

// Zipfian draws rank i about in proportion to 1/(i+1)^skew, by the method of
// Gray et al., "Quickly Generating Billion-Record Synthetic Databases". Ranks 0
// and 1 are exact, and the rest follow a continuous approximation.
type Zipfian struct {
	count               uint64
	zeta, zetaOfTwo     float64
	eta, alpha, ceiling float64
}

// NewZipfian takes constant time. The skew must be positive, and not 1.
func NewZipfian(count uint64, skew float64) *Zipfian {
	z := &Zipfian{count: count, ceiling: float64(count), zeta: zeta(count, skew), zetaOfTwo: zeta(2, skew), alpha: 1 / (1 - skew)}
	z.eta = (1 - math.Pow(2/z.ceiling, 1-skew)) / (1 - z.zetaOfTwo/z.zeta)
	return z
}

// Next implements [Distribution].
func (z *Zipfian) Next(r *Rand) uint64 {
	u := r.Float64()
	if u*z.zeta < z.zetaOfTwo {
		return uint64(min(int64(u*z.zeta), 1))
	}
	return min(uint64(int64(z.ceiling*z.power(z.eta*(u-1)+1))), z.count-1)
}

// power raises x to alpha. For the default skew that is the 100th power, which
// eight multiplications reach several times sooner than math.Pow.
func (z *Zipfian) power(x float64) float64 {
	if math.Abs(z.alpha-100) > 1e-9 {
		return math.Pow(x, z.alpha)
	}
	x4 := (x * x) * (x * x)
	x16 := (x4 * x4) * (x4 * x4)
	x32 := x16 * x16
	return (x32 * x32) * (x32 * x4)
}

// zeta sums 1/i^skew for i from 1 to n: the head term by term, and the tail by
// the Euler–Maclaurin formula, which is good to twelve digits from there on.
func zeta(n uint64, skew float64) float64 {
	const head = 256
	sum := 0.0
	for i := range min(n, head) {
		sum += math.Pow(float64(i+1), -skew)
	}
	if n <= head {
		return sum
	}
	antiderivative := func(x float64) float64 {
		return math.Pow(x, -skew) * (x/(1-skew) + 0.5 - skew/(12*x))
	}
	return sum + antiderivative(float64(n)) - antiderivative(head)
}

// Scrambled is YCSB's scrambled Zipfian. It draws one of ten billion ranks and
// hashes it onto the numbers, so the popular ones lie apart, and their shares
// do not depend on the count.
type Scrambled struct {
	ranks Zipfian
	count uint64
}

// NewScrambled returns a distribution over count numbers.
func NewScrambled(count uint64) *Scrambled {
	return &Scrambled{*NewZipfian(10_000_000_000, DefaultSkew), count}
}

// Next implements [Distribution].
func (s *Scrambled) Next(r *Rand) uint64 { return Hash(s.ranks.Next(r)) % s.count }

// Hash is YCSB's hash of a number: the magnitude of the signed FNV-1a hash of
// its eight little-endian bytes.
func Hash(n uint64) uint64 {
	hash := uint64(0xcbf29ce484222325)
	for range 8 {
		hash = (hash ^ n&0xff) * 0x100000001b3
		n >>= 8
	}
	return uint64(max(int64(hash), -int64(hash)))
}

// A Sequence hands out each number once, over all threads.
type Sequence struct{ next atomic.Uint64 }

// NewSequence returns the numbers from first up.
func NewSequence(first uint64) *Sequence {
	s := new(Sequence)
	s.next.Store(first)
	return s
}

// Next returns the lowest number that is left.
func (s *Sequence) Next(*Rand) uint64 { return s.next.Add(1) - 1 }
