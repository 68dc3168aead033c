package load

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"time"
)

// A Session writes one connection's requests and checks its replies. A batch
// may take several rounds of both, when a request depends on a reply.
type Session interface {
	// Begin chooses the operations of a new batch.
	Begin(Batch)
	// Requests returns the next round's requests, or nothing if the batch has
	// finished. They must stay unchanged until the next call.
	Requests() []byte
	// Receive takes the whole replies at the start of data. It returns their
	// length, and whether they complete the round. An error ends the run.
	Receive(data []byte, now Instant) (used int, complete bool, err error)
}

// A poller carries a loop's bytes. Connections are numbered from zero.
type poller interface {
	// write starts sending data, which stays unchanged until it has been answered.
	write(conn int, data []byte) error
	// wait returns the connections that can be read, or none after the timeout.
	wait(timeout time.Duration) ([]int, error)
	// read never blocks. It is called once for each connection that wait returned.
	read(conn int, buffer []byte) (int, error)
	close()
}

// longestWait bounds how late a thread notices that the run was cancelled.
const longestWait = 100 * time.Millisecond

// Drive carries out a plan over connections to a server. They are all open
// before the clock starts. newSession gets each one's worker and number.
func Drive(ctx context.Context, server Server, connections int, plan Plan, newSession func(*Worker, int) Session) (*Result, error) {
	if server.TLS != nil { // the native poller bypasses net.Conn
		return drive(ctx, server, connections, plan, newSession, newPortablePoller)
	}
	return drive(ctx, server, connections, plan, newSession, newPoller)
}

func drive(ctx context.Context, server Server, connections int, plan Plan, newSession func(*Worker, int) Session, open func([]net.Conn) (poller, error)) (*Result, error) {
	if connections < 1 || connections > MaxConnections {
		return nil, fmt.Errorf("connections must be from 1 to %d, not %d", MaxConnections, connections)
	}
	if err := plan.Validate(); err != nil {
		return nil, err
	}
	plan.Threads = min(plan.Threads, connections)
	shares := make([][]net.Conn, plan.Threads)
	for i := range connections {
		conn, err := server.Dial(ctx)
		if err != nil {
			return nil, err
		}
		defer conn.Close()
		shares[i%plan.Threads] = append(shares[i%plan.Threads], conn)
	}
	return Run(ctx, plan, func(w *Worker) error {
		poller, err := open(shares[w.ID])
		if err != nil {
			return err
		}
		defer poller.close()
		l := loop{worker: w, poller: poller, scratch: make([]byte, readSize), timeout: server.timeout()}
		for i := range shares[w.ID] {
			l.conns = append(l.conns, connection{session: newSession(w, i*plan.Threads+w.ID)})
			l.idle = append(l.idle, i)
		}
		if err := l.run(); err != nil {
			return fmt.Errorf("%s: %w", server.Address, err)
		}
		return nil
	})
}

const readSize = 256 << 10

type connection struct {
	session Session
	batch   Batch   // of size zero while the connection is idle
	partial []byte  // the start of a reply that has not all arrived
	heardAt Instant // when it last began a batch or received bytes
}

// A loop serves one worker's connections.
type loop struct {
	worker  *Worker
	poller  poller
	conns   []connection
	idle    []int  // connections with no batch, longest idle first
	scratch []byte // one read buffer for all, so that it stays in the cache
	timeout time.Duration
}

func (l *loop) run() error {
	w := l.worker
	var nextCheck Instant
	for now := w.Now(); !w.stopped.Load(); {
		timeout := longestWait
		if len(l.idle) > 0 {
			var err error
			if now, err = l.wakeIdle(); err != nil {
				return err
			}
			if !w.over(now) && len(l.idle) > 0 {
				timeout = min(timeout, w.nextDue()-now)
			} else if len(l.idle) == len(l.conns) {
				return nil
			}
		}
		ready, err := l.poller.wait(timeout)
		if err != nil {
			return err
		}
		if len(ready) == 0 {
			now = w.Now()
		}
		for _, i := range ready {
			if now, err = l.receive(i); err != nil {
				return err
			}
		}
		if now >= nextCheck {
			nextCheck = now + longestWait
			if slices.ContainsFunc(l.conns, func(c connection) bool { return c.batch.Size > 0 && now-c.heardAt > l.timeout }) {
				return fmt.Errorf("no reply for %v", l.timeout)
			}
		}
	}
	return nil
}

// wakeIdle gives the operations that are due to idle connections.
func (l *loop) wakeIdle() (now Instant, err error) {
	woken := 0
	for _, i := range l.idle {
		now = l.worker.Now()
		if begun, err := l.begin(i, now); err != nil {
			return now, err
		} else if !begun {
			break
		}
		woken++
	}
	l.idle = slices.Delete(l.idle, 0, woken)
	return now, nil
}

func (l *loop) begin(i int, now Instant) (begun bool, err error) {
	c := &l.conns[i]
	if c.batch = l.worker.take(now); c.batch.Size == 0 {
		return false, nil
	}
	c.heardAt = now
	c.session.Begin(c.batch)
	return true, l.poller.write(i, c.session.Requests())
}

var errUnasked = errors.New("the server sent more than was asked of it")

// receive reads from a connection, and sends what follows. Its one reading of
// the clock both ends a batch and starts the next.
func (l *loop) receive(i int) (Instant, error) {
	c := &l.conns[i]
	data := l.scratch[:0]
	if len(c.partial) > 0 {
		c.partial = slices.Grow(c.partial, readSize/4)
		data = c.partial
	}
	n, err := l.poller.read(i, data[len(data):cap(data)])
	now := l.worker.Now()
	if err != nil || n == 0 {
		return now, err
	}
	data, c.heardAt = data[:len(data)+n], now
	if c.batch.Size == 0 {
		return now, fmt.Errorf("%w: %.80q", errUnasked, data)
	}
	used, complete, err := c.session.Receive(data, now)
	if err != nil {
		return now, err
	}
	if used == 0 && len(c.partial) > 0 {
		c.partial = data // already in place, and a long reply is not copied again for each read
	} else {
		c.partial = append(c.partial[:0], data[used:]...)
	}
	if !complete {
		return now, nil
	}
	if len(c.partial) > 0 {
		return now, fmt.Errorf("%w: %.80q", errUnasked, c.partial)
	}
	if requests := c.session.Requests(); len(requests) > 0 {
		return now, l.poller.write(i, requests)
	}
	l.worker.finish(c.batch, now)
	begun, err := l.begin(i, now)
	if !begun {
		l.idle = append(l.idle, i)
	}
	return now, err
}
