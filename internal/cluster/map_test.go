package cluster

import (
	"bytes"
	"strings"
	"testing"
)

func movingMap(tb testing.TB) *Map {
	w := &world{}
	w.start(0, FirstDatabase)
	for host := range 3 {
		w.start(host, NoData)
	}
	if err := w.Init(1); err != nil {
		tb.Fatal(err)
	}
	w.Rebalance()
	w.Map.Moves = w.Map.Moves[:2]
	return w.Map
}

func TestDecodeMapRefuses(t *testing.T) {
	for name, spoil := range map[string]func(*Map){
		"a slot with no owner":      func(m *Map) { m.Groups[0].Slots[0].Last-- },
		"a slot with two":           func(m *Map) { m.Groups[1].Slots = []Range{{5, 5}} },
		"a slot past the last":      func(m *Map) { m.Groups[0].Slots = []Range{{1, Slots}} },
		"a move to nowhere":         func(m *Map) { m.Moves[0].To = 99 },
		"a move to its source":      func(m *Map) { m.Moves[0].To = m.Moves[0].From },
		"a move of another's slots": func(m *Map) { m.Moves[0].From, m.Moves[0].To = m.Moves[0].To, m.Moves[0].From },
		"a group that is null":      func(m *Map) { m.Groups = append(m.Groups, nil) },
		"two groups of one id":      func(m *Map) { m.Groups, m.Moves = append(m.Groups, &Group{ID: m.Groups[0].ID, Primary: "x"}), nil },
		"a node in two groups":      func(m *Map) { m.Groups[1].Replicas[0] = m.Groups[0].Primary },
		"a stranger that is heir":   func(m *Map) { m.Groups[0].InSync = m.Groups[1].Replicas },
	} {
		m := movingMap(t)
		spoil(m)
		if _, err := DecodeMap(m.Encode()); err == nil {
			t.Errorf("%s is taken", name)
		}
	}
	if _, err := DecodeMap([]byte(`{"format":2,"groups":"new"}`)); err == nil || !strings.Contains(err.Error(), "format 2") {
		t.Errorf("a later format gives %v", err)
	}
}

// An operator may put a map into etcd by hand, and every node then acts on it.
func FuzzDecodeMap(f *testing.F) {
	f.Add(movingMap(f).Encode())
	f.Add([]byte(`{"format":1,"addresses":{},"groups":[{"id":1,"primary":"a","replicas":["b"],"inSync":["b"],"slots":[{"last":16383}]},{"id":2,"primary":"c"}]}`))
	f.Fuzz(func(t *testing.T, encoded []byte) {
		m, err := DecodeMap(encoded)
		if err != nil {
			return
		}
		if !bytes.Equal(m.Clone().Encode(), m.Encode()) {
			t.Fatalf("a copy of %s differs", m.Encode())
		}
		for _, g := range m.Groups {
			id := g.Members()[len(g.Replicas)]
			s := State{m.Clone(), map[NodeID]Presence{id: {}, "spare": {}}}
			NewView(s, id, Serving, &Lease{}).Moving(0)
			_, _ = s.Remove(g.Primary, true) // it may refuse
			for len(s.Map.Moves) > 0 {
				s.Map.Finish(s.Map.Moves[0])
			}
			s.Rebalance()
		}
	})
}
