package replicatest

import "testing"

func (s *server) awaitNoFailover() {
	s.t.Helper()
	s.awaitInfo("master_failover_state", "no-failover")
}

func TestFailoverLosesNoAcknowledgedWrite(t *testing.T) {
	t.Parallel()
	primary := start(t)
	replica, bystander := startReplica(t, primary.Addr()), startReplica(t, primary.Addr())
	first := primary
	load := startLoad(t, primary, replica)
	for range 5 {
		load.proceed()
		primary.awaitInfo("slave0", "online")
		primary.await("OK", "FAILOVER TO 127.0.0.1", replica.Port)
		primary.awaitNoFailover()
		primary, replica = replica, primary
		primary.expect(`["master" …`, "ROLE")
		replica.awaitLink()
	}
	load.proceed()
	load.expectKept(primary)
	primary.expectMirrored(replica, bystander)
	first.expectCopies(2)
	primary.expectCopies(0)
}

// stalledPair returns a primary that has a write which its stopped replica lacks.
func stalledPair(t *testing.T) (primary, replica *server) {
	primary = start(t)
	replica = startReplica(t, primary.Addr())
	primary.catchUp(replica)
	primary.expect("1", "WAIT 1 0")
	replica.freeze()
	primary.expect("OK", "SET late write")
	return primary, replica
}

func TestFailoverTimesOut(t *testing.T) {
	t.Parallel()
	primary, replica := stalledPair(t)
	primary.expect("OK", "FAILOVER TIMEOUT 50")
	primary.awaitNoFailover()
	primary.expect("OK", "SET still primary")
	replica.thaw()
	primary.expectMirrored(replica)
	primary.expectCopies(1)
}

func TestFailoverIsAborted(t *testing.T) {
	t.Parallel()
	primary, replica := stalledPair(t)
	primary.expect("OK", "FAILOVER")
	primary.awaitInfo("master_failover_state", "waiting-for-sync")
	primary.expect("-ERR FAILOVER already in progress.", "FAILOVER")
	primary.expect("-ERR REPLICAOF not allowed while failing over.", "REPLICAOF NO ONE")
	primary.expect(`"write"`, "GET late")
	writer := primary.another()
	writer.send("SET held back")
	primary.awaitInfo("blocked_clients", "1")
	primary.expect("OK", "FAILOVER ABORT")
	writer.expectNext("OK")

	// This time it has stepped down already.
	primary.expect("OK", "FAILOVER TO 127.0.0.1", replica.Port, "FORCE", "TIMEOUT", 1)
	primary.awaitInfo("master_failover_state", "failover-in-progress")
	primary.expect("OK", "FAILOVER ABORT")
	primary.expect("OK", "SET still primary")
	replica.thaw()
	primary.expectMirrored(replica)
}

func TestForcedFailoverDropsWhatTheReplicaLacks(t *testing.T) {
	t.Parallel()
	primary := start(t)
	link := startProxy(t, primary.Addr())
	replica := startReplica(t, link.addr)
	primary.catchUp(replica)
	primary.expect("1", "WAIT 1 0")
	link.hold()
	primary.expect("OK", "SET late write")
	blocked := primary.another()
	blocked.send("BLPOP queue 0")
	primary.awaitInfo("blocked_clients", "1")

	primary.expect("OK", "FAILOVER TO 127.0.0.1", replica.Port, "FORCE", "TIMEOUT", 20)
	blocked.expectNext("-UNBLOCKED force unblock from blocking operation, instance state changed (master -> replica?)")
	primary.awaitNoFailover()
	replica.expectMirrored(primary)
	primary.expect("nil", "GET late")
}

func TestFailoverAndClientPauseDoNotEndEachOther(t *testing.T) {
	t.Parallel()
	primary, _ := stalledPair(t)
	primary.expect("OK", "FAILOVER")
	primary.expect("OK", "CLIENT UNPAUSE")
	writer := primary.another()
	writer.send("SET held back")
	primary.awaitInfo("blocked_clients", "1")

	primary.expect("OK", "CLIENT UNPAUSE")
	primary.expect("OK", "CLIENT PAUSE 1000000 WRITE")
	primary.expect("OK", "FAILOVER ABORT")
	primary.awaitInfo("blocked_clients", "1")
	primary.expect("nil", "GET held")
	primary.expect("OK", "CLIENT UNPAUSE")
	writer.expectNext("OK")
}
