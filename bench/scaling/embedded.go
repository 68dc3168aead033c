package scaling

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"

	"pmkv/bench"
	"pmkv/bench/compare"
	"pmkv/bench/keygen"
	"pmkv/bench/load"
	"pmkv/internal/config"
	"pmkv/internal/store"
	"pmkv/internal/ycsbstore"
)

// A shard works as it does in a busy server: it prefetches a pipeline's keys
// together, and commits once for a round of its connections.
const (
	window = 32
	round  = 32 * window
)

// An embedded store holds a dataset's strings in this process, with a goroutine for each shard.
type embedded struct {
	*ycsbstore.Store
	store  *store.Store
	client bench.Client
	shards int
	dir    string
	loaded uint64 // keys
}

func (o Options) open(backend string, shards int) (*embedded, error) {
	settings := config.Default()
	err := errors.Join(settings.Set("backend", backend), settings.Set("index", o.Index), settings.Set("shards", strconv.Itoa(shards)))
	if err != nil {
		return nil, err
	}
	if settings.Dir, err = os.MkdirTemp(o.Dir, "pmkv-scaling-"); err != nil {
		return nil, err
	}
	settings.Resolve()
	opened, err := ycsbstore.Open(settings)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(settings.Dir))
	}
	return &embedded{Store: opened, store: opened.Store, client: o.Client, shards: shards, dir: settings.Dir}, nil
}

func (e *embedded) remove() error { return errors.Join(e.Close(), os.RemoveAll(e.dir)) }

// growTo adds keys until there are this many.
func (e *embedded) growTo(ctx context.Context, keys uint64) (*load.Result, error) {
	plan, next := load.Plan{Operations: int64(keys - e.loaded)}, keygen.NewSequence(e.loaded)
	e.loaded, e.client.Keys = keys, keys
	return e.run(ctx, bench.Set, plan, next)
}

// warm overwrites keys until the cleaner has been at work for a whole pass, as a comparison does.
func (e *embedded) warm(ctx context.Context) error {
	before := e.store.Stats().SegmentsCleaned
	for range compare.MaxOverwrites {
		cleaning := e.store.Stats().SegmentsCleaned > before
		if _, err := e.repeat(ctx, bench.Set, e.client.OverwritePlan()); err != nil || cleaning {
			return err
		}
	}
	return fmt.Errorf("no segment was cleaned in %d passes of overwrites", compare.MaxOverwrites)
}

func (e *embedded) repeat(ctx context.Context, command bench.Command, plan load.Plan) (*load.Result, error) {
	return e.run(ctx, command, plan, e.client.Distribution())
}

func (e *embedded) run(ctx context.Context, command bench.Command, plan load.Plan, keys keygen.Distribution) (*load.Result, error) {
	plan.Threads, plan.Pipeline = e.shards, round
	seed := e.client.NextSeed()
	return load.Run(ctx, plan, func(w *load.Worker) error {
		c := &caller{worker: w, store: e.store, shard: e.store.Shard(w.ID), distribution: keys, random: keygen.NewRand(seed, w.ID)}
		c.scope.Grows = command == bench.Set
		for i := range c.entries {
			c.entries[i] = e.client.NewEntry()
			c.keys[i] = c.entries[i].Key
		}
		return w.Each(c.execute)
	})
}

// A caller is one shard's load. It is also the job that it runs, so that it allocates nothing.
type caller struct {
	worker       *load.Worker
	store        *store.Store
	shard        *store.Shard
	distribution keygen.Distribution
	random       keygen.Rand

	scope   store.Scope // which grows for SET
	entries [window]bench.Entry
	keys    [window][]byte
	current *bench.Entry
}

func (c *caller) execute(batch load.Batch) (load.Instant, error) {
	var latest store.Receipt
	for left := batch.Size; left > 0; left -= window {
		keys := c.keys[:min(left, window)]
		for i := range keys {
			c.entries[i].Renumber(c.distribution.Next(&c.random))
		}
		c.shard.Prefetch(0, keys, nil)
		for i := range keys {
			c.current, c.scope.Keys = &c.entries[i], keys[i:i+1]
			receipt, err := c.shard.Run(&c.scope, c)
			if err != nil {
				return 0, err
			}
			latest = max(latest, receipt)
		}
	}
	c.shard.Maintain(false)
	if !c.store.Ready(latest) {
		if err := c.store.Await(latest); err != nil {
			return 0, err
		}
	}
	return c.worker.Now(), nil
}

func (c *caller) Run(tx *store.Tx) {
	if c.scope.Grows {
		tx.SetString(c.current.Key, c.current.Value, store.Never)
	} else if object := tx.Get(c.current.Key); !object.Exists() || !bytes.Equal(tx.String(object), c.current.Value) {
		tx.Abort(fmt.Errorf("the key %s is missing, or has the wrong value", c.current.Key))
	}
}

// medianThroughputs gives the stores turns at a command, each going first in turn.
func (o Options) medianThroughputs(ctx context.Context, command bench.Command, stores ...*embedded) (medians []float64, err error) {
	rounds := make([][]*load.Result, len(stores))
	for turn := range o.Rounds * len(stores) {
		i := (turn + turn/len(stores)) % len(stores)
		result, err := stores[i].repeat(ctx, command, load.Plan{Duration: o.Duration})
		if err != nil {
			return nil, err
		}
		rounds[i] = append(rounds[i], result)
	}
	for _, results := range rounds {
		medians = append(medians, load.Median(results, (*load.Result).Throughput))
	}
	return medians, nil
}
