package config

import (
	"errors"
	"math"
	"net"
	"strings"
	"time"
)

// Replication holds the settings of primaries and replicas.
type Replication struct {
	Primary      string // "host:port", or empty
	BacklogSize  int64
	BacklogTTL   time.Duration
	Timeout      time.Duration
	ServeStale   bool
	MinReplicas  int
	MaxLag       time.Duration
	AnnounceHost string
	AnnouncePort int
}

var replicationSettings = []*Setting{{
	Name: "replicaof", Aliases: []string{"slaveof"},
	value: asList(convert(func(c *Config) *string { return &c.Replication.Primary }, "host port", parsePrimary, formatPrimary)),
	Doc:   "The pmkv, Redis or Valkey to follow, as \"host port\" or host:port. REPLICAOF changes it.",
}, {
	Name: "repl-backlog-size", Default: "256mb", Live: true,
	value: size(func(c *Config) *int64 { return &c.Replication.BacklogSize }, 1, math.MaxInt64),
	Doc:   "How much of the latest commits to keep in files, so that a replica which is less far behind needs no full copy.",
}, {
	Name: "repl-backlog-ttl", Default: "3600", Live: true, value: seconds(func(c *Config) *time.Duration { return &c.Replication.BacklogTTL }),
	Doc: "How long a primary keeps its backlog once it has no replica, or 0 for ever.",
}, {
	Name: "repl-timeout", Default: "60", Live: true,
	value: secondsFrom(func(c *Config) *time.Duration { return &c.Replication.Timeout }, time.Second),
	Doc:   "How long the other end of a link may be silent.",
}, {
	Name: "replica-serve-stale-data", Aliases: []string{"slave-serve-stale-data"}, Default: "yes", Live: true,
	value: yesNo(func(c *Config) *bool { return &c.Replication.ServeStale }),
	Doc:   "Whether a replica answers reads while its link is down. Otherwise it says MASTERDOWN.",
}, {
	Name: "min-replicas-to-write", Aliases: []string{"min-slaves-to-write"}, Default: "0", Live: true,
	value: integer(func(c *Config) *int { return &c.Replication.MinReplicas }, 0, math.MaxInt32),
	Doc:   "Refuse writes with NOREPLICAS while fewer replicas are connected. In a cluster only those in sync count.",
}, {
	Name: "min-replicas-max-lag", Aliases: []string{"min-slaves-max-lag"}, Default: "10", Live: true,
	value: seconds(func(c *Config) *time.Duration { return &c.Replication.MaxLag }),
	Doc:   "How long a replica may be silent and still count. 0 turns min-replicas-to-write off.",
}, {
	Name: "replica-announce-ip", Aliases: []string{"slave-announce-ip"}, Live: true,
	value: hostName(func(c *Config) *string { return &c.Replication.AnnounceHost }),
	Doc:   "The address that a replica's primary reports for it, if not the one that it connects from.",
}, {
	Name: "replica-announce-port", Aliases: []string{"slave-announce-port"}, Default: "0", Live: true,
	value: integer(func(c *Config) *int { return &c.Replication.AnnouncePort }, 0, math.MaxUint16),
	Doc:   "The port that goes with it, or 0 for the replica's own.",
}}

func parsePrimary(text string) (string, error) {
	words := strings.Fields(text)
	if len(words) == 0 || strings.EqualFold(strings.Join(words, " "), "no one") {
		return "", nil
	}
	if host, port, err := net.SplitHostPort(words[0]); err == nil && len(words) == 1 {
		words = []string{host, port}
	}
	if len(words) != 2 || words[0] == "" {
		return "", errors.New("it takes a host and a port, such as 10.0.0.1:6379")
	}
	return joinAddress(words[0], words[1])
}

func formatPrimary(address string) string {
	host, port, _ := net.SplitHostPort(address)
	return strings.TrimSpace(host + " " + port)
}
