package command

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"pmkv/internal/config"
	"pmkv/internal/pubsub"
)

// Activity is what only the owner of a connection knows about it.
type Activity struct {
	Last       time.Time // when the client last sent a request
	InputBytes int       // received but not yet run
	InputRoom  int       // unused bytes in the input buffer
}

// status is a copy of a client's state that any goroutine may read.
type status struct {
	Activity
	session
	class         config.ClientClass
	state         State
	waiter        *waiter
	subscriptions [pubsub.Kinds]int
	queued        int // commands in the transaction, or -1
	footprint     int
	replyBytes    int
	replyCapacity int
	protocol      int
}

// PublishStatus shows the client's present state to CLIENT LIST. The owner calls
// it after a run of requests, before their replies go out.
func (c *Client) PublishStatus(activity Activity) {
	c.mu.Lock()
	defer c.mu.Unlock()
	s := &c.status
	s.Activity, s.session, s.class, s.state, s.waiter = activity, c.session, c.Class(), c.state, c.waiter
	s.footprint, s.replyBytes, s.replyCapacity, s.protocol = c.Footprint(), c.Reply.Len(), c.Reply.Cap(), c.protocol()
	for kind, names := range c.subscriptions {
		s.subscriptions[kind] = len(names)
	}
	s.queued = -1
	if c.transaction != nil {
		s.queued = len(c.transaction.calls)
	}
}

// PublishUnsent updates only the size of the replies, after some have gone out.
func (c *Client) PublishUnsent() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.status.replyBytes, c.status.replyCapacity = c.Reply.Len(), c.Reply.Cap()
}

func (c *Client) lastStatus() status {
	c.mu.Lock()
	defer c.mu.Unlock()
	s := c.status
	if c.mailbox.released && s.state == Blocked {
		s.state = Ready
	}
	return s
}

// refreshStatus brings the status up to date for the client's own command.
func (c *Client) refreshStatus() {
	activity := c.lastStatus().Activity
	activity.Last = time.Now()
	c.PublishStatus(activity)
}

// appendDescription appends the client's line of CLIENT LIST.
func (c *Client) appendDescription(text []byte) []byte {
	s := c.lastStatus()
	last := "NULL"
	if s.last != nil {
		last = s.last.fullName
	}
	return fmt.Appendf(text, "id=%d addr=%s laddr=%s fd=%d name=%s age=%d idle=%d flags=%s db=%d "+
		"sub=%d psub=%d ssub=%d multi=%d qbuf=%d qbuf-free=%d argv-mem=0 multi-mem=%d rbs=%d rbp=%[17]d "+
		"obl=0 oll=0 omem=%d tot-mem=%d events=r cmd=%s user=%s redir=%d resp=%d lib-name=%s lib-ver=%s\n",
		c.id, c.peer.Address, c.peer.LocalAddress, c.peer.FD, s.name,
		time.Since(c.connected)/time.Second, time.Since(s.Last)/time.Second, c.flagLetters(&s), s.db,
		s.subscriptions[pubsub.Channel], s.subscriptions[pubsub.Pattern], s.subscriptions[pubsub.ShardChannel],
		s.queued, s.InputBytes, s.InputRoom, s.footprint, s.replyCapacity, s.replyBytes,
		s.memory(), last, s.user.Name(), s.tracking.redirection(), s.protocol, s.libName, s.libVersion)
}

func (s *status) memory() int { return s.InputBytes + s.InputRoom + s.footprint + s.replyCapacity }

type namedFlag struct {
	name string
	set  bool
}

func namesOfSet(flags []namedFlag) (names []string) {
	for _, flag := range flags {
		if flag.set {
			names = append(names, flag.name)
		}
	}
	return names
}

func (c *Client) flagLetters(s *status) string {
	mode := s.tracking.mode
	return cmp.Or(strings.Join(namesOfSet([]namedFlag{
		{"O", s.monitoring},
		{"S", s.replica},
		{"M", s.primary},
		{"P", s.class == config.PubSubClient},
		{"x", s.queued >= 0},
		{"b", s.state == Blocked && !s.replica},
		{"t", mode != nil},
		{"R", mode != nil && s.tracking.tracker.broken.Load()},
		{"B", mode != nil && mode.broadcast},
		{"d", c.watcher.touched.Load()},
		{"c", s.state == Closing},
		{"r", s.readsStale},
		{"U", c.peer.Unix},
		{"e", s.noEvict},
		{"T", s.noTouch},
	}), ""), "N")
}
