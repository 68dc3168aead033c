package clustertest

import (
	"strings"
	"testing"
)

func TestHandingOverNeedsNoLeaseToRunOut(t *testing.T) {
	t.Parallel()
	r := newRig(t, endlessLease).form(2, 1)
	one, other := r.primary(1), r.members(1)[1]
	keys := r.fill("key:", 100)

	blocked, watcher := one.connect(), one.connect()
	watcher.expect("SET {b}watched 1", "OK", "WATCH {b}watched", "OK")
	blocked.start("BLPOP b 0")
	one.awaitBlocked(1)
	other.connect().expect("CLUSTER FAILOVER FORCE", "-ERR ...", "CLUSTER FAILOVER", "OK")
	blocked.next(redirection("MOVED", "b", other))
	other.eventually("MSET b b {b}watched 2", "OK")
	r.settle()

	other.Stop()
	one.eventually("SET c c", "OK")
	watcher.expect("MULTI", "OK", "DEL b", "QUEUED", "EXEC", "nil-array")
	other.Restart()
	r.verify(append(keys, "b", "c"))
}

func TestAnEmptyDiskIsNotPromoted(t *testing.T) {
	t.Parallel()
	r := newRig(t, shortLease).form(2, 1)
	keys := r.fill("key:", 100)
	r.settle()
	primary, replica := r.primary(1), r.members(1)[1]
	id, lost := primary.id(), replica.id()

	// Both die at once, so the map still has a replica in sync at that address.
	primary.pause()
	replica.restartEmpty()
	primary.Kill()
	await(t, "the leases have run out", func() bool { return !r.state().IsAlive(id) && !r.state().IsAlive(lost) })
	replica.eventually("GET b", redirection("MOVED", "b", primary))
	replica.eventually("CLUSTER FAILOVER", "-ERR only a replica that is in sync can take over")
	if g := r.state().Map.Group(1); g.Primary != id {
		t.Fatalf("the group is %+v", g)
	}
	primary.Restart()
	r.verify(keys)
}

func TestAnEmptyDiskRejoins(t *testing.T) {
	t.Parallel()
	r := newRig(t, shortLease).form(2, 1)
	keys := r.fill("key:", 100)
	for _, role := range []int{0, 1} {
		victim := r.members(1)[role]
		victim.restartEmpty()
		id := victim.id()
		await(t, "it is a member", func() bool { return r.state().Map.GroupOf(id) != nil })
		r.verify(keys)
	}
}

func TestAnOldPrimaryDropsWhatItNeverAcknowledged(t *testing.T) {
	t.Parallel()
	for _, ending := range []string{"healed", "restarted"} {
		t.Run(ending, func(t *testing.T) {
			r := newRig(t, shortLease).proxied().form(2, 1)
			keys := r.fill("key:", 100)
			old, heir := r.primary(1), r.members(1)[1]
			writer := old.connect()
			r.network.cut(reset, old.name, heir.name, etcdHost)
			writer.start("SET b unacknowledged")
			heir.eventually("SET c c", "OK")
			old.connect().expect("GET c", "-CLUSTERDOWN ...", "SET c stale", "-CLUSTERDOWN ...")
			if ending == "restarted" {
				old.Restart()
			}
			r.network.heal()
			if reply, err := writer.receive(); err == nil && !strings.HasPrefix(reply.String(), "-CLUSTERDOWN") {
				t.Fatalf("the write got %s", reply)
			}
			r.verify(append(keys, "c"))
			if value, held := old.contents()["b"]; held {
				t.Errorf("b is %s", value)
			}
		})
	}
}
