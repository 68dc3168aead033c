package command

import (
	"bytes"
	"maps"
	"slices"

	"pmkv/internal/config"
	"pmkv/internal/glob"
	"pmkv/internal/pubsub"
	"pmkv/internal/replication"
	"pmkv/internal/store"
)

func init() {
	const flags = PubSub | Loading | Stale
	const listener = flags | NoScript | whileSubscribed | repliesByPush
	shardChannels := []KeySpec{keysBetween(1, -1, 1, KeyNotKey)}
	register(GroupPubSub, []Command{{
		Name: "subscribe", Arity: -2, Flags: listener, Since: "2.0.0", Syntax: "channel [channel ...]",
		Summary: "Listens to channels.", Run: subscribeTo(pubsub.Channel),
	}, {
		Name: "psubscribe", Arity: -2, Flags: listener, Since: "2.0.0", Syntax: "pattern [pattern ...]",
		Summary: "Listens to the channels that match patterns.", Run: subscribeTo(pubsub.Pattern),
	}, {
		Name: "ssubscribe", Arity: -2, Flags: listener, Keys: shardChannels, Since: "7.0.0", Syntax: "shardchannel [shardchannel ...]",
		Summary: "Listens to shard channels.", Run: subscribeTo(pubsub.ShardChannel),
	}, {
		Name: "unsubscribe", Arity: -1, Flags: listener, Since: "2.0.0", Syntax: "[channel [channel ...]]",
		Summary: "Stops listening to some channels, or to all.", Run: unsubscribeFrom(pubsub.Channel),
	}, {
		Name: "punsubscribe", Arity: -1, Flags: listener, Since: "2.0.0", Syntax: "[pattern [pattern ...]]",
		Summary: "Stops listening to some patterns, or to all.", Run: unsubscribeFrom(pubsub.Pattern),
	}, {
		Name: "sunsubscribe", Arity: -1, Flags: listener, Keys: shardChannels, Since: "7.0.0", Syntax: "[shardchannel [shardchannel ...]]",
		Summary: "Stops listening to some shard channels, or to all.", Run: unsubscribeFrom(pubsub.ShardChannel),
	}, {
		Name: "publish", Arity: 3, Flags: flags | Fast, Since: "2.0.0", Syntax: "channel message",
		Summary: "Sends a message to a channel's listeners.", Run: publishTo(pubsub.Channel),
	}, {
		Name: "spublish", Arity: 3, Flags: flags | Fast, Keys: firstKey(KeyNotKey), Since: "7.0.0", Syntax: "shardchannel message",
		Summary: "Sends a message to a shard channel's listeners.", Run: publishTo(pubsub.ShardChannel),
	}, {
		Name: "pubsub", Arity: -2, Since: "2.8.0", Summary: "Describes the subscriptions.",
		Subcommands: []Command{{
			Name: "channels", Arity: -2, Flags: flags, Since: "2.8.0", Syntax: "[pattern]",
			Summary: "Lists the channels that have listeners.", Run: listChannels(pubsub.Channel),
		}, {
			Name: "shardchannels", Arity: -2, Flags: flags, Since: "7.0.0", Syntax: "[pattern]",
			Summary: "Lists the shard channels that have listeners.", Run: listChannels(pubsub.ShardChannel),
		}, {
			Name: "numsub", Arity: -2, Flags: flags, Since: "2.8.0", Syntax: "[channel [channel ...]]",
			Summary: "Counts the listeners of channels.", Run: countSubscribers(pubsub.Channel),
		}, {
			Name: "shardnumsub", Arity: -2, Flags: flags, Since: "7.0.0", Syntax: "[shardchannel [shardchannel ...]]",
			Summary: "Counts the listeners of shard channels.", Run: countSubscribers(pubsub.ShardChannel),
		}, {
			Name: "numpat", Arity: 2, Flags: flags, Since: "2.8.0",
			Summary: "Counts the patterns that have listeners.", Run: countPatterns,
		}},
	}})
}

// pushNames are the first elements of the pushes about each kind of subscription.
var pushNames = [pubsub.Kinds]struct{ subscribe, unsubscribe, message string }{
	pubsub.Channel:      {"subscribe", "unsubscribe", "message"},
	pubsub.Pattern:      {"psubscribe", "punsubscribe", "pmessage"},
	pubsub.ShardChannel: {"ssubscribe", "sunsubscribe", "smessage"},
}

type message struct {
	kind             pubsub.Kind
	channel, payload []byte
	travels          bool // to other servers, as a keyspace notification does not
}

// publish mails a message to its subscribers, to be sent once the store is
// Ready for the receipt, and returns their number.
func (e *Engine) publish(m message, receipt store.Receipt) int {
	if m.travels && e.hasOtherServers() {
		travelling := replication.Message{Kind: m.kind, Channel: m.channel, Payload: m.payload, Receipt: receipt}
		if e.node.Forward(travelling); e.member != nil {
			e.member.Relay(travelling)
		}
	}
	limit := e.Config().OutputLimits[config.PubSubClient].Hard
	return e.broker.Publish(m.kind, m.channel, func(client *Client, kind pubsub.Kind, name []byte) {
		client.post(receipt, func(box *mailbox) {
			push := &box.replies
			if push.Limit = limit; push.Overflowed() {
				return
			}
			if kind == pubsub.Pattern {
				push.Push(4)
				push.BulkString(pushNames[kind].message)
				push.Bulk(name)
			} else {
				push.Push(3)
				push.BulkString(pushNames[kind].message)
			}
			push.Bulk(m.channel)
			push.Bulk(m.payload)
		})
	})
}

