package command

import "pmkv/internal/version"

func init() {
	const handshake = NoScript | Loading | Stale | Fast | NoAuth | AllowBusy
	register(GroupConnection, []Command{{
		Name: "ping", Arity: -1, Flags: Fast | whileSubscribed, Since: "1.0.0", Syntax: "[message]",
		Summary: "Answers PONG, or the message.", Run: ping,
	}, {
		Name: "echo", Arity: 2, Flags: Loading | Stale | Fast, Since: "1.0.0", Syntax: "message",
		Summary: "Answers with the message.", Run: echo,
	}, {
		Name: "select", Arity: 2, Flags: Loading | Stale | Fast, Since: "1.0.0", Syntax: "index",
		Summary: "Switches the connection to another database.", Run: selectDatabase,
	}, {
		Name: "hello", Arity: -1, Flags: handshake, Since: "6.0.0",
		Syntax:  "[protover [AUTH username password] [SETNAME clientname]]",
		Summary: "Chooses the protocol, and describes the server.", Secret: helloSecret, Run: hello,
	}, {
		Name: "auth", Arity: -2, Flags: handshake, Since: "1.0.0", Syntax: "[username] password",
		Summary: "Authenticates the connection.", Secret: secretFrom(1), Run: auth,
	}, {
		Name: "quit", Arity: -1, Flags: handshake | notQueued | whileSubscribed, Since: "1.0.0",
		Summary: "Closes the connection.", Run: quit,
	}, {
		Name: "reset", Arity: 1, Flags: handshake | notQueued | whileSubscribed, Since: "6.2.0",
		Summary: "Puts the connection back as it was when it opened.", Run: resetConnection,
	}})
}

func ping(c *Context) error {
	switch {
	case len(c.Args) > 2:
		return c.ArityError()
	case c.client.onlyListens():
		c.Reply.Array(2)
		c.Reply.BulkString("pong")
		if len(c.Args) == 1 {
			c.Reply.BulkString("")
			return nil
		}
	case len(c.Args) == 1:
		c.Reply.Status("PONG")
		return nil
	}
	return echo(c)
}

func echo(c *Context) error {
	c.Reply.Bulk(c.Args[1])
	return nil
}

func selectDatabase(c *Context) error {
	db, err := c.Database(1)
	if err != nil {
		return err
	}
	if db != 0 && c.inCluster() {
		return Error("ERR SELECT is not allowed in cluster mode")
	}
	if c.client.db = db; c.Tx != nil {
		c.Tx.Select(db)
	}
	c.Reply.OK()
	return nil
}

func hello(c *Context) error {
	protocol := c.client.protocol()
	if len(c.Args) > 1 {
		var err error
		if protocol, err = c.Int(1); err != nil {
			return Error("ERR Protocol version is not an integer or out of range")
		}
		if protocol != 2 && protocol != 3 {
			return Error("NOPROTO unsupported protocol version")
		}
	}
	name, credentials := c.client.name, [][]byte(nil)
	for i := 2; i < len(c.Args); i++ {
		switch {
		case c.Is(i, "auth") && i+2 < len(c.Args):
			credentials = c.Args[i+1 : i+3]
			i += 2
		case c.Is(i, "setname") && i+1 < len(c.Args):
			i++
			if name = string(c.Args[i]); !isPrintable(name) {
				return errClientName
			}
		default:
			return errorf("ERR Syntax error in HELLO option '%s'", excerpt(c.Args[i], len(c.Args[i])))
		}
	}
	if credentials != nil {
		if err := c.authenticate(credentials[0], credentials[1]); err != nil {
			return err
		}
	}
	if !c.engine.authenticated(c.client) {
		return Error("NOAUTH HELLO must be called with the client already authenticated, otherwise the HELLO <proto> AUTH <user> <pass> " +
			"option can be used to authenticate the client and select the RESP protocol version at the same time")
	}
	c.client.name = name
	c.switchProtocol(protocol == 3)

	c.Reply.Map(7)
	c.writePair("server", "redis") // some clients refuse any other
	c.writePair("version", version.Redis)
	c.writeIntPair("proto", protocol)
	c.writeIntPair("id", int(c.client.id))
	c.writePair("mode", c.engine.mode())
	c.writePair("role", c.engine.role())
	c.Reply.BulkString("modules")
	c.Reply.Array(0)
	return nil
}

// switchProtocol lets the messages that are already encoded go first.
func (c *Context) switchProtocol(resp3 bool) {
	c.client.setProtocol(resp3)
	if !c.nested {
		c.client.CollectMail()
	}
}

func auth(c *Context) error {
	user := []byte("default")
	switch {
	case len(c.Args) > 3:
		return errSyntax
	case len(c.Args) == 3:
		user = c.Args[1]
	case c.engine.users.Default().Rules().NoPassword():
		return Error("ERR AUTH <password> called without any password configured for the default user. " +
			"Are you sure your configuration is correct?")
	}
	c.Reply.OK()
	return c.authenticate(user, c.Args[len(c.Args)-1])
}

func quit(c *Context) error {
	c.client.state = Closing
	c.Reply.OK()
	return nil
}

func resetConnection(c *Context) error {
	client := c.client
	c.endTransaction()
	c.engine.unsubscribeFromAll(client)
	c.engine.stopTracking(client)
	c.engine.monitors.set(client, false)
	c.switchProtocol(false)
	client.session = session{last: client.last, libName: client.libName, libVersion: client.libVersion}
	client.become(c.engine.users.Initial())
	client.repliesOff = false
	c.Reply.Status("RESET")
	return nil
}
