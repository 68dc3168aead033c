package command

import (
	"crypto/rand"
	"encoding/hex"
	"strings"
	"time"

	"pmkv/internal/acl"
)

func init() {
	const anyone, admin = NoScript | Loading | Stale, Admin | NoScript | Loading | Stale
	register(GroupServer, []Command{{
		Name: "acl", Arity: -2, Since: "6.0.0", Summary: "Manages users and what they may do.",
		Subcommands: []Command{{
			Name: "cat", Arity: -2, Flags: anyone, Since: "6.0.0", Syntax: "[category]",
			Summary: "Lists the categories, or the commands in one.", Run: aclCat,
		}, {
			Name: "deluser", Arity: -3, Flags: admin, Secret: secretFrom(2), Since: "6.0.0", Syntax: "username [username ...]",
			Summary: "Deletes users and closes their connections.", Run: aclDelUser,
		}, {
			Name: "dryrun", Arity: -4, Flags: admin, Secret: dryRunSecret, Since: "7.0.0", Syntax: "username command [arg [arg ...]]",
			Summary: "Says whether a user may make a call, without making it.", Run: aclDryRun,
		}, {
			Name: "genpass", Arity: -2, Flags: anyone, Since: "6.0.0", Syntax: "[bits]",
			Summary: "Returns a random password.", Run: aclGenPass,
		}, {
			Name: "getuser", Arity: 3, Flags: admin, Secret: secretFrom(2), Since: "6.0.0", Syntax: "username",
			Summary: "Returns a user's rules.", Run: aclGetUser,
		}, {
			Name: "list", Arity: 2, Flags: admin, Since: "6.0.0",
			Summary: "Returns the users as the lines of an ACL file.", Run: aclList,
		}, {
			Name: "load", Arity: 2, Flags: admin, Since: "6.0.0",
			Summary:    "Replaces the users by those of the ACL file, and closes the connections of all but the default user.",
			Difference: "If the file does not define the default user, that keeps `requirepass`.", Run: aclLoad,
		}, {
			Name: "log", Arity: -2, Flags: admin, Since: "6.0.0", Syntax: "[count|RESET]",
			Summary: "Returns or forgets the latest refusals.", Run: aclLog,
		}, {
			Name: "save", Arity: 2, Flags: admin, Since: "6.0.0",
			Summary: "Writes the users to the ACL file.", Run: aclSave,
		}, {
			Name: "setuser", Arity: -3, Flags: admin, Secret: secretFrom(2), Since: "6.0.0", Syntax: "username [rule [rule ...]]",
			Summary:    "Creates a user or changes its rules.",
			Difference: "Refuses what an ACL file could not hold: an empty name, and in a selector a rule that ends in a parenthesis.",
			Run:        aclSetUser,
		}, {
			Name: "users", Arity: 2, Flags: admin, Since: "6.0.0",
			Summary: "Lists the users' names.", Run: aclUsers,
		}, {
			Name: "whoami", Arity: 2, Flags: anyone, Since: "6.0.0",
			Summary: "Returns the connection's user.", Run: aclWhoAmI,
		}},
	}})
}

func aclCat(c *Context) error {
	var names []string
	switch len(c.Args) {
	case 2:
		for _, category := range categoryNames {
			names = append(names, strings.TrimPrefix(category, "@"))
		}
	case 3:
		members, known := aclCatalog().InCategory("@" + string(c.Args[2]))
		if !known {
			return errorf("ERR Unknown category '%s'", excerpt(c.Args[2], maxExcerpt))
		}
		for _, id := range members {
			names = append(names, table.all[id].fullName)
		}
	default:
		return c.SubcommandError()
	}
	c.writeStrings(names)
	return nil
}

func aclSetUser(c *Context) error {
	narrowed, err := c.engine.users.Set(string(c.Args[2]), stringsOf(c.Args[3:]), c.Config().Access.AllChannels)
	if err != nil {
		return err
	}
	if narrowed {
		c.reviewClients()
	}
	c.Reply.OK()
	return nil
}

func aclDelUser(c *Context) error {
	count, err := c.engine.users.Remove(stringsOf(c.Args[2:]))
	if err != nil {
		return err
	}
	if count > 0 {
		c.reviewClients()
	}
	c.Reply.Int(count)
	return nil
}

func aclGetUser(c *Context) error {
	var rules *acl.Rules
	if user := c.engine.users.Find(c.Args[2]); user != nil {
		rules = user.Rules()
	}
	if rules == nil || len(rules.Selectors()) == 0 { // or it has just been removed
		c.Reply.Null()
		return nil
	}
	writeSelector := func(s acl.Selector) {
		c.writePair("commands", strings.Join(s.Commands(), " "))
		c.writePair("keys", strings.Join(s.Keys(), " "))
		c.writePair("channels", strings.Join(s.Channels(), " "))
	}
	c.Reply.Map(6)
	c.Reply.BulkString("flags")
	c.Reply.Set(len(rules.Flags()))
	for _, flag := range rules.Flags() {
		c.Reply.BulkString(flag)
	}
	c.Reply.BulkString("passwords")
	c.writeStrings(rules.Hashes())
	writeSelector(rules.Selectors()[0])
	c.Reply.BulkString("selectors")
	c.Reply.Array(len(rules.Selectors()) - 1)
	for _, s := range rules.Selectors()[1:] {
		c.Reply.Map(3)
		writeSelector(s)
	}
	return nil
}

