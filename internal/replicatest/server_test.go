package replicatest

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"pmkv/internal/testenv"
)

// A server is a process, with a connection to it.
type server struct {
	*testenv.Server
	*client
}

func connect(t *testing.T, process *testenv.Server) *server {
	return &server{process, &client{t: t, conn: process.Dial()}}
}

func start(t *testing.T, flags ...string) *server {
	t.Helper()
	return connect(t, testenv.StartPmkv(t, flags...))
}

// eager has a Redis start a full copy at once.
var eager = []string{"--repl-diskless-sync-delay", "0"}

func startRedis(t *testing.T, flags ...string) *server {
	t.Helper()
	return connect(t, testenv.StartRedis(t, append(flags, eager...)...))
}

// startReplica returns a server that follows an address, in every run, once its link is up.
func startReplica(t *testing.T, primary string, flags ...string) *server {
	t.Helper()
	s := start(t, append(flags, "--replicaof", primary)...)
	s.awaitLink()
	return s
}

func (s *server) another() *client { return &client{t: s.t, conn: s.Dial()} }

// restart is kill -9, unless the server has stopped.
func (s *server) restart(flags ...string) {
	s.t.Helper()
	s.Restart(flags...)
	s.client = s.another()
}

// freeze returns once every thread has stopped, which is some time after the signal.
func (s *server) freeze() {
	s.t.Helper()
	must(s.t, syscall.Kill(s.PID(), syscall.SIGSTOP))
	_, err := syscall.Wait4(s.PID(), nil, syscall.WUNTRACED, nil)
	must(s.t, err)
}

func (s *server) thaw() {
	s.t.Helper()
	must(s.t, syscall.Kill(s.PID(), syscall.SIGCONT))
}

func (s *server) follow(port int) {
	s.t.Helper()
	s.expect("OK", "REPLICAOF 127.0.0.1", port)
}

// info returns a field of INFO, or nothing.
func (s *server) info(name string) string {
	s.t.Helper()
	_, rest, _ := strings.Cut(s.text("INFO"), "\n"+name+":")
	value, _, _ := strings.Cut(rest, "\r")
	return value
}

func (s *server) number(name string) int {
	s.t.Helper()
	n, err := strconv.Atoi(s.info(name))
	must(s.t, err)
	return n
}

// awaitInfo waits until a field of INFO contains a text.
func (s *server) awaitInfo(name, text string) {
	s.t.Helper()
	eventually(s.t, name+" has "+text, func() bool { return strings.Contains(s.info(name), text) })
}

func (s *server) awaitLink() {
	s.t.Helper()
	s.awaitInfo("master_link_status", "up")
}

// expectCopies checks how many full copies the server has sent since it started.
func (s *server) expectCopies(want int) {
	if s.t.Helper(); s.number("sync_full") != want {
		s.t.Fatalf("sync_full is %d, want %d", s.number("sync_full"), want)
	}
}

// catchUp returns once the replicas have all that the server has taken.
func (s *server) catchUp(replicas ...*server) {
	s.t.Helper()
	mark := "m" + strconv.FormatUint(rand.Uint64(), 36)
	s.expect("OK", "SET mark", mark)
	for _, replica := range replicas {
		replica.await(strconv.Quote(mark), "GET mark")
	}
}

// digest sums up database 0, as far as these tests use it.
const digest = `local sum, keys = '', redis.call('keys', '*')
table.sort(keys)
for _, key in ipairs(keys) do
	local kind, parts = redis.call('type', key).ok
	if kind == 'string' then parts = {redis.call('get', key)}
	elseif kind == 'list' then parts = redis.call('lrange', key, 0, -1)
	elseif kind == 'zset' then parts = redis.call('zrange', key, 0, -1, 'withscores')
	else parts = redis.call('hgetall', key) table.sort(parts) end
	sum = redis.sha1hex(sum .. key .. redis.call('pexpiretime', key) .. table.concat(parts, ' '))
end
return {#keys, sum}`

func (s *server) contents() string {
	s.t.Helper()
	contents := s.do("EVAL_RO", digest, 0)
	if contents[0] != '[' {
		s.t.Fatal(contents)
	}
	return contents
}

// expectMirrored waits for the replicas, and compares their contents with the server's.
func (s *server) expectMirrored(replicas ...*server) {
	s.t.Helper()
	s.catchUp(replicas...)
	want := s.contents()
	for i, replica := range replicas {
		if got := replica.contents(); got != want {
			s.t.Fatalf("replica %d holds %s, and its primary %s", i, got, want)
		}
	}
}

// fill sets so many keys to values of a size, in commits of about 256 KiB.
func (s *server) fill(prefix string, keys, size int) {
	s.t.Helper()
	const script = `for i = ARGV[2], ARGV[3] do redis.call('set', ARGV[1] .. i, i .. string.rep('x', ARGV[4])) end`
	for first, step := 0, max(1, 256<<10/(size+64)); first < keys; first += step {
		s.expect("nil", "EVAL", script, 0, prefix, first, min(first+step, keys)-1, size)
	}
}
