package main

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"pmkv/bench/compare"
)

// pmkvSide is this executable as a server.
func pmkvSide(flags []string) (compare.Side, error) {
	self, err := os.Executable()
	return compare.Side{Program: self, Flags: flags}, err
}

// placementFlags say where the servers that a command starts are to run.
type placementFlags struct {
	compare.Placement
	noPin       bool
	onlyIfAsked bool // pins nothing unless CPUs are named
}

func (f *placementFlags) register(cmd *cobra.Command) {
	flags, serverDefault, clientDefault := cmd.Flags(), "the first", "the last"
	if f.onlyIfAsked {
		serverDefault, clientDefault = "no pinning", "no pinning"
	}
	flags.StringVar(&f.Dir, "dir", ".", "make the servers' temporary folders here, on the file system to measure")
	flags.IntSliceVar(&f.ServerCPUs, "server-cpus", nil, "CPUs for the servers (default: "+serverDefault+")")
	flags.IntSliceVar(&f.ClientCPUs, "client-cpus", nil, "CPUs for the client, which runs a loop on each (default: "+clientDefault+")")
	flags.BoolVar(&f.noPin, "no-pin", false, "pin nothing")
	cmd.MarkFlagsMutuallyExclusive("server-cpus", "no-pin")
	cmd.MarkFlagsMutuallyExclusive("client-cpus", "no-pin")
}

func (f *placementFlags) choose() (compare.Placement, error) {
	if f.noPin || f.onlyIfAsked && len(f.ServerCPUs)+len(f.ClientCPUs) == 0 {
		return f.Placement, nil
	}
	err := f.chooseCPUs()
	return f.Placement, err
}

// chooseCPUs takes one CPU from each end, and none that the user gave to the other side.
func (f *placementFlags) chooseCPUs() error {
	allowed, err := compare.AllowedCPUs()
	if err != nil {
		return err
	}
	servers, client := &f.ServerCPUs, &f.ClientCPUs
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
