package store

import "pmkv/logalloc"

// scratch is memory that a shard lends to each job in turn.
type scratch struct {
	gatherer
	arena       []byte
	buffer      []byte
	link        [linkSize]byte
	chunkKey    [patchKeySize]byte
	collections []*Collection
	open        int // how many of them the job holds
	// recent spares most lookups in the registry, which cost several cache misses.
	recent [4096]*space
}

const (
	arenaBlockSize = 64 << 10
	// A slice that one large job has grown past this is not kept for the next.
	maxKeptLen = 16 << 10
)

func recycle[T any](s []T) []T {
	if cap(s) > maxKeptLen {
		return nil
	}
	return s[:0]
}

// alloc returns n bytes of unspecified contents that last until the job ends.
func (s *scratch) alloc(n int) []byte {
	if n > arenaBlockSize/2 {
		return make([]byte, n)
	}
	if n > cap(s.arena)-len(s.arena) {
		s.arena = make([]byte, 0, arenaBlockSize)
	}
	start := len(s.arena)
	s.arena = s.arena[:start+n]
	return s.arena[start : start+n : start+n]
}

func (s *scratch) keep(b []byte) []byte {
	kept := s.alloc(len(b))
	copy(kept, b)
	return kept
}

func (s *scratch) collection() *Collection {
	if s.open == len(s.collections) {
		s.collections = append(s.collections, &Collection{})
	}
	s.open++
	return s.collections[s.open-1]
}

func (s *scratch) reset() {
	const maxKeptCollections = 16
	if len(s.collections) > maxKeptCollections {
		s.collections = nil
	}
	s.arena, s.addrs, s.open = s.arena[:0], recycle(s.addrs), 0
}

// childOf returns the space that a current record names.
func (tx *Tx) childOf(r logalloc.Record) *space {
	id := linkOf(r).space
	recent := &tx.scratch.recent[id%logalloc.Space(len(tx.scratch.recent))]
	if sp := *recent; sp == nil || sp.id != id || sp.isDropped() {
		*recent = tx.store.spaces.get(id)
	}
	return *recent
}
