//go:build !amd64 || purego

package hyperloglog

func includeBlocks(_, _ []byte) int { return 0 }
