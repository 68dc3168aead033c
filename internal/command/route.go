package command

import (
	"errors"
	"slices"
	"strings"
	"time"

	"pmkv/internal/cluster"
	"pmkv/internal/pubsub"
	"pmkv/internal/replication"
	"pmkv/internal/script"
	"pmkv/internal/store"
)

// In a cluster a call is routed twice. On admission the view says whose its slot
// is. In its job, with the keys locked, that is asked again if the view has
// changed, and in a slot that is moving the keys decide.
//
// The lease is checked once a window, after its requests have arrived. Whatever a
// job then reads was the truth at that moment, or is a later write of this node's,
// for which the reply waits.

const (
	errCrossSlot   Error = "CROSSSLOT Keys in request don't hash to the same slot"
	errUnformed    Error = "CLUSTERDOWN Hash slot not served"
	errClusterDown Error = "CLUSTERDOWN The cluster is down"
	errTryAgain    Error = "TRYAGAIN Multiple keys request during rehashing of slot"
)

// errNotYet undoes a request that will be in order shortly, when its keys have
// moved or a primary has changed. It is run again, and refused only after maxHold.
var errNotYet = errors.New("not yet")

const (
	maxHold                  = 2 * time.Second
	minHoldStep, maxHoldStep = time.Millisecond, 20 * time.Millisecond
)

// Membership is what commands need of a node's part in its cluster.
type Membership interface {
	// Relay sends a copy of a message to the other nodes, and never blocks.
	Relay(replication.Message)
	// Failover asks this node's primary to hand over to it.
	Failover() error
}

// JoinCluster makes the server a node of a cluster, before it serves.
func (e *Engine) JoinCluster(member Membership, view *cluster.View) {
	e.member = member
	e.view.Store(view)
}

// View returns the node's view, or nil outside a cluster.
func (e *Engine) View() *cluster.View { return e.view.Load() }

// SetView changes the node's view, and sends away the clients that wait on slots
// which it has lost.
func (e *Engine) SetView(view *cluster.View) {
	if old := e.view.Swap(view); old.Map != nil && view.Map != nil && old.Map.Revision == view.Map.Revision {
		return
	}
	if view.Map == nil {
		return
	}
	e.unblock(func(w *waiter) error {
		if len(w.scope.Keys) == 0 {
			return nil
		}
		slot := cluster.SlotOf(w.scope.Keys[0])
		if owner := view.Owner(slot); owner.Primary != view.Self && (owner != view.Group || w.command.has(Write)) {
			return redirect("MOVED", view, slot, owner)
		}
		return nil
	})
	for _, channel := range e.broker.Names(pubsub.ShardChannel) {
		if view.Owner(cluster.SlotOf(channel)) != view.Group {
			var listeners []*Client
			e.broker.Publish(pubsub.ShardChannel, channel, func(client *Client, _ pubsub.Kind, _ []byte) { listeners = append(listeners, client) })
			for _, client := range listeners {
				e.kill(client)
			}
		}
	}
}

// Freeze names the keys that are on their way to another group. The caller is a
// job that has every lock, or the node is not serving.
func (e *Engine) Freeze(keys cluster.Frozen) { e.frozen.Store(&keys) }

func (e *Engine) frozenKeys() cluster.Frozen {
	if keys := e.frozen.Load(); keys != nil {
		return *keys
	}
	return nil
}

func (c *Context) inCluster() bool { return c.worker.view != nil }

// lookAround takes the view and the role that the next calls go by.
func (w *Worker) lookAround() {
	if w.view = w.engine.View(); w.view != nil {
		w.leased = w.view.Lease.Valid()
	}
	w.restraints = w.findRestraints()
}

func (w *Worker) serving() bool { return w.view.Duty != cluster.Following }

func redirect(how string, view *cluster.View, slot cluster.Slot, to *cluster.Group) error {
	host, port := splitAddress(view.Address(to.Primary))
	return errorf("%s %d %s:%d", how, slot, host, port)
}

// A route is what decides where a request belongs.
type route struct {
	keys   [][]byte
	slot   cluster.Slot // if there are keys
	writes bool
	asked  bool          // the client was sent here by ASK
	view   *cluster.View // by which it was admitted
}

// findRoute admits a request in a cluster. The keys of an EXEC are those of its transaction.
func (c *Context) findRoute(keys [][]byte) error {
	command, t := c.command, c.client.transaction
	r := &c.route
	*r = route{keys: keys, writes: command.mayWrite() && command.Name != "pfcount", asked: c.client.asking, view: c.worker.view}
	if t != nil && command.fullName == "exec" {
		r.keys, r.writes = t.scope.Keys, t.mayWrite()
	} else if len(command.Keys) > 0 && !command.runsAsJob { // shard channels
		return c.routeChannels(command.Keys[0].appendKeys(nil, c.Args))
	}
	if len(r.keys) == 0 {
		return nil
	}
	var err error
	if r.slot, err = commonSlot(r.keys); err != nil {
		return err
	}
	return c.checkSlot(r)
}

func commonSlot(keys [][]byte) (cluster.Slot, error) {
	slot := cluster.SlotOf(keys[0])
	for _, key := range keys[1:] {
		if cluster.SlotOf(key) != slot {
			return 0, errCrossSlot
		}
	}
	return slot, nil
}

func (c *Context) routeChannels(channels [][]byte) error {
	if len(channels) == 0 || c.command.Name == "sunsubscribe" {
		return nil
	}
	slot, err := commonSlot(channels)
	switch view := c.worker.view; {
	case err != nil:
		return err
	case view.Map == nil:
		return errUnformed
	case view.Owner(slot) != view.Group:
		return redirect("MOVED", view, slot, view.Owner(slot))
	}
	return nil
}

