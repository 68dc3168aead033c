package store

import (
	"cmp"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"sync/atomic"

	"pmkv/gc"
	"pmkv/internal/frequency"
	"pmkv/logalloc"
)

// The evictor treats the log as a queue. When cleaning alone frees too little,
// it deletes the keys of the oldest segment that have not been used again, and
// the cleaner moves the rest to the back. So nothing is ordered on a hit, keys
// that a scan touched once leave in one round, and the garbage is all in one
// place, where it costs least to collect.
//
// It runs under the janitor's lock.
type evictor struct {
	policy  atomic.Uint32
	evicted atomic.Int64
	// vacancies counts keys evicted from a full index, whose places others may
	// take. The index itself shrinks only once it is nearly empty.
	vacancies atomic.Int64

	store  *Store
	shard  *Shard // of the goroutine that is the janitor now
	random rand.PCG

	// debt is how far, in bytes, eviction is behind its share of the keys seen.
	debt int64

	// These are for the condemned segment.
	rule   evictionRule
	cutoff Millis // the latest expiry that a volatile policy takes
	freed  int64

	batch []gc.Candidate
	scope Scope
}

const (
	// At least one byte in evictedShare goes, however popular the keys are. That
	// bounds the copying at two bytes for each that users write.
	evictedShare = 3
	// At maxDebtSegments of debt, no key is popular enough to stay.
	maxDebtSegments = 2
	// volatile-ttl chooses among the keys whose expiry is in the nearest quarter.
	nearestShare  = 0.25
	expirySamples = 256
)

// Condemn implements [gc.Evictor].
func (e *evictor) Condemn(segments []logalloc.SegmentInfo) (oldest logalloc.SegmentInfo) {
	policy := e.store.eviction()
	e.rule = evictionRules[policy]
	// What the last evictions dropped may be room enough, once it is reaped.
	if policy == NoEviction || e.store.janitor.reaper.pending() || !e.anyKeyQualifies() {
		return oldest
	}
	if e.cutoff = math.MaxInt64; policy == VolatileTTL {
		e.cutoff = e.nearExpiry(segments)
	}
	for _, s := range segments {
		if (!e.rule.volatile || s.Segment.HasExpired(e.cutoff)) && (oldest.Segment == nil || s.Generation < oldest.Generation) {
			oldest = s
		}
	}
	if e.freed == 0 {
		e.owe(e.maxDebt() / 8)
	}
	e.freed = 0
	return oldest
}

func (e *evictor) anyKeyQualifies() bool {
	e.store.lockAll()
	defer e.store.unlockAll()
	for _, db := range e.store.databases[:Databases] {
		for i := range db.tables {
			if t := &db.tables[i]; t.expiring > 0 || !e.rule.volatile && t.len() > 0 {
				return true
			}
		}
	}
	return false
}

// nearExpiry estimates the time by which the nearest share of the keys expire.
func (e *evictor) nearExpiry(segments []logalloc.SegmentInfo) Millis {
	type sample struct {
		at     Millis
		weight float64
	}
	var samples []sample
	var total float64
	for _, s := range segments {
		for range expirySamples/len(segments) + 1 {
			if at, among := s.Segment.SampleExpiry(e.random.Uint64()); among > 0 {
				samples, total = append(samples, sample{at, float64(among)}), total+float64(among)
			}
		}
	}
	slices.SortFunc(samples, func(a, b sample) int { return cmp.Compare(a.at, b.at) })
	left := total * nearestShare
	for _, s := range samples {
		if left -= s.weight; left <= 0 {
			return s.at
		}
	}
	return math.MaxInt64
}

// Thin implements [gc.Evictor].
func (e *evictor) Thin(candidates []gc.Candidate) error {
	e.batch, e.scope.Keys, e.scope.Unnoticed = e.batch[:0], e.scope.Keys[:0], true
	for _, c := range candidates {
		at := c.Record.ExpiresAt()
		if c.Record.Kind() == logalloc.Put && typeOf(c.Record) != None && (!e.rule.volatile || at != Never && at <= e.cutoff) {
			e.batch, e.scope.Keys = append(e.batch, c), append(e.scope.Keys, c.Record.Key())
		}
	}
	if len(e.batch) == 0 || e.store.Passive() {
		return nil
	}
	// With no room even for tombstones, cleaning the segment has to make some.
	if _, err := e.shard.attempt(&e.scope, e); !errors.Is(err, ErrFull) {
		return err
	}
	return nil
}

// Run evicts from the batch, as logged deletes.
func (e *evictor) Run(tx *Tx) {
	var evicted, freed int64
	for _, c := range e.batch {
		db, found := tx.store.databases.find(c.Record.Space())
		// One segment's keys may stand for any amount of data.
		if !found || db == SystemDB || e.freed+freed >= int64(tx.log.SegmentSize()) {
			continue
		}
		key, hash := c.Record.Key(), tx.store.keys.Hash(c.Record.Key())
		at := slot{tx.store.databases[db].tableFor(hash), hash, key, version{c.Addr, c.Record}}
		if !at.table.points(hash, key, c.Addr) {
			continue
		}
		size := tx.Footprint(Object{c.Record, db})
		if e.spares(&at) {
			e.owe(size / evictedShare)
			continue
		}
		tx.Select(db)
		tx.removeKey(&at, Evicted)
		e.owe(size/evictedShare - size)
		evicted, freed = evicted+1, freed+size
	}
	e.freed += freed
	e.evicted.Add(evicted)
	if over := tx.store.indexOverflow(); over > 0 && over <= tx.store.indexBytes()/16 {
		e.vacancies.Add(evicted)
	}
}

// spares reports whether a key has been used enough to stay another round.
func (e *evictor) spares(at *slot) bool {
	uses := at.table.uses
	if e.rule.perUse == 0 || uses == nil {
		return false
	}
	bar := int64(usedAgain) + int64(frequency.Max+1-usedAgain)*max(e.debt, 0)/e.maxDebt()
	estimate := uses.Estimate(at.hash)
	uses.Age(1 / (e.rule.halfLife * float64(at.table.len())))
	return int64(estimate) >= bar
}

func (e *evictor) maxDebt() int64 { return maxDebtSegments * int64(e.store.log.SegmentSize()) }

func (e *evictor) owe(bytes int64) { e.debt = min(max(e.debt+bytes, -e.maxDebt()), e.maxDebt()) }

// takeVacancy lets one key into a full index, if one was evicted for it.
func (e *evictor) takeVacancy() bool {
	for left := e.vacancies.Load(); left > 0; left = e.vacancies.Load() {
		if e.vacancies.CompareAndSwap(left, left-1) {
			return true
		}
	}
	return false
}
