package difftest

import (
	"flag"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"pmkv/internal/testenv"
	"pmkv/proto"
)

var replicatedForms = flag.Int("forms", 1000, "forms for each stage of a test of replication")

// briefLives has the writes that the other families leave out, as they owe
// something to the clock or leave little to compare.
var briefLives = &family{
	name: "brief",
	words: vocabulary{
		"moment": integer(1, 40),
		"mover": oneOf("local v = redis.call('spop', KEYS[1]) return redis.call('rpush', KEYS[2], v or redis.call('time')[2])",
			"redis.call('select', 3) redis.call('incr', 'runs') return redis.call('pexpire', KEYS[1], 5)"),
	},
	forms: []form{
		{syntax: "SET <key> <int> PX <moment>", weight: 8},
		{syntax: "(PEXPIRE <anykey> <moment>|GETEX <key> (PX <moment>|PERSIST)|PERSIST <key>|INCR <key>|RENAME <key> <key>)", weight: 16},
		{syntax: "XADD brief:log [(MAXLEN ~ 3|MINID ~ 9000000000000) [LIMIT <count>]] * f <value>", weight: 8},
		{syntax: "XTRIM brief:log MAXLEN ~ 2 [LIMIT 100]"},
		{syntax: "EVAL <mover> 2 sets:0 <key>", weight: 4},
		{syntax: "SELECT (1|15) ; (SET <key> <value>|FLUSHDB|SWAPDB 1 2) ; SELECT 0", weight: 4},
	},
}

// A follower is a primary that takes random writes, and a server that should end up with its data.
// The pair's Redis is the primary, whatever it is.
type follower struct {
	*pair
	g       *generator
	sources []*family
	// verbatim says that the primary ships its records, and so that even clocks agree.
	verbatim bool
}

func newFollower(t *testing.T, primary, replica *testenv.Server, more ...*family) *follower {
	f := &follower{pair: &pair{t: t, protocol: "2"}, g: newGenerator(briefLives, 4)}
	f.redis, f.pmkv = f.connect(primary), f.connect(replica)
	f.sources = slices.DeleteFunc(slices.Concat(families, more, []*family{briefLives}), func(source *family) bool {
		return slices.Contains([]string{"connections", "access control", "tracking", "diagnostics"}, source.name) // about clients, not data
	})
	return f
}

// write sends so many forms to the primary.
func (f *follower) write(forms int) {
	for range forms {
		source := pick(f.g, f.sources)
		g := &generator{Rand: f.g.Rand, family: source}
		syntax := g.pickForm().syntax
		if resize := pick(g, []string{source.create, source.create, source.grow, source.shrink}); resize != "" && g.IntN(12) == 0 {
			g, syntax = g.on(source, g.key()), resize
		}
		for _, args := range g.commands(syntax) {
			f.send(args)
		}
	}
}

func (f *follower) send(args []string) {
	switch args[0] {
	case "2:", "WAIT", "SAVE", "XREAD", "FAILOVER", "REPLICAOF", "SLAVEOF":
		return
	case "BLPOP", "BRPOP", "BLMPOP", "BLMOVE", "BRPOPLPUSH":
		// One that waits costs a tenth of a second, and in a transaction none does.
		f.redis.do("MULTI")
		defer f.redis.do("EXEC")
	case "BITFIELD":
		if !f.verbatim && slices.Contains(args, "FAIL") {
			// Redis grows the string even if every write fails, and then tells no replica.
			args = append(args, "OVERFLOW", "WRAP", "INCRBY", "u1", "0", "1")
		}
	case "DUMP":
		args = []string{"RESTORE", args[1] + ":restored", pick(f.g, []string{"0", "90000000"}), string(f.redis.do(args...).Text), "REPLACE"}
	}
	f.remember(shorten(render(args), 160) + "  →  " + shorten(f.redis.do(args...).String(), 80))
}

func (f *follower) follow() {
	f.pmkv.do("REPLICAOF", "127.0.0.1", strconv.Itoa(f.redis.Port))
}

func (f *follower) restartReplica() {
	f.pmkv.Restart("--replicaof", f.redis.Addr())
	f.pmkv = f.connect(f.pmkv.Server)
}

// info returns a field of INFO, or nothing.
func (s *side) info(name string) string {
	_, rest, _ := strings.Cut(string(s.do("INFO", "replication", "stats").Text), "\n"+name+":")
	value, _, _ := strings.Cut(rest, "\r")
	return value
}

