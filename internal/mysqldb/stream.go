package mysqldb

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"strings"
)

const (
	commandQuery   = 0x03
	commandPrepare = 0x16
	commandExecute = 0x17
	commandClose   = 0x19
)

// Rows is a result on the binary protocol, which costs the server less than text and keeps FLOAT exact.
type Rows struct {
	Fields []Field
	// Bytes counts the rows' bytes so far.
	Bytes int64
	wire  *wire
}

// Describe returns the columns of a query without running it. The server checks the grants too.
func (c *Conn) Describe(ctx context.Context, query string) (fields []Field, err error) {
	err = c.onWire(ctx, func(w *wire) error {
		id, prepared, err := w.prepareQuery(query)
		if fields = prepared; err != nil {
			return err
		}
		return w.closeStatement(id)
	})
	return fields, err
}

// Stream runs a query and calls read with its rows. Unless read takes them all, or meets an
// error from the server, the connection is closed.
func (c *Conn) Stream(ctx context.Context, query string, read func(*Rows) error) error {
	return c.onWire(ctx, func(w *wire) error {
		if err := w.widenSendBuffer(c.MaxPacket); err != nil {
			return err
		}
		id, fields, err := w.prepareQuery(query)
		if err != nil {
			return err
		}
		if fields, err = w.execute(id, fields); err == nil {
			err = read(&Rows{Fields: fields, wire: w})
		}
		if w.busy {
			return err
		}
		if closeErr := w.closeStatement(id); err == nil {
			return closeErr
		}
		return err
	})
}

// Next returns the next row's packet, which lasts until the next call, or io.EOF.
func (r *Rows) Next() ([]byte, error) {
	if !r.wire.busy {
		return nil, io.EOF
	}
	p, err := r.wire.next()
	switch {
	case err != nil:
		return nil, err
	case p[0] == 0x00:
		r.Bytes += int64(len(p))
		return p, nil
	case p[0] == 0xfe:
		r.wire.busy = false
		return nil, io.EOF
	case p[0] == 0xff:
		return nil, r.wire.serverError(p)
	}
	return nil, errMalformed
}

// sendBuffer is the size in which we would have the server send rows.
const sendBuffer = 256 << 10

// widenSendBuffer sends one long statement. The server grows the session's network buffer to hold
// it and then fills that buffer with rows, so both sides make far fewer system calls than at 16 KB.
func (w *wire) widenSendBuffer(maxPacket int) error {
	if w.widened || maxPacket < 2*sendBuffer {
		return nil
	}
	w.widened = true
	// The server trims trailing blanks before it logs or parses a statement.
	if err := w.send(textCommand(commandQuery, "DO 0"+strings.Repeat(" ", sendBuffer))); err != nil {
		return err
	}
	_, err := w.reply()
	w.busy = w.busy && err != nil
	return err
}

// statement is what the server says of one that it has prepared.
type statement struct {
	id         uint32
	parameters int
	fields     []Field
}

func (w *wire) prepare(text string) (s statement, err error) {
	if err := w.send(textCommand(commandPrepare, text)); err != nil {
		return s, err
	}
	return w.prepared()
}

// prepared reads the reply to a prepare.
func (w *wire) prepared() (s statement, err error) {
	p, err := w.reply()
	if err != nil {
		return s, err
	}
	if len(p) < 9 || p[0] != 0x00 {
		return s, errMalformed
	}
	s.id, s.parameters = binary.LittleEndian.Uint32(p[1:]), int(binary.LittleEndian.Uint16(p[7:]))
	columns := int(binary.LittleEndian.Uint16(p[5:]))
	if s.parameters > 0 {
		_, err = w.fields(s.parameters)
	}
	if columns > 0 && err == nil {
		s.fields, err = w.fields(columns)
	}
	w.busy = w.busy && err != nil
	return s, err
}

func (w *wire) prepareQuery(query string) (id uint32, fields []Field, err error) {
	s, err := w.prepare(query)
	switch {
	case err != nil:
	case s.parameters > 0:
		err = errors.New("the SQL holds a ? that nothing fills")
	case len(s.fields) == 0:
		err = errors.New("the statement returns no rows; it must be a SELECT")
	}
	return s.id, s.fields, err
}

func executeCommand(id uint32) []byte {
	const noCursor, iterations = 0, 1
	return binary.LittleEndian.AppendUint32(append(binary.LittleEndian.AppendUint32([]byte{commandExecute}, id), noCursor), iterations)
}

// execute returns the result's columns, which may differ from the prepared ones.
func (w *wire) execute(id uint32, prepared []Field) ([]Field, error) {
	if err := w.send(executeCommand(id)); err != nil {
		return nil, err
	}
	return w.resultFields(prepared)
}

// resultFields reads the reply to an execute, up to its rows.
func (w *wire) resultFields(prepared []Field) ([]Field, error) {
	p, err := w.reply()
	if err != nil {
		return nil, err
	}
	return w.announcedFields(p, prepared)
}

// announcedFields reads the columns of the result whose first packet is p.
func (w *wire) announcedFields(p []byte, prepared []Field) ([]Field, error) {
	columns, rest, ok := lengthEncoded(p)
	if !ok || columns == 0 || columns > 0xffff {
		return nil, errMalformed
	}
	if w.cacheMetadata && len(rest) > 0 && rest[0] == 0 {
		_, err := w.fields(0)
		return prepared, err
	}
	return w.fields(int(columns))
}

func closeCommand(id uint32) []byte {
	return binary.LittleEndian.AppendUint32([]byte{commandClose}, id)
}

func (w *wire) closeStatement(id uint32) error {
	err := w.send(closeCommand(id))
	w.busy = err != nil // there is no reply
	return err
}

// fields reads n column definitions and what ends them.
func (w *wire) fields(n int) ([]Field, error) {
	fields := make([]Field, n)
	for i := range fields {
		p, err := w.reply()
		if err != nil {
			return nil, err
		}
		if fields[i], err = parseField(p); err != nil {
			return nil, err
		}
	}
	if !w.deprecateEOF {
		if _, err := w.reply(); err != nil {
			return nil, err
		}
	}
	return fields, nil
}
