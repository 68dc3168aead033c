package cluster

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// The methods of this file change the state's map, which the caller then stores.

// maxMove bounds the slots of one move. A group scans all its keys for each move,
// and meanwhile commands on several keys of those slots may have to wait.
const maxMove = 1024

// maxRemoved bounds [Map.Removed].
const maxRemoved = 256

// Init forms a cluster of the nodes that are alive. One of them may hold data, and
// is then the primary of every slot until [State.Rebalance].
func (s *State) Init(replicas int) error {
	spares := s.spares()
	seeds := slices.DeleteFunc(s.Outsiders(), s.IsSpare)
	nodes := slices.Concat(seeds, spares)
	switch {
	case s.Map != nil:
		return errors.New("the cluster is formed already; rebalance takes new nodes in")
	case replicas < 0:
		return errors.New("the number of replicas cannot be negative")
	case len(nodes) <= replicas:
		return fmt.Errorf("a primary and %d replicas take %d nodes, and %d are running with this --etcd and --cluster-name",
			replicas, replicas+1, len(nodes))
	case len(seeds) > 1:
		return fmt.Errorf("%s and %s both hold data, and only one node may", s.Address(seeds[0]), s.Address(seeds[1]))
	case len(seeds) == 1 && s.Alive[seeds[0]].Data != FirstDatabase:
		return fmt.Errorf("%s has keys outside database 0, and a cluster has no other", s.Address(seeds[0]))
	}
	s.Map = &Map{Format: mapFormat, Origin: rand.Text(), Replicas: replicas, Addresses: map[NodeID]string{}}
	for i, id := range s.formGroups(nodes) {
		s.enlist(s.Map.Groups[i%len(s.Map.Groups)], id)
	}
	groups := s.Map.Groups
	if len(seeds) > 0 {
		groups = groups[:1]
	}
	for i, g := range groups {
		g.Slots = []Range{{Slot(i * Slots / len(groups)), Slot((i+1)*Slots/len(groups) - 1)}}
	}
	return nil
}

// formGroups returns the nodes that are too few for another.
func (s *State) formGroups(nodes []NodeID) []NodeID {
	m := s.Map
	for ; len(nodes) > m.Replicas && len(m.Groups) < Slots; nodes = nodes[m.Replicas+1:] {
		epoch := m.nextEpoch()
		g := &Group{ID: GroupID(epoch), Primary: nodes[0], Epoch: epoch}
		m.Groups, m.Addresses[g.Primary] = append(m.Groups, g), s.Address(g.Primary)
		for _, id := range nodes[1 : m.Replicas+1] {
			s.enlist(g, id)
		}
	}
	return nodes
}

func (s *State) enlist(g *Group, id NodeID) {
	g.Replicas, s.Map.Addresses[id] = append(g.Replicas, id), s.Address(id)
}

// Rebalance gives spare nodes to the groups that lack replicas, forms groups of
// the others, and plans the moves that even the slots out. No move may be left.
func (s *State) Rebalance() {
	spares := s.spares()
	for _, g := range s.Map.Groups {
		for ; len(g.Replicas) < s.Map.Replicas && len(spares) > 0; spares = spares[1:] {
			s.enlist(g, spares[0])
		}
	}
	s.formGroups(spares)
	s.Map.share(nil)
}

// share plans the fewest moves that give each group as many slots, and none to
// one that is leaving.
func (m *Map) share(leaving *Group) {
	staying := slices.DeleteFunc(slices.Clone(m.Groups), func(g *Group) bool { return g == leaving })
	slices.SortStableFunc(staying, func(a, b *Group) int { return cmp.Compare(b.SlotCount(), a.SlotCount()) })
	surplus := map[*Group]int{}
	for _, g := range m.Groups {
		surplus[g] = g.SlotCount()
	}
	for i, g := range staying {
		if surplus[g] -= Slots / len(staying); i < Slots%len(staying) {
			surplus[g]--
		}
	}
	for i, from := range m.owners() {
		if surplus[from] <= 0 {
			continue
		}
		for surplus[staying[0]] >= 0 {
			staying = staying[1:]
		}
		slot, to := Slot(i), staying[0]
		surplus[from], surplus[to] = surplus[from]-1, surplus[to]+1
		if n := len(m.Moves); n > 0 {
			if last := &m.Moves[n-1]; last.From == from.ID && last.To == to.ID && last.Last == slot-1 && last.Len() < maxMove {
				last.Last = slot
				continue
			}
		}
		m.Moves = append(m.Moves, Move{m.nextEpoch(), Range{slot, slot}, from.ID, to.ID})
	}
}

