package command

import (
	"regexp"
	"slices"
	"testing"
)

func TestConfig(t *testing.T) {
	newSession(t).expect(`
		CONFIG SET timeout 5 MaxClients 7   => OK
		CONFIG GET maxcl* timeout TIMEOUT   => ["maxclients" "7" "timeout" "5"]
		CONFIG SET timeout 6 maxclients 0   => -ERR CONFIG SET failed (possibly related to argument 'maxclients') - argument must be ...
		CONFIG SET timeout 6 capacity 1     => -ERR CONFIG SET failed (possibly related to argument 'capacity') - the capacity must ...
		CONFIG SET timeout 6 timeout 7      => -ERR CONFIG SET failed (possibly related to argument 'timeout') - duplicate parameter
		CONFIG SET dir /                    => -ERR CONFIG SET failed (possibly related to argument 'dir') - can't set immutable config
		CONFIG SET nope 1                   => -ERR Unknown option or number of arguments for CONFIG SET - 'nope'
		CONFIG GET timeout                  => ["timeout" "5"]
		CONFIG SET list-max-ziplist-size 4  => OK
		CONFIG GET list-max-listpack-size   => ["list-max-listpack-size" "4"]
	`)
}

func TestInfoSumsTheShards(t *testing.T) {
	s := newSession(t)
	s.expect("PING\nCONFIG RESETSTAT\nSET k v\nGET k\nGET => -ERR...")
	s.another().expect("GET absent\nINCR k => -ERR...\nSELECT 3\nSET k v EX 100")
	report := s.do("INFO", "all")[0].Text
	for _, line := range []string{
		`connected_clients:2`, `total_commands_processed:7`, `keyspace_hits:1`, `keyspace_misses:1`,
		`cmdstat_get:calls=2,usec=\d+,usec_per_call=[\d.]+,rejected_calls=1,failed_calls=0`,
		`cmdstat_incr:calls=1,.*,rejected_calls=0,failed_calls=1`,
		`errorstat_ERR:count=2`, `total_error_replies:2`,
		`db0:keys=1,expires=0,avg_ttl=0`, `db3:keys=1,expires=1,avg_ttl=100000`,
	} {
		if !regexp.MustCompile("\n" + line + "\r\n").Match(report) {
			t.Errorf("no line %s in:\n%s", line, report)
		}
	}
	s.expect(`
		INFO CLUSTER modules     => "# Modules\r\n\r\n# Cluster\r\ncluster_enabled:0\r\n"
		INFO nope                => ""
	`)
}

// A handler may run with or without a job around it, so each is called in every way.
func TestEveryCommandAnswersAloneInATransactionAndInAScript(t *testing.T) {
	admin := newSession(t, "dir", t.TempDir())
	for _, command := range table.all {
		if command.Run == nil || slices.Contains([]string{"shutdown", "client|pause", "replicaof", "slaveof"}, command.fullName) {
			continue
		}
		args := plausibleCall(command, "1")
		for _, requests := range [][][]string{
			{args},
			{{"MULTI"}, args, {"EXEC"}},
			{append([]string{"EVAL", "return redis.pcall(unpack(ARGV))", "0"}, args...)},
		} {
			s, replies := admin.another(), 0
			for _, request := range requests {
				if s.client.State() == Ready {
					replies += len(s.do(request...))
				}
			}
			if replies == 0 && s.client.State() != Blocked {
				t.Errorf("%s got no reply", requests)
			}
			s.engine.Disconnect(s.client)
			s.engine.background.Wait()
			admin.expect("FLUSHALL => OK")
		}
	}
}
