#include "textflag.h"

// SPREAD fills a vector register with the byte in AX.
#define SPREAD(X) \
	IMULQ      CX, AX \
	MOVQ       AX, X \
	PUNPCKLQDQ X, X

// QUARTER adds the matches of 16 bytes to AX, and ORs the bytes into X2.
#define QUARTER(at) \
	MOVOU    at(SI), X1 \
	MOVO     X1, X4 \
	POR      X1, X2 \
	PCMPEQB  X0, X1 \
	PCMPEQB  X3, X4 \
	POR      X4, X1 \
	PMOVMSKB X1, BX \
	SHLQ     $at, BX \
	ORQ      BX, AX

TEXT ·locate(SB), NOSPLIT, $0-40
	MOVQ     block+0(FP), SI
	MOVQ     $0x0101010101010101, CX
	MOVQ     a+8(FP), AX
	SPREAD(X0)
	MOVQ     b+16(FP), AX
	SPREAD(X3)
	PXOR     X2, X2
	XORQ     AX, AX
	QUARTER(0)
	QUARTER(16)
	QUARTER(32)
	QUARTER(48)
	PMOVMSKB X2, BX
	MOVQ     AX, found+24(FP)
	MOVQ     BX, foreign+32(FP)
	RET
