package command

import (
	"errors"
	"fmt"
	"slices"

	"pmkv/internal/acl"
	"pmkv/internal/config"
	"pmkv/internal/replication"
	"pmkv/internal/store"
	"pmkv/proto"
)

// Loops is what an engine needs of those who hold its clients' replies.
type Loops interface {
	// Confirmed says that more receipts are ready. It never blocks.
	Confirmed()
	// DropUnconfirmed closes the connections whose receipts are not ready.
	DropUnconfirmed()
}

// Replication returns the store's part in replication, which a server must start.
func (e *Engine) Replication() *replication.Node { return e.node }

// A nodeHost shows an engine to its [replication.Node].
type nodeHost struct {
	*Engine
	Loops
}

// Follows implements [replication.Host].
func (h nodeHost) Follows(primary string) {
	if h.Config().Cluster.Enabled() {
		return // the view says so
	}
	h.configMu.Lock()
	if h.Config().Replication.Primary != primary {
		next := h.Config().Clone()
		next.Replication.Primary = primary
		h.config.Store(next)
		h.noteReconfigured(config.Find("replicaof"))
	}
	h.configMu.Unlock()
	if primary != "" {
		h.unblock(func(*waiter) error {
			return Error("UNBLOCKED force unblock from blocking operation, instance state changed (master -> replica?)")
		})
	}
}

// unblock ends the blocked calls for which there is an error.
func (e *Engine) unblock(reason func(*waiter) error) {
	for _, client := range e.allClients() {
		if w := client.lastStatus().waiter; w != nil {
			if err := reason(w); err != nil {
				w.interrupt(func(reply *proto.Writer) { reply.Error(replyText(err)) })
			}
		}
	}
}

// Applied implements [replication.Host].
func (h nodeHost) Applied() {
	if h.blocking.hasWork() {
		_ = h.withLinkWorker(func(w *Worker) error { // a loop that has a shard serves them otherwise
			w.serveBlocked()
			return nil
		})
	}
}

func (e *Engine) withLinkWorker(use func(*Worker) error) error {
	return e.store.Aside(func(shard *store.Shard) error {
		w := e.linkWorker
		w.shard, w.config, w.audited = shard, e.Config(), e.monitors.any()
		w.startTiming()
		defer w.stats.publish()
		return use(w)
	})
}

// Deliver implements [replication.Host].
func (h nodeHost) Deliver(m replication.Message) {
	h.publish(message{m.Kind, m.Channel, m.Payload, true}, m.Receipt)
}

// PauseWrites implements [replication.Host].
func (h nodeHost) PauseWrites() (resume func()) {
	h.pause.extend(writesPaused, 0)
	h.linkWorker.awaitOtherWindows()
	return h.pause.lift
}

// Replay implements [replication.Host]. A Redis sends only what has worked, so
// an error would leave this store different, and undoes the job instead.
func (h nodeHost) Replay(writes []replication.Write, bookmark []byte) (receipt store.Receipt, err error) {
	err = h.withLinkWorker(func(w *Worker) error {
		client := &Client{peer: Peer{Address: h.Config().Replication.Primary}, user: acl.Trusted}
		c := &w.context
		c.client, c.Reply, c.command = client, &client.Reply, *slotFor([]byte("exec"))
		defer func() { c.client, c.Reply = nil, nil }()
		receipt, err = c.atomically(&store.Scope{All: true, Upstream: true}, func(c *Context) error {
			for _, write := range writes {
				client.db = write.DB
				c.Tx.Select(write.DB)
				if err := c.replay(write.Args); err != nil {
					c.Tx.Abort(fmt.Errorf("cannot repeat the primary's %.64q: %w", write.Args[:min(len(write.Args), 2)], err))
				}
			}
			c.Tx.SetBookmark(bookmark)
			return nil
		})
		return err
	})
	return receipt, err
}

func (c *Context) replay(args [][]byte) error {
	args = inOlderForm(args)
	command := lookup(args)
	if err := checkCall(command, args); err != nil {
		return errors.New("pmkv has no such command")
	}
	c.Reply.Truncate(0)
	if c.call(command, args); c.Reply.Len() > 0 && c.Reply.Bytes()[0] == '-' {
		return errors.New(string(c.Reply.Bytes()[1 : c.Reply.Len()-len("\r\n")]))
	}
	return nil
}

// inOlderForm rewrites what Redis 8 sends for a command of Redis 7.2.
func inOlderForm(args [][]byte) [][]byte {
	// HINCRBYFLOAT comes as HSETEX key KEEPTTL FIELDS 1 field value.
	if len(args) > 5 && isWord(args[0], "hsetex") && isWord(args[2], "keepttl") && isWord(args[3], "fields") {
		return slices.Concat([][]byte{[]byte("hset"), args[1]}, args[5:])
	}
	return args
}
