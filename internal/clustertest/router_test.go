package clustertest

import (
	"math/rand/v2"
	"net"
	"slices"
	"strings"
	"time"

	"pmkv/internal/cluster"
	"pmkv/proto"
)

// An outcome is what a client knows of its request.
type outcome int

const (
	answered outcome = iota
	refused          // it has had no effect
	unanswered
)

// A router is a cluster client that sends a request again only when it was told
// that it had no effect. It learns of slots only by being redirected, so it goes
// on asking a primary that was deposed.
type router struct {
	nodes   []*node
	timeout time.Duration
	note    func(event string)

	conns  map[*node]*conn
	owners map[cluster.Slot]*node
}

func newRouter(nodes []*node, timeout time.Duration, note func(string)) *router {
	return &router{nodes, timeout, note, map[*node]*conn{}, map[cluster.Slot]*node{}}
}

func (r *router) close() {
	for _, c := range r.conns {
		_ = c.Close()
	}
}

func (r *router) do(commands request) (reply string, _ outcome) {
	const maxHops = 4
	slot := slotOf(commands[0][1])
	n, asking := r.owners[slot], false
	if n == nil {
		n = r.nodes[rand.N(len(r.nodes))]
	}
	for range maxHops {
		if n.shunned.Load() {
			delete(r.owners, slot)
			break
		}
		reply, how := r.doAt(n, commands, asking)
		parts := strings.Fields(reply)
		if how == answered {
			return reply, how
		}
		if len(parts) != 3 || parts[0] != "-MOVED" && parts[0] != "-ASK" {
			delete(r.owners, slot)
			return reply, how
		}
		r.note(parts[0][1:])
		n = r.nodes[slices.IndexFunc(r.nodes, func(n *node) bool { return n.address == parts[2] })]
		if asking = parts[0] == "-ASK"; !asking {
			r.owners[slot] = n
		}
	}
	return "", refused
}

func (r *router) doAt(n *node, commands request, asking bool) (reply string, _ outcome) {
	if r.conns[n] == nil {
		raw, err := net.DialTimeout("tcp", n.Addr(), r.timeout)
		if err != nil {
			return "", refused
		}
		r.conns[n] = &conn{Conn: raw}
	}
	if len(commands) > 1 {
		commands = slices.Concat(request{{"MULTI"}}, commands, request{{"EXEC"}})
	}
	if asking {
		commands = slices.Concat(request{{"ASKING"}}, commands)
	}
	replies, err := r.conns[n].exchange(r.timeout, commands...)
	if err != nil {
		_ = r.conns[n].Close()
		delete(r.conns, n)
		return "", unanswered
	}
	if last := replies[len(replies)-1]; last.Kind != proto.Failure {
		return last.String(), answered
	}
	reply = replies[slices.IndexFunc(replies, func(reply proto.Reply) bool { return reply.Kind == proto.Failure })].String()
	switch code, _, _ := strings.Cut(reply[1:], " "); code {
	case "MOVED", "ASK":
	case "TRYAGAIN", "CLUSTERDOWN", "LOADING":
		r.note(code)
	default:
		n.t.Errorf("%s answered %s with %s, which a cluster client does not expect", n.name, commands, reply)
	}
	return reply, refused
}
