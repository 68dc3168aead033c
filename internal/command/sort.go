package command

import (
	"bytes"
	"math"
	"slices"

	"pmkv/internal/list"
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

var onlyElement = []keyPattern{{isElement: true}}

func sortElements(c *Context) error {
	options, err := c.sortOptions()
	if err != nil {
		return err
	}
	object := c.Find(c.Args[1])
	s := &c.sorter
	s.sortOptions = options
	defer s.reset()
	var page []int
	switch object.Type() {
	case store.None:
	case store.List, store.Set, store.SortedSet:
		page, err = s.page(c, object)
	default:
		err = errWrongType
	}
	if err != nil {
		return err
	}
	if options.destination != nil {
		result := c.Tx.Create(options.destination, store.List)
		s.each(c, page, func(value []byte) { list.Of(result).Push(list.Tail, value) })
		c.storeResult(result, EventList, "sortstore", options.destination)
		return nil
	}
	c.Reply.Array(len(page) * len(options.gets))
	s.each(c, page, func(value []byte) {
		if value == nil {
			c.Reply.Null()
		} else {
			c.Reply.Bulk(value)
		}
	})
	return nil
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
		options.gets = onlyElement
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
func (c *Context) followPattern(p *keyPattern, element []byte) []byte {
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
