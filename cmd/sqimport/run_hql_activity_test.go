//go:build cgo

package main

import "testing"

// offline returns a site without a database.
func offline(t *testing.T) *site { return &site{t: t, dir: t.TempDir(), program: "sqimport"} }

func TestActivityInAPipeline(t *testing.T) {
	s := offline(t)
	s.write("etl/day.hql", "SELECT '${hiveconf:day}', '${hiveconf:path}';\nSELECT ${hiveconf:more}")
	s.write("pipeline.json", `{"name": "Nightly", "properties": {"parameters": {"day": {"type": "string", "defaultValue": "mon"}}, "activities": [
		{"name": "Copy", "type": "Copy", "typeProperties": {}},
		{"name": "Pick", "type": "Switch", "typeProperties": {"cases": [{"value": "a", "activities": [
			{"name": "Clock", "type": "HDInsightHive", "typeProperties": {"scriptPath": "etl/day.hql", "defines": {"day": "@utcnow()"}}}]}]}},
		{"name": "Sum", "type": "HDInsightHive", "typeProperties": {"scriptPath": "etl\\day.hql", "getDebugInfo": "Failure", "defines": {"more": 1,
			"day": {"value": "@pipeline().parameters.day", "type": "Expression"}, "path": "me@host/@{pipeline().parameters.day}"}}}]}}`)
	const run = "run-hql --warehouse-dir @wh --activity @pipeline.json "
	s.fails(`["Clock" "Sum"]; choose one with --activity-name`, run)
	s.fails("the define day is the Data Factory expression @utcnow()", run+"--activity-name Clock")
	if got := s.ok(run + "--activity-name Sum").stdout; got != "mon\tme@host/mon\n1\n" || len(s.list("logs/*")) > 0 {
		t.Errorf("printed %q, and logged %q", got, s.list("logs/*"))
	}
	if o := s.run(run + "--activity-name Sum --hivevar day=tue --hiveconf more=nope"); o.code != 1 || o.stdout != "tue\tme@host/tue\n" {
		t.Errorf("%+v", o)
	}
	wantIn(t, s.read("logs/"+s.list("logs/Sum-*.log")[0]), "runs on this machine", "day.hql:2 SELECT", "failed after", "nope")
}

func TestOutputFormats(t *testing.T) {
	s := offline(t)
	for format, want := range map[string]string{
		"tsv":  "1.5\ta,\"b\"\t\tNULL\t{1:\"x\"}\n",
		"csv":  "n,s,e,z,m\n" + `1.5,"a,""b""","",,"{1:""x""}"` + "\n",
		"json": `{"n":1.5,"s":"a,\"b\"","e":"","z":null,"m":{"1":"x"}}` + "\n",
		"table": `+-----+-------+---+------+---------+
| n   | s     | e | z    | m       |
+-----+-------+---+------+---------+
| 1.5 | a,"b" |   | NULL | {1:"x"} |
+-----+-------+---+------+---------+
`,
	} {
		if got := s.ok("run-hql --warehouse-dir @wh --output-format "+format+" -e", `SELECT 1.5 n, 'a,"b"' s, '' e, NULL z, map(1, 'x') m`).stdout; got != want {
			t.Errorf("%s:\n%swant\n%s", format, got, want)
		}
	}
}
