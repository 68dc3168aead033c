package store

import (
	"math"

	"pmkv/logalloc"
)

// Durability says what a reply waits for.
type Durability uint8

const (
	// Always holds a reply until all that its job wrote or saw is durable.
	Always Durability = iota
	// OnRead holds it only for what the job saw.
	OnRead
	// EverySec holds nothing, while background commits keep up.
	EverySec
)

// A Receipt is what a reply waits for. Of two receipts, the greater covers
// both. Zero is nothing.
type Receipt logalloc.Commit

// SetDurability changes [Options.Durability].
func (s *Store) SetDurability(d Durability) { s.durability.Store(uint32(d)) }

// Ready reports whether a reply with this receipt may be sent: it is durable, and
// no later than what [Store.Confirm] was last given.
func (s *Store) Ready(r Receipt) bool { return s.Durable(r) && uint64(r) <= s.confirmed.Load() }

// Durable reports whether this store could no longer lose a receipt's writes.
func (s *Store) Durable(r Receipt) bool { return logalloc.Commit(r) <= s.log.Durable() }

// Everything is the receipt that covers all others.
const Everything Receipt = math.MaxUint64

// Confirm keeps later receipts from being ready, since other copies of the data
// may lack their writes. A store opens with [Everything] confirmed.
func (s *Store) Confirm(r Receipt) { s.confirmed.Store(uint64(r)) }

// Await returns once a receipt is durable. It commits for every shard if nobody
// else does, and must not be called from a job. An error is final: the store
// cannot say what is durable, and nothing more may be acknowledged.
func (s *Store) Await(r Receipt) error { return s.log.Commit(logalloc.Commit(r)) }

// CommitsBlock reports whether a commit waits for a device, and leaves the CPU free.
func (s *Store) CommitsBlock() bool { return !s.options.Mapped }

// Latest returns the receipt for every job that has ended.
func (s *Store) Latest() Receipt { return Receipt(s.log.Wanted()) }

// Revealed returns the receipt for a message that tells of the job's writes so
// far, such as a push to another client.
func (tx *Tx) Revealed() Receipt {
	if Durability(tx.store.durability.Load()) == EverySec {
		return 0
	}
	if tx.Wrote() {
		return Receipt(tx.writer.Commit())
	}
	return Receipt(tx.seen)
}

func (tx *Tx) receipt(wrote logalloc.Commit) Receipt {
	durability := Durability(tx.store.durability.Load())
	switch {
	case durability == Always, wrote != 0 && tx.store.ticker.backlogged(tx.now), durability == OnRead && tx.readOwn:
		return Receipt(max(tx.seen, wrote))
	case durability == OnRead && tx.read:
		return Receipt(tx.seen)
	}
	return 0
}
