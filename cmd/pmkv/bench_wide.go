package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"pmkv/bench"
	"pmkv/bench/wide"
)

// The wide table has so many turns that each must be short.
const wideDuration, wideWarmup = 400 * time.Millisecond, 100 * time.Millisecond

// wideFlags turn a comparison into the wide table.
type wideFlags struct {
	on, list     bool
	pattern, out string
}

func (f *wideFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&f.on, "wide", false, fmt.Sprintf("vary the command, sizes, connections, transport and backend, in turns of %v unless --duration is given", wideDuration))
	flags.StringVar(&f.pattern, "cells", "", "with --wide, only the cells whose names match this regular `expression`")
	flags.BoolVar(&f.list, "list", false, "with --wide, describe the cells and measure nothing")
	flags.StringVar(&f.out, "out", "pmkv-bench-wide", "with --wide, the `folder` for the results")
	cmd.MarkFlagsMutuallyExclusive("wide", "rows")
}

// refuseStrays reports a flag that would otherwise be ignored.
func (f *wideFlags) refuseStrays(cmd *cobra.Command) error {
	for _, name := range []string{"cells", "list", "out"} {
		if !f.on && cmd.Flags().Changed(name) {
			return fmt.Errorf("--%s needs --wide", name)
		}
	}
	return nil
}

func (f *wideFlags) run(ctx context.Context, cmd *cobra.Command, headline bench.Client, comparison *comparisonFlags, pmkvFlags []string) error {
	cells, err := wide.Select(wide.Cells(headline), f.pattern)
	if err != nil {
		return err
	}
	if f.list {
		return wide.WriteList(cmd.OutOrStdout(), cells)
	}
	if !cmd.Flags().Changed("duration") {
		comparison.options.Duration = wideDuration
	}
	if !cmd.Flags().Changed("warmup") {
		comparison.options.Warmup = wideWarmup
	}
	if err := comparison.resolve(cmd, pmkvFlags); err != nil {
		return err
	}
	if err := os.MkdirAll(f.out, 0o755); err != nil {
		return err
	}
	report, err := wide.Run(ctx, headline, cells, comparison.options)
	if err != nil {
		return err
	}
	err = errors.Join(printReport(cmd.OutOrStdout(), report, comparison.asJSON), saveReport(f.out, "wide", report), report.Err())
	if chart := report.Chart(); len(chart.Series) > 0 {
		err = errors.Join(err, chart.Save(f.out, "wide"))
	}
	return err
}
