package store

import (
	"pmkv/index"
	"pmkv/internal/frequency"
	"pmkv/logalloc"
)

// A Tx is a running job's view of the store.
//
// Its methods return no errors. One that cannot go on unwinds the job with a
// panic, which [Shard.Run] or [Tx.Try] turns into an error after undoing the
// writes. They copy their arguments. The bytes that they return are read-only,
// and stay as they are until the job ends, whatever it writes meanwhile.
type Tx struct {
	store   *Store
	log     *cachedLog
	fetcher *fetcher
	writer  *logalloc.Writer
	now     Millis

	job      Job
	waiter   *Waiter
	db       DB
	priority logalloc.Priority
	perUse   frequency.Uses // what a lookup adds to a key's count
	locked   []*partition   // in order
	holds    partitionSet
	holdsAll bool
	upstream bool

	// pinned is set from the first write on.
	pinned bool
	seq    logalloc.Seq
	// seen is the last commit of the locked partitions. read and readOwn say
	// whether the job has looked at the store, and at its own writes.
	seen          logalloc.Commit
	read, readOwn bool

	journal     journal
	undoneBytes int   // the most that a rollback took back
	vacancies   int64 // taken in a full index

	scratch  scratch
	captured [2]captured
}

// Now returns the time, which stands still during a job.
func (tx *Tx) Now() Millis { return tx.now }

// Job returns the running job, or nil for the store's own.
func (tx *Tx) Job() Job {
	switch tx.job.(type) {
	case *expirer, *evictor:
		return nil
	}
	return tx.job
}

// DB returns the selected database.
func (tx *Tx) DB() DB { return tx.db }

// Select changes the database for the rest of the job.
func (tx *Tx) Select(db DB) { tx.db = db }

// SetGrows changes [Scope.Grows] for the rest of the job.
func (tx *Tx) SetGrows(grows bool) {
	tx.priority = logalloc.Shrinking
	if grows && !tx.upstream { // the primary has judged that already
		tx.priority = logalloc.Growing
	}
}

// Wrote reports whether the job has written anything so far.
func (tx *Tx) Wrote() bool { return len(tx.journal.writes) > 0 }

func (tx *Tx) begin(scope *Scope, job Job) {
	s := tx.store
	tx.job, tx.db, tx.waiter, tx.upstream = job, scope.DB, scope.Waiter, scope.Upstream
	tx.SetGrows(scope.Grows)
	tx.CountUses(!scope.Unnoticed)
	tx.seen, tx.read, tx.readOwn, tx.undoneBytes, tx.vacancies = 0, false, false, 0, 0

	tx.holdsAll = scope.All || len(s.partitions) == 1 && len(scope.Keys) > 0
	if tx.holdsAll {
		for i := range s.partitions {
			tx.lock(&s.partitions[i])
		}
		return
	}
	tx.holds = partitionSet{}
	for _, key := range scope.Keys {
		tx.holds.add(s.partitionOf(s.keys.Hash(key)))
	}
	for p := range tx.holds.all() {
		tx.lock(&s.partitions[p])
	}
}

func (tx *Tx) lock(p *partition) {
	p.mu.Lock()
	tx.locked = append(tx.locked, p)
	tx.seen = max(tx.seen, p.lastCommit)
}

// end makes the job's writes final and unlocks.
func (tx *Tx) end() Receipt {
	var wrote logalloc.Commit
	if len(tx.journal.changes) > 0 && tx.store.observer != nil {
		tx.store.observer(tx)
	}
	if tx.pinned {
		if c := tx.store.capture; c != nil && tx.Wrote() {
			c.record(tx)
		}
		wrote, tx.pinned = tx.writer.Unpin(), false
	}
	tx.settle()
	for _, p := range tx.locked {
		if wrote != 0 {
			p.seq, p.lastCommit = tx.seq, wrote
		}
		p.mu.Unlock()
	}
	tx.locked = tx.locked[:0]
	tx.scratch.reset()
	return tx.receipt(wrote)
}

// observe notes that the job's reply may depend on what the store holds.
func (tx *Tx) observe() {
	tx.read = true
	tx.readOwn = tx.readOwn || tx.pinned
}

// A slot is the place of a key in a table, and what it holds now.
type slot struct {
	table *table
	hash  index.Hash
	key   []byte
	version
}

