// Package load is the engine under the benchmarks. It paces operations, carries
// them over many connections with one event loop a thread, and keeps their
// latencies in HDR histograms. What an operation is, its callers say.
//
// Work goes in batches: a connection starts up to a pipeline's worth of
// operations, and starts more once all have finished, as redis-benchmark does.
package load

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"syscall"
	"time"
)

// Limits on a [Plan] and on the connections that carry it.
const (
	MaxPipeline    = 1 << 16
	MaxConnections = 1 << 14
)

// ProgressInterval is how often a plan's Progress is called.
const ProgressInterval = 250 * time.Millisecond

// A Plan says how much to do, and how fast. A run ends at the first of its two
// bounds, and needs at least one.
type Plan struct {
	Threads    int           // event loops, or goroutines that call a store
	Pipeline   int           // the most operations in a batch
	Rate       float64       // operations a second over all threads; zero is a closed loop
	Operations int64         // zero for no bound
	Duration   time.Duration // zero for no bound

	// Progress, if set, is called a few times a second with the operations done so far.
	Progress func(done int64, elapsed time.Duration)
}

// Validate reports what is wrong with the plan.
func (p Plan) Validate() error {
	switch {
	case p.Threads < 1 || p.Threads > MaxConnections:
		return fmt.Errorf("threads must be from 1 to %d, not %d", MaxConnections, p.Threads)
	case p.Rate != 0 && (math.IsNaN(p.Rate) || p.Rate < 0.01 || p.Rate > 1e9):
		return fmt.Errorf("the rate must be from 0.01 to 1e9 operations a second, or 0 for a closed loop, not %v", p.Rate)
	case p.Operations < 0 || p.Duration < 0:
		return errors.New("the duration and the number of operations cannot be negative")
	case p.Operations == 0 && p.Duration == 0:
		return errors.New("a run needs a duration or a number of operations")
	}
	return CheckPipeline(p.Pipeline)
}

// CheckPipeline refuses a pipeline that no plan may have.
func CheckPipeline(pipeline int) error {
	if pipeline < 1 || pipeline > MaxPipeline {
		return fmt.Errorf("the pipeline must be from 1 to %d, not %d", MaxPipeline, pipeline)
	}
	return nil
}

// CheckInFlight refuses a run whose requests and replies, of about size bytes
// an operation, would take too much of the client's memory.
func CheckInFlight(connections, pipeline, size int) error {
	const limit = 4 << 30
	if float64(connections)*float64(pipeline)*float64(size) > limit {
		return fmt.Errorf("%d connections, each with %d operations of about %d bytes in flight, would need over %d GiB: lower one of the three",
			connections, pipeline, size, limit>>30)
	}
	return nil
}

// Run calls work on each of the plan's threads, and merges what they measured.
// The first error ends them all.
func Run(ctx context.Context, plan Plan, work func(*Worker) error) (*Result, error) {
	if err := plan.Validate(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)

	cpuBefore, start := processCPU(), time.Now()
	workers := make([]*Worker, plan.Threads)
	var running sync.WaitGroup
	for i := range workers {
		worker := newWorker(plan, i, start)
		workers[i] = worker
		context.AfterFunc(ctx, func() { worker.stopped.Store(true) })
		running.Go(func() {
			if err := work(worker); err != nil {
				cancel(err)
			}
		})
	}
	finished := make(chan struct{})
	go func() {
		running.Wait()
		close(finished)
	}()
	if plan.Progress != nil {
		reportProgress(plan.Progress, workers, finished)
	}
	<-finished
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	result := &Result{Start: start, ClientCPU: processCPU() - cpuBefore}
	for _, worker := range workers {
		result.merge(worker)
	}
	return result, nil
}

func reportProgress(report func(int64, time.Duration), workers []*Worker, finished <-chan struct{}) {
	ticks := time.NewTicker(ProgressInterval)
	defer ticks.Stop()
	for {
		select {
		case <-finished:
			return
		case <-ticks.C:
			var done int64
			for _, worker := range workers {
				done += worker.done.Load()
			}
			report(done, workers[0].Now())
		}
	}
}

func processCPU() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // fails only for bad arguments
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
