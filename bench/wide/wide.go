// Package wide compares pmkv with its peers over a wide table of cells, each of
// which departs from the headline case along one axis: the command, the size
// of a value or a collection, the connections, the transport or a setting.
package wide

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"time"

	"pmkv/bench"
	"pmkv/bench/compare"
	"pmkv/bench/load"
)

// A Cell is one kind of work on one kind of server.
type Cell struct {
	Name        string
	Work        string // what one operation is
	Connections int
	Pipeline    int

	setup *setup
	data  *fixture
	run   work
	chore compare.Chore // in place of run
}

// work runs a cell on a client that has its data and its connections.
type work func(context.Context, *bench.Client, load.Plan) (*load.Result, error)

// A setup is how the servers are started.
type setup struct {
	name      string
	pmkvFlags []string
	peers     compare.Durability // empty for the comparison's own
	transport compare.Transport
	noPeers   bool
}

// A fixture is the data that cells work on. The cells of one run in their
// order, so one that changes the data comes after those that rely on it.
type fixture struct {
	bench.Dataset
	fill     bench.Operation // for each element
	finish   bench.Operation // for each key, after that
	commands [][]string      // once, after that
	// churn makes garbage for pmkv's cleaner. Only pmkv gets it, so it must
	// leave the data the same size.
	churn bench.Operation
}

// Select keeps the cells whose names match a regular expression.
func Select(cells []Cell, pattern string) ([]Cell, error) {
	expression, err := regexp.Compile(pattern)
	if err != nil {
		return nil, err
	}
	cells = slices.DeleteFunc(slices.Clone(cells), func(c Cell) bool { return !expression.MatchString(c.Name) })
	if len(cells) == 0 {
		return nil, fmt.Errorf("no cell's name matches %q", pattern)
	}
	return cells, nil
}

// Run measures the cells. Those with the same setup and data share one start
// of the servers. A group that fails is named in the report, and costs only its own cells.
func Run(ctx context.Context, headline bench.Client, cells []Cell, options compare.Options) (*Report, error) {
	if err := options.Validate(); err != nil {
		return nil, err
	}
	options.Brisk = true
	report := &Report{Headline: headline.String()}
	for _, group := range groups(cells) {
		outcome, err := runGroup(ctx, headline, group, options)
		switch {
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case err != nil:
			fmt.Fprintln(options.Log, err)
			report.addFailure(group, err)
		default:
			report.add(group, outcome)
		}
	}
	report.conclude()
	return report, nil
}

// groups gathers the cells that have the same setup and data, in their order.
func groups(cells []Cell) (all [][]Cell) {
	for _, cell := range cells {
		if i := slices.IndexFunc(all, func(group []Cell) bool { return group[0].setup == cell.setup && group[0].data == cell.data }); i >= 0 {
			all[i] = append(all[i], cell)
		} else {
			all = append(all, []Cell{cell})
		}
	}
	return all
}

func runGroup(ctx context.Context, headline bench.Client, cells []Cell, options compare.Options) (*compare.Report, error) {
	setup := cells[0].setup
	var err error
	if options.Sides, err = setup.sides(options.Sides); err != nil {
		return nil, err
	}
	options.Transport = setup.transport
	suite := compare.Suite{NewDriver: func(server load.Server, threads int) compare.Driver {
		return newDriver(headline, cells, server, threads)
	}}
	for _, cell := range cells {
		if cell.chore != "" {
			suite.Chores = append(suite.Chores, cell.chore)
		} else {
			suite.Rows = append(suite.Rows, cell.Name)
		}
	}
	return compare.Run(ctx, suite, options)
}

// sides puts the setup's flags last, so that a cell is what its name says.
func (s *setup) sides(base []compare.Side) (sides []compare.Side, err error) {
	var peerFlags []string
	if s.peers != "" {
		if peerFlags, err = s.peers.Flags(); err != nil {
			return nil, err
		}
	}
	for i, side := range base {
		extra := s.pmkvFlags
		if i > 0 {
			extra = peerFlags
		}
		if i == 0 || !s.noPeers {
			sides = append(sides, side.With(extra...))
		}
	}
	return sides, nil
}

type driver struct {
	client bench.Client
	data   *fixture
	cells  []Cell
}

func newDriver(client bench.Client, group []Cell, server load.Server, threads int) *driver {
	client.Dataset, client.Server, client.Threads = group[0].data.Dataset, server, threads
	return &driver{client, group[0].data, group}
}

func (d *driver) Load(ctx context.Context) error {
	client, pipeline := d.client, d.client.DeepPipeline()
	_, err := load.Flawless(client.Sweep(ctx, "loading", d.data.fill, pipeline))
	if client.Elements = 0; err == nil && d.data.finish != nil {
		_, err = load.Flawless(client.Sweep(ctx, "loading", d.data.finish, pipeline))
	}
	for _, command := range d.data.commands {
		if err == nil {
			_, err = client.Server.Do(ctx, command...)
		}
	}
	return err
}

func (d *driver) Overwrite(ctx context.Context) (*load.Result, error) {
	plan := d.client.OverwritePlan()
	plan.Pipeline = min(plan.Pipeline, pipelined)
	if d.data.Elements > 0 { // a change to one may rewrite a whole record of them
		plan.Duration = 250 * time.Millisecond
	}
	return d.client.Repeat(ctx, "overwriting", d.data.churn, plan)
}

func (d *driver) RunRow(ctx context.Context, row int, duration time.Duration) (*load.Result, error) {
	cell := d.cells[row]
	client := d.client
	client.Connections, client.Seed = cell.Connections, d.client.NextSeed()
	return cell.run(ctx, &client, load.Plan{Threads: client.Threads, Pipeline: cell.Pipeline, Duration: duration})
}
