package importer

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/sqimport/sqimport/internal/storage"
	"github.com/sqimport/sqimport/internal/testdb"
	"github.com/sqimport/sqimport/internal/warehouse"
	"github.com/sqimport/sqimport/schema"
)

// keyColumns gives column types, each with an expression of a random h that makes awkward values.
var keyColumns = [][2]string{
	{"TINYINT", "h % 256 - 128"},
	{"INT", "IF(h % 10, h % 3, h % 100000)"},
	{"BIGINT", "(1 - 2 * (h % 2)) * CAST(1 << (h % 63) AS SIGNED)"},
	{"BIGINT UNSIGNED", "18446744073709551615 - h % 5000"},
	{"INT(7) ZEROFILL", "h % 9000"},
	{"DECIMAL(30,10)", "(h % 2001 - 1000) / 7"},
	{"DECIMAL(65,30)", "POW(10, h % 60 - 30)"},
	{"FLOAT", "(h % 1000) / 3"},
	{"FLOAT(7,3)", "(h % 1000) / 7"},
	{"DOUBLE", "POW(-3, h % 600 - 300)"},
	{"YEAR", "IF(h % 9, 1901 + h % 200, 0)"},
	{"DATE", "IF(h % 9, DATE '1000-01-01' + INTERVAL h % 900000 DAY, '0000-00-00')"},
	{"DATE", "CONCAT(2000 + h % 3, '-', h % 13, '-', h % 32)"},
	{"DATETIME(6)", "TIMESTAMP '2024-01-01 00:00:00' + INTERVAL h MICROSECOND"},
	{"TIMESTAMP(3)", "FROM_UNIXTIME(h % 2000000000 + 1.5)"},
	{"TIME(2)", "SEC_TO_TIME((h % 6000000 - 3000000) + 0.25)"},
	{"CHAR(3) COLLATE utf8mb4_general_ci", "CONCAT(ELT(1 + h % 8, '', 'a', 'A', 'é', 'Z', '0', ' ', '\\t'), ELT(1 + h % 7, '', 'b', 'B', '''', '\\\\', '%', '😀'), h % 5)"},
	{"VARCHAR(40)", "CONCAT(IF(h % 5, 'user-', 'Üser '), MD5(h), IF(h % 3, '', ' '))"},
	{"VARCHAR(9) COLLATE utf8mb4_bin", "CONCAT(CHAR(h % 128 USING utf8mb4), CONVERT(CHAR(0x4e00 + h % 50 USING ucs2) USING utf8mb4))"},
	{"VARCHAR(9) CHARACTER SET latin1", "CONCAT(CHAR(h % 256 USING latin1), CHAR(h % 251 USING latin1))"},
	{"VARCHAR(9) CHARACTER SET utf16", "CONV(h % 50000, 10, 36)"},
	{"VARBINARY(8)", "LEFT(UNHEX(MD5(h)), h % 5)"},
	{"BINARY(16)", "UNHEX(MD5(h))"},
	{"ENUM('z','a','m')", "1 + h % 3"},
	{"BIT(9)", "h % 512"},
}

var layouts = []schema.Layout{
	{Format: schema.Text, Dialect: schema.ImportDialect()},
	{Format: schema.Text, Dialect: schema.ImportDialect(), Codec: schema.Zstd},
	{Format: schema.Parquet},
	{Format: schema.Parquet, Codec: schema.Gzip, Int64Timestamps: true},
	{Format: schema.Avro},
}

