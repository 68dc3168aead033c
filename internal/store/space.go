package store

import (
	"sync"
	"sync/atomic"

	"pmkv/index"
	"pmkv/logalloc"
)

// A space is a set of keys with an id that is never used again: a database,
// the elements of a large collection, or the chunks of a long value. Its
// records are live while the database map or a live record names that id. So
// a space of any size is renamed or deleted by writing one record.
type space struct {
	id     logalloc.Space
	tables []table // one, but for a database

	// owner is the table whose record names the space, or nil for a database.
	// It changes under the locks of both the old table and the new one.
	owner atomic.Pointer[table]
	// previous and next are its neighbours among the owner's children.
	previous, next *space

	// names counts what names the space. It is settled at the end of each job.
	names int
	// droppedAt is the log's horizon when that came to zero, or else zero. A
	// dropped space is the janitor's alone.
	droppedAt atomic.Uint64
}

// minDatabaseTables keeps a database's tables small even with one partition.
// An index that passes a few million keys has to read them all once, which on
// a cold store is slow.
const minDatabaseTables = 16

// tableFor returns the table that holds a key.
func (sp *space) tableFor(hash index.Hash) *table {
	return &sp.tables[int(hash)&(len(sp.tables)-1)]
}

// only returns the table of a space that is not a database.
func (sp *space) only() *table { return &sp.tables[0] }

func (sp *space) isDatabase() bool { return len(sp.tables) > 1 }

func (sp *space) isDropped() bool { return sp.droppedAt.Load() != 0 }

// setOwner makes the space a child of a table.
func (sp *space) setOwner(t *table) {
	old := sp.owner.Load()
	if old == t {
		return
	}
	sp.leave(old)
	if sp.next = t.firstChild; sp.next != nil {
		sp.next.previous = sp
	}
	t.firstChild = sp
	sp.owner.Store(t)
}

// leave takes the space off its owner's list of children.
func (sp *space) leave(owner *table) {
	if sp.previous != nil {
		sp.previous.next = sp.next
	} else if owner != nil {
		owner.firstChild = sp.next
	}
	if sp.next != nil {
		sp.next.previous = sp.previous
	}
	sp.previous, sp.next = nil, nil
}

// guard returns the partition that guards a table: that of the key which owns
// it. Unless that partition is held, the answer may be out of date.
func (t *table) guard() *partition {
	for t.partition == nil {
		t = t.space.owner.Load()
	}
	return t.partition
}

func (sp *space) free() {
	for i := range sp.tables {
		sp.tables[i].free()
	}
}

// addDatabase registers an empty database.
func (s *Store) addDatabase(id logalloc.Space) *space {
	sp := &space{id: id, tables: make([]table, max(len(s.partitions), minDatabaseTables))}
	for i := range sp.tables {
		sp.tables[i].partition = &s.partitions[i%len(s.partitions)]
	}
	if s.options.OrderedKeys {
		return s.addSpace(sp, alsoByKey)
	}
	return s.addSpace(sp, unordered)
}

// addChild registers the empty space of a value, for a key of a table.
func (s *Store) addChild(id logalloc.Space, order order, owner *table) *space {
	child := &struct {
		space
		table [1]table
	}{}
	child.id, child.tables = id, child.table[:]
	child.setOwner(owner)
	return s.addSpace(&child.space, order)
}

func (s *Store) addSpace(sp *space, order order) *space {
	for i := range sp.tables {
		t := &sp.tables[i]
		if t.space, t.order, t.account = sp, order, &s.budget.indexBytes; order != byKey {
			t.hashed = s.options.NewIndex(s.keys)
		}
	}
	s.spaces.add(sp)
	return sp
}

func orderOf(typ Type) order {
	switch typ {
	case List, Stream:
		return byKey
	case SortedSet:
		return byValue
	default:
		return unordered
	}
}

// drop hands a space that nothing names to the reaper.
func (s *Store) drop(sp *space) {
	sp.droppedAt.Store(uint64(s.log.Horizon()))
	s.reapUnlessSeen(sp)
}

// registry finds spaces by id, dropped ones too until they are reaped.
type registry struct {
	byID   sync.Map
	count  atomic.Int64
	lastID atomic.Uint64
}

func (r *registry) newID() logalloc.Space { return logalloc.Space(r.lastID.Add(1)) }

// maxSpace is the first id that a record has no room for.
const maxSpace logalloc.Space = 1 << 48

// reserve keeps newID above an id. Nothing may call that meanwhile.
func (r *registry) reserve(id logalloc.Space) { r.lastID.Store(max(r.lastID.Load(), uint64(id))) }

func (r *registry) add(sp *space) {
	r.byID.Store(sp.id, sp)
	r.count.Add(1)
}

func (r *registry) remove(sp *space) {
	r.byID.CompareAndDelete(sp.id, sp) // a replica that runs a job again gives out its ids again
	r.count.Add(-1)
}

// get returns nil for a space that is gone.
func (r *registry) get(id logalloc.Space) *space {
	found, _ := r.byID.Load(id)
	sp, _ := found.(*space)
	return sp
}

// childOf returns the space that a linked record names.
func (r *registry) childOf(record logalloc.Record) *space { return r.get(linkOf(record).space) }

func (r *registry) each(visit func(*space)) {
	for _, sp := range r.byID.Range {
		visit(sp.(*space))
	}
}
