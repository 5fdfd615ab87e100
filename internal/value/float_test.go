package value

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
)

func TestShortestDigitsAreStrconvs(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 100_000 {
		arbitrary := math.Ldexp(1+random.Float64(), random.IntN(34)-10)
		typed := math.Round(arbitrary*1e7/float64(powersOfTen[random.IntN(8)])) / float64(powersOfTen[random.IntN(12)])
		fewBits := math.Float64frombits(math.Float64bits(arbitrary) &^ (1<<random.IntN(53) - 1)) // these have ties
		for _, near := range []float64{arbitrary, typed, fewBits} {
			for _, f := range []float64{near, math.Nextafter(near, 0), math.Nextafter(near, 1e9)} {
				if f < 1e-3 || f >= 1e7 || f == math.Trunc(f) {
					continue
				}
				if got, want := string(AppendFloat(nil, f, 64)), strconv.FormatFloat(f, 'f', -1, 64); got != want {
					t.Fatalf("got %s, want %s", got, want)
				}
			}
		}
	}
}
