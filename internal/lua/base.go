package lua

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// NewGlobals returns a table with the basic functions that reach nothing outside
// the state, and the coroutine library. It is what loadstring's code will see.
func (t *Thread) NewGlobals() *Table {
	globals := t.Install(t.NewTable(0), baseModule)
	t.SetField(globals, "_G", globals.Value())
	t.SetField(globals, "_VERSION", String("Lua 5.1"))
	t.SetField(globals, "coroutine", t.Install(t.NewTable(0), coroutineModule).Value())
	t.state.globals = globals
	return globals
}

// SetStringMethods makes a table's functions the methods of every string.
func (t *Thread) SetStringMethods(methods *Table) {
	t.state.strings = t.NewTable(1)
	t.SetField(t.state.strings, "__index", methods.Value())
	t.state.strings.Freeze()
}

var baseModule = Module{
	{"assert", func(c Call) {
		if !c.Any(1).Truth() {
			c.Fail("%s", c.TextOr(2, "assertion failed!"))
		}
		c.PushAll(c.Args...)
	}},
	{"error", func(c Call) {
		if level := c.IntOr(2, 1); level > 0 && isText(c.Arg(1)) {
			c.Raise(c.Join([]Value{String(c.position(level)), c.Arg(1)}, ""))
		}
		c.Raise(c.Arg(1))
	}},
	{"pcall", func(c Call) {
		if err := c.Protect(c.Any(1), c.Args[1:]); err != nil {
			c.PushAll(False, err.Value)
		}
	}},
	{"xpcall", xpcall},
	{"type", func(c Call) { c.Push(String(c.Any(1).Kind().String())) }},
	{"tostring", func(c Call) { c.Push(c.Describe(c.Any(1))) }},
	{"tonumber", tonumber},
	{"next", next},
	{"pairs", func(c Call) { c.PushAll(nextFunction, c.Table(1).Value(), Nil) }},
	{"ipairs", func(c Call) { c.PushAll(nextIndexFunction, c.Table(1).Value(), Int(0)) }},
	{"select", selectArgs},
	{"unpack", unpack},
	{"rawequal", func(c Call) { c.Push(Bool(c.Any(1).Equal(c.Any(2)))) }},
	{"rawget", func(c Call) { c.Push(c.Table(1).Get(c.Any(2))) }},
	{"rawset", func(c Call) {
		c.Set(c.Table(1), c.Any(2), c.Any(3))
		c.Push(c.Arg(1))
	}},
	{"getmetatable", getmetatable},
	{"setmetatable", setmetatable},
	{"getfenv", getfenv},
	{"setfenv", setfenv},
	{"loadstring", func(c Call) { c.load(c.Text(1), c.TextOr(2, c.Text(1))) }},
	{"load", load},
	{"collectgarbage", collectgarbage},
	{"gcinfo", func(c Call) { c.Push(Int(heapBytes() >> 10)) }},
}

// Protect calls a function. It pushes true and the results, or returns the error.
func (t *Thread) Protect(callee Value, args []Value) *Error {
	return t.try(func() {
		t.Push(True)
		at := len(t.stack)
		t.PushAll(args...)
		t.reenter(callee, at, fromGo)
	})
}

// xpcall calls its handler once the stack is unwound, which only a debugger could tell.
func xpcall(c Call) {
	handler := c.Any(2)
	if err := c.Protect(c.Arg(1), nil); err != nil {
		handled := String("error in error handling")
		_ = c.try(func() { handled = c.Invoke(handler, err.Value) })
		c.PushAll(False, handled)
	}
}

// Describe is tostring.
func (t *Thread) Describe(v Value) Value {
	if handler := t.metamethod(v, "__tostring"); !handler.IsNil() {
		return t.Invoke(handler, v)
	}
	switch v.Kind() {
	case KindString:
		return v
	case KindNumber:
		return t.Join([]Value{v}, "")
	case KindNil:
		return String("nil")
	case KindBoolean:
		return String(strconv.FormatBool(v.Truth()))
	case KindUserdata:
		return String("userdata: (nil)")
	}
	return t.Copy(fmt.Appendf(nil, "%s: %#x", v.Kind(), v.address()))
}

