package cluster

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// A world does at once what the nodes of a cluster do in time.
type world struct {
	State
	started int
}

func (w *world) start(host int, data DataKind) NodeID {
	if w.started++; w.Alive == nil {
		w.Alive = map[NodeID]Presence{}
	}
	id := IDOf(uint64(w.started))
	w.Alive[id] = Presence{fmt.Sprintf("10.0.0.%d:%d", host, w.started), data}
	return id
}

// act returns how many slots have moved.
func (w *world) act(t rapid.TB) (moved int) {
	m := w.Map
	for len(m.Moves) > 0 {
		move := m.Moves[0]
		from := m.Group(move.From)
		if move.From == move.To || move.Len() > maxMove || slices.ContainsFunc(m.owners()[move.First:move.Last+1], func(g *Group) bool { return g != from }) {
			t.Fatalf("%+v does not fit %s", move, m.Encode())
		}
		m.Finish(move)
		moved += move.Len()
	}
	for _, g := range m.Groups {
		if g.InSync = w.Living(g.Replicas); g.Successor != "" {
			m.Promote(g.Successor, append(g.InSync, g.Primary))
		}
	}
	return moved
}

func (w *world) check(t rapid.TB) {
	if _, err := DecodeMap(w.Map.Encode()); err != nil { // which wants every slot to be owned once
		t.Fatalf("%v: %s", err, w.Map.Encode())
	}
	var members []NodeID
	for _, g := range w.Map.Groups {
		members = append(members, g.Members()...)
	}
	slices.Sort(members)
	if !slices.Equal(members, slices.Sorted(maps.Keys(w.Map.Addresses))) || slices.ContainsFunc(w.Map.Removed, func(id NodeID) bool { return w.Map.GroupOf(id) != nil }) {
		t.Fatalf("the members are amiss in %s", w.Map.Encode())
	}
}

func (w *world) checkBalance(t rapid.TB) {
	for _, g := range w.Map.Groups {
		if over := g.SlotCount() - Slots/len(w.Map.Groups); over != 0 && over != 1 {
			t.Fatalf("group %d has %d slots in %s", g.ID, g.SlotCount(), w.Map.Encode())
		}
	}
}

func (w *world) rebalance(t rapid.TB) {
	w.Rebalance()
	// No slot need move but those by which a group ends up larger.
	before, gained := w.Map.Clone(), 0
	moved := w.act(t)
	for _, g := range w.Map.Groups {
		gained += max(0, g.SlotCount()-before.Group(g.ID).SlotCount())
	}
	if w.checkBalance(t); moved != gained {
		t.Fatalf("%d slots moved where %d had to", moved, gained)
	}
	if w.Rebalance(); len(w.Map.Moves) > 0 {
		t.Fatalf("a second rebalance plans %v", w.Map.Moves)
	}
}

func (w *world) remove(t rapid.TB, id NodeID) {
	groups := len(w.Map.Groups)
	for steps := 0; w.Map.GroupOf(id) != nil; steps++ {
		_, err := w.Remove(id, false)
		if err != nil && len(w.Map.Addresses) == 1 {
			return
		}
		if err != nil || steps > 3 {
			t.Fatalf("%s is still in %s: %v", id, w.Map.Encode(), err)
		}
		w.check(t)
		w.act(t)
	}
	if len(w.Map.Groups) < groups {
		w.checkBalance(t)
	}
}

func TestPlansKeepEverySlotOwnedOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w, replicas := &world{}, rapid.IntRange(0, 2).Draw(t, "replicas")
		w.start(0, rapid.SampledFrom([]DataKind{NoData, FirstDatabase}).Draw(t, "data"))
		grow := func(least int) {
			for range rapid.IntRange(least, 5).Draw(t, "nodes") {
				w.start(rapid.IntRange(0, 3).Draw(t, "host"), NoData)
			}
		}
		grow(replicas)
		if err := w.Init(replicas); err != nil {
			t.Fatal(err)
		}
		w.rebalance(t)
		for range rapid.IntRange(0, 5).Draw(t, "steps") {
			if rapid.Bool().Draw(t, "grow") {
				grow(0)
				w.rebalance(t)
			} else {
				w.remove(t, rapid.SampledFrom(slices.Sorted(maps.Keys(w.Map.Addresses))).Draw(t, "node"))
			}
			w.check(t)
		}
	})
}

func TestAGroupSpansHosts(t *testing.T) {
	for hosts := 2; hosts <= 5; hosts++ {
		for replicas := 1; replicas < hosts; replicas++ {
			w := &world{}
			for i := range hosts * (replicas + 1) {
				w.start(i/(replicas+1), NoData)
			}
			if err := w.Init(replicas); err != nil {
				t.Fatal(err)
			}
			for _, g := range w.Map.Groups {
				seen := map[string]bool{}
				for _, id := range g.Members() {
					seen[w.Address(id)[:len("10.0.0.0")]] = true
				}
				if len(seen) <= replicas {
					t.Errorf("of %d hosts, group %d is on only %v", hosts, g.ID, seen)
				}
			}
		}
	}
}
