// Package replication keeps copies of a store on other servers.
//
// A primary ships each commit once it is durable, as the records that its jobs
// wrote, and a replica applies it as one job. A [Node] is either, and can also
// follow a Redis. Who is which is for its caller to say: an operator's command,
// or package cluster.
package replication

import (
	"context"
	"log/slog"
	"math"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"pmkv/internal/config"
	"pmkv/internal/store"
)

// A Host is the server around a [Node].
type Host interface {
	Config() *config.Config
	// Follows is told the address of a new primary, or none.
	Follows(primary string)
	// Applied follows writes that no client made.
	Applied()
	// Deliver gives a primary's message to the subscribers here.
	Deliver(Message)
	// Replay runs a Redis's writes as one job, which also sets the store's bookmark.
	Replay(writes []Write, bookmark []byte) (store.Receipt, error)
	// PauseWrites holds clients' writes back, and returns once none is running.
	PauseWrites() (resume func())
	// Confirmed says that more receipts are ready.
	Confirmed()
	// DropUnconfirmed returns once no reply that is not ready can ever be sent.
	DropUnconfirmed()
}

// A Node is a store's part in replication.
type Node struct {
	store   *store.Store
	host    Host
	log     *slog.Logger
	backlog backlog

	// control is held to change the primary, which waits for the old link to end.
	control  sync.Mutex
	closed   bool
	link     atomic.Pointer[link] // nil on a primary
	failover atomic.Pointer[failover]

	// turning is held to begin or end a history, which a link may do too.
	turning sync.Mutex
	leading bool
	aloneAt time.Time // when it last had a replica, or no need of one
	loading bool      // a full copy, so there is no history to offer

	// mu guards the rest. The committer takes it, so nobody may wait for the store under it.
	mu       sync.Mutex
	past     store.Past // as far as it is durable
	replicas []*replica
	stopped  bool // it takes no more replicas
	quorum   quorum
	progress chan struct{} // closed at the next commit or acknowledgement; nil if nobody waits
	counts   Counts

	// spare is what the backlog keeps beyond its size, while replicas catch up with full copies.
	spare         atomic.Int64
	attached      atomic.Int32 // len(replicas)
	listeners     atomic.Int32 // replicas that want messages
	backlogBroken bool         // the feed's own
}

// NewNode returns a node that does nothing until [Node.Start].
func NewNode(s *store.Store, host Host, log *slog.Logger) *Node {
	return &Node{store: s, host: host, log: log, aloneAt: time.Now()}
}

// Start takes up the role that the settings give, before any job runs. A node
// of a cluster is left passive. The backlog lies in the store's folder, if it has one.
func (n *Node) Start(folder string) error {
	settings := n.host.Config()
	if folder != "" {
		n.backlog.dir = filepath.Join(folder, backlogFolder)
	}
	if settings.Cluster.Enabled() {
		n.quorum.gated = true
		n.store.Confirm(0)
	}
	replicated, unbroken := n.store.HasHistory()
	if replicated || n.quorum.gated {
		if err := n.stopLeading(); err != nil {
			return err
		}
	}
	trusted := n.past.Offset
	if !unbroken {
		trusted = 0
	}
	if err := n.backlog.load(trusted); err != nil {
		return err
	}
	switch primary := settings.Replication.Primary; {
	case n.quorum.gated:
		return nil
	case primary != "":
		return n.Follow(Primary{Address: primary})
	}
	return n.Promote()
}

