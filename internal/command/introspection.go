package command

import (
	"bytes"
	"slices"

	"pmkv/internal/glob"
)

func init() {
	const flags = Loading | Stale
	const arguments = "command [arg [arg ...]]"
	const names = "[command-name [command-name ...]]"
	subcommands := []Command{{
		Name: "count", Arity: 2, Since: "2.8.13", Summary: "Counts the commands.", Run: commandCount,
	}, {
		Name: "list", Arity: -2, Since: "7.0.0", Syntax: "[FILTERBY <MODULE module-name|ACLCAT category|PATTERN pattern>]",
		Summary: "Lists the names of commands.", Run: commandList,
	}, {
		Name: "info", Arity: -2, Since: "2.8.13", Syntax: names,
		Summary: "Returns the arity, flags and key positions of commands.", Run: commandInfo,
	}, {
		Name: "docs", Arity: -2, Since: "7.0.0", Syntax: names,
		Summary: "Returns the summaries and syntax of commands.", Run: commandDocs,
	}, {
		Name: "getkeys", Arity: -3, Since: "2.8.13", Syntax: arguments,
		Summary: "Picks the keys out of a call.", Run: commandGetKeys,
	}, {
		Name: "getkeysandflags", Arity: -3, Since: "7.0.0", Syntax: arguments,
		Summary: "Picks the keys out of a call, and says how each is used.", Run: commandGetKeys,
	}}
	for i := range subcommands {
		subcommands[i].Flags, subcommands[i].Categories = flags, CategoryConnection
	}
	register(GroupServer, []Command{{
		Name: "command", Arity: -1, Flags: flags, Categories: CategoryConnection, Since: "2.8.13",
		Summary:    "Describes the commands.",
		Difference: "Gives no tips, complexity or history, and no types of arguments beyond keys and tokens.",
		Run:        commandInfo, Subcommands: subcommands,
	}})
}

func commandCount(c *Context) error {
	c.Reply.Int(len(table.top))
	return nil
}

func commandList(c *Context) error {
	keep := func(*Command) bool { return true }
	if len(c.Args) > 2 {
		if len(c.Args) != 5 || !c.Is(2, "filterby") {
			return errSyntax
		}
		switch string(c.Option(3)) {
		case "module":
			keep = func(*Command) bool { return false }
		case "aclcat":
			i := slices.IndexFunc(categoryNames, func(name string) bool { return c.Is(4, name[1:]) })
			keep = func(command *Command) bool { return i >= 0 && command.Categories&(1<<i) != 0 }
		case "pattern":
			keep = func(command *Command) bool { return glob.MatchFold(c.Args[4], command.fullName) }
		default:
			return errSyntax
		}
	}
	mark, count := c.Reply.Len(), 0
	for _, command := range table.all {
		if keep(command) {
			c.Reply.BulkString(command.fullName)
			count++
		}
	}
	c.Reply.InsertArray(mark, count)
	return nil
}

// namedCommands returns the commands that the arguments name, with nil for an
// unknown name, or all of them if there are no names.
func (c *Context) namedCommands() (commands []*Command) {
	if len(c.Args) <= 2 {
		return All()
	}
	for _, name := range c.Args[2:] {
		command := lookup(bytes.SplitN(name, []byte("|"), 2))
		if command != nil && !isWord(name, command.fullName) {
			command = nil
		}
		commands = append(commands, command)
	}
	return commands
}

func commandInfo(c *Context) error {
	commands := c.namedCommands()
	c.Reply.Array(len(commands))
	for _, command := range commands {
		if command == nil {
			c.Reply.Null()
		} else if !c.Reply.Overflowed() {
			c.writeCommandInfo(command)
		}
	}
	return nil
}

func (c *Context) writeCommandInfo(command *Command) {
	keys, _ := fixedKeyRange(command.Keys)
	c.Reply.Array(10)
	c.Reply.BulkString(command.fullName)
	c.Reply.Int(command.Arity)
	c.writeFlagSet(uint(command.Flags), flagNames)
	c.Reply.Int(keys.first)
	c.Reply.Int(keys.last)
	c.Reply.Int(keys.step)
	c.writeFlagSet(uint(command.Categories), categoryNames)
	c.Reply.Set(0) // tips
	c.Reply.Set(len(command.Keys))
	for _, spec := range command.Keys {
		c.writeKeySpec(spec)
	}
	if len(command.Subcommands) == 0 {
		c.Reply.Set(0)
		return
	}
	c.Reply.Array(len(command.Subcommands))
	for i := range command.Subcommands {
		c.writeCommandInfo(&command.Subcommands[i])
	}
}