func (e *Engine) hasOtherServers() bool { return e.member != nil || e.node.Forwards() }

func publishTo(kind pubsub.Kind) Handler {
	return func(c *Context) error {
		channel, payload := c.Args[1], c.Args[2]
		if c.Tx == nil {
			c.Reply.Int(c.engine.publish(message{kind, channel, payload, true}, c.client.Receipt))
			return nil
		}
		// A transaction or script may yet be undone.
		listeners := c.engine.broker.Publish(kind, channel, func(*Client, pubsub.Kind, []byte) {})
		if listeners > 0 || c.engine.hasOtherServers() {
			c.messages = append(c.messages, message{kind, bytes.Clone(channel), bytes.Clone(payload), true})
		}
		c.Reply.Int(listeners)
		return nil
	}
}

func subscribeTo(kind pubsub.Kind) Handler {
	return func(c *Context) error {
		if kind == pubsub.ShardChannel && c.nested {
			return Error("ERR SSUBSCRIBE isn't allowed for a DENY BLOCKING client")
		}
		client := c.client
		for _, arg := range c.Args[1:] {
			name := string(arg)
			if _, already := client.subscriptions[kind][name]; !already {
				client.setSubscribed(kind, name, true)
				client.subscribed++
				client.nameBytes += nameCost(name)
				c.engine.broker.Subscribe(kind, name, client)
			}
			c.confirmSubscription(kind, pushNames[kind].subscribe, &name)
		}
		return nil
	}
}

func unsubscribeFrom(kind pubsub.Kind) Handler {
	return func(c *Context) error {
		names := stringsOf(c.Args[1:])
		if len(names) == 0 {
			names = slices.Sorted(maps.Keys(c.client.subscriptions[kind]))
		}
		if len(names) == 0 {
			c.confirmSubscription(kind, pushNames[kind].unsubscribe, nil)
		}
		for _, name := range names {
			c.engine.unsubscribe(c.client, kind, name)
			if !c.nested { // no message may follow the confirmation
				c.client.CollectMail()
			}
			c.confirmSubscription(kind, pushNames[kind].unsubscribe, &name)
		}
		return nil
	}
}

// setSubscribed locks, so that a change to the users can be judged from any goroutine.
func (c *Client) setSubscribed(kind pubsub.Kind, name string, subscribed bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case !subscribed:
		delete(c.subscriptions[kind], name)
	case c.subscriptions[kind] == nil:
		c.subscriptions[kind] = map[string]struct{}{name: {}}
	default:
		c.subscriptions[kind][name] = struct{}{}
	}
}

func (e *Engine) unsubscribe(client *Client, kind pubsub.Kind, name string) {
	if _, subscribed := client.subscriptions[kind][name]; subscribed {
		client.setSubscribed(kind, name, false)
		client.subscribed--
		client.nameBytes -= nameCost(name)
		e.broker.Unsubscribe(kind, name, client)
	}
}

func (e *Engine) unsubscribeFromAll(client *Client) {
	for kind := range pubsub.Kinds {
		for name := range client.subscriptions[kind] {
			e.unsubscribe(client, kind, name)
		}
	}
}

// confirmSubscription pushes a change of subscription. The name is nil if
// there was nothing to change.
func (c *Context) confirmSubscription(kind pubsub.Kind, change string, name *string) {
	c.Reply.Push(3)
	c.Reply.BulkString(change)
	if name != nil {
		c.Reply.BulkString(*name)
	} else {
		c.Reply.Null()
	}
	if shard := len(c.client.subscriptions[pubsub.ShardChannel]); kind == pubsub.ShardChannel {
		c.Reply.Int(shard)
	} else {
		c.Reply.Int(c.client.subscribed - shard)
	}
}

func listChannels(kind pubsub.Kind) Handler {
	return func(c *Context) error {
		if len(c.Args) > 3 {
			return c.SubcommandError()
		}
		names := slices.DeleteFunc(c.engine.broker.Names(kind), func(name []byte) bool {
			return len(c.Args) == 3 && !glob.Match(c.Args[2], name)
		})
		c.Reply.Array(len(names))
		for _, name := range names {
			c.Reply.Bulk(name)
		}
		return nil
	}
}

func countSubscribers(kind pubsub.Kind) Handler {
	return func(c *Context) error {
		c.Reply.Array(2 * len(c.Args[2:]))
		for _, name := range c.Args[2:] {
			c.Reply.Bulk(name)
			c.Reply.Int(c.engine.broker.Subscribers(kind, name))
		}
		return nil
	}
}

func countPatterns(c *Context) error {
	c.Reply.Int(c.engine.broker.Len(pubsub.Pattern))
	return nil
}
