package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// target compares one measure of two cases on a table.
type target struct {
	table       table
	what        string
	measure     func(figures) float64
	over, under string // the ratio is over / under; a case of another table goes by its id
	atLeast     bool
	limit       float64
}

func allTargets() []target {
	var targets []target
	for _, t := range []table{orderLines, follows, articles} {
		speed, cpu, text := 1.5, 1.0/2, 1.0
		if t.name == orderLines.name {
			speed, cpu, text = 1.8, 1.0/3, 1.25
		}
		targets = append(targets,
			target{t, "wall", wall, "connectorx-parquet", "parquet", true, speed},
			target{t, "client CPU", client, "parquet", "connectorx-parquet", false, cpu},
			target{t, "size", size, "parquet", "connectorx-parquet", false, 1.1},
			target{t, "wall", wall, "mydumper", "text", true, text},
			target{t, "wall", wall, "parquet-tls", "parquet", false, 1.15},
		)
	}
	targets = append(targets,
		target{orderLines, "wall", wall, "parquet", "floor", false, 1.4},
		target{orderLines, "wall", wall, "text", "floor", false, 1.4},
		target{orderLines, "wall", wall, "parquet", "floor-plain", false, 1.4},
		target{orderLines, "wall", wall, "text", "floor-plain", false, 1.4},
		target{orderLines, "wall", wall, "avro", "text", false, 2},
		target{orderLines, "wall", wall, "text-snappy", "text", false, 2},
		target{orderLines, "wall", wall, "text-query", "text", false, 2},
		target{orderLines, "wall", wall, "text-merge", "text", false, 2},
		target{orderLines, "wall", wall, "parquet-merge", "parquet", false, 2},
		target{orderLines, "wall", wall, "parquet-s3", "parquet", false, 1.25},
		target{orderLines, "wall", wall, "text-s3", "text", false, 1.25},
		target{loaded, "wall", wall, "load-csv", "load-data", false, 1.1},
		target{loaded, "wall", wall, "load-csv-insert", "load-data", false, 2},
	)
	return append(targets, queryTargets()...)
}

func (t target) id(name string) string {
	if strings.Contains(name, "/") {
		return name
	}
	return t.table.name + "/" + name
}

// memoryLimits holds the peak in MB that each of our cases must stay under, by the start of its name.
var memoryLimits = map[string]float64{"parquet": 256, "text": 256, "avro": 256, "load-csv": 100}

func figuresTable(cases []benchCase, results results) string {
	text := "| Table | Case | Readers | Wall s | Client CPU s | Server CPU s | Peak MB | Output MB |\n" +
		"| --- | --- | ---: | ---: | ---: | ---: | ---: | ---: |\n"
	for _, t := range tables {
		for _, c := range cases {
			if f, ok := results[c.id()]; ok && c.table.name == t.name {
				text += fmt.Sprintf("| %s | %s | %d | %.2f | %.2f | %.2f | %.0f | %.1f |\n", t.name, c.name, f.readers, f.wall, f.client, f.server, f.peak, f.size)
			}
		}
	}
	return text
}

// growthTable compares each case with itself on a tenth of the input. The time may grow twelve times.
func growthTable(cases []benchCase, tenth, full results) string {
	text := "| Case | Wall s, a tenth | Wall s | Growth | Peak MB, a tenth | Peak MB |\n| --- | ---: | ---: | ---: | ---: | ---: |\n"
	for _, c := range cases {
		small, haveSmall := tenth[c.id()]
		large, haveLarge := full[c.id()]
		if !haveSmall || !haveLarge {
			continue
		}
		growth := fmt.Sprintf("%.1f", large.wall/small.wall)
		if large.wall > 12*small.wall {
			growth = "**" + growth + "**"
		}
		text += fmt.Sprintf("| %s | %.2f | %.2f | %s | %.0f | %.0f |\n", c.id(), small.wall, large.wall, growth, small.highestPeak, large.highestPeak)
	}
	return text
}

// targetsTable leaves out the targets whose cases were not timed.
func targetsTable(results results) string {
	text := "| Table | Measure | Measured | Target | Result |\n| --- | --- | ---: | --- | --- |\n"
	row := func(table, measure string, got float64, target string, met bool) {
		verdict := "met"
		if !met {
			verdict = "**not met**"
		}
		text += fmt.Sprintf("| %s | %s | %.2f | %s | %s |\n", table, measure, got, target, verdict)
	}
	for _, t := range allTargets() {
		over, haveOver := results[t.id(t.over)]
		under, haveUnder := results[t.id(t.under)]
		if !haveOver || !haveUnder {
			continue
		}
		ratio := t.measure(over.figures) / t.measure(under.figures)
		bound, met := "at most", ratio <= t.limit
		if t.atLeast {
			bound, met = "at least", ratio >= t.limit
		}
		row(t.table.name, fmt.Sprintf("%s, %s / %s", t.what, t.over, t.under), ratio, fmt.Sprintf("%s %.3g", bound, t.limit), met)
	}
	for _, family := range slices.Sorted(maps.Keys(memoryLimits)) {
		worst, highest := "", 0.0
		for id, r := range results {
			if strings.Contains(id, "/"+family) && r.highestPeak > highest {
				worst, highest = id, r.highestPeak
			}
		}
		if table, name, ok := strings.Cut(worst, "/"); ok {
			limit := memoryLimits[family]
			row(table, "highest peak MB, "+name, highest, fmt.Sprintf("under %g", limit), highest < limit)
		}
	}
	return text
}
