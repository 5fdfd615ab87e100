package catalog

import (
	"errors"
	"fmt"
	"strings"

	"github.com/sqimport/sqimport/internal/format/avro"
	"github.com/sqimport/sqimport/internal/storage"
	"github.com/sqimport/sqimport/schema"
)

// HasAvroSchema reports whether a table takes its columns from avro.schema.literal or avro.schema.url.
func HasAvroSchema(t *schema.Table) bool {
	literal, url := avroSchema(t)
	return t.Layout.Format == schema.Avro && literal+url != ""
}

func avroSchema(t *schema.Table) (literal, url string) {
	given := func(key string) string {
		if v, _ := Property(t, key); v != "none" {
			return v
		}
		return ""
	}
	return given("avro.schema.literal"), given("avro.schema.url")
}

// ApplyAvroSchema gives a table the columns of its Avro schema, if it has one.
func (c *Catalog) ApplyAvroSchema(t *schema.Table) (err error) {
	if t.Layout.AvroSchema = ""; !HasAvroSchema(t) {
		return nil
	}
	text, url := avroSchema(t)
	if text == "" {
		if url, err = c.fsys.Qualify(url); err == nil {
			text, err = storage.ReadText(c.fsys, url)
		}
		if err != nil {
			return fmt.Errorf("cannot read avro.schema.url: %s", err.Error())
		}
	}
	columns, err := avro.Columns([]byte(text))
	if err != nil {
		return err
	}
	if len(columns) == 0 {
		return errors.New("the Avro schema has no fields")
	}
	lowerNames(columns, true)
	t.Columns, t.Layout.AvroSchema = columns, text
	return nil
}

func lowerNames(columns []schema.Column, top bool) {
	for i := range columns {
		if columns[i].Name = strings.ToLower(columns[i].Name); !top {
			columns[i].Comment = ""
		}
		lowerNames(columns[i].Type.Fields, false)
	}
}
