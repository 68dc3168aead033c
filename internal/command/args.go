package command

import (
	"math"
	"time"

	"pmkv/internal/number"
	"pmkv/internal/store"
)

// isWord reports whether arg is the given word, in any ASCII letter case.
func isWord(arg []byte, word string) bool {
	if len(arg) != len(word) {
		return false
	}
	for i, b := range arg {
		if b != word[i] && lower(b) != lower(word[i]) {
			return false
		}
	}
	return true
}

func lower(b byte) byte {
	if 'A' <= b && b <= 'Z' {
		return b + 'a' - 'A'
	}
	return b
}

func stringsOf(args [][]byte) []string {
	texts := make([]string, len(args))
	for i, arg := range args {
		texts[i] = string(arg)
	}
	return texts
}

// Is reports whether there is an argument i and it is the given word, in any case.
func (c *Context) Is(i int, word string) bool { return i < len(c.Args) && isWord(c.Args[i], word) }

// Option returns argument i in lower case, until the next call, so that
// `switch string(c.Option(i))` allocates nothing. It is nil for an argument too
// long to be an option.
func (c *Context) Option(i int) []byte {
	arg := c.Args[i]
	if len(arg) > len(c.option) {
		return nil
	}
	for j, b := range arg {
		c.option[j] = lower(b)
	}
	return c.option[:len(arg)]
}

// Int64 returns argument i as an integer.
func (c *Context) Int64(i int) (int64, error) {
	n, ok := number.ParseInt(c.Args[i])
	if !ok {
		return 0, errNotInteger
	}
	return n, nil
}

// Int is Int64 for an index or a count. pmkv runs only where int has 64 bits.
func (c *Context) Int(i int) (int, error) {
	n, err := c.Int64(i)
	return int(n), err
}

// IntBetween returns argument i as an integer from low to high, with Redis's
// general errors for a bad number and a bad range.
func (c *Context) IntBetween(i, low, high int) (int, error) {
	n, err := c.Int(i)
	if err == nil && (n < low || n > high) {
		err = errorf("ERR value is out of range, value must between %d and %d", low, high)
	}
	return n, err
}

// IntAtLeast returns argument i as an integer from low up, or else the given
// error, whatever is wrong with it.
func (c *Context) IntAtLeast(i, low int, invalid error) (int, error) {
	n, err := c.Int(i)
	if err != nil || n < low {
		return 0, invalid
	}
	return n, nil
}

// Count returns argument i as an integer from zero up.
func (c *Context) Count(i int) (int, error) { return c.IntAtLeast(i, 0, errNotPositive) }

// Float returns argument i as a number, which may be infinite.
func (c *Context) Float(i int) (float64, error) {
	f, ok := number.ParseFloat(c.Args[i])
	if !ok {
		return 0, errNotFloat
	}
	return f, nil
}

// Database returns argument i as the number of a database.
func (c *Context) Database(i int) (store.DB, error) {
	n, err := c.IntBetween(i, math.MinInt32, math.MaxInt32)
	if err == nil && (n < 0 || n >= store.Databases) {
		err = errDBRange
	}
	return store.DB(n), err
}

const (
	errTimeoutNegative Error = "ERR timeout is negative"
	errTimeoutRange    Error = "ERR timeout is out of range"
)

// TimeoutSeconds returns argument i, in seconds with a fraction, as a timeout
// for [Context.Block].
func (c *Context) TimeoutSeconds(i int) (time.Duration, error) {
	seconds, err := c.Float(i)
	if err != nil {
		return 0, Error("ERR timeout is not a float or out of range")
	}
	millis := math.Ceil(seconds * 1000)
	if millis >= math.MaxInt64 {
		return 0, errTimeoutRange
	}
	return c.timeout(int64(max(millis, -1)))
}

// TimeoutMillis returns argument i, in milliseconds, as a timeout for [Context.Block].
func (c *Context) TimeoutMillis(i int) (time.Duration, error) {
	millis, err := c.Int64(i)
	if err != nil {
		return 0, Error("ERR timeout is not an integer or out of range")
	}
	return c.timeout(millis)
}

func (c *Context) timeout(millis int64) (time.Duration, error) {
	switch {
	case millis < 0:
		return 0, errTimeoutNegative
	case millis > math.MaxInt64-time.Now().UnixMilli():
		return 0, errTimeoutRange
	}
	return time.Duration(min(millis, math.MaxInt64/int64(time.Millisecond))) * time.Millisecond, nil
}
