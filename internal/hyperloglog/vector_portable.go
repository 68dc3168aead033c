//go:build !amd64 || purego

package hyperloglog

func includeBlocks(_, _ []byte) int { return 0 }

func (r *Registers) countRanks(first int) [ranksPerPass]int { return r.countEachRank(first) }
