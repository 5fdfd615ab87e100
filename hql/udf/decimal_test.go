package udf

import (
	"math/rand/v2"
	"testing"

	"github.com/sqimport/sqimport/hql/plan"
	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/value"
	"github.com/sqimport/sqimport/schema"
)

func TestSmallDecimalsAgreeWithBigOnes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20000 {
		args := make([]plan.Input, 2)
		for i := range args {
			precision := 19 + random.IntN(20)
			args[i].Vector = new(batch.NewVector(schema.DecimalOf(precision, random.IntN(precision/2))))
			args[i].AppendDecimal(value.Int128Of(int64(random.Uint64()) >> random.IntN(64)))
		}
		a, b, operator := args[0].Type, args[1].Type, []string{"+", "-", "*", "/"}[random.IntN(4)]
		result := boundedDecimal(decimalResult(operator, a, b))
		got, want := batch.NewVector(result), batch.NewVector(result)
		errGot := decimalKernel(operator, a.Scale, b.Scale, result.Scale)(args, 1, &got)
		errWant := eachRow(operator, decimalOperator(operator, a.Scale, b.Scale), false)(args, 1, &want)
		if errGot != nil || errWant != nil || Compare(&got, 0, &want, 0) != 0 {
			t.Fatalf("%s %s %s is %s, not %s", Spell(nil, args[0].Vector, 0), operator, Spell(nil, args[1].Vector, 0), Spell(nil, &got, 0), Spell(nil, &want, 0))
		}
	}
}
