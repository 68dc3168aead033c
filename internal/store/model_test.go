package store_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"pmkv/hotring"
	"pmkv/index"
	"pmkv/internal/store"
	"pmkv/logalloc"
)

// copyingDevice is a block device in memory, so its segments can go cold.
type copyingDevice struct{ bytes []byte }

func (d *copyingDevice) WriteUnit() int                        { return 512 }
func (d *copyingDevice) Size() int64                           { return int64(len(d.bytes)) }
func (d *copyingDevice) Release(logalloc.Extent) error         { return nil }
func (d *copyingDevice) Map(e logalloc.Extent) ([]byte, error) { return make([]byte, e.Length), nil }
func (d *copyingDevice) Sync() error                           { return nil }
func (d *copyingDevice) Close() error                          { return nil }

func (d *copyingDevice) Allocate(e logalloc.Extent) error {
	d.bytes = append(d.bytes, make([]byte, max(0, e.End()-d.Size()))...)
	return nil
}

func (d *copyingDevice) Unmap(_ logalloc.Extent, image []byte) error {
	clear(image) // so that a record used too late shows
	return nil
}

func (d *copyingDevice) Read(offset int64, image []byte) error {
	copy(image, d.bytes[offset:])
	return nil
}

func (d *copyingDevice) Write(offset int64, image []byte) error {
	copy(d.bytes[offset:], image)
	return nil
}

// A harness runs jobs on a store with tiny segments and a clock of its own.
type harness struct {
	*testing.T
	device  *copyingDevice
	options store.Options
	store   *store.Store
	now     store.Millis
}

func newHarness(t *testing.T, options store.Options) *harness {
	h := &harness{T: t, device: &copyingDevice{}, options: options, now: 1_000_000}
	h.options.Warn = func(err error) { t.Errorf("opening the store: %v", err) }
	if h.options.SegmentSize == 0 {
		h.options.SegmentSize = 32 << 10
	}
	h.options.Clock = func() store.Millis { return h.now }
	h.open()
	t.Cleanup(func() { h.must(h.store.Close()) })
	return h
}

func (h *harness) must(err error) {
	if h.Helper(); err != nil {
		h.Fatal(err)
	}
}

func (h *harness) open() {
	var err error
	h.store, err = store.Open(h.device, h.options)
	h.must(err)
}

func (h *harness) reopen() {
	h.must(h.store.Close())
	h.open()
}

func (h *harness) try(scope store.Scope, job func(*store.Tx)) (store.Receipt, error) {
	h.store.Shard(0).ReadClock()
	return h.store.Shard(0).Run(&scope, store.JobFunc(job))
}

func (h *harness) run(job func(*store.Tx)) {
	h.Helper()
	_, err := h.try(store.Scope{All: true}, job)
	h.must(err)
}

// quiesce finishes all background work.
func (h *harness) quiesce() {
	for more := true; more; more = h.store.Shard(0).Maintain(true) {
		h.must(h.store.Tick())
	}
}

type modelValue struct {
	typ       store.Type
	text      []byte
	fields    map[string]string
	expiresAt store.Millis
}

func (v modelValue) clone() modelValue {
	v.text, v.fields = slices.Clone(v.text), maps.Clone(v.fields)
	return v
}

type model [2]map[string]modelValue

// A modelRun applies the same random steps to a store and to a model.
type modelRun struct {
	*harness
	rng   *rand.Rand
	model model
	wakes int
}

func (m *modelRun) bytes() []byte {
	b := make([]byte, m.rng.IntN([]int{8, 8, 8, 40, 300, 300, 9000}[m.rng.IntN(7)]))
	for i := range b {
		b[i] = byte(len(b) + i)
	}
	return b
}

// plan returns one step, as a job and as a change to the model.
func (m *modelRun) plan(db store.DB, key, other string) (func(*store.Tx), func()) {
	keys, k := m.model[db], []byte(key)
	v, exists := keys[key]
	value, otherDB := m.bytes(), store.DB(m.rng.IntN(2))
	expiresAt := store.Millis(m.rng.IntN(2)) * (m.now + store.Millis(m.rng.IntN(500)))
	switch op := m.rng.IntN(40); {
	case op < 5:
		return func(tx *store.Tx) { tx.SetString(k, value, expiresAt) },
			func() { keys[key] = modelValue{typ: store.String, text: value, expiresAt: expiresAt} }
	case op < 7:
		return func(tx *store.Tx) { tx.Delete(k) }, func() { delete(keys, key) }
	case op < 9 && exists:
		return func(tx *store.Tx) { tx.SetExpiry(tx.Get(k), expiresAt) },
			func() { v.expiresAt = expiresAt; keys[key] = v }
	case op < 12 && exists:
		return func(tx *store.Tx) { tx.Move(tx.Get(k), otherDB, []byte(other)) },
			func() { delete(keys, key); m.model[otherDB][other] = v }
	case op < 14 && exists:
		return func(tx *store.Tx) { tx.Copy(tx.Get(k), otherDB, []byte(other)) },
			func() { m.model[otherDB][other] = v.clone() }
	case v.typ == store.String || !exists && op < 20:
		offset := m.rng.IntN(len(v.text)/2 + 3000)
		return func(tx *store.Tx) { tx.WriteString(k, offset, value) }, func() {
			v.typ, v.text = store.String, append(v.text, make([]byte, max(0, offset+len(value)-len(v.text)))...)
			copy(v.text[offset:], value)
			keys[key] = v
		}
	}
	return m.planCollection(keys, key)
}

