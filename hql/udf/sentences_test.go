package udf

import (
	"encoding/json"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/sqimport/sqimport/hql/plan"
)

// The expected values were recorded from Hive.
func TestSentences(t *testing.T) {
	data, err := os.ReadFile("testdata/sentences.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(data)) {
		var want struct {
			Text      string
			Sentences [][]string
		}
		if err := json.Unmarshal([]byte(line), &want); err != nil {
			t.Fatal(err)
		}
		got, sentences := [][]string{}, &Apply(0, "sentences", plan.Text(want.Text)).(*plan.Const).Children[0]
		for i := range sentences.Len() {
			words := []string{}
			for j := sentences.Offsets[i]; j < sentences.Offsets[i+1]; j++ {
				words = append(words, string(sentences.Children[0].BytesAt(j)))
			}
			got = append(got, words)
		}
		if !reflect.DeepEqual(got, want.Sentences) {
			t.Errorf("%q gives %q, want %q", want.Text, got, want.Sentences)
		}
	}
}
