package clustertest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/spf13/pflag"

	"pmkv/internal/cluster"
	"pmkv/internal/cluster/registry"
	"pmkv/internal/config"
	"pmkv/internal/testenv"
)

const (
	clusterName = "test"
	// shortLease is for tests that wait for one to run out.
	shortLease = 2 * time.Second
	// endlessLease outlasts patience, so whatever a test sees did not wait for it.
	endlessLease = 10 * time.Minute
)

// A rig is one test's cluster.
type rig struct {
	t        *testing.T
	etcd     *testenv.Etcd
	registry *registry.Registry
	network  *network // nil if the processes reach each other directly
	nodes    []*node

	etcdFlags []string // for nodes and for pmkv cluster
	nodeFlags []string
	// password, unless empty, is what nodes want of clients and of each other. They then announce a port for TLS.
	password string
}

// newRig starts only etcd. A lease of zero is the default one.
func newRig(t *testing.T, lease time.Duration) *rig {
	return rigOn(t, testenv.StartEtcd(t, nil), lease)
}

func rigOn(t *testing.T, etcd *testenv.Etcd, lease time.Duration, etcdFlags ...string) *rig {
	r := &rig{t: t, etcd: etcd, nodeFlags: []string{"--shards", "2"}}
	r.etcdFlags = append([]string{"--etcd", etcd.URL(), "--cluster-name", clusterName}, etcdFlags...)
	if lease != 0 {
		r.nodeFlags = append(r.nodeFlags, "--cluster-lease", fmt.Sprint(lease.Seconds()))
	}
	r.registry = openRegistry(t, r.etcdFlags...)
	return r
}

func openRegistry(t *testing.T, etcdFlags ...string) *registry.Registry {
	set, settings := pflag.NewFlagSet("", pflag.ContinueOnError), config.Default()
	flags := config.AddFlags(set)
	must(t, errors.Join(set.Parse(etcdFlags), flags.ApplyTo(settings)))
	opened, err := registry.Open(&settings.Cluster, patience)
	must(t, err)
	t.Cleanup(opened.Close)
	return opened
}

// proxied puts a network between etcd and the nodes that are yet to start.
func (r *rig) proxied() *rig {
	r.network = newNetwork(r.t)
	return r
}

func (r *rig) form(nodes, replicas int) *rig {
	r.t.Helper()
	r.add(nodes)
	r.admin("init", "--replicas", strconv.Itoa(replicas))
	r.settle()
	return r
}

// add starts nodes, and waits until etcd knows of them.
func (r *rig) add(count int) []*node {
	r.t.Helper()
	for range count {
		n := &node{t: r.t, password: r.password, name: host(fmt.Sprint("node-", len(r.nodes)))}
		flags := slices.Concat(r.etcdFlags, r.nodeFlags)
		var direct atomic.Value
		if direct.Store(""); r.network != nil {
			port := r.network.proxy("", n.name, func() string { return direct.Load().(string) })
			etcdPort := r.network.proxy(n.name, etcdHost, func() string { return r.etcd.Addr })
			n.address = fmt.Sprint("127.0.0.1:", port)
			flags = append([]string{
				"--etcd", fmt.Sprint("http://127.0.0.1:", etcdPort), "--cluster-name", clusterName,
				"--cluster-announce-port", strconv.Itoa(port), "--masteruser", "default", "--masterauth", string(n.name),
			}, r.nodeFlags...)
		}
		if r.password != "" {
			port := strconv.Itoa(testenv.FreePort(r.t))
			n.address = "127.0.0.1:" + port
			flags = append(flags, "--requirepass", r.password, "--masterauth", r.password, "--tls-port", port, "--tls-cluster", "yes")
		}
		n.Server = testenv.StartPmkv(r.t, flags...)
		direct.Store(n.Addr())
		n.address = cmp.Or(n.address, n.Addr())
		r.nodes = append(r.nodes, n)
	}
	added := r.nodes[len(r.nodes)-count:]
	r.awaitJoined(added...)
	return added
}

func (r *rig) awaitJoined(nodes ...*node) {
	r.t.Helper()
	for _, n := range nodes {
		id := n.id()
		await(r.t, string(n.name)+" has joined", func() bool { return r.state().IsAlive(id) })
	}
}

