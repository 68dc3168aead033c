package store

import "pmkv/logalloc"

// A Stage is a second set of the users' databases, which nobody sees until
// [Tx.Install] puts it in the place of the first. No record names its spaces
// before that, so after a crash they are garbage.
type Stage struct {
	store     *Store
	databases databaseMap
	scope     Scope
}

// NewStage returns empty databases. They must be closed before the store is.
// No replica could follow their installing, so the store must not be leading.
func (s *Store) NewStage() *Stage {
	return s.newStage(func(int) logalloc.Space { return s.spaces.newID() })
}

func (s *Store) newStage(idOf func(db int) logalloc.Space) *Stage {
	st := &Stage{store: s, scope: Scope{All: true, Grows: true, Upstream: s.Passive()}}
	for db := range Databases {
		st.databases[db] = s.addDatabase(idOf(db))
		st.databases[db].names = 1
	}
	return st
}

// Run runs a job in the stage's databases, which it must not flush or swap.
// The store's observer is not told.
func (st *Stage) Run(sh *Shard, job func(*Tx)) (Receipt, error) {
	return sh.Run(&st.scope, JobFunc(func(tx *Tx) {
		live := st.store.databases
		defer func() { st.store.databases = live }()
		st.store.databases = &st.databases
		job(tx)
		tx.journal.changes = tx.journal.changes[:0]
	}))
}

// Install replaces the users' databases with the stage's, in O(1). It needs
// [Scope.All].
func (tx *Tx) Install(st *Stage) {
	tx.needAll()
	next := st.databases
	next[SystemDB] = tx.store.databases[SystemDB]
	tx.setDatabases(&next)
	for db := range DB(Databases) {
		// Flushed tells of the keys that went, and Swapped of those that came.
		tx.journal.changes = append(tx.journal.changes, Change{DB: db, Cause: Flushed}, Change{DB: db, Cause: Swapped})
	}
}

// Close discards the databases, unless they were installed.
func (st *Stage) Close() {
	_ = st.store.withNoReaders(func() error {
		for _, sp := range st.databases[:Databases] {
			if sp.names--; sp.names == 0 {
				st.store.drop(sp)
			}
		}
		return nil
	})
}
