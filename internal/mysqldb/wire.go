package mysqldb

import (
	"bytes"
	"context"
	"database/sql/driver"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"reflect"
	"slices"
	"time"

	"github.com/go-sql-driver/mysql"
)

const (
	headerSize = 4
	// maxPayload is the length of a packet that the next one continues.
	maxPayload = 1<<24 - 1
	bufferSize = 512 << 10

	capabilityDeprecateEOF  = 1 << 24
	capabilityCacheMetadata = 1 << 4 // among MariaDB's extended capabilities
)

var errMalformed = errors.New("the server sent a malformed packet")

// wire speaks the client protocol on the driver's connection, between the driver's own statements.
type wire struct {
	conn          net.Conn
	timeout       time.Duration
	deprecateEOF  bool
	cacheMetadata bool

	buf          []byte
	start, end   int   // the unread bytes of buf
	sequence     uint8 // of the next packet
	busy         bool  // the server has more to send, so the driver cannot have the connection back
	firstOfReply uint8
	widened      bool
}

// borrow finds the connection after TLS, and what was negotiated on it, in the driver's private
// fields. go.mod pins the version that has them.
func borrow(driverConn any) (*wire, error) {
	fields := reflect.ValueOf(driverConn).Elem()
	conn, flags, extended := fields.FieldByName("netConn"), fields.FieldByName("capabilities"), fields.FieldByName("extCapabilities")
	if !conn.IsValid() || conn.Type() != reflect.TypeFor[net.Conn]() || !flags.CanUint() || !extended.CanUint() {
		return nil, errors.New("this binary was built with a version of the MySQL driver that it does not support")
	}
	return &wire{
		conn:          *(*net.Conn)(conn.Addr().UnsafePointer()),
		deprecateEOF:  flags.Uint()&capabilityDeprecateEOF != 0,
		cacheMetadata: extended.Uint()&capabilityCacheMetadata != 0,
	}, nil
}

// onWire lends the connection to use. If that leaves a reply unread, the connection is closed.
func (c *Conn) onWire(ctx context.Context, use func(*wire) error) error {
	var result error
	err := c.SQL.Raw(func(driverConn any) (err error) {
		if c.wire == nil {
			if c.wire, err = borrow(driverConn); err != nil {
				return err
			}
			c.wire.timeout = c.config.SocketTimeout
		}
		w := c.wire
		// Closing a TLS connection may block to say goodbye, so close the socket under it.
		socket := w.conn
		if t, ok := socket.(interface{ NetConn() net.Conn }); ok {
			socket = t.NetConn()
		}
		stop := context.AfterFunc(ctx, func() { _ = socket.Close() })
		result = use(w)
		if !stop() {
			result, w.busy = context.Cause(ctx), true
		}
		if w.busy {
			_ = socket.Close()
			return driver.ErrBadConn
		}
		return nil
	})
	if result != nil {
		return result
	}
	return err
}

// appendCommand adds the packets of a command, whose payload is the parts together.
func appendCommand(dst []byte, parts ...[]byte) []byte {
	header, sequence := len(dst), uint32(0)
	dst = append(dst, 0, 0, 0, 0)
	for _, part := range parts {
		for room := header + headerSize + maxPayload - len(dst); len(part) >= room; room = maxPayload {
			dst, part = append(dst, part[:room]...), part[room:]
			binary.LittleEndian.PutUint32(dst[header:], maxPayload|sequence<<24)
			header, sequence, dst = len(dst), sequence+1, append(dst, 0, 0, 0, 0)
		}
		dst = append(dst, part...)
	}
	binary.LittleEndian.PutUint32(dst[header:], uint32(len(dst)-header-headerSize)|sequence<<24)
	return dst
}

// send sends one command, whose reply can then be read.
func (w *wire) send(command []byte) error { return w.sendAhead(appendCommand(nil, command)) }

// sendAhead sends whole commands. Call expectReply before reading each reply after the first.
func (w *wire) sendAhead(commands []byte) error {
	// Only a lone command takes several packets, and its reply counts on from them.
	w.firstOfReply = uint8(1 + len(commands)/(headerSize+maxPayload))
	if w.expectReply(); w.timeout > 0 {
		_ = w.conn.SetWriteDeadline(time.Now().Add(w.timeout)) // the write reports a broken connection
	}
	if _, err := w.conn.Write(commands); err != nil {
		return fmt.Errorf("%w: %w", ErrLost, err)
	}
	return nil
}

