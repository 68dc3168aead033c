package command

import (
	"bytes"
	"cmp"
	"slices"

	"pmkv/internal/number"
	"pmkv/internal/store"
)

// A sorter does the work of one SORT, in memory that it keeps for the next.
type sorter struct {
	sortOptions
	items  []sortItem // zero beyond its length
	places []int      // in items, which are too large to move about
}

type sortItem struct {
	element []byte
	weight  []byte // nil if BY found nothing
	score   float64
}

func (s *sorter) reset() {
	const maxKept = 4096
	if cap(s.items) > maxKept {
		s.items, s.places = nil, nil
	}
	clear(s.items)
	*s = sorter{items: s.items[:0], places: s.places[:0]}
}

// page returns the places of the items that the options ask for, in order.
func (s *sorter) page(c *Context, object store.Object) ([]int, error) {
	collection, isSet := c.Tx.Open(object), object.Type() == store.Set
	if s.unsorted && isSet && (s.destination != nil || c.nested) {
		// What is stored, or what a script sees, must not depend on a hash's seed.
		s.unsorted, s.alphabetic, s.by = false, true, nil
	}
	from := min(max(s.offset, 0), collection.Len())
	to := from + min(s.count, collection.Len()-from)

	wanted := collection.Len()
	if s.unsorted && !isSet {
		wanted = to - from
	}
	s.items, s.places = slices.Grow(s.items, wanted), slices.Grow(s.places, wanted)
	isList := object.Type() == store.List
	gather := func(field, value []byte) bool {
		if isList {
			field = value
		}
		place := len(s.items)
		s.items, s.places = s.items[:place+1], append(s.places, place)
		s.items[place].element = present(field)
		return len(s.items) < wanted
	}
	switch {
	case !s.unsorted || isSet:
		collection.Each(gather)
	case s.descending:
		collection.Descend(collection.Len()-1-from, gather)
		return s.places[:wanted], nil
	default:
		collection.Ascend(from, gather)
		return s.places[:wanted], nil
	}
	if !s.unsorted {
		if err := s.weigh(c); err != nil {
			return nil, err
		}
		s.sortFirst(to)
	}
	return s.places[from:to], nil
}

func (s *sorter) weigh(c *Context) error {
	for i := range s.items {
		item := &s.items[i]
		item.weight = item.element
		if s.by != nil {
			item.weight = c.followPattern(s.by, item.element)
		}
		// Redis reads a C string, so it stops at a NUL, skips leading spaces and takes nothing for zero.
		if text := excerpt(item.weight, len(item.weight)); !s.alphabetic && len(text) > 0 {
			if text[0] <= ' ' { // TrimLeft is slow to start
				text = bytes.TrimLeft(text, " \t\n\v\f\r")
			}
			var ok bool
			if item.score, ok = number.ParseFloat(text); !ok {
				return Error("ERR One or more scores can't be converted into double")
			}
		}
	}
	return nil
}

// sortFirst puts the n places that sort first at the start, in order. It may lose the others.
func (s *sorter) sortFirst(n int) {
	if n == 0 {
		return
	}
	best := s.places[:min(2*n, len(s.places))]
	slices.SortFunc(best, s.compare)
	if len(best) == len(s.places) {
		return
	}
	// Most of the rest lose to the n-th so far. Those that do not are sorted in n at a time.
	best = best[:n]
	for _, place := range s.places[2*n:] {
		if s.compare(place, best[n-1]) > 0 {
			continue
		}
		if best = append(best, place); len(best) == 2*n {
			slices.SortFunc(best, s.compare)
			best = best[:n]
		}
	}
	slices.SortFunc(best, s.compare)
}

func (s *sorter) compare(i, j int) int {
	var order int
	switch a, b := &s.items[i], &s.items[j]; {
	case a.score < b.score:
		order = -1
	case a.score > b.score:
		order = +1
	case !s.alphabetic:
		order = bytes.Compare(a.element, b.element)
	case a.weight == nil && b.weight != nil:
		order = -1
	case a.weight != nil && b.weight == nil:
		order = +1
	default:
		order = bytes.Compare(a.weight, b.weight)
	}
	if s.descending {
		order = -order
	}
	return cmp.Or(order, i-j)
}

// each visits what the GET options lead to from each item of a page.
func (s *sorter) each(c *Context, page []int, visit func(value []byte)) {
	for _, place := range page {
		for i := range s.gets {
			visit(c.followPattern(&s.gets[i], s.items[place].element))
		}
	}
}
