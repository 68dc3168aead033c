package replicatest

import (
	"path/filepath"
	"testing"
)

func TestFullCopyUnderLoad(t *testing.T) {
	t.Parallel()
	for name, flags := range map[string][2][]string{
		"to more shards":  {{"--shards", "1", "--index", "hopscotch"}, {"--shards", "3", "--index", "hotring"}},
		"to ordered keys": {{"--shards", "3"}, {"--shards", "1", "--ordered-keys", "yes"}},
		"from memory":     {{"--backend", "memory"}, {"--transport", "portable"}},
		"to memory":       {{"--transport", "portable"}, {"--backend", "memory"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			primary := start(t, flags[0]...)
			primary.fill("key", 5000, 200)
			load := startLoad(t, primary)
			load.proceed()
			replica := startReplica(t, primary.Addr(), flags[1]...)
			load.proceed()
			load.stop()
			primary.expectMirrored(replica)
			primary.expectCopies(1)
		})
	}
}

func TestReplicaThatIsBehindResumes(t *testing.T) {
	t.Parallel()
	for name, mishap := range map[string]func(primary, replica *server){
		"the link breaks":       func(_, _ *server) {},
		"the replica is killed": func(_, replica *server) { replica.restart() },
		"the primary is killed": func(primary, _ *server) { primary.restart() },
		"the replica restarts":  func(_, replica *server) { replica.Stop(); replica.restart() },
		"the primary restarts":  func(primary, _ *server) { primary.Stop(); primary.restart() },
		"both are killed twice": func(primary, replica *server) {
			for range 2 {
				primary.restart()
				replica.restart()
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			primary := start(t)
			link := startProxy(t, primary.Addr())
			replica := startReplica(t, link.addr)
			load := startLoad(t, primary)
			load.proceed()
			primary.catchUp(replica)

			link.hold()
			load.proceed()
			firstRun := primary.PID()
			mishap(primary, replica)
			load.proceed()
			link.cut()
			link.release()
			load.proceed()
			load.expectKept(primary)
			primary.expectMirrored(replica)
			primary.expectCopies(map[bool]int{true: 1}[primary.PID() == firstRun])
			if primary.number("sync_partial_ok") == 0 {
				t.Error("sync_partial_ok is 0")
			}
		})
	}
}

func TestKilledReplicaHoldsWholeTransactions(t *testing.T) {
	t.Parallel()
	expectWholeAfterKills(t, start(t, "--shards", "2"))
}

func expectWholeAfterKills(t *testing.T, primary *server) {
	replica, nowhere := startReplica(t, primary.Addr()), silentAddress(t)
	load := startLoad(t, primary)
	for range 6 {
		load.proceed()
		seen := replica.expectWhole()
		replica.restart("--replicaof", nowhere) // so that it stays as it was found
		for writer, count := range replica.expectWhole() {
			if count < seen[writer] {
				t.Fatalf("a client saw %d of writer %d's transactions, and %d are left", seen[writer], writer, count)
			}
		}
		replica.follow(primary.Port)
		replica.awaitLink()
	}
	load.stop()
	primary.expectMirrored(replica)
	primary.expectCopies(1)
}

func TestInterruptedCopyLeavesTheOldData(t *testing.T) {
	t.Parallel()
	expectOldDataUntilCopied(t, start(t))
}

func expectOldDataUntilCopied(t *testing.T, primary *server) {
	replica := start(t)
	primary.fill("new", 3000, 1000)
	replica.fill("old", 100, 100)
	old := replica.contents()
	link := startProxy(t, primary.Addr())
	link.allow(1 << 20)
	replica.follow(link.port)
	eventually(t, "a third is copied", link.holding)
	replica.awaitInfo("master_sync_in_progress", "1")
	during := replica.contents()
	if replica.restart(); during != old || replica.contents() != old {
		t.Fatalf("the replica held %s, during the copy %s, and after a kill %s", old, during, replica.contents())
	}
	replica.expect("OK", "SET writable yes")

	link.cut()
	link.release()
	replica.follow(link.port)
	primary.expectMirrored(replica)
}

func TestSilentLinkTimesOut(t *testing.T) {
	t.Parallel()
	primary := start(t, "--repl-timeout", "1")
	link := startProxy(t, primary.Addr())
	replica := startReplica(t, link.addr, "--repl-timeout", "1")
	link.hold()
	replica.awaitInfo("master_link_error", "timeout")
	link.release()
	primary.expectMirrored(replica)

	replica.freeze()
	primary.awaitInfo("connected_slaves", "0")
	replica.thaw()
	primary.expectMirrored(replica)
}

func TestBacklogGoesAfterItsTTL(t *testing.T) {
	t.Parallel()
	primary := start(t, "--repl-backlog-ttl", "1")
	replica := startReplica(t, primary.Addr())
	primary.catchUp(replica)
	replica.Stop()
	primary.awaitInfo("repl_backlog_active", "0")
	if paths, _ := filepath.Glob(filepath.Join(primary.Dir, "pmkv.backlog", "*")); len(paths) > 0 {
		t.Errorf("%s are left", paths)
	}
	primary.expect("OK", "SET unrecorded write")
	replica.restart()
	primary.expectMirrored(replica)
	primary.expectCopies(2)
}
