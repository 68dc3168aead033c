package lua

import (
	"hash/maphash"
	"iter"
	"math"
	"math/bits"
)

// A Table is Lua's one data structure. Its methods ignore metatables.
type Table struct {
	// array holds the keys from 1. It may have holes, but does not end with one,
	// and the key after its last is never in entries.
	array []Value
	// entries holds the other keys, oldest first. A removed key keeps its entry,
	// with a nil value, so that a traversal can go on from it.
	entries []entry
	// slots finds entries by hash, once they are too many to search. Each holds
	// a place in entries plus one.
	slots    []int32
	meta     *Table
	readOnly bool
}

type entry struct{ key, value Value }

const (
	maxSearched = 8
	valueSize   = 16
	entrySize   = 2*valueSize + 8
	tableSize   = 96
)

var hashSeed = maphash.MakeSeed()

// NewTable returns an empty table with room for so many keys that are not in sequence.
func (t *Thread) NewTable(fields int) *Table {
	t.Charge(tableSize + fields*entrySize)
	table := &Table{}
	if fields > 0 {
		table.resize(fields)
	}
	return table
}

// NewList returns a table of values from key 1 on. It takes the slice for its own.
func (t *Thread) NewList(values []Value) *Table {
	t.Charge(tableSize + len(values)*valueSize)
	table := &Table{array: values}
	table.trim()
	return table
}

// Len returns the length that # gives.
func (t *Table) Len() int { return len(t.array) }

// At returns the value of a whole number.
func (t *Table) At(i int) Value {
	if uint(i-1) < uint(len(t.array)) {
		return t.array[i-1]
	}
	return t.Get(Int(i))
}

// Field returns the value of a string.
func (t *Table) Field(name string) Value { return t.valueAt(t.find(String(name))) }

// Get returns the value of any key.
func (t *Table) Get(key Value) Value {
	if key.IsNumber() {
		var i int
		if key, i = asKey(key); uint(i) < uint(len(t.array)) {
			return t.array[i]
		}
	}
	return t.valueAt(t.find(key))
}

// asKey returns a number with only one form of zero, and its place in an array
// that is long enough, or else a negative number.
func asKey(number Value) (Value, int) {
	if i := int(number.Float()); float64(i) == number.Float() && i != math.MinInt {
		return Int(i), i - 1
	}
	return number, -1
}

func (t *Table) valueAt(place int) Value {
	if place < 0 {
		return Nil
	}
	return t.entries[place].value
}

// getHinted is Get for a constant string. The hint is where it was last found.
func (t *Table) getHinted(key Value, hint *int) Value {
	if i := *hint; uint(i) < uint(len(t.entries)) && t.entries[i].key.identical(key) {
		return t.entries[i].value
	}
	*hint = t.find(key)
	return t.valueAt(*hint)
}

func (t *Table) find(key Value) int {
	if t.slots == nil {
		for i := range t.entries {
			if t.entries[i].key.identical(key) {
				return i
			}
		}
		return -1
	}
	return int(*t.slotFor(key)) - 1
}

// slotFor returns the slot that names the key's entry, or the empty one that would.
func (t *Table) slotFor(key Value) *int32 {
	var hash uint64
	if key.IsString() {
		hash = maphash.String(hashSeed, key.Text())
	} else {
		hash = maphash.Comparable(hashSeed, key.bits^uint64(key.address()))
	}
	for mask := uint64(len(t.slots) - 1); ; hash++ {
		if slot := &t.slots[hash&mask]; *slot == 0 || t.entries[*slot-1].key.identical(key) {
			return slot
		}
	}
}

// Set sets a key, or removes it if the value is nil. It fails for a read-only
// table, and for nil and NaN.
func (t *Thread) Set(table *Table, key, value Value) { t.rawSet(table, key, value, 0) }

// SetField is Set for a string.
func (t *Thread) SetField(table *Table, name string, value Value) { t.Set(table, String(name), value) }

func (t *Thread) rawSet(table *Table, key, value Value, at line) {
	switch {
	case table.readOnly:
		t.failAt(at, readOnlyMessage)
	case key.IsNil():
		t.failAt(at, "table index is nil")
	case key.IsNumber() && math.IsNaN(key.Float()):
		t.failAt(at, "table index is NaN")
	}
	t.Force(table, key, value)
}

