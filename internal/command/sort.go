package command

import (
	"bytes"
	"cmp"
	"math"
	"slices"

	"pmkv/internal/list"
	"pmkv/internal/number"
	"pmkv/internal/store"
)

func init() {
	const (
		syntax     = "key [BY pattern] [LIMIT offset count] [GET pattern [GET pattern ...]] [ASC|DESC] [ALPHA]"
		categories = CategorySet | CategorySortedSet | CategoryList | CategoryDangerous
		difference = "ALPHA compares bytes, whatever the locale."
	)
	register(GroupGeneric, []Command{{
		Name: "sort", Arity: -2, Flags: Write | DenyOOM, Categories: categories, Since: "1.0.0",
		Keys: []KeySpec{keyAt(1, keyRead), keyAfter("STORE", 2, KeyOW|KeyUpdate)}, LocksAllIf: sortNamesOtherKeys,
		Syntax: syntax + " [STORE destination]", Summary: "Sorts the elements of a list, set or sorted set, and may store them.",
		Difference: difference, Run: sortElements,
	}, {
		Name: "sort_ro", Arity: -2, Flags: ReadOnly | movableKeys, Categories: categories, Since: "7.0.0",
		Keys: firstKey(keyRead), LocksAllIf: sortNamesOtherKeys,
		Syntax: syntax, Summary: "Returns the elements of a list, set or sorted set, sorted.",
		Difference: difference, Run: sortElements,
	}})
}

func sortNamesOtherKeys(args [][]byte) bool {
	return slices.ContainsFunc(args[2:], func(arg []byte) bool { return bytes.Contains(arg, anyName) })
}

type sortOptions struct {
	descending, alphabetic, unsorted bool
	offset, count                    int
	by                               *keyPattern
	gets                             []keyPattern
	destination                      []byte // nil without STORE
}

type sortItem struct {
	element []byte
	weight  []byte // nil if BY found nothing
	score   float64
	place   int // before sorting
}

func sortElements(c *Context) error {
	options, err := c.sortOptions()
	if err != nil {
		return err
	}
	object := c.Find(c.Args[1])
	var items []sortItem
	switch object.Type() {
	case store.None:
	case store.List, store.Set, store.SortedSet:
		items, err = c.sortedItems(object, options)
	default:
		err = errWrongType
	}
	if err != nil {
		return err
	}
	if options.destination != nil {
		result := c.Tx.Create(options.destination, store.List)
		c.eachSorted(items, options.gets, func(value []byte) { list.Of(result).Push(list.Tail, value) })
		c.storeResult(result, EventList, "sortstore", options.destination)
		return nil
	}
	c.Reply.Array(len(items) * len(options.gets))
	c.eachSorted(items, options.gets, func(value []byte) {
		if value == nil {
			c.Reply.Null()
		} else {
			c.Reply.Bulk(value)
		}
	})
	return nil
}

func (c *Context) eachSorted(items []sortItem, gets []keyPattern, visit func(value []byte)) {
	for _, item := range items {
		for _, pattern := range gets {
			visit(c.followPattern(pattern, item.element))
		}
	}
}

// sortedItems returns the page of the collection that the options ask for.
func (c *Context) sortedItems(object store.Object, options sortOptions) ([]sortItem, error) {
	collection, isSet := c.Tx.Open(object), object.Type() == store.Set
	if options.unsorted && isSet && (options.destination != nil || c.nested) {
		// What is stored, or what a script sees, must not depend on a hash's seed.
		options.unsorted, options.alphabetic, options.by = false, true, nil
	}
	from := min(max(options.offset, 0), collection.Len())
	to := from + min(options.count, collection.Len()-from)

	wanted := collection.Len()
	if options.unsorted && !isSet {
		wanted = to - from
	}
	items := make([]sortItem, 0, wanted)
	gather := func(field, value []byte) bool {
		if object.Type() == store.List {
			field = value
		}
		items = append(items, sortItem{element: present(field), place: len(items)})
		return len(items) < wanted
	}
	switch {
	case !options.unsorted || isSet:
		collection.Each(gather)
	case options.descending:
		collection.Descend(collection.Len()-1-from, gather)
		return items[:wanted], nil
	default:
		collection.Ascend(from, gather)
		return items[:wanted], nil
	}
	if !options.unsorted {
		if err := c.weigh(items, options); err != nil {
			return nil, err
		}
		slices.SortFunc(items, options.compare)
	}
	return items[from:to], nil
}

