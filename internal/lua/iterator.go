package lua

// The functions that pairs and ipairs return.
var (
	nextFunction      = Native(next).Value()
	nextIndexFunction = Native(nextIndex).Value()
)

// A step is the work of one of those functions, apart from the passing of
// values. It returns the entry after a key, or an empty one at the end.
type step func(t *Thread, table *Table, key Value, at line) entry

// stepOf returns the step that a loop may take in place of calling its iterator, or nil.
func stepOf(iterator, invariant, control Value) step {
	switch {
	case invariant.Table() == nil:
	case iterator == nextFunction:
		return (*Thread).afterKey
	case iterator == nextIndexFunction && control.IsNumber():
		return (*Thread).afterIndex
	}
	return nil
}

func next(c Call) {
	if e := c.afterKey(c.Table(1), c.Arg(2), 0); e.key.IsNil() {
		c.Push(Nil)
	} else {
		c.PushAll(e.key, e.value)
	}
}

func (t *Thread) afterKey(table *Table, key Value, at line) entry {
	position, known := table.positionAfter(key)
	if !known {
		t.raiseAt(at, String("invalid key to 'next'"))
	}
	e, after := table.from(position)
	if after == 0 {
		after = len(table.array) + len(table.entries)
	}
	t.Scan((after - position) * valueSize)
	return e
}

func nextIndex(c Call) {
	index := Number(c.Float(2))
	if e := c.afterIndex(c.Table(1), index, 0); !e.key.IsNil() {
		c.PushAll(e.key, e.value)
	}
}

func (*Thread) afterIndex(table *Table, index Value, _ line) entry {
	i := Truncate(index.Float()) + 1
	if value := table.At(i); !value.IsNil() {
		return entry{Int(i), value}
	}
	return entry{}
}
