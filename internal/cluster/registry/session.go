package registry

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	etcd "go.etcd.io/etcd/client/v3"

	"pmkv/internal/cluster"
)

// ErrSessionOver is returned once etcd no longer takes a session's node to be alive.
var ErrSessionOver = errors.New("the node's lease has run out")

// A Session is a node's presence in etcd, on one lease.
type Session struct {
	*Registry
	// Lease covers what is read after [Registry.Join].
	Lease cluster.Lease

	key string
	id  etcd.LeaseID
}

// Join announces a node. It takes the place of an earlier session at the same
// address, whose process can no longer be listening there.
func (r *Registry) Join(ctx context.Context, id cluster.NodeID, presence cluster.Presence, ttl time.Duration) (*Session, error) {
	ctx, cancel := context.WithTimeout(ctx, 3*r.timeout)
	defer cancel()
	s := &Session{Registry: r, key: r.nodeKey(id)}
	earlier, err := r.get(ctx, s.key)
	if err != nil {
		return nil, r.failed(err)
	}
	var revision int64
	for _, pair := range earlier.Kvs {
		var other cluster.Presence
		if revision = pair.ModRevision; json.Unmarshal(pair.Value, &other) == nil && other.Address != presence.Address {
			return nil, fmt.Errorf("the node at %s has this one's store, or a copy of it", other.Address)
		}
	}

	asked := time.Now()
	grant, err := r.client.Grant(ctx, int64(ttl/time.Second))
	if err != nil {
		return nil, r.failed(err)
	}
	s.id = grant.ID
	value, _ := json.Marshal(presence) // it has only strings
	response, err := r.client.Txn(ctx).If(etcd.Compare(etcd.ModRevision(s.key), "=", revision)).
		Then(etcd.OpPut(s.key, string(value), etcd.WithLease(s.id))).Commit()
	if err != nil {
		return nil, r.failed(err)
	}
	if !response.Succeeded {
		return nil, ErrConflict
	}
	s.extend(asked, grant.TTL)
	return s, nil
}

// extend counts from before etcd was asked, and leaves a tenth for clocks that
// run at different rates.
func (s *Session) extend(asked time.Time, ttlSeconds int64) {
	s.Lease.Extend(asked.Add(time.Duration(ttlSeconds) * time.Second * 9 / 10))
}

// Renew extends the lease.
func (s *Session) Renew(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	asked := time.Now()
	renewal, err := hedged(ctx, s.Registry, func(ctx context.Context) (*etcd.LeaseKeepAliveResponse, error) {
		return s.client.KeepAliveOnce(ctx, s.id)
	})
	if errors.Is(err, rpctypes.ErrLeaseNotFound) {
		return s.over()
	} else if err != nil {
		return s.failed(err)
	}
	// A renewal does not go through consensus, so a leader of etcd that has been
	// deposed may grant one. A read does, and shows whether its term is over.
	read, err := s.get(ctx, s.key, etcd.WithKeysOnly())
	switch {
	case err != nil:
		return s.failed(err)
	case len(read.Kvs) == 0 || read.Kvs[0].Lease != int64(s.id):
		return s.over()
	case read.Header.RaftTerm != renewal.RaftTerm:
		return errors.New("etcd has changed its leader")
	}
	s.extend(asked, renewal.TTL)
	return nil
}

func (s *Session) over() error {
	s.Lease.Extend(time.Time{}) // it may have been revoked by hand
	return ErrSessionOver
}

// Write is [Registry.Write], unless the session is over. So nothing that an
// earlier process sent can take effect after its successor has joined.
func (s *Session) Write(ctx context.Context, base *Reading, next *cluster.Map) (*Reading, error) {
	return s.write(ctx, base, next, etcd.Compare(etcd.LeaseValue(s.key), "=", s.id))
}

// Leave gives the lease up, so that a replica need not wait for it to run out.
// The node must have stopped serving.
func (s *Session) Leave() {
	ctx, cancel := context.WithTimeout(context.Background(), s.timeout)
	defer cancel()
	_, _ = s.client.Revoke(ctx, s.id) // or else it runs out
}
