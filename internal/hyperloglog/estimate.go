package hyperloglog

import (
	"bytes"
	"math"
)

// A histogram counts the registers of each rank.
type histogram [registerMask + 1]int

func (h *histogram) addDense(packed []byte) {
	var registers Registers
	registers.includeDense(packed)
	h.add(&registers)
}

const ranksPerPass = 4

// add makes a vectorized pass for every few ranks. Under twenty usually occur,
// so that is several times faster than one pass of increments.
func (h *histogram) add(registers *Registers) {
	for first, left := 0, len(registers); left > 0; first += ranksPerPass {
		for i, count := range registers.countRanks(first) {
			h[first+i] += count
			left -= count
		}
	}
}

// countEachRank counts the registers of each rank from first on.
func (r *Registers) countEachRank(first int) (counts [ranksPerPass]int) {
	for i := range counts {
		counts[i] = bytes.Count(r[:], []byte{byte(first + i)})
	}
	return counts
}

// estimate is Ertl's improved estimator (arXiv:1702.01284), which needs no
// table of biases. The float64 conversions forbid fused multiply-adds, so that
// every processor gives the same count.
func (h *histogram) estimate() uint64 {
	const m, alpha = registerCount, 0.5 / math.Ln2
	z := m * tau(1-float64(h[maxRank])/m)
	for rank := maxRank - 1; rank > 0; rank-- {
		z = (z + float64(h[rank])) / 2
	}
	z += m * sigma(float64(h[0])/m)
	return uint64(min(math.Round(alpha*m*m/z), staleCount))
}

// sigma corrects for the share x of registers that are still zero.
func sigma(x float64) float64 {
	if x == 1 {
		return math.Inf(1)
	}
	sum := x
	for weight, before := 1.0, -1.0; sum != before; weight *= 2 {
		x *= x
		before, sum = sum, sum+float64(x*weight)
	}
	return sum
}

// tau corrects for the share 1-x of registers that are saturated.
func tau(x float64) float64 {
	if x == 0 || x == 1 {
		return 0
	}
	sum := 1 - x
	for weight, before := 0.5, -1.0; sum != before; weight /= 2 {
		x = math.Sqrt(x)
		before, sum = sum, sum-float64((1-x)*(1-x)*weight)
	}
	return sum / 3
}
