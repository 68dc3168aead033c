package proto

import (
	"slices"
	"strconv"

	"pmkv/internal/number"
)

const crlf = "\r\n"

// headerRoom holds any type marker, length and line end.
const headerRoom = 24

// A Writer collects encoded replies. Each method for a RESP3 type writes what
// Redis sends in its place under RESP2. The zero value is ready to use.
type Writer struct {
	// RESP3 selects the protocol of the replies that follow.
	RESP3 bool
	// Limit, unless zero, is about how many bytes the Writer will hold. It
	// drops the bulk strings that pass it, and sets Overflowed.
	Limit int

	buffer     []byte
	overflowed bool
}

// Bytes returns what was written. It is valid until the next change.
func (w *Writer) Bytes() []byte { return w.buffer }

// Len returns the number of bytes held. It serves as a mark for
// [Writer.Truncate] and the Insert methods.
func (w *Writer) Len() int { return len(w.buffer) }

// Cap returns the size of the buffer.
func (w *Writer) Cap() int { return cap(w.buffer) }

// Overflowed reports whether the Limit was ever passed, after which the
// stream is of no use. A loop whose length the client chose should check it.
func (w *Writer) Overflowed() bool { return w.overflowed }

// Truncate takes back everything written since the mark.
func (w *Writer) Truncate(mark int) { w.buffer = w.buffer[:mark] }

// Consume drops the first n bytes, once they are sent. Marks do not survive it.
func (w *Writer) Consume(n int) {
	if n == len(w.buffer) {
		w.buffer = w.buffer[:0]
	} else {
		w.buffer = w.buffer[n:]
	}
}

// Trade exchanges the buffers of two Writers, with what they hold.
func (w *Writer) Trade(other *Writer) { w.buffer, other.buffer = other.buffer, w.buffer }

// Release gives up the buffer, with whatever is in it.
func (w *Writer) Release() { w.buffer = nil }

// Raw writes bytes that are already encoded.
func (w *Writer) Raw(encoded []byte) {
	if w.reserve(len(encoded)) {
		w.buffer = append(w.buffer, encoded...)
	}
}

// OK writes the status OK.
func (w *Writer) OK() { w.buffer = append(w.buffer, "+OK\r\n"...) }

// Status writes a simple string. Line ends in it become spaces.
func (w *Writer) Status(text string) { w.line('+', text) }

// Error writes an error, whose text starts with its code: "ERR no such key".
// Line ends in it become spaces.
func (w *Writer) Error(text string) { w.line('-', text) }

// Int writes an integer.
func (w *Writer) Int(n int) { w.Int64(int64(n)) }

// Int64 writes an integer.
func (w *Writer) Int64(n int64) { w.buffer = appendHeader(w.buffer, ':', n) }

// Flag writes the integer 1 or 0, which is how Redis's commands say yes or no.
func (w *Writer) Flag(set bool) {
	if set {
		w.Int(1)
	} else {
		w.Int(0)
	}
}

// Bool writes a RESP3 boolean.
func (w *Writer) Bool(b bool) {
	if b {
		w.either(":1\r\n", "#t\r\n")
	} else {
		w.either(":0\r\n", "#f\r\n")
	}
}

// Null writes the null that stands for a missing string.
func (w *Writer) Null() { w.either("$-1\r\n", "_\r\n") }

// NullArray writes the null that stands for a missing array.
func (w *Writer) NullArray() { w.either("*-1\r\n", "_\r\n") }

// Bulk writes a bulk string.
func (w *Writer) Bulk(data []byte) { writeBulk(w, '$', data) }

// BulkString writes a bulk string.
func (w *Writer) BulkString(text string) { writeBulk(w, '$', text) }

// BulkFilled writes a bulk string whose n bytes fill appends, which saves a copy.
func (w *Writer) BulkFilled(n int, fill func(dst []byte) []byte) {
	if w.reserve(headerRoom + n + len(crlf)) {
		w.buffer = append(fill(appendHeader(w.buffer, '$', int64(n))), crlf...)
	}
}

// BulkInt writes an integer as a bulk string.
func (w *Writer) BulkInt(n int64) {
	var digits [20]byte
	w.Bulk(strconv.AppendInt(digits[:0], n, 10))
}

// Double writes a number in the shortest form that reads back the same.
func (w *Writer) Double(f float64) {
	var digits [32]byte
	w.DoubleText(number.AppendFloat(digits[:0], f))
}

// DoubleText writes a number that is already formatted.
func (w *Writer) DoubleText(digits []byte) { w.numeral(',', digits) }

