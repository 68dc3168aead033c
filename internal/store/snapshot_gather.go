package store

import (
	"slices"

	"pmkv/index"
	"pmkv/logalloc"
)

// addrsPerStep is how many addresses a walk gathers at a time, under a table's lock.
const addrsPerStep = 256

// oldRecords are a table's records at the snapshot's instant, each once.
type oldRecords struct {
	// addrs are in the order of their keys in a table that has only that
	// order, and otherwise in that of the log.
	addrs []logalloc.Addr
	// strays are those that such a table lost before the walk came to them, in
	// no order.
	strays []logalloc.Addr
}

func (sn *Snapshot) gatherChild(r logalloc.Record) oldRecords {
	sp := sn.store.spaces.childOf(r)
	if sp == nil { // only the snapshot's end lets the reaper have it
		panic(abort{ErrSnapshotOvertaken})
	}
	return sn.gather(sp.only())
}

// gather scans a table in steps. A record that is current throughout is found
// by the scan, and any other is noted before the last step ends.
func (sn *Snapshot) gather(t *table) oldRecords {
	var (
		scan     = tableScan{table: t}
		size     int
		replaced []logalloc.Addr
	)
	sn.withTable(t, func() { size = t.len() })
	scan.addrs = make([]logalloc.Addr, 0, size+size/16)
	for more := true; more; sn.pace() {
		sn.withTable(t, func() {
			if more = scan.step(); !more {
				replaced = sn.takeReplaced(t)
			}
		})
	}
	addrs := slices.DeleteFunc(scan.addrs, func(addr logalloc.Addr) bool { return !sn.isOld(addr) })
	if t.order != byKey {
		addrs = append(addrs, replaced...)
		sn.sort(addrs)
		return oldRecords{addrs: slices.Compact(addrs)}
	}
	sn.sort(replaced)
	scanned := make([]bool, len(replaced))
	for _, addr := range addrs {
		if i, found := slices.BinarySearch(replaced, addr); found {
			scanned[i] = true
		}
	}
	strays := replaced[:0]
	for i, addr := range replaced {
		if !scanned[i] {
			strays = append(strays, addr)
		}
	}
	return oldRecords{addrs, strays}
}

// sort is a radix sort from the top bit down, which unlike the library's can
// pause between steps.
func (sn *Snapshot) sort(addrs []logalloc.Addr) {
	const sortedAtOnce, splitAtOnce = 1 << 11, 1 << 14
	if len(addrs) <= sortedAtOnce {
		slices.Sort(addrs)
		sn.pace()
		return
	}
	least, greatest := slices.Min(addrs), slices.Max(addrs)
	if least == greatest {
		return
	}
	middle, below := least+(greatest-least)/2, 0
	for i, addr := range addrs {
		addrs[i], addrs[below] = addrs[below], addr
		if addr <= middle {
			below++
		}
		if i%splitAtOnce == 0 {
			sn.pace()
		}
	}
	sn.sort(addrs[:below])
	sn.sort(addrs[below:])
}

// A tableScan gathers the addresses of a table that changes between its steps.
type tableScan struct {
	gatherer
	table  *table
	cursor index.Cursor
	next   []byte // in a table ordered by key, the least that may follow
}

func (s *tableScan) step() (more bool) {
	t, end := s.table, len(s.addrs)+addrsPerStep
	if t.order != byKey {
		for more = true; more && len(s.addrs) < end; more = s.cursor != 0 {
			s.cursor = s.scan(t, s.cursor)
		}
		return more
	}
	if rank := t.sorted.Rank(s.next); rank < t.len() {
		t.sorted.Ascend(rank, func(key []byte, addr uint64) bool {
			s.addrs = append(s.addrs, logalloc.Addr(addr))
			if more = len(s.addrs) == end; more {
				s.next = append(append(s.next[:0], key...), 0)
			}
			return !more
		})
	}
	return more
}

func (sn *Snapshot) withTable(t *table, use func()) {
	var lock roamingLock
	defer lock.release()
	lock.guard(t)
	abortOn(sn.ended)
	use()
}
