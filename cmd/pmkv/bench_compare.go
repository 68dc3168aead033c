package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"pmkv/bench"
	"pmkv/bench/compare"
)

func newBenchCompareCommand() *cobra.Command {
	var (
		comparison comparisonFlags
		wide       wideFlags
		rowNames   []string
	)
	client := bench.Client{Prefix: bench.DefaultPrefix}
	cmd := &cobra.Command{
		Use:   "compare [flags] [-- flags for pmkv]",
		Short: "Start pmkv, Redis and Valkey, and compare them at equal durability",
		Long:  comparisonHelp,
		Example: `  pmkv bench compare
  pmkv bench compare --rows set:32 --rounds 3 --duration 1s
  pmkv bench compare --peer-durability none -- --backend pmem-emulated
  pmkv bench compare --wide
  pmkv bench compare --wide --cells '^zset/'`,
		RunE: interruptible(func(ctx context.Context, cmd *cobra.Command, pmkvFlags []string) error {
			rows, err := parseEach(rowNames, bench.ParseRow)
			if err := errors.Join(err, wide.refuseStrays(cmd)); err != nil {
				return err
			}
			for _, row := range rows {
				if err := client.Validate(row.Pipeline); err != nil {
					return err
				}
			}
			client.Terminal = progressTerminal()
			if wide.on {
				return wide.run(ctx, cmd, client, &comparison, pmkvFlags)
			}
			return comparison.run(ctx, cmd, bench.Suite(client, rows), pmkvFlags)
		}),
	}
	for _, row := range bench.Headline() {
		rowNames = append(rowNames, row.String())
	}
	cmd.Flags().StringSliceVar(&rowNames, "rows", rowNames, "what to measure, each as command:pipeline")
	registerDataset(cmd.Flags(), &client)
	comparison.register(cmd)
	wide.register(cmd)
	return cmd
}

const comparisonHelp = `Starts pmkv and each peer in a temporary folder, loads them, overwrites until pmkv's
cleaner is at work, and then measures them in turns. The servers share one CPU and
the client has another. Peers get an append-only file that is synced as often as
pmkv's log, and otherwise keep their defaults. No other server is touched.`

// comparisonFlags say whom to compare with, whatever the work.
type comparisonFlags struct {
	options                    compare.Options
	peers                      []string
	peerFlags                  string
	durability, peerDurability string
	noPeers, noPin, asJSON     bool
}

func (f *comparisonFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.IntVar(&f.options.Rounds, "rounds", 5, "turns that each server gets at each row")
	flags.DurationVar(&f.options.Duration, "duration", 3*time.Second, "length of a turn")
	flags.DurationVar(&f.options.Warmup, "warmup", 300*time.Millisecond, "unmeasured load before each turn")
	flags.StringVar(&f.options.Dir, "dir", ".", "make the servers' temporary folders here, on the file system to measure")
	flags.StringArrayVar(&f.peers, "peer", nil, "a peer's `program`; may be repeated (default: redis-server and valkey-server on PATH)")
	flags.BoolVar(&f.noPeers, "no-peers", false, "measure pmkv alone")
	flags.StringVar(&f.peerFlags, "peer-flags", "", "more flags for the peers, separated by spaces")
	flags.StringVar(&f.durability, "appendfsync", "always", "durability of all the servers: always or everysec")
	flags.StringVar(&f.peerDurability, "peer-durability", "", "another durability for the peers: always, everysec, no for a log that is never synced, or none for no persistence")
	flags.IntSliceVar(&f.options.ServerCPUs, "server-cpus", nil, "CPUs for the servers (default: the first)")
	flags.IntSliceVar(&f.options.ClientCPUs, "client-cpus", nil, "CPUs for the client, which runs a loop on each (default: the last)")
	flags.BoolVar(&f.noPin, "no-pin", false, "pin nothing")
	flags.BoolVar(&f.asJSON, "json", false, "print JSON, with every round")
	cmd.MarkFlagsMutuallyExclusive("peer", "no-peers")
	cmd.MarkFlagsMutuallyExclusive("server-cpus", "no-pin")
	cmd.MarkFlagsMutuallyExclusive("client-cpus", "no-pin")
	cmd.Args = onlyPmkvFlags
}

// resolve completes the options from the flags.
func (f *comparisonFlags) resolve(cmd *cobra.Command, pmkvFlags []string) error {
	f.options.Log = cmd.ErrOrStderr()
	return errors.Join(f.chooseSides(pmkvFlags), f.chooseCPUs())
}

func (f *comparisonFlags) run(ctx context.Context, cmd *cobra.Command, suite compare.Suite, pmkvFlags []string) error {
	if err := f.resolve(cmd, pmkvFlags); err != nil {
		return err
	}
	report, err := compare.Run(ctx, suite, f.options)
	if err != nil {
		return err
	}
	return printReport(cmd.OutOrStdout(), report, f.asJSON)
}

func (f *comparisonFlags) chooseSides(pmkvFlags []string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	f.options.Sides = []compare.Side{{Program: self, Flags: append([]string{"--appendfsync", f.durability}, pmkvFlags...)}}
	if f.noPeers {
		return nil
	}
	peerFlags, err := compare.Durability(cmp.Or(f.peerDurability, f.durability)).Flags()
	if err != nil {
		return err
	}
	if len(f.peers) == 0 {
		if f.peers = compare.PeersOnPath(); len(f.peers) == 0 {
			return errors.New("neither redis-server nor valkey-server is on PATH: install one, name one with --peer, or pass --no-peers")
		}
	}
	for _, program := range f.peers {
		f.options.Sides = append(f.options.Sides, compare.Side{Program: program, Flags: slices.Concat(peerFlags, strings.Fields(f.peerFlags))})
	}
	return nil
}

// chooseCPUs takes one CPU from each end, and none that the user gave to the other side.
func (f *comparisonFlags) chooseCPUs() error {
	allowed, err := compare.AllowedCPUs()
	if err != nil || f.noPin {
		return err
	}
	servers, client := &f.options.ServerCPUs, &f.options.ClientCPUs
	for _, cpu := range slices.Concat(*servers, *client) {
		if !slices.Contains(allowed, cpu) {
			return fmt.Errorf("CPU %d is named twice, or is not one of the free CPUs %v", cpu, allowed)
		}
		allowed = slices.DeleteFunc(allowed, func(other int) bool { return other == cpu })
	}
	if len(*servers) == 0 && len(allowed) > 0 {
		*servers, allowed = allowed[:1], allowed[1:]
	}
	if len(*client) == 0 && len(allowed) > 0 {
		*client = allowed[len(allowed)-1:]
	}
	if len(*servers) == 0 || len(*client) == 0 {
		return errors.New("pinning needs Linux, a CPU for the servers and another for the client: pass --no-pin")
	}
	return nil
}
