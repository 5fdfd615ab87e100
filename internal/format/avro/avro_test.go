package avro

import (
	"bytes"
	"cmp"
	"fmt"
	"math/big"
	"strings"
	"testing"
	"time"

	"github.com/linkedin/goavro/v2"

	bt "github.com/sqimport/sqimport/internal/batch/batchtest"
	"github.com/sqimport/sqimport/schema"
)

func encode(t *testing.T, table *schema.Table, values ...string) ([]byte, *Encoder) {
	t.Helper()
	var out bytes.Buffer
	e, err := NewEncoder(&out, table)
	if err == nil {
		err = bt.Encode(e, bt.Of(table.Columns, values...))
	}
	if err != nil {
		t.Fatal(err)
	}
	return out.Bytes(), e
}

func decode(file []byte, columns ...schema.Column) string {
	d, err := NewDecoder(bytes.NewReader(file), int64(len(file)), columns, "", nil)
	return bt.Outcome(d, err, columns)
}

// independently returns the schema of a file and the branch and value of its first field, as another library reads them.
func independently(t *testing.T, file []byte, name string) (schemaJSON, field string) {
	t.Helper()
	r, err := goavro.NewOCFReader(bytes.NewReader(file))
	if err != nil || !r.Scan() {
		t.Fatal("no record: ", err)
	}
	record, err := r.Read()
	if err != nil {
		t.Fatal(err)
	}
	union, _ := record.(map[string]any)[name].(map[string]any)
	for branch, v := range union {
		switch typed := v.(type) {
		case time.Time:
			v = typed.UTC().Format("2006-01-02 15:04:05.999")
		case *big.Rat:
			v = typed.FloatString(2)
		}
		field = fmt.Sprint(branch, " ", v)
	}
	return string(r.MetaData()["avro.schema"]), field
}

func TestValues(t *testing.T) {
	unsigned := func(t schema.SQLType) schema.Column {
		s := schema.Source{Name: "c", Type: t, Unsigned: true}
		return schema.Column{Name: "c", Type: s.HiveType(), Source: s}
	}
	sqoop, logical := schema.Layout{Codec: schema.Snappy}, schema.Layout{Codec: schema.Gzip, LogicalDecimals: true, LogicalTimes: true}
	for _, c := range []struct {
		layout      schema.Layout
		column      schema.Column
		value, want string
	}{
		{sqoop, bt.Imported("c", schema.SQLTinyInt), "-128", "int -128 as int"},
		{sqoop, bt.Imported("c", schema.SQLTinyInt, 1), "true", "boolean true as boolean"},
		{sqoop, unsigned(schema.SQLMediumInt), "16777215", "long 16777215 as bigint"},
		{sqoop, unsigned(schema.SQLBigInt), "18446744073709551615", "string 18446744073709551615 as string"},
		{sqoop, bt.Imported("c", schema.SQLFloat), "1.234567", "float 1.234567 as float"},
		{sqoop, bt.Imported("c", schema.SQLDecimal, 10, 2), "10.50", "string 10.50 as string"},
		{sqoop, bt.Imported("c", schema.SQLDate), "1000-01-01", "long -30610224000000 as bigint"},
		{sqoop, bt.Imported("c", schema.SQLDateTime), "2024-01-01 00:00:00", "long 1704067200000 as bigint"},
		{sqoop, bt.Imported("c", schema.SQLDateTime, 0, 6), "2024-01-01 00:00:00.000001", "string 2024-01-01 00:00:00.000001 as string"},
		{sqoop, bt.Imported("c", schema.SQLTime), "-838:59:59", "long -3020399000 as bigint"},
		{sqoop, bt.Imported("c", schema.SQLTime, 0, 6), "12:00:00.123456", "string 12:00:00.123456 as string"},
		{sqoop, bt.Imported("c", schema.SQLBlob), "\x00\xff", "bytes [0 255] as binary"},
		{sqoop, bt.Imported("c", schema.SQLText), bt.Null, " as string"},
		{logical, bt.Imported("c", schema.SQLDecimal, 10, 2), "-5.25", "bytes.decimal -5.25 as decimal(10,2)"},
		{logical, bt.Imported("c", schema.SQLDecimal, 10, 2), "1.28", "bytes.decimal 1.28 as decimal(10,2)"},
		{logical, bt.Imported("c", schema.SQLDate), "2024-02-29", "int.date 2024-02-29 00:00:00 as date"},
		{logical, bt.Imported("c", schema.SQLTime), "25:00:00", "string 25:00:00 as string"},
		{schema.Layout{}, bt.Column("c", schema.Of(schema.Timestamp)), "2024-02-29 01:02:03.5", "long.timestamp-millis 2024-02-29 01:02:03.5 as timestamp"},
	} {
		table := &schema.Table{Name: "t", Columns: []schema.Column{c.column}, Layout: c.layout}
		file, e := encode(t, table, c.value)
		_, field := independently(t, file, "c")
		err := cmp.Or(Declare(table), e.Unreadable())
		if got := fmt.Sprint(field, " as ", table.Columns[0].Type); got != c.want || err != nil {
			t.Errorf("%s: got %s (%v), want %s", c.value, got, err, c.want)
		}
	}
}

