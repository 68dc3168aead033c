package server

import (
	"net"
	"time"
)

// A transport is a way to poll connections.
type transport struct {
	name      string
	newPoller func() (poller, error)
}

// A poller is what one loop sleeps on. Only wake may be called from elsewhere.
type poller interface {
	// attach takes a connection over, even if it fails. From then on c is
	// scheduled whenever the socket is ready for what it wants, which at first
	// is to read.
	attach(accepted net.Conn, c *conn) (socket, error)
	// wait schedules the connections that are ready. If none is, it sleeps until
	// one is, until wake, or for the timeout.
	wait(timeout time.Duration) error
	// watch makes wait return while a descriptor is readable, if it can.
	watch(fd int) bool
	wake()
	close()
}

// A socket never blocks. Only gone may be called from outside its loop.
type socket interface {
	// read returns 0 and no error if nothing has arrived, and io.EOF at the end.
	read(buffer []byte) (int, error)
	// write returns how much it could take, which may be nothing.
	write(data []byte) (int, error)
	want(interest) error
	// gone reports whether the peer has hung up.
	gone() bool
	descriptor() int
	// release gives the connection away, with nothing read or unsent, and ends the socket.
	release() (net.Conn, error)
	// close lets what write has taken drain.
	close()
}

type interest struct{ read, write bool }
