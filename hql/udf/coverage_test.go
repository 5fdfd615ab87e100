package udf

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestEveryFunctionIsInAScript(t *testing.T) {
	paths, _ := filepath.Glob("../testdata/*.test")
	var statements strings.Builder
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for block := range strings.SplitSeq(string(text), "\n\n") {
			script, _, _ := strings.Cut(block, "----\n")
			statements.WriteString(strings.ToLower(script))
		}
	}
	keywords := map[string]string{"likeany": "like any", "likeall": "like all"}
	for word := range strings.FieldsSeq("div between in and or not when case like rlike regexp") {
		keywords[word] = word
	}
	for _, name := range Names() {
		use := `\b` + name + `\(`
		if keywords[name] != "" {
			use = `\b` + keywords[name] + ` `
		} else if name[0] < 'a' || name[0] > 'z' {
			use = ` ` + regexp.QuoteMeta(name) + `[ \d]`
		}
		if !regexp.MustCompile(use).MatchString(statements.String()) {
			t.Errorf("%s is used by no script in hql/testdata; add a test of its edge cases", name)
		}
	}
}
