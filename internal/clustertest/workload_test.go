package clustertest

import (
	"context"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/anishathalye/porcupine"
)

// The search for a linearization is exponential in the writes that are open at
// once, and one with no reply stays open for ever. So cells are replaced.
const (
	liveCells     = 24
	maxOperations = 400
	maxUnknown    = 2
	maxOpenWrites = 5
)

type cell struct {
	prefix        string
	history       []porcupine.Operation
	open, unknown int // writes
}

// A workload is concurrent clients, and all that they have seen.
type workload struct {
	*rig
	began time.Time
	stop  func()

	mu     sync.Mutex
	live   [liveCells]*cell
	cells  []*cell
	ledger []string // keys that were set once, to their own names, and acknowledged
	counts map[string]int
}

func startWorkload(r *rig, seed uint64, ledger []string) *workload {
	w := &workload{rig: r, began: time.Now(), ledger: ledger, counts: map[string]int{}}
	ctx, cancel := context.WithCancel(r.t.Context())
	var clients sync.WaitGroup
	w.stop = func() {
		cancel()
		clients.Wait()
	}
	r.t.Cleanup(w.stop)
	run := func(client int, timeout, rest time.Duration, step func(*router, *rand.Rand, int)) {
		clients.Go(func() {
			router, random := newRouter(r.nodes, timeout, w.note), rand.New(rand.NewPCG(seed, uint64(client)))
			defer router.close()
			for turn := 0; ctx.Err() == nil; turn++ {
				step(router, random, turn)
				time.Sleep(rest)
			}
		})
	}
	// The hasty keep the other groups busy while one hangs. The patient get the replies that were held.
	timeouts := []time.Duration{shortLease / 10, shortLease / 10, shortLease / 10, shortLease / 4, shortLease / 4, shortLease, 3 * shortLease, 3 * shortLease}
	for client, timeout := range timeouts {
		run(client, timeout, 2*time.Millisecond, func(router *router, random *rand.Rand, turn int) { w.work(router, random, client, turn) })
	}
	// Each node is asked for reads all the time, whatever it is by now.
	for i, n := range r.nodes {
		client := len(timeouts) + i
		run(client, shortLease/10, 10*time.Millisecond, func(router *router, random *rand.Rand, _ int) {
			c := w.pick(random, false)
			read, called := randomRead(random, c.prefix, false), w.now()
			reply, how := router.doAt(n, read, false)
			w.record(c, porcupine.Operation{ClientId: client, Input: read, Call: called, Output: reply}, how, false)
		})
	}
	return w
}

func (w *workload) now() int64 { return int64(time.Since(w.began)) }

func (w *workload) note(event string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.counts[event]++
}

func (w *workload) count(event string) int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.counts[event]
}

func (w *workload) work(router *router, random *rand.Rand, client, turn int) {
	value, severalKeys := fmt.Sprintf("%d.%d,", client, turn), client%2 == 1
	if turn%32 == 0 {
		key := "ledger:" + value
		if _, how := router.do(request{{"SET", key, key}}); how == answered {
			w.mu.Lock()
			defer w.mu.Unlock()
			w.ledger = append(w.ledger, key)
		}
		return
	}
	writes := random.IntN(3) > 0
	c := w.pick(random, writes)
	if c == nil {
		return
	}
	commands := randomRead(random, c.prefix, severalKeys)
	if writes {
		commands = randomWrite(random, c.prefix, value, severalKeys)
	}
	called := w.now()
	reply, how := router.do(commands)
	w.record(c, porcupine.Operation{ClientId: client, Input: commands, Call: called, Output: reply}, how, writes)
}

// pick returns nil for a write that would be one too many.
func (w *workload) pick(random *rand.Rand, writes bool) *cell {
	w.mu.Lock()
	defer w.mu.Unlock()
	place := &w.live[random.IntN(liveCells)]
	if c := *place; c == nil || len(c.history) >= maxOperations || c.unknown >= maxUnknown {
		*place = &cell{prefix: "{" + strconv.Itoa(len(w.cells)) + "}"}
		w.cells = append(w.cells, *place)
	}
	if writes && (*place).open == maxOpenWrites {
		return nil
	}
	(*place).open += oneIf(writes)
	return *place
}

func (w *workload) record(c *cell, operation porcupine.Operation, how outcome, writes bool) {
	operation.Return = w.now()
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case how == answered:
		w.counts[map[bool]string{true: "writes", false: "reads"}[writes]]++
		c.open, c.history = c.open-oneIf(writes), append(c.history, operation)
	case how == unanswered && writes:
		w.counts["unknown outcomes"]++
		operation.Output, operation.Return = unknown, math.MaxInt64
		c.unknown, c.history = c.unknown+1, append(c.history, operation)
	default:
		c.open -= oneIf(writes)
	}
}

// check ends each cell's history with a read of all of it, so a write that was lost shows.
func (w *workload) check() {
	router := newRouter(w.nodes, patience, func(string) {})
	defer router.close()
	failures := 0
	for _, c := range w.cells {
		await(w.t, c.prefix+" is read", func() bool {
			read, called := wholeRead(c.prefix), w.now()
			reply, how := router.do(read)
			w.record(c, porcupine.Operation{Input: read, Call: called, Output: reply}, how, false)
			return how == answered
		})
		if result := porcupine.CheckOperationsTimeout(cellModel, c.history, patience); result != porcupine.Ok {
			if failures++; failures <= 3 {
				w.t.Errorf("the history of %s, in slot %d, is %s: see %s", c.prefix, slotOf(c.prefix), result, w.save(c))
			}
		}
	}
	w.t.Logf("%d of %d histories are linearizable", len(w.cells)-failures, len(w.cells))
}

// save writes a history down where it outlasts the test.
func (w *workload) save(c *cell) string {
	file, err := os.CreateTemp("", "pmkv-history")
	must(w.t, err)
	defer file.Close()
	clock := func(at int64) string { return w.began.Add(time.Duration(at)).Format("15:04:05.000000") }
	for _, o := range c.history {
		fmt.Fprintln(file, clock(o.Call), clock(o.Return), "client", o.ClientId, cellModel.DescribeOperation(o.Input, o.Output))
	}
	return file.Name()
}

func tally(counts map[string]int) (text string) {
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		text += fmt.Sprintf("\n%8d %s", counts[name], name)
	}
	return text
}
