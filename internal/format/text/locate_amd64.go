package text

// locate is that of locate_other.go in SSE2, which every amd64 processor has.
//
//go:noescape
func locate(block *[blockBytes]byte, a, b uint64) (found, foreign uint64)
