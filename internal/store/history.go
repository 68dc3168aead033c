package store

import (
	"encoding/binary"
	"math/rand/v2"

	"pmkv/logalloc"
)

// A History is one store's run of commits as a primary, from a start or a
// promotion on. It is random, so two stores that are at the same [Position] hold
// the same data. Zero is none.
type History uint64

// An Offset counts commits, on from one history into the next.
type Offset uint64

// A Position names a commit, and the state that it left.
type Position struct {
	History History
	Offset  Offset
}

// A Lineage holds the first commit of each of the last few histories, newest first.
type Lineage [8]Position

// Holds reports whether a position that is not ahead of the store is part of its past.
func (l *Lineage) Holds(p Position) bool {
	for _, first := range l {
		if first.Offset <= p.Offset {
			return first.History == p.History && p.History != 0
		}
	}
	return false
}

func (l *Lineage) begin(first Position) {
	copy(l[1:], l[:])
	l[0] = first
}

// A Past is where a store stands, and how it came there. It is zero for a store
// that takes no part in replication.
type Past struct {
	Offset  Offset
	Lineage Lineage
}

// Position returns the last commit.
func (p *Past) Position() Position { return Position{p.Lineage[0].History, p.Offset} }

// Advance adds a commit.
func (p *Past) Advance(next Position) {
	if p.Offset = next.Offset; next.History != p.Lineage[0].History {
		p.Lineage.begin(next)
	}
}

// These keys of the system database belong to one store, and are never shipped.
var (
	standingKey = []byte("\x00standing")
	bookmarkKey = []byte("\x00bookmark")
)

// standing is the store's part in replication. It is kept under standingKey,
// field after field in little-endian, so its size never changes.
type standing struct {
	// Written is the log's lifetime, with the commit that holds this record if
	// the store is Leading. Each later commit of the log is then one of the history's.
	Written logalloc.Lifetime
	Leading bool
	Past

	// A replica may have used its primary's ids of spaces already. So a space's id
	// in the store is Shift above its id in the history.
	Shift logalloc.Space
	// LastSpace is the greatest id given out, whose records may be long gone, and
	// SpaceFloor what that was when the history began.
	LastSpace, SpaceFloor logalloc.Space
}

// spaceGap keeps a primary that restarts clear of the ids that it has forgotten,
// and its replicas have not. Should it fall short, they see [ErrDiverged].
const spaceGap = 1 << 20

func (s *Store) loadStanding() error {
	s.opened = s.log.Lifetime()
	s.setPassive(s.systemValue(bookmarkKey) != nil)
	var found standing
	_, err := binary.Decode(s.systemValue(standingKey), le, &found)
	// A salvaged store has another's record, and only part of its data.
	if err != nil || found.Written.StoreID != s.opened.StoreID {
		return nil
	}
	if found.Leading {
		found.Offset += Offset(s.opened.Commits - found.Written.Commits)
	}
	s.standing = found
	s.setPassive(s.Passive() || !found.Leading)
	s.spaces.reserve(found.LastSpace)
	return nil
}

// setStanding is a job's last write, as it cannot be undone.
func (tx *Tx) setStanding(next standing) {
	s := tx.store
	next.LastSpace = logalloc.Space(s.spaces.lastID.Load())
	next.Written.StoreID, next.Written.Opens = s.opened.StoreID, s.opened.Opens
	var value []byte
	if next.Offset != 0 {
		value, _ = binary.Append(tx.scratch.buffer[:0], le, &next) // its size is fixed
	}
	tx.putSystem(standingKey, value)
	s.standing = next
}

// present returns the standing with every commit so far counted. None may be
// under way, or waiting.
func (s *Store) present() standing {
	now := s.standing
	switch {
	case s.capture != nil:
		now.Offset = s.capture.last.Offset
	case now.Leading: // as it was opened
		now.Offset += Offset(s.log.Lifetime().Commits - s.opened.Commits)
	}
	return now
}

// ID returns a random number that is the store's for life.
func (s *Store) ID() uint64 { return s.opened.StoreID }

// HasHistory reports whether a store that was just opened has led or followed.
// unbroken says that its last feed, if it had one, heard of every commit.
func (s *Store) HasHistory() (has, unbroken bool) {
	was := s.standing
	return was.Offset != 0, !was.Leading || was.Written.Opens+1 == s.opened.Opens
}

// Lead begins a history, whose commits go to the feed. The first is not yet durable.
func (s *Store) Lead(feed Feed) error {
	_, err := s.alone(func(tx *Tx) {
		next := s.present()
		first := Position{History(rand.Uint64() | 1), next.Offset + 1}
		next.Advance(first)
		next.Leading, next.Written.Commits = true, s.log.Lifetime().Commits+1
		s.spaces.lastID.Add(spaceGap)
		tx.setStanding(next)
		s.setCapture(&capture{store: s, feed: feed, shift: next.Shift, last: Position{first.History, first.Offset - 1}})
	})
	return err
}

// StopLeading ends a history, and makes the store passive, ready for [Store.Apply].
func (s *Store) StopLeading() (past Past, _ Receipt, err error) {
	receipt, err := s.alone(func(tx *Tx) {
		next := s.present()
		next.Leading, past = false, next.Past
		tx.setStanding(next)
		s.setCapture(nil)
		s.setPassive(true)
	})
	return past, receipt, err
}

// ForgetHistory leaves a store that can be neither resumed nor resumed from.
func (s *Store) ForgetHistory() error {
	_, err := s.alone(func(tx *Tx) {
		tx.setStanding(standing{})
		s.setCapture(nil)
	})
	return err
}
