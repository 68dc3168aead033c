package bench

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"pmkv/bench/compare"
	"pmkv/bench/load"
)

// A Row is one line of a comparison.
type Row struct {
	Command  Command
	Pipeline int
}

// Headline is the rows that pmkv's speed is quoted by.
func Headline() []Row { return []Row{{Get, 32}, {Set, 32}, {Set, 1}, {Get, 1}} }

// String gives the form that ParseRow reads.
func (r Row) String() string {
	return fmt.Sprintf("%s:%d", strings.ToLower(string(r.Command)), r.Pipeline)
}

// ParseRow reads a command and a pipeline, as in "get:32".
func ParseRow(text string) (row Row, err error) {
	name, depth, _ := strings.Cut(text, ":")
	if row.Command, err = ParseCommand(name); err != nil {
		return row, err
	}
	if row.Pipeline, err = strconv.Atoi(depth); err != nil {
		return row, fmt.Errorf("the row %q needs a pipeline, as in get:32", text)
	}
	return row, load.CheckPipeline(row.Pipeline)
}

// Suite is a comparison of these rows, in which every server gets a copy of the client.
func Suite(client Client, rows []Row) compare.Suite {
	suite := compare.Suite{
		Description: client.String(),
		NewDriver: func(server load.Server, threads int) compare.Driver {
			d := &driver{client, rows}
			d.Server, d.Threads = server, threads
			return d
		},
	}
	for _, row := range rows {
		suite.Rows = append(suite.Rows, fmt.Sprintf("%s, pipeline %d", row.Command, row.Pipeline))
	}
	return suite
}

type driver struct {
	Client
	rows []Row
}

func (d *driver) Overwrite(ctx context.Context) (*load.Result, error) {
	return d.Run(ctx, Set, d.OverwritePlan())
}

func (d *driver) RunRow(ctx context.Context, row int, duration time.Duration) (*load.Result, error) {
	info, err := d.Server.Info(ctx)
	if err != nil {
		return nil, err
	}
	// Only in a cluster does a reply wait for the replica by itself.
	d.AwaitsReplica = d.rows[row].Command == Set && info.Number("connected_slaves") > 0 && info.Number("cluster_enabled") == 0
	return d.Run(ctx, d.rows[row].Command, load.Plan{Pipeline: d.rows[row].Pipeline, Duration: duration})
}
