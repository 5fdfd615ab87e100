// Package activity reads an Azure Data Factory HDInsightHive activity, alone or in a pipeline.
package activity

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/sqimport/sqimport/internal/storage"
)

const defaultTimeout = 120 * time.Minute

// Activity is a script and what it runs with.
type Activity struct {
	Name                string
	Script              string // a local path, or a URL in Storage
	Variables, Settings map[string]string
	Timeout             time.Duration
	// Storage is the account of the scriptLinkedService, or nil if no file describes it.
	Storage *Storage
	// LogDir takes the log of a run that fails if LogFailure is set, and of one that succeeds if LogSuccess is.
	LogDir                 string
	LogFailure, LogSuccess bool
}

// Choice is what the user says beside the file.
type Choice struct {
	// Name picks one of a pipeline's activities.
	Name string
	// Variables and Settings override the file's. A variable also gives the pipeline's parameter of its name.
	Variables, Settings map[string]string
}

// document is an activity, or a pipeline with or without its outer object.
type document struct {
	Name, Type     string
	Properties     *document
	Activities     []document
	Parameters     map[string]struct{ DefaultValue json.RawMessage }
	TypeProperties struct {
		ScriptPath          json.RawMessage
		ScriptLinkedService json.RawMessage
		GetDebugInfo        string
		QueryTimeout        float64 // minutes
		Arguments           []json.RawMessage
		Defines             map[string]json.RawMessage

		Activities, IfTrueActivities, IfFalseActivities, Cases, DefaultActivities []document
	}
}

func readJSON[T any](path string) (*T, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var v T
	if err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &v); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return &v, nil
}

func (d *document) hiveActivities() (found []*document) {
	if d.Type == "HDInsightHive" {
		return []*document{d}
	}
	p := &d.TypeProperties
	for _, inner := range slices.Concat(d.Activities, p.Activities, p.IfTrueActivities, p.IfFalseActivities, p.Cases, p.DefaultActivities) {
		found = append(found, inner.hiveActivities()...)
	}
	return found
}

// Read reads an activity from a file.
func Read(path string, choice Choice) (*Activity, error) {
	d, err := readJSON[document](path)
	if err != nil {
		return nil, err
	}
	if d.Type != "HDInsightHive" {
		d = cmp.Or(d.Properties, d)
	}
	var names []string
	found := slices.DeleteFunc(d.hiveActivities(), func(a *document) bool {
		names = append(names, a.Name)
		return choice.Name != "" && a.Name != choice.Name
	})
	if names == nil {
		return nil, fmt.Errorf("%s holds no HDInsightHive activity", path)
	} else if len(found) != 1 {
		return nil, fmt.Errorf("%s has the Hive activities %q; choose one with --activity-name", path, names)
	}
	r := &resolver{pipeline: d, given: choice.Variables}
	a := r.activity(found[0], choice)
	if r.err == nil {
		r.err = a.locate(storage.Dir(path), found[0].TypeProperties.ScriptLinkedService)
	}
	if r.err != nil {
		return nil, fmt.Errorf("%s: %w", path, r.err)
	}
	return a, nil
}

// resolver gives values their text. Of Data Factory's expressions it knows only the parameters of a pipeline.
type resolver struct {
	pipeline *document
	given    map[string]string
	err      error
}

func (r *resolver) activity(d *document, choice Choice) *Activity {
	p := &d.TypeProperties
	a := &Activity{Name: d.Name, Script: strings.ReplaceAll(r.text("scriptPath", p.ScriptPath), `\`, "/"),
		Variables: map[string]string{}, Settings: map[string]string{}, Timeout: defaultTimeout, LogSuccess: strings.EqualFold(p.GetDebugInfo, "Always")}
	if a.LogFailure = a.LogSuccess || strings.EqualFold(p.GetDebugInfo, "Failure"); a.Script == "" {
		r.err = cmp.Or(r.err, fmt.Errorf("the activity %q has no scriptPath", d.Name))
	}
	if p.QueryTimeout > 0 {
		a.Timeout = time.Duration(min(p.QueryTimeout, 1e7) * float64(time.Minute))
	}
	for _, key := range slices.Sorted(maps.Keys(p.Defines)) {
		if _, overridden := choice.Settings[key]; !overridden {
			a.Settings[key] = r.text("the define "+key, p.Defines[key])
		}
	}
	for i := 1; i < len(p.Arguments); i++ {
		key, value, _ := strings.Cut(r.text("an argument", p.Arguments[i]), "=")
		switch strings.Replace(r.text("an argument", p.Arguments[i-1]), "--", "-", 1) {
		case "-hiveconf":
			a.Settings[key] = value
		case "-hivevar", "-define", "-d":
			a.Variables[key] = value
		}
	}
	maps.Copy(a.Variables, choice.Variables)
	maps.Copy(a.Settings, choice.Settings)
	return a
}

var expression = regexp.MustCompile(`(?s)@@|@\{.*?\}|^@.*`)

func (r *resolver) text(what string, raw json.RawMessage) string {
	var wrapped struct{ Value json.RawMessage }
	if json.Unmarshal(raw, &wrapped) == nil && wrapped.Value != nil {
		raw = wrapped.Value
	}
	return expression.ReplaceAllStringFunc(literal(raw), func(e string) string {
		if e == "@@" {
			return "@"
		}
		name, isParameter := strings.CutPrefix(strings.Trim(e, "@{} "), "pipeline().parameters.")
		if value, ok := r.given[name]; ok && isParameter {
			return value
		} else if value := r.pipeline.Parameters[name].DefaultValue; value != nil && isParameter {
			return literal(value)
		} else if isParameter {
			r.err = cmp.Or(r.err, fmt.Errorf("%s needs the parameter %s; give it with --hivevar", what, name))
		}
		r.err = cmp.Or(r.err, fmt.Errorf("%s is the Data Factory expression %s; replace it with its value, or give a define with --hiveconf", what, e))
		return ""
	})
}

func literal(raw json.RawMessage) string {
	text := string(raw)
	_ = json.Unmarshal(raw, &text) // a number or truth value stays as it is written
	return text
}
