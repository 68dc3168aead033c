//go:build !purego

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
