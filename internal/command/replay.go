package command

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"pmkv/internal/acl"
	"pmkv/internal/replication"
	"pmkv/internal/store"
)

// Replay implements [replication.Host]. A Redis sends only what has worked, so
// an error would leave this store different, and undoes the job instead.
func (h nodeHost) Replay(writes []replication.Write, bookmark []byte) (receipt store.Receipt, err error) {
	err = h.withLinkWorker(func(w *Worker) error {
		lenient := *w.config
		lenient.ProtoMaxBulkLen, w.config = math.MaxInt, &lenient // the primary has judged that already

		client := &Client{peer: Peer{Address: lenient.Replication.Primary}, user: acl.Trusted}
		c := &w.context
		c.client, c.Reply, c.command = client, &client.Reply, *slotFor([]byte("exec"))
		defer func() { c.client, c.Reply, c.Args = nil, nil, nil }()
		receipt, err = c.atomically(&store.Scope{All: true, Upstream: true}, func(c *Context) error {
			for _, write := range writes {
				client.db, c.Args = write.DB, write.Args
				c.Tx.Select(write.DB)
				if err := c.replay(); err != nil {
					c.Tx.Abort(fmt.Errorf("%w: it sent %.64q in database %d: %w",
						replication.ErrUnfollowable, write.Args[:min(len(write.Args), 2)], write.DB, err))
				}
			}
			c.Tx.SetBookmark(bookmark)
			return nil
		})
		return err
	})
	return receipt, err
}

var errFieldExpiry = errors.New("the fields of a hash cannot expire in pmkv")

// replay has the effect of the command in Args. The cases are those to which
// Redis 8 or Valkey 9 has added, or that they send in place of an older one.
func (c *Context) replay() error {
	if len(c.Args) == 1 {
		return c.repeat(c.Args)
	}
	switch string(c.Option(0)) {
	case "set":
		return c.replaySet()
	case "msetex":
		return c.replayMSetEx()
	case "delex": // one with a condition comes as DEL
		return c.repeatAs("del", c.Args[1:2])
	case "restore-asking": // from a node of a cluster that is taking a slot over
		return c.repeatAs("restore", c.Args[1:])
	case "bitop":
		return c.replayBitOp()
	case "hsetex":
		return c.replayHSetEx()
	case "hgetdel": // key FIELDS count field ...
		return c.repeatAs("hdel", c.Args[1:2], c.argsFrom(4))
	case "hpexpireat", "hpersist":
		return errFieldExpiry
	case "zunionstore", "zinterstore":
		return c.replayCombination()
	case "xadd", "xtrim":
		return c.replayTrimming()
	case "xdelex", "xackdel":
		return c.replayDeletion()
	}
	return c.repeat(c.Args)
}

// repeat runs a command of pmkv's own, and returns its error.
func (c *Context) repeat(args [][]byte) error {
	command := lookup(args)
	if err := checkCall(command, args); err != nil {
		return errors.New("pmkv has no such command")
	}
	// Any other might block, or want a connection. Scripts come as their effects.
	if !command.has(Write) && !slices.Contains([]string{"publish", "spublish", "pfcount"}, command.fullName) {
		return errors.New("that is no write")
	}
	c.Reply.Truncate(0)
	if c.call(command, args); c.Reply.Len() > 0 && c.Reply.Bytes()[0] == '-' {
		return errors.New(string(c.Reply.Bytes()[1 : c.Reply.Len()-len("\r\n")]))
	}
	return nil
}

// repeatAs is repeat for a command whose arguments are in pieces.
func (c *Context) repeatAs(name string, pieces ...[][]byte) error {
	return c.repeat(slices.Insert(slices.Concat(pieces...), 0, []byte(name)))
}

// argsFrom returns the arguments from i on, if there are any.
func (c *Context) argsFrom(i int) [][]byte { return c.Args[min(i, len(c.Args)):] }

// countedArgs returns the groups of arguments whose number is argument i.
func (c *Context) countedArgs(i, groupSize int) ([][]byte, error) {
	if i >= len(c.Args) {
		return nil, errSyntax
	}
	count, err := c.IntBetween(i, 1, len(c.argsFrom(i+1))/groupSize)
	if err != nil {
		return nil, err
	}
	return c.Args[i+1:][:count*groupSize], nil
}
