package replication

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"slices"
	"time"

	"pmkv/internal/peer"
	"pmkv/internal/store"
)

// beatInterval is how often each end of a quiet link is heard from.
const beatInterval = 250 * time.Millisecond

// A Request is what a replica has said of itself, up to PSYNC.
type Request struct {
	Host  string
	Port  int
	ID    NodeID // empty unless it is of this node's group
	Epoch Epoch
	From  store.Position
	// TakeOver says that it was this node's primary, and has stepped down for it.
	TakeOver bool
}

// A replica is a link, as the primary sees it.
type replica struct {
	Request
	wake chan struct{}
	end  context.CancelCauseFunc

	// The node's mu guards the rest.
	streaming, dropped bool
	acked              store.Offset
	heardAt            time.Time
	// levelAt is the last time at which the primary had no more than acked. The
	// next such is aimedAt, once aim is acknowledged.
	levelAt, aimedAt time.Time
	aim              store.Offset
	spare            int64 // what it wants of the node's
	messages         messageQueue
}

// acknowledged may be called on nil, for a replica that is not connected.
func (r *replica) acknowledged() store.Offset {
	if r == nil {
		return 0
	}
	return r.acked
}

func (n *Node) wakeSenders() {
	for _, r := range n.replicas {
		select {
		case r.wake <- struct{}{}:
		default:
		}
	}
}

func (n *Node) dropReplicas(which func(*replica) bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, r := range n.replicas {
		if which(r) {
			r.drop(context.Canceled)
		}
	}
}

func (r *replica) drop(cause error) {
	r.dropped = true
	r.end(cause)
}

// Serve answers a replica's PSYNC, and feeds it until the link ends.
func (n *Node) Serve(raw net.Conn, request Request) {
	ctx, end := context.WithCancelCause(context.Background())
	defer end(nil)
	conn := peer.Adopt(ctx, raw, n.patience(request.Epoch))
	defer conn.Close()
	r := &replica{Request: request, wake: make(chan struct{}, 1), end: end, heardAt: time.Now()}
	s := &sender{Node: n, replica: r, out: bufio.NewWriterSize(conn, 16<<10), commits: backlogReader{backlog: &n.backlog}}

	resumed, err := s.attach()
	if err != nil {
		_, _ = fmt.Fprintf(conn, "-%v\r\n", err) // the link ends either way
		return
	}
	defer s.detach()
	log := n.log.With("replica", r.address())
	log.Info("a replica has connected", "resumed", resumed)
	go func() { end(s.readAcks(conn)) }()
	if resumed {
		_, err = s.out.WriteString("+CONTINUE\r\n")
	} else {
		err = s.sendCopy()
	}
	if err == nil {
		err = s.stream(ctx)
	}
	end(err)
	log.Info("a replica has gone", "reason", context.Cause(ctx))
}

// patience returns how long the other end of a link may be silent.
func (n *Node) patience(epoch Epoch) time.Duration {
	settings := n.host.Config()
	if epoch != 0 {
		return min(settings.Replication.Timeout, 2*settings.Cluster.Lease)
	}
	return settings.Replication.Timeout
}

// A sender writes to one replica.
type sender struct {
	*Node
	replica *replica
	out     *bufio.Writer
	commits backlogReader
	sent    store.Offset
	beatAt  time.Time
}

// attach adds the replica to the node's, and reports whether it can resume.
func (s *sender) attach() (resumed bool, err error) {
	r := s.replica
	if r.ID == "" && s.quorum.gated { // it would show commits that a failover may drop
		return false, errors.New("ERR only the nodes of its group can follow a node of a cluster")
	}
	if r.TakeOver {
		if err := s.takeOver(r.From); err != nil {
			return false, err
		}
	}
	s.turning.Lock()
	defer s.turning.Unlock()
	if l := s.link.Load(); s.loading || l != nil && s.Position().Offset == 0 && !l.mirroring.Load() {
		return false, errors.New("NOMASTERLINK Can't SYNC while not connected with my master")
	}
	if s.Position().Offset == 0 && !s.quorum.gated {
		if err := s.leadLocked(); err != nil {
			return false, fmt.Errorf("ERR %w", err)
		}
	}
	s.mu.Lock()
	past := s.past
	s.mu.Unlock()
	if resumed = r.From.Offset <= past.Offset && past.Lineage.Holds(r.From); resumed && r.From.Offset < past.Offset {
		_, err := (&backlogReader{backlog: &s.backlog}).read(r.From.Offset+1, &past.Lineage)
		resumed = err == nil
	}
	return resumed, s.admit(resumed)
}

