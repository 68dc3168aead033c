package testenv

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// Etcd is an etcd of one member that belongs to one test and ends with it.
type Etcd struct {
	Dir  string // its data
	Addr string // for clients

	tb           testing.TB
	program      string
	certificates *Certificates
	peerURL      string
	logPath      string
	cmd          *exec.Cmd
	exited       chan struct{}
}

// StartEtcd starts the etcd on PATH, and waits until it answers. With
// certificates it speaks TLS, and wants to be shown one.
func StartEtcd(tb testing.TB, certificates *Certificates) *Etcd {
	tb.Helper()
	e := &Etcd{
		tb: tb, program: Program(tb, "etcd"), certificates: certificates,
		Dir: filepath.Join(tb.TempDir(), "etcd"), logPath: filepath.Join(tb.TempDir(), "log"),
		Addr: fmt.Sprint("127.0.0.1:", FreePort(tb)), peerURL: fmt.Sprint("http://127.0.0.1:", FreePort(tb)),
	}
	tb.Cleanup(e.Kill)
	e.Restart()
	return e
}

// URL returns what --etcd takes.
func (e *Etcd) URL() string {
	if e.certificates != nil {
		return "https://" + e.Addr
	}
	return "http://" + e.Addr
}

// Kill is kill -9. It returns once the process is gone.
func (e *Etcd) Kill() {
	if e.exited != nil {
		_ = e.cmd.Process.Kill() // it may have ended already
		<-e.exited
	}
}

// Restart kills etcd if it still runs, starts it on the same folder and waits until it answers.
func (e *Etcd) Restart() {
	e.tb.Helper()
	e.Kill()
	log, err := os.Create(e.logPath)
	if err != nil {
		e.tb.Fatal(err)
	}
	defer log.Close()

	// A lone member needs no time for an election, and would add that time to every lease.
	flags := []string{
		"--data-dir", e.Dir, "--listen-client-urls", e.URL(), "--advertise-client-urls", e.URL(),
		"--listen-peer-urls", e.peerURL, "--initial-advertise-peer-urls", e.peerURL, "--initial-cluster", "default=" + e.peerURL,
		"--heartbeat-interval", "20", "--election-timeout", "200",
	}
	transport := &http.Transport{DisableKeepAlives: true}
	if c := e.certificates; c != nil {
		flags = append(flags, "--cert-file", c.CertFile, "--key-file", c.KeyFile, "--trusted-ca-file", c.CAFile, "--client-cert-auth")
		transport.TLSClientConfig = c.Client()
	}
	cmd, exited := exec.CommandContext(context.Background(), e.program, flags...), make(chan struct{})
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = log, log, dieWithParent()
	if err := cmd.Start(); err != nil {
		e.tb.Fatal(err)
	}
	go func() {
		_ = cmd.Wait() // the log says more
		close(exited)
	}()
	e.cmd, e.exited = cmd, exited

	for deadline := time.After(patience); !e.answers(transport); {
		select {
		case <-exited:
			said, _ := os.ReadFile(e.logPath)
			e.tb.Fatalf("%s ended while starting:\n%s", cmd, said)
		case <-deadline:
			e.tb.Fatalf("%s does not answer", cmd)
		case <-time.After(20 * time.Millisecond):
		}
	}
}

func (e *Etcd) answers(transport *http.Transport) bool {
	response, err := (&http.Client{Transport: transport, Timeout: patience}).Get(e.URL() + "/health")
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}
