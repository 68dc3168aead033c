package command

import (
	"cmp"
	"math"
	"net"
	"strconv"
	"time"

	"pmkv/internal/replication"
	"pmkv/internal/store"
)

func init() {
	const admin = Admin | NoScript | Stale | NoMulti
	const notInMulti = "Not allowed in a transaction."
	register(GroupServer, []Command{{
		Name: "replicaof", Arity: 3, Flags: admin | NoAsyncLoading, Since: "5.0.0", Syntax: "<host port|NO ONE>",
		Summary: "Follows a pmkv, Redis or Valkey, or stops following.", Difference: notInMulti, Run: replicaOf,
	}, {
		Name: "slaveof", Arity: 3, Flags: admin | NoAsyncLoading, Since: "1.0.0", Syntax: "<host port|NO ONE>",
		Summary: "Is REPLICAOF's old name.", Difference: notInMulti, Run: replicaOf,
	}, {
		Name: "failover", Arity: -1, Flags: admin, Since: "6.2.0", Syntax: "[TO host port [FORCE]] [ABORT] [TIMEOUT milliseconds]",
		Summary: "Trades places with a replica, once that has every write.", Difference: notInMulti, Run: failover,
	}, {
		Name: "role", Arity: 1, Flags: NoScript | Loading | Stale | Fast, Categories: CategoryAdmin | CategoryDangerous, Since: "2.8.12",
		Summary: "Says whom the server follows, or who follows it.", Difference: "Offsets count commits, not bytes.", Run: role,
	}, {
		Name: "replconf", Arity: -1, Flags: Admin | NoScript | Loading | Stale | AllowBusy, Since: "3.0.0",
		Summary: "Prepares for SYNC or PSYNC.", Run: replconf,
	}, {
		Name: "psync", Arity: -3, Flags: Admin | NoScript | NoMulti | NoAsyncLoading, Since: "2.8.0", Syntax: "replicationid offset",
		Summary: "Turns the connection into a replica's link.", Difference: "Only a pmkv can follow a pmkv.", Run: psync,
	}})
}

const (
	errReadOnly   Error = "READONLY You can't write against a read only replica."
	errMasterDown Error = "MASTERDOWN Link with MASTER is down and replica-serve-stale-data is set to 'no'."
	errNoReplicas Error = "NOREPLICAS Not enough good replicas to write."
	errOnlyPmkv   Error = "ERR only a pmkv can follow a pmkv; to go back to Redis, load a dump from BGSAVE or redis-cli --rdb"
)

// restraints are the errors that replication has for a window's calls, if any.
type restraints struct {
	writes, data error // for a command that writes, and for one that is not [Stale] as well
}

func (w *Worker) findRestraints() (r restraints) {
	settings, node := &w.config.Replication, w.engine.node
	switch following, fresh := node.Following(); {
	case following && !fresh && !settings.ServeStale && w.view == nil:
		return restraints{errReadOnly, errMasterDown}
	case following && (w.view == nil || !w.serving()):
		r.writes = errReadOnly
	case settings.MinReplicas > 0 && settings.MaxLag > 0 && node.CountGood(settings.MaxLag) < settings.MinReplicas:
		r.writes = errNoReplicas
	}
	return r
}

func (r *restraints) on(command *Command, t *transaction) error {
	writes, fresh := command.has(Write), !command.has(Stale)
	if t != nil && command.fullName == "exec" {
		for _, queued := range t.calls {
			writes, fresh = writes || queued.command.has(Write), fresh || !queued.command.has(Stale)
		}
	}
	switch {
	case writes:
		return r.writes
	case fresh:
		return r.data
	}
	return nil
}

// inBackground blocks the client until work has run on a goroutine of its own.
func (c *Context) inBackground(work func() error) error {
	answer := c.answerLater()
	c.engine.background.Go(func() { answer(work()) })
	return nil
}

// answerLater blocks the client, and returns what releases it with OK or an error.
func (c *Context) answerLater() func(error) {
	client, silenced := c.client, c.client.silenced()
	client.state = Blocked
	return func(err error) {
		client.post(0, func(box *mailbox) {
			if box.released = true; !silenced && err == nil {
				box.replies.OK()
			} else if !silenced {
				box.replies.Error(replyText(err))
			}
		})
	}
}

func replicaOf(c *Context) error {
	node := c.engine.node
	switch {
	case c.inCluster():
		return Error("ERR REPLICAOF not allowed in cluster mode.")
	case node.FailingOver():
		return Error("ERR REPLICAOF not allowed while failing over.")
	case c.Is(1, "no") && c.Is(2, "one"):
		return c.inBackground(node.Promote)
	}
	address, err := c.address(1)
	if err != nil {
		return Error("ERR Invalid master port")
	}
	if link := node.Status().Link; link != nil && link.Address == address && !link.Halted {
		c.Reply.Status("OK Already connected to specified master")
		return nil
	}
	return c.inBackground(func() error { return node.Follow(replication.Primary{Address: address}) })
}

// address returns arguments i and i+1 as "host:port".
func (c *Context) address(i int) (string, error) {
	port, err := c.IntBetween(i+1, 0, math.MaxUint16)
	return net.JoinHostPort(string(c.Args[i]), strconv.Itoa(port)), err
}

