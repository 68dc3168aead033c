package config

import (
	"cmp"
	"crypto/tls"
	"errors"
	"math"
	"net"
	"net/netip"
	"strconv"
	"strings"
	"time"
	"unicode"

	"pmkv/internal/store"
)

const clusterTopic topic = "Cluster"

// Cluster holds the settings of a cluster's node, and of its way to etcd.
type Cluster struct {
	Name                   string
	Etcd                   []string // URLs
	EtcdUser, EtcdPassword string
	Lease                  time.Duration

	etcdTLS      TLS
	announceHost string
	announcePort int
	demanded     bool // by cluster-enabled
}

// Enabled reports whether the server is a node of a cluster.
func (c *Cluster) Enabled() bool { return len(c.Etcd) > 0 }

var clusterSettings = []*Setting{{
	Name: "etcd", value: asList(convert(func(c *Config) *[]string { return &c.Cluster.Etcd }, "urls", parseEndpoints,
		func(urls []string) string { return strings.Join(urls, ",") })),
	Doc: "The client URLs of etcd, with commas between them. They make the server a node of a cluster.",
}, {
	Name: "cluster-name", value: convert(func(c *Config) *string { return &c.Cluster.Name }, "name", parseClusterName, verbatim),
	Doc: "Which cluster that is. Its keys in etcd lie under /pmkv/NAME/.",
}, {
	Name: "etcd-user", value: plainText(func(c *Config) *string { return &c.Cluster.EtcdUser }),
	Doc: "The user to be in etcd.",
}, {
	Name: "etcd-password", Secret: true, value: plainText(func(c *Config) *string { return &c.Cluster.EtcdPassword }),
	Doc: "That user's password.",
}, {
	Name: "etcd-ca-cert-file", value: filePath(func(c *Config) *string { return &c.Cluster.etcdTLS.caFile }),
	Doc: "The authorities that sign etcd's certificates, if not the system's. URLs with https use TLS.",
}, {
	Name: "etcd-cert-file", value: filePath(func(c *Config) *string { return &c.Cluster.etcdTLS.certFile }),
	Doc: "The certificate to show to etcd.",
}, {
	Name: "etcd-key-file", value: filePath(func(c *Config) *string { return &c.Cluster.etcdTLS.keyFile }),
	Doc: "Its private key.",
}, {
	Name: "cluster-lease", Default: "5", value: secondsFrom(func(c *Config) *time.Duration { return &c.Cluster.Lease }, 2*time.Second),
	Doc: "How long a primary outlasts its last word with etcd, and so how long a failover takes. " +
		"A replica may hold a write up for a third of this.",
}, {
	Name: "cluster-announce-ip", value: hostName(func(c *Config) *string { return &c.Cluster.announceHost }),
	Doc: "The address or name by which clients and other nodes reach this one, if not the first of bind.",
}, {
	Name: "cluster-announce-port", Default: "0", value: integer(func(c *Config) *int { return &c.Cluster.announcePort }, 0, math.MaxUint16),
	Doc: "The port that goes with it. 0 is tls-port under tls-cluster, and otherwise port.",
}, {
	Name: "cluster-enabled", Default: "no", value: clusterEnabled,
	Doc: "Says whether etcd is given. Setting it to yes without that is refused.",
}}

var clusterEnabled = func() value {
	v := yesNo(func(c *Config) *bool { return &c.Cluster.demanded })
	v.format = func(c *Config) string { return map[bool]string{true: "yes", false: "no"}[c.Cluster.Enabled()] }
	return v
}()

func parseEndpoints(text string) (urls []string, _ error) {
	for url := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
		scheme, address, hasScheme := strings.Cut(strings.TrimSuffix(url, "/"), "://")
		if scheme = strings.ToLower(scheme); !hasScheme {
			scheme, address = "http", scheme
		}
		host, port, err := net.SplitHostPort(address)
		if err == nil {
			address, err = joinAddress(host, port)
		}
		if err != nil || scheme != "http" && scheme != "https" {
			return nil, errors.New("each URL must be like http://10.0.0.1:2379 or https://etcd.example:2379")
		}
		// etcd's client goes by the first.
		if urls = append(urls, scheme+"://"+address); !strings.HasPrefix(urls[0], scheme+"://") {
			return nil, errors.New("the URLs must all be http, or all https")
		}
	}
	return urls, nil
}

func parseClusterName(name string) (string, error) {
	if !plainName.MatchString(name) {
		return "", errors.New("a cluster's name has only letters, digits, dots, hyphens and underscores")
	}
	return name, nil
}

// CheckCluster returns what is wrong with a server's settings as to its cluster.
func (c *Config) CheckCluster() error {
	switch cluster := &c.Cluster; {
	case !cluster.Enabled() && !cluster.demanded && cluster.Name == "":
		return nil
	case !cluster.Enabled() || cluster.Name == "":
		return errors.New("a node of a cluster needs both --etcd and --cluster-name")
	case c.Replication.Primary != "":
		return errors.New("a node of a cluster takes no replicaof: etcd says whom it follows")
	case c.Durability != store.Always:
		return errors.New("a node of a cluster needs appendfsync always")
	}
	_, err := c.NodeAddress()
	return err
}

// NodeAddress returns where clients and other nodes are told to find this one.
func (c *Config) NodeAddress() (string, error) {
	host, port := c.Cluster.announceHost, cmp.Or(c.Cluster.announcePort, c.PeerPort(c.TLS.Cluster))
	if host == "" && len(c.Bind) > 0 {
		host = strings.TrimPrefix(c.Bind[0], "-")
	}
	if ip, _ := netip.ParseAddr(host); host == "" || strings.Contains(host, "*") || ip.IsUnspecified() {
		return "", errors.New("bind names no one address, so a node of a cluster needs --cluster-announce-ip")
	}
	if port == 0 {
		return "", errors.New("a node of a cluster needs a port, or with tls-cluster yes a tls-port")
	}
	return net.JoinHostPort(host, strconv.Itoa(port)), nil
}

// PeerPort returns the port on which other servers reach this one.
func (c *Config) PeerPort(useTLS bool) int {
	if useTLS {
		return c.TLS.Port
	}
	return c.Port
}

// EtcdTLS reads the files for reaching etcd. It returns nil if that is not by TLS.
func (c *Cluster) EtcdTLS() (*tls.Config, error) {
	t := &c.etcdTLS
	if !strings.HasPrefix(c.Etcd[0], "https:") {
		if t.caFile+t.certFile+t.keyFile != "" {
			return nil, errors.New("the etcd-*-file settings need URLs that start with https://")
		}
		return nil, nil
	}
	own, err := loadKeyPair("etcd-", t.certFile, t.keyFile)
	if err != nil {
		return nil, err
	}
	authorities, err := t.loadAuthorities("etcd-")
	return &tls.Config{Certificates: own, RootCAs: authorities}, err
}
