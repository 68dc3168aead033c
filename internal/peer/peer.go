// Package peer is how one server sends commands to another.
package peer

import (
	"bufio"
	"context"
	"errors"
	"net"
	"os"
	"strings"
	"time"

	"pmkv/internal/config"
	"pmkv/proto"
)

// A ReplyError is the other server's error reply.
type ReplyError string

func (r ReplyError) Error() string { return string(r) }

// A Conn is a connection on which no read or write waits longer than its
// patience. One goroutine may read while another writes.
type Conn struct {
	*bufio.Reader
	conn     net.Conn
	patience time.Duration
	release  func() bool
}

const bufferSize = 64 << 10

// Adopt takes a connection over, and closes it once ctx is done.
func Adopt(ctx context.Context, conn net.Conn, patience time.Duration) *Conn {
	c := &Conn{conn: conn, patience: patience, release: context.AfterFunc(ctx, func() { _ = conn.Close() })}
	c.Reader = bufio.NewReaderSize(patientReader{c}, bufferSize)
	return c
}

// Dial connects as masteruser, for as long as ctx lasts.
func Dial(ctx context.Context, settings *config.Config, address string, useTLS bool, patience time.Duration) (*Conn, error) {
	dialing, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	conn, err := settings.DialPeer(dialing, address, useTLS)
	if err != nil {
		return nil, err
	}
	c := Adopt(ctx, conn, patience)
	switch user, password := settings.MasterUser, settings.MasterAuth; {
	case user != "":
		_, err = c.Do("AUTH", user, password)
	case password != "":
		_, err = c.Do("AUTH", password)
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// Close may be called again, from any goroutine.
func (c *Conn) Close() {
	c.release()
	_ = c.conn.Close() // nothing that was written is trusted to have arrived
}

// Addresses returns those of the other end and of this one.
func (c *Conn) Addresses() (remote, local string) {
	return c.conn.RemoteAddr().String(), c.conn.LocalAddr().String()
}

// Alive reports whether a connection that awaits no reply is still open.
func (c *Conn) Alive() bool {
	const glance = 50 * time.Microsecond // a deadline that has passed would not look at all
	_ = c.conn.SetReadDeadline(time.Now().Add(glance))
	_, err := c.conn.Read(make([]byte, 1))
	return errors.Is(err, os.ErrDeadlineExceeded)
}

type patientReader struct{ *Conn }

func (r patientReader) Read(buffer []byte) (int, error) {
	_ = r.conn.SetReadDeadline(time.Now().Add(r.patience)) // a failure shows in Read
	return r.conn.Read(buffer)
}

// Write is as patient with each megabyte.
func (c *Conn) Write(data []byte) (written int, err error) {
	for written < len(data) && err == nil {
		_ = c.conn.SetWriteDeadline(time.Now().Add(c.patience)) // a failure shows in Write
		var n int
		n, err = c.conn.Write(data[written:min(written+1<<20, len(data))])
		written += n
	}
	return written, err
}

// Send sends a command, and does not wait for a reply.
func (c *Conn) Send(args ...string) error {
	var request proto.Writer
	request.Array(len(args))
	for _, arg := range args {
		request.BulkString(arg)
	}
	_, err := c.Write(request.Bytes())
	return err
}

// Do sends a command whose reply is one line, and returns that.
func (c *Conn) Do(args ...string) (string, error) {
	if err := c.Send(args...); err != nil {
		return "", err
	}
	return c.Line()
}

// Line returns the next line, with its type, or a [ReplyError]. It passes over the
// empty lines with which a busy Redis keeps a link alive.
func (c *Conn) Line() (string, error) {
	for {
		raw, err := c.ReadSlice('\n')
		switch line := strings.TrimRight(string(raw), "\r\n"); {
		case err != nil:
			return "", err
		case strings.HasPrefix(line, "-"):
			return "", ReplyError(line[1:])
		case line != "":
			return line, nil
		}
	}
}
