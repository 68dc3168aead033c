package store

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"slices"
	"sync/atomic"

	"pmkv/logalloc"
)

// The groomer does the background work that reads whole segments: writing
// checkpoints, and after a restart from one, warming and scrubbing the log.
type groomer struct {
	checkpoint *checkpoint // the last one, or nil
	draft      *draft
	published  atomic.Int64

	calls      int
	pausedFor  int // calls, after a checkpoint has failed
	lastCommit logalloc.Commit
	segments   []logalloc.SegmentInfo
}

// Segments for each call. The busy rates come to a few percent of a core.
const (
	busySections, idleSections = 2, 16
	busyWarmups, idleWarmups   = 2, 8
	callsPerScrub              = 8
	callsPerCensus             = 4
	callsAfterFailure          = 1200

	defaultCheckpointSegments = 32
)

// Groom does a little of the background work that takes milliseconds. Call it
// every [TickInterval], on a goroutine of its own. An error that [Store.Tick]
// does not go on to return is only a checkpoint that could not be written.
func (s *Store) Groom() error {
	if s.options.Mapped {
		return nil
	}
	g := &s.groomer
	idle := s.log.Durable() == g.lastCommit
	g.calls, g.lastCommit = g.calls+1, s.log.Durable()
	if err := g.readCold(s, idle); err != nil {
		return err
	}
	if g.pausedFor--; s.options.CheckpointPath == "" || g.pausedFor > 0 {
		return nil
	}
	if err := g.advanceCheckpoint(s, idle); err != nil {
		g.draft.abandon()
		g.draft, g.pausedFor = nil, callsAfterFailure
		return fmt.Errorf("writing a checkpoint: %w", err)
	}
	return nil
}

// Warm reads as much of the log as there is memory for, ahead of a walk over
// every key. It must not run beside [Store.Groom].
func (s *Store) Warm() (err error) {
	for cold := int64(math.MaxInt64); err == nil && s.log.Stats().ColdBytes < cold; {
		cold = s.log.Stats().ColdBytes
		s.groomer.calls = 1 // not one that scrubs
		err = s.groomer.readCold(s, true)
	}
	return err
}

// readCold gives the newest cold segments images while there is memory. Past
// that it slowly checks those that the restart did not.
func (g *groomer) readCold(s *Store, idle bool) error {
	if !s.log.HasCold() {
		return nil
	}
	stats, size := s.log.Stats(), int64(s.log.SegmentSize())
	images, _ := s.shares(stats)
	// Stopping short of the share keeps this from fighting with eviction.
	warmups := int(min((images-stats.ImageBytes)/size-1, int64(pick(idle, idleWarmups, busyWarmups))))
	warm := warmups > 0
	if !warm && g.calls%callsPerScrub != 0 {
		return nil
	}
	g.segments = slices.DeleteFunc(s.log.Segments(g.segments[:0]), func(info logalloc.SegmentInfo) bool {
		return !info.Cold || info.Verified && !warm
	})
	sortOldestFirst(g.segments)
	for _, info := range g.segments[max(0, len(g.segments)-max(warmups, 1)):] {
		err := s.withSegment(info, func() error {
			cursor := s.log.Records(info.Segment)
			for addr, _ := cursor.Next(); addr != 0; {
				addr, _ = cursor.Next()
			}
			if cursor.Err() != nil {
				return cursor.Close()
			}
			return s.withNoReaders(func() error { return cursor.Finish(warm) })
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (g *groomer) advanceCheckpoint(s *Store, idle bool) (err error) {
	if g.draft == nil {
		if g.calls%callsPerCensus != 0 {
			return nil
		}
		switch due, useless := g.assess(s, idle); {
		case due:
			g.draft, err = s.startDraft()
		case useless:
			err = g.removeCheckpoint(s)
		}
		return err
	}
	for range min(len(g.draft.todo), pick(idle, idleSections, busySections)) {
		if err := g.draft.writeSection(s, g.checkpoint); err != nil {
			return err
		}
	}
	if len(g.draft.todo) > 0 {
		return nil
	}
	published, err := g.draft.publish(s)
	if err == nil {
		g.checkpoint.close()
		g.checkpoint, g.draft = published, nil
		g.published.Add(1)
	}
	return err
}

// assess reports whether enough of the log would have to be replayed to call
// for a checkpoint, and whether the last one is mostly of segments long gone.
func (g *groomer) assess(s *Store, idle bool) (due, useless bool) {
	g.segments = s.log.Segments(g.segments[:0])
	all, covered, least := len(g.segments), 0, s.options.CheckpointSegments
	if g.checkpoint != nil {
		for _, info := range g.segments {
			if info.Generation < g.checkpoint.header.Horizon {
				covered++
			}
		}
		useless = covered < len(g.checkpoint.sections)/4
	}
	if idle {
		return all >= least && (useless || all-covered > max(least/4, all/16)), useless
	}
	return all >= 4*least && all-covered >= max(2*least, all/4), useless
}

func (g *groomer) removeCheckpoint(s *Store) error {
	g.checkpoint.close()
	g.checkpoint = nil
	return removeIfThere(s.options.CheckpointPath)
}

// close also removes the checkpoint of a damaged log, so that the next start
// reads all of it and refuses.
func (g *groomer) close(s *Store) error {
	g.draft.abandon()
	if damage := new(*logalloc.DamageError); errors.As(s.log.Err(), damage) && g.checkpoint != nil {
		return g.removeCheckpoint(s)
	}
	g.checkpoint.close()
	return nil
}

func removeIfThere(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// withSegment runs a function as the janitor, unless the segment has been
// retired. An error fails the log.
func (s *Store) withSegment(info logalloc.SegmentInfo, f func() error) error {
	s.janitor.mu.Lock()
	defer s.janitor.mu.Unlock()
	if !s.log.Holds(info) {
		return nil
	}
	if err := s.guarded(f); err != nil {
		return s.log.Fail(err)
	}
	return nil
}

func sortOldestFirst(segments []logalloc.SegmentInfo) {
	slices.SortFunc(segments, func(a, b logalloc.SegmentInfo) int { return cmp.Compare(a.Generation, b.Generation) })
}

func pick(idle bool, ifIdle, ifBusy int) int {
	if idle {
		return ifIdle
	}
	return ifBusy
}
