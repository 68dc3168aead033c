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
