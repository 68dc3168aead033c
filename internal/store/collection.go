package store

import "pmkv/logalloc"

// A Collection is the value of a key of any type but String: a map from fields
// to values. While small it is packed into the key's record. Once large it is
// a space with a record for each element, so that no change writes O(n).
//
// A Hash and a Set are unordered. A List and a Stream are ordered by field. A
// SortedSet is ordered by value, which is [ScoreSize] long, and then by field.
//
// A job holds one Collection for a key at a time, and calls [Collection.Save]
// after its last change. A visitor must not change the collection it visits.
// A nil Collection, like a nil map, is empty to Len, Get, ValueLen and visitors.
type Collection struct {
	tx        *Tx
	db        DB
	key       []byte
	typ       Type
	expiresAt Millis

	small packed
	large *space // nil while small

	changed bool
	linked  bool // the key's record names large
}

// Open returns the collection that an object holds.
func (tx *Tx) Open(o Object) *Collection {
	c := tx.newCollection(o.db, o.Key(), o.Type())
	c.expiresAt, c.linked = o.ExpiresAt(), !o.Packed()
	if c.linked {
		c.large = tx.childOf(o.record)
	} else {
		c.small.decode(o.record.Value())
	}
	return c
}

// Create returns an empty collection with no expiry, which at Save replaces
// whatever the key holds.
func (tx *Tx) Create(key []byte, typ Type) *Collection {
	c := tx.newCollection(tx.db, tx.scratch.keep(key), typ)
	c.changed = true
	return c
}

// CreateExpiring is [Tx.Create] with an expiry.
func (tx *Tx) CreateExpiring(key []byte, typ Type, expiresAt Millis) *Collection {
	c := tx.Create(key, typ)
	c.expiresAt = expiresAt
	return c
}

func (tx *Tx) newCollection(db DB, key []byte, typ Type) *Collection {
	c := tx.scratch.collection()
	*c = Collection{tx: tx, db: db, key: key, typ: typ, small: packed{order: orderOf(typ), entries: c.small.entries[:0]}}
	return c
}

// Packed reports whether the collection is small.
func (c *Collection) Packed() bool { return c.large == nil }

// Len returns the number of fields.
func (c *Collection) Len() int {
	switch {
	case c == nil:
		return 0
	case c.large != nil:
		return c.large.only().len()
	}
	return len(c.small.entries)
}

// Buffer returns an empty slice of the given capacity that lasts until the job
// ends, so that a field or a value can be built without allocating.
func (c *Collection) Buffer(capacity int) []byte { return c.tx.scratch.alloc(capacity)[:0] }

// Get returns a field's value.
func (c *Collection) Get(field []byte) (value []byte, found bool) {
	if c == nil {
		return nil, false
	}
	if c.large != nil {
		if at := c.tx.slotIn(new(slot), c.large, field); at.addr != 0 {
			return c.tx.value(at.record), true
		}
	} else if i := c.small.find(field); i >= 0 {
		return c.small.entries[i].value, true
	}
	return nil, false
}

// ValueLen returns the length of a field's value, without reading a long one.
func (c *Collection) ValueLen(field []byte) (length int, found bool) {
	if c == nil || c.large == nil {
		value, found := c.Get(field)
		return len(value), found
	}
	if at := c.tx.slotIn(new(slot), c.large, field); at.addr != 0 {
		return valueLen(at.record), true
	}
	return 0, false
}

// Put sets a field's value, and reports whether the field is new.
func (c *Collection) Put(field, value []byte) (added bool) { return c.put(field, value, true) }

// Insert is [Collection.Put], but leaves a field that is there as it is.
func (c *Collection) Insert(field, value []byte) (added bool) { return c.put(field, value, false) }

func (c *Collection) put(field, value []byte, overwrite bool) (added bool) {
	tx := c.tx
	if c.large == nil {
		i := c.small.find(field)
		entries, payload := len(c.small.entries)+1, c.small.payload+len(field)+len(value)
		if i >= 0 {
			if !overwrite {
				return false
			}
			entries, payload = entries-1, payload-len(field)-len(c.small.entries[i].value)
		}
		if entries <= maxPackedEntries(c.small.order) && payload <= tx.store.sizes.packed {
			c.small.put(i, entry{tx.scratch.keep(field), tx.scratch.keep(value)})
			c.changed = true
			return i < 0
		}
		c.unpack()
	}
	at := tx.slotIn(new(slot), c.large, field)
	if added = at.addr == 0; added || overwrite {
		tx.putValue(at, None, value, Never)
		c.changed = true
	}
	return added
}

// Delete removes a field, and reports whether it was there.
func (c *Collection) Delete(field []byte) (found bool) {
	if c.large != nil {
		at := c.tx.slotIn(new(slot), c.large, field)
		if found = at.addr != 0; found {
			c.tx.remove(at)
		}
	} else if i := c.small.find(field); i >= 0 {
		c.small.remove(span{i, i + 1})
		found = true
	}
	c.changed = c.changed || found
	return found
}

// Save finishes the changes. A collection with no fields deletes its key.
func (c *Collection) Save() {
	if !c.changed {
		return
	}
	tx := c.tx
	defer tx.Select(tx.db)
	tx.Select(c.db)
	c.changed = false
	// The gap between the two thresholds keeps a collection from flapping.
	if c.large != nil && c.Len() <= maxPackedEntries(c.small.order)/4 &&
		c.large.only().payload <= int64(tx.store.sizes.packed/2) {
		c.pack()
	}
	if c.linked {
		tx.changed(c.key, Written)
		return
	}
	switch at := tx.keySlot(new(slot), c.key); {
	case c.large != nil:
		tx.putKeyLink(at, c.typ, link{space: c.large.id}, c.expiresAt)
		c.linked = true
	case c.Len() > 0:
		tx.scratch.buffer = c.small.encode(tx.scratch.buffer[:0])
		tx.putKey(at, logalloc.Tag(c.typ), tx.scratch.buffer, c.expiresAt)
	case at.addr != 0:
		tx.removeKey(at, Deleted)
	}
}

func (c *Collection) unpack() {
	tx := c.tx
	defer tx.Select(tx.db)
	tx.Select(c.db)
	head := tx.keySlot(new(slot), c.key)
	c.large = tx.newChild(head, c.typ)
	for _, e := range c.small.entries {
		at := tx.slotIn(new(slot), c.large, e.field)
		tx.put(at, logalloc.Tag(None), e.value, Never)
	}
	c.small.entries, c.small.payload = c.small.entries[:0], 0
}

func (c *Collection) pack() {
	c.Each(func(field, value []byte) bool {
		c.small.put(-1, entry{field, value})
		return true
	})
	c.large, c.linked = nil, false
}