func (w *wire) expectReply() { w.busy, w.sequence = true, w.firstOfReply }

// next returns the next payload, which is never empty and lasts until the next call.
func (w *wire) next() ([]byte, error) {
	if unread := w.buf[w.start:w.end]; len(unread) > headerSize {
		header := binary.LittleEndian.Uint32(unread)
		if n := int(header & maxPayload); n > 0 && n <= len(unread)-headerSize && uint8(header>>24) == w.sequence {
			w.start += headerSize + n
			w.sequence++
			return unread[headerSize : headerSize+n], nil
		}
	}
	return w.nextFromSocket()
}

func (w *wire) nextFromSocket() ([]byte, error) {
	var joined []byte
	for {
		if err := w.need(headerSize); err != nil {
			return nil, err
		}
		header := binary.LittleEndian.Uint32(w.buf[w.start:])
		n, inOrder := int(header&maxPayload), uint8(header>>24) == w.sequence
		w.start += headerSize
		w.sequence++
		if !inOrder { // a server that is closing the session says why out of turn
			return nil, ErrLost
		}
		if joined == nil && n <= len(w.buf) {
			if n == 0 {
				return nil, errMalformed
			}
			if err := w.need(n); err != nil {
				return nil, err
			}
			w.start += n
			return w.buf[w.start-n : w.start], nil
		}
		at := len(joined)
		joined = slices.Grow(joined, n)[:at+n]
		buffered := copy(joined[at:], w.buf[w.start:w.end])
		w.start += buffered
		if _, err := w.read(joined[at+buffered:], n-buffered); err != nil {
			return nil, err
		}
		if n < maxPayload {
			return joined, nil
		}
	}
}

// need buffers at least n unread bytes.
func (w *wire) need(n int) error {
	if w.end-w.start >= n {
		return nil
	}
	if w.buf == nil {
		w.buf = make([]byte, bufferSize)
	}
	w.start, w.end = 0, copy(w.buf, w.buf[w.start:w.end])
	got, err := w.read(w.buf[w.end:], n-w.end)
	w.end += got
	return err
}

func (w *wire) read(into []byte, atLeast int) (int, error) {
	if w.timeout > 0 {
		_ = w.conn.SetReadDeadline(time.Now().Add(w.timeout)) // the read reports a broken connection
	}
	n, err := io.ReadAtLeast(w.conn, into, atLeast)
	switch {
	case err == nil:
		return n, nil
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return n, ErrLost // never io.EOF, which would read as the end of the rows
	}
	return n, fmt.Errorf("%w: %w", ErrLost, err)
}

// reply is next for a place where the server may send an error instead.
func (w *wire) reply() ([]byte, error) {
	p, err := w.next()
	if err == nil && p[0] == 0xff {
		return nil, w.serverError(p)
	}
	return p, err
}

// serverError decodes an error packet, which ends the reply.
func (w *wire) serverError(p []byte) error {
	if len(p) < 3 {
		return errMalformed
	}
	w.busy = false
	e := &mysql.MySQLError{Number: binary.LittleEndian.Uint16(p[1:])}
	message := p[3:]
	if len(message) >= 6 && bytes.HasPrefix(message, []byte("#")) {
		copy(e.SQLState[:], message[1:6])
		message = message[6:]
	}
	e.Message = string(message)
	return e
}

// lengthEncoded splits a length-encoded integer off p.
func lengthEncoded(p []byte) (n uint64, rest []byte, ok bool) {
	switch {
	case len(p) >= 1 && p[0] < 0xfb:
		return uint64(p[0]), p[1:], true
	case len(p) >= 3 && p[0] == 0xfc:
		return uint64(binary.LittleEndian.Uint16(p[1:])), p[3:], true
	case len(p) >= 4 && p[0] == 0xfd:
		return uint64(binary.LittleEndian.Uint32(p) >> 8), p[4:], true
	case len(p) >= 9 && p[0] == 0xfe:
		return binary.LittleEndian.Uint64(p[1:]), p[9:], true
	}
	return 0, nil, false
}

// lengthPrefixed splits a length-encoded string off p.
func lengthPrefixed(p []byte) (s, rest []byte, ok bool) {
	n, p, ok := lengthEncoded(p)
	if !ok || n > uint64(len(p)) {
		return nil, nil, false
	}
	return p[:n], p[n:], true
}