// TestAnyKeySplitCountAndFormatGiveTheSameRows compares with one unsplit text import, and that with the server's ids.
func TestAnyKeySplitCountAndFormatGiveTheSameRows(t *testing.T) {
	f, cut := newFixture(t, "DO 0"), 0
	types := keyColumns
	if testdb.Shared(t).MariaDB {
		types = append(slices.Clone(types), [2]string{"UUID", "CONCAT(LEFT(MD5(h), 12), '1', MID(MD5(h), 14, 3), '9', RIGHT(MD5(h), 15))"})
	}
	for seed := range uint64(propertyRounds) {
		random := rand.New(rand.NewPCG(seed, 1))
		var defs, values, key []string
		shape := random.IntN(5)
		for i := range 1 + random.IntN(3) {
			column := types[random.IntN(len(types))]
			if i == 0 {
				column = types[int(seed)%len(types)]
			}
			value, null := regexp.MustCompile(`\bh\b`).ReplaceAllString(column[1], fmt.Sprint("h", i)), "NOT NULL"
			if shape >= 3 {
				value, null = "IF(n % 7, "+value+", NULL)", "NULL"
			}
			defs = append(defs, fmt.Sprintf("k%d %s %s", i, column[0], null))
			values, key = append(values, value), append(key, fmt.Sprintf("k%d%s", i, []string{"", "", "", " DESC"}[random.IntN(4)]))
		}
		index := []string{", PRIMARY KEY (%s)", ", PRIMARY KEY (%s, id)", ", PRIMARY KEY (%s, id)", ", KEY (%s)", "%.0s"}[shape]
		table := fmt.Sprintf("CREATE TABLE t (id INT NOT NULL, %s"+index+")", strings.Join(defs, ", "), strings.Join(key, ", "))
		hashes := fmt.Sprintf("CAST(CRC32(n + %[1]d) AS SIGNED) h0, CAST(CRC32(n * 3 + %[1]d) AS SIGNED) h1, CAST(CRC32(n * 7 + %[1]d) AS SIGNED) h2", seed)
		f.Exec(t, fmt.Sprintf("SET sql_mode = 'ALLOW_INVALID_DATES'; DROP TABLE IF EXISTS t; %s; INSERT IGNORE INTO t SELECT n, %s FROM (SELECT n, %s FROM %s) AS hashed; ANALYZE TABLE t",
			table, strings.Join(values, ", "), hashes, sequence([]int{3, 40, 500, 5000}[random.IntN(4)])))

		f.mustRun(Options{Readers: 1, Widening: WidenAlways, Layout: layouts[0]})
		want := f.rows("t")
		var ids, serverIDs []string
		for _, row := range want {
			ids = append(ids, row[:strings.IndexByte(row, '|')])
		}
		for _, row := range f.Rows(t, "SELECT id FROM t") {
			serverIDs = append(serverIDs, row[0])
		}
		if slices.Sort(ids); !slices.Equal(ids, slices.Sorted(slices.Values(serverIDs))) {
			t.Fatalf("seed %d: %s: %d rows, and the server has %d", seed, table, len(ids), len(serverIDs))
		}

		o := Options{Table: "t", Readers: 2 + random.IntN(3), SplitRows: int64(max(1, len(want)/(2+random.IntN(12)))), Layout: layouts[random.IntN(len(layouts))], Validate: true}
		if shape == 4 {
			o.SplitBy = "k0"
		}
		if random.IntN(4) == 0 {
			o.Table, o.Query, o.SplitBy, o.TargetDir = "", "SELECT * FROM t WHERE $CONDITIONS", "t.k0", f.dir+"/t"
		}
		f.statement = func(line string) {
			if strings.Contains(line, "cannot be split further") {
				t.Errorf("seed %d: %s: %s", seed, table, line)
			}
		}
		report, err := f.run(o)
		if err != nil {
			t.Fatalf("seed %d: %s: %v", seed, table, err)
		}
		if got := f.rows("t"); !slices.Equal(got, want) {
			t.Fatalf("seed %d: %s in %d parts of %s: %d rows, want %d", seed, table, report.Tables[0].Parts, o.Layout.Format, len(got), len(want))
		}
		if report.Tables[0].Parts > 1 {
			cut++
		}
	}
	if cut < propertyRounds*2/3 {
		t.Errorf("only %d of %d tables were split", cut, propertyRounds)
	}
}

// TestIndexesThatMisorderTextLoseNoRow covers the indexes whose ranges differ from the comparisons that define them.
func TestIndexesThatMisorderTextLoseNoRow(t *testing.T) {
	const rows = 1000
	keys := []string{
		"VARCHAR(9) COLLATE utf8mb4_czech_ci, KEY (k(1)))", "CHAR(9) COLLATE tis620_thai_ci, KEY (k))",
		"CHAR(9) COLLATE utf8mb4_unicode_ci, PRIMARY KEY (k, id)) PARTITION BY KEY (k) PARTITIONS 3",
	}
	if testdb.Shared(t).MariaDB {
		keys = append(keys, "CHAR(9) COLLATE utf8mb4_general_nopad_ci, KEY (k))")
	}
	letter := func(divisor int) string {
		return fmt.Sprintf("ELT(1 + n DIV %d %% 10, '', 'c', 'h', 'ß', 's', '\\t', '\\0', 'เ', 'ก', '่')", divisor)
	}
	for _, key := range keys {
		f := newFixture(t, fmt.Sprintf("CREATE TABLE t (id INT, k %s; INSERT IGNORE INTO t SELECT n, CONCAT(%s, %s, %s) FROM %s; ANALYZE TABLE t; CREATE VIEW v AS SELECT id, k AS j FROM t",
			key, letter(1), letter(10), letter(100), sequence(rows)))
		for _, o := range []Options{{Table: "t", SplitBy: "k"}, {Table: "v", SplitBy: "j"}, {Query: "SELECT * FROM t", SplitBy: "k", TargetDir: f.dir + "/q"}} {
			if o.SplitRows = 25; f.mustRun(o).Tables[0].Rows != rows {
				t.Errorf("%s: %s%s lost rows", key, o.Table, o.Query)
			}
		}
	}
}

