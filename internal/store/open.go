package store

import (
	"errors"
	"fmt"

	"pmkv/gc"
	"pmkv/index"
	"pmkv/logalloc"
)

// Open recovers the store on a device, or creates one. Damage is a
// [*logalloc.DamageError]. The caller closes the device, after the store.
func Open(device logalloc.Device, options Options) (*Store, error) {
	options.setDefaults()
	s, err := recoverStore(device, options)
	if !isDamage(err) || !options.ResetOnDamage {
		return s, err
	}
	options.Warn(fmt.Errorf("erasing the store and starting empty: %w", err))
	logOptions := options.LogOptions()
	logOptions.Erase = true
	log, err := logalloc.Open(device, logOptions)
	if err != nil {
		return nil, err
	}
	return load(log, options, nil)
}

func isDamage(err error) bool {
	_, damaged := errors.AsType[*logalloc.DamageError](err)
	return damaged
}

func recoverStore(device logalloc.Device, options Options) (*Store, error) {
	if options.CheckpointPath != "" {
		s, err := openFromCheckpoint(device, options)
		if isDamage(err) {
			return nil, errors.Join(err, removeIfThere(options.CheckpointPath))
		}
		if !errors.Is(err, errBadCheckpoint) && !errors.Is(err, logalloc.ErrStaleSummary) {
			return s, err
		}
		options.Warn(err)
		if err := removeIfThere(options.CheckpointPath); err != nil {
			return nil, err
		}
	}
	return open(device, options, nil)
}

func openFromCheckpoint(device logalloc.Device, options Options) (*Store, error) {
	if err := removeIfThere(draftPath(options.CheckpointPath)); err != nil {
		return nil, err
	}
	c, err := openCheckpoint(options.CheckpointPath)
	if err != nil {
		return nil, err
	}
	return open(device, options, c)
}

// open takes the checkpoint over. It may be nil.
func open(device logalloc.Device, options Options, c *checkpoint) (*Store, error) {
	logOptions := options.LogOptions()
	if c != nil {
		logOptions.Summary = &logalloc.Summary{Header: c.header.Log, Segments: c.log}
	}
	log, err := logalloc.Open(device, logOptions)
	if err != nil {
		c.close()
		return nil, err
	}
	return load(log, options, c)
}

// LogOptions returns the options for the store's log.
func (o Options) LogOptions() logalloc.Options {
	o.setDefaults()
	options := logalloc.Options{
		SegmentSize: o.SegmentSize,
		Limit:       o.Capacity,
		Workers:     o.RecoveryWorkers,
		Progress:    func(share float64) { o.Progress("reading the log", share) },
	}
	if !o.Mapped {
		options.MaxImageBytes = o.MaxMemory
	}
	return options
}

// Load builds a store on a log from [logalloc.Inspect], and takes the log over.
// Jobs may only read, and the clock must stand at zero so that nothing expires.
func Load(log *logalloc.Log, options Options) (*Store, error) {
	options.setDefaults()
	options.CheckpointPath = ""
	return load(log, options, nil)
}

func load(log *logalloc.Log, options Options, c *checkpoint) (*Store, error) {
	s := &Store{
		options:    options,
		log:        newCachedLog(log),
		sizes:      sizesFor(log.SegmentSize()),
		partitions: make([]partition, partitionsFor(options.Shards)),
	}
	s.keys = &keyReader{log: s.log, hasher: index.NewHasher(options.HashSeed)}
	s.groomer.checkpoint = c
	s.janitor.cleaner = gc.New(log, rescuer{s})
	s.janitor.evictor.store = s
	s.janitor.evictor.random.Seed(options.HashSeed, 0)
	s.janitor.cleaner.SetEvictor(&s.janitor.evictor)
	s.SetEviction(options.Eviction)
	s.SetMaxMemory(options.MaxMemory)
	s.SetGarbagePercent(options.GarbagePercent)
	s.SetDurability(options.Durability)
	s.Confirm(Everything)

	var err error
	for len(s.shards) < options.Shards && err == nil {
		var shard *Shard
		if shard, err = newShard(s); err == nil {
			s.shards = append(s.shards, shard)
		}
	}
	if err == nil {
		err = s.SetCapacity(options.Capacity)
	}
	if err == nil {
		err = s.replay()
	}
	if err == nil {
		err = s.guarded(s.loadStanding)
	}
	if err != nil {
		_ = s.Close() // it can only repeat the error
		return nil, err
	}
	s.ticker.flushedAt.Store(int64(options.Clock()))
	return s, nil
}

// Close makes every write durable and frees the store's memory. No other call
// may be running, or follow.
func (s *Store) Close() error {
	err := errors.Join(s.groomer.close(s), s.janitor.cleaner.Close())
	for _, shard := range s.everyShard() {
		err = errors.Join(err, shard.fetcher.close())
	}
	s.spaces.each((*space).free)
	return errors.Join(err, s.log.Close())
}
