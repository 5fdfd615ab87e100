package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/sqimport/sqimport/hql"
	"github.com/sqimport/sqimport/hql/remote"
	"github.com/sqimport/sqimport/hql/udf"
	"github.com/sqimport/sqimport/internal/storage"
	"github.com/sqimport/sqimport/internal/testdb/teststore"
)

// functionRows makes the table f and a sample of it. Its argument is the thousands of rows, less one.
const functionRows = `CREATE TABLE f STORED AS PARQUET AS SELECT i, i %% 9 + 1 AS n, i * 7919L AS l, i %% 3 = 0 AS b, x, x * 1000 AS y,
	CAST(x * 100000 AS DECIMAL(12,2)) AS m, s, CAST(i AS STRING) AS digits, CAST(s AS BINARY) AS bytes, to_date(ts) AS dt, ts, CAST(ts AS STRING) AS stamp,
	concat('{"id":', i, ',"user":{"name":"u', i, '","tags":["a","b"]},"score":', x, '}') AS js, concat('https://h', i %% 99, '.example/p/', i, '?k=', i) AS url,
	concat('<a><b>', i, '</b></a>') AS doc, array(i %% 7, i, i %% 5) AS a, map('k', i, 'j', 1) AS kv, concat('k:', i, ',j:1') AS pairs,
	st_point(x, 1 - x) AS pt, bt_fromlatlon(x * 80, x * 170, 12) AS tile
	FROM (SELECT i, pmod(i * 0.6180339887D, 1) AS x, concat('Order ', i * 31 %% 100003, ' of Blue widgets') AS s, CAST(from_unixtime(1500000000L + i * 211L) AS TIMESTAMP) AS ts
	FROM (SELECT 1000 * high + low AS i FROM (SELECT posexplode(split(space(%d), ' ')) AS (high, blank)) thousands
	CROSS JOIN (SELECT posexplode(split(space(999), ' ')) AS (low, blank)) units) numbers) seeds;
	CREATE TABLE sample STORED AS PARQUET AS SELECT * FROM f WHERE i %% 100 = 0`

// commonCalls are also timed in Spark.
const commonCalls = `abs(y); round(y, 2); round(m, 1); bround(y, 2); floor(y); ceil(m); sqrt(y); exp(x); ln(y); power(y, x); pmod(l, n); greatest(i, n, 5)
	coalesce(s, digits); nvl(s, ''); if(b, i, n); nullif(n, 3); length(s); lower(s); upper(s); initcap(s); trim(s); concat(s, digits); concat_ws('-', s, digits)
	substr(s, 3, 8); substring_index(s, ' ', 2); instr(s, 'Blue'); locate('Blue', s); lpad(digits, 10, '0'); reverse(s); replace(s, 'Blue', 'Red'); translate(s, 'eo', '30')
	like(s, '%7 of%'); rlike(s, '[0-9]+7 of'); regexp_extract(s, '([0-9]+) of', 1); regexp_replace(s, '[0-9]+', '#'); size(split(s, ' ')); size(str_to_map(pairs))
	printf('%s: %05d %.2f', s, i, y); format_number(y, 2); md5(s); sha2(s, 256); base64(bytes); hex(l); get_json_object(js, '$.user.name'); parse_url(url, 'HOST')
	year(dt); month(stamp); hour(ts); to_date(stamp); date_add(dt, n); datediff(dt, '2020-01-01'); add_months(dt, n); last_day(dt); months_between(ts, dt); trunc(dt, 'MM')
	date_format(ts, 'yyyy-MM-dd HH:mm'); from_unixtime(l); unix_timestamp(stamp); from_utc_timestamp(ts, 'Europe/Paris'); size(a); array_contains(a, 3); sort_array(a)[0]
	count(s); sum(m); avg(y); min(s); stddev(y); size(collect_set(n)); percentile(n, 0.5); percentile_approx(y, 0.5); row_number(); rank(); lag(y)
	explode(a); json_tuple(js, 'id', 'score')`

