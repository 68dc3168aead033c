package lua

import "math/bits"

// spares recycles the arrays of small tables. These are most of a short
// script's garbage, and every store of a value is slow while Go collects it.
// Element i is for arrays with room for 1<<i values.
type spares [10]struct {
	free  []Value // empty, and nil up to its capacity
	taker *Table  // the last in this run to take such an array
}

// enlarge moves a table's full array to one with more room.
func (t *Thread) enlarge(table *Table) {
	const leastPower = 3
	s, power := &t.state.spares, max(bits.Len(uint(len(table.array))), leastPower)
	if power >= len(s) {
		table.array = Grow(t, table.array, 1)
		return
	}
	t.Charge(valueSize << power)
	larger := s[power].free
	if larger == nil {
		larger = make([]Value, 0, 1<<power)
	}
	s[power].free, s[power].taker = nil, table
	larger = append(larger, table.array...)
	s.takeBack(table, power-1)
	table.array = larger
}

// takeBack leaves a table without its array, if that is of the given size.
func (s *spares) takeBack(table *Table, power int) {
	if cap(table.array) == 1<<power {
		clear(table.array)
		s[power].free, table.array = table.array[:0], nil
	}
}

// endRun forgets the run's tables, and takes back their arrays if they are garbage.
func (s *spares) endRun(garbage bool) {
	for power := range s {
		if table := s[power].taker; table != nil {
			if s[power].taker = nil; garbage {
				s.takeBack(table, power)
			}
		}
	}
}
