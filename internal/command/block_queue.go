package command

import (
	"container/list"
	"sync"
	"sync/atomic"

	"pmkv/internal/store"
)

// blocking knows who waits on which key.
//
// A change to such a key puts its queue on the ready list. Until the queue has
// been served no other job may use the key, so the clients that wait get what
// was pushed before anyone who came later, on whichever shard.
type blocking struct {
	waiters atomic.Int64
	work    atomic.Bool // a queue is ready or being served

	// serving is held, before any key lock, by the worker that serves queues.
	serving sync.Mutex

	mu      sync.Mutex // guards the rest, and the queues; no lock is taken under it
	queues  [store.SystemDB + 1]map[string]*waitQueue
	ready   []*waitQueue
	current *waitQueue // being served
}

// A waitQueue holds the waiters on one key, in order of arrival.
type waitQueue struct {
	db      store.DB
	key     []byte
	waiters list.List
	next    *list.Element // the waiter to try next, while being served
	anyType int           // waiters that also want to hear that the key is gone
	ready   bool
}

// A place is where a waiter stands in one queue.
type place struct {
	queue   *waitQueue
	element *list.Element
}

func (b *blocking) any() bool     { return b.waiters.Load() > 0 }
func (b *blocking) hasWork() bool { return b.work.Load() }

func (b *blocking) add(w *waiter, keys [][]byte) {
	b.mu.Lock()
	defer b.mu.Unlock()
	db := w.scope.DB
	if b.queues[db] == nil {
		b.queues[db] = map[string]*waitQueue{}
	}
	for _, key := range keys {
		q := b.queues[db][string(key)]
		if q == nil {
			q = &waitQueue{db: db, key: append([]byte(nil), key...)}
			b.queues[db][string(key)] = q
		} else if q.waiters.Back().Value == w {
			continue // the key was named twice
		}
		w.places = append(w.places, place{q, q.waiters.PushBack(w)})
		if w.want == store.None {
			q.anyType++
		}
	}
	b.waiters.Add(1)
}

func (b *blocking) remove(w *waiter) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, p := range w.places {
		q := p.queue
		if q.next == p.element {
			q.next = p.element.Next()
		}
		q.waiters.Remove(p.element)
		if w.want == store.None {
			q.anyType--
		}
		if q.waiters.Len() == 0 {
			delete(b.queues[q.db], string(q.key))
		}
	}
	b.waiters.Add(-1)
}

// signal marks the queues that a change concerns as ready.
func (b *blocking) signal(change store.Change) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if change.CoversDatabase() {
		for _, q := range b.queues[change.DB] {
			b.markReady(q)
		}
	} else if q := b.queues[change.DB][string(change.Key)]; q != nil {
		b.markReady(q)
	}
}

func (b *blocking) markReady(q *waitQueue) {
	if !q.ready {
		q.ready = true
		b.ready = append(b.ready, q)
		b.work.Store(true)
	}
}

// hasClaimOn reports whether waiters have yet to be served on a key in scope.
func (b *blocking) hasClaimOn(scope *store.Scope) bool {
	return b.hasWork() && (scope.All || b.hasClaimOnKeys(scope))
}

func (b *blocking) hasClaimOnKeys(scope *store.Scope) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, key := range scope.Keys {
		if q := b.queues[scope.DB][string(key)]; q != nil && (q.ready || q == b.current) {
			return true
		}
	}
	return false
}

// nextWaiter returns whom to try next, and on which key, or nil when all are
// served. keyExists is what the last waiter found.
func (b *blocking) nextWaiter(keyExists bool) (*waiter, []byte) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if q := b.current; q != nil && !keyExists && q.anyType == 0 {
		q.next = nil
	}
	for b.current == nil || b.current.next == nil {
		if len(b.ready) == 0 {
			b.current = nil
			b.work.Store(false)
			return nil, nil
		}
		q := b.ready[0]
		b.current, b.ready = q, b.ready[1:]
		q.ready, q.next = false, q.waiters.Front()
	}
	q := b.current
	w := q.next.Value.(*waiter)
	q.next = q.next.Next()
	return w, q.key
}

// serveBlocked runs the blocked calls whose keys have changed. It must be
// called with no key locked.
func (w *Worker) serveBlocked() {
	b := &w.engine.blocking
	b.serving.Lock()
	defer b.serving.Unlock()
	for keyExists := true; ; {
		next, key := b.nextWaiter(keyExists)
		if next == nil {
			return
		}
		keyExists = next.retry(&w.proxy, key)
	}
}

// keyCounts returns how many keys are waited on, and how many of them by a
// client that their deletion would release.
func (b *blocking) keyCounts() (keys, onDeletion int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, queues := range b.queues {
		keys += len(queues)
		for _, q := range queues {
			onDeletion += min(q.anyType, 1)
		}
	}
	return keys, onDeletion
}
