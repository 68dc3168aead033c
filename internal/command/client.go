package command

import (
	"sync"
	"sync/atomic"
	"time"

	"pmkv/internal/acl"
	"pmkv/internal/config"
	"pmkv/internal/pubsub"
	"pmkv/internal/store"
	"pmkv/proto"
)

// A Link is a client's connection, as other goroutines see it.
type Link interface {
	// Wake has the connection's owner call [Client.CollectMail] soon. It never
	// blocks, and is harmless once the connection is closed.
	Wake()
	// Gone reports whether the peer has hung up, even if the owner has not
	// noticed yet. It is not called after [Engine.Disconnect].
	Gone() bool
}

// A Peer says where a connection comes from.
type Peer struct {
	Address, LocalAddress string
	Unix                  bool
	FD                    int // -1 if it is not known
}

// State is what a client's connection should do next.
type State uint8

// The states of a client.
const (
	Ready    State = iota // run its requests
	Blocked               // hold its requests until mail releases it
	Fetching              // hold its requests until the device has been read, or for a moment
	Detached              // hand it to [Worker.RunDetached]
	Linking               // hand its connection to [Engine.ServeReplica]
	Closing               // send its replies, then close
	Killed                // close at once
)

// A Client is the protocol state of one connection. It belongs to the worker
// that runs its requests; everyone else goes through its mailbox and its status.
type Client struct {
	// Reply holds the bytes to send, but only once the store is Ready for Receipt.
	Reply   proto.Writer
	Receipt store.Receipt

	state State
	session
	claimed                              *replicaClaim // nil before REPLCONF
	asking                               bool
	heldSince                            time.Time // its request has been put off since, in a cluster
	known                                bool      // it has authenticated at some time
	repliesOff, skipReply, skipNextReply bool

	transaction   *transaction // between MULTI and EXEC
	watcher       watcher
	waiter        *waiter       // while Blocked
	postponed     [][]byte      // while Detached
	fetch         *store.Waiter // nil if it waits for the device in its jobs
	subscriptions [pubsub.Kinds]map[string]struct{}
	subscribed    int // the sum of their sizes
	nameBytes     int // held by the names of subscriptions and watched keys

	id        int64
	peer      Peer
	link      Link
	connected time.Time

	hasMail atomic.Bool
	mu      sync.Mutex // guards mailbox and status; no lock is taken under it
	mailbox mailbox
	status  status
}

// session is the part of a client's state that its status shows as it is.
type session struct {
	user                *acl.User
	tracking            clientTracking
	monitoring, replica bool
	primary             bool // it stands for the link to this server's primary
	readsStale          bool // it has said READONLY
	db                  store.DB
	last                *Command
	name                string
	libName, libVersion string
	noEvict, noTouch    bool
}

// A mailbox holds what other goroutines have for a client.
type mailbox struct {
	replies  proto.Writer
	receipt  store.Receipt
	released bool // its blocked call is over
	resumed  bool // it is time to run its request again
	killed   bool
	review   bool // the users have changed
}

// State returns what the connection should do next.
func (c *Client) State() State { return c.state }

// FetchInBackground lets the worker leave the client [Fetching], where it
// would wait for the device. [Worker.PumpReads] calls resume when that is over.
func (c *Client) FetchInBackground(resume func()) {
	c.fetch = &store.Waiter{Wake: func() {
		if c.state == Fetching {
			c.state = Ready
			resume()
		}
	}}
}

// Address returns where the client connected from.
func (c *Client) Address() string { return c.peer.Address }

// Class returns which output limit applies to the client.
func (c *Client) Class() config.ClientClass {
	if c.subscribed > 0 {
		return config.PubSubClient
	}
	if c.monitoring || c.replica {
		return config.ReplicaClient
	}
	return config.NormalClient
}

// Footprint returns the bytes of earlier requests that the client still makes
// the server hold: a transaction, watched keys and subscriptions.
func (c *Client) Footprint() int {
	if c.transaction != nil {
		return c.nameBytes + c.transaction.size
	}
	return c.nameBytes
}

// nameCost is about what it costs to remember a client under a key or channel.
func nameCost(name string) int { return 2*len(name) + 256 }

func (c *Client) silenced() bool { return c.repliesOff || c.skipReply }

// onlyListens reports whether the client could not tell a reply from a message.
func (c *Client) onlyListens() bool { return c.subscribed > 0 && !c.Reply.RESP3 }

// post lets any goroutine add to the client's mailbox. What it writes there is
// sent once the store is Ready for the receipt.
func (c *Client) post(receipt store.Receipt, write func(*mailbox)) {
	c.mu.Lock()
	write(&c.mailbox)
	c.mailbox.receipt = max(c.mailbox.receipt, receipt)
	hadMail := c.hasMail.Swap(true)
	c.mu.Unlock()
	if !hadMail {
		c.link.Wake()
	}
}

// CollectMail moves pushed messages, and the answer to a blocked call, to
// Reply. It may change the client's State.
func (c *Client) CollectMail() {
	if c.hasMail.Load() {
		c.emptyMailbox()
	}
}

func (c *Client) emptyMailbox() {
	c.mu.Lock()
	defer c.mu.Unlock()
	box := &c.mailbox
	if c.Reply.Len() == 0 && (c.Reply.Limit == 0 || box.replies.Len() < c.Reply.Limit) {
		c.Reply.Trade(&box.replies)
	} else {
		c.Reply.Raw(box.replies.Bytes())
	}
	c.Receipt = max(c.Receipt, box.receipt)
	if box.released {
		c.waiter = nil
		if c.state == Blocked {
			c.state = Ready
		}
	}
	if box.resumed && c.state == Fetching {
		c.state = Ready
	}
	if box.killed || box.review && c.disqualified() || box.replies.Overflowed() {
		c.state = Killed
	}
	box.replies.Truncate(0)
	box.released, box.resumed, box.review = false, false, false
	c.hasMail.Store(false)
}

// ShedBuffers frees those of the client's buffers that are empty, and larger than a size.
func (c *Client) ShedBuffers(size int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, w := range [...]*proto.Writer{&c.Reply, &c.mailbox.replies} {
		if w.Len() == 0 && w.Cap() > size {
			w.Release()
		}
	}
	c.status.replyCapacity = c.Reply.Cap()
}

func (c *Client) setProtocol(resp3 bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.Reply.RESP3, c.mailbox.replies.RESP3 = resp3, resp3
}

func (c *Client) protocol() int {
	if c.Reply.RESP3 {
		return 3
	}
	return 2
}