// keySlot is slotIn for the selected database.
func (tx *Tx) keySlot(at *slot, key []byte) *slot {
	return tx.slotIn(at, tx.store.databases[tx.db], key)
}

// slotIn looks a key up in a space. It fills the caller's new slot and returns
// that, as copying one that was just filled would stall the processor.
func (tx *Tx) slotIn(at *slot, sp *space, key []byte) *slot {
	hash := tx.store.keys.Hash(key)
	t := sp.tableFor(hash)
	if !tx.holdsAll && t.partition != nil && !tx.holds.has(tx.store.partitionOf(hash)) {
		panic("store: a job touched a key outside its scope")
	}
	if tx.mayWait() {
		start := len(tx.scratch.addrs)
		tx.gatherGuess(t, hash, key)
		tx.bringGatheredClose(start)
	}
	at.table, at.hash, at.key = t, hash, key
	if at.addr = t.find(hash, key); at.addr != 0 {
		at.record = tx.log.Peek(at.addr)
	}
	return at
}

// put appends a record and makes it the slot's current one.
func (tx *Tx) put(at *slot, tag logalloc.Tag, value []byte, expiresAt Millis) {
	tx.checkKey(at.key)
	if at.addr == 0 && tx.priority == logalloc.Growing && !tx.admitKey() {
		tx.Abort(errIndexFull)
	}
	seq := tx.nextSeq()
	entry := &logalloc.Entry{Space: at.table.space.id, Seq: seq, Tag: tag, ExpiresAt: expiresAt, Key: at.key, Value: value}
	priority := tx.priority
	if priority == logalloc.Shrinking && at.isEnlargedBy(entry) {
		priority = logalloc.Reshaping
	}
	addr, err := tx.writer.Put(entry, priority)
	if err != nil {
		tx.priority = priority // which is what to make room for
		tx.Abort(err)
	}
	tx.replace(at, version{addr, tx.log.Log.Peek(addr)})
}

// isEnlargedBy lets the database map pass, as a flush has to write it.
func (at *slot) isEnlargedBy(e *logalloc.Entry) bool {
	if at.addr == 0 {
		return e.Space != systemSpace
	}
	return len(e.Value) > at.record.ValueLen() || e.ExpiresAt != Never && at.record.ExpiresAt() == Never
}

// putLink makes the slot name a child space.
func (tx *Tx) putLink(at *slot, typ Type, to link, expiresAt Millis) {
	tx.put(at, logalloc.Tag(typ)|tagLinked, to.encode(&tx.scratch.link), expiresAt)
}

// remove appends a tombstone for a slot that holds a record.
func (tx *Tx) remove(at *slot) {
	if _, err := tx.writer.Delete(at.table.space.id, tx.nextSeq(), at.key, tx.priority); err != nil {
		tx.Abort(err)
	}
	tx.replace(at, version{})
}

func (tx *Tx) replace(at *slot, next version) {
	at.table.replace(at.hash, at.key, at.version, next)
	tx.journal.writes = append(tx.journal.writes, write{})
	w := &tx.journal.writes[len(tx.journal.writes)-1]
	w.table, w.hash, w.old.addr, w.old.record, w.new = at.table, at.hash, at.addr, at.record, next
	at.version = next
}

func (tx *Tx) checkKey(key []byte) {
	if len(key) > tx.store.sizes.key {
		tx.Abort(ErrKeyTooLong)
	}
}

// nextSeq numbers a record. Taking the highest of the locked partitions', and
// giving it back to them all, keeps a collection's numbers rising when a
// rename takes it to another partition.
func (tx *Tx) nextSeq() logalloc.Seq {
	if !tx.pinned {
		if !tx.MayWrite() {
			tx.Abort(ErrPassive)
		}
		tx.writer.Pin()
		tx.pinned = true
		tx.writer.Mark(&tx.journal.start)
		for _, p := range tx.locked {
			tx.seq = max(tx.seq, p.seq)
		}
	}
	tx.seq++
	return tx.seq
}

// newChild makes a space for the value that a slot is about to name.
func (tx *Tx) newChild(at *slot, typ Type) *space {
	return tx.adopt(tx.store.addChild(tx.store.spaces.newID(), orderOf(typ), at.table))
}

// adopt has the job itself name a new space, until it ends.
func (tx *Tx) adopt(sp *space) *space {
	sp.names++
	tx.journal.created = append(tx.journal.created, sp)
	return sp
}
