package replication

import (
	"bytes"
	"errors"

	"pmkv/internal/pubsub"
	"pmkv/internal/store"
)

// A Message is one that a client published, on its way to other servers.
type Message struct {
	Kind             pubsub.Kind
	Channel, Payload []byte
	// Receipt covers the writes that it may tell of.
	Receipt store.Receipt
}

// MaxQueuedMessages bounds the bytes that wait for one other server, but for a
// single message that is longer.
const MaxQueuedMessages = 32 << 20

// Cost returns about how much memory a queued message takes.
func (m Message) Cost() int { return 64 + len(m.Channel) + len(m.Payload) }

// Clone returns a copy that shares no bytes.
func (m Message) Clone() Message {
	m.Channel, m.Payload = bytes.Clone(m.Channel), bytes.Clone(m.Payload)
	return m
}

// A message's body is its kind, its channel's length in 8 bytes, the channel and the payload.
const messageHeaderSize = 9

func (m Message) encode() []byte {
	body := le.AppendUint64(append(make([]byte, 0, m.Cost()), byte(m.Kind)), uint64(len(m.Channel)))
	return append(append(body, m.Channel...), m.Payload...)
}

func decodeMessage(body []byte) (Message, error) {
	if len(body) < messageHeaderSize || pubsub.Kind(body[0]) >= pubsub.Kinds || le.Uint64(body[1:]) > uint64(len(body)-messageHeaderSize) {
		return Message{}, errBadFrame
	}
	split := messageHeaderSize + le.Uint64(body[1:])
	return Message{Kind: pubsub.Kind(body[0]), Channel: body[messageHeaderSize:split], Payload: body[split:]}, nil
}

// Forwards reports whether there is a replica for [Node.Forward] to send to.
func (n *Node) Forwards() bool { return n.listeners.Load() > 0 }

// Forward sends a copy of a message to the replicas that are not of a cluster.
func (n *Node) Forward(m Message) {
	if !n.Forwards() {
		return
	}
	m = m.Clone()
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, r := range n.replicas {
		switch q := &r.messages; {
		case r.ID != "" || r.dropped || !r.streaming:
		case q.cost > MaxQueuedMessages:
			r.drop(errors.New("it reads too slowly for what is published"))
		default:
			q.waiting, q.cost = append(q.waiting, m), q.cost+m.Cost()
		}
	}
	n.wakeSenders()
}

type messageQueue struct {
	waiting []Message
	cost    int
}

func (q *messageQueue) takeReady(s *store.Store) []Message {
	n := 0
	for ; n < len(q.waiting) && s.Ready(q.waiting[n].Receipt); n++ {
		q.cost -= q.waiting[n].Cost()
	}
	ready := q.waiting[:n]
	if q.waiting = q.waiting[n:]; len(q.waiting) == 0 {
		q.waiting = nil
	}
	return ready
}