func (m *modelRun) planCollection(keys map[string]modelValue, key string) (func(*store.Tx), func()) {
	v, exists := keys[key]
	if !exists {
		v = modelValue{typ: store.List + store.Type(m.rng.IntN(5)), fields: map[string]string{}}
	}
	first, n, deleting := m.rng.IntN(100), 1<<m.rng.IntN(9), m.rng.IntN(3) == 0
	values := make([][]byte, n)
	for i := range values {
		if values[i] = binary.BigEndian.AppendUint64(nil, m.rng.Uint64N(9)); v.typ != store.SortedSet && n < 4 {
			values[i] = m.bytes()
		}
	}
	field := func(i int) string { return fmt.Sprint((first + i) % 200) }
	return func(tx *store.Tx) {
			c := tx.Create([]byte(key), v.typ)
			if o := tx.Get([]byte(key)); o.Exists() {
				c = tx.Open(o)
			}
			for i, value := range values {
				if deleting {
					c.Delete([]byte(field(i)))
				} else {
					c.Put([]byte(field(i)), value)
				}
			}
			c.Save()
		}, func() {
			for i, value := range values {
				if v.fields[field(i)] = string(value); deleting {
					delete(v.fields, field(i))
				}
			}
			if keys[key] = v; len(v.fields) == 0 {
				delete(keys, key)
			}
		}
}

func (m *modelRun) step() {
	m.now += store.Millis(m.rng.IntN(3))
	for _, keys := range m.model {
		maps.DeleteFunc(keys, func(_ string, v modelValue) bool { return v.expiresAt != 0 && v.expiresAt < m.now })
	}
	db, key, other := store.DB(m.rng.IntN(2)), fmt.Sprint("k", m.rng.IntN(20)), fmt.Sprint("k", m.rng.IntN(20))
	scope := store.Scope{DB: db, Keys: [][]byte{[]byte(key), []byte(other)}, Grows: m.rng.IntN(4) > 0}
	job, apply := m.plan(db, key, other)
	switch m.rng.IntN(400) {
	case 0:
		scope.All, job, apply = true, func(tx *store.Tx) { tx.Flush(db) }, func() { clear(m.model[db]) }
	case 1, 2:
		scope.All, job, apply = true, func(tx *store.Tx) { tx.Swap(0, 1) }, func() { m.model[0], m.model[1] = m.model[1], m.model[0] }
	}
	errGaveUp, givesUp := errors.New("gave up"), m.rng.IntN(8) == 0
	shard := m.store.Shard(m.rng.IntN(m.options.Shards))
	shard.Prefetch(db, scope.Keys, nil)
	if m.rng.IntN(4) > 0 {
		scope.Waiter = &store.Waiter{Wake: func() { m.wakes++ }}
	}
	receipt, err := store.Receipt(0), store.ErrCold
	for errors.Is(err, store.ErrCold) {
		receipt, err = shard.Run(&scope, store.JobFunc(func(tx *store.Tx) {
			if job(tx); givesUp {
				tx.Abort(errGaveUp)
			}
		}))
		shard.PumpReads()
		for errors.Is(err, store.ErrCold) && scope.Waiter.Waiting() {
			shard.PumpReads()
		}
	}
	if err == nil {
		apply()
	} else if !errors.Is(err, errGaveUp) && !errors.Is(err, store.ErrFull) {
		m.Fatal(err)
	}
	if m.rng.IntN(4) == 0 {
		m.must(m.store.Await(receipt))
		shard.Maintain(m.rng.IntN(8) == 0)
		m.must(m.store.Groom())
	}
}

func (m *modelRun) check(tx *store.Tx) {
	for db, keys := range m.model {
		tx.Select(store.DB(db))
		var scanned, ordered []string
		for cursor, first := uint64(0), true; first || cursor != 0; first = false {
			cursor = tx.Scan(cursor, func(o store.Object) { scanned = append(scanned, string(o.Key())) })
		}
		slices.Sort(scanned)
		want := slices.Sorted(maps.Keys(keys))
		if !slices.Equal(scanned, want) || tx.Count().Keys != len(want) {
			m.Fatalf("db %d has keys %v, want %v", db, scanned, want)
		}
		if m.options.OrderedKeys {
			tx.AscendKeys(nil, func(o store.Object) bool { ordered = append(ordered, string(o.Key())); return true })
			if !slices.Equal(ordered, want) {
				m.Fatalf("db %d has ordered keys %v, want %v", db, ordered, want)
			}
		}
		for key, v := range keys {
			m.checkKey(tx, key, v)
		}
	}
}

