package clustertest

import (
	"fmt"
	"strings"
	"testing"
)

// Of two groups, the first has the slots of b and c, and the second that of a.

const crossSlot = "-CROSSSLOT Keys in request don't hash to the same slot"

func redirection(how, key string, to *node) string {
	return fmt.Sprintf("-%s %d %s", how, slotOf(key), to.address)
}

func TestRouting(t *testing.T) {
	t.Parallel()
	r := newRig(t, endlessLease)
	r.add(1)[0].connect().expect("GET a", "-CLUSTERDOWN Hash slot not served", "CLUSTER SLOTS", "[]", "PING", "PONG")
	r.form(3, 1)
	first, second := r.members(r.groupOf("b")), r.members(r.groupOf("a"))
	movedA, movedB := redirection("MOVED", "a", second[0]), redirection("MOVED", "b", first[0])

	for name, steps := range map[string][]string{
		"keys go by their tags": {
			"SET b 1", "OK", "GET a", movedA, "SET {a}b 1", movedA, "MSET {b}1 x {b}2 y", "OK", "MGET {b}1 b", `["x" "1"]`,
			"MGET b c", crossSlot, "MGET a b", crossSlot, "RENAME b c", crossSlot, "ASKING", "OK", "GET a", movedA,
		},
		"there is one database": {
			"SELECT 0", "OK", "SELECT 1", "-ERR SELECT is not allowed in cluster mode", "MOVE b 1", "-ERR MOVE is not allowed in cluster mode",
			"SWAPDB 0 1", "-ERR SWAPDB is not allowed in cluster mode", "COPY b {b}3 DB 1", "-ERR ...",
		},
		"etcd says who follows whom": {
			"REPLICAOF NO ONE", "-ERR REPLICAOF not allowed in cluster mode.", "FAILOVER", "-ERR FAILOVER not allowed in cluster mode...",
			"CLUSTER FAILOVER", "-ERR You should send CLUSTER FAILOVER to a replica",
		},
		"SORT names its keys": {
			"SORT {b}list BY x*", "-ERR BY option of SORT denied in Cluster mode...", "SORT {b}list GET x*", "-ERR GET option of SORT denied in Cluster mode...",
		},
		"a transaction has one slot": {
			"MULTI", "OK", "SET {c}1 x", "QUEUED", "GET {c}1", "QUEUED", "EXEC", `[OK "x"]`,
			"MULTI", "OK", "SET {b}t 1", "QUEUED", "SET {c}t 1", "QUEUED", "EXEC", crossSlot, "EXISTS {b}t", "0",
			"MULTI", "OK", "SET a 1", movedA, "EXEC", "-EXECABORT ...", "WATCH a", movedA,
		},
		"a script has local keys": {
			`EVAL "return redis.call('incr', KEYS[1])" 1 {c}n`, "1", `EVAL "return 1" 1 a`, movedA, `EVAL "return 1" 2 b c`, crossSlot,
			`EVAL "return redis.call('get', 'a')" 0`, "-ERR Script attempted to access a non local key in a cluster node...",
			`EVAL "redis.call('get', 'b') return redis.call('incr', '{c}n')" 0`, "2",
			`EVAL "#!lua\nredis.call('get', 'b') return redis.call('get', 'c')" 0`, "-ERR Script attempted to access keys that do not hash to the same slot...",
			`EVAL "#!lua flags=no-cluster\nreturn 1" 0`, "-ERR Can not run script on cluster, 'no-cluster' flag is set...",
		},
		"slots are counted": {
			"CLUSTER KEYSLOT {user1000}.following", "3443", "MSET {bar}1 x {bar}2 y", "OK", "CLUSTER COUNTKEYSINSLOT 5061", "2",
			"DEL {bar}2", "1", "CLUSTER GETKEYSINSLOT 5061 5", `["{bar}1"]`, "CLUSTER GETKEYSINSLOT 5061 0", "[]", "CLUSTER COUNTKEYSINSLOT 15495", "0",
			"CLUSTER COUNTKEYSINSLOT 16384", "-ERR Invalid slot", "CLUSTER GETKEYSINSLOT 1 -1", "-ERR Invalid slot or number of keys",
		},
	} {
		t.Run(name, func(t *testing.T) { (&session{first[0].connect().conn, t}).expect(steps...) })
	}

	replica := first[1].connect()
	first[0].connect().expect("SET b 2", "OK")
	replica.expect(
		"GET b", movedB, "READONLY", "OK", "GET b", `"2"`, "SET b 3", movedB, "GET a", movedA,
		"FLUSHALL", "-READONLY ...", "READWRITE", "OK", "GET b", movedB)
}

