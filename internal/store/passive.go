package store

import (
	"bytes"
	"errors"
)

// ErrPassive is returned for a job that writes to a passive store.
var ErrPassive = errors.New("the store is a replica's, and takes only its primary's writes")

// SetPassive changes whether the store leaves every change to jobs with
// [Scope.Upstream]. It then evicts nothing, and hides expired keys rather than
// delete them. A store opens passive if it was following another. Making it
// active drops its bookmark, since its data may now go its own way.
func (s *Store) SetPassive(passive bool) error {
	_, err := s.alone(func(tx *Tx) {
		if !passive {
			tx.SetBookmark(nil)
		}
		s.setPassive(passive)
	})
	return err
}

// setPassive runs under the janitor's lock and all the partitions'.
func (s *Store) setPassive(passive bool) {
	s.passive.Store(passive)
	s.applyCapacity()
}

// Passive reports whether [Store.SetPassive] is in force.
func (s *Store) Passive() bool { return s.passive.Load() }

// MayWrite reports whether a write would not end the job with [ErrPassive].
func (tx *Tx) MayWrite() bool { return tx.upstream || !tx.store.Passive() }

// HasCome reports whether an expiry is so near that the key should go at once.
// Upstream's keys go only when it says so, however late its writes arrive.
func (tx *Tx) HasCome(expiresAt Millis) bool { return expiresAt <= tx.now && !tx.upstream }

// SetBookmark records how far the store has followed a source that has no
// [History], or that it follows none. It needs [Scope.All].
func (tx *Tx) SetBookmark(bookmark []byte) { tx.putSystem(bookmarkKey, bookmark) }

// Bookmark returns a copy of the bookmark, or nil. It needs [Scope.All].
func (tx *Tx) Bookmark() []byte { return bytes.Clone(tx.store.systemValue(bookmarkKey)) }