func aclList(c *Context) error {
	c.writeStrings(c.engine.users.Lines())
	return nil
}

func aclUsers(c *Context) error {
	var names []string
	for _, definition := range c.engine.users.Definitions() {
		names = append(names, definition[0])
	}
	c.writeStrings(names)
	return nil
}

func aclWhoAmI(c *Context) error {
	c.Reply.BulkString(c.client.user.Name())
	return nil
}

const errNoACLFile Error = "ERR This Redis instance is not configured to use an ACL file. You may want to specify users via " +
	"the ACL SETUSER command and then issue a CONFIG REWRITE (assuming you have a Redis configuration file set) in order to " +
	"store users in the Redis configuration."

func aclLoad(c *Context) error {
	if c.Config().Access.File == "" {
		return errNoACLFile
	}
	c.engine.configMu.Lock()
	defer c.engine.configMu.Unlock()
	if err := c.engine.LoadUsers(); err != nil {
		return errorf("ERR %v. WARNING: ACL errors detected, no change to the previously active ACL rules was performed", err)
	}
	c.reviewClients()
	c.Reply.OK()
	return nil
}

func aclSave(c *Context) error {
	if c.Config().Access.File == "" {
		return errNoACLFile
	}
	c.engine.configMu.Lock()
	defer c.engine.configMu.Unlock()
	if err := c.engine.users.WriteFile(c.Config().Access.File); err != nil {
		return errorf("ERR There was an error trying to save the ACLs: %v", err)
	}
	c.Reply.OK()
	return nil
}

func aclGenPass(c *Context) (err error) {
	const maxBits = 4096
	bits := 256
	switch {
	case len(c.Args) > 3:
		return c.SubcommandError()
	case len(c.Args) == 3:
		if bits, err = c.Int(2); err != nil {
			return err
		}
	}
	if bits <= 0 || bits > maxBits {
		return errorf("ERR ACL GENPASS argument must be the number of bits for the output password, a positive number up to %d", maxBits)
	}
	random := make([]byte, (bits+7)/8)
	_, _ = rand.Read(random) // it never fails
	c.Reply.BulkString(hex.EncodeToString(random)[:(bits+3)/4])
	return nil
}

func aclLog(c *Context) (err error) {
	count := 10
	switch {
	case len(c.Args) > 3:
		return c.SubcommandError()
	case c.Is(2, "reset"):
		c.engine.refusals.Clear()
		c.Reply.OK()
		return nil
	case len(c.Args) == 3:
		if count, err = c.Int(2); err != nil {
			return err
		}
	}
	entries := c.engine.refusals.Latest(max(count, 0))
	c.Reply.Array(len(entries))
	for _, entry := range entries {
		c.Reply.Map(10)
		c.writeIntPair("count", int(entry.Count))
		c.writePair("reason", entry.Reason.String())
		c.writePair("context", entry.Context)
		c.writePair("object", entry.Object)
		c.writePair("username", entry.User)
		c.Reply.BulkString("age-seconds")
		c.Reply.Double(float64(time.Since(entry.Updated).Milliseconds()) / 1000)
		c.writePair("client-info", entry.Client)
		c.writeIntPair("entry-id", int(entry.ID))
		c.writeIntPair("timestamp-created", int(entry.Created.UnixMilli()))
		c.writeIntPair("timestamp-last-updated", int(entry.Updated.UnixMilli()))
	}
	return nil
}

func aclDryRun(c *Context) error {
	user, args := c.engine.users.Find(c.Args[2]), c.Args[3:]
	command := lookup(args)
	switch {
	case user == nil:
		return errorf("ERR User '%s' not found", c.Args[2])
	case command == nil:
		return errorf("ERR Command '%s' not found", args[0])
	case !command.acceptsCount(len(args)):
		return arityError(command)
	}
	switch reason, object := judge(user, command, args); reason {
	case acl.Allowed:
		c.Reply.OK()
	case acl.DeniedCommand:
		c.Reply.BulkString("User " + user.Name() + " has no permissions to run the '" + string(object) + "' command")
	default:
		c.Reply.BulkString("User " + user.Name() + " has no permissions to access the '" + string(object) + "' " + reason.String())
	}
	return nil
}

// dryRunSecret hides all the arguments of a call that could have secret ones.
func dryRunSecret(args [][]byte, i int) bool {
	if i <= 3 {
		return false
	}
	command := lookup(args[3:])
	return command == nil || command.Secret != nil
}
