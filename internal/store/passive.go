package store

import (
	"bytes"
	"errors"
	"sync"
	"sync/atomic"
)

// ErrPassive is returned for a job that writes to a passive store.
var ErrPassive = errors.New("the store is a replica's, and takes only its primary's writes")

// SetPassive changes whether the store leaves every change to jobs with
// [Scope.Upstream]. It then evicts nothing, and hides expired keys rather than
// delete them. A store opens passive if it was following another. Making it
// active drops its bookmark, since its data may now go its own way.
func (s *Store) SetPassive(passive bool) error {
	_, err := s.alone(func(tx *Tx) {
		if !passive {
			tx.SetBookmark(nil)
		}
		s.setPassive(passive)
	})
	return err
}

// setPassive runs under the janitor's lock and all the partitions'.
func (s *Store) setPassive(passive bool) {
	s.passive.Store(passive)
	s.applyCapacity()
}

// Passive reports whether [Store.SetPassive] is in force.
func (s *Store) Passive() bool { return s.passive.Load() }

// MayWrite reports whether a write would not end the job with [ErrPassive].
func (tx *Tx) MayWrite() bool { return tx.upstream || !tx.store.Passive() }

// HasCome reports whether an expiry is so near that the key should go at once.
// Upstream's keys go only when it says so, however late its writes arrive.
func (tx *Tx) HasCome(expiresAt Millis) bool { return expiresAt <= tx.now && !tx.upstream }

// SetBookmark records how far the store has followed a source that has no
// [History], or that it follows none. It needs [Scope.All].
func (tx *Tx) SetBookmark(bookmark []byte) { tx.putSystem(bookmarkKey, bookmark) }

// Bookmark returns a copy of the bookmark, or nil. It needs [Scope.All].
func (tx *Tx) Bookmark() []byte { return bytes.Clone(tx.store.systemValue(bookmarkKey)) }

// aside is a shard for the work that no loop does, made when it is first wanted.
type aside struct {
	mu    sync.Mutex // taken before the janitor's
	shard atomic.Pointer[Shard]
}

// Aside lends a shard to any goroutine that is not in a job, one at a time.
func (s *Store) Aside(use func(*Shard) error) error {
	s.aside.mu.Lock()
	defer s.aside.mu.Unlock()
	shard := s.aside.shard.Load()
	if shard == nil {
		var err error
		if shard, err = newShard(s); err != nil {
			return err
		}
		s.aside.shard.Store(shard)
	}
	shard.ReadClock()
	defer shard.Maintain(false)
	return use(shard)
}

// RunAside is [Shard.Run] on the shard of [Store.Aside].
func (s *Store) RunAside(scope *Scope, job JobFunc) (receipt Receipt, err error) {
	err = s.Aside(func(shard *Shard) error {
		receipt, err = shard.Run(scope, job)
		return err
	})
	return receipt, err
}

// alone runs a job while nothing else can append, once all that was appended is
// durable. So what it writes starts the log's next commit.
func (s *Store) alone(job JobFunc) (Receipt, error) {
	return s.RunAside(&Scope{All: true, Upstream: true, asJanitor: true}, func(tx *Tx) {
		abortOn(s.log.Flush())
		job(tx)
	})
}

// everyShard includes the one aside.
func (s *Store) everyShard() []*Shard {
	if extra := s.aside.shard.Load(); extra != nil {
		return append(s.shards[:len(s.shards):len(s.shards)], extra)
	}
	return s.shards
}
