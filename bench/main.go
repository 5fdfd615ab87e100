// Bench times sqimport beside the floor and its peers, and prints the figures and targets as Markdown.
// It needs Linux. docs/performance.md describes the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

type options struct {
	binary  string
	scale   float64
	runs    int
	readers []int
	cases   *regexp.Regexp
	serve   bool
	growth  bool
	chart   string
}

func main() {
	o := options{readers: []int{2, 4}, cases: regexp.MustCompile("")}
	flag.StringVar(&o.binary, "bin", "bin/sqimport", "the `binary` to time")
	flag.Float64Var(&o.scale, "scale", 1, "size of the tables: 1 is standard, 0.01 quick")
	flag.IntVar(&o.runs, "runs", 5, "runs of each case, of which the median counts")
	flag.Func("readers", "`counts` of readers to try, of which the best counts (default 2,4)", o.setReaders)
	flag.Func("cases", "time only the cases whose table/name matches this `regexp`", func(s string) (err error) {
		o.cases, err = regexp.Compile(s)
		return err
	})
	flag.BoolVar(&o.serve, "serve", false, "time nothing; keep the loaded server running until interrupted")
	flag.BoolVar(&o.growth, "growth", false, "time each case at a tenth of the scale too, and compare")
	flag.StringVar(&o.chart, "chart", "docs/speed.svg", "at scale 1, draw the headline's chart in this `file`")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, o)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (o *options) setReaders(list string) error {
	o.readers = nil
	for count := range strings.SplitSeq(list, ",") {
		n, err := strconv.Atoi(count)
		if err != nil || n < 1 {
			return fmt.Errorf("%q is not a number of readers", count)
		}
		o.readers = append(o.readers, n)
	}
	return nil
}

func run(ctx context.Context, o options) (err error) {
	cases := slices.DeleteFunc(allCases(), func(c benchCase) bool { return !o.cases.MatchString(c.id()) })
	functions := slices.DeleteFunc(functionCases(), func(c functionCase) bool { return o.serve || !o.cases.MatchString("functions/"+c.call) })
	if len(cases)+len(functions) == 0 || o.runs < 1 {
		return errors.New("nothing to time: check -cases and -runs")
	}
	if len(functions) > 0 { // last, so that this process is small while it starts others
		defer func() { err = errors.Join(err, benchFunctions(ctx, o, functions)) }()
	}
	if len(cases) == 0 {
		return nil
	}
	if o.serve {
		return serve(ctx, o)
	}
	full, err := timeCases(ctx, o, cases)
	if !o.growth || ctx.Err() != nil {
		return err
	}
	o.scale /= 10
	tenth, tenthErr := timeCases(ctx, o, cases)
	fmt.Print(growthTable(cases, tenth, full))
	return errors.Join(err, tenthErr)
}

func serve(ctx context.Context, o options) error {
	r, err := newRig(o)
	if err != nil {
		return err
	}
	fmt.Println(r.url(false))
	<-ctx.Done()
	return r.close()
}

// timeCases prints the figures of the cases at one scale, and returns them.
func timeCases(ctx context.Context, o options, cases []benchCase) (_ results, err error) {
	r, err := newRig(o)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, r.close()) }()
	if err := r.installTools(); err != nil {
		return nil, err
	}
	results := results{}
	var failures []error
	for _, t := range tables {
		group := slices.DeleteFunc(slices.Clone(cases), func(c benchCase) bool { return c.table.name != t.name })
		failures = append(failures, r.measureInTurn(ctx, group, results))
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
	fmt.Printf("Scale %g, median of %d runs, %s.\n\n", o.scale, o.runs, r.describe())
	fmt.Print(figuresTable(cases, results), "\n", targetsTable(results), "\n")
	if o.scale == 1 {
		failures = append(failures, drawChart(o.chart, results, r.rows[orderLines.name]))
	}
	return results, errors.Join(failures...)
}
