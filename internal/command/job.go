package command

import "pmkv/internal/store"

// A job presents a handler to the store as one atomic step.
type job struct {
	context *Context
	scope   *store.Scope
	handler Handler
	mark    int // where the reply starts

	// wrote, unless nil, is called before anyone hears of the job's writes.
	wrote func(store.Receipt)

	err     error // the handler's
	yielded bool  // it did not run, because blocked clients come first
}

// Run implements [store.Job].
func (j *job) Run(tx *store.Tx) {
	c := j.context
	c.Reply.Truncate(j.mark)
	c.messages = c.messages[:0]
	j.yielded = c.retrying == nil && c.engine.blocking.hasClaimOn(j.scope)
	if !j.yielded {
		if c.Tx = tx; c.engine.member != nil {
			if j.err = c.confirmRoute(tx, j.scope); j.err != nil {
				return
			}
		}
		c.worker.hotKeys.Observe(tx.Now(), j.scope.DB, j.scope.Keys)
		j.err = j.handler(c)
	}
}

// fillScope gives a scope the locks that a call with these arguments and keys needs.
func (c *Command) fillScope(scope *store.Scope, args, keys [][]byte) {
	scope.Keys, scope.All = keys, c.has(LocksAll) || c.LocksAllIf != nil && c.LocksAllIf(args)
	scope.Grows, scope.Unnoticed = c.has(DenyOOM), c.has(onlyInspects)
}

// claim makes a scope that of the client's present request, which may then end
// with [store.ErrCold] and be run again from its start.
func (c *Client) claim(scope *store.Scope) {
	scope.DB, scope.Waiter, scope.Unnoticed = c.db, c.fetch, scope.Unnoticed || c.noTouch
}

// atomically runs a handler as one job. It returns what the reply must wait
// for, and the handler's error or the store's.
func (c *Context) atomically(scope *store.Scope, handler Handler) (store.Receipt, error) {
	j := &c.job
	j.context, j.scope, j.handler, j.mark = c, scope, handler, c.Reply.Len()
	for {
		receipt, err := c.worker.shard.Run(scope, j)
		c.Tx = nil
		switch {
		case err != nil:
			c.messages = c.messages[:0]
			return receipt, err
		case j.yielded:
			c.worker.serveBlocked()
		default:
			if len(c.messages) > 0 { // the job wrote nothing, so observe did not send them
				c.sendMessages(receipt)
			}
			return receipt, j.err
		}
	}
}

// observe passes a job's changes on to whoever waits for them. It runs under
// the job's locks, so they all see the changes to one key in order.
func (e *Engine) observe(tx *store.Tx) {
	j, isCall := tx.Job().(*job)
	if isCall && j.wrote != nil {
		j.wrote(tx.Revealed())
	}
	watched, awaited := e.watches.any(), e.blocking.any()
	events := e.Config().KeyspaceEvents
	if watched || awaited || events != 0 {
		tx.Changes(func(change store.Change) {
			if watched {
				e.watches.touch(change)
			}
			if awaited {
				e.blocking.signal(change)
			}
			e.notifyChange(tx, events, change)
		})
	}
	if e.tracking.any() {
		e.invalidateChanges(tx)
	}
	if isCall && len(j.context.messages) > 0 {
		j.context.sendMessages(tx.Revealed())
	}
}

// withWholeStore runs part of a command that is not a job itself.
func (c *Context) withWholeStore(part Handler) error {
	receipt, err := c.atomically(&store.Scope{DB: c.client.db, All: true}, part)
	c.client.Receipt = max(c.client.Receipt, receipt)
	return err
}
