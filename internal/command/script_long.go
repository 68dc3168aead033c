package command

import (
	"errors"
	"math"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"pmkv/internal/config"
)

// A script holds every lock, so while it runs on a loop nobody could be told
// BUSY, nor ask to kill it. One that takes long is therefore undone, and its
// request runs again on a goroutine of its own. Meanwhile the loops stay out of
// the store: they hold their clients back, and after a while refuse them.

// errLongScript undoes a script that is to run again, detached.
var errLongScript = errors.New("the script takes too long to run on a loop")

const killsWriters = "A script that has written can be killed too, and is undone."

// foregroundLimit is the most work that is thrown away.
func foregroundLimit(settings *config.Config) time.Duration {
	const limit = 250 * time.Millisecond
	if settings.BusyThreshold == 0 {
		return limit
	}
	return min(settings.BusyThreshold, limit)
}

type longScript struct {
	count   atomic.Int32 // detached requests, running or waiting for their turn
	waiting pause        // the other clients, until it is time to tell them BUSY

	turn   sync.Mutex // held by the one that runs; guards worker
	worker *Worker    // borrows the shard of the loop that detached the request

	began        atomic.Int64 // an instant
	running      atomic.Pointer[runningScript]
	busy, killed atomic.Bool
}

type runningScript struct {
	command *Command
	args    [][]byte
}

func (r *runningScript) isFunction() bool {
	return r != nil && strings.HasPrefix(r.command.Name, "fcall")
}

func (l *longScript) any() bool { return l.count.Load() > 0 }

func (l *longScript) elapsed() time.Duration {
	return time.Duration(readClock() - instant(l.began.Load()))
}

func (w *Worker) isDetached() bool { return w == w.engine.longScript.worker }

// enter finds out whether the worker may use the store. Either it sees a long
// script coming, or the script waits until it leaves.
func (w *Worker) enter() {
	w.inside.Store(true)
	if w.stalled = w.engine.longScript.any() && !w.isDetached(); w.stalled {
		w.leave()
	}
}

func (w *Worker) leave() { w.inside.Store(false) }

// RunDetached finishes the request of a [Detached] client, and calls done. Until
// then the caller must leave the client alone.
func (w *Worker) RunDetached(client *Client, done func()) {
	e, l := w.engine, &w.engine.longScript
	l.count.Add(1)
	e.background.Go(func() {
		defer done()
		l.turn.Lock()
		defer l.turn.Unlock()
		l.began.Store(int64(readClock() - instant(foregroundLimit(e.Config()))))
		l.waiting.extend(allPaused, 0)
		for _, other := range e.workers {
			for other.inside.Load() {
				time.Sleep(50 * time.Microsecond)
			}
		}
		// Or else a loop could wait for a commit that the script keeps open. A
		// failure ends the script's job too.
		_ = e.store.Await(e.store.Latest())

		fetch, request := client.fetch, client.postponed
		l.worker.shard, client.state, client.fetch, client.postponed = w.shard, Ready, nil, nil
		l.worker.Run(client, [][][]byte{request}, math.MaxInt)
		client.fetch = fetch

		l.running.Store(nil)
		l.busy.Store(false)
		l.killed.Store(false)
		l.count.Add(-1)
		l.waiting.lift()
	})
}

// runsBesideScript reports whether a command needs nothing that a script holds.
func (c *Command) runsBesideScript() bool { return c.has(AllowBusy) && !c.runsAsJob }

// holdsUp reports whether a client's next command, nil if unknown, has to wait.
func (l *longScript) holdsUp(client *Client, next *Command) bool {
	if next == nil || l.busy.Load() {
		return false
	}
	// If the script has only just ended, or not quite begun, the next window will see.
	l.waiting.hold(client, next)
	return true
}

func (l *longScript) busyError() error {
	if l.running.Load().isFunction() {
		return Error("BUSY Redis is busy running a script. You can only call FUNCTION KILL or SHUTDOWN NOSAVE.")
	}
	return Error("BUSY Redis is busy running a script. You can only call SCRIPT KILL or SHUTDOWN NOSAVE.")
}

func (e *Engine) pollLongScript() error {
	l, threshold := &e.longScript, e.Config().BusyThreshold
	if l.killed.Load() || e.closing() {
		return Error("ERR Script killed by user with SCRIPT KILL...")
	}
	if threshold > 0 && !l.busy.Load() && l.elapsed() >= threshold {
		e.log.Warn("a script is still running; SCRIPT KILL or FUNCTION KILL undoes it", "after", threshold)
		l.busy.Store(true)
		l.waiting.lift()
	}
	return nil
}

func killScript(function bool) Handler {
	return func(c *Context) error {
		l := &c.engine.longScript
		switch running := l.running.Load(); {
		case running == nil:
			return Error("NOTBUSY No scripts in execution right now.")
		case running.isFunction() != function:
			return l.busyError()
		}
		// Those who come next wait for the end, rather than hear BUSY once more.
		l.waiting.extend(allPaused, killGrace)
		l.busy.Store(false)
		l.killed.Store(true)
		c.Reply.OK()
		return nil
	}
}

// killGrace ends that wait, should the script have finished by itself just before.
const killGrace = 100 * time.Millisecond
