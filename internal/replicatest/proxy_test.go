package replicatest

import (
	"net"
	"net/netip"
	"sync"
	"testing"
)

// A proxy stands between a replica and its primary.
type proxy struct {
	addr string
	port int

	mu    sync.Mutex
	moved sync.Cond
	// allowance is how many more bytes may reach the replica, or negative for any.
	allowance int
	conns     []net.Conn
}

func startProxy(t *testing.T, primary string) *proxy {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	p := &proxy{addr: listener.Addr().String(), allowance: -1}
	p.port, p.moved.L = int(netip.MustParseAddrPort(p.addr).Port()), &p.mu
	t.Cleanup(func() {
		_ = listener.Close()
		p.cut()
		p.release()
	})
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			far, err := new(net.Dialer).DialContext(t.Context(), "tcp", primary)
			if err != nil {
				_ = near.Close()
				continue
			}
			p.mu.Lock()
			p.conns = append(p.conns, near, far)
			p.mu.Unlock()
			go relay(far, near, func(n int) int { return n })
			go relay(near, far, p.admit)
		}
	}()
	return p
}

// silentAddress returns one that takes connections and never answers.
func silentAddress(t *testing.T) string {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener.Addr().String()
}

func relay(to, from net.Conn, admit func(int) int) {
	defer to.Close()
	defer from.Close()
	buffer := make([]byte, 32<<10)
	for {
		n, err := from.Read(buffer)
		for rest := buffer[:n]; len(rest) > 0 && err == nil; rest = rest[n:] {
			n, err = to.Write(rest[:admit(len(rest))])
		}
		if err != nil {
			return
		}
	}
}

// admit waits until some of so many bytes may pass, and says how many.
func (p *proxy) admit(n int) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.allowance == 0 {
		p.moved.Wait()
	}
	if p.allowance > 0 {
		n = min(n, p.allowance)
		p.allowance -= n
	}
	return n
}

// allow holds back all that the primary sends after so many more bytes.
func (p *proxy) allow(bytes int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.allowance = bytes
	p.moved.Broadcast()
}

func (p *proxy) hold()    { p.allow(0) }
func (p *proxy) release() { p.allow(-1) }

func (p *proxy) holding() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.allowance == 0
}

// cut breaks the connections, and loses what was held back.
func (p *proxy) cut() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, conn := range p.conns {
		_ = conn.Close()
	}
	p.conns = nil
}