// otherCalls are for the functions that columns of their first signature's types do not suit.
const otherCalls = `case(n, 1, s, digits); when(b, s, digits); assert_true(i >= 0); width_bucket(y, 0, 1000, 10); factorial(n); rand(); elt(n, s, digits); in_file(s, '/dev/null')
	parse_url_tuple(url, 'HOST', 'QUERY:k'); likeany(s, '%7', '%8 of%'); likeall(s, 'O%', '%8 of%'); unhex(digits); encode(s, 'UTF-16'); decode(bytes, 'ISO-8859-1')
	aes_encrypt(bytes, '0123456789abcdef'); aes_decrypt(aes_encrypt(bytes, '0123456789abcdef'), '0123456789abcdef'); conv(digits, 10, 16); next_day(dt, 'MO')
	to_utc_timestamp(ts, 'Europe/Paris'); interval_year_month(concat(n, '-1')); interval_day_time(concat(n, ' 1:2:3')); internal_interval('day', digits)
	array(i, n); map(s, i); named_struct('k', i); sort_array_by(array(struct(i), struct(n)), 'col1'); inline(array(struct(i, s))); stack(2, i, n); mask(s); mask_hash(s)
	mask_first_n(s); mask_last_n(s); mask_show_first_n(s); mask_show_last_n(s); xpath(doc, 'a/b/text()'); ngrams(sentences(s), 2, 5); context_ngrams(sentences(s), array('of', NULL), 5)
	st_geomfromtext(concat('POINT (', i, ' 1)')); bt_fromcoordinates(n, n, 12); bt_fromlatlon(x, x, 12); bt_tilesaround(x, x, 12); bt_tilescoveringgeometry(pt, 12)
	histogram_numeric(y, 10); grouping(n); ntile(4); create_union(n % 2, i, s); extract_union(create_union(0, i), 0); st_buffer(pt, 0.1); st_setsrid(pt, 4326); st_geometryn(pt, 1)
	st_linestring(0, 0, x, y); st_polygon(0, 0, 1, 0, x, 1); st_multipoint(0, 0, x, y); st_multilinestring(concat('MULTILINESTRING ((0 1, ', i, ' 2))'))
	st_multipolygon(concat('MULTIPOLYGON (((0 0, 1 0, ', i, ' 1, 0 0)))')); st_geomfromgeojson(concat('{"type":"Point","coordinates":[', i, ',1]}')); st_geomfromwkb(st_asbinary(pt))`

var columnOfType = map[string]string{
	"any": "i", "primitive": "i", "integer": "i", "int": "n", "bigint": "l", "numeric": "y", "decimal": "m", "double": "x", "boolean": "b",
	"string": "s", "text": "s", "binary": "bytes", "date": "dt", "timestamp": "ts", "array": "a", "map": "kv",
}

// functionCase is a query that calls a function for every row, and prints little.
type functionCase struct {
	call, query string
	common      bool
	sampled     bool // ours is a hundred times what a hundredth of the rows took
	ours, spark time.Duration
}

func functionCases() (cases []functionCase) {
	calls := func(list string) []string { return strings.Split(strings.ReplaceAll(list, "\n\t", "; "), "; ") }
	common, all := calls(commonCalls), calls(commonCalls+"; "+otherCalls)
	for _, family := range udf.Families() {
		for _, f := range family.Functions {
			name := strings.Fields(f.Names)[0]
			own := slices.DeleteFunc(slices.Clone(all), func(call string) bool {
				return !strings.HasPrefix(call, name+"(") && !strings.HasPrefix(call, "size("+name+"(")
			})
			if name == "size" {
				own = []string{"size(a)"}
			} else if len(own) == 0 && family.Title != "Refused" {
				own = []string{plainCall(family.Title, name, f.Signatures)}
			}
			for _, call := range own {
				cases = append(cases, functionCase{call: call, query: functionQuery(f.Kind, call, slices.Contains(common, call)), common: slices.Contains(common, call)})
			}
		}
	}
	return cases
}

// plainCall passes a column for each parameter of the first signature that must be given.
func plainCall(family, name, signatures string) string {
	list, _, _ := strings.Cut(strings.Split(signatures, "|")[0], "->")
	var args []string
	for parameter := range strings.FieldsSeq(strings.ReplaceAll(list, ",", " ")) {
		switch column := columnOfType[strings.TrimSuffix(parameter, "...")]; {
		case column == "" || strings.HasSuffix(parameter, "...") && len(args) > 0:
		case family == "XML":
			args = append(args, []string{"doc", "'a/b'"}[len(args)])
		case family == "Geometry" && column == "bytes":
			args = append(args, []string{"pt", "st_geomfromtext('POLYGON ((0 0, 1 0, 1 0.7, 0 0))')"}[len(args)])
		case family == "Bing tiles":
			args = append(args, "tile")
		default:
			args = append(args, column)
		}
	}
	return name + "(" + strings.Join(args, ", ") + ")"
}

