// Package bench measures GET and SET, or any other [Operation], on a server that
// speaks the Redis protocol. It checks every reply, and its own commands touch
// only keys with its prefix.
package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"time"

	"pmkv/bench/keygen"
	"pmkv/bench/load"
)

// DefaultPrefix makes keys of 16 bytes.
const DefaultPrefix = "pmkvb:"

const (
	maxKeys      = 10_000_000_000 // what a key's digits can count
	maxValueSize = 512 << 20
)

// A Dataset is a set of keys, each a prefix and ten digits. A key's value starts
// with those digits, so a reply for another key is caught.
type Dataset struct {
	Prefix    string `json:"prefix"`
	Keys      uint64 `json:"keys"`
	ValueSize int    `json:"value_bytes"`
	Elements  uint64 `json:"elements,omitzero"` // in each key, if they are collections
}

// Items counts the elements of all the keys, or the keys if they have none.
func (d Dataset) Items() uint64 { return d.Keys * max(d.Elements, 1) }

// A Client runs commands on one server's copy of a dataset.
type Client struct {
	Dataset
	Server      load.Server `json:"-"`
	Connections int         `json:"connections"`
	Threads     int         `json:"threads"`
	Skew        float64     `json:"zipfian_skew"` // zero for uniform keys
	Seed        uint64      `json:"seed"`
	Terminal    io.Writer   `json:"-"` // where to draw progress, if anywhere
	// AwaitsReplica follows each pipeline with a WAITAOF for one replica.
	AwaitsReplica bool `json:"-"`

	runs uint64 // so that a run does not replay the keys that the last left in the caches
}

// Validate reports what is wrong with the settings, for runs at this pipeline.
func (c *Client) Validate(pipeline int) error {
	switch {
	case c.Prefix == "":
		return errors.New("the key prefix cannot be empty: it keeps the benchmark away from other data")
	case c.Keys < 1 || c.Keys > maxKeys:
		return fmt.Errorf("the number of keys must be from 1 to %d, not %d", uint64(maxKeys), c.Keys)
	case c.ValueSize < 0 || c.ValueSize > maxValueSize:
		return fmt.Errorf("the value size must be from 0 to %d bytes, not %d", maxValueSize, c.ValueSize)
	case c.Skew < 0 || c.Skew == 1 || c.Skew > 10 || math.IsNaN(c.Skew):
		return fmt.Errorf("the Zipfian skew must be from 0 to 10, and not 1, but is %v", c.Skew)
	}
	return load.CheckInFlight(c.Connections, pipeline, c.exchangeSize())
}

// String describes the dataset and how it is used.
func (c *Client) String() string {
	distribution := "uniform"
	if c.Skew > 0 {
		distribution = fmt.Sprintf("Zipfian (%v)", c.Skew)
	}
	return fmt.Sprintf("%d %s keys of %d B, values of %d B, %d connections", c.Keys, distribution, len(c.Prefix)+keyDigits, c.ValueSize, c.Connections)
}

// Load writes every key once.
func (c *Client) Load(ctx context.Context) error { return c.LoadFrom(ctx, 0) }

// LoadFrom writes the keys from this number on.
func (c *Client) LoadFrom(ctx context.Context, first uint64) error {
	plan := load.Plan{Pipeline: c.DeepPipeline(), Operations: int64(c.Keys - first)}
	if _, err := load.Flawless(c.drive(ctx, "loading", plan, Set.Operation(), keygen.NewSequence(first))); err != nil {
		return fmt.Errorf("loading the keys: %w", err)
	}
	return nil
}

// Remove deletes the dataset's keys. One that is already gone is no error.
func (c *Client) Remove(ctx context.Context) error {
	_, err := c.Sweep(ctx, "removing the keys", Do("DEL {p}{k}", Int(1)), c.DeepPipeline())
	return err
}

