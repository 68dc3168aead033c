//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// Gives each of four groups of three bytes a 32-bit lane.
DATA  groups<>+0(SB)/8, $0x8005040380020100
DATA  groups<>+8(SB)/8, $0x800b0a0980080706
GLOBL groups<>(SB), RODATA|NOPTR, $16

// func includeAVX2(registers, packed *byte, blocks int)
TEXT ·includeAVX2(SB), NOSPLIT, $0-24
	MOVQ           registers+0(FP), DI
	MOVQ           packed+8(FP), SI
	MOVQ           blocks+16(FP), CX
	VBROADCASTI128 groups<>(SB), Y8
	VPCMPEQD       Y4, Y4, Y4
	VPSRLD         $26, Y4, Y4        // Y4 to Y7 mask six bits in each byte of a lane
	VPSLLD         $8, Y4, Y5
	VPSLLD         $16, Y4, Y6
	VPSLLD         $24, Y4, Y7

block:
	VMOVDQU     (SI), X0
	VINSERTI128 $1, 12(SI), Y0, Y0
	VPSHUFB     Y8, Y0, Y0
	VPSLLD      $2, Y0, Y1
	VPSLLD      $4, Y0, Y2
	VPSLLD      $6, Y0, Y3
	VPAND       Y4, Y0, Y0
	VPAND       Y5, Y1, Y1
	VPAND       Y6, Y2, Y2
	VPAND       Y7, Y3, Y3
	VPOR        Y1, Y0, Y0
	VPOR        Y3, Y2, Y2
	VPOR        Y2, Y0, Y0
	VPMAXUB     (DI), Y0, Y0
	VMOVDQU     Y0, (DI)
	ADDQ        $24, SI
	ADDQ        $32, DI
	DECQ        CX
	JNZ         block
	VZEROUPPER
	RET

// TALLY adds one to each byte of counters where Y0 equals rank.
#define TALLY(rank, counters) \
	VPCMPEQB Y0, rank, Y1 \
	VPSUBB   Y1, counters, counters

// TOTAL adds the bytes of counters to a word in memory. Y0 must be zero.
#define TOTAL(counters, word) \
	VPSADBW      Y0, counters, Y1 \
	VEXTRACTI128 $1, Y1, X2       \
	VPADDQ       X2, X1, X1       \
	VPSRLDQ      $8, X1, X2       \
	VPADDQ       X2, X1, X1       \
	VMOVQ        X1, AX           \
	ADDQ         AX, word

// func countAVX2(registers *[countedBytes]byte, first int, counts *[ranksPerPass]int)
TEXT ·countAVX2(SB), NOSPLIT, $0-24
	MOVQ         registers+0(FP), SI
	MOVQ         first+8(FP), AX
	MOVQ         counts+16(FP), DI
	LEAQ         const_countedBytes(SI), CX
	VMOVQ        AX, X4
	VPBROADCASTB X4, Y4                     // Y4 to Y7 hold the ranks
	VPCMPEQB     Y0, Y0, Y0
	VPSUBB       Y0, Y4, Y5
	VPSUBB       Y0, Y5, Y6
	VPSUBB       Y0, Y6, Y7
	VPXOR        Y8, Y8, Y8                 // Y8 to Y11 count them
	VPXOR        Y9, Y9, Y9
	VPXOR        Y10, Y10, Y10
	VPXOR        Y11, Y11, Y11

block:
	VMOVDQU (SI), Y0
	TALLY(Y4, Y8)
	TALLY(Y5, Y9)
	TALLY(Y6, Y10)
	TALLY(Y7, Y11)
	ADDQ    $32, SI
	CMPQ    SI, CX
	JNE     block

	VPXOR Y0, Y0, Y0
	TOTAL(Y8, 0(DI))
	TOTAL(Y9, 8(DI))
	TOTAL(Y10, 16(DI))
	TOTAL(Y11, 24(DI))
	VZEROUPPER
	RET
