package cluster

import (
	"cmp"
	"maps"
	"net"
	"slices"
)

// A Presence is what a node says of itself, for as long as its lease lasts.
type Presence struct {
	Address string   `json:"address"`
	Data    DataKind `json:"data,omitempty"`
}

// A DataKind is what a node held when it took its lease. A replica's data is
// replaced, so only a node with none is ever made one.
type DataKind string

// The kinds of data.
const (
	NoData         DataKind = ""
	FirstDatabase  DataKind = "db0"
	OtherDatabases DataKind = "other databases" // which a cluster does not have
)

// A State is a cluster at one revision of etcd.
type State struct {
	Map   *Map // nil before the cluster is formed
	Alive map[NodeID]Presence
}

// IsAlive reports whether a node holds a lease.
func (s *State) IsAlive(id NodeID) bool {
	_, alive := s.Alive[id]
	return alive
}

// Address returns where a node is, or last was.
func (s *State) Address(id NodeID) string {
	if s.IsAlive(id) || s.Map == nil {
		return s.Alive[id].Address
	}
	return s.Map.Addresses[id]
}

// Living returns those of some nodes that are alive.
func (s *State) Living(ids []NodeID) []NodeID {
	return slices.DeleteFunc(slices.Clone(ids), func(id NodeID) bool { return !s.IsAlive(id) })
}

// Outsiders returns the nodes that are alive and in no group. Hosts take turns
// in the list, so neighbours make a group that one machine does not take down.
func (s *State) Outsiders() []NodeID {
	ids := slices.SortedFunc(maps.Keys(s.Alive), func(a, b NodeID) int {
		return cmp.Or(cmp.Compare(s.Address(a), s.Address(b)), cmp.Compare(a, b))
	})
	ids = slices.DeleteFunc(ids, func(id NodeID) bool { return s.Map != nil && s.Map.GroupOf(id) != nil })
	onHost, turn := map[string]int{}, map[NodeID]int{}
	for _, id := range ids {
		host, _, _ := net.SplitHostPort(s.Address(id))
		turn[id] = onHost[host]
		onHost[host]++
	}
	slices.SortStableFunc(ids, func(a, b NodeID) int { return cmp.Compare(turn[a], turn[b]) })
	return ids
}

// IsSpare reports whether a node that is in no group may be put in one.
func (s *State) IsSpare(id NodeID) bool {
	return s.IsAlive(id) && s.Alive[id].Data == NoData && (s.Map == nil || !slices.Contains(s.Map.Removed, id))
}

func (s *State) spares() []NodeID {
	return slices.DeleteFunc(s.Outsiders(), func(id NodeID) bool { return !s.IsSpare(id) })
}
