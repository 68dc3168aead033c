package command

import (
	"errors"
	"fmt"
	"slices"

	"pmkv/internal/cluster"
	"pmkv/internal/pubsub"
	"pmkv/internal/store"
	"pmkv/internal/transfer"
)

const errNoCluster Error = "ERR This instance has cluster support disabled"

func init() {
	register(GroupCluster, []Command{{
		Name: "readonly", Arity: 1, Flags: Loading | Stale | Fast, Categories: CategoryConnection, Since: "3.0.0",
		Summary: "Lets this connection read from a replica, which may be behind.", Run: onlyInCluster(allowStaleReads(true)),
	}, {
		Name: "readwrite", Arity: 1, Flags: Loading | Stale | Fast, Categories: CategoryConnection, Since: "3.0.0",
		Summary: "Undoes READONLY.", Run: onlyInCluster(allowStaleReads(false)),
	}, {
		Name: "asking", Arity: 1, Flags: Fast, Categories: CategoryConnection, Since: "3.0.0",
		Summary: "Says that the next command follows an ASK.", Run: onlyInCluster(asking),
	}, {
		Name: "cluster", Arity: -2, Since: "3.0.0", Summary: "Describes the cluster.", Subcommands: clusterSubcommands(),
	}})
}

func clusterSubcommands() []Command {
	const scans = "Scans every key of the node."
	commands := slices.Concat(clusterDescriptions, []Command{{
		Name: "keyslot", Arity: 3, Flags: Stale, Since: "3.0.0", Syntax: "key", Summary: "Returns a key's slot.", Run: clusterKeySlot,
	}, {
		Name: "countkeysinslot", Arity: 3, Flags: Stale | LocksAll, Since: "3.0.0", Syntax: "slot",
		Summary: "Counts a slot's keys on this node.", Difference: scans, Run: countKeysInSlot,
	}, {
		Name: "getkeysinslot", Arity: 4, Flags: Stale | LocksAll, Since: "3.0.0", Syntax: "slot count",
		Summary: "Lists a slot's keys on this node.", Difference: scans, Run: getKeysInSlot,
	}, {
		Name: "failover", Arity: -2, Flags: Admin | Stale | NoScript | NoMulti | NoAsyncLoading, Since: "3.0.0", Syntax: "[FORCE|TAKEOVER]",
		Summary:    "Has this replica's primary hand over to it.",
		Difference: "Takes neither FORCE nor TAKEOVER: a dead primary is replaced without being asked.", Run: clusterFailover,
	}, {
		Name: "import", Arity: -3, Flags: Admin | Write | DenyOOM | NoScript | NoMulti | LocksAll | SkipMonitor, Since: "7.2.0",
		Syntax: "parcel [key expiry payload [key expiry payload ...]]", Summary: "Takes keys from another node, as their slots move.",
		Difference: "Only for other nodes.", Run: importParcel,
	}, {
		Name: "relay", Arity: 5, Flags: Admin | NoScript | NoMulti | Loading | Stale, Since: "7.2.0", Syntax: "kind channel message",
		Summary: "Takes a message that was published on another node.", Difference: "Only for other nodes.", Run: takeRelayed,
	}})
	// These are how Redis's tools start to change a cluster.
	for _, c := range []Command{{Name: "reset", Arity: -2, Flags: NoScript}, {Name: "meet", Arity: -4}, {Name: "forget", Arity: 3}} {
		c.Flags, c.Since, c.Summary, c.Difference = c.Flags|Admin|Stale, "3.0.0", "Would change the cluster.", "Refused: that is done with `pmkv cluster`."
		c.Run = func(*Context) error { return Error("ERR this cluster is kept in etcd; change it with `pmkv cluster`") }
		commands = append(commands, c)
	}
	for i := range commands {
		commands[i].Run = onlyInCluster(commands[i].Run)
	}
	return commands
}

func onlyInCluster(handler Handler) Handler {
	return func(c *Context) error {
		if !c.inCluster() {
			return errNoCluster
		}
		return handler(c)
	}
}