// Sweep does an operation for each item in turn, as fast as the server takes
// them. The operation may make only one choice of key.
func (c *Client) Sweep(ctx context.Context, title string, operation Operation, pipeline int) (*load.Result, error) {
	return c.drive(ctx, title, load.Plan{Pipeline: pipeline, Operations: int64(c.Items())}, operation, keygen.NewSequence(0))
}

// DeepPipeline is as deep as helps a server, at a bounded cost in memory.
func (c *Client) DeepPipeline() int { return min(max(1, (64<<10)/c.exchangeSize()), 256) }

// OverwritePlan writes about as much as the dataset holds, and enough to fill a few segments of a log.
func (c *Client) OverwritePlan() load.Plan {
	return load.Plan{Pipeline: c.DeepPipeline(), Operations: max(int64(c.Items()), int64(16<<20/c.exchangeSize()))}
}

// Run sends one command on random keys. The plan's threads are the client's.
// Wrong replies do not end the run: see the result's Err.
func (c *Client) Run(ctx context.Context, command Command, plan load.Plan) (*load.Result, error) {
	return c.Repeat(ctx, string(command), command.Operation(), plan)
}

// Repeat is [Client.Run] for any operation.
func (c *Client) Repeat(ctx context.Context, title string, operation Operation, plan load.Plan) (*load.Result, error) {
	return c.drive(ctx, title, plan, operation, c.Distribution())
}

// Distribution chooses among the items.
func (c *Client) Distribution() keygen.Distribution {
	if c.Skew > 0 {
		return keygen.NewZipfian(c.Items(), c.Skew)
	}
	return keygen.Uniform(c.Items())
}

// NextSeed returns another seed for each run.
func (c *Client) NextSeed() uint64 {
	c.runs++
	return c.Seed + c.runs<<32
}

func (c *Client) drive(ctx context.Context, title string, plan load.Plan, operation Operation, items keygen.Distribution) (*load.Result, error) {
	if err := c.Validate(plan.Pipeline); err != nil {
		return nil, err
	}
	plan.Threads = c.Threads
	defer plan.ShowProgress(c.Terminal, title)()
	// With long values, making the sessions would take a good part of a short run.
	e, seed := c.exchange(operation), c.NextSeed()
	var sessions []*session
	for conn := range min(c.Connections, load.MaxConnections) {
		sessions = append(sessions, newSession(e, plan.Pipeline, items, c.Elements, keygen.NewRand(seed, conn)))
	}
	return load.Drive(ctx, c.Server, c.Connections, plan, func(w *load.Worker, conn int) load.Session {
		if sessions[conn].worker = w; c.AwaitsReplica {
			return &awaitingSession{session: sessions[conn]}
		}
		return sessions[conn]
	})
}

// A Command is one that the benchmark can measure.
type Command string

// The commands.
const (
	Get Command = "GET"
	Set Command = "SET"
)

// ParseCommand reads a command's name, in either case.
func ParseCommand(name string) (Command, error) {
	if command := Command(strings.ToUpper(strings.TrimSpace(name))); command == Get || command == Set {
		return command, nil
	}
	return "", fmt.Errorf("cannot measure %q: the commands are get and set", name)
}

// Measure warms the server up, then runs the plan and takes the server's CPU
// time over it. Wrong replies are reported by the figures' Err.
func (c *Client) Measure(ctx context.Context, command Command, plan load.Plan, warmup time.Duration) (Figures, error) {
	var warmupErr error
	if warmup > 0 {
		result, err := c.Run(ctx, command, load.Plan{Pipeline: plan.Pipeline, Rate: plan.Rate, Duration: warmup})
		if err != nil {
			return Figures{}, err
		}
		warmupErr = result.Err()
	}
	result, serverCPU, err := c.Server.Meter(ctx, func() (*load.Result, error) { return c.Run(ctx, command, plan) })
	if err != nil {
		return Figures{}, err
	}
	figures := newFigures(command, result, serverCPU)
	if figures.Err == nil && warmupErr != nil {
		figures.Err = fmt.Errorf("%s, warming up: %w", command, warmupErr)
	}
	return figures, nil
}
