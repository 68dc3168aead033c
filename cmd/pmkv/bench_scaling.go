package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"pmkv/bench"
	"pmkv/bench/compare"
	"pmkv/bench/load"
	"pmkv/bench/scaling"
)

func newBenchScalingCommand() *cobra.Command {
	// Shards need CPUs, so the default of one for the server would defeat the study.
	placement := placementFlags{onlyIfAsked: true}
	options := scaling.Options{Client: bench.Client{Prefix: bench.DefaultPrefix}}
	var help strings.Builder
	help.WriteString("Measures stores of its own, in temporary folders, and writes each result as CSV\nand SVG. With no study named, it runs them all:\n")
	for _, study := range scaling.Studies {
		fmt.Fprintf(&help, "\n  %-10s%s", study.Name, study.Summary)
	}
	cmd := &cobra.Command{
		Use:   "scaling [study ...]",
		Short: "Measure how speed changes with the number of shards and of keys",
		Long:  help.String(),
		Example: `  pmkv bench scaling
  pmkv bench scaling embedded --shards 1,2,4,8
  pmkv bench scaling network --shards 1,4 --server-cpus 0,1,2,3 --client-cpus 4,5,6,7`,
		RunE: interruptible(func(ctx context.Context, cmd *cobra.Command, names []string) error {
			studies, studyErr := parseEach(names, scaling.ParseStudy)
			side, sideErr := pmkvSide(nil)
			where, placementErr := placement.choose()
			if err := errors.Join(studyErr, sideErr, placementErr, options.Validate()); err != nil {
				return err
			}
			if len(studies) == 0 {
				studies = scaling.Studies
			}
			options.Sides, options.Placement, options.Log = []compare.Side{side}, where, cmd.ErrOrStderr()
			err := os.MkdirAll(options.Out, 0o755)
			for _, study := range studies {
				if err == nil {
					err = runScalingStudy(ctx, cmd, study, options)
				}
			}
			return err
		}),
	}
	flags := cmd.Flags()
	flags.IntSliceVar(&options.Shards, "shards", []int{1, 2}, "numbers of shards in the embedded and network studies")
	flags.IntSliceVar(&options.ProfileShards, "profile-shards", []int{16, 64}, "numbers of shards in the profile study")
	flags.IntSliceVar(&options.Sizes, "sizes", []int{1e6, 2e6, 5e6, 10e6}, "numbers of keys in the growth study")
	flags.StringSliceVar(&options.Backends, "backends", []string{"auto", "memory"}, "backends to measure; the profile and growth studies use the first")
	flags.StringVar(&options.Index, "index", "hopscotch", "the stores' index")
	flags.IntVar(&options.Rounds, "rounds", 5, "turns for each figure")
	flags.DurationVar(&options.Duration, "duration", time.Second, "length of a turn")
	flags.DurationVar(&options.Warmup, "warmup", 100*time.Millisecond, "unmeasured load before each turn of the network study")
	flags.StringVar(&options.Out, "out", "pmkv-bench-scaling", "`folder` for the results")
	registerDataset(flags, &options.Client)
	placement.register(cmd)
	return cmd
}

// runScalingStudy prints a study's charts and saves them, with their settings.
func runScalingStudy(ctx context.Context, cmd *cobra.Command, study scaling.Study, options scaling.Options) error {
	charts := scaling.Charts{}
	if err := study.Run(options, ctx, charts); err != nil {
		return err
	}
	settings := fmt.Sprintf("study: %s (%s)\nsettings: %v; %s; medians of %d × %v; %+v\nmachine: %s\n",
		study.Name, study.Summary, &options.Client, options.Index, options.Rounds, options.Duration, options.Placement, load.Machine())
	fmt.Fprintln(cmd.OutOrStdout(), settings)
	for _, name := range slices.Sorted(maps.Keys(charts)) {
		if err := showChart(cmd.OutOrStdout(), charts[name], options.Out, name); err != nil {
			return err
		}
	}
	return os.WriteFile(filepath.Join(options.Out, study.Name+".txt"), []byte(settings), 0o644)
}
