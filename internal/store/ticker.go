package store

import (
	"cmp"
	"sync/atomic"
	"time"

	"pmkv/logalloc"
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
