package difftest

import (
	"slices"
	"testing"

	"pmkv/internal/testenv"
)

var newerWords = vocabulary{
	"string": numbered("strings:", keysPerFamily), "bits": numbered("bitmaps:", keysPerFamily),
	"hash": numbered("hashes:", keysPerFamily), "zset": mostly(numbered("zsets:", keysPerFamily), oneOf("zsets:plain")),
	"field": numbered("f", 8), "short": oneOf("a", "b", "7"), "rule": oneOf("KEEPREF", "DELREF", "ACKED"),
	"id": numbered(streamStart+"-", 12), "group": oneOf("g", "g2"),
}

const newerExpiry = "[EX <seconds>|PX <millis>|EXAT <unixtime>|PXAT <unixms>|KEEPTTL]"

// These are the writes that came after Redis 7.2 and leave data that it could hold.
var (
	sharedNewerForms = []form{
		{syntax: "SET <string> <short> ; SET <string> <short> IFEQ <short> [GET] " + newerExpiry},
		{syntax: "MSETEX 2 (<string> <value>){2,2} [NX|XX] " + newerExpiry},
		{syntax: "HSETEX <hash> [FNX|FXX] [KEEPTTL|PXAT 1] FIELDS 2 (<field> <value>){2,2}"},
		{syntax: "(HGETDEL <hash>|HGETEX <hash> (PERSIST|PXAT 1)|HPERSIST <hash>|HPEXPIREAT <hash> 1) FIELDS #<field>..."},
	}
	valkeyWrites = &family{name: "newer", words: newerWords, forms: append([]form{
		{syntax: "DELIFEQ <string> <short>"},
		{syntax: "HSETEX <hash> (NX|XX) FIELDS 1 <field> <value>"},
	}, sharedNewerForms...)}
	redis8Writes = &family{name: "newer", words: newerWords, forms: append([]form{
		{syntax: "SET <string> <short> (IFNE <short>|IFDNE 0123456789abcdef) [GET] " + newerExpiry},
		{syntax: "DELEX <string> [(IFEQ|IFNE) <short>]"},
		{syntax: "INCREX <string> [BYINT <int>|BYFLOAT 0.1] [EX <seconds>|PERSIST]"},
		{syntax: "HSETEX <hash> FIELDS 1 <field> <value> (FNX|KEEPTTL)"},
		{syntax: "BITOP (DIFF|DIFF1|ANDOR|ONE) <key> <bits>{1,4}", weight: 2},
		{syntax: "(ZUNIONSTORE|ZINTERSTORE) <key> 2 <zset>{2,2} [WEIGHTS <int>{2,2}] AGGREGATE COUNT", weight: 2},
	}, sharedNewerForms...)}
	// Each form starts a stream over, and leaves it for the comparison.
	redis8Streams = &family{name: "newer-streams", words: newerWords, forms: []form{{
		syntax: "DEL <key> ; (" + streamAdd + " ;){12,12} (XGROUP CREATE <key> <group> 0 ;){0,3} " +
			"(XREADGROUP GROUP <group> (ann|bob) COUNT (2|5|9) [CLAIM 0] STREAMS <key> > ;){1,4} [XACK <key> <group> <id>... ;] " +
			"(XDELEX <key> [<rule>] IDS #(" + streamStart + "-11 <id>...)|XACKDEL <key> <group> [<rule>] IDS #<id>...|" +
			"XTRIM <key> (MINID <id> <rule>|MAXLEN (0|4) (KEEPREF|DELREF)|MAXLEN (0|1) ACKED)|XADD <key> <rule> MINID <id> * f v)",
	}}}
)

func TestPmkvFollowsRedis(t *testing.T) {
	t.Parallel()
	for _, primary := range []struct {
		name, variable string
		newer          []*family
	}{
		{"Redis 7.2", "", nil},
		{"Redis 8", "PMKV_TEST_REDIS8", []*family{redis8Writes, redis8Writes}},
		{"Valkey", "PMKV_TEST_VALKEY", []*family{valkeyWrites}},
	} {
		for sync, diskless := range map[string]string{"diskless": "yes", "from a file": "no"} {
			t.Run(primary.name+"/"+sync, func(t *testing.T) {
				t.Parallel()
				flags := []string{"--repl-diskless-sync", diskless, "--repl-diskless-sync-delay", "0", "--repl-backlog-size", "256mb"}
				if primary.variable == "" {
					moveOver(newFollower(t, testenv.StartRedis(t, flags...), testenv.StartPmkv(t)))
					return
				}
				server := testenv.StartPeer(t, testenv.Named(t, primary.variable, primary.name), flags...)
				moveOver(newFollower(t, server, testenv.StartPmkv(t), primary.newer...))
			})
		}
	}
}

// moveOver takes a user's way from a Redis to pmkv, with some mishaps.
func moveOver(f *follower) {
	f.copyUnderWrites()

	second := newFollower(f.t, f.pmkv.Server, testenv.StartPmkv(f.t))
	second.verbatim = true
	second.follow()
	f.redis.do("FLUSHALL")
	f.write(*replicatedForms / 2)
	f.redis.do("CLIENT", "KILL", "TYPE", "replica")
	f.write(*replicatedForms / 2)
	f.restartReplica()
	f.write(*replicatedForms / 2)
	f.catchUp()
	f.expectSyncs(1)
	if got := f.redis.do("WAIT", "1", "0").String() + f.redis.do("WAITAOF", "0", "1", "0").String(); got != "1[0 1]" {
		f.fail("WAIT and WAITAOF gave %s", got)
	}
	f.compareAll()

	f.pmkv.do("REPLICAOF", "NO", "ONE")
	f.check([]string{"SET", "written", "after the move"}, exactly)
	f.pmkv.Restart()
	f.pmkv = f.connect(f.pmkv.Server)
	f.check([]string{"SET", "written", "after a restart"}, exactly)
	f.compareAll()

	second.redis = f.pmkv
	second.catchUp()
	second.compareAll()
}

func TestPmkvFollowsTheStreamsOfRedis8(t *testing.T) {
	t.Parallel()
	program := testenv.Named(t, "PMKV_TEST_REDIS8", "Redis 8")
	f := newFollower(t, testenv.StartPeer(t, program, "--repl-diskless-sync", "no", "--stream-node-max-entries", "5"), testenv.StartPmkv(t))
	f.follow()
	f.catchUp()
	for i := range *replicatedForms / 4 {
		for _, args := range f.g.on(redis8Streams, redis8Streams.key(i)).commands(redis8Streams.forms[0].syntax) {
			f.send(args)
		}
	}
	f.catchUp()
	f.compareAll()
}

// What a Redis does not tell its replicas of a group, pmkv must lack in the same way as they do.
func TestGroupsEndAsOnAReplicaOfRedis(t *testing.T) {
	t.Parallel()
	primary := testenv.StartRedis(t, "--repl-diskless-sync", "no")
	ours, theirs := newFollower(t, primary, testenv.StartPmkv(t)), newFollower(t, primary, testenv.StartRedis(t))
	ours.sources = slices.DeleteFunc(ours.sources, func(source *family) bool { return source.stores != "stream" })
	for _, f := range []*follower{ours, theirs} {
		f.follow()
		f.catchUp()
	}
	replicas := &pair{t: t, protocol: "2", pmkv: ours.pmkv, redis: theirs.pmkv}
	for range 10 {
		ours.write(*replicatedForms / 5)
		theirs.catchUp()
		ours.until("both have caught up", func() bool { return ours.pmkv.do("GET", "mark").String() == theirs.pmkv.do("GET", "mark").String() })
		replicas.compareData(ours.g)
	}
}
