package replication

import (
	"context"
	"errors"
	"net"
	"strconv"
	"sync/atomic"
	"time"

	"pmkv/internal/store"
)

// A Handover is what FAILOVER asks for.
type Handover struct {
	To      string        // a replica's address, or empty for the first that has everything
	Timeout time.Duration // zero for none
	Force   bool          // go on after the timeout, and lose what the replica lacks
}

// A failover is a handover that is under way.
type failover struct {
	Handover
	abort       context.CancelFunc
	done        chan struct{}
	steppedDown atomic.Bool
}

func (r *Request) address() string { return net.JoinHostPort(r.Host, strconv.Itoa(r.Port)) }

// StartFailover begins to trade places with a replica, and returns once writes
// are held. Its errors are Redis's.
func (n *Node) StartFailover(h Handover) error {
	n.mu.Lock()
	connected, target := len(n.replicas), n.replicaAt(h.To, 0)
	n.mu.Unlock()
	switch {
	case n.link.Load() != nil:
		return errors.New("FAILOVER is not valid when server is a replica.") //nolint:revive,staticcheck // Redis's words
	case connected == 0:
		return errors.New("FAILOVER requires connected replicas.") //nolint:revive,staticcheck // Redis's words
	case h.Force && (h.To == "" || h.Timeout == 0):
		return errors.New("FAILOVER with force option requires both a timeout and target HOST and IP.") //nolint:revive,staticcheck // Redis's words
	case h.To != "" && target == "":
		return errors.New("FAILOVER target HOST and PORT is not a replica.") //nolint:revive,staticcheck // Redis's words
	}
	ctx, abort := context.WithCancel(context.Background())
	f := &failover{Handover: h, abort: abort, done: make(chan struct{})}
	if !n.failover.CompareAndSwap(nil, f) {
		abort()
		return errors.New("FAILOVER already in progress.") //nolint:revive,staticcheck // Redis's words
	}
	resume := n.host.PauseWrites()
	go func() {
		defer close(f.done)
		defer resume() // last, so that a client which it lets go finds the failover over
		defer n.failover.Store(nil)
		if err := n.handOver(ctx, f); err != nil {
			n.log.Warn("the failover is off, and this server stays the primary", "reason", errors.Join(err, n.Promote()))
		}
	}()
	return nil
}

// AbortFailover reports whether there was one to undo.
func (n *Node) AbortFailover() bool {
	f := n.failover.Load()
	if f != nil {
		f.abort()
		<-f.done
	}
	return f != nil
}

// replicaAt returns the address of a replica that has an offset, if it is the
// wanted one or none is. It runs under mu.
func (n *Node) replicaAt(wanted string, offset store.Offset) string {
	for _, r := range n.replicas {
		if r.streaming && r.acked >= offset && (wanted == "" || r.address() == wanted) {
			return r.address()
		}
	}
	return ""
}

func (n *Node) handOver(ctx context.Context, f *failover) error {
	if err := n.stopLeading(); err != nil {
		return err
	}
	catchingUp := ctx
	if f.Timeout > 0 {
		var cancel context.CancelFunc
		catchingUp, cancel = context.WithTimeout(ctx, f.Timeout)
		defer cancel()
	}
	var target string
	if !n.await(catchingUp, func() bool {
		target = n.replicaAt(f.To, n.past.Offset)
		return target != ""
	}) {
		if target = f.To; !f.Force || ctx.Err() != nil {
			return catchingUp.Err()
		}
	}
	f.steppedDown.Store(true)
	answer := make(chan error, 1)
	if err := n.Follow(Primary{Address: target, takeOver: answer}); err != nil {
		return err
	}
	select {
	case err := <-answer:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// takeOver promotes the node at its primary's wish. That may be repeated, if the
// answer was lost.
func (n *Node) takeOver(from store.Position) error {
	n.mu.Lock()
	related := n.past.Position().History == from.History || n.past.Lineage.Holds(from)
	n.mu.Unlock()
	if !related || n.quorum.gated {
		return errors.New("ERR PSYNC FAILOVER replid must match my replid.") //nolint:revive,staticcheck // Redis's words
	}
	if err := n.Promote(); err != nil {
		return errors.New("ERR " + err.Error())
	}
	return nil
}
