//go:build !purego

#include "textflag.h"

#define EACH_LINE(PREFETCH) MOVQ p+0(FP), AX; MOVQ size+8(FP), BX; ADDQ AX, BX; ANDQ $-64, AX; \
	line: PREFETCH (AX); ADDQ $64, AX; CMPQ AX, BX; JB line; RET

TEXT ·prefetchNear(SB), NOSPLIT, $0-16
	EACH_LINE(PREFETCHT0)

TEXT ·prefetchFar(SB), NOSPLIT, $0-16
	EACH_LINE(PREFETCHT1)
