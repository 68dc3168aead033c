package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"pmkv/bench"
	"pmkv/bench/keygen"
	"pmkv/bench/load"
)

type benchFlags struct {
	client       bench.Client
	target       targetFlags
	plan         load.Plan
	commands     []string
	warmup       time.Duration
	keep, noLoad bool
	asJSON       bool
}

func newBenchCommand() *cobra.Command {
	var f benchFlags
	cmd := &cobra.Command{
		Use:   "bench",
		Short: "Measure any server that speaks the Redis protocol",
		Long: `Loads keys into a running server, measures SET and GET on them while checking
every reply, and removes them. It touches only keys that start with --prefix.`,
		Example: `  pmkv bench --pipeline 32
  pmkv bench --port 6380 --commands get --zipfian --rate 50000 --json`,
		Args: cobra.NoArgs,
		RunE: interruptible(f.run),
	}
	flags := cmd.Flags()
	f.target.register(flags)
	registerDataset(flags, &f.client)
	flags.StringVar(&f.client.Prefix, "prefix", bench.DefaultPrefix, "what every key starts with; ten digits follow")
	flags.StringSliceVarP(&f.commands, "commands", "t", []string{"set", "get"}, "commands to measure, in turn")
	flags.IntVar(&f.client.Threads, "threads", 1, "event loops that share the connections")
	flags.IntVarP(&f.plan.Pipeline, "pipeline", "P", 1, "requests that a connection sends at once")
	flags.Float64Var(&f.plan.Rate, "rate", 0, "requests a second, with latency counted from when each was due (default: as fast as replies come)")
	flags.DurationVar(&f.plan.Duration, "duration", 5*time.Second, "how long to measure each command")
	flags.Int64VarP(&f.plan.Operations, "requests", "n", 0, "measure this many requests, instead of for a time")
	flags.DurationVar(&f.warmup, "warmup", 500*time.Millisecond, "how long to run each command before measuring it")
	flags.BoolVar(&f.keep, "keep", false, "leave the keys on the server")
	flags.BoolVar(&f.noLoad, "no-load", false, "use the keys that an earlier run kept, and keep them")
	flags.BoolVar(&f.asJSON, "json", false, "print JSON")
	cmd.MarkFlagsMutuallyExclusive("duration", "requests")

	for _, newSubcommand := range []func() *cobra.Command{
		newBenchCompareCommand,
		newBenchScalingCommand,
		newBenchEndureCommand,
		newBenchIndexCommand,
		newBenchPmemCommand,
	} {
		cmd.AddCommand(newSubcommand())
	}
	return cmd
}

func registerDataset(flags *pflag.FlagSet, client *bench.Client) {
	flags.Uint64Var(&client.Keys, "keys", 1_000_000, "number of keys")
	registerLoad(flags, client)
}

// registerLoad is registerDataset for a command that decides the number of keys itself.
func registerLoad(flags *pflag.FlagSet, client *bench.Client) {
	flags.IntVarP(&client.Connections, "connections", "c", 50, "connections to the server")
	flags.IntVarP(&client.ValueSize, "value-size", "d", 100, "bytes in a value")
	flags.Float64Var(&client.Skew, "skew", 0, "choose keys by a Zipfian distribution with this skew (default: uniformly)")
	flags.BoolFunc("zipfian", fmt.Sprint("the same as --skew ", keygen.DefaultSkew), func(text string) error {
		on, err := strconv.ParseBool(text)
		if on && client.Skew == 0 {
			client.Skew = keygen.DefaultSkew
		}
		return err
	})
	flags.Uint64Var(&client.Seed, "seed", 1, "seed for the choice of keys")
}

func (f *benchFlags) run(ctx context.Context, cmd *cobra.Command, _ []string) error {
	commands, err := parseEach(f.commands, bench.ParseCommand)
	if err != nil {
		return err
	}
	if cmd.Flags().Changed("requests") {
		f.plan.Duration = 0
	}
	client := &f.client
	client.Server, client.Terminal, f.plan.Threads = f.target.server(), progressTerminal(), client.Threads
	if err := errors.Join(f.plan.Validate(), client.Validate(f.plan.Pipeline)); err != nil {
		return err
	}
	info, err := client.Server.Describe(ctx)
	if err != nil {
		return err
	}
	report := bench.Report{
		Server: info.Product() + " at " + client.Server.Address, Machine: load.Machine(),
		Client: client, Pipeline: f.plan.Pipeline, Rate: f.plan.Rate,
	}
	if err = f.measure(ctx, commands, &report); err == nil {
		err = errors.Join(printReport(cmd.OutOrStdout(), &report, f.asJSON), report.Err())
	}
	if f.keep || f.noLoad {
		return err
	}
	// The keys go after a failure or an interrupt too.
	if removeErr := client.Remove(context.WithoutCancel(ctx)); removeErr != nil {
		err = errors.Join(err, fmt.Errorf("keys that start with %q remain: %w", client.Prefix, removeErr))
	}
	return err
}

func (f *benchFlags) measure(ctx context.Context, commands []bench.Command, report *bench.Report) error {
	if !f.noLoad {
		if err := f.client.Load(ctx); err != nil {
			return err
		}
	}
	for _, command := range commands {
		figures, err := f.client.Measure(ctx, command, f.plan, f.warmup)
		if err != nil {
			return err
		}
		report.Results = append(report.Results, figures)
	}
	return nil
}
