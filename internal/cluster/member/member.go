// Package member has a server play its part in a cluster. It holds the node's
// lease, does what the map says, and changes the map when a primary dies, a
// replica lags or catches up, or slots have moved.
package member

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"pmkv/internal/cluster"
	"pmkv/internal/cluster/registry"
	"pmkv/internal/command"
	"pmkv/internal/libraries"
	"pmkv/internal/replication"
	"pmkv/internal/store"
)

// stepInterval is how often a member looks at its replicas.
const stepInterval = 50 * time.Millisecond

// A Member is one node of a cluster.
type Member struct {
	engine *command.Engine
	node   *replication.Node
	store  *store.Store
	log    *slog.Logger

	id      cluster.NodeID
	address string
	lease   time.Duration
	relay   relay

	failovers chan chan<- error // CLUSTER FAILOVER asks here
	stop      context.CancelFunc
	running   sync.WaitGroup

	// The rest is the run goroutine's.
	session   *registry.Session
	reading   *registry.Reading
	record    record
	shown     *cluster.View
	following *replication.Primary // nil while it leads
	office    *office              // nil unless it is the primary
	complaint string
}

// Start joins the cluster that the engine's settings name, in the background.
// The last map is kept in a folder, unless that is empty.
func Start(engine *command.Engine, s *store.Store, dir string, log *slog.Logger) (_ *Member, err error) {
	settings := engine.Config()
	m := &Member{
		engine: engine, node: engine.Replication(), store: s, log: log, id: cluster.IDOf(s.ID()), lease: settings.Cluster.Lease,
		failovers: make(chan chan<- error),
	}
	if m.address, err = settings.NodeAddress(); err != nil {
		return nil, err
	}
	if _, err := settings.Cluster.EtcdTLS(); err != nil {
		return nil, err
	}
	if err := m.record.load(dir, m.id); err != nil {
		return nil, err
	}
	var ctx context.Context
	ctx, m.stop = context.WithCancel(context.Background())
	m.relay = relay{Member: m, ctx: ctx, outboxes: map[string]*outbox{}}
	engine.JoinCluster(m, cluster.NewView(cluster.State{Map: m.record.last}, m.id, cluster.Following, &cluster.Lease{}))
	m.running.Go(func() { m.run(ctx) })
	return m, nil
}

// Close leaves the cluster, once the server has stopped serving. It ends the
// node's replication first, so that the replica which takes over has every commit.
func (m *Member) Close() {
	m.stop()
	m.running.Wait()
	m.node.Close()
	if m.session != nil {
		m.session.Leave()
		m.session.Close()
	}
}

func (m *Member) run(ctx context.Context) {
	defer m.stopMoving()
	for pause(ctx, 0) {
		err := m.join(ctx)
		if err == nil {
			err = m.attend(ctx)
		}
		if ctx.Err() == nil {
			m.complain(err)
			pause(ctx, m.lease/20)
		}
	}
}

// pause reports whether ctx outlasted the time.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// complain logs a failure once, however often it is repeated.
func (m *Member) complain(err error) {
	if text := err.Error(); text != m.complaint && !errors.Is(err, registry.ErrConflict) {
		m.complaint = text
		m.log.Warn("trouble with the cluster", "error", err)
	}
}

// join begins a session on a connection of its own, which owes nothing to the
// last one's delays between attempts.
func (m *Member) join(ctx context.Context) error {
	if m.session != nil {
		m.session.Close()
		m.session = nil
	}
	presence, err := m.presence()
	if err != nil {
		return err
	}
	etcd, err := registry.Open(&m.engine.Config().Cluster, m.requestTimeout())
	if err != nil {
		return err
	}
	if m.session, err = etcd.Join(ctx, m.id, presence, m.lease); err != nil {
		etcd.Close()
		return err
	}
	m.log.Info("joined the cluster", "id", m.id, "address", m.address)
	m.complaint = ""
	return nil
}

func (m *Member) requestTimeout() time.Duration { return m.lease / 4 }

func (m *Member) presence() (cluster.Presence, error) {
	presence := cluster.Presence{Address: m.address}
	_, err := m.store.RunAside(&store.Scope{All: true}, func(tx *store.Tx) {
		if tx.Count().Keys > 0 || libraries.Current(tx) != 0 {
			presence.Data = cluster.FirstDatabase
		}
		for db := store.DB(1); db < store.Databases; db++ {
			if tx.Select(db); tx.Count().Keys > 0 {
				presence.Data = cluster.OtherDatabases
			}
		}
	})
	return presence, err
}

