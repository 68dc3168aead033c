package config

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"math"
	"net"
	"os"
	"path/filepath"
)

const tlsTopic topic = "TLS"

// TLS holds the tls-* settings.
type TLS struct {
	Port                 int
	Replication, Cluster bool

	certFile, keyFile             string
	clientCertFile, clientKeyFile string
	caFile, caDir                 string
	authClients                   tls.ClientAuthType
	verifyHostname                bool
	protocols                     tlsProtocols
	ciphers                       tlsCiphers
	sessionCaching                bool

	server, client *tls.Config // made by LoadTLS
}

var tlsSettings = []*Setting{{
	Name: "tls-port", Default: "0", value: integer(func(c *Config) *int { return &c.TLS.Port }, 0, math.MaxUint16),
	Doc: "The TCP port for TLS, or 0 for none.",
}, {
	Name: "tls-cert-file", Live: true, value: filePath(func(c *Config) *string { return &c.TLS.certFile }),
	Doc: "The server's certificate and its chain, in PEM. Setting any TLS setting reads all the files again.",
}, {
	Name: "tls-key-file", Live: true, value: filePath(func(c *Config) *string { return &c.TLS.keyFile }),
	Doc: "Its private key, not encrypted.",
}, {
	Name: "tls-ca-cert-file", Live: true, value: filePath(func(c *Config) *string { return &c.TLS.caFile }),
	Doc: "The authorities that sign the certificates of clients and of other servers.",
}, {
	Name: "tls-ca-cert-dir", Live: true, value: filePath(func(c *Config) *string { return &c.TLS.caDir }),
	Doc: "A folder of such files.",
}, {
	Name: "tls-auth-clients", Default: "yes", Live: true,
	value: enumeration(func(c *Config) *tls.ClientAuthType { return &c.TLS.authClients }, []string{"yes", "optional", "no"},
		[]tls.ClientAuthType{tls.RequireAndVerifyClientCert, tls.VerifyClientCertIfGiven, tls.NoClientCert}),
	Doc: "Whether a client must show a certificate.",
}, {
	Name: "tls-protocols", Live: true, value: protocolList,
	Doc: "TLSv1.2, TLSv1.3 or, by default, both. Older versions are never spoken.",
}, {
	Name: "tls-ciphers", Live: true, value: cipherList,
	Doc: "The TLS 1.2 suites, by OpenSSL's names with colons between them. Only those with ECDHE and GCM or ChaCha20 are ever used.",
}, {
	Name: "tls-ciphersuites", Live: true, value: suiteList,
	Doc: "TLS 1.3's three suites are always on, so a list that leaves one out is refused.",
}, {
	Name: "tls-session-caching", Default: "yes", Live: true, value: yesNo(func(c *Config) *bool { return &c.TLS.sessionCaching }),
	Doc: "Let clients resume sessions.",
}, {
	Name: "tls-replication", Default: "no", Live: true, value: yesNo(func(c *Config) *bool { return &c.TLS.Replication }),
	Doc: "Use TLS to reach the primary.",
}, {
	Name: "tls-cluster", Default: "no", value: yesNo(func(c *Config) *bool { return &c.TLS.Cluster }),
	Doc: "Use TLS between the nodes of a cluster, and for MIGRATE.",
}, {
	Name: "tls-client-cert-file", Live: true, value: filePath(func(c *Config) *string { return &c.TLS.clientCertFile }),
	Doc: "The certificate to show to other servers, if not tls-cert-file.",
}, {
	Name: "tls-client-key-file", Live: true, value: filePath(func(c *Config) *string { return &c.TLS.clientKeyFile }),
	Doc: "Its private key.",
}, {
	Name: "tls-verify-hostname", Default: "yes", Live: true, value: yesNo(func(c *Config) *bool { return &c.TLS.verifyHostname }),
	Doc: "Require another server's certificate to name the host or address that was dialled. With no, as in Redis, any that the authorities signed will do.",
}}

// AffectsTLS reports whether a change to the setting calls for [Config.LoadTLS].
func (s *Setting) AffectsTLS() bool { return s.topic == tlsTopic }

