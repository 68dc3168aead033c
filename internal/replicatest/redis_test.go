package replicatest

import (
	"strconv"
	"strings"
	"testing"

	"pmkv/internal/testenv"
)

func TestRedisAsThePrimary(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]func(*testing.T, *server){
		"whole transactions": expectWholeAfterKills,
		"interrupted copy":   expectOldDataUntilCopied,
		"clients":            expectClientsToHear,
		"expiry":             expectExpiryToFollow,
		"passwords":          expectLinkToLogIn,
		"cold data":          expectColdDataToFollow,
		"full replica":       expectFullReplicaToWait,
		"tools":              expectToolsToWork,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, startRedis(t, "--repl-backlog-size", "64mb", "--rdbcompression", "no"))
		})
	}
}

func TestRedisReplicaAsThePrimary(t *testing.T) {
	t.Parallel()
	first := startRedis(t)
	second := startRedis(t, "--replicaof", "127.0.0.1", strconv.Itoa(first.Port))
	second.awaitLink()
	// A replica passes its stream on as it is, so only the dump tells which database is selected.
	first.do("SELECT 5")
	second.do("SELECT 5")
	first.catchUp(second)
	pmkv := startReplica(t, second.Addr())
	pmkv.do("SELECT 5")
	first.catchUp(pmkv)
	pmkv.restart()
	pmkv.do("SELECT 5")
	first.catchUp(pmkv)

	second.expect("OK", "REPLICAOF NO ONE")
	second.catchUp(pmkv)
	pmkv.restart()
	pmkv.do("SELECT 5")
	second.catchUp(pmkv)
	second.expectCopies(1)
}

func TestOwnWritesRuleOutResumingFromRedis(t *testing.T) {
	t.Parallel()
	redis := startRedis(t)
	pmkv := startReplica(t, redis.Addr())
	redis.catchUp(pmkv)
	pmkv.expect("OK", "REPLICAOF NO ONE")
	pmkv.expect("OK", "SET own write")
	pmkv.restart()
	redis.expectMirrored(pmkv)
	redis.expectCopies(2)
}

func TestPmkvsLimitOnStringsDoesNotBindRedis(t *testing.T) {
	t.Parallel()
	redis := startRedis(t)
	pmkv := startReplica(t, redis.Addr(), "--proto-max-bulk-len", "1mb")
	redis.do("SETRANGE sparse 2000000 end")
	redis.do("SET dense", strings.Repeat("x", 6<<20))
	redis.expectMirrored(pmkv)
}

// Short commands can write far more than their own size, and more than fits at once.
func TestBacklogOfRedisLargerThanTheStoreIsWorkedOff(t *testing.T) {
	t.Parallel()
	redis := startRedis(t)
	link := startProxy(t, redis.Addr())
	pmkv := startReplica(t, link.addr, "--segment-size", "256kb", "--capacity", "4mb")
	redis.fill("key", 1, 30_000)
	redis.catchUp(pmkv)
	link.hold()
	for range 400 {
		redis.expect("1", "COPY key0 copy REPLACE")
	}
	link.release()
	redis.expectMirrored(pmkv)
	if strings.Contains(pmkv.Log(), "WARN") {
		t.Error("the link broke")
	}
}

func TestLinkHaltsAtWhatPmkvCannotHold(t *testing.T) {
	t.Parallel()
	const redis8, valkey = "PMKV_TEST_REDIS8", "PMKV_TEST_VALKEY"
	for _, test := range []struct {
		name, variable, writes string
		inStream, inDump       string // what the error says; inDump is empty if a full copy works
	}{
		{"field expiry", redis8, "HSET key f v; HEXPIRE key 9000 FIELDS 1 f", "fields of a hash cannot expire", "expiry of the hash field"},
		{"field expiry in Valkey", valkey, "HSETEX key EX 9000 FIELDS 1 f v", "fields of a hash cannot expire", "expiry of the hash field"},
		{"module", redis8, "VADD key VALUES 2 1 1 element", `"VADD"`, "module type vectorset"},
		{"array", redis8, "ARSET key 0 v", `"ARSET"`, "an array"},
		{"idempotent producer", redis8, "XADD key IDMP producer 1 * f v", "idempotent", "idempotent"},
		{
			"entry given back", redis8, "XADD key 1 f v; XGROUP CREATE key g 0; XREADGROUP GROUP g c STREAMS key >; XNACK key g FAIL IDS 1 1",
			`"XNACK"`, "XNACK",
		},
		{
			"trim by blocks", redis8, "XADD key 1 f v; XADD key 2 f v; XADD key 3 f v; XGROUP CREATE key g 0; " +
				"XREADGROUP GROUP g c STREAMS key >; XACK key g 3; XTRIM key MAXLEN 2 ACKED", "ACKED", "",
		},
		{"polygon", valkey, "GEOADD map 1 1 place; GEOSEARCHSTORE key map BYPOLYGON 3 0 0 3 0 0 3", `"GEOSEARCHSTORE"`, ""},
		{"database", valkey, "SELECT 16; SET key v; SELECT 0", `database "16"`, "more than 16 databases"},
		{"long key", valkey, "SET " + strings.Repeat("k", 2<<20) + " v", "too long", "too long"},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			program := testenv.Named(t, test.variable, "a newer Redis or Valkey")
			primary := connect(t, testenv.StartPeer(t, program, append([]string{"--databases", "17"}, eager...)...))
			link := startProxy(t, primary.Addr())
			pmkv := startReplica(t, link.addr)
			primary.catchUp(pmkv)
			link.hold() // so that it all comes at once
			primary.do("SET earlier write")
			for line := range strings.SplitSeq(test.writes, "; ") {
				if reply := primary.do(line); reply[0] == '-' {
					t.Fatalf("%s: %s", line, reply)
				}
			}
			primary.do("SET later write")
			link.release()
			expectHalted := func(reason string) {
				pmkv.awaitInfo("master_link_error", reason)
				pmkv.awaitInfo("master_link_error", "repeat REPLICAOF")
				pmkv.awaitInfo("master_link_status", "down")
				pmkv.expect(`["write" nil]`, "MGET earlier later")
				if !strings.Contains(pmkv.Log(), "level=ERROR") {
					t.Error("the log has no error")
				}
			}
			expectHalted(test.inStream)

			if pmkv.follow(link.port); test.inDump != "" {
				expectHalted(test.inDump)
				primary.do("FLUSHALL")
				pmkv.follow(link.port)
			}
			primary.catchUp(pmkv)
			pmkv.expect(primary.do("DBSIZE"), "DBSIZE")
		})
	}
}
