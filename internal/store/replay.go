package store

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"pmkv/index"
	"pmkv/internal/parallel"
	"pmkv/logalloc"
)

// replay rebuilds the indexes from the checkpoint, if there is one, and the
// rest of the log. For each key, the record with the highest Seq is the current
// one, wherever it lies. The clock plays no part.
//
// Which spaces are live is known only from the current records of the spaces
// above them. So it takes a pass for each level: the system database, the
// users' databases, their collections and long strings, and long elements. A
// pass reads only the segments that may hold its spaces.
func (s *Store) replay() error {
	r := newReplayer(s)
	s.log.DiscardAll()
	s.databases = &databaseMap{SystemDB: s.addDatabase(systemSpace)}
	level, err := r.pass([]*space{s.databases[SystemDB]})
	if err == nil {
		err = s.guarded(s.loadDatabaseMap)
	}
	if err != nil {
		return err
	}
	for level = append(level, s.databases[:Databases]...); len(level) > 0 && err == nil; {
		level, err = r.pass(level)
	}
	s.spaces.lastID.Store(uint64(r.lastSpace))
	for i := range s.partitions {
		s.partitions[i].seq = r.lastSeq
	}
	return err
}

type replayer struct {
	store     *Store
	lastSeq   logalloc.Seq
	lastSpace logalloc.Space
	sizes     map[logalloc.Space]int64

	// The summarized segments come first, as their stubs are entered unchecked.
	segments []logalloc.SegmentInfo
	level    map[logalloc.Space]*space
	workers  []replayWorker
}

// Replay goes in rounds. First each worker reads a segment. Then each goes
// through all that they read, and enters the records of its own tables.
type replayWorker struct {
	cursor logalloc.Cursor
	buffer []byte
	read   []replayed

	window []*replayed
	guess  []logalloc.Addr
	// unsettled are the tombstones and links that were current when met.
	unsettled []replayed
}

type replayed struct {
	stub
	table  *table
	hash   index.Hash
	seq    logalloc.Seq // zero for a checkpoint's stub
	worker uint8
	dead   bool // a tombstone
}

const (
	maxReplayWorkers = 16
	// replayWindow is how many index misses, and cold reads, overlap.
	replayWindow = 64
)

func newReplayer(s *Store) *replayer {
	r := &replayer{store: s, segments: s.log.Segments(nil), sizes: map[logalloc.Space]int64{}}
	r.workers = make([]replayWorker, min(s.options.RecoveryWorkers, maxReplayWorkers))
	sortOldestFirst(r.segments)
	r.lastSeq, r.lastSpace = s.log.Highest()
	if c := s.groomer.checkpoint; c != nil {
		r.lastSeq, r.lastSpace = max(r.lastSeq, c.header.LastSeq), max(r.lastSpace, c.header.LastSpace)
		for _, size := range c.sizes {
			r.sizes[size.Space] = size.Records
		}
	}
	return r
}

// pass replays the records of some spaces, and returns the spaces they name.
func (r *replayer) pass(level []*space) ([]*space, error) {
	first, last := logalloc.Space(math.MaxUint64), logalloc.Space(0)
	r.level = make(map[logalloc.Space]*space, len(level))
	for _, sp := range level {
		r.level[sp.id], sp.names, first, last = sp, 1, min(first, sp.id), max(last, sp.id)
		for i := range sp.tables {
			sp.tables[i].reserve(int(r.sizes[sp.id]) / len(sp.tables))
		}
	}
	r.lastSpace = max(r.lastSpace, last)

	segments := slices.DeleteFunc(slices.Clone(r.segments), func(info logalloc.SegmentInfo) bool {
		if section, listed := r.store.groomer.checkpoint.sectionFor(info.Generation); info.Summarized && listed {
			return section.LastSpace < first || last < section.FirstSpace
		}
		return !info.Summarized && !info.Segment.MayHold(first, last)
	})
	done := 0
	for round := range slices.Chunk(segments, len(r.workers)) {
		if err := r.round(round); err != nil {
			return nil, err
		}
		done += len(round)
		r.store.options.Progress("indexing", float64(done)/float64(len(segments)))
	}
	return r.settle(), nil
}

