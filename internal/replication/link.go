package replication

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"pmkv/internal/peer"
	"pmkv/internal/store"
)

// A Primary is whom a node follows.
type Primary struct {
	Address string // empty for a node of a cluster that is in no group
	// In a cluster, Epoch is the primary's and Self is the replica's id.
	Epoch Epoch
	Self  NodeID

	// takeOver, unless nil, has the other server promoted, and is given its answer.
	takeOver chan<- error
}

// A LinkState is how far a replica has come with its primary, in ROLE's words.
type LinkState string

// The states of a link.
const (
	Waiting    LinkState = "connect"
	Connecting LinkState = "connecting"
	Copying    LinkState = "sync"
	Connected  LinkState = "connected"
)

// A link follows one primary, and connects again until it is stopped.
type link struct {
	*Node
	primary Primary
	cancel  context.CancelFunc
	done    chan struct{}

	// readable is set while the link is up, and in a cluster has shown that the
	// data here is confirmed.
	readable atomic.Bool
	// mirroring is set once the store is a copy of a Redis.
	mirroring atomic.Bool
	// afresh asks a Redis for a full copy, to get past the write that halted the last link.
	afresh bool

	statusMu sync.Mutex
	status   LinkStatus
}

func (n *Node) startLink(primary Primary) *link {
	ctx, cancel := context.WithCancel(context.Background())
	l := &link{Node: n, primary: primary, cancel: cancel, done: make(chan struct{})}
	l.status = LinkStatus{Address: primary.Address, State: Waiting, DownAt: time.Now()}
	if last := n.link.Load(); last != nil {
		last.update(func(s *LinkStatus) { l.afresh = s.Halted })
	}
	go l.run(ctx)
	return l
}

// stop returns once the link has applied its last commit. It may be called again.
func (l *link) stop() {
	l.cancel()
	<-l.done
}

func (l *link) run(ctx context.Context) {
	const leastDelay, greatestDelay = 20 * time.Millisecond, time.Second
	defer close(l.done)
	for delay := leastDelay; l.primary.Address != ""; delay = min(2*delay, greatestDelay) {
		l.setState(Connecting)
		began, err := time.Now(), l.connect(ctx)
		if l.setState(Waiting); ctx.Err() != nil {
			return
		}
		if errors.Is(err, ErrUnfollowable) {
			l.halt(err)
			return
		}
		l.update(func(s *LinkStatus) {
			if text := err.Error(); text != s.Failure {
				s.Failure = text
				l.log.Warn("cannot follow the primary; trying again", "primary", l.primary.Address, "error", err)
			}
		})
		if time.Since(began) > greatestDelay {
			delay = leastDelay
		}
		select {
		case <-time.After(delay):
		case <-ctx.Done():
			return
		}
	}
}

// halt gives up. Each further try would meet the same write, or have the
// primary fork and dump all its data to no end.
func (l *link) halt(err error) {
	const remedy = "once the primary has no such data, repeat REPLICAOF for a full copy"
	l.log.Error("stopped following the primary; "+remedy, "primary", l.primary.Address, "error", err)
	l.update(func(s *LinkStatus) { s.Halted, s.Failure = true, err.Error()+"; "+remedy })
}

// connect follows the primary until that fails.
func (l *link) connect(ctx context.Context) error {
	settings := l.host.Config()
	useTLS := settings.TLS.Replication
	if l.primary.Epoch != 0 {
		useTLS = settings.TLS.Cluster // there is one address for each node
	}
	conn, err := peer.Dial(ctx, settings, l.primary.Address, useTLS, l.patience(l.primary.Epoch))
	if err != nil {
		return err
	}
	defer conn.Close()
	defer l.host.Linked(conn)()

	whereabouts := []string{"REPLCONF", "listening-port", strconv.Itoa(cmp.Or(settings.Replication.AnnouncePort, settings.PeerPort(useTLS)))}
	if host := settings.Replication.AnnounceHost; host != "" {
		whereabouts = append(whereabouts, "ip-address", host)
	}
	if _, err := conn.Do(whereabouts...); err != nil {
		return err
	}
	_, err = conn.Do("REPLCONF", "pmkv-link", LinkVersion, "pmkv-node", string(l.primary.Self), "pmkv-epoch", fmt.Sprint(l.primary.Epoch))
	if refusal, _ := errors.AsType[peer.ReplyError](err); strings.Contains(string(refusal), "Unrecognized REPLCONF option") && l.primary.Epoch == 0 {
		return l.followRedis(ctx, conn)
	}
	if err != nil {
		return err
	}
	return l.followPmkv(ctx, conn)
}

// sendEvery calls send now and then, until the result is called, so that the
// primary hears from a replica that is busy. A failure shows in the next read.
func sendEvery(ctx context.Context, interval time.Duration, send func() error) (stop func()) {
	ctx, stop = context.WithCancel(ctx)
	go func() {
		for ticks := time.Tick(interval); send() == nil; {
			select {
			case <-ticks:
			case <-ctx.Done():
				return
			}
		}
	}()
	return stop
}

func (l *link) update(change func(*LinkStatus)) {
	l.statusMu.Lock()
	defer l.statusMu.Unlock()
	change(&l.status)
}

func (l *link) setState(state LinkState) {
	l.readable.Store(state == Connected && !l.quorum.gated)
	l.update(func(s *LinkStatus) {
		if s.State == Connected {
			s.DownAt = time.Now()
		}
		s.State, s.HeardAt = state, time.Now()
	})
}

// heard notes that the primary's stream was taken in, and so that any failure is over.
func (l *link) heard() {
	l.update(func(s *LinkStatus) { s.HeardAt, s.Failure = time.Now(), "" })
}

// makeRoom drops the old data, if a full copy found no room beside it, so that
// the next one does. It returns the copy's error.
func (l *link) makeRoom(err error) error {
	if !errors.Is(err, store.ErrFull) {
		return err
	}
	l.log.Warn("dropping this replica's data, to make room for its primary's")
	_, flushing := l.store.RunAside(&store.Scope{All: true, Upstream: true}, func(tx *store.Tx) {
		for db := range store.DB(store.Databases) {
			tx.Flush(db)
		}
		tx.SetBookmark(nil)
	})
	return errors.Join(err, flushing)
}
