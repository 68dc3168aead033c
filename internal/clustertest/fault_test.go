package clustertest

import (
	"flag"
	"math/rand/v2"
	"testing"
	"time"

	"pmkv/internal/cluster"
)

var (
	faultCount = flag.Int("faults", len(faults), "how many faults TestFaults brings about; the default is one of each kind")
	faultSeed  = flag.Uint64("seed", 0, "the seed of TestFaults; 0 takes a new one")
)

// ballast is enough keys for a move to take several parcels.
const ballast = 16_000

func TestFaults(t *testing.T) {
	seed := *faultSeed
	if seed == 0 {
		seed = rand.Uint64()
	}
	t.Logf("-seed %d -faults %d", seed, *faultCount)

	// Seven nodes make two groups of two, and one of three, whose replicas can differ.
	r := newRig(t, shortLease).proxied().form(7, 1)
	r.network.setPost(slow)
	w := startWorkload(r, seed, r.fill("ballast:", ballast))
	n := &nemesis{rig: r, random: rand.New(rand.NewPCG(seed, seed)), counts: map[string]int{}}

	// The order has a source of its own, as the other's use depends on the state that a fault finds.
	order := rand.New(rand.NewPCG(seed, 0))
	var deck []int
	dealt, byKind, epochs := 0, map[string]int{}, map[cluster.GroupID]cluster.Epoch{}
	countFailovers := func() {
		for _, g := range r.state().Map.Groups {
			n.counts["failovers"] += oneIf(epochs[g.ID] != 0 && epochs[g.ID] != g.Epoch)
			epochs[g.ID] = g.Epoch
		}
	}
	strike := func(g cluster.GroupID) {
		if dealt == *faultCount {
			return
		}
		if len(deck) == 0 {
			deck = order.Perm(len(faults))
		}
		next, moving := faults[deck[0]], len(r.state().Map.Moves) > 0
		deck, dealt = deck[1:], dealt+1
		byKind[next.name]++
		n.counts["faults within a move"] += oneIf(moving)
		t.Logf("%s fault %d, group %d, moving %t: %s", time.Now().Format("15:04:05.000"), dealt, g, moving, next.name)
		countFailovers()
		next.strike(n, g)
		countFailovers()
	}
	for round := 0; dealt < *faultCount && !t.Failed(); round++ {
		switch {
		case round%30 == 4:
			n.reshape(strike)
		case round%2 == 0:
			strike(n.startMove())
		default:
			strike(n.anyGroup())
		}
		// Otherwise the next fault finds the cluster still recovering.
		if order.IntN(3) > 0 {
			r.settle()
			writes := w.count("writes")
			await(t, "clients get on", func() bool { return w.count("writes") > writes+100 })
		}
	}
	r.settle()
	countFailovers()
	w.stop()

	w.check()
	r.verify(w.ledger)
	n.counts["parcels"], n.counts["late parcels"] = int(r.network.parcels.Load()), int(r.network.lateParcels.Load())
	t.Logf("%d faults:%s\nthe cluster:%s\nthe clients:%s", dealt, tally(byKind), tally(n.counts), tally(w.counts))
	if dealt < len(faults) {
		return
	}
	for _, event := range []string{"failovers", "moves", "faults within a move", "pmkv cluster remove", "pmkv cluster rebalance"} {
		if n.counts[event] == 0 {
			t.Errorf("the run had no %s", event)
		}
	}
	for _, event := range []string{"reads", "writes", "unknown outcomes", "MOVED", "ASK", "CLUSTERDOWN"} {
		if w.counts[event] == 0 {
			t.Errorf("the clients saw no %s", event)
		}
	}
}