func TestDescriptions(t *testing.T) {
	t.Parallel()
	r := newRig(t, endlessLease).form(2, 1)
	primary, replica := r.primary(1), r.members(1)[1]
	s, p, q := primary.connect(), primary.id(), replica.id()

	s.eventually("CLUSTER SLOTS", fmt.Sprintf(`[[0 16383 ["127.0.0.1" %d %q []] ["127.0.0.1" %d %q []]]]`, primary.Port, p, replica.Port, q))
	replicaLine := fmt.Sprintf("%s %s@0 slave %s 0 0 1 connected", q, replica.address, p)
	s.expect(
		"CLUSTER NODES", fmt.Sprintf("%q", fmt.Sprintf("%s %s@0 myself,master - 0 0 1 connected 0-16383\n%s\n", p, primary.address, replicaLine)),
		"CLUSTER REPLICAS "+string(p), fmt.Sprintf("[%q]", replicaLine),
		"CLUSTER REPLICAS "+string(q), "-ERR The specified node is not a master", "CLUSTER REPLICAS x", "-ERR Unknown node x",
		"CLUSTER MYSHARDID", replica.ask("CLUSTER MYSHARDID"),
		"CLUSTER INFO", `"cluster_state:ok\r\ncluster_slots_assigned:16384\r\ncluster_slots_ok:16384\r\ncluster_slots_pfail:0\r\n`+
			`cluster_slots_fail:0\r\ncluster_known_nodes:2\r\ncluster_size:1\r\ncluster_current_epoch:1\r\ncluster_my_epoch:1\r\n"`,
		"INFO cluster", `"# Cluster\r\ncluster_enabled:1\r\n"`)

	shards := s.do("CLUSTER SHARDS")
	const shardNode = `["id" %q "port" %d "ip" "127.0.0.1" "endpoint" "127.0.0.1" "role" %q "replication-offset" %s "health" "online"]`
	offset := shards.Elements[0].Elements[3].Elements[0].Elements[11]
	if want := fmt.Sprintf(`[["slots" [0 16383] "nodes" [`+shardNode+" "+shardNode+"]]]",
		p, primary.Port, "master", offset, q, replica.Port, "replica", "0"); shards.String() != want {
		t.Errorf("CLUSTER SHARDS is %s; want %s", shards, want)
	}
	if hello := replica.ask("HELLO 2"); !strings.Contains(hello, `"mode" "cluster" "role" "replica"`) {
		t.Errorf("HELLO says %s", hello)
	}
}

func TestMessagesCrossNodes(t *testing.T) {
	t.Parallel()
	r := newRig(t, endlessLease).form(4, 1)
	var listeners []*session
	for _, n := range r.nodes {
		listeners = append(listeners, n.connect())
		listeners[len(listeners)-1].expect("SUBSCRIBE news", `["subscribe" "news" 1]`)
	}
	for _, n := range r.nodes {
		n.connect().expect("PUBLISH news "+string(n.name), "1")
		for _, listener := range listeners { // a second copy would come before the next message
			listener.next(fmt.Sprintf(`["message" "news" %q]`, n.name))
		}
	}

	group, moved := r.members(r.groupOf("b")), redirection("MOVED", "b", r.primary(r.groupOf("b")))
	r.primary(r.groupOf("a")).connect().expect("SPUBLISH b x", moved, "SSUBSCRIBE b", moved, "SSUBSCRIBE a b", crossSlot)
	listeners = []*session{group[0].connect(), group[1].connect()}
	for _, listener := range listeners {
		listener.expect("SSUBSCRIBE b", `["ssubscribe" "b" 1]`)
	}
	for _, n := range group {
		n.connect().expect("SPUBLISH b "+string(n.name), "1")
		for _, listener := range listeners {
			listener.next(fmt.Sprintf(`["smessage" "b" %q]`, n.name))
		}
	}
}
