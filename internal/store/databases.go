package store

import (
	"math/rand/v2"
	"slices"

	"pmkv/index"
	"pmkv/logalloc"
)

// A DB is the number of a database.
type DB uint8

const (
	// Databases is how many databases users have.
	Databases = 16
	// SystemDB holds the server's own keys. It is never flushed or swapped,
	// and its keys that start with a zero byte are the store's.
	SystemDB DB = Databases
)

// A databaseMap says which space each database is. It is stored as a string
// of little-endian ids in the system database, so flushing or swapping
// databases writes one record. Until that exists, database n is space n+2.
type databaseMap [Databases + 1]*space

// find returns the database that a space is, if it is one.
func (m *databaseMap) find(id logalloc.Space) (DB, bool) {
	db := slices.IndexFunc(m[:], func(sp *space) bool { return sp.id == id })
	return DB(db), db >= 0
}

const (
	systemSpace        logalloc.Space = 1
	firstDatabaseSpace logalloc.Space = 2
)

var databaseMapKey = []byte("\x00databases")

// Flush empties a database in O(1). It needs [Scope.All].
func (tx *Tx) Flush(db DB) {
	if tx.countIn(db).Keys > 0 {
		next := *tx.store.databases
		next[db] = tx.adopt(tx.store.addDatabase(tx.store.spaces.newID()))
		tx.setDatabases(&next)
	}
	tx.journal.changes = append(tx.journal.changes, Change{DB: db, Cause: Flushed})
}

// Swap exchanges two databases in O(1). It needs [Scope.All].
func (tx *Tx) Swap(a, b DB) {
	tx.needAll()
	next := *tx.store.databases
	next[a], next[b] = next[b], next[a]
	tx.setDatabases(&next)
	tx.journal.changes = append(tx.journal.changes, Change{DB: a, Cause: Swapped}, Change{DB: b, Cause: Swapped})
}

func (tx *Tx) setDatabases(next *databaseMap) {
	value := tx.scratch.alloc(8 * Databases)
	for db, sp := range next[:Databases] {
		le.PutUint64(value[8*db:], uint64(sp.id))
	}
	tx.put(tx.slotIn(new(slot), next[SystemDB], databaseMapKey), logalloc.Tag(String), value, Never)
	tx.journal.databases = append(tx.journal.databases, tx.store.databases)
	tx.store.databases = next
}

// loadDatabaseMap makes the users' databases, once the system's is replayed.
func (s *Store) loadDatabaseMap() error {
	stored := s.systemValue(databaseMapKey)
	for db := range Databases {
		id := firstDatabaseSpace + logalloc.Space(db)
		if stored != nil {
			id = logalloc.Space(le.Uint64(stored[8*db:]))
		}
		s.databases[db] = s.addDatabase(id)
	}
	return nil
}

// systemValue returns a short string of the system database, or nil.
func (s *Store) systemValue(key []byte) []byte {
	hash := s.keys.Hash(key)
	if addr := s.databases[SystemDB].tableFor(hash).find(hash, key); addr != 0 {
		return s.log.Record(addr).Value()
	}
	return nil
}

// putSystem writes one of the store's own keys, or deletes it if value is nil.
func (tx *Tx) putSystem(key, value []byte) {
	if at := tx.slotIn(new(slot), tx.store.databases[SystemDB], key); value != nil {
		tx.put(at, logalloc.Tag(String), value, Never)
	} else if at.addr != 0 {
		tx.remove(at)
	}
}

func (tx *Tx) needAll() {
	if !tx.holdsAll {
		panic("store: a job that did not lock everything used a whole database")
	}
	tx.observe()
}

// A Count sums up a database. Keys count until they are found expired.
type Count struct {
	Keys     int
	Expiring int
	MeanTTL  Millis // of the keys that expire, to the second
}

// Count sums up the selected database. It needs [Scope.All].
func (tx *Tx) Count() Count { return tx.countIn(tx.db) }

func (tx *Tx) countIn(db DB) (c Count) {
	tx.needAll()
	var expirySeconds uint64
	for i := range tx.store.databases[db].tables {
		t := &tx.store.databases[db].tables[i]
		c.Keys, c.Expiring, expirySeconds = c.Keys+t.len(), c.Expiring+t.expiring, expirySeconds+t.expirySeconds
	}
	if c.Expiring > 0 {
		ttlSeconds := Millis(expirySeconds - uint64(c.Expiring)*uint64(tx.now/1000))
		c.MeanTTL = max(0, ttlSeconds/Millis(c.Expiring)*1000)
	}
	return c
}

// Scan visits the next few keys of the selected database, perhaps none, and
// returns where to go on. A scan starts and ends at zero, and visits every key
// that was there throughout. It needs [Scope.All].
func (tx *Tx) Scan(cursor uint64, visit func(Object)) uint64 {
	tx.needAll()
	tables := tx.store.databases[tx.db].tables
	p, within := cursor>>index.CursorBits, cursor&(1<<index.CursorBits-1)
	if p >= uint64(len(tables)) {
		return 0
	}
	next := tx.scanRecords(&tables[p], index.Cursor(within), func(r logalloc.Record) bool {
		if tx.hasExpired(r) {
			tx.Get(r.Key())
		} else {
			visit(Object{r, tx.db})
		}
		return true
	})
	if next != 0 {
		return p<<index.CursorBits | uint64(next)
	}
	for p++; p < uint64(len(tables)); p++ {
		if tables[p].len() > 0 {
			return p << index.CursorBits
		}
	}
	return 0
}

// RandomKey returns a key of the selected database, or nil if it has none. It
// needs [Scope.All].
func (tx *Tx) RandomKey() []byte {
	for keys := tx.Count().Keys; keys > 0; keys-- {
		tables, n := tx.store.databases[tx.db].tables, rand.IntN(keys)
		for ; n >= tables[0].len(); tables = tables[1:] {
			n -= tables[0].len()
		}
		key := tx.log.Record(logalloc.Addr(tables[0].hashed.Random(rand.Uint64()))).Key()
		if tx.Get(key).Exists() {
			return key
		}
	}
	return nil
}