func (c *Context) weigh(items []sortItem, options sortOptions) error {
	for i := range items {
		item := &items[i]
		item.weight = item.element
		if options.by != nil {
			item.weight = c.followPattern(*options.by, item.element)
		}
		// Redis reads a C string, so it stops at a NUL, skips leading spaces and takes nothing for zero.
		if text := excerpt(item.weight, len(item.weight)); !options.alphabetic && len(text) > 0 {
			var ok bool
			if item.score, ok = number.ParseFloat(bytes.TrimLeft(text, " \t\n\v\f\r")); !ok {
				return Error("ERR One or more scores can't be converted into double")
			}
		}
	}
	return nil
}

func (o *sortOptions) compare(a, b sortItem) int {
	var order int
	switch {
	case !o.alphabetic && a.score != b.score:
		order = cmp.Compare(a.score, b.score)
	case !o.alphabetic:
		order = bytes.Compare(a.element, b.element)
	case a.weight == nil && b.weight != nil:
		order = -1
	case a.weight != nil && b.weight == nil:
		order = +1
	default:
		order = bytes.Compare(a.weight, b.weight)
	}
	if o.descending {
		order = -order
	}
	return cmp.Or(order, a.place-b.place)
}

func (c *Context) sortOptions() (options sortOptions, err error) {
	options.count = -1
	for i := 2; i < len(c.Args) && err == nil; i++ {
		switch left := len(c.Args) - 1 - i; {
		case c.Is(i, "asc") || c.Is(i, "desc"):
			options.descending = c.Is(i, "desc")
		case c.Is(i, "alpha"):
			options.alphabetic = true
		case c.Is(i, "limit") && left >= 2:
			if options.offset, err = c.Int(i + 1); err == nil {
				options.count, err = c.Int(i + 2)
			}
			i += 2
		case c.Is(i, "store") && left >= 1 && c.command.has(Write):
			i++
			options.destination = present(c.Args[i])
		case c.Is(i, "by") && left >= 1:
			i++
			options.by = new(parseKeyPattern(c.Args[i]))
			options.unsorted = options.unsorted || !options.by.hasStar
			if options.by.hasStar {
				err = c.checkKeyPattern("BY")
			}
		case c.Is(i, "get") && left >= 1:
			i++
			options.gets, err = append(options.gets, parseKeyPattern(c.Args[i])), c.checkKeyPattern("GET")
		default:
			err = errSyntax
		}
	}
	if options.count < 0 {
		options.count = math.MaxInt
	}
	if options.gets == nil {
		options.gets = []keyPattern{{isElement: true}}
	}
	return options, err
}

// checkKeyPattern returns why an option may not lead to other keys.
func (c *Context) checkKeyPattern(option string) error {
	switch {
	case c.inCluster():
		return errorf("ERR %s option of SORT denied in Cluster mode.", option)
	case !c.mayReadAnyKey():
		return errorf("ERR %s option of SORT denied due to insufficient ACL permissions.", option)
	}
	return nil
}

// A keyPattern leads from an element to a value: "#" is the element itself,
// "a*b" the string at the key with the element for the star, and "a*b->f" a
// field of the hash there.
type keyPattern struct {
	isElement, hasStar    bool
	prefix, suffix, field []byte
}

func parseKeyPattern(text []byte) (p keyPattern) {
	p.isElement = string(text) == "#"
	p.prefix, p.suffix, p.hasStar = bytes.Cut(text, anyName)
	if suffix, field, _ := bytes.Cut(p.suffix, []byte("->")); len(field) > 0 {
		p.suffix, p.field = suffix, field
	}
	return p
}

// followPattern returns the value that a pattern leads to, or nil.
func (c *Context) followPattern(p keyPattern, element []byte) []byte {
	if p.isElement {
		return element
	}
	if !p.hasStar {
		return nil
	}
	key := append(append(append(c.Scratch(0), p.prefix...), element...), p.suffix...)
	switch object := c.Find(key); {
	case p.field == nil && object.Type() == store.String:
		return present(c.Tx.String(object))
	case p.field != nil && object.Type() == store.Hash:
		if value, found := c.Tx.Open(object).Get(p.field); found {
			return present(value)
		}
	}
	return nil
}

// present keeps an empty value apart from a missing one.
func present(value []byte) []byte {
	if value == nil {
		return []byte{}
	}
	return value
}
