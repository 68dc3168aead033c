package server

import (
	"net"
	"sync"
	"time"
)

var portableTransport = transport{"portable", func() (poller, error) {
	return &channelPoller{wakes: make(chan struct{}, 1), timer: time.NewTimer(0)}, nil
}}

// channelPoller has only to sleep, since a netSocket tells its loop by itself.
type channelPoller struct {
	wakes chan struct{}
	timer *time.Timer
}

func (*channelPoller) attach(accepted net.Conn, c *conn) (socket, error) {
	return newNetSocket(accepted, c), nil
}

func (p *channelPoller) wait(timeout time.Duration) error {
	if timeout > 0 {
		p.timer.Reset(timeout)
		select {
		case <-p.wakes:
		case <-p.timer.C:
		}
	}
	return nil
}

func (*channelPoller) watch(int) bool { return false }

func (p *channelPoller) wake() {
	select {
	case p.wakes <- struct{}{}:
	default:
	}
}

func (p *channelPoller) close() { p.timer.Stop() }

const (
	netReadSize  = 8 << 10
	netWriteSize = 256 << 10
	// netLinger is how long a closed netSocket tries to send what it has taken.
	netLinger = 5 * time.Second
)

// A netSocket makes a socket of any net.Conn, with a goroutine for each
// direction. It works under either poller.
type netSocket struct {
	conn    net.Conn
	owner   *conn
	running sync.WaitGroup

	mu       sync.Mutex // guards the rest
	changed  sync.Cond
	received []byte // the reader waits until the loop has taken it all
	outgoing []byte // the loop adds to it while the writer sends the last lot
	refused  bool   // write left something, so the loop waits to hear of room
	readErr  error
	writeErr error
	closed   bool
	released bool // the connection lives on
}

func newNetSocket(accepted net.Conn, owner *conn) *netSocket {
	s := &netSocket{conn: accepted, owner: owner}
	s.changed.L = &s.mu
	owner.loop.helpers++
	s.running.Go(s.receive)
	go s.send()
	return s
}

func (s *netSocket) receive() {
	buffer := make([]byte, netReadSize)
	for open := true; open; {
		n, err := s.conn.Read(buffer)
		s.mu.Lock()
		s.received, s.readErr = buffer[:n], err
		s.owner.loop.post(notice{conn: s.owner, readable: true})
		for len(s.received) > 0 && !s.closed {
			s.changed.Wait()
		}
		open = err == nil && !s.closed
		s.mu.Unlock()
	}
}

func (s *netSocket) send() {
	defer func() {
		s.mu.Lock()
		released := s.released
		s.mu.Unlock()
		if !released {
			_ = s.conn.Close() // the peer has had all that it will get
		}
	}()
	for data := s.nextOutput(nil); len(data) > 0; data = s.nextOutput(data) {
		if _, err := s.conn.Write(data); err != nil {
			s.mu.Lock()
			s.writeErr = err
			s.mu.Unlock()
			s.owner.Wake()
			return
		}
	}
}

// nextOutput trades a sent buffer for the next, which is empty only at the end.
func (s *netSocket) nextOutput(sent []byte) []byte {
	if cap(sent) > netReadSize {
		sent = nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.outgoing) == 0 && !s.closed {
		s.changed.Wait()
	}
	next := s.outgoing
	s.outgoing = sent[:0]
	if s.refused {
		s.refused = false
		s.owner.Wake()
	}
	return next
}

func (s *netSocket) read(buffer []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.received) == 0 {
		return 0, s.readErr
	}
	n := copy(buffer, s.received)
	if s.received = s.received[n:]; len(s.received) > 0 || s.readErr != nil {
		s.owner.schedule(true)
	}
	s.changed.Broadcast()
	return n, nil
}

func (s *netSocket) write(data []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	n := min(len(data), netWriteSize-len(s.outgoing))
	s.outgoing, s.refused = append(s.outgoing, data[:n]...), n < len(data)
	s.changed.Broadcast()
	return n, s.writeErr
}

func (*netSocket) want(interest) error { return nil }

func (s *netSocket) gone() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.readErr != nil
}

func (*netSocket) descriptor() int { return -1 }

func (s *netSocket) release() (net.Conn, error) {
	s.owner.loop.helpers--
	s.mu.Lock()
	s.closed, s.released = true, true
	s.changed.Broadcast()
	s.mu.Unlock()
	// TLS survives a read that times out, though not a write.
	err := s.conn.SetReadDeadline(time.Now())
	s.running.Wait()
	return s.conn, err
}

func (s *netSocket) close() {
	s.owner.loop.helpers--
	_ = s.conn.SetWriteDeadline(time.Now().Add(netLinger)) // it fails only if the writer has closed it
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	s.changed.Broadcast()
}
