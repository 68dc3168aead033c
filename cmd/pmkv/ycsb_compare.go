package main

import (
	"context"

	"github.com/spf13/cobra"

	"pmkv/bench/load"
	"pmkv/ycsb"
)

func newYCSBCompareCommand() *cobra.Command {
	var (
		comparison comparisonFlags
		pipelines  []int
	)
	workload := workloadFlags{names: []string{"all"}, defaults: ycsb.Properties{"recordcount": "1000000", "threadcount": "50"}}
	cmd := &cobra.Command{
		Use:   "compare [flags] [-- flags for pmkv]",
		Short: "Start pmkv, Redis and Valkey, and compare workloads at equal durability",
		Long:  comparisonHelp + "\n\nBy default there are 1,000,000 records, about 2 GiB in each server, and 50 threads.",
		RunE: interruptible(func(ctx context.Context, cmd *cobra.Command, pmkvFlags []string) error {
			workloads, err := workload.workloads(cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			for _, pipeline := range pipelines {
				if err := load.CheckPipeline(pipeline); err != nil {
					return err
				}
			}
			return comparison.run(ctx, cmd, ycsb.Suite(workloads, pipelines, workload.seed, progressTerminal()), pmkvFlags)
		}),
	}
	workload.register(cmd.Flags())
	cmd.Flags().IntSliceVar(&pipelines, "pipeline", []int{32}, "the pipelines to run each workload at")
	comparison.register(cmd)
	return cmd
}
