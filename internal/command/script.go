package command

import (
	"errors"
	"slices"

	"pmkv/internal/script"
)

const (
	scriptFlags    = NoScript | Stale | SkipMonitor | NoMandatoryKeys | LocksAll
	scriptOperands = " numkeys [key [key ...]] [arg [arg ...]]"
	scriptUndoing  = "A script that is killed, or runs out of memory or room, is undone. " +
		"One that runs for long starts again in the background, so what it logs may appear twice."
)

var (
	scriptKeys         = []KeySpec{countedKeysAt(2, KeyRW|KeyAccess|KeyUpdate)}
	readOnlyScriptKeys = []KeySpec{countedKeysAt(2, keyRead)}
)

func init() {
	register(GroupScripting, []Command{{
		Name: "eval", Arity: -3, Flags: scriptFlags, Keys: scriptKeys, Since: "2.6.0",
		Syntax: "script" + scriptOperands, Summary: "Runs a Lua script.", Difference: scriptUndoing, Run: evalWith((*Context).compileScript),
	}, {
		Name: "eval_ro", Arity: -3, Flags: scriptFlags | ReadOnly, Keys: readOnlyScriptKeys, Since: "7.0.0",
		Syntax: "script" + scriptOperands, Summary: "Runs a Lua script that only reads.", Run: evalWith((*Context).compileScript),
	}, {
		Name: "evalsha", Arity: -3, Flags: scriptFlags, Keys: scriptKeys, Since: "2.6.0",
		Syntax: "sha1" + scriptOperands, Summary: "Runs a cached script.", Run: evalWith((*Context).cachedScript),
	}, {
		Name: "evalsha_ro", Arity: -3, Flags: scriptFlags | ReadOnly, Keys: readOnlyScriptKeys, Since: "7.0.0",
		Syntax: "sha1" + scriptOperands, Summary: "Runs a cached script that only reads.", Run: evalWith((*Context).cachedScript),
	}, {
		Name: "script", Arity: -2, Since: "2.6.0", Summary: "Manages the cache of scripts.",
		Subcommands: []Command{{
			Name: "load", Arity: 3, Flags: NoScript | Stale | LocksAll | showsNoData, Since: "2.6.0", Syntax: "script",
			Summary:    "Compiles a script and returns its digest.",
			Difference: "The cache holds about 16 MiB of source, and then forgets scripts at random.", Run: scriptLoad,
		}, {
			Name: "exists", Arity: -3, Flags: NoScript | LocksAll | showsNoData, Since: "2.6.0", Syntax: "sha1 [sha1 ...]",
			Summary: "Says which scripts are cached.", Run: scriptExists,
		}, {
			Name: "flush", Arity: -2, Flags: NoScript | LocksAll | showsNoData, Since: "2.6.0", Syntax: "[ASYNC|SYNC]",
			Summary: "Empties the cache.", Run: scriptFlush,
		}, {
			Name: "kill", Arity: 2, Flags: NoScript | AllowBusy, Since: "2.6.0",
			Summary: "Stops the script that is running.", Difference: killsWriters, Run: killScript(false),
		}, {
			Name: "debug", Arity: 3, Flags: NoScript, Since: "3.2.0", Syntax: "<YES|SYNC|NO>",
			Summary: "Would start the debugger.", Difference: "Only NO is accepted: there is no debugger.", Run: scriptDebug,
		}},
	}})
}

// scripts is the state of Lua. Whatever uses it locks the whole store, so one
// interpreter is enough, and those locks guard it.
type scripts struct {
	lua        *script.Interpreter // made when first needed
	cache      map[script.Digest]*script.Script
	cacheBytes int
	functions  functions
}

const (
	maxScriptCache = 16 << 20
	perScript      = 256 // bytes that count besides its source
)

func (s *scripts) interpreter() *script.Interpreter {
	if s.lua == nil {
		s.lua, s.cache = script.NewInterpreter(), map[script.Digest]*script.Script{}
	}
	return s.lua
}

func (c *Context) compileScript(source []byte) (*script.Script, error) {
	s, digest := &c.engine.scripts, script.DigestOf(source)
	if cached := s.cache[digest]; cached != nil {
		return cached, nil
	}
	compiled, err := s.interpreter().Compile(c.newLoader(0), source, c.Config().ScriptMaxMemory)
	if err != nil {
		return nil, err
	}
	for other, old := range s.cache {
		if s.cacheBytes <= maxScriptCache {
			break
		}
		delete(s.cache, other)
		s.cacheBytes -= perScript + old.Size
	}
	s.cache[digest], s.cacheBytes = compiled, s.cacheBytes+perScript+compiled.Size
	return compiled, nil
}

func (c *Context) cachedScript(name []byte) (*script.Script, error) {
	var digest script.Digest
	if len(name) == len(digest) {
		for i, b := range name {
			digest[i] = lower(b)
		}
	}
	if cached := c.engine.scripts.cache[digest]; cached != nil {
		return cached, nil
	}
	return nil, Error("NOSCRIPT No matching script. Please use EVAL.")
}

func evalWith(find func(*Context, []byte) (*script.Script, error)) Handler {
	return func(c *Context) error {
		keys, err := c.Int(2)
		if err == nil {
			err = c.checkKeyCount(keys)
		}
		if err != nil {
			return err
		}
		found, err := find(c, c.Args[1])
		if err != nil {
			return err
		}
		return c.runScript(found.Flags, keys, func(run *script.Run) error { return c.engine.scripts.lua.Eval(found, run) })
	}
}

func (c *Context) checkKeyCount(keys int) error {
	switch {
	case keys > len(c.Args)-3:
		return Error("ERR Number of keys can't be greater than number of args")
	case keys < 0:
		return Error("ERR Number of keys can't be negative")
	}
	return nil
}

func scriptLoad(c *Context) error {
	digest := script.DigestOf(c.Args[2])
	c.Reply.Bulk(digest[:])
	_, err := c.compileScript(c.Args[2])
	return err
}

func scriptExists(c *Context) error {
	c.Reply.Array(len(c.Args) - 2)
	for _, name := range c.Args[2:] {
		_, err := c.cachedScript(name)
		c.Reply.Flag(err == nil)
	}
	return nil
}

func scriptFlush(c *Context) error {
	if len(c.Args) > 3 || len(c.Args) == 3 && !c.Is(2, "sync") && !c.Is(2, "async") {
		return Error("ERR SCRIPT FLUSH only support SYNC|ASYNC option")
	}
	clear(c.engine.scripts.cache)
	c.engine.scripts.cacheBytes = 0
	c.Reply.OK()
	return nil
}

func scriptDebug(c *Context) error {
	switch option := string(c.Option(2)); {
	case slices.Contains([]string{"yes", "sync"}, option):
		return errors.New("pmkv has no Lua debugger")
	case option != "no":
		return Error("ERR Use SCRIPT DEBUG YES/SYNC/NO")
	}
	c.Reply.OK()
	return nil
}
