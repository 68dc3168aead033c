package main

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"pmkv/internal/cluster/admin"
	"pmkv/internal/config"
)

func newClusterCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "cluster",
		Short: "Form, inspect and change a cluster",
		Long: `Forms, inspects and changes a cluster of servers that run with the same --etcd and
--cluster-name. The nodes do the work, so it goes on if a command is interrupted, and
running the command again waits for it.`,
		Example: "  pmkv cluster init --replicas 1 --etcd http://127.0.0.1:2379 --cluster-name demo",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	flags := config.AddNamedFlags(cmd.PersistentFlags(), func(name string) bool { return name == "cluster-name" || strings.HasPrefix(name, "etcd") })
	add := func(use, short string, args cobra.PositionalArgs, run func(context.Context, *admin.Admin, []string) error) *cobra.Command {
		sub := &cobra.Command{Use: use, Short: short, Args: args, RunE: func(sub *cobra.Command, args []string) error {
			settings, err := loadSettings(nil, flags)
			if err != nil {
				return err
			}
			if !settings.Cluster.Enabled() || settings.Cluster.Name == "" {
				return errors.New("name the cluster with --etcd and --cluster-name")
			}
			a, err := admin.Open(&settings.Cluster, sub.OutOrStdout())
			if err != nil {
				return err
			}
			defer a.Close()
			return run(sub.Context(), a, args)
		}}
		cmd.AddCommand(sub)
		return sub
	}

	var replicas int
	var force bool
	add("init", "Form a cluster of the nodes that are running", cobra.NoArgs,
		func(ctx context.Context, a *admin.Admin, _ []string) error { return a.Init(ctx, replicas) },
	).Flags().IntVar(&replicas, "replicas", 1, "How many replicas each primary has.")
	add("status", "List the nodes and their slots, and fail if some slots are not served", cobra.NoArgs,
		func(ctx context.Context, a *admin.Admin, _ []string) error { return a.Status(ctx) })
	add("rebalance", "Take new nodes in, and even the slots out", cobra.NoArgs,
		func(ctx context.Context, a *admin.Admin, _ []string) error { return a.Rebalance(ctx) })
	add("remove NODE", "Take a node out, by its address or id, once others have its data", cobra.ExactArgs(1),
		func(ctx context.Context, a *admin.Admin, args []string) error { return a.Remove(ctx, args[0], force) },
	).Flags().BoolVar(&force, "force", false, "Give up the writes that only dead nodes have.")
	return cmd
}
