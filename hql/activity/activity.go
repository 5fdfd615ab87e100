// Package activity reads an Azure Data Factory HDInsightHive activity.
package activity

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/sqimport/sqimport/internal/storage"
)

const defaultTimeout = 120 * time.Minute

// Activity is a script and what it runs with.
type Activity struct {
	Name                string
	Script              string // a local path
	Variables, Settings map[string]string
	Timeout             time.Duration
}

type document struct {
	Name, Type     string
	TypeProperties struct {
		ScriptPath   string
		QueryTimeout float64 // minutes
		Arguments    []string
		Defines      map[string]json.RawMessage
	}
}

// Read reads the activity in a file. Its scriptPath is taken from the file's folder.
func Read(path string) (*Activity, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var d document
	if err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &d); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	p := d.TypeProperties
	if d.Type != "HDInsightHive" || p.ScriptPath == "" {
		return nil, fmt.Errorf("%s is not an HDInsightHive activity with a scriptPath", path)
	}
	a := &Activity{Name: d.Name, Script: storage.Join(storage.Dir(path), strings.ReplaceAll(p.ScriptPath, `\`, "/")),
		Variables: map[string]string{}, Settings: map[string]string{}, Timeout: defaultTimeout}
	if p.QueryTimeout > 0 {
		a.Timeout = time.Duration(p.QueryTimeout * float64(time.Minute))
	}
	for key, raw := range p.Defines {
		text := string(raw)
		if strings.HasPrefix(text, "{") || json.Unmarshal(raw, &text) == nil && strings.HasPrefix(text, "@") {
			return nil, fmt.Errorf("%s: the define %s is a Data Factory expression; replace it with its value", path, key)
		}
		a.Settings[key] = text
	}
	for i := 1; i < len(p.Arguments); i++ {
		key, value, _ := strings.Cut(p.Arguments[i], "=")
		switch strings.Replace(p.Arguments[i-1], "--", "-", 1) {
		case "-hiveconf":
			a.Settings[key] = value
		case "-hivevar", "-define", "-d":
			a.Variables[key] = value
		}
	}
	return a, nil
}
