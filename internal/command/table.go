package command

import (
	"cmp"
	"slices"
	"strings"
)

// table is filled by the init functions and never changes afterwards.
var table struct {
	top   []*Command        // without subcommands
	all   []*Command        // with them, indexed by id
	slots [1 << 11]*Command // top, by hash of the name, with linear probing
}

// register adds a family of commands to the table.
func register(group Group, commands []Command) {
	for i := range commands {
		command := &commands[i]
		slot := slotFor([]byte(command.Name))
		if *slot != nil {
			panic("command: " + command.Name + " is registered twice")
		}
		*slot = command
		table.top = append(table.top, command)
		command.complete(group, command.Name)
		if len(command.Subcommands) > 0 {
			command.Subcommands = append(command.Subcommands, helpCommand(command))
		}
		for j := range command.Subcommands {
			sub := &command.Subcommands[j]
			sub.complete(group, command.Name+"|"+sub.Name)
		}
	}
}

// complete fills in what follows from the declaration.
func (c *Command) complete(group Group, fullName string) {
	c.group, c.fullName, c.id = group, fullName, len(table.all)
	c.Categories, c.standsAlone = c.impliedCategories(), fullName == c.Name && len(c.Subcommands) == 0
	if c.Run == nil {
		c.Categories = CategorySlow // a mere container, as in Redis
	}
	c.quick = c.isQuick()
	c.runsAsJob = c.has(LocksAll) || len(c.Keys) > 0 && c.Keys[0].use != KeyNotKey
	if _, exact := fixedKeyRange(c.Keys); !exact {
		c.Flags |= movableKeys
	}
	table.all = append(table.all, c)
}

// All returns the commands, without their subcommands, ordered by name.
func All() []*Command {
	return slices.SortedFunc(slices.Values(table.top), func(a, b *Command) int { return cmp.Compare(a.Name, b.Name) })
}

// slotFor returns the slot that holds the name, or the empty one that would.
func slotFor(name []byte) **Command {
	const longestName = 32
	hash := uint(0)
	for _, b := range name[:min(len(name), longestName)] {
		hash = hash*31 + uint(b|0x20)
	}
	for ; ; hash++ {
		slot := &table.slots[hash%uint(len(table.slots))]
		if *slot == nil || isWord(name, (*slot).Name) {
			return slot
		}
	}
}

// lookup returns the command or subcommand that args call, or nil.
func lookup(args [][]byte) *Command {
	command := *slotFor(args[0])
	if command == nil || len(command.Subcommands) == 0 || len(args) == 1 {
		return command
	}
	for i := range command.Subcommands {
		if sub := &command.Subcommands[i]; isWord(args[1], sub.Name) {
			return sub
		}
	}
	return nil
}

// checkCall returns Redis's error if lookup found no command for args, or if
// their number is wrong.
func checkCall(command *Command, args [][]byte) error {
	switch {
	case command == nil:
		return unknownCommand(args)
	case !command.acceptsCount(len(args)):
		return arityError(command)
	}
	return nil
}

func unknownCommand(args [][]byte) error {
	if container := *slotFor(args[0]); container != nil {
		return errorf("ERR unknown subcommand '%s'. Try %s HELP.", excerpt(args[1], maxExcerpt), strings.ToUpper(container.Name))
	}
	var shown string
	for _, arg := range args[1:] {
		if len(shown) >= maxExcerpt {
			break
		}
		shown += "'" + string(excerpt(arg, maxExcerpt-len(shown))) + "' "
	}
	return errorf("ERR unknown command '%s', with args beginning with: %s", excerpt(args[0], maxExcerpt), shown)
}

func helpCommand(container *Command) Command {
	return Command{
		Name: "help", Arity: 2, Flags: Loading | Stale, Categories: container.Categories &^ CategorySlow, Since: container.Since, Summary: "Prints this help.",
		Run: func(c *Context) error {
			if container.group == GroupCluster && !c.inCluster() {
				return errNoCluster
			}
			c.Reply.Array(1 + 2*len(container.Subcommands))
			c.Reply.Status(strings.ToUpper(container.Name) + " <subcommand> [<arg> [value] [opt] ...]. Subcommands are:")
			for _, sub := range container.Subcommands {
				c.Reply.Status(strings.TrimSpace(strings.ToUpper(sub.Name) + " " + sub.Syntax))
				c.Reply.Status("    " + sub.Summary)
			}
			return nil
		},
	}
}
