package command

import (
	"math"

	"pmkv/internal/number"
	"pmkv/internal/store"
)

func init() {
	const conditions = " [NX|XX|GT|LT]"
	changed, read := firstKey(KeyRW|KeyUpdate), firstKey(keyRead)
	register(GroupGeneric, []Command{{
		Name: "expire", Arity: -3, Flags: Write | Fast, Keys: changed, Since: "1.0.0",
		Syntax: "key seconds" + conditions, Summary: "Makes a key expire in some seconds.", Run: inSeconds.expire,
	}, {
		Name: "pexpire", Arity: -3, Flags: Write | Fast, Keys: changed, Since: "2.6.0",
		Syntax: "key milliseconds" + conditions, Summary: "Makes a key expire in some milliseconds.", Run: inMillis.expire,
	}, {
		Name: "expireat", Arity: -3, Flags: Write | Fast, Keys: changed, Since: "1.2.0",
		Syntax: "key unix-time-seconds" + conditions, Summary: "Makes a key expire at a Unix time in seconds.", Run: atSeconds.expire,
	}, {
		Name: "pexpireat", Arity: -3, Flags: Write | Fast, Keys: changed, Since: "2.6.0",
		Syntax: "key unix-time-milliseconds" + conditions, Summary: "Makes a key expire at a Unix time in milliseconds.", Run: atMillis.expire,
	}, {
		Name: "persist", Arity: 2, Flags: Write | Fast, Keys: changed, Since: "2.2.0",
		Syntax: "key", Summary: "Removes a key's expiry.", Run: persist,
	}, {
		Name: "ttl", Arity: 2, Flags: ReadOnly | Fast | onlyInspects, Keys: read, Since: "1.0.0",
		Syntax: "key", Summary: "Returns the seconds until a key expires.", Run: inSeconds.tellExpiry,
	}, {
		Name: "pttl", Arity: 2, Flags: ReadOnly | Fast | onlyInspects, Keys: read, Since: "2.6.0",
		Syntax: "key", Summary: "Returns the milliseconds until a key expires.", Run: inMillis.tellExpiry,
	}, {
		Name: "expiretime", Arity: 2, Flags: ReadOnly | Fast | onlyInspects, Keys: read, Since: "7.0.0",
		Syntax: "key", Summary: "Returns the Unix time in seconds at which a key expires.", Run: atSeconds.tellExpiry,
	}, {
		Name: "pexpiretime", Arity: 2, Flags: ReadOnly | Fast | onlyInspects, Keys: read, Since: "7.0.0",
		Syntax: "key", Summary: "Returns the Unix time in milliseconds at which a key expires.", Run: atMillis.tellExpiry,
	}})
}

// A timeUnit is one of the four ways to state an expiry.
type timeUnit struct {
	millis  int64
	fromNow bool
}

var (
	inSeconds = timeUnit{millis: 1000, fromNow: true}
	inMillis  = timeUnit{millis: 1, fromNow: true}
	atSeconds = timeUnit{millis: 1000}
	atMillis  = timeUnit{millis: 1}
)

func (u timeUnit) origin(tx *store.Tx) int64 {
	if u.fromNow {
		return int64(tx.Now())
	}
	return 0
}

// expiryTime returns argument i, a number of units from least up, as a time.
func (c *Context) expiryTime(i int, unit timeUnit, least int64) (store.Millis, error) {
	n, err := c.Int64(i)
	if err != nil {
		return 0, err
	}
	at, ok := number.Add(unit.origin(c.Tx), n*unit.millis)
	if !ok || n < least || n*unit.millis/unit.millis != n {
		return 0, errorf("ERR invalid expire time in '%s' command", c.command.fullName)
	}
	return store.Millis(at), nil
}

func (u timeUnit) expire(c *Context) error {
	condition, err := c.expiryCondition()
	if err != nil {
		return err
	}
	at, err := c.expiryTime(2, u, math.MinInt64)
	if err != nil {
		return err
	}
	object := c.Tx.Get(c.Args[1])
	allowed := object.Exists() && condition.allows(object.ExpiresAt(), at)
	if allowed {
		c.expireAt(object, at)
	}
	c.Reply.Flag(allowed)
	return nil
}

// expireAt sets a key's expiry, or deletes the key if that time has come.
func (c *Context) expireAt(object store.Object, at store.Millis) {
	if c.Tx.HasCome(at) {
		c.deleteKey(object.Key())
		return
	}
	c.Tx.SetExpiry(object, at)
	c.Notify(EventGeneric, "expire", object.Key())
}

func persist(c *Context) error {
	c.Reply.Flag(c.persist(c.Tx.Get(c.Args[1])))
	return nil
}

// persist removes a key's expiry, and reports whether it had one.
func (c *Context) persist(object store.Object) bool {
	if object.ExpiresAt() == store.Never {
		return false
	}
	c.Tx.SetExpiry(object, store.Never)
	c.Notify(EventGeneric, "persist", object.Key())
	return true
}

func (u timeUnit) tellExpiry(c *Context) error {
	switch object := c.Find(c.Args[1]); {
	case !object.Exists():
		c.Reply.Int(-2)
	case object.ExpiresAt() == store.Never:
		c.Reply.Int(-1)
	default:
		millis := int64(object.ExpiresAt()) - u.origin(c.Tx)
		c.Reply.Int64((millis + u.millis/2) / u.millis)
	}
	return nil
}

type expiryCondition struct{ ifNone, ifAny, ifLater, ifSooner bool }

func (c *Context) expiryCondition() (condition expiryCondition, err error) {
	for i := 3; i < len(c.Args); i++ {
		switch string(c.Option(i)) {
		case "nx":
			condition.ifNone = true
		case "xx":
			condition.ifAny = true
		case "gt":
			condition.ifLater = true
		case "lt":
			condition.ifSooner = true
		default:
			return condition, errorf("ERR Unsupported option %s", excerpt(c.Args[i], len(c.Args[i])))
		}
	}
	switch {
	case condition.ifNone && (condition.ifAny || condition.ifLater || condition.ifSooner):
		err = Error("ERR NX and XX, GT or LT options at the same time are not compatible")
	case condition.ifLater && condition.ifSooner:
		err = Error("ERR GT and LT options at the same time are not compatible")
	}
	return condition, err
}

func (e expiryCondition) allows(current, next store.Millis) bool {
	if current == store.Never { // which is later than any time
		return !e.ifAny && !e.ifLater
	}
	return !e.ifNone && (!e.ifLater || next > current) && (!e.ifSooner || next < current)
}
