package command

import (
	"slices"
	"strings"
	"sync/atomic"

	"pmkv/internal/config"
	"pmkv/internal/store"
	"pmkv/proto"
)

// maxPrefixes bounds one client's prefixes, which are checked against each other.
const maxPrefixes = 1024

// clientTracking is a client's part in client-side caching.
type clientTracking struct {
	mode    *trackingMode // nil while tracking is off
	tracker *tracker      // made when it is first turned on
	// excepted is set by CLIENT CACHING, and reverses OPTIN or OPTOUT for the
	// next command or transaction.
	excepted bool
}

// A tracker stands for a client in the tracking table. It outlives the
// connection there, so it holds nothing once tracking is off.
type tracker struct {
	mode   atomic.Pointer[trackingMode]
	broken atomic.Bool // the client that it redirects to has gone
}

// A trackingMode is the options of CLIENT TRACKING ON. It never changes.
type trackingMode struct {
	client                           *Client
	redirect                         int64 // a client's id, or 0
	broadcast, optIn, optOut, noLoop bool
	prefixes                         []string
}

var trackingSubcommands = []Command{{
	Name: "tracking", Arity: -3, Flags: clientFlags, Since: "6.0.0",
	Syntax:  "<ON|OFF> [REDIRECT client-id] [PREFIX prefix [PREFIX prefix ...]] [BCAST] [OPTIN] [OPTOUT] [NOLOOP]",
	Summary: "Asks to be told when the keys that this connection caches change.",
	Difference: "SWAPDB invalidates every key, as a flush does. With NOLOOP, a key that the connection writes stays tracked. " +
		"A connection may have 1,024 prefixes.",
	Run: clientTrack,
}, {
	Name: "caching", Arity: 3, Flags: clientFlags, Since: "6.0.0", Syntax: "<YES|NO>",
	Summary: "Says whether the next command's keys are tracked.", Run: clientCaching,
}, {
	Name: "getredir", Arity: 2, Flags: clientFlags, Since: "6.0.0",
	Summary: "Returns the connection that invalidations go to.", Run: clientGetRedirect,
}, {
	Name: "trackinginfo", Arity: 2, Flags: clientFlags, Since: "6.2.0",
	Summary: "Describes this connection's tracking.", Run: clientTrackingInfo,
}}

func clientTrack(c *Context) error {
	mode, err := c.trackingOptions()
	switch {
	case err != nil:
		return err
	case c.Is(2, "off"):
		c.engine.stopTracking(c.client)
	case !c.Is(2, "on"):
		return errSyntax
	default:
		if err := mode.checkAfter(c.client.tracking.mode); err != nil {
			return err
		}
		c.engine.startTracking(mode)
		c.worker.audited = true
	}
	c.Reply.OK()
	return nil
}

func (c *Context) trackingOptions() (mode *trackingMode, err error) {
	mode = &trackingMode{client: c.client}
	for i := 3; i < len(c.Args); i++ {
		switch option, more := string(c.Option(i)), i+1 < len(c.Args); {
		case option == "redirect" && more:
			if mode.redirect != 0 {
				return nil, Error("ERR A client can only redirect to a single other client")
			}
			i++
			if mode.redirect, err = c.Int64(i); err != nil {
				return nil, err
			}
			if c.engine.clientByID(mode.redirect) == nil {
				return nil, Error("ERR The client ID you want redirect to does not exist")
			}
		case option == "prefix" && more:
			i++
			mode.prefixes = append(mode.prefixes, string(c.Args[i]))
		case option == "bcast":
			mode.broadcast = true
		case option == "optin":
			mode.optIn = true
		case option == "optout":
			mode.optOut = true
		case option == "noloop":
			mode.noLoop = true
		default:
			return nil, errSyntax
		}
	}
	return mode, nil
}

// checkAfter returns why the mode cannot follow the old one, which may be nil.
func (m *trackingMode) checkAfter(old *trackingMode) error {
	const reenable = " before disabling tracking for this client, and then re-enabling it with a different mode."
	const overlap = "ERR Prefix '%s' overlaps with %s prefix '%s'. Prefixes for a single client must not overlap."
	if old == nil {
		old = &trackingMode{broadcast: m.broadcast}
	}
	switch {
	case !m.broadcast && len(m.prefixes) > 0:
		return Error("ERR PREFIX option requires BCAST mode to be enabled")
	case m.broadcast != old.broadcast:
		return Error("ERR You can't switch BCAST mode on/off" + reenable)
	case m.broadcast && (m.optIn || m.optOut):
		return Error("ERR OPTIN and OPTOUT are not compatible with BCAST")
	case m.optIn && m.optOut:
		return Error("ERR You can't specify both OPTIN mode and OPTOUT mode")
	case m.optIn && old.optOut, m.optOut && old.optIn:
		return Error("ERR You can't switch OPTIN/OPTOUT mode" + reenable)
	case len(m.prefixes)+len(old.prefixes) > maxPrefixes:
		return errorf("ERR A client can track at most %d prefixes", maxPrefixes)
	}
	for i, prefix := range m.prefixes {
		overlaps := func(other string) bool { return strings.HasPrefix(prefix, other) || strings.HasPrefix(other, prefix) }
		if j := slices.IndexFunc(old.prefixes, overlaps); j >= 0 {
			return errorf(overlap, prefix, "an existing", old.prefixes[j])
		}
		if j := slices.IndexFunc(m.prefixes[i+1:], overlaps); j >= 0 {
			return errorf(overlap, prefix, "another provided", m.prefixes[i+1+j])
		}
	}
	return nil
}