func failover(c *Context) (err error) {
	node := c.engine.node
	if c.inCluster() {
		return Error("ERR FAILOVER not allowed in cluster mode.")
	}
	if len(c.Args) == 2 && c.Is(1, "abort") {
		return c.inBackground(func() error {
			if !node.AbortFailover() {
				return Error("ERR No failover in progress.")
			}
			return nil
		})
	}
	var h replication.Handover
	for i := 1; i < len(c.Args) && err == nil; i++ {
		switch left := len(c.Args) - 1 - i; {
		case c.Is(i, "timeout") && left >= 1 && h.Timeout == 0:
			i++
			h.Timeout, err = c.failoverTimeout(i)
		case c.Is(i, "to") && left >= 2 && h.To == "":
			h.To, err = c.address(i + 1)
			i += 2
		case c.Is(i, "force") && !h.Force:
			h.Force = true
		default:
			err = errSyntax
		}
	}
	if err != nil {
		return err
	}
	return c.inBackground(func() error { return node.StartFailover(h) })
}

func (c *Context) failoverTimeout(i int) (time.Duration, error) {
	millis, err := c.Int64(i)
	if err != nil || millis <= 0 {
		return 0, cmp.Or[error](err, Error("ERR FAILOVER timeout must be greater than 0"))
	}
	return c.TimeoutMillis(i)
}

func role(c *Context) error {
	status := c.engine.node.Status()
	if link := status.Link; link != nil {
		host, port := splitAddress(link.Address)
		c.Reply.Array(5)
		c.Reply.BulkString("slave")
		c.Reply.BulkString(host)
		c.Reply.Int(port)
		c.Reply.BulkString(string(link.State))
		if link.State == replication.Connected {
			c.Reply.Int64(followedOffset(&status))
		} else {
			c.Reply.Int(-1)
		}
		return nil
	}
	c.Reply.Array(3)
	c.Reply.BulkString("master")
	c.Reply.Int64(int64(status.Offset))
	mark, online := c.Reply.Len(), 0
	for _, replica := range status.Replicas {
		if replica.Streaming {
			c.Reply.Array(3)
			c.Reply.BulkString(replica.Host)
			c.Reply.BulkInt(int64(replica.Port))
			c.Reply.BulkInt(int64(replica.Offset))
			online++
		}
	}
	c.Reply.InsertArray(mark, online)
	return nil
}

func splitAddress(address string) (host string, port int) {
	host, digits, _ := net.SplitHostPort(address) // it is empty if there is none
	port, _ = strconv.Atoi(digits)
	return host, port
}

// followedOffset returns a replica's offset, in the unit that its primary counts in.
func followedOffset(status *replication.Status) int64 {
	if status.Link.RedisOffset != 0 {
		return status.Link.RedisOffset
	}
	return int64(status.Offset)
}

// replicaClaim is what a client has said with REPLCONF.
type replicaClaim struct {
	replication.Request
	wantsSnapshot, isPmkv bool
}

func replconf(c *Context) (err error) {
	if len(c.Args)%2 == 0 {
		return errSyntax
	}
	if c.client.claimed == nil {
		c.client.claimed = &replicaClaim{}
	}
	claim := c.client.claimed
	for i := 1; i < len(c.Args) && err == nil; i += 2 {
		switch value := string(excerpt(c.Args[i+1], 255)); string(c.Option(i)) {
		case "capa":
		case "rdb-only":
			claim.wantsSnapshot = value == "1"
		case "listening-port":
			claim.Port, err = c.IntBetween(i+1, 0, math.MaxUint16)
		case "ip-address":
			if claim.Host = value; !isPrintable(value) {
				claim.Host, err = "", errSyntax
			}
		case "pmkv-link":
			if claim.isPmkv = value == replication.LinkVersion; !claim.isPmkv {
				err = errorf("ERR this pmkv speaks version %s of the replication link", replication.LinkVersion)
			}
		case "pmkv-node":
			claim.ID = replication.NodeID(value)
		case "pmkv-epoch":
			var epoch int
			epoch, err = c.Count(i + 1)
			claim.Epoch = replication.Epoch(epoch)
		default:
			err = errorf("ERR Unrecognized REPLCONF option: %s", c.Args[i])
		}
	}
	c.Reply.OK()
	return err
}

func psync(c *Context) error {
	claim := c.client.claimed
	if claim == nil || !claim.isPmkv {
		return errOnlyPmkv
	}
	history, err := strconv.ParseUint(string(c.Args[1]), 16, 64)
	if err != nil || c.Reply.Len() > 0 {
		return errSyntax
	}
	offset, err := c.Count(2)
	if err != nil {
		return err
	}
	if claim.Host == "" {
		claim.Host, _ = splitAddress(c.client.peer.Address)
	}
	claim.From, claim.TakeOver = store.Position{History: store.History(history), Offset: store.Offset(offset)}, c.Is(3, "failover")
	c.client.state, c.client.replica = Linking, true
	return nil
}

// ServeReplica takes over the connection of a client that is [Linking]. The
// client stays listed and [Blocked], and is killed when the link ends.
func (e *Engine) ServeReplica(client *Client, conn net.Conn) {
	request := client.claimed.Request
	client.state = Blocked
	e.background.Go(func() {
		e.node.Serve(conn, request)
		e.kill(client)
	})
}
