package formattest

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"pmkv/internal/backend"
	"pmkv/internal/devicetest"
	"pmkv/internal/store"
)

// The bits of a record's flags. This file reads the log as docs/format.md
// describes it, with none of the code that wrote it.
const (
	put, tombstone, retirement = 1, 2, 3
	expires, link              = 1 << 2, 1 << 6
	typeShift                  = 3
)

// recordFlags returns the flags of every record in a log of version 1.
func recordFlags(log []byte) map[byte]bool {
	le, found := binary.LittleEndian, map[byte]bool{}
	size := int(le.Uint64(log[24:]))
	for segment := range slices.Chunk(log[size:], size) {
		generation := le.Uint64(segment[16:])
		for frame := segment; len(frame) >= 64 && le.Uint64(frame[16:]) == generation && le.Uint32(frame[56:]) > 0; frame = frame[le.Uint32(frame[52:]):] {
			for records := frame[64:][:le.Uint32(frame[48:])]; len(records) > 0; {
				found[records[4]] = true
				length := 24 + le.Uint32(records[4:])>>8 + le.Uint32(records[20:])>>8
				if records[4]&expires != 0 {
					length += 8
				}
				records = records[(length+7)&^7:]
			}
		}
	}
	return found
}

func TestVersion1HoldsEveryKindOfRecord(t *testing.T) {
	log, err := os.ReadFile(filepath.Join(unpack(t, "v1"), backend.LogFile))
	devicetest.Must(t, err)
	if version := binary.LittleEndian.Uint32(log[12:]); version != 1 {
		t.Fatalf("the store has version %d", version)
	}
	const text = put | byte(store.String)<<typeShift
	wanted := []byte{tombstone, retirement, text | expires, text | expires | link}
	for typ := store.None; typ <= store.Stream; typ++ {
		wanted = append(wanted, put|byte(typ)<<typeShift, put|byte(typ)<<typeShift|link)
	}
	found := recordFlags(log)
	for _, flags := range wanted {
		if !found[flags] {
			t.Errorf("no record has the flags %08b", flags)
		}
	}
}
