package store

import (
	"fmt"
	"runtime/debug"

	"pmkv/index"
	"pmkv/logalloc"
)

// A journal is what a job has done, so that it can be undone. Whatever cannot
// be undone, such as calling the old records garbage, waits until the job ends.
type journal struct {
	start    logalloc.Mark // the writer's, at the first write
	writes   []write
	changes  []Change
	created  []*space
	nameless []*space
	// databases holds each map that the job replaced.
	databases []*databaseMap
}

type write struct {
	table    *table
	hash     index.Hash
	old, new version
}

// A savepoint is a length of the journal. The zero one is the job's start.
type savepoint struct {
	writes, changes, databases int
	mark                       logalloc.Mark // if there are writes
}

// A Change is something that a job did to a key or a database.
type Change struct {
	DB    DB
	Key   []byte // nil for a whole database
	Cause Cause
}

// CoversDatabase reports whether the change is to every key of its database.
func (c Change) CoversDatabase() bool { return c.Cause == Flushed || c.Cause == Swapped }

// A Cause is the kind of a [Change]. The numbers are shipped to replicas.
type Cause uint8

// The causes of changes.
const (
	Written Cause = iota // a key that was there
	Created
	Deleted
	Expired
	Evicted
	Flushed
	Swapped // once for each of the two databases
)

// Changes visits what the job has changed so far, in order.
func (tx *Tx) Changes(visit func(Change)) {
	for _, change := range tx.journal.changes {
		visit(change)
	}
}

// changed notes a change. The key must last as long as the job.
func (tx *Tx) changed(key []byte, cause Cause) {
	tx.journal.changes = append(tx.journal.changes, Change{tx.db, key, cause})
}

// abort is the panic that unwinds a job.
type abort struct{ err error }

// Abort unwinds the job, or the innermost [Tx.Try], with an error.
func (tx *Tx) Abort(err error) { panic(abort{err}) }

// abortOn unwinds the job or the walk, unless err is nil.
func abortOn(err error) {
	if err != nil {
		panic(abort{err})
	}
}

// Try runs part of a job. If that is unwound, Try undoes only its writes and
// returns the error. A job that wants the store to clean and run it again
// passes [ErrFull] on to [Tx.Abort]. Collections opened inside end with it, and
// cold records are read with the locks held.
func (tx *Tx) Try(part func()) (err error) {
	j := &tx.journal
	at := savepoint{writes: len(j.writes), changes: len(j.changes), databases: len(j.databases)}
	if tx.pinned {
		tx.writer.Mark(&at.mark)
	}
	collections, gathered, returned := tx.scratch.open, len(tx.scratch.addrs), false
	waiter := tx.waiter
	tx.waiter = nil
	defer func() {
		if tx.waiter = waiter; !returned {
			err = tx.unwind(recover(), at)
		}
		tx.scratch.open, tx.scratch.addrs = collections, tx.scratch.addrs[:gathered]
	}()
	part()
	returned = true
	return nil
}

// unwind rolls back after a panic, and returns the error that it stands for.
func (tx *Tx) unwind(panicked any, to savepoint) error {
	err := tx.store.errorFrom(panicked)
	// A failed log takes no more commits, and the failure may have struck in
	// the middle of a change to an index.
	if tx.log.Err() == nil {
		tx.rollback(to)
	}
	return err
}

// errorFrom returns the error that a panic stands for, and passes a bug on.
func (s *Store) errorFrom(panicked any) error {
	switch p := panicked.(type) {
	case abort:
		return p.err
	case interface{ Addr() uintptr }:
		if s.options.Mapped {
			damage := logalloc.Damage{Reason: fmt.Sprintf("a memory error at address %#x of the mapping", p.Addr())}
			return s.log.Fail(&logalloc.DamageError{Found: []logalloc.Damage{damage}})
		}
	}
	panic(panicked)
}

// guarded runs a function that reads records outside a job.
func (s *Store) guarded(f func() error) (err error) {
	if s.options.Mapped {
		debug.SetPanicOnFault(true)
	}
	defer func() {
		if panicked := recover(); panicked != nil {
			err = s.errorFrom(panicked)
		}
	}()
	return f()
}

func (tx *Tx) rollback(to savepoint) {
	j := &tx.journal
	for i := len(j.writes) - 1; i >= to.writes; i-- {
		if w := j.writes[i]; w.new.addr != 0 {
			w.table.replace(w.hash, w.new.record.Key(), w.new, w.old)
		} else {
			w.table.replace(w.hash, w.old.record.Key(), w.new, w.old)
		}
	}
	if to.databases < len(j.databases) {
		tx.store.databases = j.databases[to.databases]
	}
	j.writes, j.changes, j.databases = j.writes[:to.writes], j.changes[:to.changes], j.databases[:to.databases]
	if tx.pinned {
		if to.writes == 0 {
			to.mark = j.start
		}
		tx.undoneBytes = max(tx.undoneBytes, tx.writer.Appended())
		tx.writer.Rollback(to.mark)
	}
}

// settle counts the records that the job replaced as garbage, and drops the
// spaces that nothing names any more.
func (tx *Tx) settle() {
	j, s := &tx.journal, tx.store
	if len(j.writes)+len(j.changes)+len(j.created) == 0 {
		return
	}
	for _, snapshot := range s.snapshots {
		snapshot.note(j.writes)
	}
	// New names count first, so that a rename never leaves a space with none.
	for i := range j.writes {
		if w := &j.writes[i]; w.new.addr != 0 && isLinked(w.new.record) {
			child := s.spaces.childOf(w.new.record)
			child.names++
			child.setOwner(w.table)
		}
	}
	for i := range j.writes {
		if old := &j.writes[i].old; old.addr != 0 {
			if isLinked(old.record) {
				j.unname(s.spaces.childOf(old.record))
			}
			tx.log.Discard(old.addr, old.record.Size())
		}
	}
	if len(j.databases) > 0 {
		for _, sp := range s.databases {
			sp.names++
		}
		j.unname(j.databases[0][:]...)
	}
	j.unname(j.created...)
	// Last, as the reaper may start on them at once.
	for _, sp := range j.nameless {
		s.drop(sp)
	}
	j.writes, j.changes = recycle(j.writes), recycle(j.changes)
	j.created, j.nameless, j.databases = nil, nil, nil
}

func (j *journal) unname(spaces ...*space) {
	for _, sp := range spaces {
		if sp.names--; sp.names == 0 {
			sp.leave(sp.owner.Load())
			j.nameless = append(j.nameless, sp)
		}
	}
}
