package clustertest

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"pmkv/internal/cluster"
)

// moveSlotOf starts to move a key's slot between the two groups, and waits until both primaries know.
func (r *rig) moveSlotOf(key string) {
	r.t.Helper()
	slot, from := slotOf(key), r.groupOf(key)
	r.move(cluster.Range{First: slot, Last: slot}, from, 3-from)
	for n, mark := range map[*node]string{r.primary(from): "[%d->-", r.primary(3 - from): "[%d-<-"} {
		await(r.t, "the move is known", func() bool { return strings.Contains(n.ask("CLUSTER NODES"), fmt.Sprintf(mark, slot)) })
	}
}

func (n *node) awaitBlocked(clients int) {
	await(n.t, "clients are blocked", func() bool {
		return strings.Contains(n.ask("INFO clients"), fmt.Sprintf(`\nblocked_clients:%d\r`, clients))
	})
}

func TestASlotThatIsMoving(t *testing.T) {
	t.Parallel()
	r := newRig(t, endlessLease).proxied().form(2, 0)
	from, to := r.primary(1), r.primary(2)
	source, target := from.connect(), to.connect()
	source.expect("MSET {b}1 x {b}2 y", "OK", "SET {b}brief z EX 1000", "OK")
	source.expect("XGROUP CREATE {b}stream readers $ MKSTREAM", "OK")
	blocked, reader, listener := from.connect(), from.connect(), from.connect()
	blocked.start("BLPOP {b}list 0")
	reader.start("XREADGROUP GROUP readers one BLOCK 0 STREAMS {b}stream >")
	from.awaitBlocked(2)
	listener.expect("SSUBSCRIBE b", `["ssubscribe" "b" 1]`)

	// The target is out of the source's reach, so the keys stay and can be changed.
	r.network.cut(blackHole, from.name, to.name)
	r.moveSlotOf("b")
	ask, moved, tryAgain := redirection("ASK", "b", to), redirection("MOVED", "b", from), "-TRYAGAIN ..."
	source.expect(
		"APPEND {b}1 x", "2", "MGET {b}1 {b}2", `["xx" "y"]`, "GET {b}new", ask, "SET {b}new 1", ask, "MGET {b}new {b}other", ask,
		"MULTI", "OK", "INCR {b}new", "QUEUED", "EXEC", ask, `EVAL "return 1" 1 {b}new`, ask, "BLPOP {b}list 0", ask,
		`EVAL "return redis.call('get', '{b}2')" 0`, `"y"`)
	target.expect(
		"SET {b}new 1", moved, "ASKING", "OK", "SET {b}new 1", "OK", "GET {b}new", moved,
		"ASKING", "OK", "MULTI", "OK", "INCR {b}new", "QUEUED", "INCR {b}new", "QUEUED", "EXEC", "[2 3]", "GET {b}new", moved,
		"ASKING", "OK", `EVAL "return redis.call('incr', KEYS[1])" 1 {b}new`, "4", "ASKING", "OK", "GET c", redirection("MOVED", "c", from))

	// Each of these has a key on either side. They wait side by side.
	split, script, asked := from.connect(), from.connect(), to.connect()
	split.start("MSET {b}1 lost {b}new lost")
	script.start(`EVAL "redis.call('set', KEYS[1], 'lost') return redis.call('set', '{b}new', 'lost')" 1 {b}1`)
	asked.expect("ASKING", "OK", "MGET {b}1 {b}new", tryAgain)
	split.next(tryAgain)
	script.next(tryAgain)

	// Now the keys are on their way, and can only be read.
	r.network.setPost(withheld)
	r.network.heal()
	await(t, "the parcel is sent", func() bool { return r.network.parcels.Load() > 0 })
	split.start("FLUSHALL")
	script.start(`EVAL "return redis.call('set', '{b}2', 'lost')" 0`)
	source.expect("GET {b}1", `"xx"`, "SET c 1", "OK", "SET {b}1 lost", tryAgain)
	split.next(tryAgain)
	script.next(tryAgain)

	r.network.setPost(prompt)
	r.settle()
	moved = redirection("MOVED", "b", to)
	blocked.next(moved)
	if reply, err := reader.receive(); !matches(reply, ask) && !matches(reply, moved) {
		t.Errorf("a reader of a stream that has left got %s, %v", reply, err)
	}
	if _, err := listener.receive(); err != io.EOF { //nolint:errorlint // it comes straight from Read
		t.Errorf("a listener to a channel that has left should be dropped; got %v", err)
	}
	source.expect("GET {b}1", moved, "KEYS *", `["c"]`)
	target.expect("MGET {b}1 {b}2 {b}new", `["xx" "y" "4"]`, "PERSIST {b}brief", "1", "PERSIST {b}1", "0")
}

