package clustertest

import (
	"math/rand/v2"
	"slices"
	"time"

	"pmkv/internal/cluster"
)

// A nemesis brings faults about. Each ends with every process running and the network whole.
type nemesis struct {
	*rig
	random *rand.Rand
	counts map[string]int
	// reshaping says that pmkv cluster is planning the moves, and may dissolve a group.
	reshaping bool
}

type fault struct {
	name   string
	strike func(*nemesis, cluster.GroupID)
}

var faults = []fault{
	{"kill, and restart at once", func(n *nemesis, g cluster.GroupID) { n.victim(g).Restart() }},
	{"kill for longer than the lease", (*nemesis).killPrimary},
	{"kill a whole group", (*nemesis).killGroup},
	{"kill, and empty the disk", (*nemesis).emptyDisk},
	{"stop gracefully", (*nemesis).stopGracefully},
	{"pause for less than the lease", (*nemesis).pauseBriefly},
	{"pause for longer than the lease", (*nemesis).pausePrimary},
	{"partition a primary from etcd", (*nemesis).cutFromEtcd},
	{"partition a primary from everything", (*nemesis).isolate},
	{"partition a primary that only gets reads", (*nemesis).isolateIdle},
	{"partition a node from the others", (*nemesis).cutFromNodes},
	{"partition the replicas, then kill their primary", (*nemesis).killAheadOfReplicas},
	{"partition one way", (*nemesis).cutOneWay},
	{"CLUSTER FAILOVER", (*nemesis).failOver},
	{"deliver parcels late", (*nemesis).delayParcels},
}