// writeUntilLinked keeps the primary busy for all of a full copy.
func (f *follower) writeUntilLinked() {
	f.until("the link is up", func() bool {
		f.write(20)
		return f.pmkv.info("master_link_status") == "up"
	})
}

func (f *follower) until(what string, holds func() bool) {
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(time.Millisecond) {
		if failure := f.pmkv.info("master_link_error"); time.Now().After(deadline) || strings.Contains(failure, "cannot follow") {
			f.fail("gave up waiting until %s; the link's error is %q", what, failure)
		}
	}
}

// catchUp returns once the replica has all that was written, and no key is about to expire.
func (f *follower) catchUp() {
	const settle = `for db = 0, 15 do
		redis.call('select', db)
		for _, key in ipairs(redis.call('keys', '*')) do
			local left = redis.call('pttl', key)
			if left >= 0 and left < 1e6 then redis.call('persist', key) end
		end
	end`
	mark := strconv.FormatUint(f.g.Uint64(), 10)
	f.redis.do("EVAL", settle, "0")
	f.redis.do("SET", "mark", mark)
	f.until("the replica has caught up", func() bool { return string(f.pmkv.do("GET", "mark").Text) == mark })
}

func (f *follower) expectSyncs(full int) {
	if got := f.redis.info("sync_full"); got != strconv.Itoa(full) {
		f.fail("the primary has made %s full copies, want %d", got, full)
	}
}

// compareAll reads every key of every database, and every function, from both servers.
func (f *follower) compareAll() {
	f.check([]string{"FUNCTION", "LIST", "WITHCODE"}, unordered)
	for db := 15; db >= 0; db-- {
		f.check([]string{"SELECT", strconv.Itoa(db)}, exactly)
		for _, key := range f.check([]string{"KEYS", "*"}, unordered).Elements {
			f.compareKey(string(key.Text))
		}
	}
}

func (f *follower) compareKey(key string) {
	f.check([]string{"PEXPIRETIME", key}, exactly)
	stored := string(f.check([]string{"TYPE", key}, exactly).Text)
	owner := families[slices.IndexFunc(families, func(owner *family) bool { return owner.stores == stored })]
	for _, dump := range owner.dump {
		args := f.g.detached().on(owner, key).commands(dump.syntax)[0]
		switch {
		case stored != "stream":
			f.check(args, dump.same)
		case f.verbatim:
			f.check(args, exactly)
		default:
			f.compare(args, propagated(f.pmkv.do(args...)), propagated(f.redis.do(args...)), exactly)
		}
	}
}

// propagated keeps the part of XINFO STREAM FULL that a Redis keeps the same on
// its replicas. It does not tell them of a consumer that reads nothing new, nor
// always of how many entries a group has read.
func propagated(info proto.Reply) proto.Reply {
	kept := proto.Reply{Kind: proto.Array}
	for pair := range slices.Chunk(info.Elements, 2) {
		switch label, value := pair[0], pair[1]; string(label.Text) {
		case "groups":
			for _, group := range value.Elements {
				kept.Elements = append(kept.Elements, propagated(group))
			}
		case "pending":
			for _, entry := range value.Elements {
				kept.Elements = append(kept.Elements, entry.Elements[:2]...) // its ID and its owner
			}
		case "length", "last-generated-id", "max-deleted-entry-id", "entries-added", "entries", "name", "last-delivered-id":
			kept.Elements = append(kept.Elements, label, value)
		}
	}
	return kept
}

// copyUnderWrites has a replica with data of its own start to follow a busy primary, and compares them.
func (f *follower) copyUnderWrites() {
	f.pmkv.do("SET", "own", "data")
	f.write(*replicatedForms)
	f.follow()
	f.writeUntilLinked()
	f.write(*replicatedForms)
	f.catchUp()
	f.compareAll()
}

func TestPmkvFollowsPmkv(t *testing.T) {
	t.Parallel()
	f := newFollower(t, testenv.StartPmkv(t, "--shards", "2", "--index", "hotring"), testenv.StartPmkv(t, "--shards", "1", "--index", "hopscotch"))
	f.verbatim = true
	f.copyUnderWrites()

	f.restartReplica()
	f.write(*replicatedForms / 2)
	f.catchUp()
	f.expectSyncs(1)

	// They trade places, so that each has to build on the other's records.
	f.redis.do("FAILOVER")
	f.until("the failover is over", func() bool { return f.redis.info("master_link_status") == "up" })
	f.redis, f.pmkv = f.pmkv, f.redis
	f.write(*replicatedForms)
	f.catchUp()
	f.expectSyncs(0)
	f.restartReplica()
	f.compareAll()
}
