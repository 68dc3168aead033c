package logalloc

// A Witness is told of each commit that reaches the device, in order. It is
// called with the commit lock held, so it must not call the log.
type Witness interface {
	// Closed is called once no writer can add to the commit, before it is written.
	Closed(Commit)
	// Durable is called once it is durable, before [Log.Durable] says so.
	Durable(Commit)
}

// SetWitness replaces the witness, which may be nil. No commit may be under way.
func (l *Log) SetWitness(w Witness) { l.witness.Store(&w) }

func (l *Log) currentWitness() Witness {
	if w := l.witness.Load(); w != nil {
		return *w
	}
	return nil
}

// A Lifetime says which log this is, and how far it has come since it was made.
type Lifetime struct {
	StoreID uint64 // random
	Opens   uint64 // for writing, this one included
	// Commits counts those that reached the device. A [Witness] hears of each.
	Commits uint64
}

// Lifetime waits for a commit that is under way. The caller must not hold a pin.
func (l *Log) Lifetime() Lifetime {
	l.commitMu.Lock()
	defer l.commitMu.Unlock()
	return Lifetime{StoreID: uint64(l.id), Opens: l.superblock.epoch, Commits: uint64(l.stored)}
}
