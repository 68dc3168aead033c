package store

import "pmkv/logalloc"

// Get looks a key up in the selected database. A key whose time has passed is
// deleted in the log first, so that a clock set back cannot revive it.
func (tx *Tx) Get(key []byte) Object {
	return Object{tx.live(tx.keySlot(new(slot), key)).record, tx.db}
}

// Prefetch starts to load the index's entry for a key of a database, for a job
// with [Scope.All] that is about to look up many.
func (tx *Tx) Prefetch(db DB, key []byte) {
	hash := tx.store.keys.Hash(key)
	tx.store.databases[db].tableFor(hash).prefetch(hash)
}

// live makes a key's slot what a reader may see, and returns it.
func (tx *Tx) live(at *slot) *slot {
	if at.addr != 0 && tx.hasExpired(at.record) {
		tx.expire(at)
	}
	tx.noteUse(at)
	tx.observe()
	return at
}

func (tx *Tx) noteUse(at *slot) {
	if tx.perUse != 0 && at.addr != 0 {
		at.table.countUse(at.hash, tx.perUse)
	}
}

func (tx *Tx) hasExpired(r logalloc.Record) bool {
	at := r.ExpiresAt()
	return at != Never && at < tx.now && !tx.upstream
}

func (tx *Tx) expire(at *slot) {
	if !tx.MayWrite() {
		at.version = version{} // deleting it is up to the primary
		return
	}
	// Even in a job that grows the store, this does not.
	defer func(priority logalloc.Priority) { tx.priority = priority }(tx.priority)
	tx.priority = logalloc.Shrinking
	tx.removeKey(at, Expired)
	tx.store.janitor.expired.Add(1)
}

// Delete removes a key, of any size, in O(1), and reports whether it was there.
func (tx *Tx) Delete(key []byte) bool {
	at := tx.live(tx.keySlot(new(slot), key))
	if at.addr == 0 {
		return false
	}
	tx.removeKey(at, Deleted)
	return true
}

// SetExpiry changes when a key that exists expires.
func (tx *Tx) SetExpiry(o Object, expiresAt Millis) {
	defer tx.Select(tx.db)
	tx.Select(o.db)
	at := tx.keySlot(new(slot), o.Key())
	tx.putKey(at, o.record.Tag(), o.record.Value(), expiresAt)
}

// Move gives a key that exists another name or database, in O(1). It keeps its
// expiry, and replaces whatever was there.
func (tx *Tx) Move(o Object, db DB, key []byte) {
	if db == o.db && string(key) == string(o.Key()) {
		return
	}
	defer tx.Select(tx.db)
	tx.Select(db)
	to := tx.keySlot(new(slot), key)
	tx.putKey(to, o.record.Tag(), o.record.Value(), o.ExpiresAt())
	tx.Select(o.db)
	from := tx.keySlot(new(slot), o.Key())
	tx.removeKey(from, Deleted)
}

// Copy writes a key that exists under another name or database, with its
// expiry, and replaces whatever was there.
func (tx *Tx) Copy(o Object, db DB, key []byte) {
	defer tx.Select(tx.db)
	tx.Select(db)
	to := tx.keySlot(new(slot), key)
	if o.Packed() {
		tx.putKey(to, o.record.Tag(), o.record.Value(), o.ExpiresAt())
		return
	}
	source, child := linkOf(o.record), tx.newChild(to, o.Type())
	tx.eachRecord(tx.store.spaces.get(source.space).only(), func(r logalloc.Record) bool {
		at := tx.slotIn(new(slot), child, r.Key())
		tx.putValue(at, None, tx.value(r), Never)
		return true
	})
	tx.putKeyLink(to, o.Type(), link{child.id, source.length}, o.ExpiresAt())
}

// Footprint returns about how many bytes a key that exists takes, in the log
// and in the indexes.
func (tx *Tx) Footprint(o Object) int64 {
	const indexEntry, recordOverhead = 12, 28
	bytes := int64(o.record.Size() + indexEntry)
	if !o.Packed() {
		t := tx.store.spaces.childOf(o.record).only()
		bytes += t.payload + int64(t.len())*recordOverhead + t.indexBytes()
	}
	return bytes
}

func (tx *Tx) putKey(at *slot, tag logalloc.Tag, value []byte, expiresAt Millis) {
	old := at.record
	tx.put(at, tag, value, expiresAt)
	tx.wroteKey(at, old)
}

func (tx *Tx) putKeyLink(at *slot, typ Type, to link, expiresAt Millis) {
	old := at.record
	tx.putLink(at, typ, to, expiresAt)
	tx.wroteKey(at, old)
}

// wroteKey notes that a key's slot, which held old, was written.
func (tx *Tx) wroteKey(at *slot, old logalloc.Record) {
	cause := Written
	if old == nil {
		cause = Created
	} else if tx.hasExpired(old) {
		tx.changed(at.record.Key(), Expired)
		tx.store.janitor.expired.Add(1)
		cause = Created
	}
	if cause == Created && tx.perUse != 0 {
		at.table.countUse(at.hash, perCreation)
	}
	tx.changed(at.record.Key(), cause)
}

func (tx *Tx) removeKey(at *slot, cause Cause) {
	key := at.record.Key()
	tx.remove(at)
	tx.changed(key, cause)
}
