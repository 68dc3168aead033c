package number

import "math/bits"

// A uint128 holds a result before it is rounded to 64 bits.
type uint128 struct{ high, low uint64 }

func product(a, b uint64) uint128 {
	high, low := bits.Mul64(a, b)
	return uint128{high, low}
}

func (a uint128) plus(b uint128) uint128 {
	low, carry := bits.Add64(a.low, b.low, 0)
	return uint128{a.high + b.high + carry, low}
}

func (a uint128) minus(b uint128) uint128 {
	low, borrow := bits.Sub64(a.low, b.low, 0)
	return uint128{a.high - b.high - borrow, low}
}

func (a uint128) leadingZeros() int {
	if a.high == 0 {
		return 64 + bits.LeadingZeros64(a.low)
	}
	return bits.LeadingZeros64(a.high)
}

func (a uint128) shiftLeft(n int) uint128 {
	if n >= 64 {
		return uint128{a.low << (n - 64), 0}
	}
	return uint128{a.high<<n | a.low>>(64-n), a.low << n}
}

// shiftRight sets the lowest bit if it drops any that is set, so that rounding
// can still tell a half from a little more.
func (a uint128) shiftRight(n int) uint128 {
	var shifted uint128
	if n >= 64 {
		shifted.low = a.high >> (n - 64)
	} else {
		shifted = uint128{a.high >> n, a.low>>n | a.high<<(64-n)}
	}
	if shifted.shiftLeft(n) != a {
		shifted.low |= 1
	}
	return shifted
}

// rounded takes the low word for a fraction, and returns the nearest whole
// number, or at a tie the even one. It wraps around to zero.
func (a uint128) rounded() uint64 {
	const half = 1 << 63
	if a.low > half || a.low == half && a.high%2 == 1 {
		return a.high + 1
	}
	return a.high
}
