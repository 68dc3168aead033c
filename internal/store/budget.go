package store

import (
	"errors"
	"fmt"
	"math"
	"sync/atomic"

	"pmkv/logalloc"
)

// budget shares the store's DRAM out. The indexes take what they need. The
// rest holds the images of the newest segments, and as reads of older ones
// call for it, up to three quarters of it go to the cache of hot records.
type budget struct {
	capacity   atomic.Int64 // zero for no limit
	maxMemory  atomic.Int64 // zero for no limit
	indexBytes atomic.Int64 // of the tables
	slack      atomic.Int64 // as of the last tick

	segments []logalloc.SegmentInfo // the janitor's, to reuse
	// stuckAt is the last commit at which no image could be evicted.
	stuckAt logalloc.Commit
}

// spaceHeapBytes is about what a space takes on the Go heap.
const spaceHeapBytes = 384

// SetCapacity changes [Options.Capacity]. A store already larger keeps its
// data and is full.
func (s *Store) SetCapacity(bytes int64) error {
	// One more segment pays for the superblock.
	segments := int64(logalloc.MinSegments + len(s.shards))
	if least := segments * int64(s.log.SegmentSize()); bytes != 0 && bytes < least {
		return fmt.Errorf("the capacity must be at least %d bytes: %d segments of %d, with %d shards",
			least, segments, s.log.SegmentSize(), len(s.shards))
	}
	s.budget.capacity.Store(bytes)
	s.applyCapacity()
	return nil
}

// applyCapacity lets a passive store pass its capacity by a quarter. It can
// neither refuse nor evict, and its garbage lies otherwise than its primary's.
func (s *Store) applyCapacity() {
	switch bytes := s.budget.capacity.Load(); {
	case bytes == 0:
		s.log.SetLimit(math.MaxInt64)
	case s.Passive():
		s.log.SetLimit(bytes + min(bytes/4, math.MaxInt64-bytes))
	default:
		s.log.SetLimit(bytes)
	}
}

// SetMaxMemory changes [Options.MaxMemory].
func (s *Store) SetMaxMemory(bytes int64) { s.budget.maxMemory.Store(bytes) }

func (s *Store) indexBytes() int64 {
	return s.budget.indexBytes.Load() + s.spaces.count.Load()*spaceHeapBytes + s.log.ScheduleBytes()
}

// errIndexFull is the [ErrFull] that no amount of cleaning helps with.
var errIndexFull = fmt.Errorf("%w", ErrFull)

// admitKey reports whether the indexes may take one more key or element.
func (tx *Tx) admitKey() bool {
	if tx.store.indexOverflow() <= 0 {
		return true
	}
	evictor := &tx.store.janitor.evictor
	if evictor.takeVacancy() {
		tx.vacancies++
		return true
	}
	evictor.vacancies.Add(tx.vacancies) // the job is about to be undone
	tx.vacancies = 0
	return false
}

// Full reports whether the indexes leave no room for another key, and nothing
// may be evicted for one. A job can still find the device full.
func (s *Store) Full() bool {
	return s.eviction() == NoEviction && s.indexOverflow() > 0 && !s.Passive()
}

// indexOverflow returns how far the indexes are past the memory that they may
// take. The open segments need the rest.
func (s *Store) indexOverflow() int64 {
	limit := s.budget.maxMemory.Load()
	if limit == 0 {
		return 0
	}
	if !s.options.Mapped {
		limit -= min(limit/4, s.leastImageBytes())
	}
	return s.indexBytes() - limit
}

// leastImageBytes allows for each writer's head, and one just left.
func (s *Store) leastImageBytes() int64 {
	return int64(s.options.Shards+2) * int64(s.log.SegmentSize())
}

// shares returns the bytes that images and the record cache may take.
func (s *Store) shares(log logalloc.Stats) (images, cache int64) {
	left := int64(math.MaxInt64)
	if limit := s.budget.maxMemory.Load(); limit != 0 {
		left = limit - s.indexBytes() - min(s.budget.slack.Load(), limit/4)
	}
	if all := log.ImageBytes + log.ColdBytes; all <= left {
		return left, min(left-all, log.ColdBytes)
	}
	// The cache is always offered a little more than it has.
	images = max(left/4, left-s.log.cache.Bytes()-int64(s.log.SegmentSize()), s.leastImageBytes())
	return images, max(1, left-max(images, log.ImageBytes))
}

// balance evicts images and cached records down to their shares. It runs under
// the janitor's lock.
func (s *Store) balance() error {
	if s.options.Mapped {
		return nil
	}
	stats := s.log.Stats()
	images, cache := s.shares(stats)
	s.log.cache.SetLimit(cache)
	var victims []logalloc.SegmentInfo
	if stats.ImageBytes > images && s.log.Durable() != s.budget.stuckAt {
		var err error
		if victims, err = s.imagesToEvict(images); err != nil {
			return err
		}
	}
	if len(victims) == 0 && !s.log.cache.WantsReclaim() {
		return nil
	}
	return s.withNoReaders(func() (err error) {
		s.log.cache.Reclaim()
		for _, victim := range victims {
			err = errors.Join(err, s.log.Evict(victim.Segment))
		}
		return err
	})
}

// imagesToEvict returns the oldest few images beyond a limit.
func (s *Store) imagesToEvict(limit int64) ([]logalloc.SegmentInfo, error) {
	const maxAtOnce = 8
	if err := s.log.DropSpareImages(); err != nil {
		return nil, err
	}
	size := int64(s.log.SegmentSize())
	excess := min((s.log.Stats().ImageBytes-limit+size-1)/size, maxAtOnce)
	s.budget.segments = s.log.Segments(s.budget.segments[:0])
	victims := s.budget.segments[:0]
	for _, info := range s.budget.segments {
		if info.Settled && !info.Cold {
			victims = append(victims, info)
		}
	}
	if len(victims) == 0 {
		s.budget.stuckAt = s.log.Durable()
	}
	sortOldestFirst(victims)
	return victims[:min(int64(len(victims)), max(0, excess))], nil
}

// withNoReaders runs a function under every partition's lock. With the
// janitor's, which the caller holds, nobody has a record in hand.
func (s *Store) withNoReaders(f func() error) error {
	s.lockAll()
	defer s.unlockAll()
	return f()
}
