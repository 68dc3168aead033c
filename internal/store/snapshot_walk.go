package store

import (
	"bytes"
	"slices"

	"pmkv/logalloc"
)

// A step of a walk copies this many records or bytes under the janitor's lock,
// which no job waits for.
const (
	recordsPerCopy     = 128
	recordBytesPerCopy = 128 << 10
)

// Each visits the keys of a database that had not expired, until visit returns
// an error. It first waits until all that the snapshot shows is durable.
func (sn *Snapshot) Each(db DB, visit func(*Entry) error) error {
	entry := &Entry{snapshot: sn}
	return sn.walk(db, func(r logalloc.Record) {
		if at := r.ExpiresAt(); at == Never || at >= sn.now {
			entry.Object = Object{r, db}
			abortOn(visit(entry))
		}
	})
}

// Records visits every record that was current, in every database, with one
// that names a space before the records of that space. A record lasts until
// visit returns.
func (sn *Snapshot) Records(visit func(logalloc.Record) error) (err error) {
	var descend func(logalloc.Record)
	descend = func(r logalloc.Record) {
		if abortOn(visit(r)); isLinked(r) {
			sn.read(sn.gatherChild(r), descend)
		}
	}
	for db := 0; db < len(sn.databases) && err == nil; db++ {
		err = sn.walk(DB(db), descend)
	}
	return err
}

func (sn *Snapshot) walk(db DB, visit func(logalloc.Record)) error {
	return sn.store.guarded(func() error {
		abortOn(sn.store.Await(sn.receipt))
		for i := range sn.databases[db].tables {
			sn.read(sn.gather(&sn.databases[db].tables[i]), visit)
		}
		return nil
	})
}

// An Entry is a key of a snapshot. It lasts until its visitor returns. Like a
// [Tx], it returns no errors but unwinds the walk.
type Entry struct {
	Object
	snapshot *Snapshot
	elements Elements
}

// String returns the bytes of a string.
func (e *Entry) String() []byte { return e.snapshot.value(e.record) }

// Elements returns the contents of any other type. Call it once.
func (e *Entry) Elements() *Elements {
	c := &e.elements
	*c = Elements{snapshot: e.snapshot, small: packed{entries: c.small.entries[:0]}}
	if e.Packed() {
		c.small.decode(e.record.Value())
	} else {
		c.large = e.snapshot.gatherChild(e.record)
	}
	return c
}

// Elements are what a [Collection] held.
type Elements struct {
	snapshot *Snapshot
	small    packed
	large    oldRecords
}

// Len returns the number of fields.
func (c *Elements) Len() int { return len(c.small.entries) + len(c.large.addrs) + len(c.large.strays) }

// Each visits every field until visit returns false, in order in a List or a
// Stream. The bytes last until visit returns.
func (c *Elements) Each(visit func(field, value []byte) bool) {
	more := true
	for _, e := range c.small.entries {
		more = more && visit(e.field, e.value)
	}
	c.snapshot.read(c.large, func(r logalloc.Record) { more = more && visit(r.Key(), c.snapshot.value(r)) })
}

func (sn *Snapshot) value(r logalloc.Record) []byte {
	if !isLinked(r) {
		return r.Value()
	}
	value := make([]byte, valueLen(r))
	var patches []logalloc.Record // which may come before their chunks
	sn.read(sn.gatherChild(r), func(part logalloc.Record) {
		if len(part.Key()) == patchKeySize {
			patches = append(patches, bytes.Clone(part))
		} else {
			copy(value[sn.store.chunkStart(part):], part.Value())
		}
	})
	for _, patch := range patches {
		applyPatch(value[sn.store.chunkStart(patch):], 0, patch.Value())
	}
	return value
}

func (sn *Snapshot) pace() {
	if sn.Pace != nil {
		abortOn(sn.Pace())
	}
}

// read visits copies of the records, with the strays put in their places.
func (sn *Snapshot) read(records oldRecords, visit func(logalloc.Record)) {
	if len(records.strays) == 0 {
		sn.readEach(records.addrs, visit)
		return
	}
	type stray struct {
		key  []byte
		addr logalloc.Addr
	}
	strays := make([]stray, 0, len(records.strays))
	sn.readEach(records.strays, func(r logalloc.Record) {
		strays = append(strays, stray{bytes.Clone(r.Key()), records.strays[len(strays)]})
	})
	slices.SortFunc(strays, func(a, b stray) int { return bytes.Compare(a.key, b.key) })
	left := make([]logalloc.Addr, len(strays))
	for i := range strays {
		left[i] = strays[i].addr
	}
	sn.readEach(records.addrs, func(r logalloc.Record) {
		before := 0
		for before < len(strays) && bytes.Compare(strays[before].key, r.Key()) < 0 {
			before++
		}
		sn.readEach(left[:before], visit)
		strays, left = strays[before:], left[before:]
		visit(r)
	})
	sn.readEach(left, visit)
}

// readEach may be called by its own visitor.
func (sn *Snapshot) readEach(addrs []logalloc.Addr, visit func(logalloc.Record)) {
	if len(addrs) == 0 {
		return
	}
	var buffer []byte
	if n := len(sn.buffers); n > 0 {
		buffer, sn.buffers = sn.buffers[n-1], sn.buffers[:n-1]
	}
	for ; len(addrs) > 0; sn.pace() {
		buffer = sn.copyRecords(buffer[:0], addrs[:min(len(addrs), recordsPerCopy)])
		for rest := logalloc.Record(buffer); len(rest) > 0; addrs = addrs[1:] {
			size := rest.Size()
			visit(rest[:size])
			rest = rest[size:]
		}
	}
	sn.buffers = append(sn.buffers, buffer)
}

// copyRecords appends at least the first of the records.
func (sn *Snapshot) copyRecords(dst []byte, addrs []logalloc.Addr) []byte {
	s := sn.store
	s.janitor.mu.Lock()
	defer s.janitor.mu.Unlock()
	abortOn(sn.ended)
	s.log.load(addrs)
	for i := 0; i < len(addrs) && len(dst) < recordBytesPerCopy; i++ {
		r := s.log.Record(addrs[i])
		dst = append(dst, r[:r.Size()]...)
	}
	if s.log.HasCold() { // what was read is in the cache, and Maintain cannot get in to trim it
		abortOn(s.balance())
	}
	return dst
}