func TestAnInvisibleIndexIsPassedOver(t *testing.T) {
	hidden := "INVISIBLE"
	if testdb.Shared(t).MariaDB {
		hidden = "IGNORED"
	}
	f := newFixture(t, "CREATE TABLE t (a INT, b INT, KEY a (a) "+hidden+", KEY b (b)) SELECT n AS a, n AS b FROM "+sequence(400)+"; ANALYZE TABLE t")
	if table := f.mustRun(Options{SplitRows: 100}).Tables[0]; table.Parts < 2 || table.Rows != 400 {
		t.Errorf("%d rows in %d parts", table.Rows, table.Parts)
	}
}

func TestSkewedKeysGiveEvenSplits(t *testing.T) {
	const rows = 60_000
	for name, c := range map[string][2]string{
		"one huge outlier":  {"k BIGINT PRIMARY KEY", "IF(n = 1, 1 << 62, n)"},
		"one leading value": {"a INT, b INT, PRIMARY KEY (a, b)", "IF(n <= 40000, 1, n), n"},
		"common prefix":     {"k VARCHAR(40) PRIMARY KEY", "IF(n = 1, 'zebra', CONCAT('Post-', LPAD(n, 9, '0')))"},
		"random bytes":      {"k BINARY(16) PRIMARY KEY", "UNHEX(MD5(n))"},
	} {
		f := newFixture(t, fmt.Sprintf("CREATE TABLE t (%s) STATS_SAMPLE_PAGES=10000 STATS_AUTO_RECALC=0; INSERT INTO t SELECT %s FROM %s; ANALYZE TABLE t", c[0], c[1], sequence(rows)))
		f.mustRun(Options{})
		m, err := warehouse.ReadManifest(storage.Local{}, f.dir+"/t")
		if err != nil {
			t.Fatal(err)
		}
		largest := int64(0)
		for _, p := range m.Parts {
			largest = max(largest, p.Rows)
		}
		if m.Rows != rows || largest > rows/2 || len(m.Parts) > 10 {
			t.Errorf("%s: parts %v", name, m.Parts)
		}
	}
}

func TestStaleStatisticsStillGiveSplits(t *testing.T) {
	f := newFixture(t, "CREATE TABLE t (id INT PRIMARY KEY) STATS_AUTO_RECALC=0; INSERT INTO t SELECT n FROM "+sequence(60_000)+
		"; UPDATE mysql.innodb_table_stats SET n_rows = 4, clustered_index_size = 1 WHERE database_name = DATABASE(); FLUSH TABLE t")
	if table := f.mustRun(Options{}).Tables[0]; table.Parts != 4 || table.Rows != 60_000 {
		t.Errorf("%d rows in %d parts", table.Rows, table.Parts)
	}
}

func TestRangeConditions(t *testing.T) {
	k := key{parts: []keyPart{{sql: "a"}, {sql: "b"}}}
	k.parts[0].Nullable = true
	at := func(values ...string) (b bound) {
		for _, v := range values {
			b = append(b, literal{sql: v})
		}
		return b
	}
	for _, c := range []struct {
		low, high bound
		want      string
	}{
		{nil, nil, ""},
		{nil, at("1"), "(a < 1 OR a IS NULL)"},
		{at("1", "5"), nil, "(a > 1 OR a = 1 AND b >= 5)"},
		{at("1", "5"), at("1", "9"), "a = 1 AND b >= 5 AND b < 9"},
		{at("1"), at("1", "9"), "a >= 1 AND (a < 1 OR a = 1 AND b < 9)"},
	} {
		if got := k.between(c.low, c.high); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}
