package replicatest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestStalledReplicaCostsNoMoreThanTheBacklog(t *testing.T) {
	t.Parallel()
	const backlog, written = 2 << 20, 64 << 20
	primary := start(t, "--repl-backlog-size", "2mb")
	replica := startReplica(t, primary.Addr())
	primary.fill("key", 1024, 1024)
	primary.catchUp(replica)
	heap := primary.number("used_memory_go_heap")

	replica.freeze()
	for range written >> 20 {
		primary.fill("key", 1024, 1024)
	}
	if grown := primary.number("used_memory_go_heap") - heap; grown > written/3 {
		t.Errorf("the heap grew by %d bytes", grown)
	}
	// The oldest file goes only when the others are enough.
	const most = backlog + 3<<19
	if kept := primary.number("repl_backlog_histlen"); kept > most {
		t.Errorf("the backlog has %d bytes", kept)
	}
	eventually(t, "the backlog's old files are gone", func() bool {
		paths, _ := filepath.Glob(filepath.Join(primary.Dir, "pmkv.backlog", "*"))
		size := int64(0)
		for _, path := range paths {
			if info, err := os.Stat(path); err == nil {
				size += info.Size()
			}
		}
		return 0 < size && size <= most
	})

	replica.thaw()
	primary.expectMirrored(replica)
	primary.expectCopies(2)
}

func TestReplicaWithLittleMemory(t *testing.T) {
	t.Parallel()
	expectColdDataToFollow(t, start(t, "--segment-size", "256kb"))
}

// expectColdDataToFollow has writes meet records that are only on the replica's
// device, and that its cleaner has moved.
func expectColdDataToFollow(t *testing.T, primary *server) {
	const keys = 6000
	primary.fill("key", keys, 1000)
	replica := startReplica(t, primary.Addr(), "--segment-size", "256kb", "--maxmemory", "3mb", "--capacity", "16mb")
	for round := range 8 {
		for first := 0; first < keys; first += 500 {
			primary.expect("nil", "EVAL", "for i = ARGV[1], ARGV[1] + 499, 2 do redis.call('append', 'key' .. i, 'y') end", 0, first+round/7)
		}
	}
	primary.expectMirrored(replica)
	primary.expectCopies(1)
	if replica.number("device_reads") == 0 || replica.number("cleaner_segments_cleaned") == 0 {
		t.Errorf("the replica read %d times, and cleaned %d segments", replica.number("device_reads"), replica.number("cleaner_segments_cleaned"))
	}
}

func TestFullReplicaGoesOnOnceItHasRoom(t *testing.T) {
	t.Parallel()
	expectFullReplicaToWait(t, start(t, "--segment-size", "256kb"))
}

func expectFullReplicaToWait(t *testing.T, primary *server) {
	replica := startReplica(t, primary.Addr(), "--segment-size", "256kb", "--capacity", "4mb")
	primary.fill("key", 6000, 1000)
	replica.awaitInfo("master_link_error", "full")
	replica.expect("OK", "CONFIG SET capacity 64mb")
	primary.expectMirrored(replica)
	primary.expectCopies(1)
}

func TestReplicaOfACacheEvictsWithIt(t *testing.T) {
	t.Parallel()
	cache := []string{"--shards", "2", "--maxmemory", "8mb", "--maxmemory-policy", "allkeys-lru"}
	primary := start(t, cache...)
	primary.fill("before", 12_000, 1000)
	replica := startReplica(t, primary.Addr(), cache...)
	primary.fill("after", 24_000, 1000)
	// The primary may go on evicting for a while.
	eventually(t, "both hold the same", func() bool { return primary.contents() == replica.contents() })
	if primary.number("evicted_keys") == 0 || replica.number("evicted_keys") != 0 || strings.Contains(replica.Log(), "WARN") {
		t.Errorf("the primary evicted %d keys, and the replica %d", primary.number("evicted_keys"), replica.number("evicted_keys"))
	}
	primary.expectCopies(1)

	// A second copy has no room beside the first.
	replica.expect("OK", "REPLICAOF NO ONE")
	replica.fill("own", 12_000, 1000)
	replica.follow(primary.Port)
	eventually(t, "both hold the same again", func() bool { return primary.contents() == replica.contents() })
}

func TestSegmentSizes(t *testing.T) {
	t.Parallel()
	primary := start(t, "--segment-size", "1mb")
	primary.fill("key", 4, 600_000)
	larger := startReplica(t, primary.Addr(), "--segment-size", "4mb")
	primary.expect("600004", "APPEND key0 end")
	primary.expectMirrored(larger)

	smaller := start(t, "--segment-size", "64kb")
	smaller.expect("OK", "SET own data")
	smaller.follow(primary.Port)
	smaller.awaitInfo("master_link_error", "--segment-size 1048576")
	smaller.expect(`"data"`, "GET own")
}
