package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/sqimport/sqimport/internal/testdb/tool"
)

// scripts stands for the cases in which the count of partitions, tables or statements is large, rather than that of rows.
var scripts = table{name: "script"}

// script is work for run-hql and for DuckDB, whose last statement prints the answer.
type script struct {
	name         string
	setUp, timed string // only the second is timed
}

// dialect writes the statements that differ between the two.
type dialect struct {
	suffix  string
	command func(r *rig, file string) (*exec.Cmd, error)
	// create makes the table parts, partitioned by p, and write replaces the partitions of a query's rows.
	create, write, parts string
}

var dialects = []dialect{
	{
		command: func(r *rig, file string) (*exec.Cmd, error) {
			return exec.Command(r.binary, "run-hql", "--warehouse-dir", r.out(), "-f", file), nil
		},
		create: "SET hive.exec.dynamic.partition.mode=nonstrict; SET hive.exec.max.dynamic.partitions=100000; SET hive.exec.max.dynamic.partitions.pernode=100000;\n" +
			"CREATE TABLE IF NOT EXISTS parts (id INT) PARTITIONED BY (p INT) STORED AS PARQUET;\n",
		write: "INSERT OVERWRITE TABLE parts PARTITION (p) %s;\n",
		parts: "parts",
	},
	{
		suffix: "-duckdb",
		command: func(r *rig, file string) (*exec.Cmd, error) {
			python, err := duckPython()
			return exec.Command(python, "-c", peersScript, "script", r.out(), file), err
		},
		write: "COPY (%s) TO 'parts' (FORMAT parquet, PARTITION_BY p, OVERWRITE_OR_IGNORE);\n",
		parts: "read_parquet('parts/*/*', hive_partitioning = true)",
	},
}

// repeat joins what format makes of each number from 1 to n.
func repeat(n int, format, separator string) string {
	pieces := make([]string, n)
	for i := range pieces {
		pieces[i] = fmt.Sprintf(format, i+1)
	}
	return strings.Join(pieces, separator)
}

func (d dialect) scripts(scale float64) []script {
	scaled := func(n float64) int { return max(1, int(n*scale)) }
	numbers := func(n int) string {
		return "CREATE TABLE n (id INT); INSERT INTO n VALUES " + repeat(n, "(%d)", ",") + ";\n"
	}
	partitions := numbers(scaled(10_000)) + d.create
	fill, sum := fmt.Sprintf(d.write, "SELECT id, id AS p FROM n"), "SELECT count(*), sum(id) FROM "+d.parts
	tables := repeat(scaled(2000), "CREATE TABLE t%d (id INT, s STRING);\n", "")
	return []script{
		{"partitions-write", partitions, d.create + fill + "SELECT count(*) FROM n"},
		{"partitions-read", partitions + fill, sum},
		{"partitions-replace-one", partitions + fill, d.create + fmt.Sprintf(d.write, "SELECT 7 AS id, 1 AS p") + sum + " WHERE p = 1"},
		{"tables-create", "", tables + "SELECT count(*) FROM t1"},
		{"tables-query-one", tables + numbers(5), "SELECT sum(id) FROM n"},
		{"selects", numbers(100), repeat(scaled(1000), "SELECT count(*) FROM n WHERE id < %d;\n", "")},
		{"inserts", numbers(1), repeat(scaled(1000), "INSERT INTO n VALUES (%d);\n", "") + "SELECT sum(id) FROM n"},
		{"values", "CREATE TABLE v (id INT, s STRING, x DOUBLE)",
			"INSERT INTO v VALUES " + repeat(scaled(220_000), "(%d, 'the row numbered %[1]d', %[1]d.5)", ",") + "; SELECT count(*), max(s) FROM v"},
	}
}

func scriptCases() (cases []benchCase) {
	for i, named := range (dialect{}).scripts(0) {
		for _, d := range dialects {
			prepare := func(r *rig, _ table, _ int) (*exec.Cmd, error) {
				s, file := d.scripts(r.scale)[i], r.path("script")
				setUp, err := d.command(r, file)
				if err := errors.Join(err, os.Mkdir(r.out(), 0o755), os.WriteFile(file, []byte(s.setUp), 0o644)); err != nil {
					return nil, err
				}
				if err := errors.Join(tool.Run(setUp), os.WriteFile(file, []byte(s.timed), 0o644)); err != nil {
					return nil, err
				}
				return d.command(r, file)
			}
			cases = append(cases, benchCase{scripts, named.name + d.suffix, prepare, answerTo(named.name)})
		}
	}
	return cases
}