// A key that was missing can be made at the target, which the source never hears of.
func TestAWatchDoesNotOutlastItsKeysPlace(t *testing.T) {
	t.Parallel()
	r := newRig(t, endlessLease).proxied().form(2, 0)
	from, to := r.primary(1), r.primary(2)
	during, after, present, asked := from.connect(), from.connect(), from.connect(), to.connect()
	during.expect("SET b 1", "OK", "WATCH {b}lock", "OK")
	after.expect("WATCH {b}lock", "OK")
	r.network.cut(blackHole, from.name, to.name)
	r.moveSlotOf("b")
	asked.expect("ASKING", "OK", "SET {b}lock 1", "OK")
	during.expect("MULTI", "OK", "INCR b", "QUEUED", "EXEC", "nil-array")
	present.expect("WATCH b", "OK", "MULTI", "OK", "INCR b", "QUEUED", "EXEC", "[2]")
	r.network.heal()
	r.settle()
	after.expect("MULTI", "OK", "INCR c", "QUEUED", "EXEC", "nil-array")
}

func TestEveryTypeMoves(t *testing.T) {
	t.Parallel()
	r := newRig(t, endlessLease).form(2, 0)
	source, target := r.primary(1).connect(), r.primary(2).connect()
	source.expect(`EVAL "for _, size in ipairs{3, 500} do for i = 1, size do
		local tag = '{b}' .. size
		redis.call('hset', tag .. 'hash', i, i) redis.call('rpush', tag .. 'list', i) redis.call('sadd', tag .. 'set', i)
		redis.call('zadd', tag .. 'zset', i / 7, i) redis.call('xadd', tag .. 'stream', i .. '-1', 'f', i)
		redis.call('append', tag .. 'text', string.rep('x', size * 10))
	end end" 0`, "nil", "XGROUP CREATE {b}3stream readers 0", "OK", "XREADGROUP GROUP readers one COUNT 2 STREAMS {b}3stream >", "[[...",
		`SET "" empty`, "OK", "PEXPIREAT {b}500hash 99999999999999", "1")
	reads := [][]string{words("XPENDING {b}3stream readers"), words("PEXPIRETIME {b}500hash"), words(`GET ""`)}
	for _, read := range []string{
		"HMGET %shash 1 3 500", "HLEN %shash", "LRANGE %slist 0 -1", "SORT %sset", "ZRANGE %szset 0 -1 WITHSCORES", "XRANGE %sstream - +", "GET %stext",
	} {
		reads = append(reads, words(fmt.Sprintf(read, "{b}3")), words(fmt.Sprintf(read, "{b}500")))
	}
	before := source.pipeline(reads...)
	r.move(cluster.Range{First: 0, Last: slotOf("b")}, 1, 2)
	r.settle()
	for i, after := range target.pipeline(reads...) {
		if isFailure(after) || after.String() != before[i].String() {
			t.Errorf("%s was %.100s, and is %.100s", reads[i], before[i], after)
		}
	}
	source.expect("DBSIZE", "0")
}

func TestAMoveIsResumed(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		group    cluster.GroupID
		replicas int
	}{
		"by a source that restarts": {1, 0}, "by the source's successor": {1, 1},
		"with a target that restarts": {2, 0}, "with the target's successor": {2, 1},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, shortLease).proxied().form(2+2*test.replicas, test.replicas)
			keys := r.fill("{b}", 3000)
			r.network.setPost(withheld)
			r.moveSlotOf("b")
			await(t, "a parcel is sent", func() bool { return r.network.parcels.Load() > 0 })
			victim := r.primary(test.group)
			victim.Kill()
			if r.network.setPost(prompt); test.replicas == 0 {
				victim.Restart()
			}
			await(t, "the slot has moved", func() bool { return r.groupOf("b") == 2 })
			if test.replicas > 0 {
				victim.Restart()
			}
			r.verify(keys)
		})
	}
}

func TestAParcelIsTakenOnce(t *testing.T) {
	t.Parallel()
	r := newRig(t, endlessLease).proxied().form(2, 0)
	source, target := r.primary(1).connect(), r.primary(2).connect()
	source.expect("SET b old", "OK")
	payload := string(source.do("DUMP b").Text)
	r.network.cut(blackHole, r.primary(1).name, r.primary(2).name)
	r.moveSlotOf("b")
	move := r.state().Map.Moves[0].ID
	deliver := func(id cluster.ParcelID, key, want string) {
		t.Helper()
		if reply := target.pipeline([]string{"CLUSTER", "IMPORT", id.String(), key, "0", payload})[0]; !matches(reply, want) {
			t.Fatalf("the parcel %s got %s; want %s", id, reply, want)
		}
	}
	deliver(cluster.ParcelID{Move: move, Number: 2}, "{b}1", "OK")
	target.expect("ASKING", "OK", "SET {b}1 new GET", `"old"`)
	deliver(cluster.ParcelID{Move: move, Number: 2}, "{b}1", "OK")
	deliver(cluster.ParcelID{Move: move, Number: 1}, "{b}1", "OK")
	deliver(cluster.ParcelID{Move: move + 1, Number: 3}, "{b}1", "-TRYAGAIN ...")
	deliver(cluster.ParcelID{Move: move, Number: 3}, "c", crossSlot)
	target.expect("ASKING", "OK", "GET {b}1", `"new"`, "DBSIZE", "1")
}
