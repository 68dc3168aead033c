package member

import (
	"context"
	"slices"

	"pmkv/internal/cluster"
	"pmkv/internal/replication"
)

// An office is a node's time as its group's primary.
type office struct {
	epoch cluster.Epoch
	// required are the replicas that commits wait for. A replica enters before it
	// is written to the in-sync set, and leaves after it is known to be out. So
	// whatever became of a write to etcd, they include all that could be promoted.
	required []cluster.NodeID
	open     bool // the store takes writes
	mover    *mover
}

func (m *Member) lead(ctx context.Context, group *cluster.Group) error {
	if m.office == nil || m.office.epoch != group.Epoch {
		m.show(cluster.Changing)
		m.leaveOffice()
		m.office, m.following = &office{epoch: group.Epoch, required: slices.Clone(group.InSync)}, nil
		if err := m.open(); err != nil {
			m.office = nil
			return err
		}
		m.log.Info("this node is now a primary", "epoch", group.Epoch)
	}
	if wrote, err := m.mindReplicas(ctx, group); wrote || err != nil {
		return err
	}
	if group.Successor != "" {
		return m.handOver(ctx, group)
	}
	if !m.office.open { // the map has changed, so the handover can no longer be written
		if err := m.open(); err != nil {
			return err
		}
	}
	m.show(cluster.Serving)
	return m.mindMove(ctx, m.reading.Map.ActiveMove(group.ID))
}

func (m *Member) open() error {
	if err := m.node.TakeOffice(m.office.epoch, m.office.required); err != nil {
		return err
	}
	err := m.freezeParcel()
	m.office.open = err == nil
	return err
}

func (m *Member) leaveOffice() {
	if m.office != nil {
		m.stopMoving()
		m.node.LeaveOffice()
		m.engine.Freeze(nil)
		m.office = nil
	}
}

// mindReplicas brings the in-sync set into line with how the replicas are doing.
func (m *Member) mindReplicas(ctx context.Context, group *cluster.Group) (wrote bool, err error) {
	o, patience := m.office, m.lease/3
	for _, id := range group.Replicas {
		if !slices.Contains(o.required, id) && m.node.Health(id, patience) == replication.Close {
			o.required = append(o.required, id)
			m.node.Require(o.required)
		}
	}
	var kept, inSync []cluster.NodeID
	for _, id := range o.required {
		health := m.node.Health(id, patience)
		if health == replication.Failing || health == replication.Absent && !m.reading.IsAlive(id) || !slices.Contains(group.Replicas, id) {
			continue
		}
		if kept = append(kept, id); health == replication.Complete || slices.Contains(group.InSync, id) {
			inSync = append(inSync, id)
		}
	}
	if len(kept) == len(o.required) && len(inSync) == len(group.InSync) {
		return false, nil
	}
	next := m.reading.Map.Clone()
	next.Group(group.ID).InSync = inSync
	if err := m.write(ctx, next); err != nil {
		return false, err
	}
	o.required = kept
	m.node.Require(kept)
	m.log.Info("the in-sync set has changed", "replicas", inSync)
	return true, nil
}

// handOver stops serving, waits until the successor has every commit, and makes it the primary.
func (m *Member) handOver(ctx context.Context, group *cluster.Group) error {
	next := m.reading.Map.Clone()
	if !slices.Contains(m.reading.Living(group.InSync), group.Successor) {
		next.Group(group.ID).Successor = ""
		return m.write(ctx, next)
	}
	m.show(cluster.Changing)
	m.stopMoving()
	m.office.open = false
	draining, cancel := context.WithTimeout(ctx, 4*stepInterval) // then it looks for a replica that holds it up
	defer cancel()
	if drained, err := m.node.Drain(draining); !drained {
		return err
	}
	next.Promote(group.Successor, append(slices.Clone(group.InSync), m.id))
	return m.write(ctx, next)
}
