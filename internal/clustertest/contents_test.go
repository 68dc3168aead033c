package clustertest

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"pmkv/proto"
)

// fill sets keys to their own names, and returns them.
func (r *rig) fill(prefix string, count int) (keys []string) {
	r.t.Helper()
	for i := range count {
		keys = append(keys, fmt.Sprint(prefix, i))
	}
	await(r.t, "the keys are set", func() bool {
		s := r.state()
		sets := map[*node][][]string{}
		for _, key := range keys {
			n := r.nodeAt(s.Address(ownerOf(s.Map, key).Primary))
			sets[n] = append(sets[n], []string{"SET", key, key})
		}
		for n, commands := range sets {
			if slices.ContainsFunc(n.connect().pipeline(commands...), isFailure) {
				return false
			}
		}
		return true
	})
	return keys
}

func isFailure(reply proto.Reply) bool { return reply.Kind == proto.Failure }

// contents returns every key of a node with its value, or nil if it does not serve them just now.
func (n *node) contents() map[string]string {
	s := n.connect()
	defer s.Close()
	s.expect("READONLY", "OK")
	listing := s.do("KEYS *")
	var reads [][]string
	for _, element := range listing.Elements {
		switch key := string(element.Text); {
		case strings.HasSuffix(key, "}h"):
			reads = append(reads, []string{"HGETALL", key})
		case strings.HasSuffix(key, "}l"):
			reads = append(reads, []string{"LRANGE", key, "0", "-1"})
		default:
			reads = append(reads, []string{"GET", key})
		}
	}
	if isFailure(listing) {
		return nil
	}
	values := map[string]string{}
	for i, reply := range s.pipeline(reads...) {
		if isFailure(reply) && !matches(reply, "-MOVED...") {
			return nil
		}
		if values[reads[i][1]] = reply.String(); reads[i][0] == "HGETALL" { // whose order is not fixed
			var pairs []string
			for pair := range slices.Chunk(reply.Elements, 2) {
				pairs = append(pairs, fmt.Sprint(pair))
			}
			slices.Sort(pairs)
			values[reads[i][1]] = fmt.Sprint(pairs)
		}
	}
	return values
}

// verify checks that each key is only on the group of its slot, that replicas
// equal their primaries, and that the given keys hold their own names.
func (r *rig) verify(acknowledged []string) {
	r.t.Helper()
	r.settle()
	m, all := r.state().Map, map[string]string{}
	for _, g := range m.Groups {
		var first map[string]string
		for i, n := range r.members(g.ID) {
			var held map[string]string
			await(r.t, string(n.name)+" is read", func() bool {
				held = n.contents()
				return held != nil
			})
			if i == 0 {
				first = held
			} else if !maps.Equal(held, first) {
				r.t.Errorf("%s, with %d keys, differs from its primary, with %d", n.name, len(held), len(first))
			}
		}
		for key, value := range first {
			if all[key] = value; ownerOf(m, key) != g {
				r.t.Fatalf("group %d holds %s, which is another's", g.ID, key)
			}
		}
	}
	lost := slices.DeleteFunc(slices.Clone(acknowledged), func(key string) bool { return all[key] == bulk(key) })
	if len(lost) > 0 {
		r.t.Errorf("%d of %d acknowledged writes are lost, such as %s", len(lost), len(acknowledged), lost[0])
	}
	r.t.Logf("%d keys are on their groups' copies; %d of %d that were set once are lost", len(all), len(lost), len(acknowledged))
}
