package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"math/bits"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"pmkv/hopscotch"
	"pmkv/hotring"
	"pmkv/index"
	"pmkv/internal/backend"
	"pmkv/internal/offheap"
	"pmkv/internal/store"
	"pmkv/logalloc"
	"pmkv/pmem"
)

// An Index is a kind of hash index.
type Index uint8

// The indexes.
const (
	Hopscotch Index = iota
	HotRing
)

func (i Index) create(keys index.Keys) index.Index {
	if i == HotRing {
		return hotring.New(keys)
	}
	return hopscotch.New(keys)
}

// A PmemProfile names a model of persistent memory's delays.
type PmemProfile uint8

// The profiles.
const (
	NoProfile PmemProfile = iota
	OptaneProfile
)

// BackendOptions returns the settings that choose and tune the device.
func (c *Config) BackendOptions() backend.Options {
	options := backend.Options{
		Dir: c.Dir, Kind: c.Backend, Format: c.PmemFormat, WriteUnit: c.WriteUnit, Flush: c.PmemFlush, ShardCPUs: c.CPUs,
	}
	model := c.PmemModel
	if c.PmemProfile == OptaneProfile {
		optane := pmem.Optane()
		model.ReadLatency = cmp.Or(model.ReadLatency, optane.ReadLatency)
		model.WriteLatency = cmp.Or(model.WriteLatency, optane.WriteLatency)
		model.ReadBandwidth = cmp.Or(model.ReadBandwidth, optane.ReadBandwidth)
		model.WriteBandwidth = cmp.Or(model.WriteBandwidth, optane.WriteBandwidth)
	}
	if model != (pmem.Model{}) {
		options.Model = &model
	}
	return options
}

// StoreOptions returns the settings that a store opens with. [Config.ApplyTo]
// adds those that depend on what it holds.
func (c *Config) StoreOptions() store.Options {
	return store.Options{
		Shards: c.Shards, Durability: c.Durability, SegmentSize: c.newSegmentSize(), Capacity: c.boundedCapacity(c.Capacity),
		MaxMemory: c.MaxMemory, GarbagePercent: c.GarbagePercent, NewIndex: c.Index.create, OrderedKeys: c.OrderedKeys,
		Slack: offheap.Slack, ResetOnDamage: c.ResetOnDamage, RecoveryWorkers: runtime.GOMAXPROCS(0),
	}
}

// newSegmentSize keeps the few segments that a full store leaves unused a
// small share of a cache.
func (c *Config) newSegmentSize() int {
	const segmentsInCache, smallest = 256, 256 << 10
	capacity := c.EffectiveCapacity()
	if c.SegmentSize != 0 || c.Eviction == store.NoEviction || capacity == 0 {
		return c.SegmentSize
	}
	return min(max(1<<bits.Len64(uint64(capacity/segmentsInCache/2)), smallest), logalloc.DefaultSegmentSize)
}

// isRedisCache reports whether the settings are those of a Redis that is used
// as a cache, where maxmemory bounds the data.
func (c *Config) isRedisCache() bool {
	return c.Capacity == 0 && c.maxMemoryGiven && c.MaxMemory != 0 && c.Eviction != store.NoEviction
}

// EffectiveCapacity returns the bytes that the store may take, or zero for as
// many as the disk has.
func (c *Config) EffectiveCapacity() int64 {
	if c.isRedisCache() || c.Backend == backend.InMemory && c.Capacity == 0 && c.MaxMemory != 0 {
		return c.boundedCapacity(max(c.MaxMemory, int64((logalloc.MinSegments+c.Shards)*c.SegmentSize)))
	}
	return c.boundedCapacity(c.Capacity)
}

func (c *Config) boundedCapacity(bytes int64) int64 {
	if c.deviceSize != 0 && (bytes == 0 || bytes > c.deviceSize) {
		return c.deviceSize
	}
	return bytes
}

