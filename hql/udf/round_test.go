package udf

import (
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"testing"
)

func TestRoundAgreesWithExactArithmetic(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 20000 {
		f := float64(random.Int64N(1<<random.IntN(62)+1)) / math.Pow10(random.IntN(25)) * float64(1-2*random.IntN(2))
		places := random.IntN(25)
		exact, _ := new(big.Rat).SetString(strconv.FormatFloat(f, 'e', -1, 64))
		want, _ := strconv.ParseFloat(exact.FloatString(places), 64)
		if got := rounding(halfUp).float(f, places); got != want {
			t.Fatalf("round(%v, %d) = %v, want %v", f, places, got, want)
		}
	}
}
