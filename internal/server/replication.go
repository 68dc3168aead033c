package server

import (
	"io"
	"net"
	"time"
)

// In a cluster a reply also waits for other nodes. Its loop sleeps meanwhile,
// and is woken when they have confirmed.

// Confirmed implements [command.Loops].
func (s *Server) Confirmed() {
	for _, l := range s.loops {
		if l.awaitsReplicas.Load() {
			l.post(notice{})
		}
	}
}

// DropUnconfirmed implements [command.Loops].
func (s *Server) DropUnconfirmed() {
	swept := make(chan struct{}, len(s.loops))
	for _, l := range s.loops {
		l.post(notice{chore: func() {
			for c := range l.conns {
				c.dropUnlessReady()
			}
			swept <- struct{}{}
		}})
	}
	for range s.loops {
		select {
		case <-swept:
		case <-s.idle: // nothing more is sent
		}
	}
}

func (c *conn) dropUnlessReady() {
	if c.lent {
		c.doomed = true
		return
	}
	if c.client.CollectMail(); !c.loop.server.store.Ready(c.client.Receipt) {
		c.abandon()
	} else {
		c.schedule(false) // for the mail
	}
}

// abandon closes a connection whose replies may be held.
func (c *conn) abandon() {
	c.loop.held.forget(c)
	c.close()
}

// hushIfHeld keeps the input of a connection that waits for replicas from waking
// its loop again and again. The next send undoes it.
func (c *conn) hushIfHeld() {
	if s := c.loop.server.store; c.held && !c.closed && c.wanted != (interest{}) && s.Durable(c.client.Receipt) && !s.Ready(c.client.Receipt) {
		c.wanted = interest{}
		_ = c.socket.want(c.wanted) // a failure shows at the next send
	}
}

// giveUpHolding bounds the wait for replicas, which only a node that is cut off
// from them and from etcd comes to. The client cannot be told whether its writes will last.
func (c *conn) giveUpHolding() {
	cluster := &c.loop.config.Cluster
	if c.heldSince.IsZero() {
		c.heldSince = c.loop.now
	} else if cluster.Enabled() && c.loop.now.Sub(c.heldSince) > cluster.Lease+time.Second {
		c.abandon()
	}
}

// link gives the connection of a replica to the engine.
func (c *conn) link() {
	released, err := c.socket.release()
	c.socket = linkSocket{released}
	if err != nil {
		c.close()
		return
	}
	c.loop.server.engine.ServeReplica(c.client, released)
}

// A linkSocket stands in for a connection that a loop has given away, and can still close.
type linkSocket struct{ conn net.Conn }

func (linkSocket) read([]byte) (int, error)   { return 0, nil }
func (linkSocket) write([]byte) (int, error)  { return 0, io.ErrClosedPipe }
func (linkSocket) want(interest) error        { return nil }
func (linkSocket) gone() bool                 { return false }
func (linkSocket) descriptor() int            { return -1 }
func (linkSocket) release() (net.Conn, error) { return nil, net.ErrClosed }

func (s linkSocket) close() {
	if s.conn != nil {
		go s.conn.Close() //nolint:errcheck // under TLS it may wait, and nothing depends on it
	}
}
