// Package compare measures pmkv beside other servers on one machine. It starts
// each in a folder of its own at the same durability, pins them to the same
// CPUs, and lets them take turns, so that drift in the machine hits all alike.
package compare

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"pmkv/bench/load"
)

// A Suite is the work that servers are compared on.
type Suite struct {
	Description string
	Rows        []string
	Chores      []Chore // timed after the rows, on the data that those leave
	// NewDriver returns a client for one server, with this many event loops.
	NewDriver func(server load.Server, threads int) Driver
}

// A Driver does a suite's work on one server.
type Driver interface {
	// Load fills the empty server.
	Load(context.Context) error
	// Overwrite rewrites about as much data as was loaded.
	Overwrite(context.Context) (*load.Result, error)
	// RunRow does the work of one row, for a time.
	RunRow(ctx context.Context, row int, duration time.Duration) (*load.Result, error)
}

// Options say whom to compare, and for how long.
type Options struct {
	Sides []Side // pmkv first, then its peers
	Placement
	Transport Transport
	// Etcd, unless empty, gives each server a replica, and is where pmkv's two agree.
	Etcd string

	Rounds           int
	Duration, Warmup time.Duration // of each turn
	// Brisk suits many short turns. Only a row's first round has a warm-up and a
	// long wait for quiet; work that a server starts later than a brief wait
	// falls into its next turn.
	Brisk bool

	Log io.Writer // gets a line for each step
}

// Validate reports what is wrong with the options.
func (o Options) Validate() error {
	if o.Rounds < 1 || o.Duration <= 0 || o.Warmup < 0 {
		return errors.New("a comparison needs a round, a positive duration and a warm-up that is not negative")
	}
	return nil
}

// Run carries out a comparison, and leaves no process or folder behind. While
// it runs, this whole process is pinned to the client's CPUs.
func Run(ctx context.Context, suite Suite, options Options) (_ *Report, err error) {
	report := newReport(suite, options)
	if len(report.Rows) == 0 || len(options.Sides) == 0 {
		return nil, errors.New("a comparison needs a server and a row")
	}
	if err := options.Validate(); err != nil {
		return nil, err
	}
	unpin, err := Pin(options.ClientCPUs)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, unpin()) }()

	var contenders []*contender
	for i, side := range options.Sides {
		var p *Process
		var startErr error
		if options.Etcd == "" {
			p, startErr = Start(ctx, side, options.Placement, options.Transport)
		} else {
			p, startErr = startPair(ctx, side, i == 0, options)
		}
		if startErr != nil {
			return nil, startErr
		}
		defer func() { err = errors.Join(err, p.Remove()) }()
		contenders = append(contenders, &contender{p, suite.NewDriver(p.front, options.Threads())})
		report.addServer(p.name, side)
	}
	for _, c := range contenders {
		fmt.Fprintf(options.Log, "loading %s\n", c.name)
		if err := c.prepare(ctx); err != nil {
			return nil, c.Blame(err)
		}
	}
	if err := play(ctx, contenders, suite, options, report); err != nil {
		return nil, err
	}
	// Only a clean stop writes the profile that pmkv's flags may have asked for.
	if first := contenders[0]; first.isPmkv() {
		if err := first.Stop(ctx); err != nil {
			return nil, first.Blame(err)
		}
	}
	report.conclude()
	return report, nil
}

func play(ctx context.Context, contenders []*contender, suite Suite, options Options, report *Report) error {
	for r, row := range report.Rows {
		for round := range options.Rounds {
			for turn := range contenders {
				i := (round + turn) % len(contenders) // each goes first in turn
				c := contenders[i]
				sample, err := c.takeTurn(ctx, suite, r, round, options)
				if err != nil {
					return c.Blame(fmt.Errorf("%s: %w", row.Name, err))
				}
				row.Results[i].Rounds = append(row.Results[i].Rounds, sample)
				fmt.Fprintf(options.Log, "%s, round %d of %d: %s %v\n", row.Name, round+1, options.Rounds, c.name, sample)
			}
		}
	}
	return nil
}

type contender struct {
	*Process
	driver Driver
}

const cleanedField = "cleaner_segments_cleaned"

// MaxOverwrites is how many passes may go by before pmkv's cleaner must have begun.
const MaxOverwrites = 50

// prepare loads the server. A fresh log has nothing to clean, which would
// flatter pmkv, so it is then overwritten until its cleaner has been at work
// for a whole pass.
func (c *contender) prepare(ctx context.Context) error {
	if err := c.driver.Load(ctx); err != nil {
		return err
	}
	for pass, cleaning := 0, !c.isPmkv(); !cleaning; pass++ {
		info, err := c.Server.Info(ctx)
		if err != nil {
			return err
		}
		if _, reported := info[cleanedField]; !reported || pass == MaxOverwrites {
			return fmt.Errorf("INFO shows no %s after %d passes of overwrites", cleanedField, pass)
		}
		cleaning = info.Number(cleanedField) > 0
		if _, err := load.Flawless(c.driver.Overwrite(ctx)); err != nil {
			return err
		}
	}
	if _, err := c.settle(ctx, longQuiet); err != nil {
		return err
	}
	return c.suspend()
}

// takeTurn wakes the server for one round of a row or a chore.
func (c *contender) takeTurn(ctx context.Context, suite Suite, row, round int, options Options) (sample Sample, err error) {
	if err := c.resume(); err != nil {
		return Sample{}, err
	}
	quietBefore, quietAfter := longQuiet, longQuiet
	if options.Brisk {
		if quietAfter = briefQuiet; round > 0 {
			quietBefore, options.Warmup = 0, 0
		}
	}
	before, err := c.settle(ctx, quietBefore)
	if err != nil {
		return Sample{}, err
	}
	if row < len(suite.Rows) {
		sample, err = c.measure(ctx, row, options, before, quietAfter)
	} else {
		sample, err = c.doChore(ctx, suite.Chores[row-len(suite.Rows)])
	}
	if err != nil {
		return Sample{}, err
	}
	return sample, c.suspend()
}

// measure runs a row. The server's CPU time runs from one quiet moment to the
// next, so that work which it put off, or left to a child, is counted.
func (c *contender) measure(ctx context.Context, row int, options Options, before, quiet time.Duration) (_ Sample, err error) {
	warmup := new(load.Result)
	if options.Warmup > 0 {
		if warmup, err = load.Flawless(c.driver.RunRow(ctx, row, options.Warmup)); err != nil {
			return Sample{}, err
		}
	}
	started, err := c.Server.Info(ctx)
	if err != nil {
		return Sample{}, err
	}
	result, err := load.Flawless(c.driver.RunRow(ctx, row, options.Duration))
	if err != nil {
		return Sample{}, err
	}
	ended, err := c.Server.Info(ctx)
	if err != nil {
		return Sample{}, err
	}
	after, err := c.settle(ctx, quiet)
	if err != nil {
		return Sample{}, err
	}
	sample := Sample{
		Summary:         result.Summary(0),
		SegmentsCleaned: int64(ended.Number(cleanedField) - started.Number(cleanedField)),
		LogRewrites:     int64(ended.Number("aof_rewrites") - started.Number("aof_rewrites")),
	}
	sample.PerServerCPU = load.PerSecond(float64(warmup.Operations+result.Operations), after-before)
	return sample, nil
}
