package udf

import (
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"testing"
)

func TestJSONAgreesWithTheStandardLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	const sample, noise = `{"a": [1, -2.5e3, true, null, {"b": "x y"}], "c": {}, "a": [[], 0.5]}`, `{}[]",: 01.e-t`
	valid := 0
	for range 20000 {
		text := []byte(sample)
		for range random.IntN(3) {
			text[random.IntN(len(text))] = noise[random.IntN(len(noise))]
		}
		var want, got any
		v := parseJSON(text, nil)
		if json.Unmarshal(text, &want) != nil {
			if v != nil && !json.Valid(v) {
				t.Fatalf("accepted %s", v)
			}
			continue
		}
		if valid++; v == nil || json.Unmarshal(v.append(nil), &got) != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%s became %v", text, got)
		}
	}
	if valid < 1000 {
		t.Errorf("only %d texts were valid", valid)
	}
}
