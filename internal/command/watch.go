package command

import (
	"sync"
	"sync/atomic"

	"pmkv/internal/store"
)

// A watcher is one client's watched keys.
type watcher struct {
	keys    []watchedKey
	touched atomic.Bool // one of them has changed; set under that key's lock
}

type watchedKey struct {
	db      store.DB
	key     string
	existed bool // when it was watched, and so until the watcher is touched
}

// watches knows who watches which key.
type watches struct {
	count atomic.Int64

	mu sync.Mutex // guards keys; no lock is taken under it
	// keys gives each watcher of a key, and whether the key existed then.
	keys [store.SystemDB + 1]map[string]map[*watcher]bool
}

func (w *watches) any() bool { return w.count.Load() > 0 }

// add starts to watch a key, whose lock the caller holds.
func (w *watches) add(client *Client, watched watchedKey) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.keys[watched.db] == nil {
		w.keys[watched.db] = map[string]map[*watcher]bool{}
	}
	watchers := w.keys[watched.db][watched.key]
	if watchers == nil {
		watchers = map[*watcher]bool{}
		w.keys[watched.db][watched.key] = watchers
	}
	if _, already := watchers[&client.watcher]; !already {
		watchers[&client.watcher] = watched.existed
		client.watcher.keys = append(client.watcher.keys, watched)
		client.nameBytes += nameCost(watched.key)
		w.count.Add(1)
	}
}

func (w *watches) forget(client *Client) {
	own := &client.watcher
	if len(own.keys) == 0 {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, watched := range own.keys {
		watchers := w.keys[watched.db][watched.key]
		if delete(watchers, own); len(watchers) == 0 {
			delete(w.keys[watched.db], watched.key)
		}
		client.nameBytes -= nameCost(watched.key)
	}
	w.count.Add(-int64(len(own.keys)))
	own.keys = nil
	own.touched.Store(false)
}

// touch fails the transactions that watch what has changed.
func (w *watches) touch(change store.Change) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if change.CoversDatabase() {
		for _, watchers := range w.keys[change.DB] {
			touchWatchers(watchers, false)
		}
	} else {
		// WATCH itself removes a key that had already expired.
		touchWatchers(w.keys[change.DB][string(change.Key)], change.Cause != store.Expired)
	}
}

func touchWatchers(watchers map[*watcher]bool, evenIfAbsent bool) {
	for watcher, existed := range watchers {
		if existed || evenIfAbsent {
			watcher.touched.Store(true)
		}
	}
}

// intact reports whether every watched key is as it was. Their locks are held.
func (w *watcher) intact(tx *store.Tx) bool {
	if w.touched.Load() {
		return false
	}
	// A key may also have expired unnoticed, or come in with SWAPDB.
	defer tx.Select(tx.DB())
	for _, watched := range w.keys {
		tx.Select(watched.db)
		if tx.Get([]byte(watched.key)).Exists() != watched.existed {
			return false
		}
	}
	return true
}
