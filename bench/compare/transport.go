package compare

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"pmkv/bench/load"
)

// A Transport is how a driver reaches its server. INFO always goes over plain TCP.
type Transport uint8

// The transports.
const (
	TCP Transport = iota
	UnixSocket
	TLS
	// TCPAndHTTP is TCP, on a pmkv that also has an http-port, which CONFIG GET tells.
	TCPAndHTTP
)

const loopback = "127.0.0.1"

func (p *Process) chooseAddresses(transport Transport) error {
	ports, err := freePorts(2)
	if err != nil {
		return err
	}
	p.Server = load.Server{Network: "tcp", Address: net.JoinHostPort(loopback, ports[0])}
	p.front, p.flags = p.Server, []string{"--bind", loopback, "--port", ports[0]}
	switch transport {
	case UnixSocket:
		// The server's own folder may have a longer path than a socket can.
		p.socketDir, err = os.MkdirTemp("", "pmkv")
		p.front = load.Server{Network: "unix", Address: filepath.Join(p.socketDir, "socket")}
		p.flags = append(p.flags, "--unixsocket", p.front.Address)
	case TLS:
		path := filepath.Join(p.dir, "tls.pem")
		p.front.Address = net.JoinHostPort(loopback, ports[1])
		p.front.TLS, err = selfSign(path)
		p.flags = append(p.flags, "--tls-port", ports[1], "--tls-cert-file", path, "--tls-key-file", path, "--tls-auth-clients", "no")
	case TCPAndHTTP:
		p.flags = append(p.flags, "--http-bind", loopback, "--http-port", ports[1])
	}
	return err
}

// freePorts holds each port until it has them all, so that they differ.
func freePorts(n int) (ports []string, err error) {
	for range n {
		listener, err := net.Listen("tcp", loopback+":0")
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		ports = append(ports, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
	}
	return ports, nil
}

// selfSign writes a certificate and its key to one file, and returns a client's
// configuration that trusts only them.
func selfSign(path string) (*tls.Config, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		IPAddresses: []net.IP{net.ParseIP(loopback)}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(0, 1, 0),
	}
	template.Subject.CommonName = "pmkv bench"
	certificate, certificateErr := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	secret, secretErr := x509.MarshalPKCS8PrivateKey(key)
	if err := errors.Join(certificateErr, secretErr); err != nil {
		return nil, err
	}
	text := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: secret})...)
	config := &tls.Config{RootCAs: x509.NewCertPool()}
	config.RootCAs.AppendCertsFromPEM(text)
	return config, os.WriteFile(path, text, 0o600)
}
