package store

import (
	"errors"
	"slices"

	"pmkv/index"
	"pmkv/logalloc"
)

// ErrDiverged is returned for a commit that does not follow from the store's.
var ErrDiverged = errors.New("the replica cannot go on from where it is")

// Apply makes a primary's next commit part of a store that has called
// [Store.StopLeading]. It is one job, so it is whole or absent, like its position.
func (s *Store) Apply(at Position, changes []byte) (Receipt, error) {
	return s.RunAside(&Scope{All: true, Upstream: true}, func(tx *Tx) {
		next := s.standing
		if next.Leading || next.Offset == 0 || at.Offset != next.Offset+1 {
			tx.Abort(ErrDiverged)
		}
		if at.History != next.Position().History {
			next.SpaceFloor = next.LastSpace
			s.spaces.reserve(next.LastSpace + spaceGap) // as the primary did
		}
		next.Advance(at)
		(&applier{tx: tx, shift: next.Shift, floor: next.SpaceFloor}).apply(changes)
		tx.SetBookmark(nil)
		tx.setStanding(next)
	})
}

// An applier takes the steps of a primary, in a job that has every lock.
type applier struct {
	tx           *Tx
	shift, floor logalloc.Space
	last         *space
}

// applyWindow is how many steps have their cache misses overlapped.
const applyWindow = 32

func (a *applier) apply(changes []byte) {
	var window [applyWindow]step
	for reader := (stepReader{rest: changes}); len(reader.rest) > 0; {
		n := 0
		for ; n < len(window) && len(reader.rest) > 0; n++ {
			reader.next(&window[n])
		}
		a.prefetch(window[:n])
		for i := range n {
			a.take(&window[i])
		}
	}
}

func (a *applier) prefetch(window []step) {
	var (
		tx     = a.tx
		tables [applyWindow]*table
		hashes [applyWindow]index.Hash
	)
	for i := range window {
		if s := &window[i]; s.kind <= removeStep {
			if sp := a.find(s.space); sp != nil && sp.tables[0].order != byKey {
				hashes[i] = tx.store.keys.Hash(s.key)
				tables[i] = sp.tableFor(hashes[i])
				tables[i].prefetch(hashes[i])
			}
		}
	}
	start := len(tx.scratch.addrs)
	for i, t := range tables {
		if t != nil {
			tx.gatherGuess(t, hashes[i], window[i].key)
		}
	}
	tx.bringGatheredClose(start)
}

func (a *applier) take(s *step) {
	tx := a.tx
	switch {
	case s.kind == changeStep:
		a.check(s.space <= logalloc.Space(SystemDB) && Cause(s.detail) <= Swapped)
		change := Change{DB: DB(s.space), Cause: Cause(s.detail)}
		if !change.CoversDatabase() {
			change.Key = s.key
		}
		tx.journal.changes = append(tx.journal.changes, change)
	case s.kind == createStep:
		a.check(slices.Contains([]order{unordered, byKey, byValue}, order(s.detail)))
		// Its true owner is settled with the record that names it.
		tx.adopt(tx.store.addChild(a.claim(s.space), order(s.detail), &tx.store.databases[SystemDB].tables[0]))
	case s.kind == removeStep:
		at := tx.slotIn(new(slot), a.known(s.space), s.key)
		a.check(at.addr != 0)
		tx.remove(at)
	case isDatabaseMap(s.space, s.key):
		a.setDatabases(s.value)
	case logalloc.Tag(s.detail)&tagLinked != 0:
		a.check(len(s.value) == linkSize)
		to := decodeLink(s.value)
		child := a.known(to.space)
		a.check(!child.isDatabase() && to.space != s.space)
		to.space = child.id
		tx.putLink(tx.slotIn(new(slot), a.known(s.space), s.key), Type(logalloc.Tag(s.detail)&tagTypeMask), to, s.expiresAt)
	default:
		tx.put(tx.slotIn(new(slot), a.known(s.space), s.key), logalloc.Tag(s.detail), s.value, s.expiresAt)
	}
}

func (a *applier) setDatabases(ids []byte) {
	a.check(len(ids) == 8*Databases)
	next := *a.tx.store.databases
	for db := range Databases {
		id := logalloc.Space(le.Uint64(ids[8*db:]))
		if next[db] = a.find(id); next[db] == nil {
			next[db] = a.tx.adopt(a.tx.store.addDatabase(a.claim(id)))
		}
		a.check(next[db].isDatabase() && id != systemSpace && !slices.Contains(next[:db], next[db]))
	}
	a.tx.setDatabases(&next)
}

// find returns the live space that has an id in the history, or nil.
func (a *applier) find(id logalloc.Space) *space {
	if id != systemSpace {
		id += a.shift
	}
	if a.last == nil || a.last.id != id {
		if a.last = a.tx.store.spaces.get(id); a.last != nil && a.last.isDropped() {
			a.last = nil
		}
	}
	return a.last
}

func (a *applier) known(id logalloc.Space) *space {
	sp := a.find(id)
	a.check(sp != nil)
	return sp
}

// claim returns the store's id for a space that is new to the history.
func (a *applier) claim(id logalloc.Space) logalloc.Space {
	a.check(id > systemSpace && id < maxSpace-a.shift && id+a.shift > a.floor && a.find(id) == nil)
	a.tx.store.spaces.reserve(id + a.shift)
	return id + a.shift
}

func (a *applier) check(holds bool) {
	if !holds {
		a.tx.Abort(ErrDiverged)
	}
}
