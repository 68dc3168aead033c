//go:build !purego

package bitmap

import "golang.org/x/sys/cpu"

// countBlocks counts the set bits at the start of b, and returns the bytes that it left.
func countBlocks(b []byte) (count int, rest []byte) {
	const blockBytes = 64
	if !cpu.X86.HasAVX2 || len(b) < blockBytes {
		return 0, b
	}
	return countAVX2(&b[0], len(b)/blockBytes), b[len(b)-len(b)%blockBytes:]
}

//go:noescape
func countAVX2(b *byte, blocks int) int
