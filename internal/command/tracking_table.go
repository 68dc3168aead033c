package command

import (
	"bytes"
	"hash/maphash"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"

	"pmkv/internal/store"
)

const (
	// Besides its limit in keys, the table has one in bytes, so that neither
	// long keys nor many readers of each make it larger than that suggests.
	trackingBytesPerKey = 256
	minTrackingBytes    = 1 << 20
	trackedKeyCost      = 96 // besides the key, with its first reader
	extraReaderCost     = 24
)

// trackingTable knows which clients may cache which keys. As in Redis, it does
// not tell the databases apart.
type trackingTable struct {
	clients           atomic.Int64 // with tracking on
	keys, items, size atomic.Int64
	stripes           [64]trackingStripe

	mu       sync.RWMutex // guards the rest; it is taken after key locks
	trackers map[*tracker]struct{}
	prefixes map[string]map[*tracker]struct{}
	lengths  map[int]int // how many prefixes have each
}

type trackingStripe struct {
	mu   sync.Mutex // taken after key locks
	keys map[string]readers
}

// readers are the trackers of one key. Most keys have one.
type readers struct {
	first  *tracker
	others map[*tracker]struct{}
}

func (t *trackingTable) any() bool { return t.clients.Load() > 0 || t.keys.Load() > 0 }

var trackingSeed = maphash.MakeSeed()

func (t *trackingTable) stripeOf(key []byte) *trackingStripe {
	return &t.stripes[maphash.Bytes(trackingSeed, key)%uint64(len(t.stripes))]
}

func (t *trackingTable) count(keys, extraReaders, keyBytes int) {
	t.keys.Add(int64(keys))
	t.items.Add(int64(keys + extraReaders))
	t.size.Add(int64(keys*trackedKeyCost + extraReaders*extraReaderCost + keyBytes))
}

// remember adds a reader of a key, and keeps the table within its limits.
func (e *Engine) remember(key []byte, reader *tracker) {
	if e.tracking.add(key, reader) {
		e.trimTracking(2 * (trackedKeyCost + len(key)))
	}
}

func (t *trackingTable) add(key []byte, reader *tracker) (grew bool) {
	stripe := t.stripeOf(key)
	stripe.mu.Lock()
	defer stripe.mu.Unlock()
	r, tracked := stripe.keys[string(key)]
	if _, among := r.others[reader]; among || r.first == reader {
		return false
	}
	if stripe.keys == nil {
		stripe.keys = map[string]readers{}
	}
	if !tracked {
		stripe.keys[string(key)] = readers{first: reader}
		t.count(1, 0, len(key))
		return true
	}
	if r.others == nil {
		r.others = map[*tracker]struct{}{}
		stripe.keys[string(key)] = r
	}
	before := len(r.others)
	if before > 2*int(t.clients.Load()) { // so most of them have gone
		maps.DeleteFunc(r.others, func(other *tracker, _ struct{}) bool { return other.mode.Load() == nil })
	}
	r.others[reader] = struct{}{}
	t.count(0, len(r.others)-before, 0)
	return true
}

// forgetKey drops a key, whose stripe is locked, and tells its readers. The
// writer's own tracker, unless it is nil, is spared and returned to the table:
// the job may have read the key after writing it.
func (e *Engine) forgetKey(stripe *trackingStripe, key []byte, r readers, spared *tracker, receipt store.Receipt) {
	delete(stripe.keys, string(key))
	e.tracking.count(-1, -len(r.others), -len(key))
	tell := func(reader *tracker) {
		if reader == spared {
			stripe.keys[string(key)] = readers{first: reader}
			e.tracking.count(1, 0, len(key))
		} else if mode := reader.mode.Load(); mode != nil && !mode.broadcast {
			e.invalidate(reader, mode, [][]byte{key}, receipt)
		}
	}
	tell(r.first)
	for reader := range r.others {
		tell(reader)
	}
}

// trimTracking invalidates random keys while the table is over a limit, until
// it has freed about the given number of bytes.
func (e *Engine) trimTracking(effort int) {
	t, limit := &e.tracking, int64(e.Config().TrackingMaxKeys)
	over := func() bool {
		size := t.size.Load()
		return limit > 0 && (t.keys.Load() > limit || size > minTrackingBytes && size/trackingBytesPerKey > limit)
	}
	for effort > 0 && over() {
		stripe := &t.stripes[rand.IntN(len(t.stripes))]
		stripe.mu.Lock()
		for key, r := range stripe.keys {
			e.forgetKey(stripe, []byte(key), r, nil, 0)
			effort -= trackedKeyCost + len(key)
			break
		}
		stripe.mu.Unlock()
	}
}

