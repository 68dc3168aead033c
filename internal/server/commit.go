package server

import (
	"slices"
	"time"

	"pmkv/internal/store"
)

// A reply that depends on a write is held until that is durable. After a short
// round, the loop commits for all that it holds, which needs no other thread.
// In a long one it hands its commits to the committer, and runs some
// connections while the device works for the others.

// minOverlap is the least work that pays for an extra commit and waking a thread.
const minOverlap = 800 * time.Microsecond

// held are a loop's connections whose replies wait for a commit. They get no
// turn meanwhile, so their receipts stand still.
type held struct {
	conns []*conn // oldest first
	// overlapping says that the committer has been called since conns was last empty.
	overlapping bool
	since       time.Time     // the start of the work that the committer was not yet called for
	usualWait   time.Duration // of the loop, for a commit
}

func (l *loop) hold(c *conn) {
	if h := &l.held; len(h.conns) == 0 || l.server.store.Durable(h.conns[len(h.conns)-1].client.Receipt) {
		h.overlapping, h.since = false, time.Now()
	}
	l.held.conns, c.held, c.heldSince = append(l.held.conns, c), true, time.Time{}
}

func (h *held) forget(c *conn) {
	h.conns = slices.DeleteFunc(h.conns, func(other *conn) bool { return other == c })
}

// uncommitted returns the oldest held connection that waits for this store's
// device, or nil. Those before it wait only for replicas.
func (l *loop) uncommitted() *conn {
	for _, c := range l.held.conns {
		if !l.server.store.Durable(c.client.Receipt) {
			return c
		}
	}
	return nil
}

// mustCommit reports whether the loop has held replies to see to. If it has only
// ones that wait for replicas, it is woken for them.
func (l *loop) mustCommit() bool {
	conns := l.held.conns
	if l.config != nil && l.config.Cluster.Enabled() {
		l.awaitsReplicas.Store(len(conns) > 0) // before looking, so that no confirmation is missed
	}
	return len(conns) > 0 && (l.server.store.Ready(conns[0].client.Receipt) || l.uncommitted() != nil)
}

// overlap runs between turns. Splitting a round gains nothing where the device
// is slower than the work, so it waits until the work has outlasted a commit.
func (l *loop) overlap() {
	h := &l.held
	if l.sendDurable(); len(h.conns) == 0 || time.Since(h.since) < max(h.usualWait, minOverlap) || !l.server.store.CommitsBlock() {
		return
	}
	h.overlapping, h.since = true, time.Now()
	select {
	case l.server.commitWanted <- struct{}{}:
	default:
	}
}

// commit ends a round. It waits for the oldest held reply, and so usually for
// all, unless the committer is at work and the loop may find more to do.
func (l *loop) commit(busy bool) error {
	h := &l.held
	leftToCommitter := h.overlapping && busy
	if c := l.uncommitted(); c != nil && !leftToCommitter {
		waited, err := l.server.await(c.client.Receipt)
		if err != nil {
			return err
		}
		h.usualWait += (waited - h.usualWait) / 8
	}
	l.sendDurable()
	return nil
}

// sendDurable releases connections in order, as far as their replies are safe to send.
func (l *loop) sendDurable() {
	conns := l.held.conns
	sent := 0
	for ; sent < len(conns) && l.server.store.Ready(conns[sent].client.Receipt); sent++ {
		conns[sent].release()
	}
	if sent > 0 {
		l.held.conns = slices.Delete(conns, 0, sent)
	}
}

func (c *conn) release() {
	if c.send(); c.missedTurn {
		c.schedule(false)
	}
	c.held, c.missedTurn = false, false
}

// runCommitter commits whenever a loop asks, until the server stops.
func (s *Server) runCommitter() error {
	for {
		select {
		case <-s.stopping.Done():
			return nil
		case <-s.commitWanted:
		}
		if _, err := s.await(s.store.Latest()); err != nil {
			return err
		}
	}
}

func (s *Server) await(receipt store.Receipt) (waited time.Duration, err error) {
	began := time.Now()
	if err = s.store.Await(receipt); err != nil {
		return 0, storeFailure(err)
	}
	if waited = time.Since(began); s.engine.Config().LatencyMonitorMillis > 0 {
		s.engine.NoteLatency("commit", waited)
	}
	return waited, nil
}
