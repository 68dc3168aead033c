package server

import (
	"errors"
	"io"
	"net"
	"time"

	"pmkv/internal/command"
	"pmkv/internal/config"
	"pmkv/proto"
)

const (
	// A turn ends after this many windows or bytes of replies, so that a long
	// pipeline takes its turns among the other connections.
	windowsPerTurn = 16
	outputPerTurn  = 256 << 10
	// maxBacklog is how far a client's requests are run ahead of its reading.
	// Beyond it they are still received, or a client that writes a whole
	// pipeline before it reads would wait for ever.
	maxBacklog = 32 << 20
	// keptBuffer is the largest buffer that an idle connection holds on to.
	keptBuffer = 1 << 10
	// maxKeptOutput is the largest that a busy one does.
	maxKeptOutput = 4 << 20
	// maxForStranger is all that a client can make the server hold before it authenticates.
	maxForStranger = proto.MaxUnauthenticatedBulk + 1<<10
)

// A conn is a connection. But for Wake and Gone, only its loop uses it.
type conn struct {
	loop   *loop
	socket socket
	client *command.Client
	parser proto.Parser

	pending []byte // received and not yet run
	// unfinished says that the last turn ended with requests still to look at.
	unfinished bool
	readable   bool
	ended      bool // the peer will send no more
	wanted     interest
	scheduled  bool
	closed     bool
	lent       bool // another goroutine has the client
	held       bool // its replies wait for a commit
	missedTurn bool // while it was held
	bulky      bool // its last replies were long
	borrowing  bool // the loop's output buffer
	doomed     bool // while it was lent: its replies may never be sent

	lastActive    time.Time
	heldSince     time.Time // the first sweep that found it held
	overSoftSince time.Time // zero while below the soft output limit
}

func (l *loop) open(accepted net.Conn, early []byte) {
	c := &conn{loop: l, wanted: interest{read: true}, lastActive: l.now}
	peer, local := peerOf(accepted), isLocal(accepted.RemoteAddr())
	var err error
	if c.socket, err = l.poller.attach(accepted, c); err != nil {
		l.server.log.Warn("cannot serve a connection", "client", peer.Address, "error", err)
		l.load.Add(-1)
		return
	}
	l.conns[c] = struct{}{}

	peer.FD, err = c.socket.descriptor(), errProtected
	if local || !l.server.engine.Protected() {
		c.client, err = l.server.engine.Connect(c, peer)
	}
	if err != nil {
		_, _ = c.socket.write([]byte("-" + err.Error() + "\r\n")) // a courtesy
		c.close()
		return
	}
	c.client.FetchInBackground(func() { c.schedule(false) })
	if c.pending = early; len(early) > 0 {
		c.schedule(false)
	}
}

// Wake implements [command.Link].
func (c *conn) Wake() { c.loop.post(notice{conn: c}) }

// Gone implements [command.Link].
func (c *conn) Gone() bool { return c.socket.gone() }

// schedule gives the connection a turn in the next round.
func (c *conn) schedule(readable bool) {
	c.readable = c.readable || readable
	if !c.scheduled && !c.closed && !c.lent {
		c.scheduled = true
		c.loop.runnable = append(c.loop.runnable, c)
	}
}

// takeTurn reads once and runs requests. It reports whether the connection is
// still open.
func (c *conn) takeTurn() bool {
	if c.doomed {
		c.close()
		return false
	}
	c.borrowOutput()
	c.client.Reply.Limit = c.outputLimit().Hard
	c.client.CollectMail()

	// While there is enough to run, the rest waits in the kernel and slows the sender.
	input := c.pending
	if c.readable && c.wanted.read && (!c.unfinished || c.stalled()) {
		var err error
		if input, err = c.receive(); err != nil && !errors.Is(err, io.EOF) {
			c.close()
			return false
		}
		c.ended = err != nil
	}
	c.keep(input[c.run(input):])
	c.client.CollectMail()

	switch state := c.client.State(); {
	case c.client.Reply.Overflowed() || c.overOutputLimit():
		c.evict("client-output-buffer-limit")
	case len(c.pending)+c.parser.Footprint()+c.client.Footprint() > c.loop.config.QueryBufferLimit:
		c.evict("client-query-buffer-limit")
	case state == command.Killed:
		c.close()
	case state == command.Linking:
		c.link()
	}
	if state := c.client.State(); state == command.Detached && !c.closed {
		c.lend()
	}
	return !c.closed && !c.lent
}

// lend leaves the client to the goroutine that runs its long script.
func (c *conn) lend() {
	c.publishStatus()
	c.lent, c.wanted = true, interest{}
	_ = c.socket.want(c.wanted) // a failure shows at the next send
	c.loop.worker.RunDetached(c.client, func() { c.loop.post(notice{conn: c, returned: true}) })
}

// stalled reports whether the client waits for something that may take any time.
func (c *conn) stalled() bool { return !c.canRun() && c.client.State() != command.Fetching }

func (c *conn) canRun() bool {
	return c.client.State() == command.Ready && c.client.Reply.Len() <= maxBacklog
}

