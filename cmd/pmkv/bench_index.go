package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"pmkv/bench/indexes"
	"pmkv/bench/load"
)

func newBenchIndexCommand() *cobra.Command {
	options := indexes.Defaults()
	var out string
	var help strings.Builder
	help.WriteString("Compares hopscotch, HotRing, a chained table, ART and Go's map in this process,\n" +
		"and writes each result as CSV and SVG. With no study named, it runs them all:\n")
	for _, study := range indexes.Studies {
		fmt.Fprintf(&help, "\n  %-8s%s", study.Name, study.Summary)
	}
	cmd := &cobra.Command{
		Use:   "index [study ...]",
		Short: "Compare the indexes with each other and with Go's map",
		Long:  help.String(),
		Example: `  pmkv bench index
  pmkv bench index size --sizes 1000000,50000000 --out results`,
		RunE: interruptible(func(ctx context.Context, cmd *cobra.Command, names []string) error {
			studies, err := parseEach(names, indexes.ParseStudy)
			if err := errors.Join(err, options.Validate()); err != nil {
				return err
			}
			if len(studies) == 0 {
				studies = indexes.Studies
			}
			if err := os.MkdirAll(out, 0o755); err != nil {
				return err
			}
			for _, study := range studies {
				if err := runIndexStudy(ctx, cmd, study, options, out); err != nil {
					return err
				}
			}
			return nil
		}),
	}
	flags := cmd.Flags()
	flags.IntVar(&options.Keys, "keys", options.Keys, "number of keys in every study but size, rounded down to a power of two")
	flags.IntSliceVar(&options.Sizes, "sizes", options.Sizes, "numbers of keys in the size study")
	flags.IntVar(&options.Lookups, "lookups", options.Lookups, "lookups to time for each point")
	flags.IntVar(&options.Warmup, "warmup", options.Warmup, "lookups per key that HotRing gets first under a skewed load, to place its heads")
	flags.Uint64Var(&options.Seed, "seed", options.Seed, "seed for the hash and the choice of keys")
	flags.StringVar(&out, "out", "pmkv-bench-index", "`folder` for the results")
	return cmd
}

// runIndexStudy prints a study's charts and saves them, with their settings.
func runIndexStudy(ctx context.Context, cmd *cobra.Command, study indexes.Study, options indexes.Options, out string) error {
	settings := fmt.Sprintf("study: %s (%s)\nsettings: %+v\nmachine: %s\n", study.Name, study.Summary, options, load.Machine())
	fmt.Fprintln(cmd.OutOrStdout(), settings)
	charts, err := study.Run(ctx, options)
	if err != nil {
		return err
	}
	for _, chart := range charts {
		if err := showChart(cmd.OutOrStdout(), &chart.Table, out, chart.Name); err != nil {
			return err
		}
	}
	return os.WriteFile(filepath.Join(out, study.Name+".txt"), []byte(settings), 0o644)
}
