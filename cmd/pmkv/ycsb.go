package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"pmkv/bench/load"
	"pmkv/ycsb"
)

func newYCSBCommand() *cobra.Command {
	cmd := newYCSBStep(loadAndRun, "ycsb", "Run YCSB's workloads on a server or an embedded store")
	cmd.Long = `Loads YCSB's records, and then measures workloads on them. With --host, --port or
--unixsocket it uses that server, where it overwrites the keys "user…" and "_indices".
Otherwise it uses a temporary store inside this process.`
	cmd.Example = `  pmkv ycsb --workload all --records 100000 --operations 100000 --report ycsb.html
  pmkv ycsb --port 6379 -P workloads/workloada -p dataintegrity=true --threads 50`
	cmd.AddCommand(
		newYCSBStep(loadOnly, "load", "Insert the records, and measure that"),
		newYCSBStep(runOnly, "run", "Measure workloads on records that were loaded before"),
		newYCSBReportCommand(), newYCSBCompareCommand())
	return cmd
}

type ycsbStep uint8

const (
	loadAndRun ycsbStep = iota
	loadOnly
	runOnly
)

type ycsbFlags struct {
	step     ycsbStep
	workload workloadFlags
	target   ycsbTargetFlags
	runner   ycsb.Runner
	report   string
	asJSON   bool
}

func newYCSBStep(step ycsbStep, use, short string) *cobra.Command {
	f := &ycsbFlags{step: step}
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: interruptible(f.run)}
	flags := cmd.Flags()
	flags.SortFlags = false
	f.workload.register(flags)
	if step != loadOnly {
		f.workload.shorthand(flags, "operations", "operationcount")
		flags.DurationVar(&f.runner.Warmup, "warmup", 0, "how long to run each workload before measuring it")
	}
	flags.IntVar(&f.runner.Pipeline, "pipeline", 1, "operations that each thread starts at once")
	flags.BoolVar(&f.asJSON, "json", false, "print JSON instead of YCSB's text")
	flags.StringVar(&f.report, "report", "", "also write an HTML report to this `file`")
	flags.StringVar(&f.runner.Label, "label", "", "what reports call the server or store (default: what it says it is)")
	f.target.register(flags)
	return cmd
}

func (f *ycsbFlags) run(ctx context.Context, cmd *cobra.Command, _ []string) (err error) {
	workloads, err := f.workload.workloads(cmd.ErrOrStderr())
	if err != nil {
		return err
	}
	if err := f.check(workloads[0]); err != nil {
		return err
	}
	target, err := f.target.open(ctx, cmd, workloads[0], f.step == runOnly)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, target.close()) }()
	f.runner.Target, f.runner.Label = target.Target, cmp.Or(f.runner.Label, target.name)
	f.runner.Seed, f.runner.Terminal = f.workload.seed, progressTerminal()
	fmt.Fprintln(cmd.ErrOrStderr(), "YCSB on", target.name)

	// The workloads that finished are reported, even if a later one could not.
	results, err := f.measure(ctx, workloads)
	if len(results) == 0 {
		return err
	}
	for _, result := range results {
		maps.Copy(result.Settings, target.settings)
	}
	return errors.Join(err, printReport(cmd.OutOrStdout(), results, f.asJSON), f.writeFiles(results, workloads[0]), results.Err())
}

// check finds the mistakes that would otherwise show only after a long load or run.
func (f *ycsbFlags) check(w *ycsb.Workload) error {
	if f.step != loadOnly {
		if err := w.Bounded(); err != nil {
			return err
		}
	}
	for _, output := range []string{f.report, w.HDRPrefix} {
		if _, err := os.Stat(filepath.Dir(output)); err != nil {
			return fmt.Errorf("cannot write %s: %w", output, err)
		}
	}
	return load.CheckPipeline(f.runner.Pipeline)
}

func (f *ycsbFlags) measure(ctx context.Context, workloads []*ycsb.Workload) (results ycsb.Results, err error) {
	step := f.runner.Run
	switch f.step {
	case loadOnly:
		step, workloads = f.runner.Load, workloads[:1]
	case loadAndRun:
		if err := f.runner.Fill(ctx, workloads[0]); err != nil {
			return nil, err
		}
	}
	for _, w := range workloads {
		result, err := step(ctx, w)
		if err != nil {
			return results, err
		}
		results = append(results, result)
	}
	return results, nil
}

func (f *ycsbFlags) writeFiles(results ycsb.Results, w *ycsb.Workload) (err error) {
	if f.report != "" {
		err = writeHTMLReport(f.report, results)
	}
	if !w.HDRLogs {
		return err
	}
	for _, result := range results {
		prefix := w.HDRPrefix
		if len(results) > 1 {
			prefix += result.Workload + "-"
		}
		err = errors.Join(err, result.WriteHDRLogs(prefix))
	}
	return err
}
