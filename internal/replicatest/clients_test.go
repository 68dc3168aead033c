package replicatest

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"
)

func TestClientsOfAReplicaHearOfWrites(t *testing.T) {
	t.Parallel()
	expectClientsToHear(t, start(t))
}

func expectClientsToHear(t *testing.T, primary *server) {
	replica := startReplica(t, primary.Addr(), "--notify-keyspace-events", "Ex")
	watcher, reader, cacher, subscriber := replica.another(), replica.another(), replica.another(), replica.another()
	watcher.expect("OK", "WATCH watched")
	reader.send("XREAD BLOCK 0 STREAMS log $")
	replica.awaitInfo("blocked_clients", "1")
	cacher.do("HELLO 3")
	cacher.expect("OK", "CLIENT TRACKING ON")
	cacher.expect("nil", "GET cached")
	subscriber.do("SUBSCRIBE news")
	subscriber.do("SSUBSCRIBE shard")

	primary.do("MSET watched 1 cached 1")
	primary.do("XADD log 1-1 f v")
	primary.do("PUBLISH news first")
	primary.do("EVAL", "redis.call('spublish', 'shard', 'second')", 0)
	reader.expectNext(`[["log" [["1-1" ["f" "v"]]]]]`)
	cacher.expectNext(`>["invalidate" ["cached"]]`)
	subscriber.expectNext(`["message" "news" "first"]`)
	subscriber.expectNext(`["smessage" "shard" "second"]`)
	watcher.do("MULTI")
	watcher.expect("nil-array", "EXEC")

	replica.expect("1", "PUBLISH news local")
	subscriber.expectNext(`["message" "news" "local"]`)
	primary.do("FLUSHALL")
	cacher.expectNext(`>["invalidate" nil]`)

	// A full copy changes every key.
	stranger := start(t)
	stranger.do("XADD log 2-2 f v")
	stranger.do("SET watched 2")
	watcher.expect("OK", "WATCH watched")
	cacher.expect("nil", "GET watched")
	reader.send("XREAD BLOCK 0 STREAMS log $")
	replica.awaitInfo("blocked_clients", "1")
	replica.follow(stranger.Port)
	cacher.expectNext(`>["invalidate" nil]`)
	if got := reader.receive().String(); got != `[["log" [["2-2" ["f" "v"]]]]]` && !strings.HasPrefix(got, "-UNBLOCKED") {
		t.Errorf("XREAD gave %s", got)
	}
	watcher.do("MULTI")
	watcher.expect("nil-array", "EXEC")
}

func TestOnlyThePrimaryExpiresKeys(t *testing.T) {
	t.Parallel()
	expectExpiryToFollow(t, start(t))
}

// expectExpiryToFollow has keys' time come while the writes that save them are held up.
func expectExpiryToFollow(t *testing.T, primary *server) {
	const life = 700 * time.Millisecond
	link := startProxy(t, primary.Addr())
	deadline := time.Now().Add(life).UnixMilli()
	create := func(prefix string) {
		primary.expect("nil", "EVAL", `local p = ARGV[1]
			redis.call('set', p .. 'saved', 1) redis.call('set', p .. 'doomed', 1)
			for i = 1, 300 do redis.call('hset', p .. 'hash', i, i) end
			for _, key in ipairs{'saved', 'doomed', 'hash'} do redis.call('pexpireat', p .. key, ARGV[2]) end`, 0, prefix, deadline)
	}
	create("copied:")
	replica := startReplica(t, link.addr)
	create("sent:")
	primary.catchUp(replica)
	link.hold()
	create("late:")
	// On a slow machine these come too late. The replica must agree either way.
	for _, prefix := range []string{"copied:", "sent:", "late:"} {
		primary.do("INCR", prefix+"saved")
		primary.do("PERSIST", prefix+"saved")
		primary.do("EXPIRE", prefix+"hash", 100_000)
	}
	replica.await("0", "EXISTS copied:saved sent:saved sent:hash sent:doomed")
	replica.expect(`["mark"]`, "KEYS *")
	replica.expect(`["0" ["mark"]]`, "SCAN 0 COUNT 1000")
	if got := replica.do("RANDOMKEY"); got != `"mark"` && got != "nil" {
		t.Errorf("RANDOMKEY gave %s", got)
	}
	primary.await("0", "EXISTS copied:doomed sent:doomed late:doomed")
	primary.expect("1", "INCR sent:doomed")

	// Neither a full copy nor a restart may drop what is only hidden.
	second := startReplica(t, replica.Addr())
	replica.Stop()
	replica.restart()
	link.cut()
	link.release()
	primary.expectMirrored(replica, second)
	primary.expectCopies(1)
	replica.await(primary.do("DBSIZE"), "DBSIZE")

	// Once promoted, it is its own judge.
	primary.do("SET brief 1 PX 100")
	primary.catchUp(replica)
	replica.expect("OK", "REPLICAOF NO ONE")
	primary.await("0", "EXISTS brief")
	replica.await(primary.do("DBSIZE"), "DBSIZE")
}

