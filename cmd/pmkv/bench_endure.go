package main

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/spf13/cobra"

	"pmkv/bench"
	"pmkv/bench/endure"
)

func newBenchEndureCommand() *cobra.Command {
	var (
		placement placementFlags
		out       string
		asJSON    bool
	)
	options := endure.Options{Client: bench.Client{Prefix: bench.DefaultPrefix}}
	cmd := &cobra.Command{
		Use:   "endure [flags] [-- flags for pmkv]",
		Short: "Run a full store under mixed load, and see whether it stays level",
		Long: `Starts pmkv in a temporary folder with a fixed capacity, fills it to 80%, and runs
all the data types with expiry and eviction. It samples throughput, memory and disk,
then stops the server and checks its store. No other server is touched.`,
		Example: `  pmkv bench endure --duration 30m
  pmkv bench endure --duration 5m --capacity 2gb -- --maxmemory 256mb`,
		Args: onlyPmkvFlags,
		RunE: interruptible(func(ctx context.Context, cmd *cobra.Command, pmkvFlags []string) (err error) {
			if options.Side, err = pmkvSide(pmkvFlags); err != nil {
				return err
			}
			if options.Placement, err = placement.choose(); err != nil {
				return err
			}
			if err := errors.Join(options.Validate(), os.MkdirAll(out, 0o755)); err != nil {
				return err
			}
			options.Log = cmd.ErrOrStderr()
			report, err := endure.Run(ctx, options)
			if report == nil {
				return err
			}
			err = errors.Join(err, printReport(cmd.OutOrStdout(), report, asJSON), saveReport(out, "endure", report), report.Err())
			for name, chart := range report.Charts() {
				err = errors.Join(err, chart.Save(out, name))
			}
			return err
		}),
	}
	flags := cmd.Flags()
	flags.DurationVar(&options.Duration, "duration", 30*time.Minute, "how long the load lasts")
	flags.DurationVar(&options.Interval, "interval", time.Second, "time between samples")
	flags.StringVar(&options.Capacity, "capacity", "512mb", "the store's capacity")
	flags.StringVar(&options.Policy, "maxmemory-policy", "allkeys-lru", "how the store evicts")
	flags.IntVarP(&options.Pipeline, "pipeline", "P", 2, "copies of the mix of commands that a connection sends at once")
	flags.StringVar(&out, "out", "pmkv-bench-endure", "`folder` for the results")
	flags.BoolVar(&asJSON, "json", false, "print JSON, with every sample")
	registerLoad(flags, &options.Client)
	placement.register(cmd)
	return cmd
}
