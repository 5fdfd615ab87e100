package mysqldb

import (
	"context"
	"encoding/binary"
	"math"
)

// Parameters are the values of one execution, in the form in which they are sent.
// The driver's own take an allocation each, while the server waits.
type Parameters struct {
	nulls, types, values []byte
}

// The protocol's codes for a parameter's type.
const (
	typeDouble   = 5
	typeNull     = 6
	typeInteger  = 8
	typeDecimal  = 246
	typeBlob     = 252
	typeString   = 253
	typeUnsigned = 0x8000
)

// Reset empties p, and keeps its memory.
func (p *Parameters) Reset() { p.nulls, p.types, p.values = p.nulls[:0], p.types[:0], p.values[:0] }

// Size returns the bytes that p adds to a packet.
func (p *Parameters) Size() int { return len(p.nulls) + len(p.types) + len(p.values) }

func (p *Parameters) add(code uint16) {
	if len(p.types)%16 == 0 {
		p.nulls = append(p.nulls, 0)
	}
	p.types = binary.LittleEndian.AppendUint16(p.types, code)
}

func (p *Parameters) addWord(code uint16, word uint64) {
	p.add(code)
	p.values = binary.LittleEndian.AppendUint64(p.values, word)
}

func (p *Parameters) addBytes(code uint16, value []byte) {
	if p.add(code); len(value) < 0xfb {
		p.values = append(p.values, byte(len(value)))
	} else {
		p.values = binary.LittleEndian.AppendUint64(append(p.values, 0xfe), uint64(len(value)))
	}
	p.values = append(p.values, value...)
}

// Null adds a NULL.
func (p *Parameters) Null() {
	position := len(p.types) / 2
	p.add(typeNull)
	p.nulls[position/8] |= 1 << (position % 8)
}

// Int adds a signed integer.
func (p *Parameters) Int(n int64) { p.addWord(typeInteger, uint64(n)) }

// Uint adds an unsigned integer.
func (p *Parameters) Uint(n uint64) { p.addWord(typeInteger|typeUnsigned, n) }

// Double adds a DOUBLE.
func (p *Parameters) Double(f float64) { p.addWord(typeDouble, math.Float64bits(f)) }

// Decimal adds an exact number, given as digits.
func (p *Parameters) Decimal(digits []byte) { p.addBytes(typeDecimal, digits) }

// Text adds a string in UTF-8.
func (p *Parameters) Text(text []byte) { p.addBytes(typeString, text) }

// Binary adds a string of bytes.
func (p *Parameters) Binary(bytes []byte) { p.addBytes(typeBlob, bytes) }

// Prepared is a statement that has parameters and returns no rows. It lasts until Close, or as long as its session.
type Prepared struct {
	conn     *Conn
	id       uint32
	commands []byte
	queued   int
}

// Prepare has the server parse a statement once for many executions.
func (c *Conn) Prepare(ctx context.Context, statement string) (*Prepared, error) {
	s := &Prepared{conn: c}
	return s, c.onWire(ctx, func(w *wire) error {
		prepared, err := w.prepare(statement)
		s.id = prepared.id
		return err
	})
}

// Outcome is the server's answer to one execution.
type Outcome struct {
	Changed int64 // rows
	Err     error
}

// Queue adds an execution to those that Run sends, unless one of its size can no longer share their round trip.
// There is always room for the first.
func (s *Prepared) Queue(p *Parameters) (queued bool) {
	if s.queued > 0 && (!s.conn.Pipelines || len(s.commands)+p.Size() > pipelineBytes) {
		return false
	}
	const typesFollow = 1
	s.commands = appendCommand(s.commands, executeCommand(s.id), p.nulls, []byte{typesFollow}, p.types, p.values)
	s.queued++
	return true
}

// Run returns the outcome of each queued execution. One that fails does not stop the next, even if it ended the transaction.
// While the server works, Run calls meanwhile, which must leave the connection alone.
func (s *Prepared) Run(ctx context.Context, meanwhile func()) ([]Outcome, error) {
	outcomes, commands := make([]Outcome, s.queued), s.commands
	s.commands, s.queued = s.commands[:0], 0
	return outcomes, s.conn.onWire(ctx, func(w *wire) error {
		if err := w.sendAhead(commands); err != nil {
			return err
		}
		meanwhile()
		for i := range outcomes {
			w.expectReply()
			reply, err := w.reply()
			if outcomes[i].Err = err; err != nil && w.busy {
				return err
			} else if err != nil {
				continue
			}
			n, _, ok := lengthEncoded(reply[1:])
			if reply[0] != 0x00 || !ok {
				return errMalformed
			}
			outcomes[i].Changed, w.busy = int64(n), false
		}
		return nil
	})
}

// Close frees the statement on the server.
func (s *Prepared) Close(ctx context.Context) error {
	return s.conn.onWire(ctx, func(w *wire) error { return w.closeStatement(s.id) })
}