// checkSlot returns why this node does not serve a route's slot.
func (c *Context) checkSlot(r *route) error {
	w, view := c.worker, c.worker.view
	switch owner := view.Owner(r.slot); {
	case owner == nil:
		return errUnformed
	case !w.leased:
		return errClusterDown
	case w.serving() && (owner == view.Group || r.asked && view.Moving(r.slot) != nil):
		return nil
	case owner == view.Group && c.client.readsStale && !r.writes && w.fresh():
		return nil
	case owner.Primary == view.Self: // it has yet to take office
		return errClusterDown
	default:
		return redirect("MOVED", view, r.slot, owner)
	}
}

func (w *Worker) fresh() bool {
	_, fresh := w.engine.node.Following()
	return fresh
}

// confirmRoute runs at the start of a job in a cluster.
func (c *Context) confirmRoute(tx *store.Tx, scope *store.Scope) error {
	w, r := c.worker, &c.route
	if c.retrying != nil {
		w.config = w.engine.Config()
		*r = route{keys: scope.Keys, slot: cluster.SlotOf(scope.Keys[0]), writes: c.command.has(Write), asked: c.retrying.asked}
	}
	if r.view != w.engine.View() || !w.serving() {
		if w.lookAround(); len(r.keys) > 0 {
			if err := c.checkSlot(r); err != nil {
				return err
			}
		}
	}
	switch view := w.view; {
	case len(scope.Keys) == 0 && !scope.All, c.command.has(showsNoData):
		return nil
	case view.Duty == cluster.Changing:
		return c.notYet()
	case len(r.keys) > 0:
		if view.Moving(r.slot) != nil {
			return c.checkMovingKeys(tx, r)
		}
		return nil
	case view.Map == nil:
		return errUnformed
	case !w.leased:
		return errClusterDown
	case !w.serving() && view.Group != nil && !w.fresh():
		return Error("LOADING the replica has yet to catch up with its primary")
	}
	return nil
}

// checkMovingKeys serves a request where all its keys are.
func (c *Context) checkMovingKeys(tx *store.Tx, r *route) error {
	view, frozen, missing := c.worker.view, c.engine.frozenKeys(), 0
	several := false
	for _, key := range r.keys {
		exists := tx.Get(key).Exists()
		if frozen[string(key)] && (r.writes || !exists) {
			return c.notYet()
		}
		if several = several || string(key) != string(r.keys[0]); !exists {
			missing++
		}
	}
	switch move := view.Moving(r.slot); {
	case missing == 0:
		return nil
	case move.From == view.Group.ID && missing == len(r.keys):
		return redirect("ASK", view, r.slot, view.Map.Group(move.To))
	case several:
		return c.notYet()
	}
	return nil
}

// seesWatchedKeys reports whether no other node can have changed one.
func (c *Context) seesWatchedKeys() bool {
	return !c.inCluster() || !slices.ContainsFunc(c.client.watcher.keys, func(watched watchedKey) bool {
		slot := cluster.SlotOf([]byte(watched.key))
		return c.checkSlot(&route{slot: slot, asked: c.route.asked}) != nil || c.worker.view.Moving(slot) != nil && !watched.existed
	})
}

// routeScriptCall returns why a script may not touch a call's keys.
func (h *scriptHost) routeScriptCall(command *Command, args [][]byte) error {
	view := h.worker.view
	for _, key := range command.appendKeys(nil, args) {
		slot := cluster.SlotOf(key)
		if !h.hasSlot {
			h.slot, h.hasSlot = slot, true
		}
		if slot != h.slot && h.flags&(script.Undeclared|script.AllowCrossSlotKeys) == 0 {
			return Error("ERR Script attempted to access keys that do not hash to the same slot")
		}
		if h.checkSlot(&route{slot: slot, writes: command.has(Write), asked: h.route.asked}) != nil {
			return Error("ERR Script attempted to access a non local key in a cluster node")
		}
		// A key that it did not declare may be on the other side, or on both. So it
		// starts over when the move has ended.
		if move := view.Moving(slot); move != nil && !h.declares(key) &&
			(move.To == view.Group.ID || h.engine.frozenKeys()[string(key)] || !h.Tx.Get(key).Exists()) {
			h.Tx.Abort(h.notYet())
		}
	}
	return nil
}

func (h *scriptHost) declares(key []byte) bool {
	return slices.ContainsFunc(h.run.Keys, func(declared []byte) bool { return string(declared) == string(key) })
}

// notYet returns errNotYet, until the request has been put off for long enough.
// A blocked call only stays blocked.
func (c *Context) notYet() error {
	switch client := c.client; {
	case c.retrying != nil:
		return errBlocked
	case c.worker.isDetached(): // its request has left the connection's input
		return errTryAgain
	case client.heldSince.IsZero():
		client.heldSince = time.Now()
	case time.Since(client.heldSince) > maxHold:
		return errTryAgain
	}
	return errNotYet
}

func (c *Client) resumeSoon() {
	step := min(max(time.Since(c.heldSince)/4, minHoldStep), maxHoldStep)
	time.AfterFunc(step, func() { c.post(0, func(box *mailbox) { box.resumed = true }) })
}

// endRoute runs after a request in a cluster. ASKING holds for one, or for a transaction.
func (c *Context) endRoute() {
	if client := c.client; client.state != Fetching && client.state != Detached {
		client.heldSince = time.Time{}
		client.asking = client.asking && (client.transaction != nil || c.command != nil && c.command.Name == "asking")
	}
}

// isRedirection reports whether an error sends the client elsewhere, or back later.
func isRedirection(err error) bool {
	code, _, _ := strings.Cut(replyText(err), " ")
	return slices.Contains([]string{"MOVED", "ASK", "TRYAGAIN", "CLUSTERDOWN", "CROSSSLOT"}, code)
}
