package compare

import (
	"context"
	"crypto/rand"
	"errors"
	"net"
	"time"
)

// startPair starts a primary with one replica, on the same CPUs. pmkv's two form
// a cluster on an etcd, so each reply waits for both. A peer's replica is
// asynchronous, and its driver has to wait for it.
func startPair(ctx context.Context, side Side, isPmkv bool, options Options) (primary *Process, err error) {
	membership := []string{"--etcd", options.Etcd, "--cluster-name", "bench-" + rand.Text()}
	if isPmkv {
		side = side.With(membership...)
	}
	if primary, err = Start(ctx, side, options.Placement, options.Transport); err != nil {
		return nil, err
	}
	if host, port, _ := net.SplitHostPort(primary.Server.Address); !isPmkv {
		side = side.With("--replicaof", host, port)
	}
	if primary.replica, err = Start(ctx, side, options.Placement, options.Transport); err == nil && isPmkv {
		primary, err = primary.formCluster(ctx, membership)
	}
	if err == nil {
		err = primary.replica.awaitField(ctx, "master_link_status", "up")
	}
	if err != nil {
		return nil, errors.Join(primary.Blame(err), primary.Remove())
	}
	return primary, nil
}

// formCluster returns whichever of the two was made the primary.
func (p *Process) formCluster(ctx context.Context, membership []string) (*Process, error) {
	const attempts, interval = 50, 100 * time.Millisecond // the nodes may not have joined yet
	for left, deadline := attempts, time.Now().Add(attempts*interval); ; left-- {
		_, _, err := p.Subcommand(ctx, append([]string{"cluster", "init", "--replicas", "1"}, membership...)...)
		if err == nil {
			break
		}
		if left == 0 || time.Now().After(deadline) || p.pause(ctx, interval) != nil {
			return p, err
		}
	}
	info, err := p.Server.Info(ctx)
	if other := p.replica; err == nil && info["role"] != "master" {
		p.replica, other.replica = nil, p
		return other, nil
	}
	return p, err
}

func (p *Process) awaitField(ctx context.Context, name, value string) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for {
		info, err := p.Server.Info(ctx)
		if err != nil || info[name] == value {
			return err
		}
		if err := p.pause(ctx, pollInterval); err != nil {
			return err
		}
	}
}
