package main

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/sqimport/sqimport/internal/testdb/tool"
)

var orderQueries = []string{
	`SELECT returned, status, sum(quantity), sum(price), sum(price * (1 - discount)), avg(quantity), avg(price), avg(discount), count(*)
	FROM order_lines WHERE shipped <= DATE '2025-06-30' GROUP BY returned, status ORDER BY returned, status`,
	`SELECT product_id, sum(quantity * price * (1 - discount)) AS revenue FROM order_lines GROUP BY product_id ORDER BY revenue DESC, product_id LIMIT 10`,
	`SELECT word, count(*) AS n FROM (SELECT explode(split(note, ' ')) AS word FROM order_lines) w GROUP BY word ORDER BY n DESC, word LIMIT 20`,
}

const (
	tweetWords = `WITH words AS (SELECT id, word FROM tweets LATERAL VIEW explode(sentences(lower(text))) s AS sentence LATERAL VIEW explode(sentence) w AS word) `
	tweetsJob  = tweetWords + `SELECT mood, count(*) FROM (
		SELECT id, sign(sum(CASE l.tone WHEN 'positive' THEN 1 WHEN 'negative' THEN -1 ELSE 0 END)) AS mood
		FROM words w LEFT JOIN lexicon l ON w.word = l.word GROUP BY id) m GROUP BY mood ORDER BY mood;` +
		tweetWords + `SELECT word, count(*) AS n FROM words GROUP BY word ORDER BY n DESC, word LIMIT 10`

	crossJoin = `SELECT count(*), sum(p.id * z.id) FROM points p CROSS JOIN zones z WHERE ST_Contains(ST_GeomFromText(z.wkt), ST_Point(p.lon, p.lat))`
	tileJoin  = `WITH z AS (SELECT id, ST_GeomFromText(wkt) AS shape, tile FROM zones
			LATERAL VIEW explode(BT_TilesCoveringGeometry(ST_Envelope(ST_GeomFromText(wkt)), 10)) t AS tile),
		p AS (SELECT id, ST_Point(lon, lat) AS shape, BT_FromLatLon(lat, lon, 10) AS tile FROM points)
		SELECT count(*), sum(p.id * z.id) FROM p JOIN z ON z.tile = p.tile WHERE ST_Contains(z.shape, p.shape)`
)

// dataset is a warehouse that is made when a case first needs it.
type dataset struct {
	name string
	fill func(r *rig, dir string) error
}

func imported(name string, flags ...string) dataset {
	return dataset{name, func(r *rig, dir string) error {
		return tool.Run(r.sqimport("import", false, append(flags, "--table", orderLines.name, "--warehouse-dir", dir, "-m", "4")...))
	}}
}

var formats = []dataset{
	imported("parquet", "--as-parquetfile"), imported("text"), imported("orc", "--as-orcfile"), imported("avro", "--as-avrodatafile", "--avro-logical-types"),
}

func (d dataset) dir(r *rig) (string, error) {
	dir := r.path("warehouse-" + d.name)
	if tool.Exists(dir) {
		return dir, nil
	}
	return dir, d.fill(r, dir)
}

// An engine returns the command that runs a script on a warehouse.
type engine func(r *rig, data, dir, script string) (*exec.Cmd, error)

func runHQL(r *rig, _, dir, script string) (*exec.Cmd, error) {
	return exec.Command(r.binary, "run-hql", "--warehouse-dir", dir, "-e", script), nil
}

func duckPython() (string, error) {
	prefix, err := tool.Conda("duckdb-1.5", "python-duckdb=1.5")
	return filepath.Join(prefix, "bin", "python"), err
}

func duckDB(_ *rig, data, dir, script string) (*exec.Cmd, error) {
	python, err := duckPython()
	return exec.Command(python, "-c", peersScript, "duckdb", data, dir, script), err
}

