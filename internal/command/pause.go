package command

import (
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

var pauseSubcommands = []Command{{
	Name: "pause", Arity: -3, Flags: clientFlags | Admin, Since: "3.0.0", Syntax: "timeout [WRITE|ALL]",
	Summary:    "Holds every connection's commands, or only its writes, for a time.",
	Difference: "Keys still expire. WRITE holds every script that is not called with `_RO`.", Run: clientPause,
}, {
	Name: "unpause", Arity: 2, Flags: clientFlags | Admin, Since: "6.2.0",
	Summary: "Ends a pause.", Run: clientUnpause,
}}

// A pauseLevel says which commands are held.
type pauseLevel int32

const (
	notPaused pauseLevel = iota
	writesPaused
	allPaused
)

// pause is the state of CLIENT PAUSE.
type pause struct {
	level atomic.Int32 // changed under mu

	mu    sync.Mutex
	asked pauseLevel // by CLIENT PAUSE
	until time.Time
	timer *time.Timer
	// A failover holds writes too, and neither pause may end the other.
	failovers int
	held      map[*Client]struct{}
}

func (p *pause) current() pauseLevel { return pauseLevel(p.level.Load()) }

// extend pauses at no less than the level, for no less than the time.
func (p *pause) extend(level pauseLevel, duration time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.asked = max(level, p.asked)
	p.settle()
	if until := time.Now().Add(duration); until.After(p.until) {
		if p.timer != nil {
			p.timer.Stop()
		}
		p.until, p.timer = until, time.AfterFunc(duration, func() { p.end(until) })
	}
}

// end lifts the pause, unless it lasts beyond a time that is not zero.
func (p *pause) end(due time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !due.IsZero() && p.until.After(due) {
		return
	}
	p.asked, p.until = notPaused, time.Time{}
	p.settle()
}

func (p *pause) addFailovers(n int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.failovers += n
	p.settle()
}

// settle sets the level. If that falls, the clients that were held try again.
func (p *pause) settle() {
	level := p.asked
	if p.failovers > 0 {
		level = max(level, writesPaused)
	}
	if level >= pauseLevel(p.level.Swap(int32(level))) {
		return
	}
	for client := range p.held {
		client.post(0, func(box *mailbox) { box.released = true })
	}
	p.held = nil
}

func (p *pause) lift() { p.end(time.Time{}) }

// hold blocks a client, unless its next command may run. That is nil if it is unknown.
func (p *pause) hold(client *Client, next *Command) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch level := p.current(); {
	case level == notPaused, next == nil:
		return false
	case level == writesPaused && !next.mayWrite() && (next.fullName != "exec" || !client.transaction.mayWrite()):
		return false
	}
	if p.held == nil {
		p.held = map[*Client]struct{}{}
	}
	p.held[client], client.state, client.last = struct{}{}, Blocked, next
	return true
}

func (p *pause) forget(client *Client) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.held, client)
}

func (p *pause) heldCount() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.held)
}

// mayWrite reports whether a replica might have to hear of the command.
func (c *Command) mayWrite() bool {
	return c.has(Write) || c.isScript() && !c.has(ReadOnly) || c.Name == "publish" || c.Name == "spublish" || c.Name == "pfcount"
}

func (t *transaction) mayWrite() bool {
	return t != nil && slices.ContainsFunc(t.calls, func(queued queuedCall) bool { return queued.command.mayWrite() })
}

func clientPause(c *Context) error {
	level := allPaused
	switch {
	case len(c.Args) > 4:
		return c.SubcommandError()
	case c.Is(3, "write"):
		level = writesPaused
	case len(c.Args) == 4 && !c.Is(3, "all"):
		return Error("ERR CLIENT PAUSE mode must be WRITE or ALL")
	}
	millis, err := c.Int64(2)
	switch {
	case err != nil:
		return Error("ERR timeout is not an integer or out of range")
	case millis < 0:
		return errTimeoutNegative
	case millis > math.MaxInt64-time.Now().UnixMilli():
		return errTimeoutRange
	case millis > 0:
		const century = 100 * 365 * 24 * time.Hour
		c.engine.pause.extend(level, time.Duration(min(millis, century.Milliseconds()))*time.Millisecond)
		c.worker.paused = true
		if c.Tx == nil { // else the others may be waiting for its locks
			c.worker.awaitOtherWindows()
		}
	}
	c.Reply.OK()
	return nil
}

// awaitOtherWindows returns once the windows that began without knowing of the
// pause are over, so that nothing which it holds runs after its OK.
func (w *Worker) awaitOtherWindows() {
	w.inside.Store(false) // two pauses must not wait for each other
	for _, other := range w.engine.workers {
		for other.inside.Load() && w.engine.pause.current() != notPaused {
			time.Sleep(50 * time.Microsecond)
		}
	}
}

func clientUnpause(c *Context) error {
	c.engine.pause.lift()
	c.Reply.OK()
	return nil
}
