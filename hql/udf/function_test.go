package udf

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the function reference in the manual")

func TestNamesAreDeclaredOnce(t *testing.T) {
	seen := map[string]bool{}
	for _, family := range Families() {
		for _, f := range family.Functions {
			for name := range strings.FieldsSeq(f.Names) {
				if seen[name] || f.Help == "" || f.SQL == "" && f.Row == nil && f.Bind == nil {
					t.Errorf("%s is declared twice, or without help or a body", name)
				}
				seen[name] = true
			}
		}
	}
}

func TestManualListsEveryFunction(t *testing.T) {
	const path, heading = "../../docs/hiveql.md", "\n## Functions\n"
	manual, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	before, _, _ := strings.Cut(string(manual), heading)
	want := before + heading + "\n`?` marks an optional argument, and `...` any number of them.\n"
	for _, family := range Families() {
		want += "\n### " + family.Title + "\n\n| Function | Meaning |\n| --- | --- |\n"
		for _, f := range family.Functions {
			names := strings.Fields(f.Names)
			usages := "`" + strings.Join(f.Usages(names[0]), "`<br>`") + "`"
			if len(names) > 1 {
				f.Help += " Also `" + strings.Join(names[1:], "`, `") + "`."
			}
			want += fmt.Sprintf("| %s | %s |\n", strings.ReplaceAll(usages, "|", `\|`), strings.ReplaceAll(f.Help, "|", `\|`))
		}
	}
	if *update {
		err = os.WriteFile(path, []byte(want), 0o666)
	} else if string(manual) != want {
		t.Error("the manual is out of date; run go test ./hql/udf -update")
	}
	if err != nil {
		t.Fatal(err)
	}
}