func allowStaleReads(allow bool) Handler {
	return func(c *Context) error {
		c.client.readsStale = allow
		c.Reply.OK()
		return nil
	}
}

func asking(c *Context) error {
	c.client.asking = true
	c.Reply.OK()
	return nil
}

func clusterKeySlot(c *Context) error {
	c.Reply.Int(int(cluster.SlotOf(c.Args[2])))
	return nil
}

// eachKeyInSlot visits keys until visit returns false.
func (c *Context) eachKeyInSlot(slot int, visit func(key []byte) bool) {
	for cursor, more := uint64(0), true; more; more = more && cursor != 0 {
		cursor = c.Tx.Scan(cursor, func(o store.Object) {
			more = more && (int(cluster.SlotOf(o.Key())) != slot || visit(o.Key()))
		})
	}
}

func countKeysInSlot(c *Context) error {
	slot, err := c.Int(2)
	if err != nil {
		return err
	}
	if slot < 0 || slot >= cluster.Slots {
		return Error("ERR Invalid slot")
	}
	count := 0
	c.eachKeyInSlot(slot, func([]byte) bool {
		count++
		return true
	})
	c.Reply.Int(count)
	return nil
}

func getKeysInSlot(c *Context) error {
	slot, slotErr := c.Int(2)
	wanted, err := c.Int(3)
	if slotErr != nil || err != nil {
		return errNotInteger
	}
	if slot < 0 || slot >= cluster.Slots || wanted < 0 {
		return Error("ERR Invalid slot or number of keys")
	}
	mark, count := c.Reply.Len(), 0
	c.eachKeyInSlot(slot, func(key []byte) bool {
		if count < wanted {
			c.Reply.Bulk(key)
			count++
		}
		return count < wanted
	})
	c.Reply.InsertArray(mark, count)
	return nil
}

func clusterFailover(c *Context) error {
	switch {
	case len(c.Args) > 2:
		return errors.New("CLUSTER FAILOVER takes no option here: a replica in sync replaces a dead primary by itself, " +
			"and `pmkv cluster remove --force` promotes one that is not")
	case c.worker.serving():
		return Error("ERR You should send CLUSTER FAILOVER to a replica")
	}
	return c.inBackground(c.engine.member.Failover)
}

// importParcel takes a parcel, unless it or a later one has been taken already.
func importParcel(c *Context) error {
	id, entries := c.Args[2], c.Args[3:]
	moves := c.worker.view.Incoming()
	i := slices.IndexFunc(moves, func(move *cluster.Move) bool { return move.ID == cluster.MoveOfParcel(string(id)) })
	if len(entries)%3 != 0 {
		return c.ArityError()
	}
	if i < 0 {
		return Error("TRYAGAIN this node knows of no such move")
	}
	c.Reply.OK()
	lastKey := fmt.Appendf(nil, "cluster-parcel-from-%d", moves[i].From)
	if c.Tx.Select(store.SystemDB); string(id) <= string(c.Tx.String(c.Tx.Get(lastKey))) {
		return nil
	}
	c.Tx.SetString(lastKey, id, store.Never)
	c.Tx.Select(0)
	for at := 3; at < len(c.Args); at += 3 {
		expiresAt, err := c.Count(at + 1)
		if err == nil && !moves[i].Has(cluster.SlotOf(c.Args[at])) {
			err = errCrossSlot
		}
		if err == nil {
			err = transfer.Restore(c.Tx, c.Args[at], c.Args[at+2], store.Millis(expiresAt), c.maxStringLen())
		}
		if err != nil {
			c.Tx.Abort(err)
		}
	}
	return nil
}

func takeRelayed(c *Context) error {
	kind, err := c.IntBetween(2, 0, int(pubsub.Kinds)-1)
	if err == nil {
		c.engine.publish(message{kind: pubsub.Kind(kind), channel: c.Args[3], payload: c.Args[4]}, 0)
	}
	c.Reply.OK()
	return err
}
