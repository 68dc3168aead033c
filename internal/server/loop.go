package server

import (
	"net"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"pmkv/internal/command"
	"pmkv/internal/config"
	"pmkv/proto"
)

// sweepInterval is how often a loop checks its connections for timeouts.
const sweepInterval = time.Second

// readPollInterval is how often a loop looks for cold reads that its poller cannot watch.
const readPollInterval = 100 * time.Microsecond

// Replies go out a few connections at a time. A peer that has several of them
// is then woken once, which costs the sender as much as the send itself.
const (
	sendTogether      = 12
	sendTogetherBytes = 64 << 10
)

// A loop serves the connections of one shard, in rounds.
type loop struct {
	server *Server
	worker *command.Worker
	poller poller
	// working guards worker. The loop lets go of it only to sleep.
	working sync.Mutex

	conns    map[*conn]struct{}
	runnable []*conn // get a turn in the next round
	spare    []*conn // last round's list, to reuse
	ready    []*conn // their replies go out with the next few
	held     held
	helpers  int // sockets that have goroutines of their own

	reading, readsWatched bool // cold reads are under way; the poller tells when they end

	// These hold for a round.
	now    time.Time
	config *config.Config

	input     []byte       // what a connection reads into, unless it has much left over
	output    proto.Writer // whose buffer it lends for long replies
	window    window
	nextSweep time.Time

	awaitsReplicas atomic.Bool
	load           atomic.Int64 // connections, those not yet opened included

	mu      sync.Mutex // guards the two below; no lock is taken under it
	notices []notice
	asleep  bool
	handled []notice // the last lot, to reuse; the loop's own
}

// A notice is how other goroutines reach a loop.
type notice struct {
	accepted net.Conn // a connection to open, with
	early    []byte   // what it has sent already; or else
	conn     *conn    // one to give a turn
	readable bool
	returned bool   // it was lent
	chore    func() // or else something to run; or nothing, just to wake it
}

func newLoop(s *Server, worker *command.Worker, p poller) *loop {
	return &loop{
		server: s, worker: worker, poller: p, conns: map[*conn]struct{}{}, input: make([]byte, readSize),
		readsWatched: p.watch(worker.ReadDescriptor()),
	}
}

// run runs rounds until the server stops.
func (l *loop) run() error {
	l.working.Lock()
	defer l.working.Unlock()
	for maintaining := false; l.server.stopping.Err() == nil; {
		if err := l.poll(l.mustCommit() || maintaining); err != nil {
			return err
		}
		idle := len(l.runnable) == 0 && !l.reading && len(l.held.conns) == 0
		if l.reading {
			l.worker.PumpReads()
		}
		busy := l.giveTurns()
		l.reading = l.worker.PumpReads()
		if err := l.commit(busy); err != nil {
			return err
		}
		maintaining = l.worker.Maintain(idle)
		if !l.now.Before(l.nextSweep) {
			l.nextSweep = l.now.Add(sweepInterval)
			for c := range l.conns {
				c.sweep()
			}
		}
	}
	for l.mustCommit() {
		if err := l.commit(false); err != nil {
			return err
		}
	}
	return nil
}

// poll finds the connections that have something to do. It sleeps only if the
// loop has nothing at all.
func (l *loop) poll(busy bool) error {
	var err error
	// The goroutines that this one has woken are next on its thread, and would
	// otherwise wait to be stolen from there while it is in a system call.
	if l.helpers > 0 || l.server.engine.Replication().HasReplicas() {
		runtime.Gosched()
	}
	if !busy && len(l.runnable) == 0 && l.fallAsleep() {
		timeout := sweepInterval
		if l.reading && !l.readsWatched {
			timeout = readPollInterval
		}
		l.working.Unlock()
		err = l.poller.wait(timeout)
		l.working.Lock()
	} else {
		err = l.poller.wait(0)
	}
	l.now, l.config = time.Now(), l.server.engine.Config()
	for _, n := range l.takeNotices() {
		switch {
		case n.accepted != nil:
			l.open(n.accepted, n.early)
		case n.chore != nil:
			n.chore()
		case n.conn != nil:
			n.conn.lent = n.conn.lent && !n.returned
			n.conn.schedule(n.readable)
		}
	}
	clear(l.handled)
	return err
}

// giveTurns runs each runnable connection's requests, and sends the replies
// that depend on nothing that is not yet durable. It reports whether any ran.
func (l *loop) giveTurns() (busy bool) {
	turns := l.runnable
	l.runnable, l.spare = l.spare[:0], turns
	bytes := 0
	for _, c := range turns {
		l.overlap()
		if c.scheduled, c.missedTurn = false, c.held; c.closed || c.lent || c.held {
			c.hushIfHeld()
			continue
		}
		if busy = true; !c.takeTurn() {
			continue
		}
		if !l.server.store.Ready(c.client.Receipt) {
			l.hold(c)
			continue
		}
		l.ready, bytes = append(l.ready, c), bytes+c.client.Reply.Len()
		if len(l.ready) == sendTogether || bytes >= sendTogetherBytes {
			l.ready, bytes = sendAll(l.ready), 0
		}
	}
	l.ready = sendAll(l.ready)
	clear(turns)
	return busy
}

// sendAll returns the list emptied.
func sendAll(conns []*conn) []*conn {
	for _, c := range conns {
		c.send()
	}
	clear(conns)
	return conns[:0]
}

// maintainIfAsleep does a step of background work on the caller's goroutine,
// and wakes the loop only if there is more. Each return from a long system
// call sets Go's sysmon polling for a while, which at twenty times a second
// would cost an idle server a percent of a core.
func (l *loop) maintainIfAsleep() (asleep bool) {
	if !l.working.TryLock() {
		return false
	}
	more := l.worker.Maintain(true)
	l.working.Unlock()
	if more {
		l.poller.wake()
	}
	return true
}

// adopt gives the loop a new connection, from any goroutine.
func (l *loop) adopt(accepted net.Conn, early []byte) {
	l.load.Add(1)
	l.post(notice{accepted: accepted, early: early})
}

// post may be called from any goroutine.
func (l *loop) post(n notice) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.notices = append(l.notices, n)
	if l.asleep {
		l.asleep = false
		l.poller.wake()
	}
}

func (l *loop) fallAsleep() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.asleep = len(l.notices) == 0
	return l.asleep
}

func (l *loop) takeNotices() []notice {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.notices, l.handled, l.asleep = l.handled[:0], l.notices, false
	return l.handled
}

// closeConnections sends nothing more, since what is left may not be durable.
func (l *loop) closeConnections() {
	for c := range l.conns {
		c.close()
	}
	for _, n := range l.takeNotices() {
		if n.accepted != nil {
			_ = n.accepted.Close()
		}
	}
}
