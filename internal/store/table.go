package store

import (
	"sync/atomic"

	"pmkv/art"
	"pmkv/index"
	"pmkv/internal/frequency"
	"pmkv/logalloc"
)

// keyReader shows the indexes the keys, which only the log holds.
type keyReader struct {
	log    *cachedLog
	hasher index.Hasher
}

func (k *keyReader) Key(ref index.Ref) []byte   { return k.log.Record(logalloc.Addr(ref)).Key() }
func (k *keyReader) Hash(key []byte) index.Hash { return k.hasher.Hash(key) }

func (k *keyReader) Load(refs []index.Ref) {
	if k.log.HasCold() {
		addrs := make([]logalloc.Addr, len(refs))
		for i, ref := range refs {
			addrs[i] = logalloc.Addr(ref)
		}
		k.log.load(addrs)
	}
}

// An order is what a table keeps sorted. The numbers are shipped to replicas.
type order uint8

const (
	unordered order = iota
	byKey           // the tree maps keys to addresses, and there is no hash index
	alsoByKey       // the tree holds the keys, beside the hash index
	byValue         // the tree holds each value followed by its key, beside the hash index
)

// A table is the index of a space, or of a share of a database: which record is
// the current one for each key.
type table struct {
	space      *space
	partition  *partition // in a database
	firstChild *space     // of the spaces that its records name

	order  order
	hashed index.Index
	sorted art.Tree
	uses   *frequency.Sketch // of a database's keys, once a policy has asked for it

	account  *atomic.Int64 // of all tables' memory
	reported int64

	payload  int64 // bytes of keys and values
	expiring int
	// expirySeconds sums the expiries. It may wrap; the mean time to live is
	// worked out modulo 2^64 too.
	expirySeconds uint64
}

// A version is a record and its address. The zero version is no record.
type version struct {
	addr   logalloc.Addr
	record logalloc.Record
}

// find returns the address of a key's current record, or zero.
func (t *table) find(hash index.Hash, key []byte) logalloc.Addr {
	if t.order == byKey {
		addr, _ := t.sorted.Get(key)
		return logalloc.Addr(addr)
	}
	return logalloc.Addr(t.hashed.Get(hash, key))
}

// guess is find without reading a key, so it may be another key's record.
func (t *table) guess(hash index.Hash, key []byte) logalloc.Addr {
	if t.order == byKey {
		return t.find(hash, key)
	}
	return logalloc.Addr(t.hashed.Guess(hash))
}

// points reports whether a key's current record is the one at addr.
func (t *table) points(hash index.Hash, key []byte, addr logalloc.Addr) bool {
	if t.order == byKey {
		return t.find(hash, key) == addr
	}
	return t.hashed.Replace(hash, key, index.Ref(addr), index.Ref(addr))
}

// repoint changes only where a key's record is.
func (t *table) repoint(hash index.Hash, key []byte, from, to logalloc.Addr) {
	switch {
	case t.order == byKey && to == 0:
		t.sorted.Delete(key)
	case t.order == byKey:
		t.sorted.Put(key, uint64(to))
	case from == 0:
		t.hashed.Insert(hash, key, index.Ref(to))
	case to == 0:
		t.hashed.Remove(hash, key, index.Ref(from))
	default:
		t.hashed.Replace(hash, key, index.Ref(from), index.Ref(to))
	}
}

// replace makes next the current version of a key, in place of current. Either
// may be none, and swapping them undoes it.
func (t *table) replace(hash index.Hash, key []byte, current, next version) {
	t.repoint(hash, key, current.addr, next.addr)
	if current.addr != 0 {
		t.note(-1, key, current.record.Value(), valueLen(current.record), current.record.ExpiresAt(), next.addr == 0)
	}
	if next.addr != 0 {
		t.note(+1, key, next.record.Value(), valueLen(next.record), next.record.ExpiresAt(), current.addr == 0)
	}
}

// replaceByStub is replace for recovery.
func (t *table) replaceByStub(hash index.Hash, current version, next *stub) {
	t.repoint(hash, next.key, current.addr, next.addr)
	if current.addr != 0 {
		t.note(-1, next.key, current.record.Value(), valueLen(current.record), current.record.ExpiresAt(), false)
	}
	t.note(+1, next.key, next.short, int(next.valueLen), next.expiresAt, current.addr == 0)
}

func (t *table) removeStub(hash index.Hash, s *stub) {
	t.repoint(hash, s.key, s.addr, 0)
	t.note(-1, s.key, s.short, int(s.valueLen), s.expiresAt, true)
}

// note keeps the totals and the tree in step with a record that comes (+1) or
// goes (-1). withKey says that the key itself does.
func (t *table) note(sign int, key, value []byte, valueLen int, expiresAt Millis, withKey bool) {
	t.payload += int64(sign * (len(key) + valueLen))
	if expiresAt != Never {
		t.expiring += sign
		t.expirySeconds += uint64(Millis(sign) * (expiresAt / 1000))
	}
	if t.order == byValue {
		var buffer [128]byte
		t.sort(sign, append(append(buffer[:0], value...), key...))
	} else if t.order == alsoByKey && withKey {
		t.sort(sign, key)
	}
	if withKey {
		if t.uses != nil {
			t.uses.Fit(t.len())
		}
		t.reportSize()
	}
}

func (t *table) sort(sign int, sortKey []byte) {
	if sign > 0 {
		t.sorted.Put(sortKey, 0)
	} else {
		t.sorted.Delete(sortKey)
	}
}

// reportSize tells the store of the table's memory in steps, as all shards
// share the account.
func (t *table) reportSize() {
	if change := t.indexBytes() - t.reported; max(change, -change) > t.reported/16 {
		t.account.Add(change)
		t.reported += change
	}
}

func (t *table) reserve(records int) {
	if t.order != byKey && records > 0 {
		t.hashed.Reserve(records)
		t.reportSize()
	}
}

// free may be called more than once.
func (t *table) free() {
	if t.sorted.Free(); t.hashed != nil {
		t.hashed.Free()
	}
	if t.uses != nil {
		t.uses.Free()
	}
	t.account.Add(-t.reported)
	t.hashed, t.reported = nil, 0
}

func (t *table) len() int {
	if t.order == byKey {
		return t.sorted.Len()
	}
	return t.hashed.Len()
}

func (t *table) indexBytes() int64 {
	bytes := t.sorted.Bytes()
	if t.order != byKey {
		bytes += t.hashed.Bytes()
	}
	if t.uses != nil {
		bytes += t.uses.Bytes()
	}
	return bytes
}

func (t *table) prefetch(hash index.Hash) {
	if t.order != byKey {
		t.hashed.Prefetch(hash)
	}
	if t.uses != nil {
		t.uses.Prefetch(hash)
	}
}

// A gatherer collects addresses from a scan, to be used once the scan has
// returned and the index may change again. It nests: each user appends, and
// truncates to where it began.
type gatherer struct {
	addrs []logalloc.Addr
	add   func(index.Ref)
}

// scan appends the next few addresses of a hashed table.
func (g *gatherer) scan(t *table, cursor index.Cursor) index.Cursor {
	if g.add == nil {
		g.add = func(ref index.Ref) { g.addrs = append(g.addrs, logalloc.Addr(ref)) }
	}
	return t.hashed.Scan(cursor, g.add)
}
