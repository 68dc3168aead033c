package number

import "bytes"

// literal is a floating-point number in the grammar of C's strtod, without NaN.
// It differs from Go's: no underscores, and a hexadecimal needs no exponent.
type literal struct {
	negative, infinite, hex bool
	whole, fraction         []byte // the digits around the point
	exponent                []byte // with its sign; of two if hex, else of ten
}

func parseLiteral(text []byte) (l literal, ok bool) {
	text, l.negative = cutSign(text)
	if len(text) > 0 && lower(text[0]) == 'i' {
		l.infinite = true
		return l, bytes.EqualFold(text, []byte("inf")) || bytes.EqualFold(text, []byte("infinity"))
	}
	marker := byte('e')
	if len(text) > 2 && text[0] == '0' && lower(text[1]) == 'x' {
		text, l.hex, marker = text[2:], true, 'p'
	}
	l.whole, text = cutDigits(text, l.hex)
	if len(text) > 0 && text[0] == '.' {
		l.fraction, text = cutDigits(text[1:], l.hex)
	}
	if len(l.whole)+len(l.fraction) == 0 {
		return l, false
	}
	if len(text) == 0 {
		return l, true
	}
	l.exponent = text[1:]
	unsigned, _ := cutSign(l.exponent)
	digits, rest := cutDigits(unsigned, false)
	return l, lower(text[0]) == marker && len(digits) > 0 && len(rest) == 0
}

// isPlain reports whether the literal is only decimal digits, with perhaps a sign and a point.
func (l *literal) isPlain() bool { return !l.infinite && !l.hex && l.exponent == nil }

// scales are the powers of ten that fit a uint64.
var scales = [...]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19}

// withDigits returns n with decimal digits written after it.
func withDigits(n uint64, digits []byte) uint64 {
	for _, digit := range digits {
		n = n*10 + uint64(digit-'0')
	}
	return n
}

func (l *literal) isZero() bool {
	return !l.infinite && len(bytes.TrimLeft(l.whole, "0"))+len(bytes.TrimLeft(l.fraction, "0")) == 0
}

func cutSign(text []byte) (rest []byte, negative bool) {
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		return text[1:], text[0] == '-'
	}
	return text, false
}

func cutDigits(text []byte, hex bool) (digits, rest []byte) {
	n := 0
	for n < len(text) && (text[n]-'0' < 10 || hex && lower(text[n])-'a' < 6) {
		n++
	}
	return text[:n], text[n:]
}

func lower(letter byte) byte { return letter | ('a' - 'A') }