// run runs the requests that input starts with, and returns their size.
func (c *conn) run(input []byte) (consumed int) {
	w, worker, client, engine := &c.loop.window, c.loop.worker, c.client, c.loop.server.engine
	replyLimit := min(client.Reply.Len()+outputPerTurn, maxBacklog)
	for range windowsPerTurn {
		if consumed == len(input) || client.State() != command.Ready || client.Reply.Len() > replyLimit {
			break
		}
		c.parser.Limits.MaxBulk, c.parser.Limits.Unauthenticated = engine.Config().ProtoMaxBulkLen, engine.Stranger(client)
		size, err := w.fill(&c.parser, input[consumed:])
		if err != nil {
			worker.Refuse(client, err)
			break
		}
		if size == 0 { // the next request is incomplete
			c.unfinished = false
			return consumed
		}
		if done := worker.Run(client, w.requests, replyLimit); done < len(w.requests) {
			size = w.starts[done]
			c.parser.Reset()
		}
		consumed += size
		w.clear()
	}
	c.unfinished = consumed < len(input)
	return consumed
}

// send writes once, and decides what the connection waits for next. The store
// must be Ready for the client's receipt.
func (c *conn) send() {
	client, reply := c.client, &c.client.Reply
	// Before the write, so that whoever has seen the replies also sees their effect.
	c.publishStatus()
	if reply.Len() > 0 {
		n, err := c.socket.write(reply.Bytes())
		if err != nil {
			c.close()
			return
		}
		reply.Consume(n)
		c.returnOutput(n)
		c.loop.worker.CountTraffic(0, n)
		if n > 0 {
			c.lastActive = c.loop.now
		}
		client.PublishUnsent()
	}

	state := client.State()
	if len(c.pending)+reply.Len() > maxForStranger && c.loop.server.engine.Stranger(client) {
		c.evict("unauthenticated")
		return
	}
	finished := state == command.Closing || c.ended && !c.unfinished
	if finished && reply.Len() == 0 || c.ended && state == command.Blocked {
		c.close()
		return
	}
	hasEnough := state == command.Fetching && c.readable
	if wanted := (interest{read: !c.ended && !finished && !hasEnough, write: reply.Len() > 0}); wanted != c.wanted {
		if c.wanted = wanted; c.socket.want(wanted) != nil {
			c.close()
			return
		}
	}
	if c.canRun() && c.unfinished || c.readable && c.wanted.read {
		c.schedule(false)
	}
}

// borrowOutput has long replies written to the loop's buffer, which is still in
// the processor's cache from the last connection that had some.
func (c *conn) borrowOutput() {
	if c.bulky && !c.borrowing && c.client.Reply.Len() == 0 {
		c.client.Reply.Trade(&c.loop.output)
		c.borrowing = true
	}
}

// returnOutput runs after a write. A buffer that is not empty stays with the connection.
func (c *conn) returnOutput(sent int) {
	reply := &c.client.Reply
	if c.borrowing && reply.Len() == 0 && reply.Cap() <= maxKeptOutput {
		reply.Trade(&c.loop.output)
	}
	c.bulky, c.borrowing = sent >= sendTogetherBytes, false
}

func (c *conn) publishStatus() {
	c.client.PublishStatus(command.Activity{Last: c.lastActive, InputBytes: len(c.pending), InputRoom: cap(c.pending) - len(c.pending)})
}

func (c *conn) outputLimit() config.OutputLimit { return c.loop.config.OutputLimits[c.client.Class()] }

func (c *conn) overOutputLimit() bool {
	limit, unsent := c.outputLimit(), c.client.Reply.Len()
	switch {
	case limit.Hard > 0 && unsent >= limit.Hard:
		return true
	case limit.Soft == 0 || unsent < limit.Soft:
		c.overSoftSince = time.Time{}
		return false
	case c.overSoftSince.IsZero():
		c.overSoftSince = c.loop.now
	}
	return c.loop.now.Sub(c.overSoftSince) > limit.SoftFor
}

// sweep applies the limits that depend on time, and frees idle buffers.
func (c *conn) sweep() {
	if c.held {
		c.giveUpHolding()
	}
	if c.lent || c.held {
		return
	}
	idle, timeout := c.loop.now.Sub(c.lastActive), c.loop.config.IdleTimeout
	expectsMail := c.client.State() == command.Blocked || c.client.Class() != config.NormalClient
	switch {
	case c.overOutputLimit():
		c.evict("client-output-buffer-limit")
	case timeout > 0 && idle > timeout && !expectsMail && !c.scheduled:
		c.close()
	case idle > sweepInterval:
		c.client.ShedBuffers(keptBuffer)
	default:
		c.client.ShedBuffers(maxKeptOutput)
	}
}

func (c *conn) evict(limit string) {
	c.loop.server.log.Warn("closing a client that has reached a limit", "limit", limit, "client", c.client.Address())
	c.close()
}

func (c *conn) close() {
	c.closed, c.pending = true, nil
	if c.client != nil {
		c.loop.server.engine.Disconnect(c.client)
	}
	c.socket.close()
	delete(c.loop.conns, c)
	c.loop.load.Add(-1)
}
