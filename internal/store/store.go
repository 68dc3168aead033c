// Package store is pmkv's keyspace: indexes in DRAM over records in a log.
//
// Work is done by jobs. [Shard.Run] locks a job's keys, gives it a [Tx], and
// makes its writes atomic, against other jobs and across a crash. Data types
// are built on strings and on [Collection], and know nothing of the log.
//
// A store that leads gives each commit's changes to a [Feed], and a replica's
// takes them through [Store.Apply].
//
// Once open, the store starts no goroutine and reads only the clock that it is
// given, so a simulation can drive it step by step.
package store

import (
	"errors"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"pmkv/gc"
	"pmkv/hopscotch"
	"pmkv/index"
	"pmkv/logalloc"
)

var (
	// ErrFull is returned for a job that there is no room for, even after cleaning.
	ErrFull = logalloc.ErrFull
	// ErrKeyTooLong is returned for a key, field or member above [Store.MaxKeyLen].
	ErrKeyTooLong = errors.New("key, field or member is too long")
)

// Options configure a store. Each zero value is a default.
type Options struct {
	Shards     int
	Durability Durability
	// SegmentSize matters only for a new store.
	SegmentSize int
	// Capacity bounds the bytes on the device.
	Capacity int64
	// MaxMemory bounds the DRAM of the indexes and the cached log. The store
	// is full when the indexes alone fill it.
	MaxMemory int64
	// Slack returns the memory that the allocator holds beyond what is in use,
	// which comes out of MaxMemory too.
	Slack    func() int64
	Eviction Eviction
	// Mapped says that the log's images are the device's own memory. They
	// then cost no DRAM, and a fault in one is damage.
	Mapped bool
	// GarbagePercent is the cleaner's threshold.
	GarbagePercent int
	NewIndex       func(index.Keys) index.Index
	// OrderedKeys enables [Tx.AscendKeys] and [Tx.DescendKeys].
	OrderedKeys bool
	Clock       func() Millis
	// HashSeed fixes the order of scans, for a simulation that must replay.
	HashSeed uint64

	// TrimAfterTicks is how long free segments are kept for reuse.
	TrimAfterTicks int

	// ResetOnDamage has Open start an empty store, where it would report damage.
	ResetOnDamage bool

	// CheckpointPath is the file that speeds up restarts, or empty for none.
	// A Mapped log is read whole, and has none.
	CheckpointPath string
	// CheckpointSegments is the size of log from which one is worth having.
	CheckpointSegments int
	// RecoveryWorkers is how many goroutines Open uses.
	RecoveryWorkers int
	// Progress is told how far Open is through a stage, perhaps concurrently.
	Progress func(stage string, share float64)
	// Warn is told why Open could not use the checkpoint, or reset the store.
	Warn func(error)
}

func (o *Options) setDefaults() {
	o.Shards = max(o.Shards, 1)
	if o.GarbagePercent == 0 {
		o.GarbagePercent = gc.DefaultGarbagePercent
	}
	if o.NewIndex == nil {
		o.NewIndex = func(keys index.Keys) index.Index { return hopscotch.New(keys) }
	}
	if o.Clock == nil {
		o.Clock = func() Millis { return Millis(time.Now().UnixMilli()) }
	}
	o.RecoveryWorkers = max(o.RecoveryWorkers, 1)
	if o.CheckpointSegments == 0 {
		o.CheckpointSegments = defaultCheckpointSegments
	}
	if o.TrimAfterTicks == 0 {
		o.TrimAfterTicks = defaultTrimAfterTicks
	}
	if o.Progress == nil {
		o.Progress = func(string, float64) {}
	}
	if o.Warn == nil {
		o.Warn = func(error) {}
	}
	if o.Mapped {
		o.CheckpointPath = ""
	}
	if o.HashSeed == 0 {
		o.HashSeed = rand.Uint64()
	}
}

// A Store is safe for concurrent use, through one goroutine for each [Shard].
type Store struct {
	options Options
	log     *cachedLog
	keys    *keyReader
	sizes   sizes

	partitions []partition
	// databases is read under any partition's lock, and replaced under all.
	databases *databaseMap
	// snapshots is read under any partition's lock or the janitor's, and
	// changed under all of them. The oldest comes first.
	snapshots []*Snapshot
	spaces    registry
	shards    []*Shard
	observer  func(*Tx)

	// standing and capture are read under any partition's lock, and changed under all.
	standing standing
	capture  *capture // while the store leads
	opened   logalloc.Lifetime
	aside    aside

	janitor janitor
	groomer groomer
	ticker  ticker
	budget  budget

	durability atomic.Uint32
	passive    atomic.Bool
	confirmed  atomic.Uint64 // a Receipt
}

// sizes follow from the segment size, so they hold for the life of a store.
type sizes struct {
	key    int // the longest key or field
	inline int // the longest value that is kept in its record
	chunk  int // the pieces of a longer one
	packed int // the largest collection that is kept in one record
}

func sizesFor(segmentSize int) sizes {
	return sizes{
		key:    min(segmentSize/4, 1<<20),
		inline: min(segmentSize/8, 64<<10),
		chunk:  min(segmentSize/16, 4<<10),
		packed: min(segmentSize/16, 2<<10),
	}
}

// Shard returns the i-th of [Options.Shards] shards.
func (s *Store) Shard(i int) *Shard { return s.shards[i] }

// MaxKeyLen returns the length of the longest key, field or member.
func (s *Store) MaxKeyLen() int { return s.sizes.key }

// Observe has a function called at the end of every job that changed
// something, active expiry included, while its locks are still held. The
// function must not write. Call Observe before the first job.
func (s *Store) Observe(observer func(*Tx)) { s.observer = observer }

// SetGarbagePercent changes [Options.GarbagePercent].
func (s *Store) SetGarbagePercent(percent int) { s.janitor.cleaner.SetGarbagePercent(percent) }
