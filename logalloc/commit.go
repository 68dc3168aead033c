package logalloc

import (
	"fmt"
	"slices"
)

// Durable returns the last commit that is durable.
func (l *Log) Durable() Commit { return Commit(l.durable.Load()) }

// Wanted returns the last commit that has records, durable or not.
func (l *Log) Wanted() Commit { return Commit(l.wanted.Load()) }

func (l *Log) want(commit Commit) {
	for wanted := l.wanted.Load(); wanted < uint64(commit); wanted = l.wanted.Load() {
		l.wanted.CompareAndSwap(wanted, uint64(commit))
	}
}

// Flush makes everything that was appended and unpinned durable.
func (l *Log) Flush() error { return l.Commit(l.Wanted()) }

// Commit returns once a commit that [Writer.Unpin] named is durable. Whoever
// comes first does the work, for every writer. The caller must not hold a pin.
//
// After a failed write or sync, what the device holds is unknown, and trying
// again proves nothing. So an error is final: no later commit succeeds.
func (l *Log) Commit(commit Commit) error {
	if commit <= l.Durable() {
		return nil
	}
	l.commitMu.Lock()
	defer l.commitMu.Unlock()
	if commit <= l.Durable() {
		return nil
	}
	return l.failOn(l.commitOpen)
}

// HoldCommits keeps the open commit open until ReleaseCommits, so that several
// pins join the same one. The caller must not hold a pin.
func (l *Log) HoldCommits() { l.commitMu.Lock() }

// ReleaseCommits ends HoldCommits.
func (l *Log) ReleaseCommits() { l.commitMu.Unlock() }

// RecordWatermark writes the last durable commit to the superblock. Until this
// or another commit vouches for it, damage to a commit looks like a torn write.
func (l *Log) RecordWatermark() error {
	l.commitMu.Lock()
	defer l.commitMu.Unlock()
	return l.recordWatermark()
}

func (l *Log) recordWatermark() error {
	if l.superblock.watermark == l.stored {
		return l.Err()
	}
	return l.failOn(func() error { return l.superblock.store(l.device, l.stored) })
}

func (l *Log) failOn(write func() error) error {
	if err := l.Err(); err != nil {
		return err
	}
	if err := write(); err != nil {
		return l.Fail(fmt.Errorf("writing to the log: %w", err))
	}
	return nil
}

// Fail stops all further commits, and returns the first cause that it was given.
func (l *Log) Fail(cause error) error {
	l.failure.CompareAndSwap(nil, &cause)
	return l.Err()
}

// Err returns why the log has failed, or nil.
func (l *Log) Err() error {
	if cause := l.failure.Load(); cause != nil {
		return *cause
	}
	return nil
}

// commitOpen is the commit protocol.
func (l *Log) commitOpen() error {
	// From here on, new pins join the next commit. Older ones end before
	// their writer hands over, so the count of frames is final.
	commit := Commit(l.open.Add(1) - 1)
	l.closing.frames, l.closing.retirees = l.closing.frames[:0], l.closing.retirees[:0]
	for _, w := range l.writers {
		w.handOver(commit, &l.closing)
	}
	if err := l.Err(); err != nil {
		return err // a writer may have failed halfway through its pin
	}
	if len(l.closing.frames) == 0 {
		l.durable.Store(uint64(commit))
		return nil
	}
	witness := l.currentWitness()
	if witness != nil {
		witness.Closed(commit)
	}

	for _, f := range l.closing.frames {
		l.ledger += int64(alignUp(f.end, l.writeUnit) - f.start)
	}
	for _, r := range l.closing.retirees {
		l.ledger -= int64(r.segment.length)
	}
	for _, f := range l.closing.frames {
		if err := l.writeFrame(f); err != nil {
			return err
		}
	}
	if err := l.device.Sync(); err != nil {
		return err
	}
	if l.stored++; witness != nil {
		witness.Durable(commit)
	}
	l.durable.Store(uint64(commit))
	l.commits.Add(1)

	return l.freeRetirees()
}

// handOver moves the writer's part of a commit to the batch.
func (w *Writer) handOver(commit Commit, to *batch) {
	w.pin.Lock()
	defer w.pin.Unlock()
	frames, retirees := w.pending.frames, w.pending.retirees
	for len(frames) > 0 && frames[0].commit == commit {
		to.frames, frames = append(to.frames, frames[0]), frames[1:]
		w.handedOver = commit
	}
	for len(retirees) > 0 && retirees[0].commit == commit {
		to.retirees, retirees = append(to.retirees, retirees[0]), retirees[1:]
	}
	w.pending.frames = slices.Delete(w.pending.frames, 0, len(w.pending.frames)-len(frames))
	w.pending.retirees = slices.Delete(w.pending.retirees, 0, len(w.pending.retirees)-len(retirees))
}

func (l *Log) writeFrame(f pendingFrame) error {
	s := f.segment
	h := frameHeader{
		digest:     f.digest,
		generation: s.generation,
		commit:     l.stored + 1,
		watermark:  l.stored,
		ledger:     l.ledger,
		bodySize:   f.end - f.start - frameHeaderSize,
		size:       alignUp(f.end, l.writeUnit) - f.start,
		siblings:   len(l.closing.frames),
		offset:     f.start,
	}
	h.encode(s.image[h.offset:], l.id)
	clear(s.image[h.bodyEnd():h.end()])
	s.length = h.end()
	s.add(f.totals)
	l.bytesWritten.Add(int64(h.size))
	return l.device.Write(s.base.Offset()+int64(h.offset), s.image[h.offset:h.end()])
}

// freeRetirees marks the segments that the last commit retired as free, on the
// device first. The marks are durable before the next commit starts, so a
// retirement record is never needed after its own segment is retired.
func (l *Log) freeRetirees() error {
	if len(l.closing.retirees) == 0 {
		return nil
	}
	for _, r := range l.closing.retirees {
		if err := l.writeEndMark(r.segment, 0); err != nil {
			return err
		}
	}
	if err := l.device.Sync(); err != nil {
		return err
	}
	for _, r := range l.closing.retirees {
		l.pool.setState(r.segment, free)
	}
	return nil
}

// writeEndMark voids a segment from offset on.
func (l *Log) writeEndMark(s *Segment, offset int) error {
	mark := frameHeader{generation: s.generation, offset: offset}
	pageStart := offset &^ (pageSize - 1)
	write := func(page []byte) error {
		mark.encode(page[offset-pageStart:], l.id)
		// The log may have been written with a smaller unit than today's.
		start := offset &^ (l.writeUnit - 1)
		return l.device.Write(s.base.Offset()+int64(start), page[start-pageStart:][:l.writeUnit])
	}
	if s.image != nil {
		return write(s.image[pageStart:])
	}
	return l.withPage(s.base.Offset()+int64(pageStart), write)
}
