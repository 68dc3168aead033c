// Package scaling measures how pmkv's speed changes with its number of shards
// and of keys.
package scaling

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"pmkv/bench"
	"pmkv/bench/compare"
	"pmkv/bench/plot"
)

// Options set the scale of the studies.
type Options struct {
	compare.Options // whose only side is pmkv
	Client          bench.Client

	Backends      []string // the profile and growth studies use the first
	Index         string
	Shards        []int
	ProfileShards []int
	Sizes         []int  // numbers of keys, rising
	Out           string // the folder for profiles
}

// Validate reports what is wrong with the options.
func (o Options) Validate() error {
	switch {
	case len(o.Backends) == 0 || len(o.Shards) == 0 || len(o.ProfileShards) == 0 || len(o.Sizes) == 0:
		return errors.New("the lists of backends, shards and sizes cannot be empty")
	case slices.Min(slices.Concat(o.Shards, o.ProfileShards, o.Sizes)) < 1:
		return errors.New("numbers of shards and of keys must be positive")
	case !slices.IsSorted(o.Sizes) || len(slices.Compact(slices.Clone(o.Sizes))) < len(o.Sizes):
		return errors.New("each size must be larger than the last")
	}
	largest := o.Client
	largest.Keys = uint64(slices.Max(o.Sizes))
	return errors.Join(o.Options.Validate(), o.Client.Validate(window), largest.Validate(window))
}

// A Study adds its charts to a map, by the names of their files.
type Study struct {
	Name, Summary string
	Run           func(Options, context.Context, Charts) error
}

// Charts are a study's results, by name.
type Charts map[string]*plot.Table

// Studies lists them all.
var Studies = []Study{
	{"embedded", "GET and SET by number of shards, on a store in this process", Options.embedded},
	{"network", "the headline rows by number of shards, on a server", Options.network},
	{"profile", "CPU and mutex profiles of a store with many shards", Options.profile},
	{"growth", "time for an operation and bytes for a key, by number of keys", Options.growth},
}

// ParseStudy finds a study by its name.
func ParseStudy(name string) (Study, error) {
	if i := slices.IndexFunc(Studies, func(s Study) bool { return s.Name == name }); i >= 0 {
		return Studies[i], nil
	}
	return Study{}, fmt.Errorf("there is no study %q; see --help", name)
}

var commands = []bench.Command{bench.Get, bench.Set}

func (c Charts) add(name, title, xLabel, yLabel string) *plot.Table {
	c[name] = &plot.Table{Title: title, XLabel: xLabel, YLabel: yLabel, LogX: true}
	return c[name]
}

// withStores runs a function on loaded stores, one for each number of shards, whose cleaners are at work.
func (o Options) withStores(ctx context.Context, backend string, shards []int, run func([]*embedded) error) (err error) {
	var stores []*embedded
	for _, n := range shards {
		fmt.Fprintf(o.Log, "loading a store with --backend %s --shards %d\n", backend, n)
		e, openErr := o.open(backend, n)
		if openErr != nil {
			return openErr
		}
		defer func() { err = errors.Join(err, e.remove()) }()
		if _, err := e.growTo(ctx, o.Client.Keys); err != nil {
			return err
		}
		if err := e.warm(ctx); err != nil {
			return err
		}
		stores = append(stores, e)
	}
	return run(stores)
}

func (o Options) embedded(ctx context.Context, charts Charts) error {
	chart := charts.add("embedded", "The embedded store", "shards", "operations a second")
	for _, backend := range o.Backends {
		err := o.withStores(ctx, backend, o.Shards, func(stores []*embedded) error {
			for _, command := range commands {
				medians, err := o.medianThroughputs(ctx, command, stores...)
				if err != nil {
					return err
				}
				for i, median := range medians {
					chart.Add(fmt.Sprintf("%s, %v", command, stores[i].Backend.Kind), float64(o.Shards[i]), median)
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (o Options) network(ctx context.Context, charts Charts) error {
	for _, backend := range o.Backends {
		options := o.Options
		options.Sides = nil
		for _, n := range o.Shards {
			options.Sides = append(options.Sides, o.Sides[0].With("--backend", backend, "--index", o.Index, "--shards", strconv.Itoa(n)))
		}
		report, err := compare.Run(ctx, bench.Suite(o.Client, bench.Headline()), options)
		if err != nil {
			return err
		}
		title := "Over loopback, on the backend " + backend
		speed := charts.add("network-"+backend, title, "shards", "operations a second")
		cost := charts.add("network-"+backend+"-cpu", title, "shards", "operations per server CPU-second")
		for _, row := range report.Rows {
			for i, result := range row.Results {
				speed.Add(row.Name, float64(o.Shards[i]), result.Median.Throughput)
				cost.Add(row.Name, float64(o.Shards[i]), result.Median.PerServerCPU)
			}
		}
	}
	return nil
}

// growth takes one store with one shard through all the sizes.
func (o Options) growth(ctx context.Context, charts Charts) (err error) {
	e, err := o.open(o.Backends[0], 1)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, e.remove()) }()
	title := fmt.Sprintf("A growing store, on %v", e.Backend.Kind)
	times := charts.add("growth-time", title, "keys", "nanoseconds an operation")
	space := charts.add("growth-bytes", title, "keys", "bytes a key")
	for _, size := range o.Sizes {
		fmt.Fprintf(o.Log, "growing to %d keys\n", size)
		keys := float64(size)
		added, err := e.growTo(ctx, uint64(size))
		if err == nil {
			err = e.warm(ctx)
		}
		if err != nil {
			return err
		}
		times.Add("SET of a new key", keys, nanoseconds(added.Throughput()))
		for _, command := range commands {
			medians, err := o.medianThroughputs(ctx, command, e)
			if err != nil {
				return err
			}
			times.Add(string(command), keys, nanoseconds(medians[0]))
		}
		stats := e.store.Stats()
		space.Add("index", keys, float64(stats.IndexBytes)/keys)
		space.Add("live records", keys, float64(e.store.LiveBytes())/keys)
		space.Add("DRAM", keys, float64(stats.IndexBytes+stats.CachedBytes)/keys)
		space.Add("device", keys, float64(stats.DeviceBytes)/keys)
	}
	return nil
}

func nanoseconds(throughput float64) float64 { return 1e9 / throughput }
