package clustertest

import (
	"errors"
	"io"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"pmkv/proto"
)

// patience bounds every wait. It is long because tests share busy machines.
const patience = 90 * time.Second

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func await(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// A conn retries nothing and follows no redirection, so a test knows what was sent where.
type conn struct {
	net.Conn
	input []byte
}

func (c *conn) send(commands ...[]string) error {
	var requests proto.Writer
	for _, words := range commands {
		requests.Array(len(words))
		for _, word := range words {
			requests.BulkString(word)
		}
	}
	_, err := c.Write(requests.Bytes())
	return err
}

func (c *conn) receive() (proto.Reply, error) {
	for {
		reply, rest, err := proto.ParseReply(c.input)
		if !errors.Is(err, io.ErrUnexpectedEOF) {
			c.input = rest
			return reply, err
		}
		c.input = slices.Grow(c.input, max(1024, len(c.input)))
		n, err := c.Read(c.input[len(c.input):cap(c.input)])
		if c.input = c.input[:len(c.input)+n]; n == 0 {
			return proto.Reply{}, err
		}
	}
}

func (c *conn) exchange(timeout time.Duration, commands ...[]string) (replies []proto.Reply, err error) {
	err = errors.Join(c.SetDeadline(time.Now().Add(timeout)), c.send(commands...))
	for err == nil && len(replies) < len(commands) {
		var reply proto.Reply
		reply, err = c.receive()
		replies = append(replies, reply)
	}
	return replies, err
}

// A session is a conn on which any break fails the test. Its commands are lines of words.
type session struct {
	conn
	t *testing.T
}

func words(line string) []string {
	split, _ := proto.SplitWords(nil, []byte(line))
	var all []string
	for _, word := range split {
		all = append(all, string(word))
	}
	return all
}

func (s *session) pipeline(commands ...[]string) (replies []proto.Reply) {
	s.t.Helper()
	for batch := range slices.Chunk(commands, 500) {
		some, err := s.exchange(patience, batch...)
		must(s.t, err)
		replies = append(replies, some...)
	}
	return replies
}

func (s *session) do(line string) proto.Reply {
	s.t.Helper()
	return s.pipeline(words(line))[0]
}

// start sends a command whose reply is left for next.
func (s *session) start(line string) {
	s.t.Helper()
	must(s.t, errors.Join(s.SetDeadline(time.Now().Add(patience)), s.send(words(line))))
}

func (s *session) next(want string) {
	s.t.Helper()
	must(s.t, s.SetDeadline(time.Now().Add(patience)))
	reply, err := s.receive()
	if err != nil || !matches(reply, want) {
		s.t.Fatalf("got %s, %v; want %s", reply, err, want)
	}
}

// expect takes commands, each followed by its reply.
func (s *session) expect(steps ...string) {
	s.t.Helper()
	for step := range slices.Chunk(steps, 2) {
		if reply := s.do(step[0]); !matches(reply, step[1]) {
			s.t.Fatalf("%s: got %s; want %s", step[0], reply, step[1])
		}
	}
}

// eventually repeats a command until it has the reply.
func (s *session) eventually(line, want string) {
	s.t.Helper()
	await(s.t, line+" gives "+want, func() bool { return matches(s.do(line), want) })
}

// matches takes "..." at the end of want for anything.
func matches(reply proto.Reply, want string) bool {
	start, open := strings.CutSuffix(want, "...")
	return reply.String() == want || open && strings.HasPrefix(reply.String(), start)
}