// Find returns the member that has an address, or an id that starts so. Of two at
// one address it takes the one that is dead.
func (s *State) Find(name string) (NodeID, error) {
	var found []NodeID
	for id := range s.Map.Addresses {
		if s.Address(id) == name || len(name) >= 4 && strings.HasPrefix(string(id), strings.ToLower(name)) {
			found = append(found, id)
		}
	}
	if len(found) > 1 && s.Address(found[0]) == name {
		found = slices.DeleteFunc(found, s.IsAlive)
	}
	if len(found) != 1 {
		return "", fmt.Errorf("%q is not the address or the id of one member; status lists them", name)
	}
	return found[0], nil
}

// Remove takes the next step towards a cluster without a node, and says what
// the one after that waits for. It returns nothing once the node is out.
// With force, it gives up the writes that only dead nodes have.
func (s *State) Remove(id NodeID, force bool) (waitsFor string, err error) {
	m, g := s.Map, s.Map.GroupOf(id)
	if g == nil {
		return "", nil
	}
	heirs := s.Living(g.InSync)
	switch {
	case id != g.Primary && slices.Contains(g.InSync, id) && !s.IsAlive(g.Primary) && len(without(heirs, id)) == 0 && !force:
		return "", errors.New("its primary is down, so it may have the last copy of some writes; --force gives them up")
	case id != g.Primary:
		m.dismiss(g, id)
		return "", nil
	case len(heirs) > 0:
		g.Successor = heirs[0]
		return "a replica to take over", nil
	case !s.IsAlive(id):
		return "", s.abandon(g, force)
	case len(s.Living(g.Replicas)) > 0:
		return "a replica to be in sync", nil
	case len(g.Replicas) > 0:
		return "", errors.New("its replicas are down; bring one back, or remove them first to move the slots to other groups")
	case len(m.Groups) == 1:
		return "", errors.New("it is the cluster's last node")
	case len(m.Moves) == 0 && len(g.Slots) == 0:
		m.Groups = slices.DeleteFunc(m.Groups, func(other *Group) bool { return other == g })
		m.dismiss(g, id)
		return "", nil
	case len(m.Moves) == 0:
		m.share(g)
	}
	return "slots to move", nil
}

// abandon replaces a dead primary by a node that lacks some of its writes, or all.
func (s *State) abandon(g *Group, force bool) error {
	dead, heirs := g.Primary, append(s.Living(g.Replicas), s.spares()...)
	switch {
	case !force:
		return errors.New("it is down and no replica that is up has all its writes; bring one of them back, or give the writes up with --force")
	case len(heirs) == 0:
		return errors.New("no node is left to serve its slots; start an empty one first")
	case !slices.Contains(g.Replicas, heirs[0]):
		s.enlist(g, heirs[0])
	}
	s.Map.Promote(heirs[0], nil)
	s.Map.dismiss(g, dead)
	return nil
}

func (m *Map) dismiss(g *Group, id NodeID) {
	g.Replicas, g.InSync = without(g.Replicas, id), without(g.InSync, id)
	delete(m.Addresses, id)
	m.Removed = append(m.Removed[max(0, len(m.Removed)-maxRemoved+1):], id)
}

// Inherit has a spare take the place of a dead replica at its address, which is
// itself with the disk that it lost. It reports whether there was one.
func (s *State) Inherit(id NodeID) bool {
	for _, g := range s.Map.Groups {
		for _, old := range g.Replicas {
			// One that is still in sync may be the group's last hope, on a disk that is only not mounted.
			if s.IsSpare(id) && !s.IsAlive(old) && s.Address(old) == s.Address(id) && !slices.Contains(g.InSync, old) {
				s.Map.dismiss(g, old)
				s.enlist(g, id)
				return true
			}
		}
	}
	return false
}