// Close ends the history, so that the next start resumes it, and gives the
// replicas a moment to get the last of it. No job may be running, or follow.
// It may be called again.
func (n *Node) Close() {
	const patience = 2 * time.Second
	n.AbortFailover()
	n.control.Lock()
	defer n.control.Unlock()
	if n.closed {
		return
	}
	n.closed = true
	n.endLink()
	if n.Position().Offset != 0 {
		if err := n.stopLeading(); err != nil {
			n.log.Warn("cannot record where replication stands", "error", err)
		}
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	n.await(ctx, func() bool { return n.countAt(n.past.Offset) == n.countAt(0) })
	n.mu.Lock()
	n.stopped = true
	n.mu.Unlock()
	n.dropReplicas(func(*replica) bool { return true })
	n.await(context.Background(), func() bool { return len(n.replicas) == 0 })
	n.backlog.close()
}

// Follow makes the store a replica's. Its data stays until the primary's is there.
func (n *Node) Follow(primary Primary) error {
	n.control.Lock()
	defer n.control.Unlock()
	if n.closed {
		return context.Canceled
	}
	n.endLink()
	if err := n.store.SetPassive(true); err != nil {
		return err
	}
	n.link.Store(n.startLink(primary))
	n.host.Follows(primary.Address)
	return nil
}

// Promote makes the store a primary's, with the data that it has.
func (n *Node) Promote() error {
	n.control.Lock()
	defer n.control.Unlock()
	if n.closed {
		return context.Canceled
	}
	n.endLink()
	if n.Position().Offset != 0 || n.quorum.gated {
		if err := n.lead(); err != nil {
			return err
		}
	}
	if n.store.Passive() {
		if err := n.store.SetPassive(false); err != nil {
			return err
		}
	}
	if n.link.Swap(nil) != nil {
		n.host.Follows("")
	}
	return nil
}

func (n *Node) endLink() {
	if l := n.link.Load(); l != nil {
		l.stop()
	}
}

// Position returns the last commit that is durable here, or zero if there is no history.
func (n *Node) Position() store.Position {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.past.Position()
}

// lead begins a history, unless the store leads already.
func (n *Node) lead() error {
	n.turning.Lock()
	defer n.turning.Unlock()
	return n.leadLocked()
}

func (n *Node) leadLocked() error {
	if n.leading {
		return nil
	}
	if err := n.store.Lead(feed{n}); err != nil {
		return err
	}
	n.leading = true
	return n.store.Await(n.store.Latest())
}

// stopLeading leaves the store passive, and all that it has durable.
func (n *Node) stopLeading() error {
	n.turning.Lock()
	defer n.turning.Unlock()
	past, receipt, err := n.store.StopLeading()
	if err != nil {
		return err
	}
	n.leading = false
	return n.reach(past, receipt)
}

// withoutHistory runs load, which replaces the data of a passive store.
func (n *Node) withoutHistory(load func() error) error {
	setLoading := func(loading bool) {
		n.turning.Lock()
		defer n.turning.Unlock()
		n.loading = loading
	}
	setLoading(true)
	defer setLoading(false)
	if err := n.forget(); err != nil {
		return err
	}
	return load()
}

// forget drops the history.
func (n *Node) forget() error {
	n.turning.Lock()
	defer n.turning.Unlock()
	return n.forgetLocked()
}

func (n *Node) forgetLocked() error {
	n.dropReplicas(func(*replica) bool { return true })
	if err := n.store.ForgetHistory(); err != nil {
		return err
	}
	n.leading = false
	n.backlog.clear()
	if n.quorum.gated {
		n.host.DropUnconfirmed()
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.past = store.Past{}
	n.quorum.abandon(n.store.Latest())
	n.announce()
	return nil
}

// Tick is to be called every so often, on a goroutine that may wait for the store.
func (n *Node) Tick() error {
	if !n.turning.TryLock() { // its holder may be waiting for the server to stop
		return nil
	}
	defer n.turning.Unlock()
	if n.HasReplicas() || !n.leading || n.quorum.gated {
		n.aloneAt = time.Now()
	}
	if ttl := n.host.Config().Replication.BacklogTTL; ttl > 0 && time.Since(n.aloneAt) > ttl {
		return n.forgetLocked()
	}
	return nil
}

// A feed takes the commits of a store that leads.
type feed struct{ *Node }

// Closed implements [store.Feed].
func (f feed) Closed(at store.Position, changes []byte) {
	size := f.host.Config().Replication.BacklogSize
	err := f.backlog.add(at, changes, size+min(f.spare.Load(), math.MaxInt64-size))
	if err != nil && !f.backlogBroken {
		f.log.Warn("cannot write the backlog, so replicas cannot follow", "error", err)
	}
	f.backlogBroken = err != nil
}

// Durable implements [store.Feed].
func (f feed) Durable(at store.Position, receipt store.Receipt) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.past.Advance(at)
	f.committed(receipt)
}

// reach is [feed.Durable] for a store that does not lead. It waits for the receipt.
func (n *Node) reach(past store.Past, receipt store.Receipt) error {
	if err := n.store.Await(receipt); err != nil {
		return err
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.past = past
	n.committed(receipt)
	return nil
}

func (n *Node) committed(receipt store.Receipt) {
	n.quorum.add(n.past.Offset, receipt)
	n.confirm()
	n.wakeSenders()
	n.announce()
}

// announce wakes those who await. It runs under mu.
func (n *Node) announce() {
	if n.progress != nil {
		close(n.progress)
		n.progress = nil
	}
}

// await reports whether holds, which is called under mu, came true before ctx was done.
func (n *Node) await(ctx context.Context, holds func() bool) bool {
	for {
		n.mu.Lock()
		if holds() {
			n.mu.Unlock()
			return true
		}
		if n.progress == nil {
			n.progress = make(chan struct{})
		}
		progress := n.progress
		n.mu.Unlock()
		select {
		case <-progress:
		case <-ctx.Done():
			return false
		}
	}
}