func functionQuery(kind udf.Kind, call string, common bool) string {
	if name, args, _ := strings.Cut(call, "("); !common || name == "like" || name == "rlike" { // it may be a keyword or an operator
		call = "`" + name + "`(" + args
	}
	switch {
	case strings.HasPrefix(call, "`grouping`"):
		return "SELECT grouping(n) FROM f GROUP BY n WITH ROLLUP"
	case kind == udf.Aggregate:
		return "SELECT max(`hash`(v)) FROM (SELECT " + call + " AS v FROM f) q"
	case kind == udf.Window:
		return "SELECT max(v) FROM (SELECT " + call + " OVER (PARTITION BY n ORDER BY l) AS v FROM f) q"
	case strings.HasPrefix(call, "json_tuple"): // Spark does not parse for columns that nothing reads
		return "SELECT max(c0), max(c1) FROM f LATERAL VIEW " + call + " q"
	case kind == udf.Table:
		return "SELECT count(*) FROM f LATERAL VIEW " + call + " q"
	case common:
		return "SELECT max(" + call + ") FROM f"
	}
	return "SELECT max(`hash`(" + call + ")) FROM f" // not every type has an order
}

// benchFunctions times the functions in one session of each engine, and prints a table.
func benchFunctions(ctx context.Context, o options, cases []functionCase) (err error) {
	work, err := os.MkdirTemp("", "bench")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(work)) }()
	session, err := hql.Open(ctx, hql.Options{FS: storage.Local{}, Warehouse: work, Results: io.Discard, Messages: os.Stderr})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, session.Close()) }()
	rows := 1000 * max(1, int(1000*o.scale))
	if err := session.Run(ctx, "rows", fmt.Sprintf(functionRows, rows/1000-1)); err != nil {
		return err
	}
	var failures []error
	for i := range cases {
		if failures = append(failures, cases[i].measure(ctx, session, min(o.runs, 3))); ctx.Err() != nil {
			return ctx.Err()
		}
	}
	if slices.ContainsFunc(cases, func(c functionCase) bool { return c.common }) {
		failures = append(failures, timeInSpark(ctx, work, cases, min(o.runs, 3)))
	}
	fmt.Printf("Functions over %d rows of Parquet: wall time of the whole query, the best of %d runs for those beside Spark.\n\n", rows, min(o.runs, 3))
	fmt.Print("| Call | ms | Spark ms | Result |\n| --- | ---: | ---: | --- |\n")
	for _, c := range cases {
		peer := " | "
		if c.spark > 0 {
			peer = fmt.Sprintf("%d | %s", c.spark.Milliseconds(), map[bool]string{true: "met", false: "**not met**"}[c.ours <= c.spark])
		} else if c.sampled {
			peer = " | estimated from 1% of the rows"
		}
		if c.ours > 0 {
			fmt.Printf("| `%s` | %d | %s |\n", strings.ReplaceAll(c.call, "|", `\|`), c.ours.Milliseconds(), peer)
		}
	}
	return errors.Join(failures...)
}

// functionPatience is the most that a sample may promise for a function that is then run on every row.
const functionPatience = 10 * time.Second

func (c *functionCase) measure(ctx context.Context, session *hql.Session, runs int) (err error) {
	run := func(query string) func() error { return func() error { return session.Run(ctx, c.call, query) } }
	if c.common {
		c.ours, err = fastest(runs, run(c.query))
		return err
	}
	if c.ours, err = fastest(1, run(strings.Replace(c.query, "FROM f", "FROM sample f", 1))); err != nil {
		return err
	}
	if c.ours *= 100; c.ours < functionPatience {
		c.ours, err = fastest(1, run(c.query))
	} else {
		c.sampled = true
	}
	return err
}

func timeInSpark(ctx context.Context, work string, cases []functionCase, runs int) error {
	server, err := teststore.StartThriftServer(filepath.Join(work, "_spark"))
	if err != nil {
		return err
	}
	defer server.Stop()
	conn, err := remote.Open(ctx, &remote.Address{HostPort: server.Addr, Settings: map[string]string{"spark.sql.ansi.enabled": "false"}})
	if err != nil {
		return err
	}
	defer conn.Close()
	if err := conn.Exec(ctx, "CREATE TEMPORARY VIEW f USING parquet OPTIONS (path 'file://"+filepath.Join(work, "f")+"')"); err != nil {
		return err
	}
	var failures []error
	for i, c := range cases {
		if c.common { // one run more, in which Java compiles
			cases[i].spark, err = fastest(runs+1, func() error { return conn.Exec(ctx, c.query) })
			if err != nil {
				failures = append(failures, fmt.Errorf("%s in Spark: %w", c.call, err))
			}
		}
	}
	return errors.Join(failures...)
}

func fastest(runs int, run func() error) (time.Duration, error) {
	times := make([]time.Duration, runs)
	for i := range times {
		start := time.Now()
		if err := run(); err != nil {
			return 0, err
		}
		times[i] = time.Since(start)
	}
	return slices.Min(times), nil
}
