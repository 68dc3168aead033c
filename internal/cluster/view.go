package cluster

import (
	"sync/atomic"
	"time"
)

// A Lease is the time for which a node is sure that etcd takes it to be alive,
// and so that no other has its place.
type Lease struct{ until atomic.Pointer[time.Time] }

// Extend takes a time before which the lease cannot run out.
func (l *Lease) Extend(until time.Time) { l.until.Store(&until) }

// Valid goes by both clocks. The monotonic one stops while a machine is
// suspended, and the other can be set back.
func (l *Lease) Valid() bool {
	until, now := l.until.Load(), time.Now()
	return until != nil && now.Before(*until) && now.UnixNano() < until.UnixNano()
}

// A Duty is what a node does for its group's slots.
type Duty uint8

// The duties.
const (
	Following Duty = iota // or it is in no group
	Serving
	Changing // it is taking office or handing over, so commands wait
)

// A View is one node's picture of its cluster. It never changes.
type View struct {
	State
	Self  NodeID
	Group *Group // the node's, or nil
	Duty  Duty
	// Lease is the one that the node held when it read the state.
	Lease *Lease

	owners []*Group
	// outgoing and incoming are the active moves of the node's group.
	outgoing *Move
	incoming []*Move
}

// NewView takes the state over.
func NewView(state State, self NodeID, duty Duty, lease *Lease) *View {
	v := &View{State: state, Self: self, Duty: duty, Lease: lease}
	if m := state.Map; m != nil {
		v.owners, v.Group = m.owners(), m.GroupOf(self)
	}
	if v.Group != nil {
		v.outgoing = v.Map.ActiveMove(v.Group.ID)
		for _, g := range v.Map.Groups {
			if move := v.Map.ActiveMove(g.ID); move != nil && move.To == v.Group.ID {
				v.incoming = append(v.incoming, move)
			}
		}
	}
	return v
}

// Owner returns the group that serves a slot, or nil before the cluster is formed.
func (v *View) Owner(slot Slot) *Group {
	if v.owners == nil {
		return nil
	}
	return v.owners[slot]
}

// Outgoing returns the move that the node's group is giving slots away in, or nil.
func (v *View) Outgoing() *Move { return v.outgoing }

// Incoming returns the moves that are bringing slots to the node's group.
func (v *View) Incoming() []*Move { return v.incoming }

// Moving returns the move that is taking a slot from or to the node's group, or nil.
func (v *View) Moving(slot Slot) *Move {
	if v.outgoing != nil && v.outgoing.Has(slot) {
		return v.outgoing
	}
	for _, move := range v.incoming {
		if move.Has(slot) {
			return move
		}
	}
	return nil
}
