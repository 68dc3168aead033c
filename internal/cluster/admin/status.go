package admin

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"pmkv/internal/cluster"
)

// Status lists the nodes. It is an error that some slots have no primary.
func (a *Admin) Status(ctx context.Context) error {
	s, err := a.etcd.Read(ctx)
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(a.out, 0, 0, 2, ' ', 0)
	row := func(group string, id cluster.NodeID, role, state, slots string) {
		if !s.IsAlive(id) {
			state = strings.TrimSuffix("down, "+state, ", ")
		}
		fmt.Fprintf(table, "%s\t%.8s\t%s\t%s\t%s\t%s\n", group, id, printable(s.Address(id)), role, state, slots)
	}
	fmt.Fprintln(table, "GROUP\tNODE\tADDRESS\tROLE\tSTATE\tSLOTS")
	unserved, m := 0, s.Map
	if m == nil {
		m = &cluster.Map{}
	}
	for _, g := range m.Groups {
		state := "up"
		if !s.IsAlive(g.Primary) {
			state, unserved = "", unserved+g.SlotCount()
		}
		row(fmt.Sprint(uint64(g.ID)), g.Primary, "primary", state, strings.Trim(fmt.Sprint(g.Slots), "[]"))
		for _, id := range g.Replicas {
			row(fmt.Sprint(uint64(g.ID)), id, "replica", map[bool]string{true: "in sync", false: "behind"}[slices.Contains(g.InSync, id)], "")
		}
	}
	for _, id := range s.Outsiders() {
		switch {
		case s.IsSpare(id):
			row("-", id, "spare", "up", "")
		case slices.Contains(m.Removed, id):
			row("-", id, "removed", "up", "")
		default:
			row("-", id, "none", "holds data", "")
		}
	}
	if err := table.Flush(); err != nil {
		return err
	}
	for _, move := range m.Moves {
		fmt.Fprintf(a.out, "slots %s are to move from group %d to group %d\n", move.Range, uint64(move.From), uint64(move.To))
	}
	switch {
	case s.Map == nil:
		return errUnformed
	case unserved > 0:
		return fmt.Errorf("%d slots have no primary that is up", unserved)
	}
	return nil
}

// printable keeps what a node calls itself from steering the terminal.
func printable(text string) string { return strings.Trim(fmt.Sprintf("%q", text), `"`) }