// BigNumber writes an integer of any size, given its digits.
func (w *Writer) BigNumber(digits []byte) { w.numeral('(', digits) }

// Verbatim writes text for people to read, in a three-letter format: "txt".
func (w *Writer) Verbatim(format, text string) {
	if w.RESP3 {
		writeBulk(w, '=', format+":"+text)
	} else {
		w.BulkString(text)
	}
}

// Array starts an array of n elements.
func (w *Writer) Array(n int) { w.buffer = appendHeader(w.buffer, '*', int64(n)) }

// Set starts a set of n elements.
func (w *Writer) Set(n int) { w.aggregate('~', n, n) }

// Map starts a map of n pairs.
func (w *Writer) Map(n int) { w.aggregate('%', n, 2*n) }

// Push starts an out-of-band message of n elements.
func (w *Writer) Push(n int) { w.aggregate('>', n, n) }

// InsertArray makes an array of the n elements written since the mark, for a
// caller that could not count them first.
func (w *Writer) InsertArray(mark, n int) { w.insert(mark, (*Writer).Array, n) }

// InsertSet is [Writer.InsertArray] for a set.
func (w *Writer) InsertSet(mark, n int) { w.insert(mark, (*Writer).Set, n) }

// InsertMap is [Writer.InsertArray] for a map of n pairs.
func (w *Writer) InsertMap(mark, n int) { w.insert(mark, (*Writer).Map, n) }

func (w *Writer) insert(mark int, start func(*Writer, int), n int) {
	end := len(w.buffer)
	start(w, n)
	var header [headerRoom]byte
	size := copy(header[:], w.buffer[end:])
	copy(w.buffer[mark+size:], w.buffer[mark:end])
	copy(w.buffer[mark:], header[:size])
}

func (w *Writer) aggregate(marker byte, n, flattened int) {
	if w.RESP3 {
		w.buffer = appendHeader(w.buffer, marker, int64(n))
	} else {
		w.Array(flattened)
	}
}

func (w *Writer) either(resp2, resp3 string) {
	if w.RESP3 {
		w.buffer = append(w.buffer, resp3...)
	} else {
		w.buffer = append(w.buffer, resp2...)
	}
}

func (w *Writer) numeral(marker byte, digits []byte) {
	if w.RESP3 {
		w.buffer = append(append(append(w.buffer, marker), digits...), crlf...)
	} else {
		w.Bulk(digits)
	}
}

func (w *Writer) line(marker byte, text string) {
	w.buffer = append(w.buffer, marker)
	for i := range len(text) {
		b := text[i]
		if b == '\r' || b == '\n' {
			b = ' '
		}
		w.buffer = append(w.buffer, b)
	}
	w.buffer = append(w.buffer, crlf...)
}

func writeBulk[T string | []byte](w *Writer, marker byte, data T) {
	if !w.reserve(headerRoom + len(data) + len(crlf)) {
		return
	}
	// Only the length changes, which spares the store of a pointer and its barrier.
	start := len(w.buffer)
	room := w.buffer[start:cap(w.buffer)]
	n := len(appendHeader(room[:0], marker, int64(len(data))))
	n += copy(room[n:], data)
	room[n], room[n+1] = '\r', '\n'
	w.buffer = w.buffer[:start+n+len(crlf)]
}

// reserve makes room for n more bytes, unless that would pass the limit.
func (w *Writer) reserve(n int) bool {
	return n <= cap(w.buffer)-len(w.buffer) || w.grow(n)
}

func (w *Writer) grow(n int) bool {
	// Doubling copies a long reply less often than append's own growth does.
	room := max(n, len(w.buffer))
	if w.Limit > 0 {
		room = min(room, w.Limit-len(w.buffer))
	}
	if room < n {
		w.overflowed = true
		return false
	}
	w.buffer = slices.Grow(w.buffer, room)
	return true
}

func appendHeader(buffer []byte, marker byte, n int64) []byte {
	switch u := uint64(n); {
	case u < 10:
		return append(buffer, marker, '0'+byte(u), '\r', '\n')
	case u < 100:
		return append(buffer, marker, '0'+byte(u/10), '0'+byte(u%10), '\r', '\n')
	case u < 1000:
		return append(buffer, marker, '0'+byte(u/100), '0'+byte(u/10%10), '0'+byte(u%10), '\r', '\n')
	}
	return append(strconv.AppendInt(append(buffer, marker), n, 10), crlf...)
}
