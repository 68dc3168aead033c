package config

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"pmkv/internal/host"
)

// A value converts between a setting's text and its field. The errors are in
// Redis's words where it has them.
type value struct {
	takes string
	// list says that the text may be several words.
	list bool
	// quoted says that parse takes those words with their quotes.
	quoted bool
	parse  func(*Config, string) error
	format func(*Config) string
}

// A field returns a setting's place in a Config.
type field[T any] = func(*Config) *T

func convert[T any](f field[T], takes string, parse func(string) (T, error), format func(T) string) value {
	return value{
		takes: takes,
		parse: func(c *Config, text string) error {
			parsed, err := parse(text)
			if err == nil {
				*f(c) = parsed
			}
			return err
		},
		format: func(c *Config) string { return format(*f(c)) },
	}
}

type whole interface{ ~int | ~int64 }

func decimal[T whole](n T) string { return strconv.FormatInt(int64(n), 10) }

func between[T whole](low, high T, parse func(string) (int64, error)) func(string) (T, error) {
	return func(text string) (T, error) {
		n, err := parse(text)
		if err == nil && (n < int64(low) || n > int64(high)) {
			err = fmt.Errorf("argument must be between %d and %d inclusive", int64(low), int64(high))
		}
		return T(n), err
	}
}

func parseInteger(text string) (int64, error) {
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return 0, errors.New("argument couldn't be parsed into an integer")
	}
	return n, nil
}

var sizeUnits = map[string]int64{
	"": 1, "b": 1, "k": 1e3, "m": 1e6, "g": 1e9, "t": 1e12, "kb": 1 << 10, "mb": 1 << 20, "gb": 1 << 30, "tb": 1 << 40,
}

func parseSize(text string) (int64, error) {
	suffix := strings.TrimLeft(text, "0123456789")
	n, err := parseInteger(strings.TrimSuffix(text, suffix))
	unit, known := sizeUnits[strings.ToLower(suffix)]
	if err != nil || !known || n > math.MaxInt64/unit {
		return 0, errors.New("argument must be a memory value")
	}
	return n * unit, nil
}

func integer(f field[int], low, high int) value {
	return convert(f, "number", between(low, high, parseInteger), decimal)
}

func size[T whole](f field[T], low, high T) value {
	return convert(f, "size", between(low, high, parseSize), decimal)
}

func nanoseconds(f field[time.Duration]) value {
	return convert(f, "nanoseconds", between(0, time.Second, parseInteger), decimal)
}

func parseSeconds(text string) (time.Duration, error) {
	n, err := between[time.Duration](0, math.MaxInt32, parseInteger)(text)
	return time.Duration(int64(n) * int64(time.Second)), err
}

func formatSeconds(d time.Duration) string { return decimal(d / time.Second) }

func seconds(f field[time.Duration]) value { return convert(f, "seconds", parseSeconds, formatSeconds) }

func secondsFrom(f field[time.Duration], least time.Duration) value {
	return convert(f, "seconds", func(text string) (time.Duration, error) {
		if _, err := between(int(least.Seconds()), math.MaxInt32, parseInteger)(text); err != nil {
			return 0, err
		}
		return parseSeconds(text)
	}, formatSeconds)
}

func milliseconds(f field[time.Duration]) value {
	return convert(f, "milliseconds", func(text string) (time.Duration, error) {
		n, err := between[int64](0, math.MaxInt64, parseInteger)(text)
		return time.Duration(min(n, math.MaxInt64/int64(time.Millisecond))) * time.Millisecond, err
	}, func(d time.Duration) string { return decimal(d.Milliseconds()) })
}

func fileName(f field[string]) value {
	return convert(f, "name", func(text string) (string, error) {
		if strings.Contains(text, "/") || text == "" || strings.HasPrefix(text, "pmkv.") && !strings.HasSuffix(text, ".rdb") {
			return "", errors.New("it must be the name of a file of its own, not a path")
		}
		return text, nil
	}, verbatim)
}

func verbatim(text string) string { return text }

func plainText(f field[string]) value {
	return convert(f, "text", func(text string) (string, error) { return text, nil }, verbatim)
}

func filePath(f field[string]) value {
	v := plainText(f)
	v.takes = "path"
	return v
}

func asList(v value) value {
	v.list = true
	return v
}

func addresses(f field[[]string]) value {
	return asList(convert(f, "addresses",
		func(text string) ([]string, error) { return strings.Fields(text), nil },
		func(list []string) string { return strings.Join(list, " ") }))
}

func enumeration[T comparable](f field[T], names []string, values []T) value {
	parse := func(text string) (chosen T, err error) {
		if i := slices.Index(names, strings.ToLower(text)); i >= 0 {
			return values[i], nil
		}
		if slices.Equal(names, []string{"yes", "no"}) {
			return chosen, errors.New("argument must be 'yes' or 'no'")
		}
		return chosen, errors.New("argument(s) must be one of the following: " + strings.Join(names, ", "))
	}
	return convert(f, strings.Join(names, "|"), parse, func(chosen T) string { return names[slices.Index(values, chosen)] })
}

func yesNo(f field[bool]) value { return enumeration(f, []string{"yes", "no"}, []bool{true, false}) }

// choice is an enumeration whose constants count from zero.
func choice[T ~uint8](f field[T], names ...string) value {
	values := make([]T, len(names))
	for i := range values {
		values[i] = T(i)
	}
	return enumeration(f, names, values)
}

var maxMemory = value{
	takes: "size",
	parse: func(c *Config, text string) error {
		if strings.EqualFold(text, "auto") {
			c.MaxMemory, c.maxMemoryGiven = host.Memory()/2, false
			return nil
		}
		bytes, err := parseSize(text)
		if err == nil {
			c.MaxMemory, c.maxMemoryGiven = bytes, true
		}
		return err
	},
	format: func(c *Config) string { return decimal(c.MaxMemory) },
}

var socketPermissions = convert(func(c *Config) *fs.FileMode { return &c.UnixSocketPerm }, "octal",
	func(text string) (fs.FileMode, error) {
		const permissionBits = 9
		mode, err := strconv.ParseUint(text, 8, permissionBits)
		if err != nil {
			return 0, errors.New("argument must be an octal number up to 777")
		}
		return fs.FileMode(mode), nil
	},
	func(mode fs.FileMode) string { return strconv.FormatUint(uint64(mode), 8) })

// Choices returns the values of a setting that has only a few, or else nil.
func (s *Setting) Choices() []string {
	if !strings.Contains(s.value.takes, "|") {
		return nil
	}
	return strings.Split(s.value.takes, "|")
}
