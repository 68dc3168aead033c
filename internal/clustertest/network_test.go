package clustertest

import (
	"bytes"
	"math/rand/v2"
	"net"
	"regexp"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// A host is one end of a connection: a node's name, or etcdHost.
type host string

const etcdHost host = "etcd"

// Every connection comes from 127.0.0.1, so a node gives its name as its
// masterauth, which a server with no password takes like any other.
var hostName = regexp.MustCompile(`node-\d+`)

// A damage is what becomes of the bytes from one host to another.
type damage int

const (
	intact damage = iota
	// blackHole keeps them until it is healed, as TCP would.
	blackHole
	reset
)

// A parcelPost is how the keys of moving slots travel.
type parcelPost int

const (
	prompt parcelPost = iota
	// slow leaves time for requests and faults within a move.
	slow
	// late is slow, and has some parcels arrive after their sender gave them up and sent them again.
	late
	// withheld keeps them, with their keys frozen.
	withheld
)

const parcelDelay = 80 * time.Millisecond

// A network is the proxies between a cluster's processes.
type network struct {
	t           *testing.T
	parcels     atomic.Int64 // that were sent
	lateParcels atomic.Int64

	mu      sync.Mutex
	changed *sync.Cond
	damages map[[2]host]damage
	post    parcelPost
	closed  bool
}

func newNetwork(t *testing.T) *network {
	n := &network{t: t, damages: map[[2]host]damage{}}
	n.changed = sync.NewCond(&n.mu)
	t.Cleanup(func() { n.change(func() { n.closed = true }) })
	return n
}

func (n *network) change(apply func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	apply()
	n.changed.Broadcast()
}

func (n *network) cutOneWay(how damage, from, to host) {
	n.change(func() { n.damages[[2]host{from, to}] = how })
}

func (n *network) cut(how damage, one host, others ...host) {
	for _, other := range others {
		n.cutOneWay(how, one, other)
		n.cutOneWay(how, other, one)
	}
}

func (n *network) heal()                   { n.change(func() { clear(n.damages) }) }
func (n *network) setPost(post parcelPost) { n.change(func() { n.post = post }) }

// proxy returns the port of a way to a host. If from is empty, each connection says whose it is.
func (n *network) proxy(from, to host, address func() string) int {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(n.t, err)
	n.t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for near, err := listener.AcceptTCP(); err == nil; near, err = listener.AcceptTCP() {
			go n.serve(near, from, to, address())
		}
	}()
	return listener.Addr().(*net.TCPAddr).Port
}

func (n *network) serve(near *net.TCPConn, from, to host, address string) {
	defer near.Close()
	first := make([]byte, 4096)
	size, _ := near.Read(first)
	if first = first[:size]; from == "" {
		from = host(hostName.Find(first))
	}
	if _, passes := n.admit(from, to, false); !passes {
		_ = near.SetLinger(0)
		return
	}
	dialed, err := net.DialTimeout("tcp", address, patience)
	if err != nil {
		return
	}
	far := dialed.(*net.TCPConn)
	defer far.Close()
	var pumps sync.WaitGroup
	pumps.Go(func() { n.pump(near, far, from, to, first) })
	pumps.Go(func() { n.pump(far, near, to, from, nil) })
	pumps.Wait()
}

// admit waits until bytes may pass, or must be refused.
func (n *network) admit(from, to host, parcel bool) (_ parcelPost, passes bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	way := [2]host{from, to}
	for !n.closed && (n.damages[way] == blackHole || parcel && n.post == withheld) {
		n.changed.Wait()
	}
	return n.post, !n.closed && n.damages[way] == intact
}

func (n *network) pump(source, sink *net.TCPConn, from, to host, chunk []byte) {
	buffer := make([]byte, 64<<10)
	for ended := false; ; {
		parcel := bytes.Contains(chunk[:min(len(chunk), 64)], []byte("IMPORT"))
		if parcel {
			n.parcels.Add(1)
		}
		post, passes := n.admit(from, to, parcel)
		if passes && ended { // a black hole hides that too
			_ = sink.CloseWrite()
			return
		}
		if parcel && post == late && rand.N(2) == 0 {
			n.lateParcels.Add(1)
			_ = source.CloseWrite()
			time.Sleep(3 * parcelDelay)
		} else if parcel && post != prompt {
			time.Sleep(parcelDelay)
		}
		if passes {
			_, err := sink.Write(chunk)
			passes = err == nil
		}
		if !passes {
			_, _, _, _ = source.SetLinger(0), sink.SetLinger(0), source.Close(), sink.Close()
			return
		}
		size, err := source.Read(buffer)
		chunk, ended = buffer[:size], err != nil
	}
}
