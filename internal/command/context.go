package command

import (
	"bytes"

	"pmkv/internal/config"
	"pmkv/internal/store"
	"pmkv/proto"
)

// A Context is a handler's view of one call. It and everything reached through
// it are reused once the handler returns.
type Context struct {
	// Args holds the command's name and then its arguments. Their bytes are
	// read-only.
	Args [][]byte
	// Tx is nil for a command that has no keys and does not lock the store.
	Tx *store.Tx
	// Reply may already hold the replies to earlier commands.
	Reply *proto.Writer

	command *Command
	client  *Client
	worker  *Worker
	engine  *Engine

	nested   bool // called by EXEC or a script
	script   scriptHost
	retrying *waiter // the blocked call that is being run again, if any

	route    route // of the request, in a cluster
	job      job
	scope    store.Scope // of a plain call
	messages []message   // to publish if the job succeeds
	option   [32]byte
	scratch  []byte
	chunks   chunkedString // of the open HyperLogLog
	sorter   sorter
}

// Config returns the settings in force. They are read-only.
func (c *Context) Config() *config.Config { return c.worker.config }

// ArityError is Redis's error for a wrong number of arguments.
func (c *Context) ArityError() error { return arityError(c.command) }

// SubcommandError is Redis's error for a subcommand with the wrong arguments.
func (c *Context) SubcommandError() error {
	return errorf("ERR unknown subcommand or wrong number of arguments for '%s'. Try %s HELP.",
		excerpt(c.Args[1], maxExcerpt), bytes.ToUpper(c.Args[0]))
}

// Scratch returns an empty buffer of at least the given capacity. Each call
// returns the same memory.
func (c *Context) Scratch(capacity int) []byte {
	const kept = 64 << 10
	if capacity > kept {
		return make([]byte, 0, capacity)
	}
	if c.scratch == nil {
		c.scratch = make([]byte, 0, kept)
	}
	return c.scratch
}

// Find returns what the key holds, of any type. A read-only command's lookups
// count as hits and misses.
func (c *Context) Find(key []byte) store.Object {
	object := c.Tx.Get(key)
	if c.command.has(ReadOnly) {
		if object.Exists() {
			c.worker.stats.run.hits++
		} else {
			c.worker.stats.run.misses++
			c.Notify(config.EventKeyMiss, "keymiss", key)
		}
	}
	return object
}

// Lookup is Find for one type. An absent key is no error; another type is WRONGTYPE.
func (c *Context) Lookup(key []byte, want store.Type) (store.Object, error) {
	object := c.Find(key)
	if found := object.Type(); found != want && found != store.None {
		return object, errWrongType
	}
	return object, nil
}

// Collection opens the collection at key. It is nil if the key is absent.
func (c *Context) Collection(key []byte, want store.Type) (*store.Collection, error) {
	object, err := c.Lookup(key, want)
	if err != nil || !object.Exists() {
		return nil, err
	}
	return c.Tx.Open(object), nil
}

// CollectionOrNew opens the collection at key, or starts one if the key is absent.
func (c *Context) CollectionOrNew(key []byte, want store.Type) (*store.Collection, error) {
	collection, err := c.Collection(key, want)
	if collection == nil && err == nil {
		collection = c.Tx.Create(key, want)
	}
	return collection, err
}

// call runs another command within this one's job, whose locks must cover it,
// and writes its reply or its error.
func (c *Context) call(command *Command, args [][]byte) {
	outerCommand, outerArgs, outerNested := c.command, c.Args, c.nested
	// Deferred, because the store may unwind the job and run it again.
	defer func() { c.command, c.Args, c.nested = outerCommand, outerArgs, outerNested }()
	c.command, c.Args, c.nested = command, args, true

	if !c.client.user.Unrestricted() {
		if err := c.authorizeNested(outerCommand); err != nil {
			c.refuse(command, err)
			return
		}
	}
	mark := c.Reply.Len()
	c.worker.stats.begin(command)
	if !c.untimed() {
		defer c.endTiming(c.beginTiming())
	}
	if err := c.handler()(c); err != nil {
		c.fail(mark, err)
	}
}

// refuse answers a call that will not run. The command is nil if it is unknown.
func (c *Context) refuse(command *Command, err error) {
	if command != nil {
		c.worker.stats.commands[command.id].rejected.Add(1)
	}
	c.worker.writeError(c.Reply, err)
}

// fail replaces the reply since mark by an error.
func (c *Context) fail(mark int, err error) {
	c.Reply.Truncate(mark)
	c.worker.stats.commands[c.command.id].failed.Add(1)
	c.worker.writeError(c.Reply, err)
}
