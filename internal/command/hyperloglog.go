package command

import (
	"bytes"
	"slices"

	"pmkv/internal/hyperloglog"
	"pmkv/internal/store"
)

func init() {
	register(GroupHyperLogLog, []Command{{
		Name: "pfadd", Arity: -2, Flags: Write | DenyOOM | Fast, Keys: firstKey(KeyRW | KeyInsert), Since: "2.8.9",
		Syntax: "key [element [element ...]]", Summary: "Adds elements to a HyperLogLog.", Run: pfadd,
	}, {
		Name: "pfcount", Arity: -2, Flags: ReadOnly, Keys: []KeySpec{keysBetween(1, -1, 1, KeyRW|KeyAccess)}, Since: "2.8.9",
		Syntax: "key [key ...]", Summary: "Estimates how many distinct elements HyperLogLogs have seen.", Run: pfcount,
	}, {
		Name: "pfmerge", Arity: -2, Flags: Write | DenyOOM, Since: "2.8.9",
		Keys:   []KeySpec{keyAt(1, KeyRW|KeyAccess|KeyInsert), keysBetween(2, -1, 1, keyRead)},
		Syntax: "destkey [sourcekey [sourcekey ...]]", Summary: "Adds to a HyperLogLog all that others have seen.", Run: pfmerge,
	}})
}

const (
	errNotSketch     Error = "WRONGTYPE Key is not a valid HyperLogLog string value."
	errCorruptSketch Error = "INVALIDOBJ Corrupted HLL object detected"
)

// A storedSketch is a HyperLogLog with the string that it came from. Its
// changes live in the scratch buffer.
type storedSketch struct {
	hyperloglog.Sketch
	object store.Object
	value  []byte
}

// A chunkedString is a [hyperloglog.Source].
type chunkedString struct {
	tx     *store.Tx
	object store.Object
}

func (s *chunkedString) Fill(dst []byte, offset int) {
	s.tx.AppendString(dst[:0], s.object, offset, len(dst))
}

// sketch opens the HyperLogLog at key, or an empty one if the key is absent.
func (c *Context) sketch(key []byte) (s storedSketch, err error) {
	if s.object, err = c.Lookup(key, store.String); err != nil {
		return s, err
	}
	switch spare := c.Scratch(2 * hyperloglog.DenseSize); {
	case !s.object.Exists():
		s.Sketch = hyperloglog.New(spare)
	case s.object.Packed():
		s.value = c.Tx.String(s.object)
		s.Sketch, err = hyperloglog.Open(s.value, spare)
	default:
		c.chunks = chunkedString{c.Tx, s.object}
		s.value = slices.Grow(spare, s.object.Len())[:s.object.Len()]
		s.Sketch, err = hyperloglog.OpenSource(&c.chunks, s.value, s.value[len(s.value):])
	}
	if err != nil {
		return s, errNotSketch
	}
	s.MaxSparseSize = c.Config().HLLSparseMaxBytes
	return s, nil
}

// saveSketch stores a sketch. Of a dense one it writes only the parts that changed.
func (c *Context) saveSketch(key []byte, s *storedSketch) {
	const partSize = 4 << 10
	next := s.Bytes()
	if len(next) != len(s.value) {
		c.Tx.SetString(key, next, s.object.ExpiresAt())
		return
	}
	for from := 0; from < len(next); from += partSize {
		if to := min(from+partSize, len(next)); !bytes.Equal(next[from:to], s.value[from:to]) {
			c.Tx.WriteString(key, from, next[from:to])
		}
	}
}

func pfadd(c *Context) error {
	s, err := c.sketch(c.Args[1])
	if err != nil {
		return err
	}
	for _, element := range c.Args[2:] {
		if s.Add(element) != nil {
			return errCorruptSketch
		}
	}
	if !s.object.Exists() {
		s.Invalidate()
	}
	if s.Changed() {
		c.saveSketch(c.Args[1], &s)
		c.Notify(EventString, "pfadd", c.Args[1])
	}
	c.Reply.Flag(s.Changed())
	return nil
}

func pfcount(c *Context) error {
	if len(c.Args) > 2 {
		var union hyperloglog.Registers
		_, err := c.uniteSketches(&union)
		c.Reply.Int64(int64(union.Count()))
		return err
	}
	s, err := c.sketch(c.Args[1])
	if err != nil {
		return err
	}
	count, err := s.Count()
	if err != nil {
		return errCorruptSketch
	}
	if s.Changed() && c.Tx.MayWrite() { // the cached count, which GET shows
		c.saveSketch(c.Args[1], &s)
	}
	c.Reply.Int64(int64(count))
	return nil
}

func pfmerge(c *Context) error {
	var union hyperloglog.Registers
	anyDense, err := c.uniteSketches(&union)
	if err != nil {
		return err
	}
	s, err := c.sketch(c.Args[1])
	if err != nil {
		return err
	}
	if anyDense && s.MakeDense() != nil || s.Merge(&union) != nil {
		return errCorruptSketch
	}
	c.saveSketch(c.Args[1], &s)
	c.Notify(EventString, "pfadd", c.Args[1])
	c.Reply.OK()
	return nil
}

// uniteSketches includes every argument's HyperLogLog in the union.
func (c *Context) uniteSketches(union *hyperloglog.Registers) (anyDense bool, err error) {
	for _, key := range c.Args[1:] {
		s, err := c.sketch(key)
		if err != nil {
			return false, err
		}
		if union.Include(&s.Sketch) != nil {
			return false, errCorruptSketch
		}
		anyDense = anyDense || s.IsDense()
	}
	return anyDense, nil
}
