package replication

import (
	"time"

	"pmkv/internal/store"
)

// Status describes a node to INFO and ROLE.
type Status struct {
	store.Past
	Counts
	Link     *LinkStatus // nil on a primary
	Replicas []ReplicaStatus
	Failover string // in Redis's words

	BacklogFirst store.Offset
	BacklogBytes int64
}

// Counts are of the replicas that have connected.
type Counts struct {
	Copied, Resumed int
	Refused         int // of those that were copied, the ones that had asked to resume
}

// LinkStatus describes a replica's link to its primary.
type LinkStatus struct {
	Address         string
	State           LinkState
	HeardAt, DownAt time.Time
	Failure         string // why the link last broke, until it works again
	RedisOffset     int64  // zero unless the primary is a Redis
}

// ReplicaStatus describes a replica to its primary.
type ReplicaStatus struct {
	Request
	Streaming bool
	Offset    store.Offset
	HeardAt   time.Time
}

// Status may be called from a job.
func (n *Node) Status() Status {
	s := Status{Failover: "no-failover"}
	if f := n.failover.Load(); f != nil && f.steppedDown.Load() {
		s.Failover = "failover-in-progress"
	} else if f != nil {
		s.Failover = "waiting-for-sync"
	}
	if l := n.link.Load(); l != nil {
		l.update(func(status *LinkStatus) { s.Link = new(*status) })
	}
	s.BacklogFirst, s.BacklogBytes = n.backlog.extent()
	n.mu.Lock()
	defer n.mu.Unlock()
	s.Past, s.Counts = n.past, n.counts
	for _, r := range n.replicas {
		if !r.dropped {
			s.Replicas = append(s.Replicas, ReplicaStatus{r.Request, r.streaming, r.acked, r.heardAt})
		}
	}
	return s
}

// Following reports whether the node is a replica, and whether its data is as
// fresh as a working link keeps it.
func (n *Node) Following() (following, fresh bool) {
	l := n.link.Load()
	return l != nil, l != nil && l.readable.Load()
}

// FailingOver reports whether FAILOVER is under way.
func (n *Node) FailingOver() bool { return n.failover.Load() != nil }

// HasReplicas reports whether a commit wakes goroutines that send it on.
func (n *Node) HasReplicas() bool { return n.attached.Load() > 0 }
