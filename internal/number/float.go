package number

import (
	"bytes"
	"math"
	"strconv"
)

// ParseFloat reads a double such as a score. It accepts infinities, and refuses
// NaN, spaces, and numbers that a double would turn into infinity or zero.
func ParseFloat(text []byte) (f float64, ok bool) {
	l, ok := parseLiteral(text)
	if !ok {
		return 0, false
	}
	f = l.float(text)
	if math.IsInf(f, 0) && !l.infinite || f == 0 && !l.isZero() {
		return 0, false
	}
	return f, true
}

// ParseLooseFloat reads a double where Redis checks less, as in the bounds of a
// score range: leading spaces are skipped, a NUL ends the text, the empty text
// is zero, and numbers out of range become infinity or zero.
func ParseLooseFloat(text []byte) (f float64, ok bool) {
	text, _, _ = bytes.Cut(text, []byte{0})
	if len(text) == 0 {
		return 0, true
	}
	text = bytes.TrimLeft(text, " \t\n\v\f\r")
	l, ok := parseLiteral(text)
	if !ok {
		return 0, false
	}
	return l.float(text), true
}

// float rounds the literal, which was read from text, to a double.
func (l *literal) float(text []byte) float64 {
	const exactDigits = 15 // a double holds both operands, so the division is the only rounding
	if l.isPlain() && len(l.whole)+len(l.fraction) <= exactDigits {
		f := float64(int64(withDigits(withDigits(0, l.whole), l.fraction))) / float64(int64(scales[len(l.fraction)]))
		if l.negative {
			return -f
		}
		return f
	}
	exponent := ""
	if l.hex && l.exponent == nil {
		exponent = "p0"
	}
	f, _ := strconv.ParseFloat(string(text)+exponent, 64) // the only error left comes with ±Inf
	return f
}

// AppendFloat appends a double as Redis replies with it.
func AppendFloat(dst []byte, f float64) []byte {
	if math.IsNaN(f) {
		return append(dst, "nan"...)
	}
	if math.Signbit(f) {
		dst, f = append(dst, '-'), -f
	}
	switch {
	case math.IsInf(f, 0):
		return append(dst, "inf"...)
	case f <= 1<<62 && f == math.Trunc(f):
		return strconv.AppendInt(dst, int64(f), 10)
	}
	significand, exponent := grisu2(f)
	var buffer [MaxIntLen]byte
	return appendDecimal(dst, strconv.AppendUint(buffer[:0], significand, 10), exponent)
}

// appendDecimal lays out digits × 10^exponent, with Redis's choice of notation.
func appendDecimal(dst, digits []byte, exponent int) []byte {
	const zeros = "0000000"
	point := len(digits) + exponent // digits before the decimal point
	switch plainFraction := exponent < 0 && (exponent > -7 || -3 < point && point < 5); {
	case 0 <= exponent && exponent <= len(zeros):
		return append(append(dst, digits...), zeros[:exponent]...)
	case plainFraction && point > 0:
		return append(append(append(dst, digits[:point]...), '.'), digits[point:]...)
	case plainFraction:
		return append(append(append(dst, "0."...), zeros[:-point]...), digits...)
	}
	dst = append(dst, digits[0])
	if len(digits) > 1 {
		dst = append(append(dst, '.'), digits[1:]...)
	}
	dst = append(dst, 'e')
	if point > 0 {
		dst = append(dst, '+')
	}
	return strconv.AppendInt(dst, int64(point-1), 10)
}
