package command

import (
	"slices"
	"strings"

	"pmkv/internal/config"
	"pmkv/proto"
)

const clientFlags = NoScript | Loading | Stale

func init() {
	register(GroupConnection, []Command{{
		Name: "client", Arity: -2, Since: "2.4.0", Summary: "Describes and controls connections.",
		Subcommands: slices.Concat(pauseSubcommands, trackingSubcommands, []Command{{
			Name: "id", Arity: 2, Flags: clientFlags, Since: "5.0.0",
			Summary: "Returns this connection's number.", Run: clientID,
		}, {
			Name: "setname", Arity: 3, Flags: clientFlags, Since: "2.6.9", Syntax: "connection-name",
			Summary: "Names this connection.", Run: clientSetName,
		}, {
			Name: "getname", Arity: 2, Flags: clientFlags, Since: "2.6.9",
			Summary: "Returns this connection's name.", Run: clientGetName,
		}, {
			Name: "setinfo", Arity: 4, Flags: clientFlags, Since: "7.2.0", Syntax: "<LIB-NAME libname|LIB-VER libver>",
			Summary: "Records which library made this connection.", Run: clientSetInfo,
		}, {
			Name: "info", Arity: 2, Flags: clientFlags, Since: "6.2.0",
			Summary: "Describes this connection.", Run: clientInfo,
		}, {
			Name: "list", Arity: -2, Flags: clientFlags | Admin, Since: "2.4.0",
			Syntax:  "[TYPE <NORMAL|MASTER|REPLICA|PUBSUB>] [ID client-id [client-id ...]]",
			Summary: "Describes the open connections.", Run: clientList,
		}, {
			Name: "kill", Arity: -3, Flags: clientFlags | Admin, Since: "2.4.0",
			Syntax: "[ip:port] [ID client-id] [TYPE <NORMAL|MASTER|REPLICA|PUBSUB>] [USER username] " +
				"[ADDR ip:port] [LADDR ip:port] [SKIPME <YES|NO>]",
			Summary: "Closes connections.", Run: clientKill,
		}, {
			Name: "reply", Arity: 3, Flags: clientFlags, Since: "3.2.0", Syntax: "<ON|OFF|SKIP>",
			Summary: "Turns this connection's replies on or off.", Run: clientReply,
		}, {
			Name: "unblock", Arity: -3, Flags: clientFlags | Admin, Since: "5.0.0", Syntax: "client-id [TIMEOUT|ERROR]",
			Summary: "Ends another connection's blocking command.", Run: clientUnblock,
		}, {
			Name: "no-evict", Arity: 3, Flags: clientFlags | Admin, Since: "7.0.0", Syntax: "<ON|OFF>",
			Summary:    "Exempts this connection from client eviction.",
			Difference: "Only sets the flag, since no client is evicted.",
			Run:        func(c *Context) error { return c.setSwitch(&c.client.noEvict) },
		}, {
			Name: "no-touch", Arity: 3, Flags: clientFlags, Since: "7.2.0", Syntax: "<ON|OFF>",
			Summary: "Keeps this connection's reads from counting as uses of a key.",
			Run:     func(c *Context) error { return c.setSwitch(&c.client.noTouch) },
		}}),
	}})
}

const errClientName Error = "ERR Client names cannot contain spaces, newlines or special characters."

// isPrintable reports whether text can stand as a field of CLIENT LIST.
func isPrintable(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r < '!' || r > '~' })
}

func clientID(c *Context) error {
	c.Reply.Int64(c.client.id)
	return nil
}

func clientSetName(c *Context) error {
	name := string(c.Args[2])
	if !isPrintable(name) {
		return errClientName
	}
	c.client.name = name
	c.Reply.OK()
	return nil
}

func clientGetName(c *Context) error {
	if c.client.name == "" {
		c.Reply.Null()
	} else {
		c.Reply.BulkString(c.client.name)
	}
	return nil
}

func clientSetInfo(c *Context) error {
	attribute, value := &c.client.libName, string(c.Args[3])
	if c.Is(2, "lib-ver") {
		attribute = &c.client.libVersion
	} else if !c.Is(2, "lib-name") {
		return errorf("ERR Unrecognized option '%s'", c.Args[2])
	}
	if !isPrintable(value) {
		return errorf("ERR %s cannot contain spaces, newlines or special characters.", c.Args[2])
	}
	*attribute = value
	c.Reply.OK()
	return nil
}

func (c *Context) setSwitch(setting *bool) error {
	if !c.Is(2, "on") && !c.Is(2, "off") {
		return errSyntax
	}
	*setting = c.Is(2, "on")
	c.Reply.OK()
	return nil
}

func clientReply(c *Context) error {
	switch client := c.client; string(c.Option(2)) {
	case "on":
		client.repliesOff, client.skipReply = false, false
	case "off":
		client.repliesOff = true
	case "skip":
		client.skipReply, client.skipNextReply = true, !client.repliesOff
	default:
		return errSyntax
	}
	c.Reply.OK()
	return nil
}

