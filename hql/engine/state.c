//go:build cgo

// DuckDB calls these once for each group, which is too often to cross into Go.

#include <string.h>

#include "api.h"

idx_t hqlStateSize(ref info) { return sizeof(uintptr_t); }

void hqlStateInit(ref info, uintptr_t *state) { *state = 0; }

// A sum's state is a wideSum of sum.go.
idx_t hqlSumSize(ref info) { return 4 * sizeof(uint64_t); }

void hqlSumInit(ref info, uintptr_t *state) { memset(state, 0, hqlSumSize(info)); }
