package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"

	"github.com/sqimport/sqimport/importer"
)

// gauge is one thing whose progress is shown.
type gauge struct {
	name string
	unit string // such as "rows"
	// read returns the amount so far, the amount expected (0 if unknown), and whether it is done.
	read func() (done, expected int64, finished bool)
}

const (
	// barDelay spares a quick run the flicker.
	barDelay    = 200 * time.Millisecond
	logInterval = 30 * time.Second
)

// progress shows gauges: as bars on a terminal, and the first of them as an occasional line in a log.
type progress struct {
	*console
	verbose bool

	mu    sync.Mutex
	bars  *mpb.Progress // nil unless bars are on show
	quit  chan struct{}
	shown sync.WaitGroup
}

func (c *console) newProgress(verbose bool) *progress {
	return &progress{console: c, verbose: verbose, quit: make(chan struct{})}
}

// Note prints a line, above the bars if there are any.
func (p *progress) Note(line string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.bars == nil {
		p.say("%s", line)
	} else {
		_, _ = fmt.Fprintln(p.bars, line)
	}
}

// Detail is Note under --verbose.
func (p *progress) Detail(line string) {
	if p.verbose {
		p.Note(line)
	}
}

// terminal returns the stream's file if that is a terminal that can be drawn on.
func terminal(stream any) *os.File {
	if f, ok := stream.(*os.File); ok && term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb" {
		return f
	}
	return nil
}

// show displays the gauges until stop.
func (p *progress) show(gauges ...gauge) {
	start := time.Now()
	if terminal(p.stderr) != nil {
		p.shown.Go(func() { p.drawBars(gauges, start) })
		return
	}
	p.shown.Go(func() {
		for p.wait(logInterval) {
			p.Note(gauges[0].name + ": " + gauges[0].status(time.Since(start)))
		}
	})
}

func (p *progress) stop() {
	close(p.quit)
	p.shown.Wait()
}

// wait reports whether the gauges are still on show after d.
func (p *progress) wait(d time.Duration) bool {
	select {
	case <-p.quit:
		return false
	case <-time.After(d):
		return true
	}
}

func (p *progress) drawBars(gauges []gauge, start time.Time) {
	if !p.wait(barDelay) {
		return
	}
	const steps = 1000
	p.mu.Lock()
	p.bars = mpb.New(mpb.WithOutput(p.stderr), mpb.WithWidth(30))
	bars := make([]*mpb.Bar, len(gauges))
	for i, g := range gauges {
		began, ended := start, time.Time{}
		status := func(decor.Statistics) string {
			if done, _, finished := g.read(); done == 0 {
				began = time.Now().Add(-barDelay)
			} else if !finished || ended.IsZero() {
				ended = time.Now()
			}
			return " " + g.status(ended.Sub(began))
		}
		// One step short of its total, a bar never completes by itself: a table may be read again.
		bars[i] = p.bars.AddBar(steps+1, mpb.PrependDecorators(decor.Name(g.name, decor.WCSyncSpaceR)), mpb.AppendDecorators(decor.Any(status)))
	}
	p.mu.Unlock()
	for again := true; again; again = p.wait(100 * time.Millisecond) {
		for i, g := range gauges {
			if done, expected, finished := g.read(); finished {
				bars[i].SetCurrent(steps)
			} else if expected > 0 {
				bars[i].SetCurrent(min(steps-1, done*steps/expected))
			}
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, bar := range bars {
		bar.Abort(true)
	}
	p.bars.Wait()
	p.bars = nil
}

// status gives the amount, the rate and the time left.
func (g gauge) status(elapsed time.Duration) string {
	done, expected, finished := g.read()
	if done == 0 || elapsed <= 0 {
		return "0 " + g.unit
	}
	rate := float64(done) / elapsed.Seconds()
	s := fmt.Sprintf("%s %s, %s/s", humanize.Comma(done), g.unit, humanize.Comma(int64(rate)))
	if !finished && expected > done {
		s += fmt.Sprintf(", %v left", time.Duration(float64(expected-done)/rate+1)*time.Second)
	}
	return s
}

// maxBars is how many of the largest tables get their own bar.
const maxBars = 8

// Reading implements importer.Observer.
func (p *progress) Reading(tables []*importer.Progress, readers int) {
	p.Note(fmt.Sprintf("Reading %s on %s.", plural(len(tables), "table"), plural(readers, "connection")))
	sum := func(name string, tables ...*importer.Progress) gauge {
		return gauge{name: name, unit: "rows", read: func() (done, expected int64, finished bool) {
			finished = true
			for _, t := range tables {
				rows := t.Rows.Load()
				if done, expected = done+rows, expected+rows; !t.Done.Load() {
					expected, finished = expected+max(0, t.Expected-rows), false
				}
			}
			return done, expected, finished
		}}
	}
	var gauges []gauge
	if len(tables) != 1 {
		gauges = append(gauges, sum("all tables", tables...))
	}
	largest := slices.SortedStableFunc(slices.Values(tables), func(a, b *importer.Progress) int { return cmp.Compare(b.Expected, a.Expected) })
	for _, t := range largest[:min(len(largest), maxBars)] {
		gauges = append(gauges, sum(printable(t.Name), t))
	}
	p.show(gauges...)
}
