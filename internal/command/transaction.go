package command

import (
	"strings"

	"pmkv/internal/store"
)

func init() {
	const flags = NoScript | Loading | Stale | Fast | AllowBusy
	register(GroupTransactions, []Command{{
		Name: "multi", Arity: 1, Flags: flags | notQueued, Since: "1.2.0",
		Summary: "Starts to queue commands for EXEC.", Run: multi,
	}, {
		Name: "exec", Arity: 1, Flags: NoScript | Loading | Stale | SkipSlowlog | notQueued, Since: "1.2.0",
		Summary:    "Runs the queued commands in isolation; after a crash they are all there or none is.",
		Difference: "If the store fills up part of the way through, EXEC undoes every write and answers with one error.",
		Run:        execTransaction,
	}, {
		Name: "discard", Arity: 1, Flags: flags | notQueued, Since: "2.0.0",
		Summary: "Drops the queued commands.", Run: discard,
	}, {
		Name: "watch", Arity: -2, Flags: flags | notQueued, Keys: []KeySpec{keysBetween(1, -1, 1, KeyRO)}, Since: "2.2.0",
		Syntax: "key [key ...]", Summary: "Makes the next EXEC fail if one of the keys changes first.", Run: watch,
	}, {
		Name: "unwatch", Arity: 1, Flags: flags, Since: "2.2.0",
		Summary: "Stops watching every key.", Run: unwatch,
	}})
}

// A transaction is the commands that a client has queued since MULTI.
type transaction struct {
	calls   []queuedCall
	scope   store.Scope // covers them all
	size    int         // in bytes
	spoiled bool        // a command was refused, so EXEC will be too
}

type queuedCall struct {
	command *Command
	args    [][]byte
}

func (t *transaction) queue(command *Command, args [][]byte) {
	if t.spoiled {
		return
	}
	args = cloneArgs(args)
	t.calls = append(t.calls, queuedCall{command, args})
	var needs store.Scope
	command.fillScope(&needs, args, command.appendKeys(t.scope.Keys, args))
	t.scope = store.Scope{Keys: needs.Keys, All: t.scope.All || needs.All, Grows: t.scope.Grows || needs.Grows}
	const perArg = 64
	for _, arg := range args {
		t.size += perArg + len(arg)
	}
}

func multi(c *Context) error {
	if c.client.transaction != nil {
		return Error("ERR MULTI calls can not be nested")
	}
	c.client.transaction = &transaction{}
	c.Reply.OK()
	return nil
}

func execTransaction(c *Context) error {
	client, t := c.client, c.client.transaction
	if t == nil {
		return Error("ERR EXEC without MULTI")
	}
	if t.spoiled {
		c.endTransaction()
		return Error("EXECABORT Transaction discarded because of previous errors.")
	}

	if t.scope.Grows && c.engine.store.Full() {
		c.endTransaction()
		return abortedBy(store.ErrFull)
	}

	scope := t.scope
	client.claim(&scope)
	for _, watched := range client.watcher.keys {
		scope.Keys = append(scope.Keys, []byte(watched.key))
	}
	resp3 := client.Reply.RESP3
	// A run that the store undid may have changed these.
	restoreSession := func() {
		if client.db = scope.DB; client.Reply.RESP3 != resp3 {
			client.setProtocol(resp3)
		}
	}
	receipt, err := c.atomically(&scope, func(c *Context) error {
		restoreSession()
		if !client.watcher.intact(c.Tx) || !c.seesWatchedKeys() {
			c.Reply.NullArray()
			return nil
		}
		c.Reply.Array(len(t.calls))
		for _, queued := range t.calls {
			c.call(queued.command, queued.args)
		}
		return nil
	})
	client.Receipt = max(client.Receipt, receipt)
	if mustRunAgain(err) {
		restoreSession()
		return err
	}
	if c.endTransaction(); err != nil {
		restoreSession()
		return abortedBy(err)
	}
	return nil
}

func abortedBy(err error) error {
	if isRedirection(err) {
		return err
	}
	return Error("EXECABORT Transaction discarded because of: " + strings.TrimPrefix(replyText(err), "ERR "))
}

// spoilTransaction makes an open transaction fail because the present command
// was refused, and returns the error to answer with.
func (c *Context) spoilTransaction(refusal error) error {
	if c.command != nil && c.command.fullName == "exec" {
		c.endTransaction()
		return abortedBy(refusal)
	}
	if t := c.client.transaction; t != nil {
		t.spoiled = true
	}
	return refusal
}

func (c *Context) endTransaction() {
	c.client.transaction = nil
	c.engine.watches.forget(c.client)
}

func discard(c *Context) error {
	if c.client.transaction == nil {
		return Error("ERR DISCARD without MULTI")
	}
	c.endTransaction()
	c.Reply.OK()
	return nil
}

func watch(c *Context) error {
	if c.client.transaction != nil {
		return Error("ERR WATCH inside MULTI is not allowed")
	}
	for _, key := range c.Args[1:] {
		c.engine.watches.add(c.client, watchedKey{c.Tx.DB(), string(key), c.Tx.Get(key).Exists()})
	}
	c.Reply.OK()
	return nil
}

func unwatch(c *Context) error {
	if !c.nested { // EXEC may have to check the keys again, and forgets them itself
		c.engine.watches.forget(c.client)
	}
	c.Reply.OK()
	return nil
}
