package command

import (
	"slices"

	"pmkv/internal/bitmap"
	"pmkv/internal/store"
	"pmkv/internal/zset"
)

// This file replays the newer writes to strings, hashes and sorted sets. A write
// is sent only if its conditions held, so they need no second look.

func (c *Context) replaySet() error {
	for i := 3; i < len(c.Args); i++ {
		switch string(c.Option(i)) {
		case "ifeq", "ifne", "ifdeq", "ifdne":
			c.Args = slices.Concat(c.Args[:i], c.argsFrom(i+2))
			i--
		}
	}
	return c.repeat(c.Args)
}

// MSETEX count key value [key value ...] [NX|XX] [expiry]
func (c *Context) replayMSetEx() error {
	pairs, err := c.countedArgs(1, 2)
	if err != nil {
		return err
	}
	expiry := slices.DeleteFunc(slices.Clone(c.Args[2+len(pairs):]), func(arg []byte) bool { return isWord(arg, "nx") || isWord(arg, "xx") })
	for pair := range slices.Chunk(pairs, 2) {
		if err := c.repeatAs("set", pair, expiry); err != nil {
			return err
		}
	}
	return nil
}

// HSETEX key [option ...] FIELDS count field value [field value ...] [option ...]
// is also how Redis 8 sends HINCRBYFLOAT.
func (c *Context) replayHSetEx() (err error) {
	var pairs [][]byte
	for i := 2; i < len(c.Args); i++ {
		switch string(c.Option(i)) {
		case "nx", "xx", "fnx", "fxx", "keepttl":
		case "pxat":
			return errFieldExpiry
		case "fields":
			if pairs, err = c.countedArgs(i+1, 2); err != nil {
				return err
			}
			i += 1 + len(pairs)
		default:
			return errSyntax
		}
	}
	return c.repeatAs("hset", c.Args[1:2], pairs)
}

// newerBitOperations give a byte of the result from the first source's, and from
// the bits that are set in some of the other sources and in several of them.
var newerBitOperations = map[string]func(first, some, several byte) byte{
	"diff":  func(first, some, _ byte) byte { return first &^ some },
	"diff1": func(first, some, _ byte) byte { return some &^ first },
	"andor": func(first, some, _ byte) byte { return first & some },
	"one":   func(first, some, several byte) byte { return (first ^ some) &^ several },
}

func (c *Context) replayBitOp() error {
	operation := newerBitOperations[string(c.Option(1))]
	if operation == nil || len(c.Args) < 4 {
		return c.repeat(c.Args)
	}
	var sources []store.Object
	length := 0
	for _, key := range c.Args[3:] {
		source, err := c.Lookup(key, store.String)
		if err != nil {
			return err
		}
		sources, length = append(sources, source), max(length, source.Len())
	}
	if length == 0 {
		return c.repeatAs("del", c.Args[2:3])
	}
	result, some, several := c.combineStrings(bitmap.Or, sources[:1], length), make([]byte, length), make([]byte, length)
	for _, source := range sources[1:] {
		c.eachWindow(source, 0, source.Len(), func(offset int, window []byte) bool {
			for i, b := range window {
				several[offset+i] |= some[offset+i] & b
				some[offset+i] |= b
			}
			return true
		})
	}
	for i, first := range result {
		result[i] = operation(first, some[i], several[i])
	}
	return c.repeatAs("set", [][]byte{c.Args[2], result})
}

// replayCombination knows AGGREGATE COUNT, which is SUM with every score taken as 1.
func (c *Context) replayCombination() error {
	keys, err := c.countedArgs(2, 1)
	if err != nil {
		return err
	}
	counts := false
	c.Args = slices.Clone(c.Args)
	for i := 3 + len(keys); i+1 < len(c.Args); i++ {
		if c.Is(i, "aggregate") {
			if counts = c.Is(i+1, "count"); counts {
				c.Args[i+1] = []byte("sum")
			}
		}
	}
	if !counts {
		return c.repeat(c.Args)
	}
	q, err := c.parseCombination(2, takesWeights)
	if err != nil {
		return err
	}
	for i := range q.sources {
		q.sources[i].Plain = true
	}
	if c.Is(0, "zunionstore") {
		c.storeEntries(c.Args[1], zset.Union(q.sources, q.aggregate), "zunionstore")
	} else {
		c.storeEntries(c.Args[1], zset.Intersection(q.sources, q.aggregate), "zinterstore")
	}
	return nil
}
