package command

import (
	"bytes"

	"pmkv/internal/config"
	"pmkv/internal/store"
)

func init() {
	removed := []KeySpec{keysBetween(1, -1, 1, KeyRM|KeyDelete)}
	probed := []KeySpec{keysBetween(1, -1, 1, KeyRO)}
	renamed := keyAt(1, KeyRW|KeyAccess|KeyDelete)
	register(GroupGeneric, []Command{{
		Name: "del", Arity: -2, Flags: Write, Keys: removed, Since: "1.0.0",
		Syntax: "key [key ...]", Summary: "Deletes keys.", Run: del,
		Difference: "Takes constant time for a key of any size, as UNLINK does.",
	}, {
		Name: "unlink", Arity: -2, Flags: Write | Fast, Keys: removed, Since: "4.0.0",
		Syntax: "key [key ...]", Summary: "Deletes keys, and frees their space later.", Run: del,
	}, {
		Name: "exists", Arity: -2, Flags: ReadOnly | Fast | onlyInspects, Keys: probed, Since: "1.0.0",
		Syntax: "key [key ...]", Summary: "Counts the keys that exist.", Run: exists,
	}, {
		Name: "touch", Arity: -2, Flags: ReadOnly | Fast, Keys: probed, Since: "3.2.1",
		Syntax: "key [key ...]", Summary: "Looks keys up, and counts those that exist.", Run: exists,
	}, {
		Name: "type", Arity: 2, Flags: ReadOnly | Fast | onlyInspects, Keys: firstKey(KeyRO), Since: "1.0.0",
		Syntax: "key", Summary: "Returns the type of a key's value.", Run: keyType,
	}, {
		Name: "rename", Arity: 3, Flags: Write, Keys: []KeySpec{renamed, keyAt(2, KeyOW|KeyUpdate)}, Since: "1.0.0",
		Syntax: "key newkey", Summary: "Renames a key, replacing any of the new name.", Run: rename,
	}, {
		Name: "renamenx", Arity: 3, Flags: Write | Fast, Keys: []KeySpec{renamed, keyAt(2, KeyOW|KeyInsert)}, Since: "1.0.0",
		Syntax: "key newkey", Summary: "Renames a key if the new name is free.", Run: renamenx,
	}, {
		Name: "move", Arity: 3, Flags: Write | Fast, Keys: firstKey(KeyRW | KeyAccess | KeyUpdate), Since: "1.0.0",
		Syntax: "key db", Summary: "Moves a key to another database, if its name is free there.", Run: moveKey,
	}, {
		Name: "copy", Arity: -3, Flags: Write | DenyOOM, Keys: []KeySpec{keyAt(1, keyRead), keyAt(2, KeyOW|KeyUpdate)}, Since: "6.2.0",
		Syntax: "source destination [DB destination-db] [REPLACE]", Summary: "Copies a key.", Run: copyKey,
	}})
}

const errSameObject Error = "ERR source and destination objects are the same"

func del(c *Context) error {
	deleted := 0
	for _, key := range c.Args[1:] {
		if c.deleteKey(key) {
			deleted++
		}
	}
	c.Reply.Int(deleted)
	return nil
}

// deleteKey deletes a key, with its notification, and reports whether it was there.
func (c *Context) deleteKey(key []byte) bool {
	deleted := c.Tx.Delete(key)
	if deleted {
		c.Notify(EventGeneric, "del", key)
	}
	return deleted
}

func exists(c *Context) error {
	found := 0
	for _, key := range c.Args[1:] {
		if c.Find(key).Exists() {
			found++
		}
	}
	c.Reply.Int(found)
	return nil
}

func keyType(c *Context) error {
	c.Reply.Status(c.Find(c.Args[1]).Type().String())
	return nil
}

func rename(c *Context) error {
	_, err := c.renameKey(true)
	c.Reply.OK()
	return err
}

func renamenx(c *Context) error {
	renamed, err := c.renameKey(false)
	c.Reply.Flag(renamed)
	return err
}

func (c *Context) renameKey(replace bool) (renamed bool, err error) {
	from, to := c.Args[1], c.Args[2]
	object := c.Tx.Get(from)
	if !object.Exists() {
		return false, errNoSuchKey
	}
	if bytes.Equal(from, to) || !c.claimKey(c.Tx.DB(), to, replace) {
		return false, nil
	}
	c.Tx.Move(object, c.Tx.DB(), to)
	c.Notify(EventGeneric, "rename_from", from)
	c.Notify(EventGeneric, "rename_to", to)
	return true, nil
}

func moveKey(c *Context) error {
	if c.inCluster() {
		return Error("ERR MOVE is not allowed in cluster mode")
	}
	db, err := c.Database(2)
	if err != nil {
		return err
	}
	if db == c.Tx.DB() {
		return errSameObject
	}
	key := c.Args[1]
	object := c.Tx.Get(key)
	moved := object.Exists() && c.claimKey(db, key, false)
	if moved {
		c.Tx.Move(object, db, key)
		c.Notify(EventGeneric, "move_from", key)
		c.NotifyIn(db, EventGeneric, "move_to", key)
	}
	c.Reply.Flag(moved)
	return nil
}

func copyKey(c *Context) (err error) {
	from, to, db, replace := c.Args[1], c.Args[2], c.Tx.DB(), false
	for i := 3; i < len(c.Args) && err == nil; i++ {
		switch {
		case c.Is(i, "replace"):
			replace = true
		case c.Is(i, "db") && i+1 < len(c.Args):
			i++
			db, err = c.Database(i)
		default:
			err = errSyntax
		}
	}
	if err != nil {
		return err
	}
	if db != 0 && c.inCluster() {
		return Error("ERR Copying to another database is not allowed in cluster mode")
	}
	if db == c.Tx.DB() && bytes.Equal(from, to) {
		return errSameObject
	}
	object := c.Tx.Get(from)
	copied := object.Exists() && c.claimKey(db, to, replace)
	if copied {
		c.Tx.Copy(object, db, to)
		c.NotifyIn(db, EventGeneric, "copy_to", to)
	}
	c.Reply.Flag(copied)
	return nil
}

// claimKey reports whether a key of some database may be written over.
func (c *Context) claimKey(db store.DB, key []byte, replace bool) bool {
	defer c.Tx.Select(c.Tx.DB())
	c.Tx.Select(db)
	taken := c.Tx.Get(key).Exists()
	if taken && replace {
		c.Notify(config.EventNew, "new", key) // to Redis the key is then a new one
	}
	return !taken || replace
}
