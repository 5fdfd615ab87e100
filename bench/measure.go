package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// figures are the measures of one run, or their medians. Times are in seconds and sizes in MB.
type figures struct {
	readers                          int
	wall, client, server, peak, size float64
}

// result is a case's medians at its best count of readers.
type result struct {
	figures
	highestPeak float64 // at any count of readers
}

type results map[string]result // by case id

// measureInTurn runs all the cases once before it runs any again, so that drift falls on all alike.
// A case that fails is reported and left out.
func (r *rig) measureInTurn(ctx context.Context, cases []benchCase, into results) error {
	samples := make([]map[int][]figures, len(cases))
	failures := make([]error, len(cases))
	for run := range r.runs {
		for round, readers := range r.readers {
			for i, c := range cases {
				if failures[i] != nil || c.table.key == nil && round > 0 || c.table.name == sparkQueries.name && run > 0 {
					continue
				}
				f, err := r.measure(c, readers)
				if ctx.Err() != nil {
					return ctx.Err()
				}
				if err != nil {
					failures[i] = fmt.Errorf("%s: %w", c.id(), err)
					fmt.Fprintf(os.Stderr, "%-32s failed\n", c.id())
					continue
				}
				fmt.Fprintf(os.Stderr, "%-32s -m %d %6.2f s wall %6.2f s CPU\n", c.id(), f.readers, f.wall, f.client)
				if samples[i] == nil {
					samples[i] = map[int][]figures{}
				}
				samples[i][readers] = append(samples[i][readers], f)
			}
		}
	}
	for i, c := range cases {
		if failures[i] == nil {
			into[c.id()] = best(samples[i])
		}
	}
	return errors.Join(failures...)
}

func (r *rig) measure(c benchCase, readers int) (f figures, err error) {
	if c.table.key == nil {
		readers = 1
	}
	defer func() { err = errors.Join(err, os.RemoveAll(r.out())) }()
	r.aside = 0
	cmd, err := c.prepare(r, c.table, readers)
	if err != nil {
		return f, err
	}
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	syscall.Sync()

	before, err := cpuSeconds(r.server.PID())
	if err != nil {
		return f, err
	}
	asideBefore, _ := cpuSeconds(r.aside) // 0 if there is no such process
	start := time.Now()
	if err := cmd.Run(); err != nil {
		return f, fmt.Errorf("%w: %s", err, strings.TrimSpace(stderr.String()))
	}
	wall := time.Since(start)
	asideAfter, _ := cpuSeconds(r.aside)
	wall -= time.Duration((asideAfter - asideBefore) / float64(runtime.NumCPU()) * float64(time.Second))
	after, err := cpuSeconds(r.server.PID())
	if err != nil {
		return f, err
	}

	rows, err := c.count(r, stdout.String())
	if err == nil && rows != r.rows[c.table.name] {
		err = fmt.Errorf("the result has %d rows instead of %d", rows, r.rows[c.table.name])
	}
	state := cmd.ProcessState
	return figures{
		readers: readers, wall: wall.Seconds(), client: (state.UserTime() + state.SystemTime()).Seconds(), server: after - before,
		peak: float64(state.SysUsage().(*syscall.Rusage).Maxrss) / 1024, size: megabytes(r.out()),
	}, err
}

// cpuSeconds returns a process's user and system time, which Linux counts in hundredths of a second.
func cpuSeconds(pid int) (float64, error) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return 0, err
	}
	_, afterName, _ := strings.Cut(string(stat), ") ")
	fields := strings.Fields(afterName)
	user, userErr := strconv.ParseFloat(fields[11], 64)
	system, systemErr := strconv.ParseFloat(fields[12], 64)
	return (user + system) / 100, errors.Join(userErr, systemErr)
}

// megabytes returns the size of the files under dir, which need not exist.
func megabytes(dir string) float64 {
	var size int64
	_ = filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().IsRegular() {
			size += info.Size()
		}
		return err
	})
	return float64(size) / (1 << 20)
}

func best(byReaders map[int][]figures) result {
	var chosen result
	for _, runs := range byReaders {
		m := figures{runs[0].readers, median(runs, wall), median(runs, client), median(runs, server), median(runs, peak), median(runs, size)}
		if chosen.readers == 0 || m.wall < chosen.wall {
			chosen.figures = m
		}
		chosen.highestPeak = max(chosen.highestPeak, m.peak)
	}
	return chosen
}

func median(runs []figures, of func(figures) float64) float64 {
	values := make([]float64, len(runs))
	for i, f := range runs {
		values[i] = of(f)
	}
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

func wall(f figures) float64   { return f.wall }
func client(f figures) float64 { return f.client }
func server(f figures) float64 { return f.server }
func peak(f figures) float64   { return f.peak }
func size(f figures) float64   { return f.size }
