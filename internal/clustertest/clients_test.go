package clustertest

import (
	"bufio"
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"

	"pmkv/internal/cluster"
	"pmkv/internal/testenv"
)

var clientsLease = flag.Duration("lease", shortLease, "the lease in TestClients, which logs how long writes take to resume")

func init() { logging.Disable() } // go-redis logs each dial that fails

// A load sets keys to their own names until ctx is done, and reports those that were acknowledged.
// It is given the addresses of the first nodes.
type load func(ctx context.Context, addresses []string, acknowledged func(key string))

func writers(ctx context.Context, count int, acknowledged func(string), set func(key string) bool) {
	var running sync.WaitGroup
	for writer := range count {
		running.Go(func() {
			for n := 0; ctx.Err() == nil; n++ {
				if key := fmt.Sprintf("key:%d:%d", writer, n); set(key) {
					acknowledged(key)
				}
				time.Sleep(5 * time.Millisecond)
			}
		})
	}
	running.Wait()
}

func goRedis(*testing.T) load {
	return func(ctx context.Context, addresses []string, acknowledged func(string)) {
		// Once as many dials have failed as its pool has places, it looks for a new primary only at this interval.
		client := redis.NewClusterClient(&redis.ClusterOptions{Addrs: addresses, ClusterStateReloadInterval: time.Second})
		defer client.Close()
		writers(ctx, 4, acknowledged, func(key string) bool { return client.Set(ctx, key, key, 0).Err() == nil })
	}
}

// redisCLI runs once for each key, because it never leaves a node that has died.
func redisCLI(t *testing.T) load {
	cli := testenv.Program(t, "redis-cli")
	return func(ctx context.Context, addresses []string, acknowledged func(string)) {
		writers(ctx, 1, acknowledged, func(key string) bool {
			output, _ := exec.CommandContext(ctx, cli, "-c", "-u", "redis://"+addresses[rand.N(len(addresses))], "SET", key, key).Output()
			return string(output) == "OK\n"
		})
	}
}

func ioredis(t *testing.T) load {
	testenv.Named(t, "NODE_PATH", "a node_modules with ioredis")
	program := testenv.Program(t, "node")
	return func(ctx context.Context, addresses []string, acknowledged func(string)) {
		cmd := exec.CommandContext(ctx, program, append([]string{"testdata/ioredis-cluster.js"}, addresses...)...)
		cmd.Stderr = t.Output()
		_, _ = cmd.StdinPipe() // which ends it if the test dies; Start reports a failure
		output, _ := cmd.StdoutPipe()
		if err := cmd.Start(); err != nil {
			t.Error(err)
			return
		}
		for lines := bufio.NewScanner(output); lines.Scan(); {
			acknowledged(lines.Text())
		}
		if err := cmd.Wait(); ctx.Err() == nil {
			t.Errorf("the script has ended: %v", err)
		}
	}
}

// acknowledgements are in the order in which they came.
type acknowledgements struct {
	mu    sync.Mutex
	keys  []string
	times []time.Time
}

func (a *acknowledgements) add(key string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.keys, a.times = append(a.keys, key), append(a.times, time.Now())
}

// since returns when a group's keys were acknowledged.
func (a *acknowledgements) since(start time.Time, m *cluster.Map, g cluster.GroupID) (times []time.Time) {
	a.mu.Lock()
	defer a.mu.Unlock()
	first, _ := slices.BinarySearchFunc(a.times, start, time.Time.Compare)
	for i := first; i < len(a.keys); i++ {
		if ownerOf(m, a.keys[i]).ID == g {
			times = append(times, a.times[i])
		}
	}
	return times
}

func TestClients(t *testing.T) {
	t.Parallel()
	for name, prepare := range map[string]func(*testing.T) load{"go-redis": goRedis, "ioredis": ioredis, "redis-cli": redisCLI} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run, r := prepare(t), newRig(t, *clientsLease).form(4, 1)
			ballast := r.fill("ballast:", 5000)
			var addresses []string
			for _, n := range r.nodes {
				addresses = append(addresses, n.address)
			}
			var seen acknowledgements
			var running sync.WaitGroup
			ctx, stop := context.WithCancel(t.Context())
			running.Go(func() { run(ctx, addresses, seen.add) })
			defer running.Wait()
			defer stop()
			awaitWrites := func() {
				m, start := r.state().Map, time.Now()
				for _, g := range m.Groups {
					await(t, "each group takes writes", func() bool { return len(seen.since(start, m, g.ID)) >= 20 })
				}
			}
			awaitWrites()

			r.settle()
			victim := r.primary(1)
			victim.Kill()
			killed := time.Now()
			await(t, "a replica has taken over", func() bool { return r.primary(1) != victim })
			promoted := time.Now()
			awaitWrites()
			resumed := seen.since(killed.Add(promoted.Sub(killed)/2), r.state().Map, 1)[0] // earlier ones were the victim's
			t.Logf("with a lease of %s, a replica took over after %.1f s and writes resumed after %.1f s",
				*clientsLease, promoted.Sub(killed).Seconds(), resumed.Sub(killed).Seconds())
			victim.Restart()

			r.add(2)
			r.admin("rebalance")
			r.expectBalanced(3)
			awaitWrites()
			stop()
			running.Wait()
			r.verify(append(seen.keys, ballast...))
		})
	}
}
