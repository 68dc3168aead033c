// Package admin is `pmkv cluster`. It only reads and changes the map, and waits
// for the nodes to act on that.
package admin

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"pmkv/internal/cluster"
	"pmkv/internal/cluster/registry"
	"pmkv/internal/config"
)

const (
	requestTimeout = 5 * time.Second
	pollInterval   = 100 * time.Millisecond
)

var errUnformed = errors.New("there is no such cluster yet; form it with `pmkv cluster init`")

// An Admin works on one cluster, and says what it does.
type Admin struct {
	etcd *registry.Registry
	out  io.Writer
}

// Open returns an admin that must be closed.
func Open(settings *config.Cluster, out io.Writer) (*Admin, error) {
	etcd, err := registry.Open(settings, requestTimeout)
	return &Admin{etcd, out}, err
}

// Close leaves the nodes to finish what they were asked to.
func (a *Admin) Close() { a.etcd.Close() }

// A step changes a state's map, if need be, and says what it waits for, if anything.
type step func(*cluster.State) (waitsFor string, err error)

// pursue repeats a step until its change is stored, and it waits for nothing.
func (a *Admin) pursue(ctx context.Context, next step) error {
	for said := ""; ; time.Sleep(pollInterval) {
		reading, err := a.etcd.Read(ctx)
		if err != nil {
			return err
		}
		draft := reading.Draft()
		waitsFor, err := next(draft)
		if err == nil && (reading.Map == nil || !bytes.Equal(draft.Map.Encode(), reading.Map.Encode())) {
			_, err = a.etcd.Write(ctx, reading, draft.Map)
		}
		switch {
		case errors.Is(err, registry.ErrConflict):
		case err != nil || waitsFor == "":
			return err
		case waitsFor != said:
			said = waitsFor
			fmt.Fprintln(a.out, "waiting for", waitsFor)
		}
	}
}

// formed wraps a step that needs a map.
func formed(next step) step {
	return func(s *cluster.State) (string, error) {
		if s.Map == nil {
			return "", errUnformed
		}
		return next(s)
	}
}

// settling waits for the moves, and for the replicas that can catch up.
func settling(s *cluster.State) (waitsFor string, _ error) {
	slots, behind := 0, 0
	for _, move := range s.Map.Moves {
		slots += move.Len()
	}
	for _, g := range s.Map.Groups {
		if s.IsAlive(g.Primary) {
			behind += len(s.Living(g.Replicas)) - len(s.Living(g.InSync))
		}
	}
	switch {
	case slots > 0:
		return fmt.Sprintf("%d slots to move", slots), nil
	case behind > 0:
		return fmt.Sprintf("replicas to be in sync: %d left", behind), nil
	}
	return "", nil
}

// finish runs steps in turn, and then shows the cluster.
func (a *Admin) finish(ctx context.Context, steps ...step) error {
	for _, next := range steps {
		if err := a.pursue(ctx, next); err != nil {
			return err
		}
	}
	return a.Status(ctx)
}

func rebalance(s *cluster.State) (string, error) {
	if len(s.Map.Moves) > 0 {
		return settling(s)
	}
	s.Rebalance()
	return "", nil
}

// Init forms the cluster, and spreads the data that a node may have brought.
func (a *Admin) Init(ctx context.Context, replicas int) error {
	return a.finish(ctx, func(s *cluster.State) (string, error) { return "", s.Init(replicas) },
		formed(settling), formed(rebalance), formed(settling))
}

// Rebalance first waits for the moves that are under way.
func (a *Admin) Rebalance(ctx context.Context) error {
	return a.finish(ctx, formed(rebalance), formed(settling))
}

// Remove takes out the node that has an address or an id.
func (a *Admin) Remove(ctx context.Context, name string, force bool) error {
	var id cluster.NodeID
	return a.finish(ctx, formed(func(s *cluster.State) (waitsFor string, err error) {
		if id == "" {
			if id, err = s.Find(name); err != nil {
				return "", err
			}
		}
		if waitsFor, err = s.Remove(id, force); err != nil {
			return "", fmt.Errorf("cannot remove %s: %w", name, err)
		}
		return waitsFor, nil
	}))
}
