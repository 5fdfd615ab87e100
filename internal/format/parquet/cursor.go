package parquet

import (
	"fmt"

	"github.com/parquet-go/parquet-go/encoding"

	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/internal/value"
)

// step is a node on the way from a column to a leaf.
type step struct {
	*node
	child int // which child of the step before, or which column
	// builds is set for the first leaf below the node. That one makes the node's NULLs and offsets.
	builds bool
	vector *batch.Vector
}

// cursor reads one physical column.
type cursor struct {
	path  []step
	leaf  *node
	pages pages
	page

	values, dictionary batch.Vector
	source             *batch.Vector // whichever of the two the page draws on
	entry, next        int           // among the page's entries, and among its values
	longest            int           // value in source, in bytes
}

func (c *cursor) blame(err error) error { return fmt.Errorf("column %s: %w", c.path[0].Name, err) }

// more reports whether the chunk has another entry, and loads its page.
func (c *cursor) more() (ok bool, err error) {
	for c.entry == c.entries {
		if c.pages.at >= c.pages.end {
			return false, nil
		}
		if c.page, err = c.pages.next(c.leaf); err != nil {
			return false, err
		}
		switch c.entry, c.next = 0, 0; {
		case c.isDictionary:
			err = c.load(&c.dictionary)
		case c.indexes == nil:
			err = c.load(&c.values)
		default:
			c.source = &c.dictionary
		}
		if err != nil {
			return false, err
		}
	}
	return true, nil
}

// affordable returns how many of so many rows can be read in little more memory than the current page takes.
func (c *cursor) affordable(rows int) (int, error) {
	if ok, err := c.more(); err != nil {
		return 0, err
	} else if !ok {
		return 0, format.Damaged("it has too few values")
	}
	entries := min(c.entries-c.entry, 1+4*batch.MaxBytes/(c.longest+8))
	if len(c.reps) == 0 {
		return min(rows, entries), nil
	}
	starts := 0
	for i := 0; i < entries && starts < rows; i++ {
		if c.reps[c.entry+i] == 0 {
			starts++
		}
	}
	return max(starts, 1), nil
}

func (c *cursor) read(column *batch.Vector, rows int) error {
	if len(c.path) == 1 {
		for range rows {
			c.addLeaf(column)
		}
		return nil
	}
	c.path[0].vector = column
	for s := 1; s < len(c.path); s++ {
		c.path[s].vector = &c.path[s-1].vector.Children[c.path[s].child]
	}
	for {
		if ok, err := c.more(); !ok {
			return err
		}
		var rep byte
		if len(c.reps) > 0 {
			rep = c.reps[c.entry]
		}
		if rep == 0 {
			if rows--; rows < 0 {
				return nil
			}
		}
		c.assemble(rep)
	}
}

// assemble adds the next entry to each vector on the path, from the list that it extends down to where it ends.
func (c *cursor) assemble(rep byte) {
	var def byte
	if len(c.defs) > 0 {
		def = c.defs[c.entry]
	}
	last := len(c.path) - 1
	for i := range c.path[:last] {
		s := &c.path[i]
		v := s.vector
		isList := v.Class == batch.List
		if rep == 0 && s.builds {
			if v.Nulls = append(v.Nulls, def < s.present); isList {
				v.Offsets = append(v.Offsets, v.Offsets[len(v.Offsets)-1])
			}
		}
		if !isList || rep > s.rep {
			continue
		}
		if rep = 0; def <= s.present {
			c.entry++
			return
		}
		if s.builds {
			v.Offsets[len(v.Offsets)-1]++
		}
	}
	c.addLeaf(c.path[last].vector)
}

func (c *cursor) addLeaf(v *batch.Vector) {
	if c.entry++; len(c.defs) > 0 && c.defs[c.entry-1] < c.leaf.present {
		v.AppendNull()
		return
	}
	at := c.next
	if c.next++; c.indexes != nil {
		at = int(c.indexes[at])
	}
	v.AppendFrom(c.source, at)
}

// load makes v the source, and fills it with a page's values.
func (c *cursor) load(v *batch.Vector) error {
	v.Reset()
	data := c.data
	c.source, c.longest = v, 0
	var err error
	addBytes := func(b []byte) {
		if c.longest = max(c.longest, len(b)); v.Class == batch.Bytes {
			v.AppendBytes(b)
		} else if n, ok := value.Int128FromBigEndian(b); ok && n.Fits(v.Type.Precision) {
			v.AppendDecimal(n)
		} else {
			err = format.Damaged("a decimal has more digits than its type")
		}
	}
	switch data.Kind() {
	case encoding.Boolean:
		for _, bits := range data.Boolean() {
			for i := range 8 {
				v.AppendInt(int64(bits >> i & 1))
			}
		}
	case encoding.Int32:
		for _, n := range data.Int32() {
			if c.leaf.unsigned {
				v.AppendInt(int64(uint32(n)))
			} else {
				v.AppendDecimal(value.Int128Of(int64(n)))
			}
		}
	case encoding.Int64:
		for _, n := range data.Int64() {
			switch {
			case c.leaf.unsigned:
				v.AppendDecimal(value.Int128{Lo: uint64(n)})
			case c.leaf.toMicros == 1:
				v.AppendDecimal(value.Int128Of(n))
			case c.leaf.toMicros > 0:
				if n, err = format.Micros(n, c.leaf.toMicros); err != nil {
					return err
				}
				v.AppendInt(n)
			case n%1000 != 0:
				return value.ErrNanos
			default:
				v.AppendInt(n / 1000)
			}
		}
	case encoding.Int96:
		for _, n := range data.Int96() {
			nanos := int64(n[1])<<32 | int64(n[0])
			if nanos%1000 != 0 {
				return value.ErrNanos
			}
			v.AppendInt((int64(int32(n[2]))-julianEpoch)*value.MicrosPerDay + nanos/1000)
		}
	case encoding.Float:
		for _, f := range data.Float() {
			v.AppendFloat(float64(f))
		}
	case encoding.Double:
		for _, f := range data.Double() {
			v.AppendFloat(f)
		}
	case encoding.ByteArray:
		b, offsets := data.ByteArray()
		for i := 1; i < len(offsets); i++ {
			addBytes(b[offsets[i-1]:offsets[i]])
		}
	case encoding.FixedLenByteArray:
		for b, size := data.FixedLenByteArray(); size > 0 && len(b) >= size; b = b[size:] {
			addBytes(b[:size])
		}
	}
	c.leaf.clock.Correct(v)
	return err
}
