// Package endure runs a full pmkv under mixed load for a long time, to show
// whether its memory, its disk and its speed stay level.
package endure

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"
	"time"

	"pmkv/bench"
	"pmkv/bench/compare"
	"pmkv/bench/load"
)

// fillShare is how much of the capacity is live when the load begins.
const fillShare = 0.8

// Options say what to run, and for how long.
type Options struct {
	Side compare.Side // pmkv
	compare.Placement
	Capacity, Policy string // as the server's settings take them

	Client             bench.Client // whose keys follow from the capacity
	Pipeline           int
	Duration, Interval time.Duration // of the load, and between samples

	Log io.Writer
}

// Validate reports what is wrong with the options.
func (o Options) Validate() error {
	if o.Interval < load.ProgressInterval || o.Duration < minSamples*o.Interval {
		return fmt.Errorf("the interval must be at least %v, and the duration at least %d intervals", load.ProgressInterval, minSamples)
	}
	o.Client.Keys = 1
	return errors.Join(load.CheckPipeline(o.Pipeline), o.Client.Validate(o.Pipeline*len(mix())))
}

// Run starts a server, loads it, stops it and checks its store. Once the load
// has begun, a failure goes into the report, so that the samples are not lost.
// The store is removed unless it fails its check.
func Run(ctx context.Context, options Options) (report *Report, err error) {
	if err := options.Validate(); err != nil {
		return nil, err
	}
	side := options.Side.With("--capacity", options.Capacity, "--maxmemory-policy", options.Policy)
	server, err := compare.Start(ctx, side, options.Placement, compare.TCP)
	if err != nil {
		return nil, err
	}
	keep := false
	defer func() {
		if !keep {
			err = errors.Join(err, server.Remove())
		}
	}()
	r := &run{Options: options, server: server}
	r.Client.Server, r.Client.Threads = server.Server, options.Threads()
	r.report = &Report{Machine: load.Machine(), Server: compare.Contestant{Flags: side.Flags}}
	unpin, err := compare.Pin(options.ClientCPUs)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, unpin()) }()

	if err := r.fill(ctx); err != nil {
		return nil, server.Blame(err)
	}
	r.note(r.drive(ctx))
	// An interrupt ends the load early, and the rest still follows.
	ctx = context.WithoutCancel(ctx)
	if err := server.Stop(ctx); err != nil {
		r.note(fmt.Errorf("stopping: %w", err))
	}
	if r.keepsFiles {
		output, _, err := server.Subcommand(ctx, "check", "--dir", server.DataDir())
		if r.report.Check = conclusion(output); err != nil {
			keep = true
			r.note(fmt.Errorf("the store is kept in %s: %w", server.DataDir(), err))
		}
	}
	r.report.conclude()
	return r.report, nil
}

type run struct {
	Options
	server     *compare.Process
	keepsFiles bool
	report     *Report
}

func (r *run) note(err error) {
	if err != nil {
		r.report.Failures = append(r.report.Failures, r.server.Blame(err).Error())
	}
}

// fill adds strings until enough is live. The load then chooses among twice as
// many keys, and so keeps the store evicting.
func (r *run) fill(ctx context.Context) error {
	info, err := r.server.Server.Info(ctx)
	if err != nil {
		return err
	}
	capacity := info.Number("capacity")
	if capacity == 0 {
		return errors.New("the store needs a capacity")
	}
	r.report.Server.Name, r.report.Capacity, r.keepsFiles = info.Product(), int64(capacity), info["backend"] != "memory"
	fmt.Fprintf(r.Log, "filling to %.0f%% of %s\n", 100*fillShare, mebibytes(capacity))

	// Half of what is missing cannot overshoot, unless a record is over twice this estimate.
	recordSize := float64(r.Client.ValueSize + len(r.Client.Prefix) + 40)
	var keys uint64
	for live := 0.0; live < 0.995*fillShare*capacity && info.Number("evicted_keys") == 0; live = info.Number("live_bytes") {
		more := 1 + uint64((fillShare*capacity-live)/recordSize/2)
		r.Client.Keys = keys + more
		if err := r.Client.LoadFrom(ctx, keys); err != nil {
			return err
		}
		if info, err = r.server.Server.Info(ctx); err != nil {
			return err
		}
		keys += more
	}
	r.Client.Keys = 2 * keys
	r.report.Filled = info.Number("live_bytes") / capacity
	r.report.Work = fmt.Sprintf("%v, each sending %d × (%s)", &r.Client, r.Pipeline, describe(mix()))
	return nil
}

func (r *run) drive(ctx context.Context) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	operation, plan := mix(), load.Plan{Pipeline: r.Pipeline, Duration: r.Duration}
	var doneBefore int64
	var before, logged time.Duration
	plan.Progress = func(done int64, now time.Duration) {
		if now-before < r.Interval-load.ProgressInterval/2 {
			return
		}
		sample, err := r.sample(ctx)
		if err != nil {
			cancel(err)
			return
		}
		sample.Seconds, sample.Throughput = now.Seconds(), load.PerSecond(float64(done-doneBefore)*float64(len(operation)), now-before)
		r.report.Samples, doneBefore, before = append(r.report.Samples, sample), done, now
		if now-logged >= 10*time.Second {
			logged = now
			fmt.Fprintln(r.Log, sample)
		}
	}
	r.Client.Terminal = nil // whose bar would take the place of the sampling
	result, err := r.Client.Repeat(ctx, "", operation, plan)
	if err != nil {
		return err
	}
	r.report.Commands, r.report.Slowest = result.Operations*int64(len(operation)), result.Total().Percentile(100)
	return result.Err()
}

func (r *run) sample(ctx context.Context) (Sample, error) {
	info, err := r.server.Server.Info(ctx)
	if err != nil {
		return Sample{}, err
	}
	disk, err := diskUsage(r.server.DataDir())
	count := func(field string) int64 { return int64(info.Number(field)) }
	return Sample{
		Resident: count("used_memory_rss"), Disk: disk, Live: count("live_bytes"),
		Evicted: count("evicted_keys"), Expired: count("expired_keys"), Cleaned: count("cleaner_segments_cleaned"),
	}, err
}

// diskUsage asks the file system rather than the server, and leaves out the holes of sparse files.
func diskUsage(dir string) (bytes int64, err error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil { // a checkpoint's draft may have gone
			bytes += 512 * info.Sys().(*syscall.Stat_t).Blocks
		}
	}
	return bytes, err
}