func spark(r *rig, data, dir, script string) (*exec.Cmd, error) {
	prefix, err := tool.Conda("spark-4.1", "pyspark=4.1", "openjdk=17")
	python := filepath.Join(prefix, "bin", "python")
	cmd := exec.Command(python, "-c", peersScript, "spark", data, dir, script)
	cmd.Dir = r.work
	cmd.Env = append(os.Environ(), "TZ=UTC", "LC_ALL=C.UTF-8", "SPARK_LOCAL_IP=127.0.0.1", "PYSPARK_PYTHON="+python,
		"JAVA_HOME="+filepath.Join(prefix, "lib", "jvm"), "PATH="+filepath.Dir(python)+":"+os.Getenv("PATH"))
	return cmd, err
}

func openDuckDB(r *rig, _ table, _ int) (*exec.Cmd, error) {
	var err error
	if !tool.Exists(r.path("open")) {
		err = tool.Run(exec.Command("go", "build", "-o", r.path("open"), "github.com/sqimport/sqimport/bench/open"))
	}
	return exec.Command(r.path("open")), err
}

func queryCase(t table, name, question string, run engine, data dataset, script string) benchCase {
	prepare := func(r *rig, _ table, _ int) (*exec.Cmd, error) {
		dir, err := data.dir(r)
		if err != nil {
			return nil, err
		}
		return run(r, data.name, dir, script)
	}
	return benchCase{t, name, prepare, answerTo(question)}
}

// answerTo checks that all the cases of one question give the same answer.
func answerTo(question string) func(*rig, string) (int64, error) {
	return func(r *rig, stdout string) (int64, error) {
		first, asked := r.answers[question]
		if !asked {
			r.answers[question], first = stdout, stdout
		}
		if stdout == "" || !sameAnswer(first, stdout) {
			return 0, fmt.Errorf("the answer is\n%sbut that of an earlier case was\n%s", stdout, first)
		}
		return 0, nil
	}
}

// sameAnswer allows for means, which Hive rounds to six places and DuckDB gives as doubles.
func sameAnswer(a, b string) bool {
	return slices.EqualFunc(strings.Fields(a), strings.Fields(b), func(a, b string) bool {
		x, errA := strconv.ParseFloat(a, 64)
		y, errB := strconv.ParseFloat(b, 64)
		return a == b || errA == nil && errB == nil && strings.Contains(a, ".") && math.Abs(x-y) <= 1e-6
	})
}

func queryCases() (cases []benchCase) {
	for _, data := range formats {
		for i, script := range orderQueries {
			question := fmt.Sprint("q", i+1)
			name := question + "-" + data.name
			cases = append(cases, queryCase(queries, name, question, runHQL, data, script), queryCase(sparkQueries, name, question, spark, data, script))
			if data.name == "parquet" || data.name == "text" {
				cases = append(cases, queryCase(queries, name+"-duckdb", question, duckDB, data, script))
			}
		}
	}
	tweets, places := dataset{"tweets", generateTweets}, dataset{"places", generatePlaces}
	return append(cases,
		queryCase(queries, "tweets", "tweets", runHQL, tweets, tweetsJob),
		queryCase(sparkQueries, "tweets", "tweets", spark, tweets, tweetsJob),
		queryCase(queries, "cross-join", "places", runHQL, places, crossJoin),
		queryCase(queries, "tile-join", "places", runHQL, places, tileJoin),
		queryCase(queries, "select-1", "one", runHQL, places, "SELECT 1"),
		benchCase{queries, "open-duckdb", openDuckDB, func(*rig, string) (int64, error) { return 0, nil }},
	)
}

func queryTargets() (targets []target) {
	bySpark := func(name string, times float64) target {
		return target{queries, "wall", wall, sparkQueries.name + "/" + name, name, true, times}
	}
	for i, byText := range []float64{2, 2, 1} {
		q := fmt.Sprint("q", i+1)
		targets = append(targets,
			target{queries, "wall", wall, q + "-parquet", q + "-parquet-duckdb", false, 1.5},
			target{queries, "wall", wall, q + "-text-duckdb", q + "-text", true, byText},
			bySpark(q+"-parquet", 20), bySpark(q+"-orc", 10), bySpark(q+"-avro", 10),
		)
	}
	return append(targets, bySpark("tweets", 5),
		target{queries, "wall", wall, "cross-join", "tile-join", false, 1},
		target{queries, "wall", wall, "select-1", "open-duckdb", false, 2},
	)
}