// Storage is an open store and the device under it.
type Storage struct {
	Store   *store.Store
	Backend *backend.Backend
}

// OpenStore opens the device and recovers the store on it. The settings must
// be resolved, and not yet shared.
func (c *Config) OpenStore(log *slog.Logger) (*Storage, error) {
	device, err := backend.Open(c.BackendOptions())
	if err != nil {
		return nil, err
	}
	c.deviceSize = device.FixedSize
	options := c.StoreOptions()
	options.Mapped, options.CheckpointPath = !device.ImagesCostDRAM, filepath.Join(c.Dir, checkpointFile)
	options.Progress, options.Warn = logProgress(log), func(err error) { log.Warn(err.Error()) }
	opened, err := store.Open(device.Device, options)
	if _, damaged := errors.AsType[*logalloc.DamageError](err); damaged {
		err = fmt.Errorf("%s: %w; run `pmkv check --dir %s` to see what is lost and salvage the rest", device.Path, err, c.Dir)
	}
	if err != nil {
		return nil, errors.Join(err, device.Close())
	}
	storage := &Storage{opened, device}
	c.SegmentSize = opened.Stats().SegmentSize
	if err := c.ApplyTo(opened); err != nil {
		return nil, errors.Join(err, storage.Close())
	}
	return storage, nil
}

const checkpointFile = "pmkv.checkpoint"

// logProgress reports on a slow start once a second.
func logProgress(log *slog.Logger) func(stage string, share float64) {
	var mu sync.Mutex
	last := time.Now()
	return func(stage string, share float64) {
		mu.Lock()
		defer mu.Unlock()
		if time.Since(last) >= time.Second {
			last = time.Now()
			log.Info("loading", "stage", stage, "percent", int(100*share))
		}
	}
}

// Close makes every write durable and releases the device.
func (s *Storage) Close() error { return errors.Join(s.Store.Close(), s.Backend.Close()) }

// ApplyTo hands the live settings to a running store. After an error it has
// changed nothing.
func (c *Config) ApplyTo(s *store.Store) error {
	// Here maxmemory alone does not bound the data, so a policy could wipe most of it out unawares.
	if c.isRedisCache() && !c.cacheBounded && s.LiveBytes() > c.EffectiveCapacity() {
		return fmt.Errorf("the store holds %d bytes, and with an evicting maxmemory-policy it would evict down to maxmemory; "+
			"set capacity to the size that it should keep", s.LiveBytes())
	}
	if err := s.SetCapacity(c.EffectiveCapacity()); err != nil {
		return err
	}
	c.cacheBounded = c.isRedisCache()
	s.SetEviction(c.Eviction)
	s.SetMaxMemory(c.MaxMemory)
	s.SetDurability(c.Durability)
	s.SetGarbagePercent(c.GarbagePercent)
	return nil
}

// StoreIsNew reports whether opening the store would create it in a folder.
func (c *Config) StoreIsNew() bool {
	_, err := os.Stat(filepath.Join(c.Dir, backend.LogFile))
	return errors.Is(err, fs.ErrNotExist)
}

// RedisData returns an error that names a dump or an append-only file in the
// store's folder, if there is one. A Redis would have started from it.
func (c *Config) RedisData() error {
	has := func(names ...string) string {
		for _, name := range names {
			if _, err := os.Stat(filepath.Join(c.Dir, name)); err == nil {
				return filepath.Join(c.Dir, name)
			}
		}
		return ""
	}
	if path := has(Find("appenddirname").Get(c), Find("appendfilename").Get(c)); path != "" {
		return fmt.Errorf("%s holds Redis's append-only data, which pmkv cannot read: have Redis SAVE it and run pmkv import on the dump, or move it away", path)
	}
	if path := has(c.DumpFile, "dump.rdb"); path != "" {
		return fmt.Errorf("%s is a dump that is not in the store: run `pmkv import %[1]s --dir %s`, or move it away", path, c.Dir)
	}
	return nil
}
