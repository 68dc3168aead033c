package main

import (
	"cmp"
	"context"
	"errors"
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
  pmkv bench compare --rows set:32 --replicated http://127.0.0.1:2379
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
	cmd.Flags().StringVar(&comparison.options.Etcd, "replicated", "",
		"give each server a durable replica on the same CPUs: pmkv's through the etcd at this `URL`, a peer's with a WAITAOF after each pipeline")
	cmd.MarkFlagsMutuallyExclusive("wide", "replicated")
	return cmd
}

const comparisonHelp = `Starts pmkv and each peer in a temporary folder, loads them, overwrites until pmkv's
cleaner is at work, and then measures them in turns. The servers share one CPU and
the client has another. Peers get an append-only file that is synced as often as
pmkv's log, and otherwise keep their defaults. No other server is touched.`

// comparisonFlags say whom to compare with, whatever the work.
type comparisonFlags struct {
	options                    compare.Options
	placement                  placementFlags
	peers                      []string
	peerFlags                  string
	durability, peerDurability string
	noPeers, asJSON            bool
}

func (f *comparisonFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.IntVar(&f.options.Rounds, "rounds", 5, "turns that each server gets at each row")
	flags.DurationVar(&f.options.Duration, "duration", 3*time.Second, "length of a turn")
	flags.DurationVar(&f.options.Warmup, "warmup", 300*time.Millisecond, "unmeasured load before each turn")
	flags.StringArrayVar(&f.peers, "peer", nil, "a peer's `program`; may be repeated (default: redis-server and valkey-server on PATH)")
	flags.BoolVar(&f.noPeers, "no-peers", false, "measure pmkv alone")
	flags.StringVar(&f.peerFlags, "peer-flags", "", "more flags for the peers, separated by spaces")
	flags.StringVar(&f.durability, "appendfsync", "always", "durability of all the servers: always or everysec")
	flags.StringVar(&f.peerDurability, "peer-durability", "", "another durability for the peers: always, everysec, no for a log that is never synced, or none for no persistence")
	flags.BoolVar(&f.asJSON, "json", false, "print JSON, with every round")
	cmd.MarkFlagsMutuallyExclusive("peer", "no-peers")
	f.placement.register(cmd)
	cmd.Args = onlyPmkvFlags
}

// resolve completes the options from the flags.
func (f *comparisonFlags) resolve(cmd *cobra.Command, pmkvFlags []string) (err error) {
	f.options.Log = cmd.ErrOrStderr()
	f.options.Placement, err = f.placement.choose()
	return errors.Join(f.chooseSides(pmkvFlags), err)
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
	pmkv, err := pmkvSide(append([]string{"--appendfsync", f.durability}, pmkvFlags...))
	if err != nil {
		return err
	}
	f.options.Sides = []compare.Side{pmkv}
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
