#include "textflag.h"

// QUARTER adds the matches of 16 bytes to AX, and ORs the bytes into X2.
#define QUARTER(at) \
	MOVOU    at(SI), X1 \
	POR      X1, X2 \
	PCMPEQB  X0, X1 \
	PMOVMSKB X1, BX \
	SHLQ     $at, BX \
	ORQ      BX, AX

TEXT ·locate(SB), NOSPLIT, $0-32
	MOVQ       block+0(FP), SI
	MOVQ       $0x0101010101010101, AX
	IMULQ      char+8(FP), AX
	MOVQ       AX, X0
	PUNPCKLQDQ X0, X0
	PXOR       X2, X2
	XORQ       AX, AX
	QUARTER(0)
	QUARTER(16)
	QUARTER(32)
	QUARTER(48)
	PMOVMSKB   X2, BX
	MOVQ       AX, found+16(FP)
	MOVQ       BX, foreign+24(FP)
	RET
