package remote

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// grace is how long a request may take after an interrupt.
	grace = time.Second
	// slowCopy is the speed, in bytes a second, at which a request that carries data earns more time than that.
	slowCopy = 20 << 20
	// stallTime is how long a connection may carry nothing before it counts as broken, as in Hadoop's S3A.
	stallTime = 200 * time.Second
	dialTime  = 10 * time.Second
)

// patience decides how long the stores are waited for. Cleaning up and completing a commit both
// outlive an interrupt, so requests go on after one. But once any takes longer than grace, the
// stores are given up: every request fails at once, and the next command finds what a kill would leave.
type patience struct{ atomic.Pointer[term] }

// term is the time for which one context is heeded.
type term struct {
	interrupt context.Context
	life      context.Context
	giveUp    context.CancelCauseFunc
}

func newPatience() *patience {
	p := &patience{}
	p.heed(context.Background())
	return p
}

func (p *patience) heed(interrupt context.Context) {
	next := &term{interrupt: interrupt}
	if last := p.Load(); last != nil && last.life.Err() == nil {
		next.life, next.giveUp = last.life, last.giveUp
	} else {
		next.life, next.giveUp = context.WithCancelCause(context.Background())
	}
	p.Store(next)
}

// request runs a request, with its retries, that writes or copies size bytes.
func (p *patience) request(size int64, do func(context.Context) error) error {
	t, done := p.Load(), make(chan struct{})
	defer close(done)
	defer context.AfterFunc(t.interrupt, func() {
		select {
		case <-done:
		case <-time.After(grace + time.Duration(size/slowCopy)*time.Second):
			t.giveUp(fmt.Errorf("the store was not waited for: %w", t.interrupt.Err()))
		}
	})()
	err := t.life.Err()
	if err == nil {
		err = do(t.life)
	}
	if err != nil && t.life.Err() != nil {
		return context.Cause(t.life)
	}
	return err
}

// transfer makes a request of one call of Read or Write.
func (p *patience) transfer(do func([]byte) (int, error), data []byte) (n int, err error) {
	err = p.request(0, func(context.Context) (err error) {
		n, err = do(data)
		return err
	})
	return n, err
}

// patientReader is the body of a reply.
type patientReader struct {
	io.ReadCloser
	patience *patience
}

func (r patientReader) Read(p []byte) (int, error) { return r.patience.transfer(r.ReadCloser.Read, p) }

// pause waits before a retry, unless ctx ends first.
func pause(ctx context.Context, wait time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(wait):
		return nil
	}
}

// dial returns a connection that breaks when it stalls or the stores are given up.
func (p *patience) dial(_ context.Context, network, address string) (net.Conn, error) {
	life := p.Load().life
	c, err := (&net.Dialer{Timeout: dialTime}).DialContext(life, network, address)
	if err != nil {
		return nil, err
	}
	return &conn{c, context.AfterFunc(life, func() { _ = c.Close() })}, nil
}

// tune makes a transport fit for a store.
func (p *patience) tune(t *http.Transport) {
	t.DialContext, t.MaxIdleConnsPerHost = p.dial, 32
	t.DisableCompression = true // a file is read as it is stored
}

func (p *patience) httpClient() *http.Client {
	t := http.DefaultTransport.(*http.Transport).Clone()
	p.tune(t)
	return &http.Client{Transport: t}
}

type conn struct {
	net.Conn
	release func() bool
}

func (c *conn) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(stallTime))
	return c.Conn.Read(p)
}

func (c *conn) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(stallTime))
	return c.Conn.Write(p)
}

var writeBuffers = sync.Pool{New: func() any { return new([512 << 10]byte) }}

// ReadFrom sends the body of a request in larger writes than net/http's, each of which wakes the receiver.
func (c *conn) ReadFrom(r io.Reader) (int64, error) {
	buffer := writeBuffers.Get().(*[512 << 10]byte)
	defer writeBuffers.Put(buffer)
	return io.CopyBuffer(struct{ io.Writer }{c}, r, buffer[:])
}

func (c *conn) Close() error {
	c.release()
	return c.Conn.Close()
}
