package loader

import (
	"encoding/hex"
	"strconv"

	"github.com/sqimport/sqimport/internal/mysqldb"
	"github.com/sqimport/sqimport/loader/literal"
	"github.com/sqimport/sqimport/schema"
)

// binder turns a chunk's fields into parameters. Numbers go as numbers: compared with a string, a long one would be rounded.
type binder struct {
	mysqldb.Parameters
	scratch []byte
}

// bindFunc adds a field that is not NULL. Only fields that their column has checked come here, so an error is ours.
type bindFunc func(b *binder, field []byte) error

func (b *binder) add(bind bindFunc, field []byte) error {
	if string(field) == literal.Null {
		b.Null()
		return nil
	}
	return bind(b, field)
}

func (c *column) bindFunc() bindFunc {
	switch {
	case c.Type == schema.SQLBit:
		return func(b *binder, field []byte) error { return b.unsigned(field, 16) }
	case c.Type.IsInteger() && c.Unsigned:
		return func(b *binder, field []byte) error { return b.unsigned(field, 10) }
	case c.Type.IsInteger(), c.Type == schema.SQLYear:
		return (*binder).signed
	case c.Type == schema.SQLDecimal:
		return (*binder).decimal
	case c.IsNumber():
		return (*binder).double
	case c.Type.IsBinary():
		return (*binder).binary
	}
	return (*binder).text
}

func (b *binder) unsigned(field []byte, base int) error {
	n, err := strconv.ParseUint(string(field), base, 64)
	b.Uint(n)
	return err
}

func (b *binder) signed(field []byte) error {
	n, err := strconv.ParseInt(string(field), 10, 64)
	b.Int(n)
	return err
}

func (b *binder) decimal(field []byte) error {
	b.Decimal(field)
	return nil
}

func (b *binder) double(field []byte) error {
	f, err := strconv.ParseFloat(string(field), 64)
	b.Double(f)
	return err
}

func (b *binder) binary(field []byte) (err error) {
	b.scratch, err = hex.AppendDecode(b.scratch[:0], field)
	b.Binary(b.scratch)
	return err
}

func (b *binder) text(field []byte) error {
	b.scratch = literal.AppendUnescaped(b.scratch[:0], field)
	b.Text(b.scratch)
	return nil
}