func (s *sender) admit(resumed bool) error {
	r, q := s.replica, &s.quorum
	live := s.store.LiveBytes()
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.stopped:
		return errors.New("ERR the server is stopping")
	case r.ID != "" && (q.epoch == 0 || r.Epoch != q.epoch):
		return fmt.Errorf("TRYAGAIN this node is not the primary of epoch %d", r.Epoch)
	case !resumed && q.required[r.ID]:
		// Its data is about to go, so first it must be one that cannot be promoted.
		q.wanting[r.ID] = true
		return errors.New("TRYAGAIN the replica has yet to leave the in-sync set")
	}
	if s.attached.Add(1); r.ID == "" {
		s.listeners.Add(1)
	} else if old := s.member(r.ID); old != nil {
		old.drop(errors.New("it has connected again"))
	}
	if s.replicas = append(s.replicas, r); resumed {
		s.counts.Resumed++
		r.streaming, r.acked, s.sent = true, r.From.Offset, r.From.Offset
		s.confirm()
		s.announce()
		return nil
	}
	if s.counts.Copied++; r.From.Offset != 0 {
		s.counts.Refused++
	}
	if s.backlog.dir != "" { // temporary files may be in memory
		s.setSpare(live) // beyond which another copy is less to send
	}
	return nil
}

func (s *sender) detach() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.replicas = slices.DeleteFunc(s.replicas, func(r *replica) bool { return r == s.replica })
	if s.replica.dropped = true; s.replica.ID == "" {
		s.listeners.Add(-1)
	}
	s.attached.Add(-1)
	s.setSpare(0)
	s.announce()
}

// setSpare runs under mu.
func (s *sender) setSpare(bytes int64) {
	s.replica.spare = bytes
	for _, r := range s.replicas {
		bytes = max(bytes, r.spare)
	}
	s.spare.Store(bytes)
}

func (s *sender) sendCopy() error {
	shipment, err := s.store.Ship()
	if err != nil {
		return err
	}
	defer shipment.Close()
	shipment.Pace = func() error {
		if time.Since(s.beatAt) < beatInterval {
			return nil
		}
		return s.beat(0)
	}
	origin, _ := binary.Append(nil, le, &shipment.Origin) // its size is fixed
	_, _ = s.out.WriteString("+FULLRESYNC\r\n")           // an error sticks
	if err := (frame{kind: originFrame, body: origin}).writeTo(s.out); err != nil {
		return err
	}
	last, err := shipment.Parts(func(changes []byte) error { return frame{kind: partFrame, body: changes}.writeTo(s.out) })
	if err != nil {
		return err
	}
	s.sent = shipment.Origin.Offset
	return frame{kind: installFrame, body: last}.writeTo(s.out)
}

func (s *sender) beat(confirmed store.Offset) error {
	s.beatAt = time.Now()
	if err := (frame{kind: beatFrame, at: store.Position{Offset: confirmed}}).writeTo(s.out); err != nil {
		return err
	}
	return s.out.Flush()
}

// stream sends commits as they become durable.
func (s *sender) stream(ctx context.Context) error {
	beats := time.NewTicker(beatInterval)
	defer beats.Stop()
	for {
		s.mu.Lock()
		past, confirmed := s.past, s.quorum.confirmed
		messages := s.replica.messages.takeReady(s.store)
		s.mu.Unlock()
		for s.sent < past.Offset {
			s.sent++
			f, err := s.commits.read(s.sent, &past.Lineage)
			if err == nil {
				err = f.writeTo(s.out)
			}
			if err != nil {
				return err
			}
		}
		for _, m := range messages {
			_ = frame{kind: messageFrame, body: m.encode()}.writeTo(s.out) // an error sticks
		}
		if err := s.beat(confirmed); err != nil {
			return err
		}
		select {
		case <-s.replica.wake:
		case <-beats.C:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (s *sender) readAcks(conn *peer.Conn) error {
	for frames := (frameReader{source: conn, bodiless: true}); ; {
		f, err := frames.next()
		if err != nil {
			return err
		}
		if f.kind != ackFrame {
			return errBadFrame
		}
		s.acknowledge(f.at)
	}
}

// acknowledge takes a replica's word. The position is zero during a full copy.
func (s *sender) acknowledge(at store.Position) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := s.replica
	if r.heardAt = time.Now(); at.Offset > s.past.Offset || !s.past.Lineage.Holds(at) {
		return
	}
	r.streaming, r.acked = true, at.Offset
	if r.acked >= r.aim {
		r.levelAt, r.aim, r.aimedAt = r.aimedAt, s.past.Offset, r.heardAt
	}
	if r.acked == s.past.Offset {
		r.levelAt = r.heardAt
	}
	if r.heardAt.Sub(r.levelAt) < beatInterval {
		s.setSpare(0)
	}
	s.confirm()
	s.announce()
}
