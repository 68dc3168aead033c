package replicatest

import (
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"pmkv/proto"
)

// patience bounds every wait. It is long because tests share busy machines.
const patience = 2 * time.Minute

// A client is one connection.
type client struct {
	t      *testing.T
	conn   net.Conn
	unread []byte
}

func (c *client) write(args ...any) error {
	var request proto.Writer
	request.Array(len(args))
	for _, arg := range args {
		request.BulkString(fmt.Sprint(arg))
	}
	_, err := c.conn.Write(request.Bytes())
	return err
}

func (c *client) read() (proto.Reply, error) {
	for {
		reply, rest, err := proto.ParseReply(c.unread)
		if !errors.Is(err, io.ErrUnexpectedEOF) {
			c.unread = rest
			return reply, err
		}
		_ = c.conn.SetReadDeadline(time.Now().Add(patience)) // a failure shows in Read
		c.unread = slices.Grow(c.unread, max(4096, len(c.unread)))
		n, err := c.conn.Read(c.unread[len(c.unread):cap(c.unread)])
		if c.unread = c.unread[:len(c.unread)+n]; err != nil {
			return reply, err
		}
	}
}

func words(line string) (args []any) {
	split, _ := proto.SplitWords(nil, []byte(line))
	for _, word := range split {
		args = append(args, string(word))
	}
	return args
}

// send sends a line as redis-cli would, and then any further arguments.
func (c *client) send(line string, more ...any) {
	c.t.Helper()
	must(c.t, c.write(append(words(line), more...)...))
}

func (c *client) receive() proto.Reply {
	c.t.Helper()
	reply, err := c.read()
	must(c.t, err)
	return reply
}

// do returns the reply as [proto.Reply.String] writes it.
func (c *client) do(line string, more ...any) string {
	c.t.Helper()
	c.send(line, more...)
	return c.receive().String()
}

func (c *client) text(line string, more ...any) string {
	c.t.Helper()
	c.send(line, more...)
	return string(c.receive().Text)
}

// expect checks a command's reply. A wanted one that ends in … is a prefix.
func (c *client) expect(want, line string, more ...any) {
	c.t.Helper()
	c.send(line, more...)
	c.expectNext(want)
}

func (c *client) expectNext(want string) {
	c.t.Helper()
	got := c.receive().String()
	if prefix, open := strings.CutSuffix(want, "…"); got != want && (!open || !strings.HasPrefix(got, prefix)) {
		c.t.Fatalf("got %.400s, want %s", got, want)
	}
}

// await repeats a command until it has a reply.
func (c *client) await(want, line string, more ...any) {
	c.t.Helper()
	eventually(c.t, line+" gives "+want, func() bool { return c.do(line, more...) == want })
}

func must(t *testing.T, err error) {
	if t.Helper(); err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
