package member

import (
	"context"
	"strconv"
	"sync"
	"time"

	"pmkv/internal/peer"
	"pmkv/internal/pubsub"
	"pmkv/internal/replication"
	"pmkv/proto"
)

// A relay sends what is published here to the other nodes. As in Redis, a message
// arrives at most once, and one for a node that is out of reach is lost.
type relay struct {
	*Member
	ctx context.Context

	mu       sync.Mutex
	outboxes map[string]*outbox // by address
}

// An outbox holds the messages for one node. It has a goroutine while it is in use.
type outbox struct {
	wake    chan struct{}
	waiting []replication.Message
	cost    int
}

// outboxIdle is how long a connection is kept with nothing to send.
const outboxIdle = time.Minute

// Relay implements [command.Membership].
func (m *Member) Relay(message replication.Message) {
	r, view := &m.relay, m.engine.View()
	message = message.Clone()
	r.mu.Lock()
	defer r.mu.Unlock()
	if message.Kind != pubsub.ShardChannel {
		for id := range view.Alive {
			if id != m.id {
				r.post(view.Address(id), message)
			}
		}
	} else if view.Group != nil {
		for _, id := range view.Living(view.Group.Members()) {
			if id != m.id {
				r.post(view.Address(id), message)
			}
		}
	}
}

func (r *relay) post(address string, message replication.Message) {
	box := r.outboxes[address]
	if box == nil {
		box = &outbox{wake: make(chan struct{}, 1)}
		r.outboxes[address] = box
		r.running.Go(func() { r.carry(address, box) })
	}
	if box.cost <= replication.MaxQueuedMessages {
		box.waiting, box.cost = append(box.waiting, message), box.cost+message.Cost()
	}
	select {
	case box.wake <- struct{}{}:
	default:
	}
}

// take returns the next messages, or none once the outbox is closed.
func (r *relay) take(address string, box *outbox) (messages []replication.Message) {
	for open := true; open && len(messages) == 0; {
		select {
		case <-box.wake:
		case <-time.After(outboxIdle):
			open = false
		case <-r.ctx.Done():
			return nil
		}
		r.mu.Lock()
		if messages, box.waiting, box.cost = box.waiting, nil, 0; !open && len(messages) == 0 {
			delete(r.outboxes, address)
		}
		r.mu.Unlock()
	}
	return messages
}

func (r *relay) carry(address string, box *outbox) {
	var conn *peer.Conn
	for failing, messages := false, r.take(address, box); len(messages) > 0; messages = r.take(address, box) {
		var err error
		if conn != nil && !conn.Alive() { // the node may have restarted
			conn.Close()
			conn = nil
		}
		if settings := r.engine.Config(); conn == nil {
			conn, err = peer.Dial(r.ctx, settings, address, settings.TLS.Cluster, r.lease)
		}
		if err == nil {
			if err = r.send(conn, messages); err != nil {
				conn.Close()
				conn = nil
			}
		}
		if err != nil && !failing && r.ctx.Err() == nil {
			r.log.Warn("cannot pass messages on", "node", address, "error", err)
		}
		if failing = err != nil; failing {
			pause(r.ctx, stepInterval)
		}
	}
	if conn != nil {
		conn.Close()
	}
}

func (r *relay) send(conn *peer.Conn, messages []replication.Message) error {
	var requests proto.Writer
	sent := 0
	for _, m := range messages {
		if r.node.AwaitReady(r.ctx, m.Receipt) {
			requests.Array(5)
			requests.BulkString("CLUSTER")
			requests.BulkString("RELAY")
			requests.BulkString(strconv.Itoa(int(m.Kind)))
			requests.Bulk(m.Channel)
			requests.Bulk(m.Payload)
			sent++
		}
	}
	_, err := conn.Write(requests.Bytes())
	for ; sent > 0 && err == nil; sent-- {
		_, err = conn.Line()
	}
	return err
}
