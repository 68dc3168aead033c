package replicatest

import (
	"fmt"
	"testing"
)

func TestChainOfReplicas(t *testing.T) {
	t.Parallel()
	primary := start(t)
	load := startLoad(t, primary)
	middle := startReplica(t, primary.Addr())
	last := startReplica(t, middle.Addr())
	load.proceed()
	middle.restart()
	load.proceed()
	load.stop()
	primary.expectMirrored(middle, last)
	middle.expectCopies(0)

	last.expect(`["subscribe" "news" 1]`, "SUBSCRIBE news")
	primary.expect("0", "PUBLISH news hello")
	last.expectNext(`["message" "news" "hello"]`)
	last.client = last.another()

	// When the middle takes other data, so must the last.
	stranger := start(t)
	stranger.fill("other", 100, 10)
	middle.follow(stranger.Port)
	stranger.expectMirrored(middle, last)
}

func TestSiblingResumesFromThePromotedReplica(t *testing.T) {
	t.Parallel()
	primary := start(t)
	link := startProxy(t, primary.Addr())
	heir, sibling := startReplica(t, primary.Addr()), startReplica(t, link.addr)
	load := startLoad(t, primary)
	load.proceed()
	link.hold()
	load.proceed()
	primary.catchUp(heir)
	primary.Kill()
	load.stop()

	heir.expect("OK", "REPLICAOF NO ONE")
	load = startLoad(t, heir)
	load.proceed()
	sibling.follow(heir.Port)
	load.stop()
	heir.expectMirrored(sibling)
	heir.expectCopies(0)
}

func TestDivergedServerGetsAFullCopy(t *testing.T) {
	t.Parallel()
	// The old primary may be behind the new one, level with it or ahead.
	for _, lostWrites := range []int{1, 2, 3, 4, 10} {
		t.Run(fmt.Sprint(lostWrites), func(t *testing.T) {
			t.Parallel()
			old := start(t)
			heir := startReplica(t, old.Addr())
			old.catchUp(heir)
			heir.expect("OK", "REPLICAOF NO ONE")
			heir.expect("OK", "SET kept 1")
			for range lostWrites {
				old.do("RPUSH lost write")
			}
			old.follow(heir.Port)
			heir.expectMirrored(old)
			heir.expectCopies(1)
		})
	}
}

func TestPrimaryThatLostItsDataIsNotResumed(t *testing.T) {
	t.Parallel()
	primary := start(t, "--backend", "memory")
	replica := startReplica(t, primary.Addr())
	primary.fill("key", 10, 10)
	primary.catchUp(replica)
	primary.restart()
	primary.expectMirrored(replica)
	replica.expect("1", "DBSIZE")
}

func TestServerCannotFollowItself(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.expect("OK", "SET key value")
	s.follow(s.Port)
	s.awaitInfo("master_link_error", "NOMASTERLINK")
	s.expect("OK", "REPLICAOF NO ONE")

	// Nor once it has a history to offer.
	s.catchUp(startReplica(t, s.Addr()))
	s.follow(s.Port)
	s.awaitInfo("master_link_error", "NOMASTERLINK")
	s.expect("OK", "REPLICAOF NO ONE")
	s.expect(`"value"`, "GETSET key other")
}