func choose[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func (n *nemesis) sleepUpTo(d time.Duration) { time.Sleep(time.Duration(n.random.Int64N(int64(d)))) }

func (n *nemesis) damage() damage { return choose(n.random, blackHole, reset) }

// victim is mostly the primary.
func (n *nemesis) victim(g cluster.GroupID) *node {
	members := n.members(g)
	return choose(n.random, members[0], choose(n.random, members...))
}

func (n *nemesis) hostsBut(one *node) (hosts []host) {
	for _, other := range n.nodes {
		if other != one {
			hosts = append(hosts, other.name)
		}
	}
	return hosts
}

// outlastLease waits until etcd has given a node up, and clients have had time with its successor.
func (n *nemesis) outlastLease(id cluster.NodeID) {
	await(n.t, "the lease has run out", func() bool { return !n.state().IsAlive(id) })
	time.Sleep(shortLease / 5)
	n.sleepUpTo(shortLease / 5)
}

func (n *nemesis) killPrimary(g cluster.GroupID) {
	victim := n.primary(g)
	id := victim.id()
	victim.Kill()
	n.outlastLease(id)
	victim.Restart()
}

func (n *nemesis) killGroup(g cluster.GroupID) {
	members := n.members(g)
	for _, member := range members {
		member.Kill()
	}
	for _, i := range n.random.Perm(len(members)) {
		n.sleepUpTo(shortLease / 2)
		members[i].Restart()
	}
}

func (n *nemesis) emptyDisk(g cluster.GroupID) {
	victim := n.victim(g)
	id := victim.id()
	victim.Kill()
	if group := n.state().Map.Group(g); group.Primary == id && len(group.InSync) == 0 {
		victim.Restart() // it has the only copy
		return
	}
	n.counts["disks emptied"]++
	victim.restartEmpty()
	// Until then the map counts on a copy that is gone.
	await(n.t, "the node has its old place", func() bool { return n.state().Map.GroupOf(id) == nil })
}

func (n *nemesis) stopGracefully(g cluster.GroupID) {
	victim := n.victim(g)
	victim.Stop()
	n.sleepUpTo(shortLease / 4)
	victim.Restart()
}

func (n *nemesis) pauseBriefly(g cluster.GroupID) {
	victim := n.victim(g)
	victim.pause()
	n.sleepUpTo(shortLease * 3 / 4)
	victim.resume()
}

func (n *nemesis) pausePrimary(g cluster.GroupID) {
	victim := n.primary(g)
	id := victim.id()
	victim.pause()
	n.outlastLease(id)
	victim.resume()
}

func (n *nemesis) cutPrimary(g cluster.GroupID, from func(*node) []host) {
	victim := n.primary(g)
	n.network.cut(n.damage(), victim.name, append(from(victim), etcdHost)...)
	n.outlastLease(victim.id())
	n.network.heal()
}

func (n *nemesis) cutFromEtcd(g cluster.GroupID) { n.cutPrimary(g, func(*node) []host { return nil }) }
func (n *nemesis) isolate(g cluster.GroupID)     { n.cutPrimary(g, n.hostsBut) }

// isolateIdle leaves only the lease between a deposed primary and stale reads.
// With a write that no replica confirms, its reads would wait behind that.
func (n *nemesis) isolateIdle(g cluster.GroupID) {
	n.awaitMoves()
	victim := n.primary(g)
	victim.shunned.Store(true)
	defer victim.shunned.Store(false)
	time.Sleep(shortLease / 10)
	n.isolate(g)
}

func (n *nemesis) cutFromNodes(g cluster.GroupID) {
	victim := n.victim(g)
	n.network.cut(n.damage(), victim.name, n.hostsBut(victim)...)
	n.sleepUpTo(shortLease * 3 / 2)
	n.network.heal()
}

// killAheadOfReplicas leaves only replicas that lack writes, whether or not etcd knows that yet.
func (n *nemesis) killAheadOfReplicas(g cluster.GroupID) {
	victim := n.primary(g)
	id := victim.id()
	n.network.cut(reset, victim.name, n.hostsBut(victim)...)
	time.Sleep(shortLease / 4)
	n.sleepUpTo(shortLease * 3 / 4)
	victim.Kill()
	n.network.heal()
	n.outlastLease(id)
	victim.Restart()
}

// cutOneWay lets a node be heard but not hear, so what it asks for happens without its knowing.
func (n *nemesis) cutOneWay(g cluster.GroupID) {
	victim := n.victim(g)
	for _, other := range append(n.hostsBut(victim), etcdHost) {
		if n.random.IntN(4) > 0 {
			n.network.cutOneWay(blackHole, other, victim.name)
		}
	}
	n.sleepUpTo(shortLease * 3 / 2)
	n.network.heal()
}

func (n *nemesis) failOver(g cluster.GroupID) {
	members := n.members(g)
	if members[len(members)-1].ask("CLUSTER FAILOVER") == "OK" {
		n.counts["handovers"]++
	}
	n.sleepUpTo(shortLease / 10)
}

func (n *nemesis) delayParcels(cluster.GroupID) {
	n.network.setPost(late)
	for range 3 {
		if n.awaitMoves(); !n.reshaping {
			n.startMove()
		}
	}
	n.awaitMoves()
	n.network.setPost(slow)
}

func (n *nemesis) awaitMoves() {
	await(n.t, "the slots have moved", func() bool { return len(n.state().Map.Moves) == 0 })
}

func (n *nemesis) anyGroup() cluster.GroupID { return choose(n.random, n.state().Map.Groups...).ID }

// startMove takes from the group with the most slots, so that none is left without load.
// It returns one of the two groups of a move, which may be an earlier one.
func (n *nemesis) startMove() cluster.GroupID {
	m := n.state().Map
	if len(m.Moves) > 0 {
		return choose(n.random, m.Moves[0].From, m.Moves[0].To)
	}
	from := slices.MaxFunc(m.Groups, func(a, b *cluster.Group) int { return a.SlotCount() - b.SlotCount() })
	to := choose(n.random, slices.DeleteFunc(slices.Clone(m.Groups), func(g *cluster.Group) bool { return g == from })...)
	slots := slices.MaxFunc(from.Slots, func(a, b cluster.Range) int { return a.Len() - b.Len() })
	slots.Last = min(slots.Last, slots.First+cluster.Slots/4-1)
	sent := n.network.parcels.Load()
	n.move(slots, from.ID, to.ID)
	n.counts["moves"]++
	await(n.t, "a parcel is on its way", func() bool { return n.network.parcels.Load() > sent || len(n.state().Map.Moves) == 0 })
	n.sleepUpTo(2 * parcelDelay)
	return choose(n.random, from.ID, to.ID)
}

// reshape dissolves the smallest group and forms it anew of empty nodes, with pmkv cluster.
// It calls during while slots are leaving, and again while they are coming back.
func (n *nemesis) reshape(during func(cluster.GroupID)) {
	n.settle()
	n.reshaping = true
	defer func() { n.reshaping = false }()
	groups := n.state().Map.Groups
	leaving := slices.MinFunc(groups, func(a, b *cluster.Group) int { return len(a.Replicas) - len(b.Replicas) })
	staying := choose(n.random, slices.DeleteFunc(groups, func(g *cluster.Group) bool { return g == leaving })...)
	members := n.members(leaving.ID)
	run := func(args ...string) {
		wait := n.startAdmin(args...)
		await(n.t, "moves are planned", func() bool {
			moves := len(n.state().Map.Moves)
			n.counts["moves"] += moves
			return moves > 0
		})
		during(staying.ID)
		_, err := wait()
		must(n.t, err)
		n.counts["pmkv cluster "+args[0]]++
	}
	for _, replica := range members[1:] {
		n.admin("remove", replica.address)
	}
	run("remove", members[0].address)
	for _, member := range members {
		member.restartEmpty()
	}
	n.awaitJoined(members...)
	run("rebalance")
}