func TestWaitCountsReplicas(t *testing.T) {
	t.Parallel()
	primary := start(t)
	primary.expect("0", "WAIT 1 1")
	link := startProxy(t, primary.Addr())
	near, far := startReplica(t, primary.Addr()), startReplica(t, link.addr)
	primary.expect("OK", "SET key 1")
	primary.expect("2", "WAIT 2 0")
	primary.expect("[1 2]", "WAITAOF 1 2 0")

	link.hold()
	primary.expect("OK", "SET key 2")
	primary.expect("1", "WAIT 1 0")
	primary.expect("1", "WAIT 2 20")
	primary.expect("[1 1]", "WAITAOF 0 2 20")
	primary.send("WAIT 2 0")
	link.release()
	primary.expectNext("2")

	// What was counted is durable.
	primary.Kill()
	for _, replica := range []*server{near, far} {
		replica.restart()
		replica.expect(`"2"`, "GET key")
	}
}

func TestMinReplicasToWrite(t *testing.T) {
	t.Parallel()
	const refusal = "-NOREPLICAS Not enough good replicas to write."
	primary := start(t, "--min-replicas-to-write", "1")
	primary.expect(refusal, "SET key 1")
	replica := startReplica(t, primary.Addr())
	primary.await("OK", "SET key 1")
	primary.awaitInfo("min_slaves_good_slaves", "1")
	replica.Kill()
	primary.await(refusal, "SET key 1")
	primary.expect(`"1"`, "GET key")
	primary.expect("OK", "CONFIG SET min-replicas-max-lag 0")
	primary.expect("OK", "SET key 2")
}

func TestBothEndsDescribeTheLink(t *testing.T) {
	t.Parallel()
	primary := start(t)
	primary.expect(`["master" 0 []]`, "ROLE")
	replica := startReplica(t, primary.Addr())
	primary.do("SET key value")
	primary.expect("1", "WAIT 1 0")
	offset := primary.number("master_repl_offset")
	primary.expect(fmt.Sprintf(`["master" %d [["127.0.0.1" "%d" "%[1]d"]]]`, offset, replica.Port), "ROLE")
	replica.expect(fmt.Sprintf(`["slave" "127.0.0.1" %d "connected" %d]`, primary.Port, offset), "ROLE")
	primary.awaitInfo("slave0", fmt.Sprintf("ip=127.0.0.1,port=%d,state=online,offset=%d,lag=", replica.Port, offset))
	replica.awaitInfo("master_replid", primary.info("master_replid"))
	replica.expect(fmt.Sprintf(`["replicaof" "127.0.0.1 %d"]`, primary.Port), "CONFIG GET replicaof")

	if list := primary.text("CLIENT LIST TYPE replica"); !regexp.MustCompile(`^id=.* flags=S .*\n$`).MatchString(list) {
		t.Errorf("the primary lists its replicas as %q", list)
	}
	if list := replica.text("CLIENT LIST TYPE master"); !regexp.MustCompile(`^id=.* flags=M .*\n$`).MatchString(list) {
		t.Errorf("the replica lists its primary as %q", list)
	}
	primary.expect("1", "CLIENT KILL TYPE replica")
	primary.awaitInfo("sync_partial_ok", "1")
	primary.catchUp(replica)
	replica.expect("1", "CLIENT KILL TYPE master")
	primary.awaitInfo("sync_partial_ok", "2")
	primary.expectMirrored(replica)
	primary.expectCopies(1)

	announcer := startReplica(t, replica.Addr(), "--replica-announce-ip", "replica.example", "--replica-announce-port", "7")
	primary.catchUp(announcer)
	replica.awaitInfo("slave0", "ip=replica.example,port=7,")
}
