package store

import "pmkv/logalloc"

// A Feed is given the commits of a store that leads, in order, under the log's
// commit lock. It must not call the store, but for [Store.Confirm].
type Feed interface {
	// Closed is given a commit's changes before they are durable. They last until it returns.
	Closed(at Position, changes []byte)
	// Durable follows once they are, with the receipt that their replies wait for.
	Durable(at Position, receipt Receipt)
}

// A capture collects what jobs do for a feed. It is a [logalloc.Witness].
type capture struct {
	store *Store
	feed  Feed
	shift logalloc.Space

	// These are the committer's.
	last    Position
	sources []unmerged
	merged  []byte
}

// captured holds one shard's jobs in one commit. A shard has two, for the even
// commits and the odd ones: it fills one under its pin while the committer reads
// the other, and so they share no lock.
type captured struct {
	steps []byte
	jobs  []capturedJob
}

type capturedJob struct {
	// seq is the job's last. Of two jobs that shared a lock, the later has the greater.
	seq logalloc.Seq
	end int // in steps
}

type unmerged struct {
	captured
	start int
}

// setCapture runs in a job of [Store.alone].
func (s *Store) setCapture(c *capture) {
	if s.capture = c; c != nil {
		s.log.SetWitness(c)
	} else {
		s.log.SetWitness(nil)
	}
}

// record runs at the end of a job that wrote, while it is pinned.
func (c *capture) record(tx *Tx) {
	into := &tx.captured[tx.writer.Commit()%2]
	into.steps = shipper{c.shift}.appendJob(into.steps, &tx.journal)
	into.jobs = append(into.jobs, capturedJob{tx.seq, len(into.steps)})
}

// Closed implements [logalloc.Witness].
func (c *capture) Closed(commit logalloc.Commit) {
	shards := c.store.everyShard()
	for _, shard := range shards {
		if from := shard.tx.captured[commit%2]; len(from.jobs) > 0 {
			c.sources = append(c.sources, unmerged{captured: from})
		}
	}
	c.last.Offset++
	c.feed.Closed(c.last, c.merge())

	clear(c.sources)
	c.sources, c.merged = c.sources[:0], recycleBytes(c.merged)
	for _, shard := range shards {
		from := &shard.tx.captured[commit%2]
		from.steps, from.jobs = recycleBytes(from.steps), recycle(from.jobs)
	}
}

// merge puts the shards' jobs in an order in which they could have run.
func (c *capture) merge() []byte {
	if len(c.sources) == 1 {
		return c.sources[0].steps
	}
	for {
		var first *unmerged
		for i := range c.sources {
			if s := &c.sources[i]; len(s.jobs) > 0 && (first == nil || s.jobs[0].seq < first.jobs[0].seq) {
				first = s
			}
		}
		if first == nil {
			return c.merged
		}
		end := first.jobs[0].end
		c.merged, first.start, first.jobs = append(c.merged, first.steps[first.start:end]...), end, first.jobs[1:]
	}
}

// Durable implements [logalloc.Witness].
func (c *capture) Durable(commit logalloc.Commit) { c.feed.Durable(c.last, Receipt(commit)) }

// recycleBytes keeps what a busy commit needs, and not what a huge one did.
func recycleBytes(b []byte) []byte {
	if cap(b) > 4<<20 {
		return nil
	}
	return b[:0]
}
