//go:build !amd64 || purego

package bitmap

func countBlocks(b []byte) (count int, rest []byte) { return 0, b }