const readOnlyMessage = "Attempt to modify a readonly table"

// Force is Set for the host, which may change a read-only table.
func (t *Thread) Force(table *Table, key, value Value) {
	if key.IsNumber() {
		var i int
		if key, i = asKey(key); table.setInArray(i, value) {
			return
		} else if i == len(table.array) && !value.IsNil() {
			t.extend(table, value)
			return
		}
	}
	if place := table.find(key); place >= 0 {
		table.entries[place].value = value
	} else if !value.IsNil() {
		if len(table.entries) == cap(table.entries) {
			t.makeRoom(table)
		}
		table.add(entry{key, value})
	}
}

// setInArray sets a place that the array has, or can gain with nothing moving,
// and reports whether it was one.
func (t *Table) setInArray(i int, value Value) bool {
	if i == len(t.array) && i < cap(t.array) && len(t.entries) == 0 {
		t.array = t.array[:i+1]
	}
	if uint(i) >= uint(len(t.array)) {
		return false
	}
	if t.array[i].set(value); value.IsNil() {
		t.trim()
	}
	return true
}

func (t *Table) trim() {
	for n := len(t.array); n > 0 && t.array[n-1].IsNil(); n-- {
		t.array = t.array[:n-1]
	}
}

// extend appends to the array, and then moves over the keys that follow.
func (t *Thread) extend(table *Table, value Value) {
	for !value.IsNil() {
		if len(table.array) == cap(table.array) {
			t.enlarge(table)
		}
		table.array = append(table.array, value)
		place := table.find(Int(len(table.array) + 1))
		if place < 0 {
			return
		}
		// The key goes too, or a traversal that removes it would go on from here.
		value, table.entries[place] = table.entries[place].value, entry{}
	}
}

func (t *Thread) makeRoom(table *Table) {
	live := 0
	for i := range table.entries {
		if !table.entries[i].value.IsNil() {
			live++
		}
	}
	room := max(2*live, 4)
	t.Charge(room * entrySize)
	table.resize(room)
}

func (t *Table) resize(room int) {
	old := t.entries
	t.entries, t.slots = make([]entry, 0, room), nil
	if room > maxSearched {
		t.slots = make([]int32, 1<<bits.Len(uint(2*room-1)))
	}
	for _, e := range old {
		if !e.value.IsNil() {
			t.add(e)
		}
	}
}

func (t *Table) add(e entry) {
	if t.slots != nil {
		*t.slotFor(e.key) = int32(len(t.entries) + 1)
	}
	t.entries = append(t.entries, e)
}

// All visits the keys from 1 in order, and then the others, oldest first.
func (t *Table) All() iter.Seq2[Value, Value] {
	return func(visit func(key, value Value) bool) {
		for e, next := t.from(0); next > 0 && visit(e.key, e.value); {
			e, next = t.from(next)
		}
	}
}

// from returns the first entry at or after a position, which counts the array
// and then the entries, and the position after it. That is zero at the end.
func (t *Table) from(position int) (e entry, next int) {
	for ; position < len(t.array); position++ {
		if value := t.array[position]; !value.IsNil() {
			return entry{Int(position + 1), value}, position + 1
		}
	}
	for ; position-len(t.array) < len(t.entries); position++ {
		if e := t.entries[position-len(t.array)]; !e.value.IsNil() {
			return e, position + 1
		}
	}
	return entry{}, 0
}

// positionAfter returns where a traversal goes on from a key.
func (t *Table) positionAfter(key Value) (position int, known bool) {
	i := -1
	if key.IsNumber() {
		key, i = asKey(key)
	}
	if key.IsNil() || uint(i) < uint(len(t.array)) {
		return i + 1, true
	}
	if place := t.find(key); place >= 0 {
		return len(t.array) + place + 1, true
	}
	return len(t.array), i >= 0 // it was at the end of the array, and has been removed
}

// Freeze makes the table read-only, with its metatable and the tables in it.
func (t *Table) Freeze() {
	if t == nil || t.readOnly {
		return
	}
	t.readOnly = true
	t.meta.Freeze()
	for _, value := range t.All() {
		value.Table().Freeze()
	}
}

// SetMetatable replaces the table's metatable.
func (t *Table) SetMetatable(meta *Table) { t.meta = meta }
