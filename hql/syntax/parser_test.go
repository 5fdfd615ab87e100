package syntax

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
)

func prefixForm(e Expr) string {
	switch e := e.(type) {
	case *Literal:
		return fmt.Sprintf("%q", e.Text)
	case *Name:
		return e.Name
	case *Field:
		return prefixForm(e.Of) + "." + e.Name
	case *Cast:
		return "(" + e.Type.String() + " " + prefixForm(e.Of) + ")"
	case *Call:
		s := "(" + e.Name
		for _, arg := range e.Args {
			s += " " + prefixForm(arg)
		}
		return s + ")"
	}
	return fmt.Sprintf("%T", e)
}

func TestExpressions(t *testing.T) {
	for text, want := range map[string]string{
		"a + b * c ^ d || e":                 "(concat (+ a (* b (^ c d))) e)",
		"NOT a = b OR c AND d AND e":         "(or (not (= a b)) (and c d e))",
		"a = b IN (c)":                       "(= a (in b c))",
		"a NOT BETWEEN b AND c AND d":        "(and (not (between a b c)) d)",
		"-a.b[c].`End` IS NOT NULL":          "(isnotnull (negative (index a.b c).end))",
		"a IS DISTINCT FROM b":               "(not (<=> a b))",
		"1e3 + 1L + .5BD + 1st":              `(+ (+ (+ "1e3" "1l") ".5bd") 1st)`,
		`'a\t\101\u00e9\%\q' "b"`:            `"a\tAé\\%qb"`,
		"d - INTERVAL (n) DAYS":              `(- d (internal_interval "day" n))`,
		"CAST(a AS MAP<INT,ARRAY<DECIMAL>>)": "(map<int,array<decimal(10,0)>> a)",
		"CASE a WHEN b THEN c ELSE d END":    "(case a b c d)",
		"extract(week FROM /* x */ date(a))": "(weekofyear (date a))",
	} {
		if e, err := ParseExpr(text); err != nil || prefixForm(e) != want {
			t.Errorf("%s: got %s, %v; want %s", text, prefixForm(e), err, want)
		}
	}
}

func TestErrors(t *testing.T) {
	for text, want := range map[string]string{
		"SELECT a FROM":                       "13: expected a name, but the statement ends",
		"SELECT 'a":                           "7: this ' is never closed",
		"SELEC 1":                             "0: no statement starts with SELEC; did you mean SELECT?",
		"SELECT ${x}":                         "7: the variable x is not set; give it a value with SET, --hivevar or --hiveconf",
		"SELECT * FROM (SELECT 1)":            "24: expected an alias for the subquery, but the statement ends",
		"CREATE TABLE t (c CHAR(0))":          "23: the length of a char is from 1 to 255",
		"SELECT " + strings.Repeat("(", 1e5):  "1006: the statement nests more than 1000 levels deep",
		"SELECT " + strings.Repeat("1+", 1e5): "2005: the statement nests more than 1000 levels deep",
	} {
		var e *Error
		if _, err := Parse(text); !errors.As(err, &e) || fmt.Sprintf("%d: %v", e.Pos, e) != want {
			t.Errorf("%.40s: got %#v, want %s", text, err, want)
		}
	}
}

func TestSplit(t *testing.T) {
	got := Split("-- it's; a note\nSELECT ';', `;` -- ;\n;; dfs -ls a/*;\n/* ; */ USE x")
	want := []Chunk{{"SELECT ';', `;` -- ;", 2, 1, true}, {"dfs -ls a/*", 3, 4, true}, {"USE x", 4, 9, false}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("WITH a AS (SELECT 1) FROM a INSERT INTO t PARTITION (p='1') SELECT sum(x) OVER (ORDER BY y), '\\ud83d\\ude00' ORDER BY (1, 2)")
	f.Add("CREATE TABLE t (a STRUCT<b:INT> DEFAULT 1) ROW FORMAT DELIMITED FIELDS TERMINATED BY ','; ALTER TABLE t DROP PARTITION (p<1)")
	f.Fuzz(func(t *testing.T, script string) {
		for _, chunk := range Split(script) {
			var e *Error
			if _, err := Parse(chunk.Text); err != nil && (!errors.As(err, &e) || int(e.Pos) > len(chunk.Text)) {
				t.Errorf("%q fails with no position: %v", chunk.Text, err)
			}
		}
	})
}
