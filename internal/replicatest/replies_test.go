package replicatest

import (
	"strings"
	"testing"

	"pmkv/internal/testenv"
)

const library = `"#!lua name=l\nredis.register_function('w', function() return 1 end) ` +
	`redis.register_function{function_name='r', flags={'no-writes'}, callback=function() return 1 end} ` +
	`redis.register_function{function_name='s', flags={'no-writes', 'allow-stale'}, callback=function() return 1 end}"`

// calls are made in every state in which replication refuses some.
const calls = `GET key
SET key other
DEL absent
GETEX key
SORT list
SORT_RO list
PFCOUNT sketch
TOUCH key
DBSIZE
FLUSHALL
BLPOP list 0
XREADGROUP GROUP g c STREAMS absent >
PUBLISH news hello
PING
ECHO hello
SELECT 0
WAIT 0 0
WAITAOF 0 0 0
FAILOVER ABORT
MULTI
GET key
SET key other
EXEC
MULTI
GET key
EXEC
EVAL "return 1" 0
EVAL "return redis.call('get', 'key')" 0
EVAL "return redis.call('set', 'key', 'other')" 0
EVAL "return redis.pcall('set', 'key', 'other')" 0
EVAL "return redis.call('echo', 'hello')" 0
EVAL "#!lua\nreturn 1" 0
EVAL "#!lua flags=no-writes\nreturn 1" 0
EVAL "#!lua flags=no-writes,allow-stale\nreturn 1" 0
EVAL "#!lua flags=no-writes,allow-stale\nreturn redis.call('get', 'key')" 0
EVAL_RO "return redis.call('set', 'key', 'other')" 0
MULTI
EVAL "return redis.call('set', 'key', 'other')" 0
EXEC
FCALL w 0
FCALL r 0
FCALL_RO r 0
FCALL s 0
FUNCTION FLUSH
SCRIPT LOAD "return 1"
SCRIPT FLUSH
GET key`

const misuses = `FAILOVER junk
FAILOVER TIMEOUT 0
FAILOVER TIMEOUT junk
FAILOVER TO 127.0.0.1
FAILOVER TO 127.0.0.1 junk
FAILOVER TO 127.0.0.1 1
FAILOVER FORCE
FAILOVER FORCE TIMEOUT 1
FAILOVER ABORT FORCE
REPLICAOF 127.0.0.1 junk
REPLICAOF 127.0.0.1 65536
REPLICAOF 127.0.0.1 -1
WAIT junk 0
WAIT 0 -1
WAITAOF 0 -1 0
CONFIG SET replicaof "127.0.0.1 1"
EVAL "return redis.call('replicaof', 'no', 'one')" 0
EVAL "return redis.call('role')" 0`

func TestRefusalsMatchRedis(t *testing.T) {
	t.Parallel()
	redis, pmkv := startRedis(t), start(t)
	compare := func(state, lines string) {
		for line := range strings.SplitSeq(lines, "\n") {
			if got, want := pmkv.do(line), redis.do(line); got != want {
				t.Errorf("%s, %s:\npmkv:  %s\nRedis: %s", state, line, got, want)
			}
		}
	}
	compare("at first", "SET key value\nRPUSH list 1\nPFADD sketch a\nFUNCTION LOAD "+library+"\nFAILOVER\nREPLICAOF NO ONE\n"+misuses)
	redisReplica := startRedis(t, "--replicaof", "127.0.0.1", strings.TrimPrefix(redis.Addr(), "127.0.0.1:"))
	pmkvReplica := startReplica(t, pmkv.Addr())
	redisReplica.awaitLink()
	redis.awaitInfo("slave0", "online")
	compare("with a replica", misuses)
	compare("with too few replicas", "CONFIG SET min-replicas-to-write 2\n"+strings.NewReplacer("WAITAOF 0 0 0\n", "", "WAIT 0 0\n", "").Replace(calls))

	pmkvReplica.expect("OK Already connected to specified master", "REPLICAOF 127.0.0.1", pmkv.Port)
	primaries := []*testenv.Server{redis.Server, pmkv.Server}
	redis, pmkv = redisReplica, pmkvReplica
	compare("on a replica", calls+"\nFAILOVER\n"+misuses)
	for _, primary := range primaries {
		primary.Kill()
	}
	redis.awaitInfo("master_link_status", "down")
	pmkv.awaitInfo("master_link_status", "down")
	compare("on a stale replica", calls)
	compare("on a replica that serves no stale data", "CONFIG SET replica-serve-stale-data no\n"+calls)
}

func TestReplicaRefusesWrites(t *testing.T) {
	t.Parallel()
	const readOnly = "-READONLY You can't write against a read only replica.…"
	primary := start(t)
	replica := start(t)
	queued := replica.another()
	queued.do("MULTI")
	queued.expect("QUEUED", "SET key value")
	replica.follow(primary.Port)
	replica.awaitLink()
	queued.expect("-EXECABORT Transaction discarded because of: READONLY…", "EXEC")
	replica.expect(readOnly, "SET key value")
	replica.expect(readOnly, "EVAL", "return redis.call('set', 'key', 'value')", 0)

	// Redis reads a script's flags as it is queued, and pmkv when it is run.
	replica.do("MULTI")
	replica.expect("QUEUED", "EVAL", "#!lua\nreturn 1", 0)
	replica.expect("[-READONLY…", "EXEC")

	replica.expect("OK", "CONFIG SET replica-serve-stale-data no")
	queued.do("MULTI")
	queued.expect("QUEUED", "GET key")
	primary.Kill()
	replica.await("-MASTERDOWN Link with MASTER is down and replica-serve-stale-data is set to 'no'.", "GET key")
	queued.expect("-EXECABORT Transaction discarded because of: MASTERDOWN…", "EXEC")
	primary.restart()
	replica.await("nil", "GET key")
}