// LoadTLS reads the certificates and keys, if TLS is in use.
func (c *Config) LoadTLS() error {
	t := &c.TLS
	if t.Port == 0 && !t.Replication && !t.Cluster {
		return nil
	}
	own, err := loadKeyPair("tls-", t.certFile, t.keyFile)
	if err != nil {
		return err
	}
	asClient, err := loadKeyPair("tls-client-", t.clientCertFile, t.clientKeyFile)
	if err != nil {
		return err
	}
	authorities, err := t.loadAuthorities("tls-")
	switch {
	case err != nil:
		return err
	case t.Port != 0 && own == nil:
		return errors.New("tls-port needs tls-cert-file and tls-key-file")
	case t.Port != 0 && authorities == nil && t.authClients != tls.NoClientCert:
		return errors.New("checking the certificates of clients needs tls-ca-cert-file or tls-ca-cert-dir; or set tls-auth-clients no")
	case !t.verifyHostname && authorities == nil:
		return errors.New("tls-verify-hostname no needs tls-ca-cert-file or tls-ca-cert-dir")
	}

	t.server = &tls.Config{
		Certificates: own, ClientAuth: t.authClients, ClientCAs: authorities, RootCAs: authorities,
		MinVersion: t.protocols.oldest, MaxVersion: t.protocols.newest, CipherSuites: t.ciphers.suites,
		SessionTicketsDisabled: !t.sessionCaching, DynamicRecordSizingDisabled: true,
	}
	t.client = t.server.Clone()
	if asClient != nil {
		t.client.Certificates = asClient
	}
	if !t.verifyHostname {
		t.client.InsecureSkipVerify, t.client.VerifyConnection = true, signedBy(authorities)
	}
	return nil
}

func loadKeyPair(prefix, certFile, keyFile string) ([]tls.Certificate, error) {
	if certFile == "" && keyFile == "" {
		return nil, nil
	}
	if certFile == "" || keyFile == "" {
		return nil, fmt.Errorf("%scert-file and %[1]skey-file must be given together", prefix)
	}
	pair, err := tls.LoadX509KeyPair(certFile, keyFile)
	if err != nil {
		return nil, fmt.Errorf("%scert-file and %[1]skey-file must be a certificate and its unencrypted key, in PEM: %w", prefix, err)
	}
	return []tls.Certificate{pair}, nil
}

// loadAuthorities returns nil if none are named.
func (t *TLS) loadAuthorities(prefix string) (pool *x509.CertPool, err error) {
	if t.caFile == "" && t.caDir == "" {
		return nil, nil
	}
	pool = x509.NewCertPool()
	if t.caFile != "" {
		pem, err := os.ReadFile(t.caFile)
		if err != nil {
			return nil, fmt.Errorf("%sca-cert-file: %w", prefix, err)
		}
		if !pool.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("%sca-cert-file: %s holds no certificate in PEM", prefix, t.caFile)
		}
	}
	if t.caDir != "" {
		entries, err := os.ReadDir(t.caDir)
		if err != nil {
			return nil, fmt.Errorf("tls-ca-cert-dir: %w", err)
		}
		found := false
		for _, entry := range entries {
			// Such a folder also holds subfolders and other people's keys.
			if pem, err := os.ReadFile(filepath.Join(t.caDir, entry.Name())); err == nil && pool.AppendCertsFromPEM(pem) {
				found = true
			}
		}
		if !found {
			return nil, fmt.Errorf("tls-ca-cert-dir: %s holds no certificate in PEM", t.caDir)
		}
	}
	return pool, nil
}

// signedBy checks a server's chain, and not its name.
func signedBy(authorities *x509.CertPool) func(tls.ConnectionState) error {
	return func(state tls.ConnectionState) error {
		options := x509.VerifyOptions{Roots: authorities, Intermediates: x509.NewCertPool()}
		for _, link := range state.PeerCertificates[1:] {
			options.Intermediates.AddCert(link)
		}
		_, err := state.PeerCertificates[0].Verify(options)
		return err
	}
}

// ServerTLS returns what to accept TLS with, which is read-only. It is nil if
// TLS is not in use.
func (c *Config) ServerTLS() *tls.Config { return c.TLS.server }

// DialPeer connects to another server, at "host:port".
func (c *Config) DialPeer(ctx context.Context, address string, useTLS bool) (net.Conn, error) {
	if useTLS {
		return (&tls.Dialer{Config: c.TLS.client}).DialContext(ctx, "tcp", address)
	}
	return new(net.Dialer).DialContext(ctx, "tcp", address)
}
