package loader

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"

	"golang.org/x/text/encoding"

	"github.com/sqimport/sqimport/internal/mysqldb"
	"github.com/sqimport/sqimport/loader/delimited"
	"github.com/sqimport/sqimport/loader/literal"
)

// DefaultMaxRowSize is the longest row that is read, in bytes. It bounds the memory that an unclosed quote can take.
const DefaultMaxRowSize = 32 << 20

// Header says whether files start with their column names.
type Header uint8

// The choices of Header.
const (
	DetectHeader Header = iota
	WithHeader
	NoHeader
)

// CSV describes delimited files. What is left zero is found from each file and the table.
type CSV struct {
	Paths []string // "-" is Stdin
	Stdin io.Reader

	Format     delimited.Format // Quote is never guessed
	Encoding   encoding.Encoding
	Header     Header
	SkipLines  int64
	MaxRowSize int
	// NullString and NullOther stand for NULL in character columns and in the others, besides \N.
	NullString, NullOther *string
	Numbers, Dates        literal.Reading
	// UTC takes times as UTC instead of the server's zone, and converts those that have an offset.
	UTC bool
	// Create makes the table from the files.
	Create bool
}

// LoadCSV loads delimited files. It changes the connection's settings, so close that afterwards.
func LoadCSV(ctx context.Context, conn *mysqldb.Conn, o Options, files CSV) (Result, error) {
	s, err := newSession(ctx, conn, o)
	if err == nil && files.UTC {
		err = s.useUTC(ctx)
	}
	if err != nil {
		return Result{}, err
	}
	s.table, err = describe(ctx, conn, o.Table)
	switch missing := errors.Is(err, errNoTable); {
	case err == nil && files.Create:
		return Result{}, fmt.Errorf("table %s already exists; leave out --create to add to it", o.Table)
	case missing && !files.Create:
		return Result{}, fmt.Errorf("%w; --create makes it from the file", err)
	case err != nil && !missing:
		return Result{}, err
	}

	source := &csvSource{CSV: files, session: s}
	if source.MaxRowSize == 0 {
		source.MaxRowSize = DefaultMaxRowSize
	}
	for _, path := range files.Paths {
		in, err := newInput(ctx, path, files.Stdin)
		if err != nil {
			return Result{}, err
		}
		defer in.close()
		source.files = append(source.files, &csvFile{input: in, source: source})
		source.total += in.size
	}
	load := s.load
	if files.Create {
		load, err = s.loadIntoNew, source.design(ctx)
	} else {
		err = source.survey(ctx)
	}
	if err == nil {
		err = load(ctx, source)
	}
	for _, f := range source.files {
		s.result.Notes = append(s.result.Notes, f.note())
	}
	return s.result, err
}

// csvSource is all the files of a load.
type csvSource struct {
	CSV
	session *session
	files   []*csvFile
	total   int64
	count   atomic.Int64
}

// survey finds the layout of every file before any is loaded.
func (s *csvSource) survey(ctx context.Context) error {
	for _, f := range s.files {
		if err := f.detect(ctx); err != nil {
			return f.wrap(err)
		}
	}
	return nil
}

func (s *csvSource) read(b *builder) error {
	s.count.Store(0)
	for _, f := range s.files {
		if err := f.read(b); err != nil {
			return err
		}
	}
	return nil
}

func (s *csvSource) position() (read, total int64) { return s.count.Load(), s.total }
