package store

import (
	"pmkv/index"
	"pmkv/internal/frequency"
)

// An Eviction says which keys a full store gives up.
type Eviction uint8

// Redis's policies. The volatile ones choose only among keys that expire.
const (
	NoEviction Eviction = iota
	AllKeysLRU
	AllKeysLFU
	AllKeysRandom
	VolatileLRU
	VolatileLFU
	VolatileRandom
	VolatileTTL
)

// An evictionRule is how a policy weighs a key's history.
type evictionRule struct {
	volatile bool
	// perUse is what each use after a key's creation counts, or zero if uses do not matter.
	perUse frequency.Uses
	// halfLife is how many rounds of the log a use takes to count half.
	halfLife float64
}

// Under LRU one recent use outweighs a halving, and old ones soon fade.
var evictionRules = [...]evictionRule{
	AllKeysLRU:     {perUse: 3, halfLife: 3},
	AllKeysLFU:     {perUse: 1, halfLife: 8},
	VolatileLRU:    {volatile: true, perUse: 3, halfLife: 3},
	VolatileLFU:    {volatile: true, perUse: 1, halfLife: 8},
	VolatileRandom: {volatile: true},
	VolatileTTL:    {volatile: true},
}

const (
	perCreation frequency.Uses = 1
	// usedAgain is the least count of a key that was not just written once.
	usedAgain = perCreation + 1
)

// SetEviction changes [Options.Eviction].
func (s *Store) SetEviction(policy Eviction) { s.janitor.evictor.policy.Store(uint32(policy)) }

func (s *Store) eviction() Eviction {
	if s.Passive() {
		return NoEviction
	}
	return Eviction(s.janitor.evictor.policy.Load())
}

// CountUses changes whether the rest of the job's lookups make a key less
// likely to be evicted. They do unless [Scope.Unnoticed] is set.
func (tx *Tx) CountUses(count bool) {
	if tx.perUse = 0; count {
		tx.perUse = evictionRules[tx.store.eviction()].perUse
	}
}

// Uses estimates how often a key that exists has been used lately.
func (tx *Tx) Uses(o Object) frequency.Uses {
	hash := tx.store.keys.Hash(o.Key())
	if uses := tx.store.databases[o.db].tableFor(hash).uses; uses != nil {
		return uses.Estimate(hash)
	}
	return 0
}

func (t *table) countUse(hash index.Hash, uses frequency.Uses) {
	if t.uses == nil {
		t.uses = &frequency.Sketch{}
		t.uses.Fit(t.len())
		t.reportSize()
	}
	t.uses.Add(hash, uses)
}