func (m *modelRun) checkKey(tx *store.Tx, key string, want modelValue) {
	o := tx.Get([]byte(key))
	if o.Type() != want.typ || o.ExpiresAt() != want.expiresAt {
		m.Fatalf("%s is a %v until %d, want a %v until %d", key, o.Type(), o.ExpiresAt(), want.typ, want.expiresAt)
	}
	if want.typ == store.String {
		third := len(want.text) / 3
		if !bytes.Equal(tx.String(o), want.text) || !bytes.Equal(tx.AppendString(nil, o, third, third), want.text[third:2*third]) {
			m.Fatalf("%s has the wrong text", key)
		}
		return
	}
	c, fields := tx.Open(o), map[string]string{}
	var sortKeys []string
	c.Each(func(field, value []byte) bool {
		if got, _ := c.Get(field); !bytes.Equal(got, value) {
			m.Fatalf("%s: Get and Each disagree on %s", key, field)
		}
		if fields[string(field)] = string(value); want.typ == store.SortedSet {
			field = slices.Concat(value, field)
		}
		sortKeys = append(sortKeys, string(field))
		return true
	})
	if !maps.Equal(fields, want.fields) || c.Len() != len(sortKeys) {
		m.Fatalf("%s has %d fields, want %d, or other values", key, len(sortKeys), len(want.fields))
	}
	if middle := len(sortKeys) / 2; want.typ != store.Hash && want.typ != store.Set {
		if !slices.IsSorted(sortKeys) || c.Rank([]byte(sortKeys[middle])) != middle {
			m.Fatalf("%s is out of order", key)
		}
	}
}

func TestStoreMatchesModel(t *testing.T) {
	for seed := range uint64(24) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			options := store.Options{Shards: 1 + int(seed%3), OrderedKeys: seed%2 == 0, HashSeed: seed + 1}
			if seed%4 == 3 {
				options.Capacity = 14 * 32 << 10
			}
			cold := seed >= 8
			if cold {
				options.CheckpointPath, options.CheckpointSegments = filepath.Join(t.TempDir(), "checkpoint"), 1
				options.MaxMemory, options.RecoveryWorkers = 360<<10, int(seed%3)
			}
			if seed%5 == 4 {
				options.NewIndex = func(keys index.Keys) index.Index { return hotring.New(keys) }
			}
			var checkpoints int64
			m := &modelRun{harness: newHarness(t, options), rng: rand.New(rand.NewPCG(seed, 0)), model: model{{}, {}}}
			for range 30 {
				for range 150 {
					m.step()
				}
				m.run(m.check)
				if m.rng.IntN(4) == 0 {
					m.options.Shards = 1 + m.rng.IntN(3)
					checkpoints += m.store.Stats().Checkpoints
					m.reopen()
					m.run(m.check)
				}
			}
			if cold && (m.wakes == 0 || checkpoints == 0) {
				t.Errorf("the run had %d waits for cold records and %d checkpoints", m.wakes, checkpoints)
			}

			m.run(func(tx *store.Tx) { tx.Flush(0); tx.Flush(1) })
			m.quiesce()
			if live := m.store.LiveBytes(); live > 200 {
				t.Errorf("an empty store has %d live bytes", live)
			}
		})
	}
}

func TestSmallWritesToALongStringAreSmallAndReadBack(t *testing.T) {
	const writes = 5000
	h, key, rng := newHarness(t, store.Options{SegmentSize: 256 << 10}), []byte("k"), rand.New(rand.NewPCG(1, 2))
	want := make([]byte, 20_000)
	h.run(func(tx *store.Tx) { tx.WriteString(key, len(want)-1, []byte{0}) })
	for i := range writes {
		data := bytes.Repeat([]byte{byte(i)}, 1+rng.IntN(4))
		if i%500 == 0 {
			data = bytes.Repeat(data[:1], rng.IntN(9000))
		}
		at, from := rng.IntN(len(want)-len(data)), rng.IntN(len(want))
		copy(want[at:], data)
		h.run(func(tx *store.Tx) {
			tx.WriteString(key, at, data)
			for _, part := range [][2]int{{max(at-2, 0), 3}, {from, len(want) - from}} {
				if got := tx.AppendString(nil, tx.Get(key), part[0], part[1]); !bytes.Equal(got, want[part[0]:][:part[1]]) {
					t.Errorf("after write %d, the %d bytes at %d are wrong", i, part[1], part[0])
				}
			}
		})
	}
	h.quiesce()
	if each := h.store.Stats().BytesAppended / writes; each > 400 {
		t.Errorf("a write took %d bytes", each)
	}
	sn := h.store.Snapshot(nil)
	defer sn.Close()
	if keys, err := contents(t, sn, 0); err != nil || !bytes.Equal(keys["k"].text, want) {
		t.Errorf("a snapshot has another string, error %v", err)
	}
}
