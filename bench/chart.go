package main

import (
	"fmt"
	"os"
	"strings"
)

// chartBars are the cases of order_lines that the README's chart shows, from the top.
var chartBars = []struct{ name, label, colour string }{
	{"floor", "Floor: read and discard", "#9aa4b2"},
	{"parquet", "sqimport, Parquet", "#1f6feb"},
	{"text", "sqimport, text", "#1f6feb"},
	{"mydumper", "mydumper, SQL text", "#9aa4b2"},
	{"connectorx-parquet", "ConnectorX, Parquet", "#9aa4b2"},
}

// drawChart writes the headline as SVG, if all of its cases were timed.
func drawChart(path string, results results, rows int64) error {
	const left, width, top, step = 190, 400, 44, 30
	longest := 0.0
	for _, bar := range chartBars {
		r, timed := results[orderLines.name+"/"+bar.name]
		if !timed {
			return nil
		}
		longest = max(longest, r.wall)
	}
	var b strings.Builder
	fmt.Fprintf(&b, `<svg xmlns="http://www.w3.org/2000/svg" width="660" height="%d" font-family="sans-serif" font-size="14">`+"\n", top+step*len(chartBars)+6)
	fmt.Fprintf(&b, `<rect width="100%%" height="100%%" fill="#fff"/><text x="12" y="24" font-weight="bold">Seconds to import %g million rows of 17 columns</text>`+"\n", float64(rows)/1e6)
	for i, bar := range chartBars {
		wall := results[orderLines.name+"/"+bar.name].wall
		y, length := top+step*i, int(wall/longest*width)
		fmt.Fprintf(&b, `<text x="%d" y="%d" text-anchor="end">%s</text><rect x="%d" y="%d" width="%d" height="20" fill="%s"/><text x="%d" y="%[2]d">%.2[9]f</text>`+"\n",
			left-10, y+15, bar.label, left, y, length, bar.colour, left+length+8, wall)
	}
	return os.WriteFile(path, []byte(b.String()+"</svg>\n"), 0o666)
}