func TestSqoopsSchema(t *testing.T) {
	table := &schema.Table{Name: "bytes", Columns: []schema.Column{bt.Imported("First Name", schema.SQLVarchar)}}
	file, _ := encode(t, table, "Ann")
	want := `{"type":"record","name":"_bytes","doc":"Sqoop import of bytes","fields":[` +
		`{"name":"FirstName","type":["null","string"],"default":null,"columnName":"First Name","sqlType":"12"}],"tableName":"bytes"}`
	if got, _ := independently(t, file, ""); got != want {
		t.Errorf(" got %s\nwant %s", got, want)
	}
	want = `map[avro.schema.literal:{"type":"record","name":"_bytes","fields":[{"name":"FirstName","type":["null","string"],"default":null}]}]`
	if err := Declare(table); err != nil || fmt.Sprint(table.Properties) != want {
		t.Errorf("declared with %v (%v)", table.Properties, err)
	}
}

func TestNamesNeverCollapse(t *testing.T) {
	var columns []schema.Column
	for name := range strings.SplitSeq("class,first name,FirstName,firstname_2,2fa,_x,a-b,größe,😀", ",") {
		columns = append(columns, bt.Imported(name, schema.SQLInt))
	}
	if got := fmt.Sprint(fieldNames(columns)); got != "[_class firstname FirstName_2 firstname_2_2 _2fa __x a_b größe _]" {
		t.Errorf("got %s", got)
	}
	// A column that is added in front takes the field name of an older one, but not its values.
	file, _ := encode(t, &schema.Table{Name: "t", Columns: columns[2:3]}, "7")
	if got := decode(file, columns[1:3]...); got != "NULL 7" {
		t.Errorf("got %s", got)
	}
}

func TestOldLogicalDatesAreReported(t *testing.T) {
	table := &schema.Table{Name: "t", Columns: []schema.Column{bt.Imported("d", schema.SQLDate)}, Layout: schema.Layout{LogicalTimes: true}}
	want := "column d holds a day before 1582-10-15, which Hive 2 and Spark move when it has an Avro logical type"
	if _, e := encode(t, table, "1000-01-01"); fmt.Sprint(e.Unreadable()) != want {
		t.Errorf("got %v", e.Unreadable())
	}
}

func TestReadsAnotherLibrarysFile(t *testing.T) {
	var out bytes.Buffer
	w, err := goavro.NewOCFWriter(goavro.OCFConfig{W: &out, CompressionName: "snappy", Schema: `{"type":"record","name":"n.r","fields":[
		{"name":"either","type":["int","string"]},
		{"name":"suit","type":{"type":"enum","name":"suit","symbols":["CLUBS","HEARTS"]}},
		{"name":"more","type":{"type":"map","values":{"type":"array","items":["n.suit","null"]}}},
		{"name":"id","type":{"type":"fixed","name":"id","size":2}},
		{"name":"at","type":{"type":"long","logicalType":"timestamp-micros"}}]}`})
	if err == nil {
		err = w.Append([]map[string]any{{
			"either": goavro.Union("string", "x"), "suit": "HEARTS", "id": []byte("ab"), "at": time.UnixMicro(1),
			"more": map[string]any{"k": []any{goavro.Union("n.suit", "CLUBS"), nil}},
		}})
	}
	if err != nil {
		t.Fatal(err)
	}
	text := schema.Of(schema.String)
	got := decode(out.Bytes(), bt.Column("AT", schema.Of(schema.Timestamp)), bt.Column("id", schema.Of(schema.Binary)),
		bt.Column("suit", text), bt.Column("more", schema.MapOf(text, schema.ArrayOf(text))))
	if want := `1970-01-01 00:00:00.000001 "ab" "HEARTS" ["k":["CLUBS",NULL]]`; got != want {
		t.Errorf(" got %s\nwant %s", got, want)
	}
	if got := decode(out.Bytes(), bt.Column("either", text)); got != "error: column either: a union of several types is not supported" {
		t.Errorf("got %s", got)
	}
}

