package command

import (
	"math"

	"pmkv/internal/store"
)

func init() {
	const dangerous = CategoryKeyspace | CategoryDangerous
	const instant = "Takes constant time with SYNC too. The space comes back in the background."
	register(GroupServer, []Command{{
		Name: "dbsize", Arity: 1, Flags: ReadOnly | Fast | LocksAll, Categories: CategoryKeyspace, Since: "1.0.0",
		Summary: "Counts the keys of the selected database.", Run: dbsize,
	}, {
		Name: "flushdb", Arity: -1, Flags: Write | LocksAll, Categories: dangerous, Since: "1.0.0",
		Syntax: "[ASYNC|SYNC]", Summary: "Empties the selected database.", Difference: instant, Run: flushdb,
	}, {
		Name: "flushall", Arity: -1, Flags: Write | LocksAll, Categories: dangerous, Since: "1.0.0",
		Syntax: "[ASYNC|SYNC]", Summary: "Empties every database.", Difference: instant, Run: flushall,
	}, {
		Name: "swapdb", Arity: 3, Flags: Write | Fast | LocksAll, Categories: dangerous, Since: "4.0.0",
		Syntax: "index1 index2", Summary: "Exchanges two databases.", Run: swapdb,
	}})
	register(GroupGeneric, []Command{{
		Name: "randomkey", Arity: 1, Flags: ReadOnly | LocksAll, Since: "1.0.0",
		Summary: "Returns a random key.", Run: randomkey,
	}})
}

func dbsize(c *Context) error {
	c.Reply.Int(c.Tx.Count().Keys)
	return nil
}

func flushdb(c *Context) error  { return c.flushDatabases(c.Tx.DB(), c.Tx.DB()) }
func flushall(c *Context) error { return c.flushDatabases(0, store.Databases-1) }

func (c *Context) flushDatabases(first, last store.DB) error {
	if len(c.Args) > 2 || len(c.Args) == 2 && !c.Is(1, "sync") && !c.Is(1, "async") {
		return errSyntax
	}
	if len(c.engine.frozenKeys()) > 0 {
		c.Tx.Abort(c.notYet()) // it would miss the copies that are on their way to another group
	}
	for db := first; db <= last; db++ {
		c.Tx.Flush(db)
	}
	c.Reply.OK()
	return nil
}

func swapdb(c *Context) error {
	if c.inCluster() {
		return Error("ERR SWAPDB is not allowed in cluster mode")
	}
	for i, ordinal := range [...]string{"first", "second"} {
		if _, err := c.IntBetween(1+i, math.MinInt32, math.MaxInt32); err != nil {
			return errorf("ERR invalid %s DB index", ordinal)
		}
	}
	first, firstErr := c.Database(1)
	second, secondErr := c.Database(2)
	if firstErr != nil || secondErr != nil {
		return errDBRange
	}
	if first != second {
		c.Tx.Swap(first, second)
	}
	c.Reply.OK()
	return nil
}

func randomkey(c *Context) error {
	if key := c.Tx.RandomKey(); key != nil {
		c.Reply.Bulk(key)
	} else {
		c.Reply.Null()
	}
	return nil
}