// startAdmin runs pmkv cluster in the background.
func (r *rig) startAdmin(args ...string) (wait func() (output string, err error)) {
	ctx, cancel := context.WithTimeout(r.t.Context(), patience)
	cmd, output := exec.CommandContext(ctx, testenv.Binary(r.t), slices.Concat([]string{"cluster"}, args, r.etcdFlags)...), new(strings.Builder)
	cmd.Stdout, cmd.Stderr = output, output
	must(r.t, cmd.Start())
	return func() (string, error) {
		defer cancel()
		if err := cmd.Wait(); err != nil {
			return output.String(), fmt.Errorf("pmkv cluster %s: %w\n%s", args, err, output)
		}
		return output.String(), nil
	}
}

func (r *rig) admin(args ...string) string {
	r.t.Helper()
	output, err := r.startAdmin(args...)()
	must(r.t, err)
	return output
}

func (r *rig) adminRefuses(why string, args ...string) {
	r.t.Helper()
	if output, err := r.startAdmin(args...)(); err == nil || !strings.Contains(output, why) {
		r.t.Fatalf("pmkv cluster %s should fail with %q; got %v\n%s", args, why, err, output)
	}
}

func (r *rig) state() *registry.Reading {
	r.t.Helper()
	reading, err := r.registry.Read(r.t.Context())
	must(r.t, err)
	return reading
}

func (r *rig) nodeAt(address string) *node {
	return r.nodes[slices.IndexFunc(r.nodes, func(n *node) bool { return n.address == address })]
}

// members returns a group's primary, and then its replicas.
func (r *rig) members(id cluster.GroupID) (nodes []*node) {
	s := r.state()
	for _, member := range s.Map.Group(id).Members() {
		nodes = append(nodes, r.nodeAt(s.Address(member)))
	}
	return nodes
}

func (r *rig) primary(id cluster.GroupID) *node { return r.members(id)[0] }

func slotOf(key string) cluster.Slot { return cluster.SlotOf([]byte(key)) }

func ownerOf(m *cluster.Map, key string) *cluster.Group {
	slot := slotOf(key)
	return m.Groups[slices.IndexFunc(m.Groups, func(g *cluster.Group) bool {
		return slices.ContainsFunc(g.Slots, func(r cluster.Range) bool { return r.Has(slot) })
	})]
}

func (r *rig) groupOf(key string) cluster.GroupID { return ownerOf(r.state().Map, key).ID }

// move puts a move in the map, as rebalance does.
func (r *rig) move(slots cluster.Range, from, to cluster.GroupID) {
	r.t.Helper()
	await(r.t, "the move is in the map", func() bool {
		s := r.state()
		next := s.Map.Clone()
		next.Epoch++
		next.Moves = append(next.Moves, cluster.Move{ID: next.Epoch, Range: slots, From: from, To: to})
		_, err := r.registry.Write(r.t.Context(), s, next)
		if !errors.Is(err, registry.ErrConflict) {
			must(r.t, err)
		}
		return err == nil
	})
}

// settle waits until no slot is moving, every replica is in sync, and every member knows it.
func (r *rig) settle() {
	r.t.Helper()
	var s *registry.Reading
	settled := false
	defer func() {
		if !settled {
			r.t.Logf("alive: %v\nmap: %s", s.Alive, s.Map.Encode())
		}
	}()
	await(r.t, "the cluster has settled", func() bool {
		s = r.state()
		return len(s.Map.Moves) == 0 && !slices.ContainsFunc(s.Map.Groups, func(g *cluster.Group) bool { return !r.whole(s, g) })
	})
	settled = true
}

func (r *rig) whole(s *registry.Reading, g *cluster.Group) bool {
	if g.Successor != "" || len(g.InSync) < len(g.Replicas) {
		return false
	}
	for _, id := range g.Members() {
		if !s.IsAlive(id) {
			return false
		}
		n := r.nodeAt(s.Address(id))
		lines := n.ask("CLUSTER NODES")
		if !strings.Contains(n.ask("CLUSTER INFO"), "cluster_state:ok") || strings.Contains(lines, "fail") || strings.Contains(lines, "[") ||
			!strings.Contains(n.ask("CLUSTER MYID"), string(id)) || strings.HasPrefix(n.ask("DBSIZE"), "-") || !knowsOf(lines, s.Map) {
			return false
		}
	}
	return true
}

// knowsOf reports whether CLUSTER NODES has the map's primaries and slots.
func knowsOf(lines string, m *cluster.Map) bool {
	return !slices.ContainsFunc(m.Groups, func(g *cluster.Group) bool {
		ending := strings.TrimSpace(fmt.Sprintf("master - 0 0 %d connected %s", g.Epoch, strings.Trim(fmt.Sprint(g.Slots), "[]")))
		return !strings.Contains(lines, ending+`\n`)
	})
}