func clientInfo(c *Context) error { return c.describeClients([]*Client{c.client}) }

func (c *Context) describeClients(clients []*Client) error {
	c.client.refreshStatus()
	var text []byte
	for _, client := range clients {
		text = client.appendDescription(text)
	}
	c.Reply.Verbatim("txt", string(text))
	return nil
}

func clientList(c *Context) error {
	switch {
	case len(c.Args) == 2:
		return c.describeClients(c.engine.allClients())
	case len(c.Args) == 4 && c.Is(2, "type"):
		filter, err := c.clientFilter(2)
		if err != nil {
			return err
		}
		return c.describeClients(c.clientsMatching(filter))
	case len(c.Args) > 3 && c.Is(2, "id"):
		var clients []*Client
		for i := 3; i < len(c.Args); i++ {
			id, err := c.Int64(i)
			if err != nil {
				return Error("ERR Invalid client ID")
			}
			if client := c.engine.clientByID(id); client != nil {
				clients = append(clients, client)
			}
		}
		return c.describeClients(clients)
	}
	return errSyntax
}

type clientFilter func(*Client) bool

// clientFilter reads the option at argument i, and its value.
func (c *Context) clientFilter(i int) (clientFilter, error) {
	if i+1 == len(c.Args) {
		return nil, errSyntax
	}
	switch value := string(c.Args[i+1]); string(c.Option(i)) {
	case "id":
		id, err := c.IntAtLeast(i+1, 1, Error("ERR client-id should be greater than 0"))
		return func(client *Client) bool { return client.id == int64(id) }, err
	case "type":
		class, known := config.ParseClientClass(value)
		if !known && !c.Is(i+1, "master") {
			return nil, errorf("ERR Unknown client type '%s'", value)
		}
		return func(client *Client) bool {
			s := client.lastStatus()
			return known != s.primary && (s.primary || s.class == class)
		}, nil
	case "addr":
		return func(client *Client) bool { return client.peer.Address == value }, nil
	case "laddr":
		return func(client *Client) bool { return client.peer.LocalAddress == value }, nil
	case "user":
		user := c.engine.users.Find(c.Args[i+1])
		if user == nil {
			return nil, errorf("ERR No such user '%s'", value)
		}
		return func(client *Client) bool { return client.lastStatus().user == user }, nil
	case "skipme":
		if c.Is(i+1, "yes") || c.Is(i+1, "no") {
			return func(client *Client) bool { return client != c.client || c.Is(i+1, "no") }, nil
		}
	}
	return nil, errSyntax
}

func (c *Context) clientsMatching(filter clientFilter) []*Client {
	c.client.refreshStatus()
	return slices.DeleteFunc(c.engine.allClients(), func(client *Client) bool { return !filter(client) })
}

func clientKill(c *Context) error {
	if len(c.Args) == 3 { // the old form
		if c.killClients(func(client *Client) bool { return client.peer.Address == string(c.Args[2]) }) == 0 {
			return Error("ERR No such client")
		}
		c.Reply.OK()
		return nil
	}

	// By option, since the last of each counts.
	filters := map[string]clientFilter{"skipme": func(client *Client) bool { return client != c.client }}
	for i := 2; i < len(c.Args); i += 2 {
		filter, err := c.clientFilter(i)
		if err != nil {
			return err
		}
		filters[string(c.Option(i))] = filter
	}
	c.Reply.Int(c.killClients(func(client *Client) bool {
		for _, filter := range filters {
			if !filter(client) {
				return false
			}
		}
		return true
	}))
	return nil
}

func (c *Context) killClients(filter clientFilter) int {
	victims := c.clientsMatching(filter)
	for _, victim := range victims {
		if victim == c.client {
			victim.state = Closing
		} else {
			c.engine.kill(victim)
		}
	}
	return len(victims)
}

func clientUnblock(c *Context) error {
	reply, withError := (*proto.Writer).NullArray, c.Is(3, "error")
	switch {
	case len(c.Args) > 4:
		return c.SubcommandError()
	case withError:
		reply = func(w *proto.Writer) { c.worker.writeError(w, Error("UNBLOCKED client unblocked via CLIENT UNBLOCK")) }
	case len(c.Args) == 4 && !c.Is(3, "timeout"):
		return Error("ERR CLIENT UNBLOCK reason should be TIMEOUT or ERROR")
	}
	id, err := c.Int64(2)
	if err != nil {
		return err
	}
	var blocked *waiter
	if client := c.engine.clientByID(id); client != nil {
		blocked = client.lastStatus().waiter
	}
	released := blocked != nil && blocked.interrupt(reply)
	if released && withError {
		c.worker.stats.commands[blocked.command.id].failed.Add(1)
	}
	c.Reply.Flag(released)
	return nil
}