func tonumber(c Call) {
	var f float64
	var ok bool
	if base := c.IntOr(2, 10); base == 10 {
		f, ok = c.toNumber(c.Any(1))
	} else {
		text := strings.ToLower(strings.Trim(c.Text(1), Spaces))
		c.Check(2 <= base && base <= 36, 2, "base out of range")
		text, negative := strings.CutPrefix(text, "-")
		if base == 16 {
			text = strings.TrimPrefix(text, "0x")
		}
		n, err := strconv.ParseUint(text, base, 64)
		if ok = err == nil || n != 0; negative { // too large a number gives the largest
			n = -n
		}
		f = float64(n)
	}
	if ok {
		c.Push(Number(f))
	} else {
		c.Push(Nil)
	}
}

func selectArgs(c Call) {
	if strings.HasPrefix(c.Arg(1).Text(), "#") {
		c.Push(Int(len(c.Args) - 1))
		return
	}
	i := c.Int(1)
	if i < 0 {
		i += len(c.Args)
	}
	c.Check(i >= 1, 1, "index out of range")
	c.PushAll(c.Args[min(i, len(c.Args)):]...)
}

func unpack(c Call) {
	table := c.Table(1)
	first, last := c.IntOr(2, 1), c.IntOr(3, table.Len())
	if first > last {
		return
	}
	if uint(last-first) >= MaxResults {
		c.Fail("too many results to unpack")
	}
	c.Work(last - first)
	for i := range last - first + 1 {
		c.Push(table.At(first + i))
	}
}

func getmetatable(c Call) {
	if meta := c.metatable(c.Any(1)); meta == nil {
		c.Push(Nil)
	} else if shown := meta.Field("__metatable"); !shown.IsNil() {
		c.Push(shown)
	} else {
		c.Push(meta.Value())
	}
}

func setmetatable(c Call) {
	table, meta := c.Table(1), c.Arg(2)
	c.Check(len(c.Args) > 1 && (meta.IsNil() || meta.Table() != nil), 2, "nil or table expected")
	if !c.metamethod(table.Value(), "__metatable").IsNil() {
		c.Fail("cannot change a protected metatable")
	}
	if table.readOnly {
		c.failAt(0, readOnlyMessage)
	}
	table.meta = meta.Table()
	c.Push(table.Value())
}

// functionArg returns the function that the first argument is, or is the level of.
func (c Call) functionArg() *Function {
	if function := c.Arg(1).Function(); function != nil {
		return function
	}
	level := c.IntOr(1, 1)
	c.Check(level >= 0, 1, "level must be non-negative")
	c.Check(level < len(c.frames), 1, "invalid level")
	return c.frames[len(c.frames)-1-level].function
}

func getfenv(c Call) {
	if function := c.functionArg(); function.code != nil {
		c.Push(function.globals.Value())
	} else {
		c.Push(c.state.globals.Value())
	}
}

func setfenv(c Call) {
	globals, function := c.Table(2), c.functionArg()
	if function.code == nil {
		c.Fail("'setfenv' cannot change environment of given object")
	}
	function.globals = globals
	c.state.changedGlobals = true
	c.Push(function.Value())
}

func load(c Call) {
	reader := c.Function(1).Value()
	var source []byte
	for {
		piece := c.Invoke(reader)
		text, ok := piece.ToString()
		if !ok && !piece.IsNil() {
			c.PushAll(Nil, String("reader function must return a string"))
			return
		}
		if text == "" {
			break
		}
		source = c.Append(source, text)
	}
	c.load(Own(source).Text(), c.TextOr(2, "=(load)"))
}

func (c Call) load(source, name string) {
	const longestName = 43
	if strings.HasPrefix(name, "=") || strings.HasPrefix(name, "@") {
		name = name[1:min(len(name), longestName)]
	} else if start, _, _ := strings.Cut(name[:min(len(name), longestName)], "\n"); start != name {
		name = `[string "` + start + `..."]`
	} else {
		name = `[string "` + name + `"]`
	}
	if chunk, err := c.Compile(source, name); err != nil {
		c.PushAll(Nil, String(err.Error()))
	} else {
		c.Push(chunk.Function(c.state.globals).Value())
	}
}

// collectgarbage leaves collecting to Go, whose heap the whole process shares.
func collectgarbage(c Call) {
	switch option := c.TextOr(1, "collect"); {
	case option == "count":
		c.Push(Number(float64(heapBytes()) / 1024))
	case option == "step":
		c.Push(True)
	case slices.Contains([]string{"collect", "stop", "restart", "setpause", "setstepmul"}, option):
		c.Push(Int(0))
	default:
		c.Check(false, 1, fmt.Sprintf("invalid option '%.80s'", option))
	}
}
