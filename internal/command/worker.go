package command

import (
	"errors"
	"sync/atomic"

	"pmkv/internal/cluster"
	"pmkv/internal/config"
	"pmkv/internal/hotkeys"
	"pmkv/internal/script"
	"pmkv/internal/store"
	"pmkv/proto"
)

// A Worker runs commands on one shard. It is used by one goroutine at a time.
type Worker struct {
	engine *Engine
	shard  *store.Shard
	config *config.Config // as of the start of the window

	context Context
	proxy   Context // for blocked clients' calls, which may cut in before context's
	calls   []call
	keys    [][]byte

	// These hold for a window. While they are false, the features behind them cost nothing.
	audited    bool // by CLIENT TRACKING or MONITOR
	paused     bool
	stalled    bool // by a long script, so the store must be left alone
	restraints restraints
	view       *cluster.View // nil outside a cluster
	leased     bool
	// inside is set while the worker may be using the store.
	inside atomic.Bool

	stopwatch stopwatch
	latencies latencies
	stats     workerStats
	hotKeys   hotkeys.Sketch
}

// A call is a request whose command and keys have been found.
type call struct {
	command *Command // nil if unknown
	keys    [][]byte
}

// keptKeys bounds what one request with many keys leaves allocated.
const keptKeys = 4096

// Run runs a window of a client's requests in order, and returns how many it
// took. It stops early when the client is no longer [Ready], or has more than
// replyLimit bytes of replies to send.
func (w *Worker) Run(client *Client, requests [][][]byte, replyLimit int) int {
	e := w.engine
	w.enter()
	defer w.leave()
	w.config, w.audited, w.paused = e.Config(), e.tracking.any() || e.monitors.any(), e.pause.current() != notPaused && !w.isDetached()
	w.lookAround()
	w.startTiming()
	w.prepare(client, requests)
	c := &w.context
	c.client, c.Reply = client, &client.Reply

	done := 0
	for ; done < len(requests) && client.Reply.Len() <= replyLimit; done++ {
		if client.CollectMail(); client.state != Ready {
			break
		}
		c.command, c.Args = w.calls[done].command, requests[done]
		if w.paused && e.pause.hold(client, c.command) || w.stalled && e.longScript.holdsUp(client, c.command) {
			break
		}
		if c.execute(w.calls[done].keys); client.state == Fetching {
			break // it has had no effect, and will run again
		}
		if e.blocking.hasWork() && !w.stalled {
			w.serveBlocked()
		}
	}
	w.endRun(client)

	w.stats.publish()

	// Let go of the input, which may be huge.
	c.Args, c.scope.Keys, c.job.scope, c.route.keys = nil, nil, nil, nil
	clear(w.calls)
	clear(w.keys)
	if cap(w.keys) > keptKeys {
		w.keys = nil
	}
	return done
}

// prepare finds the window's commands and keys, and has the store start to
// load those keys, so that their cache misses overlap.
func (w *Worker) prepare(client *Client, requests [][][]byte) {
	calls, keys := w.calls[:0], w.keys[:0]
	var command *Command
	for i, args := range requests {
		// A pipeline tends to repeat one command.
		if i == 0 || command == nil || !command.standsAlone || string(args[0]) != string(requests[i-1][0]) {
			command = lookup(args)
		}
		first := len(keys)
		if command != nil && command.acceptsCount(len(args)) {
			keys = command.appendKeys(keys, args)
		}
		calls = append(calls, call{command, keys[first:len(keys):len(keys)]})
	}
	w.calls, w.keys = calls, keys
	if w.stalled {
		return
	}
	if w.shard.Prefetch(client.db, keys, client.fetch); client.fetch != nil && client.fetch.Waiting() {
		client.state = Fetching
	}
}

// PumpReads starts the reads that [Fetching] clients wait for, resumes those
// whose reads have ended, and reports whether any are left.
func (w *Worker) PumpReads() (more bool) { return w.engine.longScript.any() || w.shard.PumpReads() }

// ReadDescriptor is readable when PumpReads has work, or -1 if it never waits.
func (w *Worker) ReadDescriptor() int { return w.shard.ReadDescriptor() }

// Maintain does one small step of the store's background work, and reports
// whether there is more.
func (w *Worker) Maintain(idle bool) (more bool) {
	if w.enter(); w.stalled {
		return false
	}
	defer w.leave()
	more = w.shard.Maintain(idle)
	if w.engine.blocking.hasWork() { // an awaited key may have expired
		w.serveBlocked()
		w.stats.publish()
	}
	return more
}

// Refuse answers input that is not a request, and has the connection closed.
func (w *Worker) Refuse(client *Client, err error) {
	w.writeError(&client.Reply, err)
	client.state = Closing
}

func (w *Worker) writeError(reply *proto.Writer, err error) {
	text := replyText(err)
	if failure, ok := errors.AsType[*script.Error](err); !ok || !failure.FromCommand {
		w.stats.countError(text)
	}
	reply.Error(text)
}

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
