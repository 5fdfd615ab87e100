package importer

import (
	"context"
	"errors"
	"slices"

	"github.com/sqimport/sqimport/internal/mysqldb"
)

var errMaybeSwapped = errors.New("a table was renamed or altered during the run, and may have taken the place of this one or of a partition of it; run the import again")

// unchanged fails if a table's definition differs from the one that the run began with. A
// snapshot does not cover definitions, and the server itself reports only a rebuilt table.
func (r *run) unchanged(ctx context.Context, conn *mysqldb.Conn, tables []*table) error {
	tables = slices.DeleteFunc(slices.Clone(tables), func(t *table) bool { return t.def == nil })
	if len(tables) == 0 {
		return nil
	}
	var names []string
	for _, t := range tables {
		names = append(names, t.def.Name)
	}
	counts := conn.SwapCounts(ctx)
	s := suspicion{conn: conn, renamed: counts.Renames != r.swapCounts.Renames, checksums: map[string]string{}}
	s.exchanged = counts.Alters != r.swapCounts.Alters && slices.ContainsFunc(tables, func(t *table) bool { return t.def.Partitions != nil })
	describe, err := conn.Definitions, error(nil)
	if s.renamed || s.exchanged {
		describe = conn.Tables
		if names, err = conn.TableNames(ctx); err != nil {
			return err
		}
	}
	if s.now, err = describe(ctx, r.db.Config.Database, names); err != nil {
		return err
	}
	s.vanished = (s.renamed || s.exchanged) && slices.ContainsFunc(r.peers, func(name string) bool { return s.now[name] == nil })
	for _, t := range tables {
		if now := s.now[t.def.Name]; now == nil || !now.Follows(t.def) {
			return t.failed(errAltered)
		}
		if swapped, err := s.maybeSwapped(ctx, t.def); err != nil {
			return err
		} else if swapped {
			return t.failed(rejected{errMaybeSwapped})
		}
	}
	return nil
}

// suspicion is what is known of RENAME TABLE and EXCHANGE PARTITION, which swap rows under an
// unchanged definition. The server only counts such statements, so after one, a table that could
// have been swapped is taken to be.
type suspicion struct {
	conn               *mysqldb.Conn
	renamed, exchanged bool
	// now describes the whole database if either is set, and vanished says that it has lost a possible twin.
	now       map[string]*mysqldb.Table
	vanished  bool
	checksums map[string]string
}

func (s *suspicion) maybeSwapped(ctx context.Context, old *mysqldb.Table) (bool, error) {
	exchangeable := s.exchanged && old.Partitions != nil
	if old.View || !s.renamed && !exchangeable {
		return false, nil
	} else if s.vanished {
		return true, nil
	}
	now := s.now[old.Name]
	for _, other := range s.now {
		twin := s.renamed && old.Contemporary(other)
		if other == now || !twin && (!exchangeable || other.Partitions != nil) || !other.SameColumns(old) {
			continue
		}
		// A table's statistics go with it when it is renamed.
		if exchangeable && other.Partitions == nil || now.Rows != old.Rows || now.Updated != old.Updated {
			return true, nil
		}
		// If the twin has this table's old ones too, only equal rows make a swap harmless.
		if other.Rows == old.Rows && other.Updated == old.Updated {
			if same, err := s.sameRows(ctx, now, other); err != nil || !same {
				return true, err
			}
		}
	}
	return false, nil
}

func (s *suspicion) sameRows(ctx context.Context, a, b *mysqldb.Table) (bool, error) {
	for _, t := range []*mysqldb.Table{a, b} {
		if _, known := s.checksums[t.Name]; known {
			continue
		}
		row, err := s.conn.Row(ctx, "CHECKSUM TABLE "+t.SQLName())
		if mysqldb.IsLost(err) {
			return false, err
		} else if s.checksums[t.Name] = ""; err == nil { // the account may not be able to read the twin
			s.checksums[t.Name] = row[1]
		}
	}
	return s.checksums[a.Name] != "" && s.checksums[a.Name] == s.checksums[b.Name], nil
}
