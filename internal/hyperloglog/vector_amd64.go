//go:build !purego

package hyperloglog

import "golang.org/x/sys/cpu"

// includeBlocks does some of includeDense's work, and returns how many registers it did.
func includeBlocks(registers, packed []byte) int {
	const blockRegisters, blockBytes, overread = 32, 24, 4
	blocks := min(len(registers)/blockRegisters, (len(packed)-overread)/blockBytes)
	if !cpu.X86.HasAVX2 || blocks <= 0 {
		return 0
	}
	includeAVX2(&registers[0], &packed[0], blocks)
	return blocks * blockRegisters
}

//go:noescape
func includeAVX2(registers, packed *byte, blocks int)

func (r *Registers) countRanks(first int) (counts [ranksPerPass]int) {
	if !cpu.X86.HasAVX2 {
		return r.countEachRank(first)
	}
	for rest := r[:]; len(rest) > 0; rest = rest[countedBytes:] {
		countAVX2((*[countedBytes]byte)(rest), first, &counts)
	}
	return counts
}

// countedBytes is few enough that no byte of a vector of counters overflows.
const countedBytes = 4096

// countAVX2 adds to the counts of the ranks from first on.
//
//go:noescape
func countAVX2(registers *[countedBytes]byte, first int, counts *[ranksPerPass]int)
