package command

import (
	"maps"
	"slices"
	"strings"

	"pmkv/internal/glob"
	"pmkv/internal/libraries"
	"pmkv/internal/rdb"
	"pmkv/internal/script"
)

func init() {
	const changes = Write | NoScript | LocksAll
	register(GroupScripting, []Command{{
		Name: "fcall", Arity: -3, Flags: scriptFlags, Keys: scriptKeys, Since: "7.0.0",
		Syntax: "function" + scriptOperands, Summary: "Calls a function.", Difference: scriptUndoing, Run: fcall,
	}, {
		Name: "fcall_ro", Arity: -3, Flags: scriptFlags | ReadOnly, Keys: readOnlyScriptKeys, Since: "7.0.0",
		Syntax: "function" + scriptOperands, Summary: "Calls a function that only reads.", Run: fcall,
	}, {
		Name: "function", Arity: -2, Since: "7.0.0", Summary: "Manages libraries of functions.",
		Subcommands: []Command{{
			Name: "load", Arity: -3, Flags: changes | DenyOOM, Since: "7.0.0",
			Syntax: "[REPLACE] function-code", Summary: "Stores a library.", Run: functionLoad,
		}, {
			Name: "delete", Arity: 3, Flags: changes, Since: "7.0.0",
			Syntax: "library-name", Summary: "Deletes a library.", Run: functionDelete,
		}, {
			Name: "flush", Arity: -2, Flags: changes, Since: "7.0.0",
			Syntax: "[ASYNC|SYNC]", Summary: "Deletes every library.", Run: functionFlush,
		}, {
			Name: "list", Arity: -2, Flags: NoScript | LocksAll, Since: "7.0.0",
			Syntax: "[LIBRARYNAME library-name-pattern] [WITHCODE]", Summary: "Describes the libraries.", Run: functionList,
		}, {
			Name: "dump", Arity: 2, Flags: NoScript | LocksAll, Since: "7.0.0",
			Summary: "Returns every library, for FUNCTION RESTORE.", Run: functionDump,
		}, {
			Name: "restore", Arity: -3, Flags: changes | DenyOOM, Since: "7.0.0",
			Syntax: "serialized-value [FLUSH|APPEND|REPLACE]", Summary: "Stores the libraries of a dump.", Run: functionRestore,
		}, {
			Name: "stats", Arity: 2, Flags: NoScript | AllowBusy, Since: "7.0.0",
			Summary: "Describes the function that is running, and counts the rest.", Run: functionStats,
		}, {
			Name: "kill", Arity: 2, Flags: NoScript | AllowBusy, Since: "7.0.0",
			Summary: "Stops the function that is running.", Difference: killsWriters, Run: killScript(true),
		}},
	}})
}

func fcall(c *Context) error {
	f, err := c.functions()
	if err != nil {
		return err
	}
	function := f.byName[strings.ToLower(string(c.Args[1]))]
	if function == nil {
		return Error("ERR Function not found")
	}
	keys, err := c.Int(2)
	if err != nil {
		return Error("ERR Bad number of keys provided")
	}
	if err := c.checkKeyCount(keys); err != nil {
		return err
	}
	return c.runScript(function.Flags, keys, func(run *script.Run) error { return c.engine.scripts.lua.Call(function, run) })
}

func functionLoad(c *Context) error {
	last := len(c.Args) - 1
	for i := 2; i < last; i++ {
		if !c.Is(i, "replace") {
			return errorf("ERR Unknown option given: %s", c.Args[i])
		}
	}
	name, err := script.LibraryName(string(c.Args[last]))
	if err != nil {
		return err
	}
	c.Reply.BulkString(name)
	return c.addLibraries(c.Args[last:], last > 2, false, "ERR Library '%s' already exists")
}

func functionDelete(c *Context) error {
	c.Reply.OK()
	return c.changeLibraries(func(all map[string]*script.Library) error {
		if all[string(c.Args[2])] == nil {
			return Error("ERR Library not found")
		}
		delete(all, string(c.Args[2]))
		return nil
	})
}

