package loader

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/loader/literal"
	"github.com/sqimport/sqimport/schema"
)

// spellings decides how each column of one file writes its numbers or dates.
//
// A flag decides first, then any value of the column that has only one reading. Failing both, an ambiguous
// value follows the file's other columns and custom, if these do not disagree. The file is read ahead only as far as that needs.
type spellings struct {
	ctx      context.Context
	file     *csvFile
	evidence []evidence      // by field
	plain    []literal.Plain // by field
	ahead    *records
	finished bool  // all evidence is in
	err      error // ends the load
}

// evidence is a column's first value that has only one reading.
type evidence struct {
	reading literal.Reading
	value   string
	line    int64
	used    bool // an ambiguous value was read by it
}

func newSpellings(ctx context.Context, f *csvFile) *spellings {
	s := &spellings{ctx: ctx, file: f, evidence: make([]evidence, len(f.fields)), plain: make([]literal.Plain, len(f.fields))}
	for i, c := range f.fields {
		if c != nil && !c.leftOut {
			s.plain[i] = c.Plain()
		}
	}
	return s
}

// isPlain reports whether a value in field i can be sent as it is, and has nothing to add to the evidence.
func (s *spellings) isPlain(i int, text []byte) bool {
	known, stated := &s.evidence[i], s.file.source.Numbers
	mayGroup := len(text) > 4 && text[len(text)-4] == '.'
	point := stated == literal.DecimalPoint || stated == literal.Any && known.reading == literal.DecimalPoint && (known.used || !mayGroup)
	return s.plain[i].Takes(text, point)
}

func (s *spellings) close() {
	if s.ahead != nil {
		s.ahead.close()
	}
}

// stated returns what the flags and the connection say of a column.
func (s *csvSource) stated(c *column) literal.Spelling {
	if c.IsDate() {
		return literal.Spelling{Reading: s.Dates, ShortYears: s.Dates != literal.Any, UTC: s.UTC || s.session.utc && c.Type == schema.SQLTimestamp}
	}
	return literal.Spelling{Reading: s.Numbers}
}

// of returns the spelling of a value in field i.
func (s *spellings) of(i int, text []byte, line int64) (literal.Spelling, error) {
	c, known := s.file.fields[i], &s.evidence[i]
	how := s.file.source.stated(c)
	if how.Reading != literal.Any {
		return how, nil
	}
	switch how.Reading = c.Clue(text); {
	case how.Reading == literal.Ambiguous:
		if s.readAhead(i); known.reading != literal.Any {
			how.Reading, known.used = known.reading, true
		} else if how.Reading = s.infer(c, text); how.Reading == literal.Any {
			return how, ambiguity(c, text)
		}
	case how.Reading == literal.Any || how.Reading == known.reading:
	case known.reading == literal.Any:
		*known = evidence{reading: how.Reading, value: format.Excerpt(text), line: line}
	default:
		err := fmt.Errorf("is not written like %s on line %d; say which is right with %s", known.value, known.line, settlingFlag(c))
		if known.used { // then rows already sent are in doubt, and rejecting this one is not enough
			s.err = fmt.Errorf("line %d: %w", line, valueFault(c, text, err))
		}
		return how, err
	}
	return how, nil
}

// readAhead gathers evidence until field i has some, or the file ends.
func (s *spellings) readAhead(i int) {
	for s.evidence[i].reading == literal.Any && !s.finished && s.err == nil {
		if s.ahead == nil {
			s.ahead, s.err = s.file.rows(s.ctx, new(atomic.Int64))
			continue
		}
		r, err := s.ahead.next()
		if s.err, s.finished = err, r == nil; s.finished || r.Malformed || len(r.Fields) != len(s.evidence) {
			continue
		}
		for j, c := range s.file.fields {
			if c == nil || s.evidence[j].reading != literal.Any || s.file.source.isNull(c, r.Fields[j]) {
				continue
			}
			if clue := c.Clue(r.Fields[j].Text); clue != literal.Any && clue != literal.Ambiguous {
				s.evidence[j] = evidence{reading: clue, value: format.Excerpt(r.Fields[j].Text), line: r.Line}
			}
		}
	}
}

// infer returns the reading on which custom and the file's other columns of the same kind agree, or Any.
func (s *spellings) infer(c *column, text []byte) literal.Reading {
	reading := c.Customary(text, s.file.format.Field == ";")
	for j, e := range s.evidence {
		if e.reading == literal.Any || s.file.fields[j].IsDate() != c.IsDate() {
			continue
		}
		if reading != literal.Any && reading != e.reading {
			return literal.Any
		}
		reading = e.reading
	}
	return reading
}

func settlingFlag(c *column) string {
	if c.IsDate() {
		return "--date-order dmy or mdy"
	}
	return "--decimal-separator . or ,"
}

func ambiguity(c *column, text []byte) error {
	if c.IsDate() {
		return errors.New("may start with the day or the month; say which with " + settlingFlag(c))
	}
	fraction := literal.DecimalPoint
	if bytes.ContainsRune(text, ',') {
		fraction = literal.DecimalComma
	}
	if _, err := c.Append(nil, text, literal.Spelling{Reading: fraction}); err != nil {
		return fmt.Errorf("%w; if it has a thousands separator, say so with %s", err, settlingFlag(c))
	}
	return errors.New("may have decimals or a thousands separator; say which with " + settlingFlag(c))
}
