package replicatest

import (
	"fmt"
	"net"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"pmkv/proto"
)

const writers = 3

// A load is clients that keep running transactions, on whichever of some servers
// takes them. Each transaction adds one to a writer's counter, list and sorted set.
type load struct {
	t            *testing.T
	acknowledged [writers]atomic.Int64
	stopping     atomic.Bool
	running      sync.WaitGroup
}

func startLoad(t *testing.T, servers ...*server) *load {
	l := &load{t: t}
	for writer := range writers {
		l.running.Go(func() {
			for turn := 0; !l.stopping.Load(); turn++ {
				if conn, err := new(net.Dialer).DialContext(t.Context(), "unix", servers[turn%len(servers)].Socket); err == nil {
					l.run(writer, &client{conn: conn})
				}
				time.Sleep(time.Millisecond)
			}
		})
	}
	t.Cleanup(l.stop)
	return l
}

// run writes until the server fails or refuses.
func (l *load) run(writer int, c *client) {
	defer c.conn.Close()
	for !l.stopping.Load() {
		unique := strconv.FormatInt(time.Now().UnixNano(), 36)
		transaction := [][]any{
			{"MULTI"},
			{"INCR", fmt.Sprint("count", writer)},
			{"RPUSH", fmt.Sprint("list", writer), unique},
			{"SET", "value" + unique[len(unique)-2:], strings.Repeat(unique, 20), "EX", 100_000},
			{"ZADD", fmt.Sprint("ranks", writer), 1, unique},
			{"EXEC"},
		}
		for _, args := range transaction {
			_ = c.write(args...) // a failure shows in read
		}
		var reply proto.Reply
		for range transaction {
			var err error
			if reply, err = c.read(); err != nil {
				return
			}
		}
		if reply.Kind != proto.Array {
			return
		}
		l.acknowledged[writer].Add(1)
	}
}

func (l *load) stop() {
	l.stopping.Store(true)
	l.running.Wait()
}

// proceed returns once every writer has had some more transactions acknowledged.
func (l *load) proceed() {
	l.t.Helper()
	for writer := range writers {
		goal := l.acknowledged[writer].Load() + 10
		eventually(l.t, "writes are acknowledged", func() bool { return l.acknowledged[writer].Load() >= goal })
	}
}

// expectWhole fails if a server has part of a transaction. It returns the counters.
func (s *server) expectWhole() (counts [writers]int64) {
	s.t.Helper()
	const script = `local w = ARGV[1]
		return {tonumber(redis.call('get', 'count' .. w) or 0), redis.call('llen', 'list' .. w), redis.call('zcard', 'ranks' .. w)}`
	for writer := range writers {
		var listed, ranked int64
		got := s.do("EVAL_RO", script, 0, writer)
		if _, err := fmt.Sscanf(got, "[%d %d %d]", &counts[writer], &listed, &ranked); err != nil || listed != counts[writer] || ranked != listed {
			s.t.Fatalf("writer %d's counter, list and sorted set have %s", writer, got)
		}
	}
	return counts
}

// expectKept stops the load, and fails if a server lacks a write that was acknowledged.
func (l *load) expectKept(s *server) {
	l.t.Helper()
	l.stop()
	for writer, count := range s.expectWhole() {
		if acknowledged := l.acknowledged[writer].Load(); count < acknowledged {
			l.t.Fatalf("writer %d had %d transactions acknowledged, and %d are left", writer, acknowledged, count)
		}
	}
}
