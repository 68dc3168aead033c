// Package registry keeps a cluster's state in etcd, under /pmkv/NAME/:
//
//	map       the [cluster.Map]
//	nodes/ID  a node's [cluster.Presence], on its lease
package registry

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	etcd "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"

	"pmkv/internal/cluster"
	"pmkv/internal/config"
)

// ErrConflict is returned for a change that was based on a state which is past.
var ErrConflict = errors.New("the cluster has changed meanwhile")

// A Registry is one cluster's part of etcd.
type Registry struct {
	client  *etcd.Client
	prefix  string
	timeout time.Duration // of a request
}

// Open needs etcd to answer only if there is a user to log in.
func Open(settings *config.Cluster, timeout time.Duration) (*Registry, error) {
	secure, err := settings.EtcdTLS()
	if err != nil {
		return nil, err
	}
	client, err := etcd.New(etcd.Config{
		Endpoints: settings.Etcd, TLS: secure, Username: settings.EtcdUser, Password: settings.EtcdPassword,
		DialTimeout: timeout, DialKeepAliveTime: 10 * time.Second, DialKeepAliveTimeout: timeout, Logger: zap.NewNop(),
	})
	if err != nil {
		return nil, fmt.Errorf("etcd: %w", err)
	}
	return &Registry{client, "/pmkv/" + settings.Name + "/", timeout}, nil
}

// Close ends every watch.
func (r *Registry) Close() { _ = r.client.Close() } // it reports only that it was closed

func (r *Registry) mapKey() string                   { return r.prefix + "map" }
func (r *Registry) nodeKey(id cluster.NodeID) string { return r.prefix + "nodes/" + string(id) }

// A Reading is the state as it was read, and what a change to it is based on.
type Reading struct {
	cluster.State
	mapRevision int64
}

// Read returns a state that is no older than the call.
func (r *Registry) Read(ctx context.Context) (*Reading, error) {
	response, err := r.get(ctx, r.prefix, etcd.WithPrefix())
	if err != nil {
		return nil, r.failed(err)
	}
	reading := &Reading{Alive: map[cluster.NodeID]cluster.Presence{}}
	for _, pair := range response.Kvs {
		if id, isNode := strings.CutPrefix(string(pair.Key), r.nodeKey("")); isNode {
			var presence cluster.Presence
			err = json.Unmarshal(pair.Value, &presence)
			reading.Alive[cluster.NodeID(id)] = presence
		} else if string(pair.Key) == r.mapKey() {
			reading.Map, err = cluster.DecodeMap(pair.Value)
			reading.mapRevision = pair.ModRevision
		}
		if err != nil {
			return nil, fmt.Errorf("%q in etcd: %w", pair.Key, err)
		}
	}
	return reading, nil
}

func (r *Registry) get(ctx context.Context, key string, options ...etcd.OpOption) (*etcd.GetResponse, error) {
	return hedged(ctx, r, func(ctx context.Context) (*etcd.GetResponse, error) { return r.client.Get(ctx, key, options...) })
}

func (r *Registry) failed(err error) error {
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("etcd does not answer at %s: %w", strings.Join(r.client.Endpoints(), ", "), err)
	}
	return fmt.Errorf("etcd: %w", err)
}

// Draft returns a copy of the state, to change and give to [Registry.Write].
func (r *Reading) Draft() *cluster.State {
	draft := r.State
	if draft.Map != nil {
		draft.Map = draft.Map.Clone()
	}
	return &draft
}

// Write replaces the map, if it is still as it was read, and every primary that
// the new one deposes and that was dead still is. After any error but
// [ErrConflict] the write may yet happen, until another does.
func (r *Registry) Write(ctx context.Context, base *Reading, next *cluster.Map) (*Reading, error) {
	return r.write(ctx, base, next)
}

func (r *Registry) write(ctx context.Context, base *Reading, next *cluster.Map, conditions ...etcd.Cmp) (*Reading, error) {
	conditions = append(conditions, etcd.Compare(etcd.ModRevision(r.mapKey()), "=", base.mapRevision))
	if base.Map != nil {
		for _, g := range base.Map.Groups {
			if now := next.Group(g.ID); (now == nil || now.Primary != g.Primary) && !base.IsAlive(g.Primary) {
				conditions = append(conditions, etcd.Compare(etcd.CreateRevision(r.nodeKey(g.Primary)), "=", 0))
			}
		}
	}
	next.Revision++
	ctx, cancel := context.WithTimeout(ctx, r.timeout)
	defer cancel()
	response, err := r.client.Txn(ctx).If(conditions...).Then(etcd.OpPut(r.mapKey(), string(next.Encode()))).Commit()
	if err != nil {
		return nil, r.failed(err)
	}
	if !response.Succeeded {
		return nil, ErrConflict
	}
	return &Reading{cluster.State{Map: next, Alive: base.Alive}, response.Header.Revision}, nil
}

// Watch signals that the state may have changed, until ctx is done. It misses
// changes while etcd is out of reach, so read now and then without it.
func (r *Registry) Watch(ctx context.Context) <-chan struct{} {
	changed := make(chan struct{}, 1)
	go func() {
		for ctx.Err() == nil {
			for range r.client.Watch(etcd.WithRequireLeader(ctx), r.prefix, etcd.WithPrefix(), etcd.WithCreatedNotify()) {
				select {
				case changed <- struct{}{}:
				default:
				}
			}
			time.Sleep(r.timeout / 4)
		}
	}()
	return changed
}
