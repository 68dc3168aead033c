package store

import (
	"slices"
	"sync"
	"sync/atomic"
)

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
		return append(slices.Clip(s.shards), extra)
	}
	return s.shards
}
