package hql

import (
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"
)

// progress tells the user that a long statement is still running: on a terminal in a line that is redrawn, and elsewhere now and then.
type progress struct {
	out      io.Writer
	terminal bool
	// read and produced count the rows of the running statement.
	read, produced atomic.Int64

	mu      sync.Mutex
	drawn   bool
	printed bool // the statement has printed, and its output is not to be broken up
}

// watch reports on a statement until stop is called.
func (p *progress) watch(place string) (stop func()) {
	first, every := time.Minute, time.Minute
	if p.terminal {
		first, every = time.Second, 200*time.Millisecond
	}
	p.read.Store(0)
	p.produced.Store(0)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.printed = false
	start, stopped := time.Now(), false
	var timer *time.Timer
	timer = time.AfterFunc(first, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if stopped {
			return
		}
		status := fmt.Sprintf("%s: running for %v", place, time.Since(start).Truncate(time.Second))
		if n := p.read.Load(); n > 0 {
			status += ", " + humanize.Comma(n) + " rows read"
		}
		if n := p.produced.Load(); n > 0 {
			status += ", " + humanize.Comma(n) + " rows out"
		}
		if timer.Reset(every); !p.terminal {
			_, _ = fmt.Fprintln(p.out, status) // lost progress harms no result
		} else if !p.printed {
			_, _ = fmt.Fprint(p.out, "\r", status, "\x1b[K")
			p.drawn = true
		}
	})
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		stopped = true
		timer.Stop()
		p.erase()
	}
}

func (p *progress) erase() {
	if p.drawn {
		_, _ = fmt.Fprint(p.out, "\r\x1b[K")
		p.drawn = false
	}
}

// beside is a writer that may share its screen with the progress line.
type beside struct {
	progress *progress
	io.Writer
}

func (b beside) Write(text []byte) (int, error) {
	b.progress.mu.Lock()
	defer b.progress.mu.Unlock()
	b.progress.erase()
	b.progress.printed = true
	return b.Writer.Write(text)
}
