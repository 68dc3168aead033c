package command

import (
	"errors"

	"pmkv/internal/store"
)

// execute takes one request from admission to its reply.
func (c *Context) execute(keys [][]byte) {
	client, mark := c.client, c.Reply.Len()
	client.last = c.command
	client.skipReply, client.skipNextReply = client.skipNextReply, false

	if c.inCluster() {
		defer c.endRoute()
	}
	if err := c.admit(keys); err != nil {
		c.reject(err)
	} else if client.transaction != nil && !c.command.has(notQueued) {
		client.transaction.queue(c.command, c.Args)
		c.Reply.Status("QUEUED")
	} else {
		c.perform(keys)
		if c.command.has(repliesByPush) {
			return
		}
	}
	if client.tracking.excepted && client.state != Fetching && client.state != Detached {
		c.endException()
	}
	if client.silenced() {
		c.Reply.Truncate(mark)
	}
}

// admit returns why the client may not make this call now.
func (c *Context) admit(keys [][]byte) error {
	if err := checkCall(c.command, c.Args); err != nil {
		return err
	}
	if err := c.authorize(); err != nil {
		return err
	}
	if c.inCluster() {
		if err := c.findRoute(keys); err != nil {
			return err
		}
	}
	if r := &c.worker.restraints; r.writes != nil {
		if err := r.on(c.command, c.client.transaction); err != nil {
			return err
		}
	}
	switch client := c.client; {
	case c.worker.stalled && !c.command.runsBesideScript():
		return c.engine.longScript.busyError()
	case client.monitoring && c.command.has(ReadOnly|Write):
		return Error("ERR Replica can't interact with the keyspace")
	case client.transaction != nil && c.command.has(NoMulti):
		return Error("ERR Command not allowed inside a transaction")
	case client.transaction != nil && c.command.has(DenyOOM) && c.engine.store.Full():
		return store.ErrFull // as in Redis, before EXEC finds out
	case client.onlyListens() && !c.command.has(whileSubscribed):
		return errorf("ERR Can't execute '%s': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / PING / QUIT / RESET "+
			"are allowed in this context", c.command.fullName)
	}
	return nil
}

func (c *Context) reject(err error) {
	if c.command == nil && (c.Is(0, "post") || c.Is(0, "host:")) {
		// A web page can make a browser send commands in the body of an HTTP request.
		c.engine.log.Warn("closing a connection that sent an HTTP request", "client", c.client.peer.Address)
		c.client.state = Killed
		return
	}
	c.refuse(c.command, c.spoilTransaction(err))
}

func (c *Context) perform(keys [][]byte) {
	command, client := c.command, c.client
	mark := c.Reply.Len()
	c.worker.stats.begin(command)
	var timed timing
	if c.untimed() {
		c.joinRun()
	} else {
		timed = c.beginTiming()
	}

	var err error
	if command.runsAsJob {
		var receipt store.Receipt
		command.fillScope(&c.scope, c.Args, keys)
		client.claim(&c.scope)
		receipt, err = c.atomically(&c.scope, c.handler())
		// A node that is cut off from its replicas must still say how it is.
		if !c.inCluster() || !command.has(showsNoData) {
			client.Receipt = max(client.Receipt, receipt)
		}
	} else {
		err = c.handler()(c)
	}

	if err != nil {
		switch c.Reply.Truncate(mark); {
		case mustRunAgain(err):
			c.postpone(err)
			return
		case errors.Is(err, errBlocked):
			return
		}
		c.fail(mark, err)
	}
	if timed.began != 0 {
		c.endTiming(timed)
	}
}

// mustRunAgain reports whether a request was undone, to be run again from its start.
func mustRunAgain(err error) bool {
	return errors.Is(err, store.ErrCold) || errors.Is(err, errLongScript) || errors.Is(err, errNotYet)
}

func (c *Context) postpone(why error) {
	client := c.client
	client.state, client.skipNextReply = Fetching, client.skipReply
	if errors.Is(why, errLongScript) {
		client.state, client.postponed = Detached, cloneArgs(c.Args)
	} else if errors.Is(why, errNotYet) {
		client.resumeSoon()
	}
	c.worker.stats.publish()
	c.worker.stats.commands[c.command.id].calls.Add(-1)
}
