package clustertest

import (
	"regexp"
	"slices"
	"testing"

	"pmkv/internal/cluster"
	"pmkv/internal/testenv"
)

func (r *rig) expectStatus(patterns ...string) {
	r.t.Helper()
	status, _ := r.startAdmin("status")() // which fails while a group is down
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(status) {
			r.t.Fatalf("no %s in\n%s", pattern, status)
		}
	}
}

func (r *rig) expectBalanced(groups int) {
	r.t.Helper()
	m := r.state().Map
	if len(m.Moves) > 0 || len(m.Groups) != groups || slices.ContainsFunc(m.Groups, func(g *cluster.Group) bool {
		return g.SlotCount() != cluster.Slots/groups && g.SlotCount() != cluster.Slots/groups+1
	}) {
		r.t.Fatalf("want %d equal groups; got %s", groups, m.Encode())
	}
}

func TestGrowingAndShrinking(t *testing.T) {
	t.Parallel()
	r := newRig(t, endlessLease)
	for _, args := range [][]string{{"status"}, {"rebalance"}, {"remove", "x"}} {
		r.adminRefuses("there is no such cluster yet", args...)
	}
	r.add(2)
	r.adminRefuses("take 3 nodes, and 2 are running", "init", "--replicas", "2")
	r.adminRefuses("cannot be negative", "init", "--replicas", "-1")
	r.form(0, 1)
	r.adminRefuses("formed already", "init")
	r.adminRefuses("is not the address or the id of one member", "remove", "127.0.0.1:1")
	old := r.members(1)
	r.expectStatus(old[0].address+` +primary +up +0-16383\n`, old[1].address+` +replica +in sync`)
	keys := r.fill("key:", 2000)

	spare := r.add(1)[0]
	r.admin("rebalance")
	r.expectStatus(spare.address + ` +spare +up`)
	spare.connect().expect("GET b", redirection("MOVED", "b", old[0]))
	r.add(1)
	r.admin("rebalance")
	r.expectBalanced(2)
	r.verify(keys)

	// A primary hands over to its replica, and the last of a group gives its slots away.
	r.admin("remove", old[0].address)
	r.expectStatus(old[0].address+` +removed`, old[1].address+` +primary`)
	old[0].eventually("GET a", redirection("MOVED", "a", old[1]))
	r.admin("remove", string(old[1].id()[:8]))
	r.admin("rebalance")
	r.expectBalanced(1)
	r.verify(keys)

	last := r.members(r.groupOf("a"))
	r.admin("remove", last[1].address)
	r.adminRefuses("it is the cluster's last node", "remove", last[0].address)
	old[0].restartEmpty()
	r.awaitJoined(old[0])
	r.admin("rebalance")
	r.expectStatus(old[0].address + ` +replica +in sync`)
	r.verify(keys)
}

func TestTheCommandNeedsItsCluster(t *testing.T) {
	t.Parallel()
	(&rig{t: t}).adminRefuses("name the cluster with --etcd and --cluster-name", "status")
	r := newRig(t, 0)
	r.etcd.Kill()
	r.adminRefuses("etcd does not answer at "+r.etcd.URL(), "status")
}

func TestAServerBringsItsData(t *testing.T) {
	t.Parallel()
	r := newRig(t, endlessLease)
	bring := func(steps ...string) *node {
		n := &node{t: t, name: "seed", Server: testenv.StartPmkv(t, "--shards", "2")}
		n.connect().expect(steps...)
		n.Stop()
		n.Restart(slices.Concat(r.etcdFlags, r.nodeFlags)...)
		n.address, r.nodes = n.Addr(), append(r.nodes, n)
		r.awaitJoined(n)
		return n
	}
	r.add(3)
	unfit := bring("SELECT 1", "OK", "SET a other", "OK")
	r.adminRefuses("has keys outside database 0", "init")
	bring("MSET a a b b c c", "OK", `FUNCTION LOAD "#!lua name=own\nredis.register_function('one', function() return 1 end)"`, `"own"`)
	r.adminRefuses("both hold data", "init")
	unfit.Stop()

	r.form(0, 1)
	r.expectBalanced(2)
	r.verify([]string{"a", "b", "c"})

	// Its data would be replaced, so it is left out.
	late := bring("SET a late", "OK")
	r.add(1)
	r.admin("rebalance")
	r.expectStatus(late.address + ` +none +holds data`)
}

func TestOnlyForceGivesWritesUp(t *testing.T) {
	t.Parallel()
	r := newRig(t, endlessLease).form(2, 1)
	primary, replica := r.primary(1), r.members(1)[1]
	primary.connect().expect("SET b kept", "OK")
	replica.Stop()
	primary.connect().expect("SET c lost", "OK")
	r.adminRefuses("its replicas are down", "remove", primary.address)
	primary.Stop()
	replica.Restart()
	r.awaitJoined(replica)

	r.adminRefuses("16384 slots have no primary that is up", "status")
	r.expectStatus(primary.address+` +primary +down`, replica.address+` +replica +behind`)
	r.adminRefuses("give the writes up with --force", "remove", primary.address)
	replica.connect().expect("GET b", redirection("MOVED", "b", primary))
	r.admin("remove", "--force", primary.address)
	replica.eventually("GET b", `"kept"`)
	replica.connect().expect("GET c", "nil")
	primary.Restart()
	primary.eventually("GET c", redirection("MOVED", "c", replica))
}
