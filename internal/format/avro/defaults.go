package avro

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/format"
	jsonformat "github.com/sqimport/sqimport/internal/format/json"
	"github.com/sqimport/sqimport/internal/value"
	"github.com/sqimport/sqimport/schema"
)

// resolve applies what a table's own schema says of the fields that a file lacks: their aliases, and then their defaults.
// It renames the file's fields, and returns the defaults by column.
func (root *node) resolve(tableSchema string, columns []schema.Column) (map[int]*batch.Vector, error) {
	var table struct {
		Fields []struct {
			Name    string
			Aliases []string
			Default json.RawMessage
		}
	}
	if err := json.Unmarshal([]byte(tableSchema), &table); err != nil {
		return nil, fmt.Errorf("invalid Avro schema: %w", err)
	}
	defaults, fields := map[int]*batch.Vector{}, root.typ.Fields
	for _, f := range table.Fields {
		for _, alias := range f.Aliases {
			if at := format.Match(fields, alias); at >= 0 && format.Match(fields, f.Name) < 0 {
				fields[at].Name = f.Name
			}
		}
		at := format.Match(columns, f.Name)
		if at < 0 || f.Default == nil || format.Match(fields, f.Name) >= 0 {
			continue
		}
		if defaults[at] = defaultValue(f.Default, columns[at].Type); defaults[at] == nil {
			return nil, fmt.Errorf("the default of column %s cannot be read as %s", f.Name, columns[at].Type)
		}
	}
	return defaults, nil
}

func defaultValue(text json.RawMessage, t schema.Type) *batch.Vector {
	columns := []schema.Column{{Name: "v", Type: t}}
	b := batch.New(columns)
	v := &b.Columns[0]
	n, notNumber := strconv.ParseInt(string(text), 10, 64)
	var characters string
	switch {
	case notNumber == nil && t.Kind == schema.Date:
		v.AppendInt(n)
	case notNumber == nil && t.Kind == schema.Timestamp:
		v.AppendInt(n * 1000)
	case text[0] == '"' && (t.Kind == schema.Binary || t.Kind == schema.Decimal) && json.Unmarshal(text, &characters) == nil:
		var raw []byte // a character stands for a byte
		for _, c := range characters {
			raw = append(raw, byte(c))
		}
		if number, ok := value.Int128FromBigEndian(raw); t.Kind == schema.Binary {
			v.AppendBytes(raw)
		} else if ok && number.Fits(t.Precision) {
			v.AppendDecimal(number)
		} else {
			return nil
		}
	default:
		line, _ := json.Marshal(map[string]json.RawMessage{"v": text})
		d := jsonformat.NewDecoder(&format.Lines{R: bytes.NewReader(line)}, columns, schema.Layout{}, nil)
		defer d.Close() //nolint:errcheck // it reads memory
		if d.Read(b) != nil || d.Malformed() > 0 {
			return nil
		}
	}
	return v
}
