//go:build !purego

#include "textflag.h"

// How many bits are set in each number below 16.
DATA  nibbleCounts<>+0(SB)/8, $0x0302020102010100
DATA  nibbleCounts<>+8(SB)/8, $0x0403030203020201
GLOBL nibbleCounts<>(SB), RODATA|NOPTR, $16

// COUNT replaces each byte of v by the number of its set bits.
#define COUNT(v, high) \
	VPSRLW  $4, v, high    \
	VPAND   Y5, v, v       \
	VPAND   Y5, high, high \
	VPSHUFB v, Y4, v       \
	VPSHUFB high, Y4, high \
	VPADDB  high, v, v

// func countAVX2(b *byte, blocks int) int
TEXT ·countAVX2(SB), NOSPLIT, $0-24
	MOVQ           b+0(FP), SI
	MOVQ           blocks+8(FP), CX
	VBROADCASTI128 nibbleCounts<>(SB), Y4
	MOVL           $0x0f, AX
	VMOVD          AX, X5
	VPBROADCASTB   X5, Y5
	VPXOR          Y6, Y6, Y6
	VPXOR          Y7, Y7, Y7             // four sums

block:
	PREFETCHT0 2048(SI)
	VMOVDQU    (SI), Y0
	VMOVDQU    32(SI), Y1
	COUNT(Y0, Y2)
	COUNT(Y1, Y3)
	VPADDB     Y1, Y0, Y0
	VPSADBW    Y6, Y0, Y0
	VPADDQ     Y0, Y7, Y7
	ADDQ       $64, SI
	DECQ       CX
	JNZ        block

	VEXTRACTI128 $1, Y7, X0
	VPADDQ       X0, X7, X7
	VPSRLDQ      $8, X7, X0
	VPADDQ       X0, X7, X7
	VMOVQ        X7, ret+16(FP)
	VZEROUPPER
	RET
