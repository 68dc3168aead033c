package replicatest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pmkv/internal/testenv"
)

func TestConfigRewriteKeepsTheRole(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "pmkv.conf")
	must(t, os.WriteFile(file, nil, 0o600))
	primary, replica := start(t), start(t, file)
	replica.follow(primary.Port)
	primary.catchUp(replica)
	replica.expect("OK", "CONFIG REWRITE")
	replica.restart()
	primary.expectMirrored(replica)
	primary.expectCopies(1)

	replica.expect("OK", "REPLICAOF NO ONE")
	replica.expect(`["replicaof" ""]`, "CONFIG GET replicaof")
	replica.expect("OK", "CONFIG REWRITE")
	replica.restart()
	replica.expect("OK", "SET writable yes")
}

func TestToolsOnAReplicasFolder(t *testing.T) {
	t.Parallel()
	expectToolsToWork(t, start(t))
}

func expectToolsToWork(t *testing.T, primary *server) {
	pmkv := func(args ...string) string { return testenv.Output(t, testenv.Binary(t), args...) }
	replica := startReplica(t, primary.Addr())
	primary.fill("key", 100, 100)
	primary.catchUp(replica)
	exported := primary.contents()
	replica.Stop()

	// Reading costs the replica nothing.
	dump, salvaged := filepath.Join(t.TempDir(), "dump.rdb"), filepath.Join(t.TempDir(), "salvaged")
	pmkv("check", "--dir", replica.Dir)
	pmkv("check", "--dir", replica.Dir, "--salvage", salvaged)
	pmkv("export", dump, "--dir", replica.Dir)
	primary.fill("more", 100, 100)
	replica.restart()
	primary.expectMirrored(replica)
	primary.expectCopies(1)

	// Other data must not pass for the primary's.
	replica.Stop()
	pmkv("import", dump, "--dir", replica.Dir, "--replace")
	replica.restart("--replicaof", silentAddress(t))
	if got := replica.contents(); got != exported {
		t.Errorf("%s was exported, and %s imported", exported, got)
	}
	replica.restart()
	primary.expectMirrored(replica)
	primary.expectCopies(2)

	// Nor must a salvaged store, which may lack any part.
	replica.restart("--dir", salvaged)
	primary.expectMirrored(replica)
	primary.expectCopies(3)
}

func TestImportIntoAPrimaryReachesItsReplica(t *testing.T) {
	t.Parallel()
	primary := start(t)
	replica := startReplica(t, primary.Addr())
	primary.fill("saved", 10, 10)
	primary.expect("OK", "SAVE")
	primary.fill("later", 10, 10)
	primary.catchUp(replica)
	primary.Stop()
	testenv.Output(t, testenv.Binary(t), "import", filepath.Join(primary.Dir, "dump.rdb"), "--dir", primary.Dir, "--replace")
	primary.restart()
	primary.expectMirrored(replica)
	if keys := replica.do("KEYS *"); strings.Contains(keys, "later") {
		t.Errorf("the replica has %s", keys)
	}
}

func TestExportFromAKilledPrimaryKeepsItsReplicaRight(t *testing.T) {
	t.Parallel()
	primary := start(t)
	replica := startReplica(t, primary.Addr())
	primary.do("SET brief value PX 50")
	primary.catchUp(replica)
	primary.Kill()
	replica.await("0", "EXISTS brief")
	testenv.Output(t, testenv.Binary(t), "export", filepath.Join(t.TempDir(), "dump.rdb"), "--dir", primary.Dir)
	primary.restart()
	primary.expectMirrored(replica)
	replica.await("1", "DBSIZE")
}
