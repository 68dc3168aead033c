package store

import (
	"bytes"
	"slices"

	"pmkv/index"
	"pmkv/logalloc"
)

// A step of a walk gathers this many addresses under a table's lock, or copies
// this many records or bytes under the janitor's, which no job waits for.
const (
	addrsPerStep       = 256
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

func abortOn(err error) {
	if err != nil {
		panic(abort{err})
	}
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

// oldRecords are a table's records at the snapshot's instant, each once.
type oldRecords struct {
	// addrs are in the order of their keys in a table that has only that
	// order, and otherwise in that of the log.
	addrs []logalloc.Addr
	// strays are those that such a table lost before the walk came to them, in
	// no order.
	strays []logalloc.Addr
}

func (sn *Snapshot) gatherChild(r logalloc.Record) oldRecords {
	sp := sn.store.spaces.childOf(r)
	if sp == nil { // only the snapshot's end lets the reaper have it
		panic(abort{ErrSnapshotOvertaken})
	}
	return sn.gather(sp.only())
}

// gather scans a table in steps. A record that is current throughout is found
// by the scan, and any other is noted before the last step ends.
func (sn *Snapshot) gather(t *table) oldRecords {
	var (
		scan     = tableScan{table: t}
		size     int
		replaced []logalloc.Addr
	)
	sn.withTable(t, func() { size = t.len() })
	scan.addrs = make([]logalloc.Addr, 0, size+size/16)
	for more := true; more; sn.pace() {
		sn.withTable(t, func() {
			if more = scan.step(); !more {
				replaced = sn.takeReplaced(t)
			}
		})
	}
	addrs := slices.DeleteFunc(scan.addrs, func(addr logalloc.Addr) bool { return !sn.isOld(addr) })
	if t.order != byKey {
		addrs = append(addrs, replaced...)
		sn.sort(addrs)
		return oldRecords{addrs: slices.Compact(addrs)}
	}
	sn.sort(replaced)
	scanned := make([]bool, len(replaced))
	for _, addr := range addrs {
		if i, found := slices.BinarySearch(replaced, addr); found {
			scanned[i] = true
		}
	}
	strays := replaced[:0]
	for i, addr := range replaced {
		if !scanned[i] {
			strays = append(strays, addr)
		}
	}
	return oldRecords{addrs, strays}
}

// sort is a radix sort from the top bit down, which unlike the library's can
// pause between steps.
func (sn *Snapshot) sort(addrs []logalloc.Addr) {
	const sortedAtOnce, splitAtOnce = 1 << 11, 1 << 14
	if len(addrs) <= sortedAtOnce {
		slices.Sort(addrs)
		sn.pace()
		return
	}
	least, greatest := slices.Min(addrs), slices.Max(addrs)
	if least == greatest {
		return
	}
	middle, below := least+(greatest-least)/2, 0
	for i, addr := range addrs {
		addrs[i], addrs[below] = addrs[below], addr
		if addr <= middle {
			below++
		}
		if i%splitAtOnce == 0 {
			sn.pace()
		}
	}
	sn.sort(addrs[:below])
	sn.sort(addrs[below:])
}

// A tableScan gathers the addresses of a table that changes between its steps.
type tableScan struct {
	gatherer
	table  *table
	cursor index.Cursor
	next   []byte // in a table ordered by key, the least that may follow
}

func (s *tableScan) step() (more bool) {
	t, end := s.table, len(s.addrs)+addrsPerStep
	if t.order != byKey {
		for more = true; more && len(s.addrs) < end; more = s.cursor != 0 {
			s.cursor = s.scan(t, s.cursor)
		}
		return more
	}
	if rank := t.sorted.Rank(s.next); rank < t.len() {
		t.sorted.Ascend(rank, func(key []byte, addr uint64) bool {
			s.addrs = append(s.addrs, logalloc.Addr(addr))
			if more = len(s.addrs) == end; more {
				s.next = append(append(s.next[:0], key...), 0)
			}
			return !more
		})
	}
	return more
}

func (sn *Snapshot) withTable(t *table, use func()) {
	var lock roamingLock
	defer lock.release()
	lock.guard(t)
	abortOn(sn.ended)
	use()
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
