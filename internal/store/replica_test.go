package store_test

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"pmkv/internal/backend"
	"pmkv/internal/store"
)

type shipped struct {
	at      store.Position
	changes []byte
}

// A tape is a feed that keeps the commits which are durable.
type tape struct {
	closed  shipped
	commits []shipped
}

func (t *tape) Closed(at store.Position, changes []byte) {
	t.closed = shipped{at, bytes.Clone(changes)}
}
func (t *tape) Durable(store.Position, store.Receipt) { t.commits = append(t.commits, t.closed) }

// A pair is a model's run on a primary, and a replica that follows it.
type pair struct {
	*modelRun
	replica *harness
	tape    tape
}

func (h *harness) stopLeading() store.Past {
	past, _, err := h.store.StopLeading()
	h.must(err)
	return past
}

func (p *pair) lead() {
	p.must(p.store.Lead(&p.tape))
	p.must(p.store.SetPassive(false))
}

// copy has the primary go on while its copy is on the way.
func (p *pair) copy(abandon bool) {
	p.replica.stopLeading()
	shipment, err := p.store.Ship()
	p.must(err)
	defer shipment.Close()
	p.tape.commits = nil
	incoming, err := p.replica.store.NewCopy(shipment.Origin)
	p.must(err)
	defer incoming.Close()
	last, err := shipment.Parts(func(changes []byte) error {
		for range 30 {
			p.step()
		}
		_, err := incoming.Add(changes)
		return err
	})
	if p.must(err); !abandon {
		_, err = incoming.Install(last)
		p.must(err)
	}
}

func (p *pair) catchUp() {
	p.must(p.store.Await(p.store.Latest()))
	for _, commit := range p.tape.commits {
		receipt, err := p.replica.store.Apply(commit.at, commit.changes)
		if p.must(err); p.rng.IntN(3) == 0 {
			p.must(p.replica.store.Await(receipt))
			p.must(p.replica.store.Groom())
		}
	}
	p.tape.commits, p.replica.now = nil, p.now
}

// crash restarts a store from what its device holds, with nothing tidied up.
func (h *harness) crash() {
	h.must(h.store.Await(h.store.Latest()))
	image := slices.Clone(h.device.bytes)
	h.must(h.store.Close())
	h.device.bytes = image
	h.open()
}

func TestReplicaMatchesModel(t *testing.T) {
	for seed := range uint64(12) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			start := func(shards int) *harness {
				options := store.Options{Shards: shards, OrderedKeys: shards == 2, HashSeed: seed + uint64(shards)}
				if seed%2 == 1 {
					options.CheckpointPath, options.CheckpointSegments, options.MaxMemory = filepath.Join(t.TempDir(), "checkpoint"), 1, 1<<20
				}
				return newHarness(t, options)
			}
			p := &pair{modelRun: &modelRun{harness: start(3), rng: rand.New(rand.NewPCG(seed, 1)), model: model{{}, {}}}, replica: start(1 + int(seed%2))}
			p.lead()
			p.copy(false)
			for range 40 {
				for range 100 {
					p.step()
				}
				p.run(p.check) // which deletes the keys that have expired
				p.catchUp()
				p.replica.run((&modelRun{harness: p.replica, rng: p.rng, model: p.model}).check)
				switch p.rng.IntN(8) {
				case 0:
					p.replica.crash()
					if !p.replica.store.Passive() {
						t.Fatal("a replica's store opened active")
					}
				case 1:
					p.step()
					p.crash()
					p.lead()
				case 2:
					p.copy(true)
					p.replica.crash()
					p.copy(false)
				case 3:
					past := p.stopLeading()
					if p.catchUp(); p.replica.stopLeading() != past {
						t.Fatalf("the replica is at %v, and its primary at %v", p.replica.stopLeading(), past)
					}
					p.harness, p.replica = p.replica, p.harness
					p.lead()
				}
			}
			p.run(func(tx *store.Tx) { tx.Flush(0); tx.Flush(1) })
			p.catchUp()
			if p.replica.quiesce(); p.replica.store.LiveBytes() > 500 {
				t.Errorf("an empty replica has %d live bytes", p.replica.store.LiveBytes())
			}
		})
	}
}

func TestPassiveStoreChangesOnlyAsItsPrimaryDoes(t *testing.T) {
	h, key := newHarness(t, store.Options{}), []byte("k")
	h.run(func(tx *store.Tx) { tx.SetString(key, key, h.now+10) })
	h.must(h.store.SetPassive(true))
	h.now += 1000
	h.quiesce()
	if _, err := h.try(store.Scope{All: true}, func(tx *store.Tx) { tx.SetString(key, nil, store.Never) }); !errors.Is(err, store.ErrPassive) {
		t.Errorf("a write gave %v", err)
	}
	for _, upstream := range []bool{false, true} {
		_, err := h.try(store.Scope{All: true, Upstream: upstream}, func(tx *store.Tx) {
			if tx.Get(key).Exists() != upstream {
				t.Errorf("whether an expired key shows is not %v, for upstream %[1]v", upstream)
			}
		})
		h.must(err)
	}
}

func TestReplicaRefusesACommitOutOfTurn(t *testing.T) {
	p := &pair{modelRun: &modelRun{harness: newHarness(t, store.Options{Shards: 1}), rng: rand.New(rand.NewPCG(0, 0)), model: model{{}, {}}}}
	p.replica = newHarness(t, store.Options{})
	p.lead()
	p.copy(false)
	p.catchUp()
	past := p.replica.stopLeading()
	for _, offset := range []store.Offset{past.Offset, past.Offset + 2} {
		if _, err := p.replica.store.Apply(store.Position{History: past.Position().History, Offset: offset}, nil); !errors.Is(err, store.ErrDiverged) {
			t.Errorf("commit %d after %d gave %v", offset, past.Offset, err)
		}
	}
}

// Whatever a primary sends, the replica applies it or refuses it, and opens again.
func FuzzApply(f *testing.F) {
	f.Add([]byte("\x08\x02\x01k\x01v\x0b\x00"))
	f.Add([]byte("\x02\x80\x80\x80\x01\x00\x80\x80\x80\x01\x01f\x01v\x68\x02\x01h\x10\x00\x00\x20\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x01\x02\x01h"))
	f.Fuzz(func(t *testing.T, changes []byte) {
		device, options := backend.Memory(), store.Options{SegmentSize: 32 << 10}
		h := &harness{T: t}
		s, err := store.Open(device, options)
		h.must(err)
		h.must(s.Lead(&tape{}))
		past, _, err := s.StopLeading()
		h.must(err)
		_, _ = s.Apply(store.Position{History: past.Position().History, Offset: past.Offset + 1}, changes)
		for s.Shard(0).Maintain(true) {
		}
		h.must(s.Close())
		s, err = store.Open(device, options)
		h.must(err)
		h.must(errors.Join(s.Close(), device.Close()))
	})
}
