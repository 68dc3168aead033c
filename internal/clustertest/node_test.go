package clustertest

import (
	"errors"
	"net"
	"os"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"pmkv/internal/cluster"
	"pmkv/internal/testenv"
)

// A node is a server's place in a rig. It stays when the disk is emptied, and the id changes.
type node struct {
	*testenv.Server
	t        *testing.T
	name     host
	address  string // the one that it announces
	password string
	shunned  atomic.Bool // routers send it nothing
}

// connect goes round the network, so a node that is cut off can still be asked.
func (n *node) connect() *session {
	s := &session{conn{Conn: n.Dial()}, n.t}
	if n.password != "" {
		s.expect("AUTH "+n.password, "OK")
	}
	return s
}

// ask returns a reply, or a break in the form of an error reply.
func (n *node) ask(line string) string {
	raw, err := net.DialTimeout("unix", n.Socket, patience)
	if err != nil {
		return "-" + err.Error()
	}
	defer raw.Close()
	commands := [][]string{{"AUTH", n.password}, words(line)}[oneIf(n.password == ""):]
	replies, err := (&conn{Conn: raw}).exchange(patience, commands...)
	if err != nil {
		return "-" + err.Error()
	}
	return replies[len(replies)-1].String()
}

// eventually is [session.eventually] for a node that may drop its clients meanwhile.
func (n *node) eventually(line, start string) {
	n.t.Helper()
	await(n.t, string(n.name)+" answers "+line+" with "+start, func() bool { return strings.HasPrefix(n.ask(line), start) })
}

func (n *node) awaitLog(text string) {
	n.t.Helper()
	await(n.t, string(n.name)+" logs "+text, func() bool { return strings.Contains(n.Log(), text) })
}

func (n *node) id() cluster.NodeID { return cluster.NodeID(strings.Trim(n.ask("CLUSTER MYID"), `"`)) }

func (n *node) pause()  { must(n.t, syscall.Kill(n.PID(), syscall.SIGSTOP)) }
func (n *node) resume() { must(n.t, syscall.Kill(n.PID(), syscall.SIGCONT)) }

func (n *node) restartEmpty() {
	n.Kill()
	must(n.t, errors.Join(os.RemoveAll(n.Dir), os.Mkdir(n.Dir, 0o700)))
	n.Restart()
}
