package clustertest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	etcd "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"

	"pmkv/internal/cluster"
	"pmkv/internal/testenv"
)

const etcdPrefix = "/pmkv/" + clusterName + "/"

func etcdClient(t *testing.T, settings etcd.Config) *etcd.Client {
	settings.Logger = zap.NewNop()
	client, err := etcd.New(settings)
	must(t, err)
	t.Cleanup(func() { _ = client.Close() })
	return client
}

func TestLosingEtcd(t *testing.T) {
	t.Parallel()
	r := newRig(t, shortLease).form(2, 1)
	keys := r.fill("key:", 100)
	r.etcd.Kill()
	for _, n := range r.nodes {
		n.eventually("GET b", "-CLUSTERDOWN")
		n.connect().expect("SET b 1", "-CLUSTERDOWN ...", "PING", "PONG", "CLUSTER INFO", `"cluster_state:fail...`, "INFO server", `"# Server...`)
	}
	r.nodes[0].Restart()
	r.nodes[0].connect().expect("GET b", "-CLUSTERDOWN ...")
	r.etcd.Restart()
	r.verify(append(keys, r.fill("later:", 100)...))
}

// A member of etcd whose machine has died refuses nothing, so its turns are only not answered.
func TestALeaseOutlastsASilentMemberOfEtcd(t *testing.T) {
	t.Parallel()
	r := newRig(t, 0).proxied()
	var urls []string
	for _, member := range []host{"one", "two", "three"} {
		urls = append(urls, fmt.Sprint("http://127.0.0.1:", r.network.proxy("client", member, func() string { return r.etcd.Addr })))
	}
	members := openRegistry(t, "--etcd", strings.Join(urls, ","), "--cluster-name", clusterName)
	session, err := members.Join(t.Context(), "id", cluster.Presence{}, endlessLease)
	must(t, err)
	for turn := range 12 {
		if turn == 8 { // by when it has connected to all
			r.network.cut(blackHole, "client", "two")
		}
		must(t, session.Renew(t.Context()))
		_, err := session.Read(t.Context())
		must(t, err)
	}
}

func TestEtcdLosesTheMap(t *testing.T) {
	t.Parallel()
	r := newRig(t, shortLease).form(2, 1)
	keys, backup := r.fill("key:", 100), r.state().Map
	r.members(1)[1].eventually("CLUSTER FAILOVER", "OK")
	r.settle()

	r.etcd.Kill()
	must(t, os.RemoveAll(r.etcd.Dir))
	r.etcd.Restart()
	r.nodes[0].Restart()
	refuse := func() {
		for _, n := range r.nodes {
			n.awaitLog("etcd has lost this node's cluster")
			n.eventually("GET b", "-CLUSTERDOWN")
		}
	}
	refuse()
	client := etcdClient(t, etcd.Config{Endpoints: []string{r.etcd.URL()}})
	put := func(m *cluster.Map) {
		_, err := client.Put(t.Context(), etcdPrefix+"map", string(m.Encode()))
		must(t, err)
	}
	put(backup)
	r.nodes[1].Restart()
	r.awaitJoined(r.nodes...)
	for _, n := range r.nodes { // which has them read the map
		n.eventually("CLUSTER FAILOVER", "-ERR etcd has lost this node's cluster")
	}
	refuse()

	newest := backup
	for _, n := range r.nodes {
		encoded, err := os.ReadFile(filepath.Join(n.Dir, "pmkv.cluster"))
		must(t, err)
		m, err := cluster.DecodeMap(encoded)
		if must(t, err); m.Revision > newest.Revision {
			newest = m
		}
	}
	put(newest)
	r.verify(append(keys, r.fill("later:", 100)...))
}

func TestTLSAndPasswords(t *testing.T) {
	t.Parallel()
	certificates, ctx := testenv.NewCertificates(t), t.Context()
	server := testenv.StartEtcd(t, certificates)
	root := etcdClient(t, etcd.Config{Endpoints: []string{server.URL()}, TLS: certificates.Client()})
	check := func(_ any, err error) { must(t, err) }
	for _, name := range []string{"root", "pmkv"} {
		check(root.UserAdd(ctx, name, name+"-secret"))
		check(root.RoleAdd(ctx, name))
		check(root.UserGrantRole(ctx, name, name))
	}
	check(root.RoleGrantPermission(ctx, "pmkv", etcdPrefix, etcd.GetPrefixRangeEnd(etcdPrefix), etcd.PermissionType(etcd.PermReadWrite)))
	check(root.AuthEnable(ctx))

	r := rigOn(t, server, 0, "--etcd-ca-cert-file", certificates.CAFile, "--etcd-cert-file", certificates.CertFile,
		"--etcd-key-file", certificates.KeyFile, "--etcd-user", "pmkv", "--etcd-password", "pmkv-secret")
	r.password, r.nodeFlags = "node-secret", append(r.nodeFlags, certificates.Flags()...)
	stranger := &rig{t: t, etcdFlags: append(r.etcdFlags[:len(r.etcdFlags)-1:len(r.etcdFlags)-1], "wrong")}
	stranger.adminRefuses("authentication failed", "status")

	keys := r.form(2, 1).fill("key:", 500)
	r.add(2)
	r.admin("rebalance")
	r.verify(keys)

	// etcd forgets its tokens, and 3.4 then gives a new one only to a new client.
	server.Restart()
	r.registry = openRegistry(t, r.etcdFlags...)
	r.primary(1).Stop()
	client := redis.NewClusterClient(&redis.ClusterOptions{
		Addrs: []string{r.primary(r.groupOf("b")).address}, Password: r.password, TLSConfig: certificates.Client(),
	})
	defer client.Close()
	await(t, "the replica has taken over", func() bool {
		client.ReloadState(ctx)
		return client.Set(ctx, "a", "a", 0).Err() == nil
	})
	listener := r.primary(r.groupOf("b")).connect()
	listener.expect("SUBSCRIBE news", `["subscribe" "news" 1]`)
	r.primary(1).connect().expect("PUBLISH news x", "0")
	listener.next(`["message" "news" "x"]`)
	for _, n := range r.nodes {
		if strings.Contains(n.Log(), "-secret") {
			t.Errorf("%s has logged a password", n.name)
		}
	}
}