func functionFlush(c *Context) error {
	if len(c.Args) > 3 {
		return c.SubcommandError()
	}
	if len(c.Args) == 3 && !c.Is(2, "sync") && !c.Is(2, "async") {
		return Error("ERR FUNCTION FLUSH only supports SYNC|ASYNC option")
	}
	libraries.Flush(c.Tx)
	c.Reply.OK()
	_, err := c.functions()
	return err
}

func functionDump(c *Context) error {
	c.Reply.Bulk(rdb.DumpFunctions(c.storedLibraries()))
	return nil
}

func functionRestore(c *Context) error {
	if len(c.Args) > 4 {
		return c.SubcommandError()
	}
	if len(c.Args) == 4 && !c.Is(3, "append") && !c.Is(3, "replace") && !c.Is(3, "flush") {
		return Error("ERR Wrong restore policy given, value should be either FLUSH, APPEND or REPLACE.")
	}
	codes, err := rdb.ParseFunctions(c.Args[2])
	if err != nil {
		return payloadError(err)
	}
	c.Reply.OK()
	return c.addLibraries(codes, c.Is(3, "replace"), c.Is(3, "flush"), "ERR Library %s already exists")
}

func functionList(c *Context) error {
	pattern, withCode := []byte(nil), false
	for i := 2; i < len(c.Args); i++ {
		switch {
		case c.Is(i, "withcode") && !withCode:
			withCode = true
		case !c.Is(i, "libraryname") || pattern != nil:
			return errorf("ERR Unknown argument %s", c.Args[i])
		case i+1 == len(c.Args):
			return Error("ERR library name argument was not given")
		default:
			i++
			pattern = present(c.Args[i])
		}
	}
	f, err := c.functions()
	if err != nil {
		return err
	}
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(f.libraries)), func(name string) bool { return pattern != nil && !glob.MatchFold(pattern, name) })
	c.Reply.Array(len(names))
	for _, name := range names {
		c.describeLibrary(f.libraries[name], withCode)
	}
	return nil
}

func (c *Context) describeLibrary(library *script.Library, withCode bool) {
	mark, pairs := c.Reply.Len(), 3
	c.writePair("library_name", library.Name)
	c.writePair("engine", "LUA")
	c.Reply.BulkString("functions")
	c.Reply.Array(len(library.Functions))
	for _, function := range library.Functions {
		c.Reply.Map(3)
		c.writePair("name", function.Name)
		if c.Reply.BulkString("description"); function.Description == nil {
			c.Reply.Null()
		} else {
			c.Reply.BulkString(*function.Description)
		}
		c.Reply.BulkString("flags")
		c.writeFlagSet(uint(function.Flags), script.FlagNames)
	}
	if withCode {
		c.writePair("library_code", library.Code)
		pairs++
	}
	c.Reply.InsertMap(mark, pairs)
}

func functionStats(c *Context) (err error) {
	f, long := &c.engine.scripts.functions, &c.engine.longScript
	running := long.running.Load()
	if running != nil && !running.isFunction() && c.worker.stalled {
		return long.busyError()
	}
	if !c.worker.stalled && !c.nested { // nothing may have been compiled since the start
		err = c.withWholeStore(func(c *Context) error {
			_, err := c.functions()
			return err
		})
	}
	c.Reply.Map(2)
	if c.Reply.BulkString("running_script"); running.isFunction() {
		c.Reply.Map(3)
		c.writePair("name", string(running.args[1]))
		c.Reply.BulkString("command")
		c.writeStrings(stringsOf(running.args))
		c.writeIntPair("duration_ms", int(long.elapsed().Milliseconds()))
	} else {
		c.Reply.Null()
	}
	c.Reply.BulkString("engines")
	c.Reply.Map(1)
	c.Reply.BulkString("LUA")
	c.Reply.Map(2)
	c.writeIntPair("libraries_count", int(f.libraryCount.Load()))
	c.writeIntPair("functions_count", int(f.count.Load()))
	return err
}
