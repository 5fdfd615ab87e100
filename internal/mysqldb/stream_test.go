package mysqldb

import (
	"bytes"
	"context"
	"crypto/md5"
	"database/sql"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/internal/testdb"
	"github.com/sqimport/sqimport/internal/value"
	"github.com/sqimport/sqimport/schema"
)

func TestMain(m *testing.M) { os.Exit(testdb.Main(m)) }

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func connect(t *testing.T, d *testdb.Database, params string) *Conn {
	config, err := ParseURL(d.URL()+"?user=root&"+params, nil)
	check(t, err)
	db, err := Open(config)
	check(t, err)
	t.Cleanup(db.Close)
	c, err := db.Connect(t.Context())
	check(t, err)
	return c
}

// each decodes rows to their columns' default types, and hands over each batch.
func each(rows *Rows, zeroDates ZeroDates, visit func(*batch.Batch)) error {
	columns := make([]Column, len(rows.Fields))
	for i, f := range rows.Fields {
		columns[i].Column = schema.Column{Type: f.HiveType(), Source: f.Source}
	}
	decoder, err := newDecoder(rows, columns, zeroDates)
	for err == nil {
		var b *batch.Batch
		if b, err = decoder.Next(); err == nil {
			visit(b)
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func (c *Conn) decode(ctx context.Context, query string) (rows [][]sql.NullString, err error) {
	err = c.Stream(ctx, query, func(r *Rows) error {
		return each(r, c.config.ZeroDates, func(b *batch.Batch) {
			for i := range b.Rows {
				row := make([]sql.NullString, len(b.Columns))
				for j := range row {
					if v := &b.Columns[j]; v.Class == batch.Bytes {
						row[j] = sql.NullString{String: string(v.BytesAt(i)), Valid: !v.Nulls[i]}
					} else if !v.Nulls[i] {
						row[j] = sql.NullString{String: string(format.Spell(nil, v, i)), Valid: true}
					}
				}
				rows = append(rows, row)
			}
		})
	})
	return rows, err
}

func TestDecodingEqualsTheDrivers(t *testing.T) {
	columns := [][2]string{
		{"TINYINT", "h % 256 - 128"}, {"TINYINT UNSIGNED", "h % 256"}, {"SMALLINT", "h % 65536 - 32768"}, {"SMALLINT UNSIGNED", "h % 65536"},
		{"MEDIUMINT", "h % 16777216 - 8388608"}, {"MEDIUMINT UNSIGNED", "h % 16777216"}, {"INT", "h - 2147483648"}, {"INT UNSIGNED", "h"},
		{"BIGINT", "(h - 2147483648) * 4294967295"}, {"BIGINT UNSIGNED", "CAST(h AS UNSIGNED) * 4294967297"}, {"YEAR", "1901 + h % 255"},
		{"DECIMAL(4,4)", "(h % 19999 - 9999) / 10000"}, {"DECIMAL(18,0)", "(h - 2147483648) * 400000000"}, {"DECIMAL(18,9)", "(h - 2147483648) / 3"},
		{"DECIMAL(38,10)", "(h - 2147483648) * 1234567890123456.789"}, {"DECIMAL(60,20)", "h * 1234567890123456789012345.6789"},
		{"FLOAT", "(h - 2147483648) / 7"}, {"DOUBLE", "POW(-7, h % 600 - 300)"},
		{"DATE", "DATE '1583-01-01' + INTERVAL h % 3000000 DAY"}, {"DATETIME", "TIMESTAMP '1900-01-01 00:00:00' + INTERVAL h - h % 86400 * (h % 2) SECOND"},
		{"DATETIME(6)", "TIMESTAMP '1969-12-31 23:30:00' + INTERVAL h MICROSECOND"}, {"TIME", "SEC_TO_TIME(h % 6000000 - 3000000)"},
		{"TIME(4)", "SEC_TO_TIME((h % 60000000 - 30000000) / 10000)"}, {"CHAR(9)", "LEFT(MD5(h), h % 10)"}, {"TEXT", "REPEAT('é', h % 300)"},
		{"MEDIUMBLOB", "REPEAT(CHAR(h % 256), IF(h % 50, 249 + h % 5, 65534 + h % 4))"}, {"ENUM('a','b')", "1 + h % 2"}, {"JSON", "JSON_ARRAY(h)"},
	}
	var defs, values []string
	for i, c := range columns {
		defs, values = append(defs, fmt.Sprintf("c%d %s", i, c[0])), append(values, fmt.Sprintf("IF(CRC32(h + %d) %% 6, %s, NULL)", i, c[1]))
	}
	d := testdb.Shared(t).NewDatabase(t)
	d.Exec(t, "CREATE TABLE t ("+strings.Join(defs, ", ")+"); INSERT INTO t WITH RECURSIVE s(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM s WHERE i < 49) SELECT "+
		strings.Join(values, ", ")+" FROM (SELECT CAST(CRC32(a.i * 50 + b.i) AS SIGNED) AS h FROM s a, s b) AS hashed")
	for _, params := range []string{"useSSL=false", "socketTimeout=30000"} {
		c := connect(t, d, params)
		got, err := c.decode(t.Context(), "SELECT * FROM t")
		check(t, err)
		// The driver has the connection back. A parameter makes it use the binary protocol too.
		rows, err := c.SQL.QueryContext(t.Context(), "SELECT * FROM t WHERE ?", 1)
		check(t, err)
		want, targets := make([]sql.NullString, len(columns)), make([]any, len(columns))
		for i := range want {
			targets[i] = &want[i]
		}
		n := 0
		for ; rows.Next(); n++ {
			check(t, rows.Scan(targets...))
			for i, w := range want {
				if g := got[n][i]; g.Valid != w.Valid || w.Valid && g.String != inOurSpelling(columns[i][0], w.String) {
					t.Fatalf("row %d, %s: got %.80v, the driver %.80v", n, columns[i][0], g, w)
				}
			}
		}
		if check(t, rows.Err()); n != 2500 || len(got) != n {
			t.Errorf("%d rows, and the driver has %d", len(got), n)
		}
	}
}

func TestTheCalendarHoldsOnlyRealDays(t *testing.T) {
	for year := firstYear - 1; year <= firstYear+256; year++ {
		for monthAndDay := range 20 * 40 {
			sent := [4]byte{byte(year), byte(year >> 8), byte(monthAndDay / 40), byte(monthAndDay % 40)}
			want, valid := plainDate(sent)
			got, ok := usualMonths().date(binary.LittleEndian.Uint32(sent[:]))
			if ok != (valid && year >= firstYear && year < firstYear+256) || ok && got != want {
				t.Fatalf("%d-%d-%d: got %d, %t", year, sent[2], sent[3], got, ok)
			}
		}
	}
}

func inOurSpelling(sqlType, text string) string {
	switch sqlType {
	case "FLOAT", "DOUBLE":
		bits := map[string]int{"FLOAT": 32, "DOUBLE": 64}[sqlType]
		f, _ := strconv.ParseFloat(text, bits)
		return string(value.AppendFloat(nil, f, bits))
	case "DATETIME(6)":
		return strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	}
	return text
}

func TestRowsOfSixteenMegabytesAndMore(t *testing.T) {
	c := connect(t, testdb.Private(t, "--max-allowed-packet=64M").NewDatabase(t), "")
	const overhead = 2 + 4 // the header, the NULL bitmap and the length
	for _, size := range []int{bufferSize - overhead, bufferSize, maxPayload - overhead - 1, maxPayload - overhead, maxPayload + 1, 2*maxPayload - overhead - 5} {
		rows, err := c.decode(t.Context(), fmt.Sprintf("SELECT REPEAT('x', n) FROM (SELECT %d AS n UNION ALL SELECT 1) AS sizes", size))
		if check(t, err); len(rows) != 2 || rows[0][0].String != strings.Repeat("x", size) || rows[1][0].String != "x" {
			t.Errorf("a value of %d bytes came back wrong", size)
		}
	}
}

func TestParametersOfSixteenMegabytesAndMore(t *testing.T) {
	d := testdb.Private(t, "--max-allowed-packet=64M").NewDatabase(t)
	c := connect(t, d, "")
	s, err := c.Prepare(t.Context(), "SET @sum = MD5(?)")
	check(t, err)
	const overhead = 10 + 4 + 9 // the command, the parameter's description and its length
	for _, size := range []int{250, 251, maxPayload - overhead - 1, maxPayload - overhead, 2*maxPayload + 1} {
		value := bytes.Repeat([]byte("0123456"), size/7+1)[:size]
		var p Parameters
		p.Binary(value)
		s.Queue(&p)
		outcomes, err := s.Run(t.Context(), func() {})
		check(t, errors.Join(err, outcomes[0].Err))
		sum, err := c.Row(t.Context(), "SELECT @sum")
		if check(t, err); sum[0] != fmt.Sprintf("%x", md5.Sum(value)) {
			t.Errorf("a value of %d bytes arrived wrong", size)
		}
	}
}

func TestAnErrorInMidResultKeepsTheConnection(t *testing.T) {
	d := testdb.Shared(t).NewDatabase(t)
	d.Exec(t, "CREATE TABLE t (n BIGINT PRIMARY KEY); INSERT INTO t VALUES (0), (1), (9223372036854775807)")
	c := connect(t, d, "zeroDateTimeBehavior=round")
	if _, err := c.decode(t.Context(), "SELECT n + 1 FROM t"); !Is(err, 1690) {
		t.Errorf("got %v, want the overflow", err)
	}
	d.Exec(t, "SET sql_mode = ''; CREATE TABLE z (d DATE); INSERT INTO z VALUES (0)")
	if rows, err := c.decode(t.Context(), "SELECT d FROM z"); err != nil || rows[0][0].String != "0001-01-01" {
		t.Errorf("got %v, %v", rows, err)
	}
}

func TestCancellingEndsTheRead(t *testing.T) {
	c := connect(t, testdb.Shared(t).NewDatabase(t), "")
	ctx, cancel := context.WithCancel(t.Context())
	err := c.Stream(ctx, "SELECT REPEAT('x', 1000000) FROM information_schema.COLLATIONS", func(r *Rows) error {
		return each(r, ZeroToNull, func(*batch.Batch) { cancel() })
	})
	if !errors.Is(err, context.Canceled) || !IsLost(c.Exec(t.Context(), "DO 0")) {
		t.Errorf("got %v, or the connection lives on", err)
	}
}

// replay is a connection that gives recorded bytes.
type replay struct {
	net.Conn
	*bytes.Reader
}

func (r replay) Read(p []byte) (int, error) { return r.Reader.Read(p) }
func (replay) Write(p []byte) (int, error)  { return len(p), nil }

// result returns the reply to an execute command: one column of the given type, and one row.
func result(code, decimals byte, row string, deprecateEOF bool) []byte {
	eof := "\xfe\x00\x00\x02\x00"
	payloads := []string{"\x01", "\x03def\x00\x00\x00\x01c\x00\x0c\x2d\x00\x0a\x00\x00\x00" + string([]byte{code, 0, 0, decimals, 0, 0}), eof, "\x00\x00" + row, eof}
	if deprecateEOF {
		payloads = append(payloads[:2], payloads[3:]...)
	}
	var data []byte
	for i, p := range payloads {
		data = append(binary.LittleEndian.AppendUint32(data, uint32(len(p)|(i+1)<<24)), p...)
	}
	return data
}

func replayRows(data []byte, deprecateEOF bool) (rows int, err error) {
	w := &wire{conn: replay{Reader: bytes.NewReader(data)}, deprecateEOF: deprecateEOF, buf: make([]byte, 128)}
	fields, err := w.execute(1, nil)
	if err == nil {
		err = each(&Rows{Fields: fields, wire: w}, ZeroToNull, func(b *batch.Batch) { rows += b.Rows })
	}
	return rows, err
}

func TestAResultThatIsCutShortIsNeverWhole(t *testing.T) {
	for _, deprecateEOF := range []bool{true, false} {
		data := result(253, 0, "\x03abc", deprecateEOF)
		if rows, err := replayRows(data, deprecateEOF); rows != 1 || err != nil {
			t.Fatalf("%d rows, %v", rows, err)
		}
		for n := range data {
			if _, err := replayRows(data[:n], deprecateEOF); !errors.Is(err, ErrLost) {
				t.Errorf("cut at %d: %v", n, err)
			}
		}
	}
}

// FuzzResult checks that no reply makes the decoder panic.
func FuzzResult(f *testing.F) {
	for code, row := range map[byte]string{
		1: "\x01", 3: "abcd", 5: "abcdefgh", 8: "abcdefgh", 10: "\x04\xe8\x07\x02\x1d", 11: "\x08\x01\x02\x00\x00\x00\x03\x04\x05",
		12: "\x07\xe8\x07\x02\x1d\x01\x02\x03", 16: "\x02ab", 246: "\x05-1.25", 252: "\xfc\x01\x00a",
	} {
		f.Add(result(code, 2, row, true))
		f.Add(append(result(code, 2, row, true), make([]byte, batch.ShortBytes)...)) // with room for the quick loops
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if rows, _ := replayRows(data, true); rows > len(data) {
			t.Errorf("%d rows from %d bytes", rows, len(data))
		}
	})
}
