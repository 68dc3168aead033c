package number

import (
	"bytes"
	"math/big"
	"math/bits"
	"strconv"
)

// The x87 extended format, which is C's long double on x86-64.
const (
	longPrecision   = 64
	longMaxExponent = 16384
	longMinExponent = -16445 // anything smaller rounds to zero
)

// MaxLongDoubleLen is the length of the longest text that ParseLongDouble accepts.
const MaxLongDoubleLen = 5*1024 - 1

// LongDouble is the number that INCRBYFLOAT computes with: its 64-bit
// significand is why 0.1 + 0.2 prints as 0.3. The zero value is 0.
type LongDouble struct {
	// The magnitude is significand/2^64 × 2^exponent. The top bit is set unless it is zero.
	significand        uint64
	exponent           int
	negative, infinite bool
}

// nearestLong rounds n/2^128 × 2^exponent.
func nearestLong(n uint128, exponent int, negative bool) LongDouble {
	if n == (uint128{}) {
		return LongDouble{}
	}
	zeros := n.leadingZeros()
	x := LongDouble{significand: n.shiftLeft(zeros).rounded(), exponent: exponent - zeros, negative: negative}
	if x.significand == 0 {
		x.significand, x.exponent = 1<<63, x.exponent+1
	}
	return x
}

// ParseLongDouble is ParseFloat for a LongDouble.
func ParseLongDouble(text []byte) (x LongDouble, ok bool) {
	l, ok := parseLiteral(text)
	switch {
	case !ok || len(text) > MaxLongDoubleLen:
		return x, false
	case l.infinite:
		return LongDouble{negative: l.negative, infinite: true}, true
	case l.isPlain() && max(len(l.whole), len(l.fraction)) < len(scales):
		scale := scales[len(l.fraction)]
		digits := product(withDigits(0, l.whole), scale).plus(uint128{low: withDigits(0, l.fraction)})
		return longQuotient(digits, scale, l.negative), true
	case l.isZero():
		return x, true
	}
	return l.longOfAnySize()
}

// longQuotient rounds n/divisor, for an n below 2^127.
func longQuotient(n uint128, divisor uint64, negative bool) LongDouble {
	// With the divisor's top bit set and n's clear, the first quotient just fits a word.
	up, divisorUp := n.leadingZeros()-1, bits.LeadingZeros64(divisor)
	n, divisor = n.shiftLeft(up), divisor<<divisorUp
	high, rest := bits.Div64(n.high, n.low, divisor)
	low, rest := bits.Div64(rest, 0, divisor)
	return nearestLong(uint128{high, low | min(rest, 1)}, 64+divisorUp-up, negative)
}

// longOfAnySize rounds a literal that is finite and not zero.
func (l *literal) longOfAnySize() (x LongDouble, ok bool) {
	exponent := 0
	if l.exponent != nil {
		exponent, _ = strconv.Atoi(string(l.exponent)) // saturates, and is then refused
	}
	// No number of digits brings such an exponent back into range; do not compute its power.
	if limit := longMaxExponent + 5*MaxLongDoubleLen; exponent < -limit || exponent > limit {
		return x, false
	}
	var value *big.Float
	if digits := string(l.whole) + string(l.fraction); l.hex {
		n, _ := new(big.Int).SetString(digits, 16)
		value = newLong().SetInt(n)
		value.SetMantExp(value, exponent-4*len(l.fraction))
	} else {
		n, _ := new(big.Int).SetString(digits, 10)
		value = scaleByTen(n, exponent-len(l.fraction))
	}
	x.exponent, x.negative = value.MantExp(value), l.negative
	x.significand, _ = value.SetMantExp(value, longPrecision).Uint64()
	return x, longMinExponent <= x.exponent && x.exponent <= longMaxExponent
}

func newLong() *big.Float { return new(big.Float).SetPrec(longPrecision) }

// scaleByTen returns n × 10^exponent, rounded once to 64 bits.
func scaleByTen(n *big.Int, exponent int) *big.Float {
	power := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(max(exponent, -exponent))), nil)
	if exponent >= 0 {
		return newLong().SetInt(power.Mul(power, n))
	}
	return newLong().Quo(new(big.Float).SetInt(n), new(big.Float).SetInt(power))
}

// IsInf reports whether x is infinite.
func (x LongDouble) IsInf() bool { return x.infinite }

// Add returns x+y, unless that is infinite or NaN.
func (x LongDouble) Add(y LongDouble) (sum LongDouble, ok bool) {
	switch {
	case x.infinite || y.infinite:
		return sum, false
	case x.significand == 0:
		return y, true
	case y.significand == 0:
		return x, true
	case x.exponent < y.exponent || x.exponent == y.exponent && x.significand < y.significand:
		x, y = y, x
	}
	exponent := x.exponent + 1 // with room for a carry
	larger, smaller := x.over(exponent), y.over(exponent)
	if x.negative == y.negative {
		sum = nearestLong(larger.plus(smaller), exponent, x.negative)
	} else {
		sum = nearestLong(larger.minus(smaller), exponent, x.negative)
	}
	return sum, sum.exponent <= longMaxExponent
}

// over returns |x|/2^exponent as a fraction of 128 bits. It must be less than one.
func (x LongDouble) over(exponent int) uint128 {
	return uint128{high: x.significand}.shiftRight(exponent - x.exponent)
}

// Append appends the finite x rounded to 17 decimals, without trailing zeros or an exponent.
func (x LongDouble) Append(dst []byte) []byte {
	const one = 1e17 // in units of the last decimal
	var whole, decimals uint64
	if wholeBits := max(x.exponent, 0); wholeBits <= longPrecision {
		whole = x.significand >> (longPrecision - wholeBits)
		decimals = product(x.significand<<wholeBits, one).shiftRight(wholeBits - x.exponent).rounded()
		whole, decimals = whole+decimals/one, decimals%one
		x.negative = x.negative && whole|decimals != 0
	}
	if x.negative {
		dst = append(dst, '-')
	}
	if x.exponent > longPrecision {
		n := new(big.Int).SetUint64(x.significand)
		return n.Lsh(n, uint(x.exponent-longPrecision)).Append(dst, 10)
	}
	if dst = strconv.AppendUint(dst, whole, 10); decimals == 0 {
		return dst
	}
	// A leading 1 keeps the zeros that follow it, and gives its place to the point.
	point := len(dst)
	dst = strconv.AppendUint(dst, one+decimals, 10)
	dst[point] = '.'
	return bytes.TrimRight(dst, "0")
}