// attend acts on the cluster's state for as long as the session lasts.
func (m *Member) attend(ctx context.Context) error {
	var renewing sync.WaitGroup
	defer renewing.Wait()
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	m.reading = nil // the new lease does not cover it
	renewing.Go(func() { end(m.keepAlive(ctx, m.session)) })

	changed, steps := m.session.Watch(ctx), time.NewTicker(stepInterval)
	defer steps.Stop()
	for readAt := (time.Time{}); ; {
		var err error
		if time.Since(readAt) > m.lease/2 || m.reading == nil {
			readAt, err = time.Now(), m.read(ctx)
		}
		if err == nil {
			err = m.step(ctx)
		}
		if err != nil && ctx.Err() == nil {
			m.complain(err)
			readAt = time.Time{}
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-changed:
			readAt = time.Time{}
		case answer := <-m.failovers:
			answer <- m.askToSucceed(ctx)
			readAt = time.Time{} // its reading may have been refused, which leaves none
		case <-steps.C:
		}
	}
}

func (m *Member) keepAlive(ctx context.Context, session *registry.Session) error {
	for delay := m.lease / 5; pause(ctx, delay); {
		switch err := session.Renew(ctx); {
		case err == nil:
			delay = m.lease / 5
		case errors.Is(err, registry.ErrSessionOver):
			return err
		case !session.Lease.Valid():
			return fmt.Errorf("%w, so it serves no keys: %w", registry.ErrSessionOver, err)
		default:
			delay = stepInterval
		}
	}
	return ctx.Err()
}

func (m *Member) read(ctx context.Context) error {
	reading, err := m.session.Read(ctx)
	if err == nil {
		err = m.accept(reading)
	}
	return err
}

// write stores a map that is based on the last reading.
func (m *Member) write(ctx context.Context, next *cluster.Map) error {
	reading, err := m.session.Write(ctx, m.reading, next)
	if err == nil {
		err = m.accept(reading)
	}
	return err
}

func (m *Member) accept(reading *registry.Reading) error {
	if err := m.record.check(reading.Map); err != nil {
		m.reading, m.shown = nil, cluster.NewView(cluster.State{Map: m.record.last}, m.id, cluster.Following, &cluster.Lease{})
		m.engine.SetView(m.shown)
		return err
	}
	if err := m.record.keep(reading.Map); err != nil {
		m.complain(err)
	}
	m.reading = reading
	return nil
}

// show has commands go by the last reading.
func (m *Member) show(duty cluster.Duty) {
	if v := m.shown; v == nil || v.Map != m.reading.Map || v.Map == nil || v.Duty != duty {
		m.shown = cluster.NewView(m.reading.State, m.id, duty, &m.session.Lease)
		m.engine.SetView(m.shown)
	}
}

// step does what the last reading calls for.
func (m *Member) step(ctx context.Context) error {
	state := &m.reading.State
	var group *cluster.Group
	if state.Map != nil {
		group = state.Map.GroupOf(m.id)
	}
	if group != nil && state.Map.Addresses[m.id] != m.address {
		next := state.Map.Clone()
		next.Addresses[m.id] = m.address
		return m.write(ctx, next)
	}
	if group != nil && group.Primary == m.id {
		return m.lead(ctx, group)
	}

	m.show(cluster.Following)
	m.leaveOffice()
	if group == nil {
		return m.standBy(ctx)
	}
	if !state.IsAlive(group.Primary) && slices.Contains(group.InSync, m.id) {
		next := state.Map.Clone()
		next.Promote(m.id, state.Living(group.InSync))
		return m.write(ctx, next)
	}
	return m.follow(replication.Primary{Address: state.Address(group.Primary), Epoch: group.Epoch, Self: m.id})
}

func (m *Member) follow(primary replication.Primary) error {
	if m.following == nil || primary != *m.following {
		if err := m.node.Follow(primary); err != nil {
			return err
		}
		m.following = &primary
	}
	return nil
}

func (m *Member) standBy(ctx context.Context) error {
	if err := m.follow(replication.Primary{}); err != nil || m.reading.Map == nil || !m.reading.IsSpare(m.id) {
		return err
	}
	if draft := m.reading.Draft(); draft.Inherit(m.id) {
		return m.write(ctx, draft.Map)
	}
	return nil
}

// Failover implements [command.Membership].
func (m *Member) Failover() error {
	answer := make(chan error, 1)
	select {
	case m.failovers <- answer:
		return <-answer
	case <-time.After(m.lease):
		return errors.New("this node is out of touch with etcd")
	}
}

func (m *Member) askToSucceed(ctx context.Context) (err error) {
	for err = registry.ErrConflict; errors.Is(err, registry.ErrConflict) && m.session.Lease.Valid(); {
		if err := m.read(ctx); err != nil {
			return err
		}
		var group *cluster.Group
		next := m.reading.Draft().Map
		if next != nil {
			group = next.GroupOf(m.id)
		}
		if group == nil || !slices.Contains(group.InSync, m.id) {
			return errors.New("only a replica that is in sync can take over")
		}
		group.Successor = m.id
		err = m.write(ctx, next)
	}
	return err
}
