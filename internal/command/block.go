package command

import (
	"errors"
	"sync"
	"time"

	"pmkv/internal/store"
	"pmkv/proto"
)

// errBlocked is how a handler's call to Block reaches the framework.
var errBlocked = errors.New("blocked")

// CanBlock reports whether the client may wait. Inside MULTI or a script it may not.
func (c *Context) CanBlock() bool { return !c.nested }

// Pin replaces argument i for the runs that follow [Context.Block], as XREAD
// must for "$".
func (c *Context) Pin(i int, value []byte) {
	if c.CanBlock() {
		c.Args[i] = append([]byte(nil), value...)
	}
}

// Block makes the client wait. A handler with nothing to give returns its result.
//
// The handler runs again whenever one of the keys changes and then holds the
// wanted type, or on any change if that is [store.None]. After the timeout,
// unless it is zero, or at once if the client may not wait, the reply is a null
// array.
func (c *Context) Block(want store.Type, keys [][]byte, timeout time.Duration) error {
	return c.blockUntil(want, keys, timeout, (*proto.Writer).NullArray)
}

func (c *Context) blockUntil(want store.Type, keys [][]byte, timeout time.Duration, timedOut func(*proto.Writer)) error {
	if !c.CanBlock() {
		timedOut(c.Reply)
		return nil
	}
	if c.retrying != nil {
		return errBlocked
	}
	w := &waiter{
		blocking: &c.engine.blocking, client: c.client, command: c.command, args: cloneArgs(c.Args),
		want: want, resp3: c.Reply.RESP3, silenced: c.client.silenced(), asked: c.client.asking,
	}
	w.scope.DB = c.client.db
	c.command.fillScope(&w.scope, w.args, c.command.appendKeys(nil, w.args))
	c.client.waiter, c.client.state = w, Blocked
	c.client.refreshStatus()

	w.mu.Lock()
	defer w.mu.Unlock()
	w.blocking.add(w, keys) // under the keys' locks, so no change is missed
	if timeout > 0 {
		w.timer = time.AfterFunc(timeout, func() { w.interrupt(timedOut) })
	}
	return errBlocked
}

// cloneArgs copies a request out of the connection's buffer.
func cloneArgs(args [][]byte) [][]byte {
	size := 0
	for _, arg := range args {
		size += len(arg)
	}
	clones, data := make([][]byte, len(args)), make([]byte, size)
	for i, arg := range args {
		n := copy(data, arg)
		clones[i], data = data[:n:n], data[n:]
	}
	return clones
}

// A waiter is a blocked call. The worker that changes one of its keys runs it
// again, on its behalf, and mails the reply.
type waiter struct {
	blocking *blocking
	client   *Client
	command  *Command
	args     [][]byte
	scope    store.Scope
	want     store.Type
	resp3    bool
	silenced bool
	asked    bool    // it came by ASK
	places   []place // guarded by blocking.mu

	// mu makes sure that the wait ends once. It is taken after key locks, and
	// held while the call runs again.
	mu    sync.Mutex
	over  bool
	timer *time.Timer
	atEnd func()
}

// whenOver has a function called once the wait is over, which it may be already.
func (w *waiter) whenOver(f func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.atEnd = f; w.over {
		f()
	}
}

// end ends the wait, and reports whether it was still going on.
func (w *waiter) end() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.endLocked()
}

func (w *waiter) endLocked() bool {
	if w.over {
		return false
	}
	w.over = true
	w.blocking.remove(w)
	if w.timer != nil {
		w.timer.Stop()
	}
	if w.atEnd != nil {
		w.atEnd()
	}
	return true
}

// interrupt ends the wait with the given reply, unless it is over.
func (w *waiter) interrupt(reply func(*proto.Writer)) bool {
	ended := w.end()
	if ended {
		w.release(0, reply)
	}
	return ended
}

func (w *waiter) release(receipt store.Receipt, reply func(*proto.Writer)) {
	w.client.post(receipt, func(box *mailbox) {
		if !w.silenced {
			reply(&box.replies)
		}
		box.released = true
	})
}

// retry runs the call again because key has changed, and reports whether the
// key still existed.
func (w *waiter) retry(c *Context, key []byte) (exists bool) {
	reply := &proto.Writer{RESP3: w.resp3}
	c.command, c.Args, c.client, c.Reply, c.retrying = w.command, w.args, w.client, reply, w

	exists, ended := true, false
	// The reply goes ahead of the messages that the call's own writes cause.
	answered := false
	answer := func(receipt store.Receipt) {
		if ended && !answered {
			answered = true
			w.release(receipt, func(out *proto.Writer) { out.Raw(reply.Bytes()) })
		}
	}
	c.job.wrote = answer
	receipt, err := c.atomically(&w.scope, func(c *Context) error {
		found := c.Tx.Get(key).Type()
		exists = found != store.None
		w.mu.Lock()
		defer w.mu.Unlock()
		if w.over || w.want != store.None && found != w.want || w.client.link.Gone() {
			return errBlocked
		}
		if err := c.authorize(); err != nil { // the rules may have changed meanwhile
			c.worker.stats.commands[w.command.id].calls.Add(-1)
			c.refuse(w.command, err)
			ended = w.endLocked()
			return nil
		}
		timing := c.beginTiming()
		err := w.command.Run(c)
		if errors.Is(err, errBlocked) {
			return err
		}
		if ended = w.endLocked(); err != nil {
			c.fail(0, err)
		}
		c.endTiming(timing)
		return nil
	})
	// If the store refused the job, the wait has yet to be ended.
	if err != nil && !errors.Is(err, errBlocked) && w.end() {
		c.fail(0, err)
		ended = true
	}
	answer(receipt)
	c.job.wrote = nil
	c.Args, c.client, c.Reply, c.retrying = nil, nil, nil, nil
	return exists
}