func (c *Context) writeKeySpec(spec KeySpec) {
	method := func(step, kind string, fields int) {
		c.Reply.BulkString(step)
		c.Reply.Map(2)
		c.writePair("type", kind)
		c.Reply.BulkString("spec")
		c.Reply.Map(fields)
	}
	c.Reply.Map(3)
	c.Reply.BulkString("flags")
	c.writeFlagSet(uint(spec.use), keyUseNames)

	if spec.keyword == "" {
		method("begin_search", "index", 1)
		c.writeIntPair("index", spec.first)
	} else {
		method("begin_search", "keyword", 2)
		c.writePair("keyword", spec.keyword)
		c.writeIntPair("startfrom", spec.first)
	}

	if spec.layout == keysCounted {
		method("find_keys", "keynum", 3)
		c.writeIntPair("keynumidx", 0)
		c.writeIntPair("firstkey", 1)
		c.writeIntPair("keystep", 1)
		return
	}
	last, divisor := spec.last, 0
	if last > 0 {
		last -= spec.first
	}
	if spec.layout == keysOfStreams {
		divisor = 2
	}
	method("find_keys", "range", 3)
	c.writeIntPair("lastkey", last)
	c.writeIntPair("keystep", spec.step)
	c.writeIntPair("limit", divisor)
}

func commandDocs(c *Context) error {
	commands := slices.DeleteFunc(c.namedCommands(), func(command *Command) bool { return command == nil })
	c.Reply.Map(len(commands))
	for _, command := range commands {
		if !c.Reply.Overflowed() {
			c.writeCommandDocs(command)
		}
	}
	return nil
}

func (c *Context) writeCommandDocs(command *Command) {
	c.Reply.BulkString(command.fullName)
	mark, pairs := c.Reply.Len(), 3
	c.writePair("summary", command.Summary)
	c.writePair("since", command.Since)
	c.writePair("group", string(command.group))
	if arguments := parseSyntax(command.Syntax); len(arguments) > 0 {
		c.writeArguments(arguments)
		pairs++
	}
	if len(command.Subcommands) > 0 {
		c.Reply.BulkString("subcommands")
		c.Reply.Map(len(command.Subcommands))
		for i := range command.Subcommands {
			c.writeCommandDocs(&command.Subcommands[i])
		}
		pairs++
	}
	c.Reply.InsertMap(mark, pairs)
}

func (c *Context) writeArguments(arguments []syntaxNode) {
	c.Reply.BulkString("arguments")
	c.Reply.Array(len(arguments))
	for _, argument := range arguments {
		mark, pairs := c.Reply.Len(), 3
		c.writePair("name", argument.name)
		c.writePair("type", argument.kind)
		if len(argument.children) == 0 {
			c.writePair("display_text", argument.name)
		} else {
			c.writeArguments(argument.children)
		}
		if argument.token != "" {
			c.writePair("token", argument.token)
			pairs++
		}
		if argument.flags != 0 {
			c.Reply.BulkString("flags")
			c.writeFlagSet(uint(argument.flags), syntaxFlagNames)
			pairs++
		}
		c.Reply.InsertMap(mark, pairs)
	}
}

func commandGetKeys(c *Context) error {
	args := c.Args[2:]
	command := lookup(args)
	switch {
	case command == nil:
		return Error("ERR Invalid command specified")
	case len(command.Keys) == 0 || !command.runsAsJob:
		return Error("ERR The command has no key arguments")
	case !command.acceptsCount(len(args)):
		return Error("ERR Invalid number of arguments specified for command")
	}
	mark, count := c.Reply.Len(), 0
	for _, spec := range command.Keys {
		keys := spec.appendKeys(nil, args)
		if spec.layout == keyAfterWord && len(keys) > 1 {
			keys = keys[len(keys)-1:] // of an option given twice, the last counts
		}
		if spec.useIn != nil {
			spec.use = spec.useIn(args)
		}
		for _, key := range keys {
			if c.Is(1, "getkeys") {
				c.Reply.Bulk(key)
			} else {
				c.Reply.Array(2)
				c.Reply.Bulk(key)
				c.writeFlagSet(uint(spec.use&^KeyVariable), keyUseNames)
			}
		}
		count += len(keys)
	}
	if count == 0 && !command.has(NoMandatoryKeys) {
		return Error("ERR Invalid arguments specified for command")
	}
	c.Reply.InsertArray(mark, count)
	return nil
}
