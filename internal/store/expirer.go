package store

import (
	"errors"
	"slices"

	"pmkv/logalloc"
)

// The expirer deletes keys whose time has passed and that nobody asks for. Each
// segment keeps its records' deadlines in order, so it reads only those.
type expirer struct {
	searchedAt Millis
	due        []logalloc.SegmentInfo
	batch      [32]logalloc.Addr
	records    []logalloc.Record
	scope      Scope
}

// step expires about so many records, and reports whether more are due.
func (e *expirer) step(sh *Shard, records int) (bool, error) {
	s, now := sh.store, sh.tx.now
	if s.Passive() {
		e.due = e.due[:0]
		return false, nil
	}
	if since := now - e.searchedAt; len(e.due) == 0 && max(since, -since) >= Millis(TickInterval.Milliseconds()) {
		e.searchedAt = now
		e.due = slices.DeleteFunc(s.log.Segments(e.due), func(info logalloc.SegmentInfo) bool {
			return !info.Segment.HasExpired(now)
		})
	}
	for ; records > 0 && len(e.due) > 0; records -= len(e.batch) {
		addrs := e.due[len(e.due)-1].Segment.TakeExpired(now, e.batch[:0])
		if len(addrs) < len(e.batch) {
			e.due = e.due[:len(e.due)-1]
		}
		if err := e.expire(sh, addrs); errors.Is(err, ErrFull) {
			return true, s.janitor.makeRoomInLog(s, 1, logalloc.Shrinking)
		} else if err != nil {
			return false, err
		}
	}
	return len(e.due) > 0, nil
}

func (e *expirer) expire(sh *Shard, addrs []logalloc.Addr) error {
	log := sh.store.log
	log.load(addrs)
	e.records, e.scope.Keys, e.scope.Unnoticed = e.records[:0], e.scope.Keys[:0], true
	for _, addr := range addrs {
		record := log.Record(addr)
		e.records, e.scope.Keys = append(e.records, record), append(e.scope.Keys, record.Key())
	}
	_, err := sh.attempt(&e.scope, e)
	if err != nil {
		for i, addr := range addrs {
			log.ScheduleExpiry(addr, e.records[i].ExpiresAt())
		}
	}
	return err
}

// Run looks the keys up, which deletes those that were not written since.
func (e *expirer) Run(tx *Tx) {
	for _, record := range e.records {
		if db, found := tx.store.databases.find(record.Space()); found {
			tx.Select(db)
			tx.Get(record.Key())
		}
	}
}
