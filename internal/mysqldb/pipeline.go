package mysqldb

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/binary"
	"fmt"
	"net"
)

// A server answers commands in turn, so several can be sent before the first reply is read, and
// share a round trip. The protocol does not promise that, and proxies hang or hang up on it. So
// only a session that talks to the server itself does so.

// pipelineBytes is how much is sent ahead. The sockets must hold it, as nothing is read meanwhile.
const pipelineBytes = 16 << 10

// greetedConn notes the session number in the server's greeting. A proxy gives a number of its own there.
type greetedConn struct {
	*net.TCPConn
	session *uint32
}

// sessionKey is the context key of the place where a new connection notes its session number.
type sessionKey struct{}

func dialGreeted(ctx context.Context, network, addr string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, addr)
	if err != nil {
		return nil, err
	}
	session, _ := ctx.Value(sessionKey{}).(*uint32)
	return &greetedConn{conn.(*net.TCPConn), session}, nil
}

func (c *greetedConn) Read(p []byte) (int, error) {
	n, err := c.TCPConn.Read(p)
	if c.session != nil {
		if _, rest, _ := bytes.Cut(p[min(n, headerSize):n], []byte{0}); len(rest) >= 4 { // the number follows the version
			*c.session = binary.LittleEndian.Uint32(rest)
		}
		c.session = nil
	}
	return n, err
}

// sendable returns how many of the leading statements can be sent at once.
func (c *Conn) sendable(statements []string) int {
	if !c.Pipelines {
		return 0
	}
	size := 0
	for i, s := range statements {
		if size += headerSize + 1 + len(s); size > pipelineBytes {
			return i
		}
	}
	return len(statements)
}

// QueryAll runs statements with small results or none, in one round trip where it can. It returns
// the first error, by when the later statements may have run too. One that did not succeed has a nil result.
func (c *Conn) QueryAll(ctx context.Context, statements ...string) ([]*Result, error) {
	results := make([]*Result, len(statements))
	if len(statements) < 2 || c.sendable(statements) < len(statements) {
		for i, s := range statements {
			r, err := c.Query(ctx, s)
			if err != nil {
				return results, err
			}
			results[i] = r
		}
		return results, nil
	}
	return results, c.onWire(ctx, func(w *wire) (first error) {
		var commands []byte
		for _, s := range statements {
			commands = appendCommand(commands, textCommand(commandQuery, s))
		}
		if err := w.sendAhead(commands); err != nil {
			return err
		}
		for i := range results {
			var err error
			if results[i], err = w.textResult(); first == nil {
				first = err
			}
			if w.busy {
				break
			}
		}
		return first
	})
}

// StreamAll runs as many of the leading queries as it can in two round trips, each followed by the
// statement after, and calls read with the rows of each. It returns how many are done. With an
// error the connection is closed. Without one, Stream can run the rest, or say what is wrong with them.
func (c *Conn) StreamAll(ctx context.Context, queries []string, after string, read func(i int, rows *Rows) error) (done int, err error) {
	if queries = queries[:c.sendable(queries)]; len(queries) < 2 {
		return 0, nil
	}
	err = c.onWire(ctx, func(w *wire) error {
		if err := w.widenSendBuffer(c.MaxPacket); err != nil {
			return err
		}
		statements, err := w.prepareAll(queries)
		if err != nil {
			return err
		}
		var commands []byte
		for _, s := range statements {
			commands = appendCommand(commands, executeCommand(s.id))
			commands = appendCommand(commands, closeCommand(s.id))
			commands = appendCommand(commands, textCommand(commandQuery, after))
		}
		for err = w.sendAhead(commands); err == nil && done < len(statements); {
			w.expectReply()
			rows := &Rows{wire: w}
			if rows.Fields, err = w.resultFields(statements[done].fields); err == nil {
				err = read(done, rows)
			}
			if err == nil && w.busy {
				err = fmt.Errorf("rows of %s were left unread", queries[done])
			}
			if err == nil {
				_, err = w.textResult()
			}
			if err == nil {
				done++
			}
		}
		w.busy = err != nil
		return err
	})
	return done, err
}

// prepareAll returns the statements of the queries before the first that the server refuses.
func (w *wire) prepareAll(queries []string) (statements []statement, err error) {
	var commands, closing []byte
	for _, q := range queries {
		commands = appendCommand(commands, textCommand(commandPrepare, q))
	}
	if err := w.sendAhead(commands); err != nil {
		return nil, err
	}
	for i := range queries {
		w.expectReply()
		switch s, err := w.prepared(); {
		case w.busy:
			return nil, err
		case err != nil:
		case len(statements) == i:
			statements = append(statements, s)
		default:
			closing = appendCommand(closing, closeCommand(s.id))
		}
	}
	return statements, w.sendAhead(closing)
}

func textCommand(command byte, text string) []byte { return append([]byte{command}, text...) }

// textResult reads the reply to a query that was sent ahead.
func (w *wire) textResult() (*Result, error) {
	w.expectReply()
	p, err := w.reply()
	if err != nil {
		return nil, err
	}
	var r Result
	if p[0] == 0x00 {
		w.busy = false
		return &r, nil
	}
	fields, err := w.announcedFields(p, nil)
	if err != nil {
		return nil, err
	}
	for _, f := range fields {
		r.Names = append(r.Names, f.Name)
	}
	for {
		if p, err = w.reply(); err != nil {
			return nil, err
		}
		if p[0] == 0xfe && len(p) < maxPayload { // a longer packet is a row that begins with a huge value
			w.busy = false
			return &r, nil
		}
		row := make([]sql.NullString, len(fields))
		for i := range row {
			const null = 0xfb
			if text, rest, ok := lengthPrefixed(p); ok {
				row[i], p = sql.NullString{String: string(text), Valid: true}, rest
			} else if len(p) > 0 && p[0] == null {
				p = p[1:]
			} else {
				return nil, errMalformed
			}
		}
		r.Rows = append(r.Rows, row)
	}
}
