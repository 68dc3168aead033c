package command

import (
	"errors"
	"math"

	"pmkv/internal/rdb"
	"pmkv/internal/store"
	"pmkv/internal/transfer"
)

func init() {
	register(GroupGeneric, []Command{{
		Name: "dump", Arity: 2, Flags: ReadOnly, Keys: firstKey(keyRead), Since: "2.6.0",
		Syntax: "key", Summary: "Returns a value in Redis's format.",
		Difference: "The bytes are ones that Redis 7.2 restores, not the ones that it would give.", Run: dump,
	}, {
		Name: "restore", Arity: -4, Flags: Write | DenyOOM, Keys: firstKey(KeyOW | KeyUpdate),
		Categories: CategoryKeyspace | CategoryDangerous, Since: "2.6.0",
		Syntax:     "key ttl serialized-value [REPLACE] [ABSTTL] [IDLETIME seconds] [FREQ frequency]",
		Summary:    "Makes a key of what DUMP returned.",
		Difference: "Also takes the payloads of Redis 8 and Valkey. IDLETIME and FREQ are checked and not kept.", Run: restore,
	}})
}

func dump(c *Context) error {
	if object := c.Find(c.Args[1]); object.Exists() {
		c.Reply.Bulk(transfer.AppendDump(c.Scratch(0), c.Tx, object))
	} else {
		c.Reply.Null()
	}
	return nil
}

func (c *Context) restoreOptions() (replace, absolute bool, err error) {
	usage := "" // IDLETIME or FREQ, which exclude each other
	for i := 4; i < len(c.Args); i++ {
		switch option := string(c.Option(i)); {
		case option == "replace":
			replace = true
		case option == "absttl":
			absolute = true
		case option != "idletime" && option != "freq", i+1 == len(c.Args), usage != "" && usage != option:
			return false, false, errSyntax
		default:
			usage, i = option, i+1
			switch n, err := c.Int(i); {
			case err != nil:
				return false, false, err
			case n < 0 && usage == "idletime":
				return false, false, Error("ERR Invalid IDLETIME value, must be >= 0")
			case n < 0 || n > math.MaxUint8 && usage == "freq":
				return false, false, Error("ERR Invalid FREQ value, must be >= 0 and <= 255")
			}
		}
	}
	return replace, absolute, nil
}

func restore(c *Context) error {
	key := c.Args[1]
	replace, absolute, err := c.restoreOptions()
	if err != nil {
		return err
	}
	existed := c.Tx.Get(key).Exists()
	if existed && !replace {
		return Error("BUSYKEY Target key name already exists.")
	}
	ttl, err := c.Int64(2)
	if err != nil {
		return err
	}
	if ttl < 0 {
		return Error("ERR Invalid TTL value, must be >= 0")
	}
	expiresAt := store.Millis(ttl)
	if ttl > 0 && !absolute {
		expiresAt = min(expiresAt, math.MaxInt64-c.Tx.Now()) + c.Tx.Now()
	}

	c.Reply.OK()
	if ttl > 0 && c.Tx.HasCome(expiresAt) {
		if err := rdb.ReadPayload(c.Args[3], c.maxStringLen(), func(*rdb.Part) error { return nil }); err != nil {
			return payloadError(err)
		}
		c.deleteKey(key)
		return nil
	}
	if err := transfer.Restore(c.Tx, key, c.Args[3], expiresAt, c.maxStringLen()); err != nil {
		return payloadError(err)
	}
	c.Notify(EventGeneric, "restore", key)
	return nil
}

func payloadError(err error) error {
	if errors.Is(err, rdb.ErrDamaged) {
		return Error("ERR Bad data format")
	}
	return err
}
