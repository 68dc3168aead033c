package cluster

import (
	"crypto/sha1"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"pmkv/internal/replication"
)

type (
	// A NodeID names a node. It follows from the store, so a node that comes back
	// with an empty disk is another node.
	NodeID = replication.NodeID
	// An Epoch is a number from the map's counter, which never gives one twice.
	Epoch = replication.Epoch
	// A GroupID is the epoch in which a group was formed.
	GroupID Epoch
)

// IDOf returns the id of the node that has a store, in Redis's form.
func IDOf(storeID uint64) NodeID { return NodeID(fortyDigits(storeID)) }

// String returns the id in the form of Redis's ids of shards.
func (id GroupID) String() string { return fortyDigits(uint64(id)) }

func fortyDigits(n uint64) string {
	sum := sha1.Sum(binary.LittleEndian.AppendUint64(nil, n))
	return hex.EncodeToString(sum[:])
}

// mapFormat is the version of the map's JSON.
const mapFormat = 1

// A Map is all that a cluster agrees on. It is one value in etcd, so each change
// is one compare-and-swap.
type Map struct {
	Format int `json:"format"`
	// Origin is random, and tells this cluster from an earlier one of its name.
	Origin string `json:"origin"`
	// Revision counts the changes. Unlike etcd's, it goes on if etcd is rebuilt.
	Revision uint64 `json:"revision"`
	Epoch    Epoch  `json:"epoch"`
	// Replicas is how many each group should have.
	Replicas int      `json:"replicas"`
	Groups   []*Group `json:"groups"`
	// Moves are in the order in which each group gives its slots away.
	Moves []Move `json:"moves,omitempty"`
	// Addresses are the members' last known ones.
	Addresses map[NodeID]string `json:"addresses"`
	// Removed are the latest nodes to have left, which are not to be used again.
	Removed []NodeID `json:"removed,omitempty"`
}

// A Group is a primary and its replicas.
type Group struct {
	ID      GroupID `json:"id"`
	Primary NodeID  `json:"primary"`
	// Epoch is the one in which the primary took office.
	Epoch    Epoch    `json:"epoch"`
	Replicas []NodeID `json:"replicas,omitempty"`
	// InSync are the replicas that have every acknowledged write. Only the primary
	// adds to them.
	InSync []NodeID `json:"inSync,omitempty"`
	// Successor is the one that the primary is asked to hand over to.
	Successor NodeID  `json:"successor,omitempty"`
	Slots     []Range `json:"slots,omitempty"`
}

// A Move takes slots from one group to another. Once in the map it is never called off.
type Move struct {
	ID Epoch `json:"id"`
	Range
	From GroupID `json:"from"`
	To   GroupID `json:"to"`
}

// Encode returns the map as it is stored.
func (m *Map) Encode() []byte {
	encoded, _ := json.Marshal(m) // it has only numbers and strings
	return encoded
}

// DecodeMap checks a stored map well enough for every method to be safe on it.
func DecodeMap(encoded []byte) (*Map, error) {
	m := &Map{}
	err := json.Unmarshal(encoded, m)
	if m.Format > mapFormat {
		return nil, fmt.Errorf("the cluster's map is of format %d, and this pmkv reads up to %d", m.Format, mapFormat)
	}
	if err != nil || !m.sound() {
		return nil, errors.Join(errors.New("the cluster's map is damaged"), err)
	}
	return m, nil
}

func (m *Map) sound() bool {
	if m.Format != mapFormat || m.Addresses == nil || m.Replicas < 0 || len(m.Groups) > Slots || slices.Contains(m.Groups, nil) {
		return false
	}
	slots := 0
	for _, g := range m.Groups {
		for _, r := range g.Slots {
			if slots += r.Len(); !r.valid() {
				return false
			}
		}
	}
	if slots != Slots || !m.distinct() {
		return false
	}
	owners := m.owners()
	return !slices.Contains(owners, nil) && !slices.ContainsFunc(m.Moves, func(move Move) bool {
		return !move.valid() || move.From == move.To || m.Group(move.To) == nil ||
			slices.ContainsFunc(owners[move.First:move.Last+1], func(g *Group) bool { return g.ID != move.From })
	})
}

