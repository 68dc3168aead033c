package config

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

func TestEverySettingReadsBackWhatItShows(t *testing.T) {
	c, seen := Default(), map[string]bool{}
	for _, s := range Settings() {
		shown := s.Get(c)
		if err := s.Set(c, shown); err != nil || s.Get(c) != shown {
			t.Errorf("%s: %q became %q, error %v", s.Name, shown, s.Get(c), err)
		}
		for _, name := range s.Names() {
			if seen[name] {
				t.Errorf("%s is in the table twice", name)
			}
			seen[name] = true
		}
	}
}

func TestValues(t *testing.T) {
	for _, test := range []struct{ name, text, want string }{
		{"MaxMemory", "2GB", "2147483648"},
		{"capacity", "3m", "3000000"},
		{"capacity", "-1", "error: memory value"},
		{"capacity", "99999999999gb", "error: memory value"},
		{"port", "65536", "error: between 0 and 65535"},
		{"port", "x", "error: couldn't be parsed into an integer"},
		{"ordered-keys", "YES", "yes"},
		{"ordered-keys", "true", "error: 'yes' or 'no'"},
		{"appendfsync", "no", "error: one of the following: always, onread, everysec"},
		{"unixsocketperm", "0770", "770"},
		{"unixsocketperm", "1777", "error: octal"},
		{"server_cpulist", "0, 2,8-13:2", "0,2,8,10,12"},
		{"server-cpulist", "3-1", `error: "3-1" is not a CPU`},
		{"notify-keyspace-events", "EKlg", "glKE"},
		{"notify-keyspace-events", "EAn", "AnE"},
		{"notify-keyspace-events", "Q", "error: Invalid event class"},
		{"client-output-buffer-limit", "pubsub 1kb 2 3", "normal 1073741824 0 0 slave 268435456 67108864 60 pubsub 1024 2 3"},
		{"client-output-buffer-limit", "normal 1 2 3 master 1 2 3", "error: Invalid client class"},
		{"list-max-ziplist-size", "5", "5"},
		{"appendonly", "no", "yes"},
		{"maxmemory-policy", "NoEviction", "noeviction"},
		{"replicaof", "db.example:6379", "db.example 6379"},
		{"replicaof", "[::1] 6379", "::1 6379"},
		{"slaveof", "[::1]:6379", "::1 6379"},
		{"replicaof", "No  One", ""},
		{"replicaof", "10.0.0.1, 6379", "error: only a name or an IP address"},
		{"replicaof", "redis://db 6379", "error: only a name or an IP address"},
		{"replicaof", "db 0", "error: between 1 and 65535"},
		{"replica-announce-ip", "db:7001", "error: only a name or an IP address"},
		{"cluster-announce-ip", "[fe80::1%eth0]", "fe80::1%eth0"},
		{"cluster-announce-ip", "10.0.0.1:7001", "error: only a name or an IP address"},
		{"etcd", "a:2379, HTTP://[::1]:2379/\n", "http://a:2379,http://[::1]:2379"},
		{"etcd", "a:2379;", "error: each URL must be like"},
		{"etcd", "http://a:", "error: each URL must be like"},
		{"etcd", "http://user@a:2379", "error: each URL must be like"},
		{"etcd", "https://a:2379,b:2379", "error: all be http"},
		{"cluster-name", "a/b", "error: only letters"},
	} {
		c := Default()
		err := c.Set(test.name, test.text)
		reason, refused := strings.CutPrefix(test.want, "error: ")
		switch {
		case refused && (err == nil || !strings.Contains(err.Error(), reason) || !reflect.DeepEqual(c, Default())):
			t.Errorf("%s %s: got error %v, want %q and no change", test.name, test.text, err, reason)
		case !refused && (err != nil || Find(test.name).Get(c) != test.want):
			t.Errorf("%s %s: got %q, error %v", test.name, test.text, Find(test.name).Get(c), err)
		}
	}
}

func readText(t *testing.T, text string) (*Config, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "pmkv.conf")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	c := Default()
	return c, c.ReadFile(path)
}

func TestFileAsPeopleSaveIt(t *testing.T) {
	c, err := readText(t, "\uFEFF# it's a comment\r\n\r\n  PORT\t7000 \r\nbind 127.0.0.1 -::1\r\nsave 900 1\r\nhz 50\r\ndir \"/my data\"")
	if err != nil {
		t.Fatal(err)
	}
	if c.Port != 7000 || c.Dir != "/my data" || len(c.Bind) != 2 || strings.Join(c.Ignored(), " ") != "hz save" {
		t.Errorf("got %+v", c)
	}
}

func TestFileErrorsNameTheLineAndNoSecret(t *testing.T) {
	for text, want := range map[string]string{
		"port 1\nprot 2":           `:2: there is no setting "prot"`,
		"dir /data # my disk":      ":1: dir takes one value",
		"dir \"/data":              ":1: the quotes are not balanced",
		"\n\nport":                 `:3: "port" has no value`,
		"\xff\xfep\x00o\x00r\x00t": "UTF-16",
	} {
		_, err := readText(t, text)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestFlagsOverrideVariablesOverrideTheFile(t *testing.T) {
	c, err := readText(t, "port 1\nshards 1\nmaxclients 1\n")
	if err != nil {
		t.Fatal(err)
	}
	set := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags := AddFlags(set)
	if err := set.Parse([]string{"--maxclients", "3", "--save", ""}); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PMKV_PORT", "tcp://10.0.0.1:6379")
	t.Setenv("PMKV_SHARDS", "2")
	t.Setenv("PMKV_MAXCLIENTS", "2")
	if err := c.ReadEnvironment(os.LookupEnv); err != nil {
		t.Fatal(err)
	}
	if err := flags.ApplyTo(c); err != nil {
		t.Fatal(err)
	}
	if c.Port != 1 || c.Shards != 2 || c.MaxClients != 3 {
		t.Errorf("got port %d, shards %d, maxclients %d", c.Port, c.Shards, c.MaxClients)
	}
}

func TestShardsFollowTheCPUList(t *testing.T) {
	c := Default()
	if err := c.Set("server-cpulist", "1-3"); err != nil {
		t.Fatal(err)
	}
	if c.Resolve(); c.Shards != 3 {
		t.Errorf("got %d shards", c.Shards)
	}
}
