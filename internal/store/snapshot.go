package store

import (
	"errors"
	"slices"
	"sync"

	"pmkv/logalloc"
)

var (
	// ErrSnapshotOvertaken ends a snapshot that stood between a write and the
	// room that it needed.
	ErrSnapshotOvertaken = errors.New("the snapshot was given up, as the store had no room for both it and new writes")

	errSnapshotClosed = errors.New("the snapshot is closed")
)

// A Snapshot is the store as it was at one instant. It copies no data, and
// stops no job.
//
// At that instant every open segment is sealed, so the snapshot's records are
// those of older segments that were current then. Until it is closed, the
// cleaner leaves those segments alone and the reaper leaves the spaces that
// existed, and a job that replaces such a record notes its address. A table's
// old contents are then the old addresses that it still has, and those noted.
//
// One goroutine at a time reads it, needing no [Shard], and reads each database
// at most once.
type Snapshot struct {
	// Pace, unless nil, is called between the small steps of a walk, with no
	// lock held. Its error ends the walk.
	Pace func() error

	store     *Store
	now       Millis
	receipt   Receipt
	horizon   logalloc.Generation
	old       []bool // by the segment's place on the device
	lastSpace logalloc.Space
	databases databaseMap
	counts    [Databases + 1]Count
	buffers   [][]byte // the reader's, to reuse

	// ended is set under the janitor's lock and all the partitions'.
	ended error

	mu      sync.Mutex // guards the rest; no lock is taken under it
	changes map[*table]*tableChanges
	dropped []*space // kept from the reaper
}

// tableChanges are the old records that a table has lost, until it is read.
type tableChanges struct {
	replaced []logalloc.Addr
	read     bool
}

// Snapshot takes a snapshot, which must be closed before the store is. Unless
// nil, atInstant is called with every lock held. A job must not call Snapshot.
func (s *Store) Snapshot(atInstant func()) *Snapshot {
	sn := &Snapshot{store: s, changes: map[*table]*tableChanges{}}
	s.janitor.mu.Lock()
	defer s.janitor.mu.Unlock()
	_ = s.withNoReaders(func() error {
		sn.now, sn.horizon = s.options.Clock(), s.log.SealAll()
		for i := range s.partitions {
			sn.receipt = max(sn.receipt, Receipt(s.partitions[i].lastCommit))
		}
		sn.databases, sn.lastSpace = *s.databases, logalloc.Space(s.spaces.lastID.Load())
		tx := Tx{store: s, now: sn.now, holdsAll: true}
		for db := range sn.counts {
			sn.counts[db] = tx.countIn(DB(db))
		}
		for _, info := range s.log.Segments(nil) { // in the order of their places
			place := int(info.Offset) / s.log.SegmentSize()
			sn.old = append(append(sn.old, make([]bool, place-len(sn.old))...), true)
		}
		s.snapshots = append(s.snapshots, sn)
		if atInstant != nil {
			atInstant()
		}
		return nil
	})
	s.spareSnapshots()
	return sn
}

// Time returns the snapshot's instant.
func (sn *Snapshot) Time() Millis { return sn.now }

// Receipt covers every write that the snapshot shows.
func (sn *Snapshot) Receipt() Receipt { return sn.receipt }

// Count sums up a database.
func (sn *Snapshot) Count(db DB) Count { return sn.counts[db] }

// Close lets the store reuse what the snapshot held. It may be called again.
func (sn *Snapshot) Close() {
	sn.store.janitor.mu.Lock()
	defer sn.store.janitor.mu.Unlock()
	sn.end(errSnapshotClosed)
}

// end runs under the janitor's lock.
func (sn *Snapshot) end(cause error) {
	if sn.ended != nil {
		return
	}
	s := sn.store
	_ = s.withNoReaders(func() error {
		sn.ended, sn.changes = cause, nil
		s.snapshots = slices.DeleteFunc(s.snapshots, func(other *Snapshot) bool { return other == sn })
		return nil
	})
	for _, sp := range sn.dropped {
		s.reapUnlessSeen(sp)
	}
	sn.dropped = nil
	s.spareSnapshots()
}

// spareSnapshots bars the cleaner from the segments of the newest snapshot,
// which include those of the others.
func (s *Store) spareSnapshots() {
	var horizon logalloc.Generation
	for _, sn := range s.snapshots {
		horizon = sn.horizon
	}
	if err := s.janitor.cleaner.Spare(horizon); err != nil {
		_ = s.log.Fail(err) // the next job or walk reports it
	}
}

// overtakeSnapshots ends the snapshots of a full store, if that may make room
// for a write, and reports whether it did. It runs under the janitor's lock.
func (s *Store) overtakeSnapshots(priority logalloc.Priority) bool {
	// A store that is full of live data can still be backed up.
	helps := priority != logalloc.Growing || s.eviction() != NoEviction || s.indexOverflow() <= 0 && s.janitor.cleaner.SparesRoom()
	for _, sn := range s.snapshots {
		sn.mu.Lock()
		helps = helps || len(sn.dropped) > 0
		sn.mu.Unlock()
	}
	helps = helps && len(s.snapshots) > 0
	for helps && len(s.snapshots) > 0 {
		s.snapshots[0].end(ErrSnapshotOvertaken)
	}
	return helps
}

// reapUnlessSeen hands a dropped space to the reaper, or to a snapshot that may
// have yet to read it.
func (s *Store) reapUnlessSeen(sp *space) {
	for _, sn := range s.snapshots {
		if sp.id <= sn.lastSpace {
			sn.mu.Lock()
			sn.dropped = append(sn.dropped, sp)
			sn.mu.Unlock()
			return
		}
	}
	s.janitor.reaper.enqueue(sp)
}

// isOld reports whether an address lies in one of the snapshot's segments. It
// may be a stale one, from a dropped space.
func (sn *Snapshot) isOld(addr logalloc.Addr) bool {
	place := int(addr.Offset()) / sn.store.log.SegmentSize()
	return place < len(sn.old) && sn.old[place]
}

// note keeps the addresses of the old records that a job has replaced, while
// the job still has its locks.
func (sn *Snapshot) note(writes []write) {
	sn.mu.Lock()
	defer sn.mu.Unlock()
	for i := range writes {
		if w := &writes[i]; w.old.addr != 0 && sn.isOld(w.old.addr) {
			if c := sn.changesOf(w.table); !c.read {
				c.replaced = append(c.replaced, w.old.addr)
			}
		}
	}
}

func (sn *Snapshot) changesOf(t *table) *tableChanges {
	c := sn.changes[t]
	if c == nil {
		c = &tableChanges{}
		sn.changes[t] = c
	}
	return c
}

// takeReplaced returns what was noted of a table, and stops the noting. The
// caller holds the table's lock.
func (sn *Snapshot) takeReplaced(t *table) []logalloc.Addr {
	sn.mu.Lock()
	defer sn.mu.Unlock()
	c := sn.changesOf(t)
	if c.read {
		panic("store: a snapshot's table was read twice")
	}
	replaced := c.replaced
	*c = tableChanges{read: true}
	return replaced
}
