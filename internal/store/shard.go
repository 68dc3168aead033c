package store

import (
	"errors"
	"runtime/debug"
	"sync/atomic"

	"pmkv/index"
	"pmkv/internal/prefetch"
	"pmkv/logalloc"
)

// A Scope is what a job may touch.
type Scope struct {
	// DB is the database that the job starts in.
	DB DB
	// Keys are locked, in every database. Touching another key is a bug.
	Keys [][]byte
	// All locks every key instead.
	All bool
	// Grows marks a job that may add data. A full store refuses its writes,
	// and keeps its last room for the others.
	Grows bool
	// Unnoticed keeps the job's lookups from counting against eviction.
	Unnoticed bool
	// Waiter, unless nil, has the job end with [ErrCold] rather than wait for
	// the device with its locks held.
	Waiter *Waiter
	// Upstream marks a job that repeats a primary's writes. It may write to a
	// passive store, and sees keys whose time has passed.
	Upstream bool

	asJanitor bool // it also holds the janitor's lock
}

// A Job is one atomic step. If the store is full it is undone, and run again
// after cleaning. So it must not act outside the store before its last write.
type Job interface{ Run(*Tx) }

// JobFunc makes a [Job] of a function.
type JobFunc func(*Tx)

// Run calls the function.
func (f JobFunc) Run(tx *Tx) { f(tx) }

// A Shard is one core's way into the store: a head of the log, and a share of
// the background work. It is used by one goroutine at a time.
type Shard struct {
	store   *Store
	tx      Tx
	fetcher *fetcher
	hashes  []index.Hash
	records prefetch.Batch
	// written is the bytes that the shard has appended since its last
	// maintenance, and owed those that it has not yet cleaned for.
	written, owed int

	appended, cacheHits, cacheMisses atomic.Int64
}

func newShard(s *Store) (*Shard, error) {
	f, err := newFetcher(s.log)
	if err != nil {
		return nil, err
	}
	return &Shard{store: s, fetcher: f, tx: Tx{store: s, log: s.log, fetcher: f, writer: s.log.NewWriter(), now: s.options.Clock()}}, nil
}

// ReadClock sets the time at which the next jobs run.
func (sh *Shard) ReadClock() { sh.tx.now = sh.store.options.Clock() }

// Prefetch readies a window of jobs: it reads the clock, and overlaps the cache
// misses of their keys, first in the index and then in the log. For cold keys
// it queues reads, which [Shard.PumpReads] starts. The waiter, unless nil, is
// then [Waiter.Waiting] for them all, but only once for each job that runs.
func (sh *Shard) Prefetch(db DB, keys [][]byte, waiter *Waiter) {
	sh.ReadClock()
	s := sh.store
	if len(keys) < 2 && !s.log.HasCold() || waiter != nil && waiter.waits > 0 {
		return
	}
	var lock roamingLock
	sh.hashes = sh.hashes[:0]
	for _, key := range keys {
		sh.hashes = append(sh.hashes, s.keys.Hash(key))
	}
	for _, hash := range sh.hashes {
		if lock.tryMoveTo(&s.partitions[s.partitionOf(hash)]) {
			s.databases[db].tableFor(hash).prefetch(hash)
		}
	}
	for _, hash := range sh.hashes {
		if lock.tryMoveTo(&s.partitions[s.partitionOf(hash)]) {
			if ref := s.databases[db].tableFor(hash).hashed.Guess(hash); ref != 0 {
				sh.prefetchRecord(logalloc.Addr(ref), waiter)
			}
		}
	}
	lock.release()
	sh.records.Flush()
	if waiter != nil && waiter.Waiting() {
		waiter.waits++
	}
}

func (sh *Shard) prefetchRecord(addr logalloc.Addr, waiter *Waiter) {
	switch log := sh.store.log; {
	case !log.IsCold(addr):
		sh.records.Add(log.Log.Peek(addr))
	case log.prefetch(addr):
		sh.cacheHits.Add(1)
	default:
		if sh.cacheMisses.Add(1); len(sh.fetcher.wanted) < maxQueuedReads {
			sh.fetcher.request(addr, waiter)
		}
	}
}

// Run runs a job. Its reply may be sent once the receipt is [Store.Ready].
// After an error the job has changed nothing. Besides [ErrFull], [ErrCold],
// [ErrKeyTooLong] and [ErrPassive], an error is the device's, or what the job
// gave [Tx.Abort].
func (sh *Shard) Run(scope *Scope, job Job) (Receipt, error) {
	receipt, err := sh.attempt(scope, job)
	for segments, again := -1, false; err != nil && errors.Is(err, ErrFull); {
		// Undoing the job may have shrunk the indexes, so only its error tells.
		if errors.Is(err, errIndexFull) {
			err = sh.asJanitor(func(j *janitor, s *Store) error { return j.makeRoomInIndexes(s, again) })
			again = true
		} else {
			segments = max(segments+1, sh.tx.undoneBytes/sh.store.log.SegmentSize())
			priority := sh.tx.priority
			err = sh.asJanitor(func(j *janitor, s *Store) error { return j.makeRoomInLog(s, segments, priority) })
		}
		if err != nil {
			break
		}
		receipt, err = sh.attempt(scope, job)
	}
	if w := scope.Waiter; w != nil && w.pending == 0 {
		w.waits = 0
	}
	return receipt, err
}

func (sh *Shard) attempt(scope *Scope, job Job) (receipt Receipt, err error) {
	tx := &sh.tx
	if sh.store.options.Mapped {
		debug.SetPanicOnFault(true)
	}
	if scope.asJanitor {
		sh.store.janitor.mu.Lock()
		defer sh.store.janitor.mu.Unlock()
	}
	tx.begin(scope, job)
	ended := false
	defer func() {
		if !ended {
			err = tx.unwind(recover(), savepoint{})
			receipt = tx.end()
		}
	}()
	if err := tx.log.Err(); err != nil {
		tx.Abort(err)
	}
	if len(scope.Keys) > 1 && tx.mayWait() {
		tx.bringKeysClose(scope.Keys)
	}
	job.Run(tx)
	if tx.pinned {
		sh.written += tx.writer.Appended()
	}
	ended = true
	return tx.end(), nil
}
