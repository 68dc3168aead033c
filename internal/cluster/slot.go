// Package cluster describes a cluster: which nodes form which groups, and which
// group serves which keys. It does no I/O. Package registry keeps the
// description in etcd, and package member has a node act on it.
package cluster

import (
	"bytes"
	"fmt"
)

// A Slot is a share of the keys, as in Redis Cluster.
type Slot uint16

// Slots is how many there are.
const Slots = 16384

// crcTable is for CRC-16/XMODEM, which the standard library lacks.
var crcTable = func() (table [256]uint16) {
	for i := range table {
		crc := uint16(i) << 8
		for range 8 {
			crc = crc<<1 ^ 0x1021*(crc>>15)
		}
		table[i] = crc
	}
	return table
}()

// SlotOf hashes a key, or only its first part in braces if that is not empty.
func SlotOf(key []byte) Slot {
	if open := bytes.IndexByte(key, '{'); open >= 0 {
		if length := bytes.IndexByte(key[open+1:], '}'); length > 0 {
			key = key[open+1:][:length]
		}
	}
	var crc uint16
	for _, b := range key {
		crc = crc<<8 ^ crcTable[byte(crc>>8)^b]
	}
	return Slot(crc % Slots)
}

// A Range is the slots from First to Last.
type Range struct {
	First Slot `json:"first"`
	Last  Slot `json:"last"`
}

// Has reports whether a slot is in the range.
func (r Range) Has(slot Slot) bool { return r.First <= slot && slot <= r.Last }

// Len returns the number of slots.
func (r Range) Len() int { return int(r.Last-r.First) + 1 }

func (r Range) valid() bool { return r.First <= r.Last && r.Last < Slots }

// String returns the range as CLUSTER NODES has it.
func (r Range) String() string {
	if r.First == r.Last {
		return fmt.Sprint(r.First)
	}
	return fmt.Sprintf("%d-%d", r.First, r.Last)
}