// distinct reports whether each group has an id and nodes of its own.
func (m *Map) distinct() bool {
	groups, nodes := map[GroupID]bool{}, map[NodeID]bool{}
	for _, g := range m.Groups {
		if groups[g.ID] || slices.ContainsFunc(g.InSync, func(id NodeID) bool { return !slices.Contains(g.Replicas, id) }) {
			return false
		}
		groups[g.ID] = true
		for _, id := range g.Members() {
			if nodes[id] {
				return false
			}
			nodes[id] = true
		}
	}
	return true
}

// Clone returns a copy that may be changed.
func (m *Map) Clone() *Map {
	clone := &Map{}
	_ = json.Unmarshal(m.Encode(), clone) // it was just encoded
	return clone
}

func (m *Map) nextEpoch() Epoch {
	m.Epoch++
	return m.Epoch
}

// Group returns nil if there is no such group.
func (m *Map) Group(id GroupID) *Group { return m.findGroup(func(g *Group) bool { return g.ID == id }) }

// GroupOf returns the group that a node is in, or nil.
func (m *Map) GroupOf(id NodeID) *Group {
	return m.findGroup(func(g *Group) bool { return slices.Contains(g.Members(), id) })
}

func (m *Map) findGroup(wanted func(*Group) bool) *Group {
	if i := slices.IndexFunc(m.Groups, wanted); i >= 0 {
		return m.Groups[i]
	}
	return nil
}

// Members returns the primary, and then the replicas.
func (g *Group) Members() []NodeID { return append([]NodeID{g.Primary}, g.Replicas...) }

// SlotCount returns how many slots the group serves.
func (g *Group) SlotCount() (n int) {
	for _, r := range g.Slots {
		n += r.Len()
	}
	return n
}

// ActiveMove returns the move that a group is giving slots away in, or nil.
func (m *Map) ActiveMove(from GroupID) *Move {
	if i := slices.IndexFunc(m.Moves, func(move Move) bool { return move.From == from }); i >= 0 {
		return &m.Moves[i]
	}
	return nil
}

// owners returns each slot's group.
func (m *Map) owners() []*Group {
	owners := make([]*Group, Slots)
	for _, g := range m.Groups {
		for _, r := range g.Slots {
			for slot := r.First; slot <= r.Last; slot++ {
				owners[slot] = g
			}
		}
	}
	return owners
}

// Finish gives a move's slots to their new group, once their keys are there.
func (m *Map) Finish(move Move) {
	owners := m.owners()
	for _, g := range m.Groups {
		g.Slots = nil
	}
	for i, g := range owners {
		if slot := Slot(i); move.Has(slot) {
			g = m.Group(move.To)
		}
		if n := len(g.Slots); n > 0 && int(g.Slots[n-1].Last) == i-1 {
			g.Slots[n-1].Last++
		} else {
			g.Slots = append(g.Slots, Range{Slot(i), Slot(i)})
		}
	}
	m.Moves = slices.DeleteFunc(m.Moves, func(other Move) bool { return other.ID == move.ID })
}

// Promote makes a replica its group's primary, and the primary a replica. Those
// that stay in sync are given.
func (m *Map) Promote(id NodeID, inSync []NodeID) {
	g := m.GroupOf(id)
	g.Replicas, g.InSync = append(without(g.Replicas, id), g.Primary), without(inSync, id)
	g.Primary, g.Epoch, g.Successor = id, m.nextEpoch(), ""
}

func without(ids []NodeID, id NodeID) []NodeID {
	return slices.DeleteFunc(slices.Clone(ids), func(other NodeID) bool { return other == id })
}
