package store

import (
	"cmp"
	"math"
	"sync/atomic"
	"time"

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

// TickInterval is how often [Store.Tick] is to be called, and an idle shard's
// [Shard.Maintain].
const TickInterval = 50 * time.Millisecond

const (
	// maxBacklog is how long writes are acknowledged ahead of the device. With
	// the age of a job's clock, it stays below the second that is promised.
	maxBacklog Millis = 800
	// A busy log's own commits vouch for each other, so the superblock's
	// watermark is only a second line, and can lag.
	watermarkEveryTicks = 20
	maxTrimsInTick      = 8
	// Fresh memory and fresh blocks are slow at first, so the next burst of
	// writes should find what the last one left.
	defaultTrimAfterTicks = 100
)

// A Receipt is what a reply waits for. Of two receipts, the greater covers
// both. Zero is nothing.
type Receipt logalloc.Commit

// SetDurability changes [Options.Durability].
func (s *Store) SetDurability(d Durability) { s.durability.Store(uint32(d)) }

// Ready reports whether a reply with this receipt may be sent.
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

// ticker is the state of [Store.Tick].
type ticker struct {
	// flushedAt is a time before which every write is durable.
	flushedAt  atomic.Int64
	ticks      int
	quietTicks int // since the last commit
	slackTicks int // since the log last had use for all its free segments
	lastCommit logalloc.Commit
}

// backlogged also holds when the clock has jumped either way.
func (t *ticker) backlogged(now Millis) bool {
	lag := now - Millis(t.flushedAt.Load())
	return lag > maxBacklog || lag < -maxBacklog
}

// Tick does the background work that waits for the device, on a goroutine of
// its own. An error is final, as from [Store.Await].
func (s *Store) Tick() error {
	t := &s.ticker
	began := s.options.Clock()
	if err := cmp.Or(s.log.Flush(), s.log.Err()); err != nil {
		return err
	}
	t.flushedAt.Store(int64(began))

	if slack := s.options.Slack; slack != nil {
		s.budget.slack.Store(slack())
	}

	t.ticks, t.quietTicks = t.ticks+1, t.quietTicks+1
	if durable := s.log.Durable(); durable != t.lastCommit {
		t.lastCommit, t.quietTicks = durable, 0
	}
	if t.quietTicks > 0 || t.ticks%watermarkEveryTicks == 0 {
		if err := s.log.RecordWatermark(); err != nil {
			return err
		}
	}

	return s.trim()
}

// Resting reports whether nothing has been written for so long that
// [Store.Tick], from whose goroutine it is called, can come half as often.
func (s *Store) Resting() bool { return s.ticker.quietTicks > s.options.TrimAfterTicks }

// trim gives back the free segments that have not been needed for a while.
func (s *Store) trim() error {
	t, patience := &s.ticker, s.options.TrimAfterTicks
	if t.slackTicks++; !s.log.HasSurplus() {
		t.slackTicks = 0
	}
	if max(t.slackTicks, t.quietTicks) < patience && !s.log.OverLimit() {
		return nil
	}
	for range maxTrimsInTick {
		if trimmed, err := s.log.Trim(t.quietTicks >= patience); !trimmed || err != nil {
			return err
		}
	}
	return nil
}
