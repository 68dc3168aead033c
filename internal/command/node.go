package command

import (
	"time"

	"pmkv/internal/acl"
	"pmkv/internal/config"
	"pmkv/internal/peer"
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

// Linked implements [replication.Host]. The link is listed as a client, for CLIENT LIST and CLIENT KILL.
func (h nodeHost) Linked(conn *peer.Conn) (over func()) {
	client := &Client{peer: Peer{FD: -1}, connected: time.Now(), user: acl.Trusted, primary: true}
	client.peer.Address, client.peer.LocalAddress = conn.Addresses()
	client.link = primaryLink{client, conn}
	client.refreshStatus()
	h.clientsMu.Lock()
	defer h.clientsMu.Unlock()
	h.lastClientID++
	client.id, h.clients[h.lastClientID] = h.lastClientID, client
	return func() { h.unlist(client) }
}

// A primaryLink belongs to a client that runs no requests, and heeds no mail but that it is killed.
type primaryLink struct {
	client *Client
	conn   *peer.Conn
}

// Wake implements [Link].
func (l primaryLink) Wake() {
	l.client.mu.Lock()
	defer l.client.mu.Unlock()
	if l.client.hasMail.Store(false); l.client.mailbox.killed {
		go l.conn.Close() // under TLS it may wait
	}
}

// Gone implements [Link].
func (primaryLink) Gone() bool { return false }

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
	h.pause.addFailovers(1)
	h.linkWorker.awaitOtherWindows()
	return func() { h.pause.addFailovers(-1) }
}
