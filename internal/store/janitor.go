package store

import (
	"cmp"
	"errors"
	"sync"
	"sync/atomic"

	"pmkv/gc"
	"pmkv/logalloc"
)

// The janitor is the background work that reads the log without a key's lock:
// cleaning, eviction, reaping and active expiry. One shard at a time does it,
// which is what keeps a segment from being retired under the others.
//
// Its lock comes before every other, so no job may take it.
type janitor struct {
	mu      sync.Mutex
	cleaner *gc.Cleaner
	reaper  reaper
	expirer expirer
	evictor evictor

	expired atomic.Int64
}

const (
	// A step handles this many records, and one more for each record that the
	// shard may have written, so that it never falls behind.
	recordsPerStep = 256
	minRecordSize  = 24
)

// Maintain does one small step of background work, unless another shard is at
// it and memory can wait, and reports whether more is waiting. Call it after
// each round of jobs, and with idle set when there are none: every
// [TickInterval], and again at once while there is more. A device's error is
// kept for [Store.Await] and [Store.Tick] to return.
func (sh *Shard) Maintain(idle bool) (more bool) {
	s, j := sh.store, &sh.store.janitor
	if sh.written > 0 {
		sh.appended.Add(int64(sh.written))
		sh.written, sh.owed = 0, sh.owed+sh.written
	}
	if !j.mu.TryLock() {
		// Memory is freed only under this lock, which the groomer can hog.
		if !s.log.cache.Overdue() {
			return false
		}
		j.mu.Lock()
	}
	defer j.mu.Unlock()
	if idle {
		sh.ReadClock()
	}
	written := sh.owed
	sh.owed = 0

	err := s.guarded(func() (err error) {
		more, err = j.step(sh, written, idle)
		return err
	})
	if err != nil && !errors.Is(err, ErrFull) {
		_ = s.log.Fail(err)
	}
	return more && err == nil
}

func (j *janitor) step(sh *Shard, written int, idle bool) (more bool, err error) {
	j.evictor.shard = sh
	records := recordsPerStep + written/minRecordSize
	reaping := j.reaper.step(sh.store, records)
	expiring, err := j.expirer.step(sh, records)
	if err == nil {
		err = j.cleaner.Step(written)
	}
	if idle && !reaping && err == nil {
		more, err = j.cleaner.Idle()
		// So far past the budget, it has been lowered.
		if s := sh.store; err == nil && s.eviction() != NoEviction && s.indexOverflow() > s.indexBytes()/2 {
			more, err = true, j.makeRoomInIndexes(s, false)
		}
	}
	return more || reaping || expiring, cmp.Or(sh.store.balance(), err)
}

// asJanitor makes room for a job, which has ended. An error but [ErrFull] fails the log.
func (sh *Shard) asJanitor(makeRoom func(*janitor, *Store) error) error {
	s, j := sh.store, &sh.store.janitor
	j.mu.Lock()
	defer j.mu.Unlock()
	j.evictor.shard = sh
	err := s.guarded(func() error { return makeRoom(j, s) })
	if err != nil && !errors.Is(err, ErrFull) {
		return s.log.Fail(err)
	}
	return err
}

// reapSome reports whether there were records of dropped spaces. They are not
// garbage, nor is their index free, until they are reaped.
func (j *janitor) reapSome(s *Store) bool {
	pending := j.reaper.pending()
	if pending {
		j.reaper.step(s, s.log.SegmentSize()/minRecordSize)
	}
	return pending
}

// makeRoomInLog cleans until a job that failed after filling so many segments
// can get further, or returns ErrFull.
func (j *janitor) makeRoomInLog(s *Store, segments int, priority logalloc.Priority) error {
	for {
		// Doubling keeps the attempts at a large job few.
		ok, err := j.cleaner.MakeRoom(2*segments+1, priority)
		if !ok && err == nil {
			ok, err = s.log.CanOpen(segments, priority)
		}
		if ok || err != nil {
			return err
		}
		if j.reapSome(s) || s.overtakeSnapshots(priority) {
			continue
		}
		if priority == logalloc.Shrinking {
			ok, err = s.log.Overdraw()
		}
		if !ok {
			return cmp.Or(err, ErrFull)
		}
		return err
	}
}

// makeRoomInIndexes gets rid of some keys, or returns ErrFull. As there are only
// so many, a job that can never fit is refused in the end.
func (j *janitor) makeRoomInIndexes(s *Store, again bool) error {
	freed := s.overtakeSnapshots(logalloc.Growing)
	for j.reapSome(s) {
		freed = freed || !again // else it is only what the last attempt left
	}
	if freed {
		return nil
	}
	// The first rounds may find every key too popular.
	const extraRounds = 20
	before := j.evictor.evicted.Load()
	for rounds := 2*len(s.log.Segments(nil)) + extraRounds; rounds > 0; rounds-- {
		if found, err := j.cleaner.Evict(); !found || err != nil {
			return cmp.Or(err, ErrFull)
		}
		if j.evictor.evicted.Load() > before {
			return nil
		}
	}
	return ErrFull
}
