// Package script runs Redis's Lua scripts and functions: it gives them their
// globals and the redis library, and turns replies into values and back. It
// knows nothing of the store, and reaches commands through a [Host].
package script

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"pmkv/internal/lua"
	"pmkv/internal/lualib"
	"pmkv/proto"
)

// A Host runs a script's commands.
type Host interface {
	// Call runs a command, and writes its reply or its error. The arguments are
	// read-only, and last until it returns.
	Call(args [][]byte, reply *proto.Writer)
	// Allows reports whether the caller's user may run a command.
	Allows(args [][]byte) (bool, error)
	Log(level slog.Level, message string)
	// Poll is called every few microseconds. An error halts the script.
	Poll() error
}

// An Error is the text of an error reply, from its code on. Any other error
// from a run has halted it where Lua could not catch that.
type Error struct {
	Text string
	// FromCommand says that a command gave it first.
	FromCommand bool
}

func (e *Error) Error() string { return e.Text }

func errorf(format string, args ...any) error { return &Error{Text: fmt.Sprintf(format, args...)} }

// An Interpreter is reused for every run. Its globals are read-only, so no
// script leaves anything behind for another. It is not safe for concurrent use.
type Interpreter struct {
	state     *lua.State
	libraries *lualib.Libraries
	poll      func() error // polls the host, and is allocated once
	// A library sees one of these while it loads, and the other when it is called.
	loadGlobals, callGlobals *lua.Table
	// functionGlobals is empty, and its metatable leads to one of those two.
	functionGlobals, functionMeta *lua.Table
	scriptGlobals                 *lua.Table

	// These last for a run.
	host    Host
	loading *Library
	args    [][]byte
	digits  []byte
	reply   proto.Writer // of the last command
}

// NewInterpreter returns an interpreter.
func NewInterpreter() *Interpreter {
	in := &Interpreter{state: lua.NewState()}
	in.poll = func() error { return in.host.Poll() }
	if err := in.state.Run(lua.Limits{Memory: 1 << 30}, in.makeGlobals); err != nil {
		panic(err)
	}
	return in
}

func (in *Interpreter) makeGlobals(t *lua.Thread) {
	strict := t.Install(t.NewTable(1), lua.Module{{Name: "__index", Run: func(c lua.Call) {
		c.Fail("Script attempted to access nonexistent global variable '%s'", c.Text(2))
	}}})
	in.scriptGlobals, in.callGlobals, in.loadGlobals = t.NewGlobals(), t.NewTable(0), t.NewTable(1)
	in.libraries = lualib.Open(t, in.scriptGlobals)
	t.SetField(in.scriptGlobals, "pcall", lua.Native(pcall).Value())
	for name, value := range in.scriptGlobals.All() {
		t.Set(in.callGlobals, name, value)
	}
	t.SetField(in.callGlobals, "_G", in.callGlobals.Value())
	t.SetField(in.callGlobals, "redis", t.Install(in.newRedisLibrary(t), in.callModule()).Value())
	t.SetField(in.scriptGlobals, "redis", t.Install(t.Install(in.newRedisLibrary(t), in.callModule()), scriptModule).Value())
	loader := t.Install(in.newRedisLibrary(t), lua.Module{{Name: "register_function", Run: in.register}})
	t.SetField(in.loadGlobals, "redis", loader.Value())
	for _, table := range []*lua.Table{in.scriptGlobals, in.callGlobals, in.loadGlobals, loader} {
		table.SetMetatable(strict)
	}

	in.functionGlobals, in.functionMeta = t.NewTable(0), t.NewTable(1)
	in.functionGlobals.SetMetatable(in.functionMeta)
	for _, table := range []*lua.Table{in.scriptGlobals, in.callGlobals, in.loadGlobals, in.functionGlobals} {
		table.Freeze()
	}
}

// pcall gives the text of an error that is a table, as scripts from before Redis 7 expect.
func pcall(c lua.Call) {
	if err := c.Protect(c.Any(1), c.Args[1:]); err != nil {
		value := err.Value
		if text := errorField(value); text.IsString() {
			value = text
		}
		c.PushAll(lua.False, value)
	}
}

// A Run is one call of a script or a function.
type Run struct {
	Host       Host
	Keys, Args [][]byte
	Reply      *proto.Writer
	// MaxMemory bounds what the run may hold.
	MaxMemory int
}

func (in *Interpreter) run(host Host, limits lua.Limits, body func(*lua.Thread)) error {
	in.host, in.reply.RESP3, in.reply.Limit = host, false, limits.Memory
	limits.Poll = in.poll
	in.libraries.Reset()
	defer func() {
		const kept = 64 << 10
		if in.host, in.loading = nil, nil; in.reply.Cap() > kept || cap(in.args) > kept/24 || in.reply.Overflowed() {
			in.reply, in.args, in.digits = proto.Writer{}, nil, nil
		}
		clear(in.args[:cap(in.args)])
	}()
	return in.state.Run(limits, body)
}

// answer runs body and writes its result, or says where in the named script it failed.
func (in *Interpreter) answer(r *Run, name string, transient bool, body func(*lua.Thread) lua.Value) error {
	err := in.run(r.Host, lua.Limits{Memory: r.MaxMemory, Transient: transient}, func(t *lua.Thread) {
		w := replier{Thread: t, reply: r.Reply}
		result := body(t)
		if text := errorField(result); text.IsString() {
			t.Halt(&Error{Text: text.Text(), FromCommand: result.Table().Field(countedField).Truth()})
		}
		w.resp3 = in.reply.RESP3
		w.write(result, 0)
	})
	if err == nil {
		return nil
	}
	raised, ok := errors.AsType[*lua.Error](err)
	if !ok {
		return err
	}
	failure := &Error{Text: "ERR " + raised.Error()}
	if table := raised.Value.Table(); table != nil {
		failure = &Error{Text: "ERR unknown error", FromCommand: table.Field(countedField).Truth()}
		if text, ok := table.Field("err").ToString(); ok {
			failure.Text = text
		}
	}
	if raised.Source != "" {
		failure.Text += fmt.Sprintf(" script: %s, on @%s:%d.", name, raised.Source, raised.Line)
	}
	return failure
}

// listOf copies arguments into a table, in one allocation for all their bytes.
func listOf(t *lua.Thread, args [][]byte) lua.Value {
	size := 0
	for _, arg := range args {
		size += len(arg)
	}
	var all strings.Builder
	all.Grow(size)
	values := make([]lua.Value, len(args))
	for i, arg := range args {
		all.Write(arg)
		values[i] = lua.String(all.String()[all.Len()-len(arg):])
	}
	return t.NewList(values).Value()
}