func (r *replayer) round(segments []logalloc.SegmentInfo) error {
	s, readers := r.store, r.workers[:len(segments)]
	err := parallel.For(len(readers), len(readers), func(i int) error {
		return s.guarded(func() error { return r.read(&readers[i], segments[i]) })
	})
	if err == nil {
		err = parallel.For(len(r.workers), len(r.workers), func(i int) error {
			return s.guarded(func() error {
				r.enterAll(uint8(i), readers)
				return nil
			})
		})
	}
	for i := range readers {
		err = cmp.Or(err, readers[i].cursor.Close())
	}
	return errors.Join(err, s.balance())
}

// read picks out a segment's records of this level, which count as live until
// a later one turns up.
func (r *replayer) read(w *replayWorker, info logalloc.SegmentInfo) (err error) {
	s := r.store
	w.read = w.read[:0]
	var (
		id logalloc.Space
		sp *space
	)
	add := func(st *stub, seq logalloc.Seq, dead bool) {
		if st.space != id {
			id, sp = st.space, r.level[st.space]
		}
		if sp == nil {
			return
		}
		hash := s.keys.Hash(st.key)
		worker := uint8(uint32(int(id)+int(hash)&(len(sp.tables)-1)) % uint32(len(r.workers)))
		w.read = append(w.read, replayed{*st, sp.tableFor(hash), hash, seq, worker, dead})
		if !dead {
			s.log.Retain(st.addr, int(st.size))
		}
		if st.expiresAt != Never {
			s.log.ScheduleExpiry(st.addr, st.expiresAt)
		}
	}

	if !info.Summarized {
		w.cursor = s.log.Records(info.Segment)
		for addr, record := w.cursor.Next(); addr != 0; addr, record = w.cursor.Next() {
			st := stubOf(addr, record)
			add(&st, record.Seq(), record.Kind() == logalloc.Tombstone)
		}
		return w.cursor.Err()
	}
	section, listed := s.groomer.checkpoint.sectionFor(info.Generation)
	if !listed {
		return fmt.Errorf("%w: it lacks a segment", errBadCheckpoint)
	}
	if w.buffer, err = s.groomer.checkpoint.read(section, w.buffer); err != nil {
		return fmt.Errorf("%w: %w", errBadCheckpoint, err)
	}
	var st stub
	for b := w.buffer; len(b) > 0; add(&st, 0, false) {
		b = st.decode(b)
	}
	return nil
}

func (r *replayer) enterAll(worker uint8, readers []replayWorker) {
	w := &r.workers[worker]
	for i := range readers {
		for j := range readers[i].read {
			if next := &readers[i].read[j]; next.worker == worker {
				next.table.prefetch(next.hash)
				if w.window = append(w.window, next); len(w.window) == replayWindow {
					r.enterWindow(w)
				}
			}
		}
	}
	r.enterWindow(w)
}

// enterWindow enters records in their tables. Tombstones go in too for the
// time of the pass, to keep out the older values that come after them.
func (r *replayer) enterWindow(w *replayWorker) {
	log := r.store.log
	w.guess = w.guess[:0]
	for _, next := range w.window {
		if next.seq != 0 {
			if addr := next.table.guess(next.hash, next.key); addr != 0 {
				w.guess = append(w.guess, addr)
			}
		}
	}
	log.load(w.guess)

	for _, next := range w.window {
		var current version
		if next.seq != 0 {
			current.addr = next.table.find(next.hash, next.key)
		}
		if current.addr != 0 {
			// Of a record and the cleaner's copy of it, the first stays.
			if current.record = log.Peek(current.addr); current.record.Seq() >= next.seq {
				if !next.dead {
					log.Discard(next.addr, int(next.size))
				}
				continue
			}
			if current.record.Kind() == logalloc.Put {
				log.Discard(current.addr, current.record.Size())
			}
		}
		next.table.replaceByStub(next.hash, current, &next.stub)
		if next.dead || next.tag&tagLinked != 0 {
			kept := *next
			kept.key, kept.short = slices.Clone(next.key), slices.Clone(next.short)
			w.unsettled = append(w.unsettled, kept)
		}
	}
	w.window = w.window[:0]
}

// settle takes the tombstones out again, and makes the spaces that links name.
func (r *replayer) settle() (children []*space) {
	for i := range r.workers {
		for _, u := range r.workers[i].unsettled {
			switch {
			case !u.table.points(u.hash, u.key, u.addr):
			case u.dead:
				u.table.removeStub(u.hash, &u.stub)
			case r.store.spaces.get(decodeLink(u.short).space) == nil:
				children = append(children, r.store.addChild(decodeLink(u.short).space, orderOf(Type(u.tag&tagTypeMask)), u.table))
			}
		}
		r.workers[i].unsettled = nil
	}
	return children
}