// startTracking turns tracking on, or changes its options and adds to its prefixes.
func (e *Engine) startTracking(mode *trackingMode) {
	own := &mode.client.tracking
	if own.tracker == nil {
		own.tracker = &tracker{}
	}
	var kept []string
	if own.mode == nil {
		e.tracking.clients.Add(1)
	} else {
		kept = own.mode.prefixes
	}
	added := mode.prefixes
	if mode.broadcast && len(added) == 0 && !slices.Contains(kept, "") {
		added = []string{""}
	}
	mode.prefixes = slices.Sorted(slices.Values(slices.Concat(kept, added)))
	own.mode = mode
	own.tracker.mode.Store(mode)
	own.tracker.broken.Store(false)
	e.tracking.enlist(own.tracker, added)
	for _, prefix := range added {
		mode.client.nameBytes += nameCost(prefix)
	}
}

func (e *Engine) stopTracking(client *Client) {
	own := &client.tracking
	if own.mode == nil {
		return
	}
	own.tracker.mode.Store(nil)
	own.tracker.broken.Store(false)
	e.tracking.dismiss(own.tracker, own.mode.prefixes)
	e.tracking.clients.Add(-1)
	for _, prefix := range own.mode.prefixes {
		client.nameBytes -= nameCost(prefix)
	}
	own.mode, own.excepted = nil, false
}

func clientCaching(c *Context) error {
	switch mode := c.client.tracking.mode; {
	case mode == nil:
		return Error("ERR CLIENT CACHING can be called only when the client is in tracking mode with OPTIN or OPTOUT mode enabled")
	case c.Is(2, "yes") && !mode.optIn:
		return Error("ERR CLIENT CACHING YES is only valid when tracking is enabled in OPTIN mode.")
	case c.Is(2, "no") && !mode.optOut:
		return Error("ERR CLIENT CACHING NO is only valid when tracking is enabled in OPTOUT mode.")
	case !c.Is(2, "yes") && !c.Is(2, "no"):
		return errSyntax
	}
	c.client.tracking.excepted = true
	c.Reply.OK()
	return nil
}

// endException ends the effect of CLIENT CACHING, once the request that it was
// meant for has been answered.
func (c *Context) endException() {
	if c.client.transaction == nil && (c.command == nil || !strings.HasPrefix(c.command.fullName, "client|")) {
		c.client.tracking.excepted = false
	}
}

// redirection is what CLIENT GETREDIR says.
func (t *clientTracking) redirection() int64 {
	if t.mode == nil {
		return -1
	}
	return t.mode.redirect
}

func clientGetRedirect(c *Context) error {
	c.Reply.Int64(c.client.tracking.redirection())
	return nil
}

func clientTrackingInfo(c *Context) error {
	own := &c.client.tracking
	flags, prefixes := []string{"off"}, []string(nil)
	if mode := own.mode; mode != nil {
		prefixes = mode.prefixes
		flags = namesOfSet([]namedFlag{
			{"on", true}, {"bcast", mode.broadcast},
			{"optin", mode.optIn}, {"caching-yes", mode.optIn && own.excepted},
			{"optout", mode.optOut}, {"caching-no", mode.optOut && own.excepted},
			{"noloop", mode.noLoop}, {"broken_redirect", own.tracker.broken.Load()},
		})
	}
	c.Reply.Map(3)
	c.Reply.BulkString("flags")
	c.Reply.Set(len(flags))
	for _, flag := range flags {
		c.Reply.BulkString(flag)
	}
	c.writeIntPair("redirect", int(own.redirection()))
	c.Reply.BulkString("prefixes")
	c.writeStrings(prefixes)
	return nil
}

// trackKeys remembers that the client may cache the keys of the present
// command. Their locks are held, so no later change is missed.
func (c *Context) trackKeys() {
	own := &c.client.tracking
	mode := own.mode
	switch {
	case mode == nil, mode.broadcast, mode.optIn && !own.excepted, mode.optOut && own.excepted:
	case c.command.has(ReadOnly) && c.command.group != GroupScripting: // a script's own commands are tracked
		var room [8][]byte
		for _, key := range c.command.appendKeys(room[:0], c.Args) {
			c.engine.remember(key, own.tracker)
		}
	}
}

// invalidate tells a tracking client, or the one that it redirects to, that
// keys have changed: all of them if there are none. It is sent once the store is
// Ready for the receipt, and after the replies that the client already has.
func (e *Engine) invalidate(t *tracker, mode *trackingMode, keys [][]byte, receipt store.Receipt) {
	target := mode.client
	if mode.redirect != 0 {
		if target = e.clientByID(mode.redirect); target == nil || target.lastStatus().state == Closing {
			t.broken.Store(true)
			e.push(mode.client, receipt, func(push *proto.Writer) {
				if push.RESP3 {
					push.Push(2)
					push.BulkString("tracking-redir-broken")
					push.Int64(mode.redirect)
				}
			})
			return
		}
	}
	e.push(target, receipt, func(push *proto.Writer) {
		switch {
		case push.RESP3:
			push.Push(2)
			push.BulkString("invalidate")
		case mode.redirect != 0 && target.status.class == config.PubSubClient:
			push.Push(3)
			push.BulkString("message")
			push.BulkString("__redis__:invalidate")
		default:
			return // the client could not tell it from a reply
		}
		if keys == nil {
			push.Null()
			return
		}
		push.Array(len(keys))
		for _, key := range keys {
			push.Bulk(key)
		}
	})
}

// push adds to a client's mail, within its output limit. The client's status
// is locked during write.
func (e *Engine) push(client *Client, receipt store.Receipt, write func(*proto.Writer)) {
	client.post(receipt, func(box *mailbox) {
		if box.replies.Limit = e.Config().OutputLimits[client.status.class].Hard; !box.replies.Overflowed() {
			write(&box.replies)
		}
	})
}
