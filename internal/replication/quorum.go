package replication

import (
	"context"
	"maps"
	"slices"
	"time"

	"pmkv/internal/store"
)

// A NodeID names a node of a cluster, for the life of its store.
type NodeID string

// An Epoch numbers a group's primaries. Zero is outside any cluster.
type Epoch uint64

// In a cluster a receipt is ready only once its commit is *confirmed*: durable on
// every copy that could be promoted. A primary works that out from the
// acknowledgements of the replicas that it requires, and tells the others.
//
// So a primary that was deposed holds its last replies until it follows the new
// one. They go out if their writes survived, and their clients are dropped if not.
type quorum struct {
	gated bool // for the life of the process

	epoch    Epoch // zero unless this is the primary
	required map[NodeID]bool
	// wanting are the required replicas that asked for a full copy, and were refused.
	wanting map[NodeID]bool

	confirmed store.Offset
	pending   []pendingCommit // oldest first
	// Receipts up to abandoned that were not ready by then name writes that are gone.
	abandoned, readyThen, ready store.Receipt
}

type pendingCommit struct {
	offset  store.Offset
	receipt store.Receipt
	since   time.Time
}

func (q *quorum) add(offset store.Offset, receipt store.Receipt) {
	if q.gated && receipt != 0 {
		q.pending = append(q.pending, pendingCommit{offset, receipt, time.Now()})
	}
}

func (q *quorum) abandon(upTo store.Receipt) {
	if q.gated {
		q.pending, q.confirmed, q.abandoned, q.readyThen = nil, 0, upTo, q.ready
	}
}

// confirm makes receipts ready, as far as their commits are confirmed. It runs under mu.
func (n *Node) confirm() {
	q := &n.quorum
	if q.epoch != 0 {
		everywhere := n.past.Offset
		for id := range q.required {
			everywhere = min(everywhere, n.member(id).acknowledged())
		}
		if everywhere > q.confirmed {
			q.confirmed = everywhere
			n.wakeSenders()
		}
	}
	done := 0
	for ; done < len(q.pending) && q.pending[done].offset <= q.confirmed; done++ {
		q.ready = max(q.ready, q.pending[done].receipt)
	}
	if done > 0 {
		q.pending = slices.Delete(q.pending, 0, done)
		n.store.Confirm(q.ready)
		n.host.Confirmed()
	}
}

// member returns the link of a node of the group, or nil. It runs under mu.
func (n *Node) member(id NodeID) *replica {
	for _, r := range n.replicas {
		if r.ID == id && !r.dropped {
			return r
		}
	}
	return nil
}

// TakeOffice makes the node its group's primary. No reply that has seen the
// store is ready before the required replicas have all that it holds.
func (n *Node) TakeOffice(epoch Epoch, required []NodeID) error {
	n.LeaveOffice()
	if err := n.Promote(); err != nil {
		return err
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.quorum.epoch, n.quorum.confirmed = epoch, 0
	for i := range n.quorum.pending {
		n.quorum.pending[i].since = time.Now() // replicas get their time to connect
	}
	n.require(required)
	return nil
}

// LeaveOffice stops confirming commits, and cuts the group's replicas off.
func (n *Node) LeaveOffice() {
	n.mu.Lock()
	n.quorum.epoch, n.quorum.required, n.quorum.wanting = 0, nil, nil
	n.mu.Unlock()
	n.dropReplicas(func(r *replica) bool { return r.ID != "" })
}

// Require changes which replicas a commit waits for. They must include all
// that the cluster may take to be in sync.
func (n *Node) Require(ids []NodeID) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.require(ids)
}

func (n *Node) require(ids []NodeID) {
	q := &n.quorum
	if q.required = map[NodeID]bool{}; q.wanting == nil {
		q.wanting = map[NodeID]bool{}
	}
	for _, id := range ids {
		q.required[id] = true
	}
	maps.DeleteFunc(q.wanting, func(id NodeID, _ bool) bool { return !q.required[id] })
	n.confirm()
	n.announce()
}

// Health is how a replica of the group is doing.
type Health uint8

// The healths of a replica, from worst to best.
const (
	// Failing has held a commit up for too long, or needs a full copy.
	Failing Health = iota
	// Absent is not connected, or is far behind.
	Absent
	// Close has lately had every commit.
	Close
	// Complete is required and has every confirmed commit, and so stays while it is required.
	Complete
)

// Health judges a replica of the group, which may hold a commit up for so long.
func (n *Node) Health(id NodeID, patience time.Duration) Health {
	n.mu.Lock()
	defer n.mu.Unlock()
	q, r := &n.quorum, n.member(id)
	overdue := func(p pendingCommit) bool { return p.offset > r.acknowledged() && time.Since(p.since) > patience }
	switch {
	case q.required[id] && (q.wanting[id] || slices.ContainsFunc(q.pending, overdue)):
		return Failing
	case r == nil || !r.streaming:
		return Absent
	// What earlier primaries confirmed lies before this one's history.
	case q.required[id] && r.acked >= max(q.confirmed, n.past.Lineage[0].Offset):
		return Complete
	case time.Since(r.levelAt) < patience/2:
		return Close
	}
	return Absent
}

// AwaitReady reports whether a receipt became ready before ctx was done, or its
// writes were given up. It commits if nobody else does.
func (n *Node) AwaitReady(ctx context.Context, receipt store.Receipt) bool {
	q, lost := &n.quorum, false
	return n.store.Await(receipt) == nil && n.await(ctx, func() bool {
		lost = q.readyThen < receipt && receipt <= q.abandoned
		return lost || n.store.Ready(receipt)
	}) && !lost
}

// Drain ends a primary's history, and reports whether all of it was confirmed
// before ctx was done. [Node.TakeOffice] undoes it.
func (n *Node) Drain(ctx context.Context) (bool, error) {
	if err := n.stopLeading(); err != nil {
		return false, err
	}
	return n.await(ctx, func() bool { return n.quorum.confirmed == n.past.Offset }), nil
}

// AwaitReplicas returns how many replicas have made every write so far durable,
// once so many have or ctx is done.
func (n *Node) AwaitReplicas(ctx context.Context, wanted int) (count int) {
	if n.store.Await(n.store.Latest()) != nil {
		return 0
	}
	offset := n.Position().Offset
	n.await(ctx, func() bool {
		count = n.countAt(offset)
		return count >= wanted
	})
	return count
}

// CountLevel is [Node.AwaitReplicas] for a caller that cannot wait at all.
func (n *Node) CountLevel() int {
	if !n.store.Durable(n.store.Latest()) {
		return 0
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.countAt(n.past.Offset)
}

// CountGood returns how many replicas count towards min-replicas-to-write.
func (n *Node) CountGood(maxLag time.Duration) (count int) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, r := range n.replicas {
		if r.streaming && !r.dropped && time.Since(r.heardAt) <= maxLag && (!n.quorum.gated || n.quorum.required[r.ID]) {
			count++
		}
	}
	return count
}

func (n *Node) countAt(offset store.Offset) (count int) {
	for _, r := range n.replicas {
		if r.streaming && !r.dropped && r.acked >= offset {
			count++
		}
	}
	return count
}
