package command

import (
	"bytes"
	"fmt"

	"pmkv/internal/config"
	"pmkv/internal/store"
)

// The classes of keyspace event that handlers raise. The framework raises
// "new", "expired", "evicted" and "keymiss" itself.
const (
	EventGeneric   = config.EventGeneric
	EventString    = config.EventString
	EventList      = config.EventList
	EventSet       = config.EventSet
	EventHash      = config.EventHash
	EventSortedSet = config.EventSortedSet
	EventStream    = config.EventStream
)

// Notify publishes a keyspace notification, if its class is switched on, once
// the job has succeeded.
func (c *Context) Notify(class config.Events, event string, key []byte) {
	if c.worker.config.KeyspaceEvents&class != 0 {
		c.NotifyIn(c.Tx.DB(), class, event, key)
	}
}

// NotifyIn is Notify for a key of another database.
func (c *Context) NotifyIn(db store.DB, class config.Events, event string, key []byte) {
	c.messages = c.engine.appendEvent(c.messages, c.worker.config.KeyspaceEvents, class, db, event, key)
}

// notifyChange publishes the events that no handler knows of.
func (e *Engine) notifyChange(tx *store.Tx, enabled config.Events, change store.Change) {
	var messages []message
	switch change.Cause {
	case store.Created:
		messages = e.appendEvent(nil, enabled, config.EventNew, change.DB, "new", change.Key)
	case store.Expired:
		messages = e.appendEvent(nil, enabled, config.EventExpired, change.DB, "expired", change.Key)
	case store.Evicted:
		messages = e.appendEvent(nil, enabled, config.EventEvicted, change.DB, "evicted", change.Key)
	}
	for _, m := range messages {
		e.publish(m, tx.Revealed())
	}
}

func (e *Engine) appendEvent(messages []message, enabled, class config.Events, db store.DB, event string, key []byte) []message {
	if enabled&class == 0 || db == store.SystemDB || e.broker.Empty() {
		return messages
	}
	if enabled&config.EventKeyspace != 0 {
		messages = append(messages, message{channel: fmt.Appendf(nil, "__keyspace@%d__:%s", db, key), payload: []byte(event)})
	}
	if enabled&config.EventKeyevent != 0 {
		messages = append(messages, message{channel: fmt.Appendf(nil, "__keyevent@%d__:%s", db, event), payload: bytes.Clone(key)})
	}
	return messages
}

// sendMessages publishes what the job held back. The messages also wait for
// the client's earlier replies, which they could otherwise give away.
func (c *Context) sendMessages(receipt store.Receipt) {
	if c.retrying == nil {
		receipt = max(receipt, c.client.Receipt)
	}
	for _, m := range c.messages {
		if m.kind == toMonitors {
			c.engine.feedMonitors(m.payload, receipt)
		} else {
			c.engine.publish(m, receipt)
		}
	}
	c.messages = nil
}