// invalidateChanges tells the tracking clients what a job has changed. It runs
// under the job's locks.
func (e *Engine) invalidateChanges(tx *store.Tx) {
	var writer *tracker // if it does not want to hear of its own writes
	if j, ok := tx.Job().(*job); ok && j.context.retrying == nil {
		if own := &j.context.client.tracking; own.mode != nil && own.mode.noLoop {
			writer = own.tracker
		}
	}
	t, receipt, flushed := &e.tracking, tx.Revealed(), false
	t.mu.RLock()
	defer t.mu.RUnlock()
	var broadcasts map[audience][][]byte
	tx.Changes(func(change store.Change) {
		if change.DB == store.SystemDB || flushed {
			return
		}
		if flushed = change.CoversDatabase(); flushed {
			return
		}
		spared := writer
		if change.Cause > store.Deleted { // the store did it
			spared = nil
		}
		stripe := t.stripeOf(change.Key)
		stripe.mu.Lock()
		if r, tracked := stripe.keys[string(change.Key)]; tracked {
			e.forgetKey(stripe, change.Key, r, spared, receipt)
		}
		stripe.mu.Unlock()
		if len(t.prefixes) > 0 {
			broadcasts = t.gather(broadcasts, change.Key, spared)
		}
	})
	for to, keys := range broadcasts {
		if mode := to.tracker.mode.Load(); mode != nil {
			slices.SortFunc(keys, bytes.Compare)
			e.invalidate(to.tracker, mode, slices.CompactFunc(keys, bytes.Equal), receipt)
		}
	}
	if flushed {
		t.clear()
		for tracker := range t.trackers {
			if mode := tracker.mode.Load(); mode != nil {
				e.invalidate(tracker, mode, nil, receipt)
			}
		}
	}
}

// An audience is one client's interest in one prefix.
type audience struct {
	tracker *tracker
	prefix  string
}

// gather adds a key to the messages of those who follow one of its prefixes.
func (t *trackingTable) gather(messages map[audience][][]byte, key []byte, spared *tracker) map[audience][][]byte {
	for length := range t.lengths {
		if length > len(key) {
			continue
		}
		for tracker := range t.prefixes[string(key[:length])] {
			if tracker != spared {
				if messages == nil {
					messages = map[audience][][]byte{}
				}
				to := audience{tracker, string(key[:length])}
				messages[to] = append(messages[to], key)
			}
		}
	}
	return messages
}

// clear forgets every key. The caller holds every key's lock, so none is added meanwhile.
func (t *trackingTable) clear() {
	for i := range t.stripes {
		stripe := &t.stripes[i]
		stripe.mu.Lock()
		stripe.keys = nil
		stripe.mu.Unlock()
	}
	t.keys.Store(0)
	t.items.Store(0)
	t.size.Store(0)
}

// enlist adds a tracker, unless it is there, and new prefixes of its.
func (t *trackingTable) enlist(who *tracker, prefixes []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.trackers == nil {
		t.trackers, t.prefixes, t.lengths = map[*tracker]struct{}{}, map[string]map[*tracker]struct{}{}, map[int]int{}
	}
	t.trackers[who] = struct{}{}
	for _, prefix := range prefixes {
		if t.prefixes[prefix] == nil {
			t.prefixes[prefix] = map[*tracker]struct{}{}
			t.lengths[len(prefix)]++
		}
		t.prefixes[prefix][who] = struct{}{}
	}
}

// dismiss removes a tracker and its prefixes. Its keys go as they change.
func (t *trackingTable) dismiss(who *tracker, prefixes []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.trackers, who)
	for _, prefix := range prefixes {
		if delete(t.prefixes[prefix], who); len(t.prefixes[prefix]) == 0 {
			delete(t.prefixes, prefix)
			if t.lengths[len(prefix)]--; t.lengths[len(prefix)] == 0 {
				delete(t.lengths, len(prefix))
			}
		}
	}
}

func (t *trackingTable) prefixCount() int {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return len(t.prefixes)
}