func TestColumnsOfASchema(t *testing.T) {
	doubling := `{"name":"t0","type":{"type":"record","name":"t0","fields":[{"name":"a","type":"int"}]}}`
	for i := range 30 {
		doubling += fmt.Sprintf(`,{"name":"f","type":{"type":"record","name":"t%d","fields":[{"name":"a","type":"t%d"},{"name":"b","type":"t%[2]d"}]}}`, i+1, i)
	}
	for fields, want := range map[string]string{
		`{"name":"d","type":["null",{"type":"bytes","logicalType":"decimal","precision":5}]}`: "struct<d:decimal(5,0)>",
		`{"name":"next","type":["null","r"]}`:                                                 `invalid Avro schema: the type "r" is unknown or contains itself`,
		doubling:                                                                              "invalid Avro schema: it has more than 200000 types, or nests deeper than 100",
	} {
		columns, err := Columns([]byte(`{"type":"record","name":"r","fields":[` + fields + `]}`))
		if got := schema.StructOf(columns...).String(); got != want && fmt.Sprint(err) != want {
			t.Errorf("got %s, %v; want %s", got, err, want)
		}
	}
}

func TestEachWritersClock(t *testing.T) {
	first := time.Date(0, 12, 30, 0, 0, 0, 0, time.UTC) // the first day of the year 1 in the Julian calendar
	day, at := schema.Of(schema.Date), schema.Of(schema.Timestamp)
	for marks, want := range map[string]string{
		"writer.time.zone=UTC":                                "[0001-01-01] 0001-01-01 00:00:00 0000-12-30 00:00:00",
		"writer.time.zone=GMT+08:00 writer.proleptic=true":    "[0000-12-30] 0000-12-30 08:00:00 0000-12-30 00:00:00",
		"writer.time.zone=UTC org.apache.spark.version=3.5.0": "[0000-12-30] 0000-12-30 00:00:00 0000-12-30 00:00:00",
	} {
		var out bytes.Buffer
		config := goavro.OCFConfig{W: &out, MetaData: map[string][]byte{}, Schema: `{"type":"record","name":"r","fields":[
			{"name":"days","type":{"type":"array","items":{"type":"int","logicalType":"date"}}},
			{"name":"instant","type":{"type":"long","logicalType":"timestamp-millis"}},
			{"name":"wall","type":{"type":"long","logicalType":"local-timestamp-millis"}}]}`}
		for pair := range strings.FieldsSeq(marks) {
			key, value, _ := strings.Cut(pair, "=")
			config.MetaData[key] = []byte(value)
		}
		w, err := goavro.NewOCFWriter(config)
		if err == nil {
			err = w.Append([]map[string]any{{"days": []any{first.Unix() / 86400}, "instant": first.UnixMilli(), "wall": first.UnixMilli()}})
		}
		if got := decode(out.Bytes(), bt.Column("days", schema.ArrayOf(day)), bt.Column("instant", at), bt.Column("wall", at)); got != want || err != nil {
			t.Errorf("%s: got %s (%v), want %s", marks, got, err, want)
		}
	}
}

func TestAliasesAndDefaultsApplyAtAnyDepth(t *testing.T) {
	record := func(fields string) string {
		return `{"type":"record","name":"r","fields":[{"name":"items","type":{"type":"array","items":["null",{"type":"record","name":"item","fields":[` + fields + `]}]}}]}`
	}
	var out bytes.Buffer
	w, err := goavro.NewOCFWriter(goavro.OCFConfig{W: &out, Schema: record(`{"name":"old","type":"int"}`)})
	if err == nil {
		err = w.Append([]map[string]any{{"items": []any{goavro.Union("item", map[string]any{"old": 1}), nil}}})
	}
	table := record(`{"name":"unit","type":"string","default":"kg"}, {"name":"n","aliases":["old"],"type":"long"}, {"name":"gone","type":["null","int"],"default":null},
		{"name":"at","type":{"type":"long","logicalType":"timestamp-micros"},"default":7}`)
	columns, columnsErr := Columns([]byte(table))
	if err := cmp.Or(err, columnsErr); err != nil {
		t.Fatal(err)
	}
	d, err := NewDecoder(&out, int64(out.Len()), columns, table, nil)
	if got := bt.Outcome(d, err, columns); got != `[{"kg",1,NULL,1970-01-01 00:00:00.000007},NULL]` {
		t.Errorf("got %s", got)
	}
}
