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
	// Rows can also be swapped under an unchanged definition, by RENAME TABLE or EXCHANGE PARTITION.
	// The server only counts such statements, so after one, a table that could have been swapped is taken to be.
	counts := conn.SwapCounts(ctx)
	renamed := counts.Renames != r.swapCounts.Renames
	exchanged := counts.Alters != r.swapCounts.Alters && slices.ContainsFunc(tables, func(t *table) bool { return t.def.Partitions != nil })
	describe := conn.Definitions
	if renamed || exchanged {
		var err error
		describe = conn.Tables
		if names, err = conn.TableNames(ctx); err != nil {
			return err
		}
	}
	now, err := describe(ctx, r.db.Config.Database, names)
	if err != nil {
		return err
	}
	vanished := (renamed || exchanged) && slices.ContainsFunc(r.sourceNames, func(name string) bool { return now[name] == nil })
	for _, t := range tables {
		def := t.def
		if now[def.Name] == nil || !now[def.Name].Follows(def) {
			return t.failed(errAltered)
		}
		exchangeable := exchanged && def.Partitions != nil
		// A table's statistics go with it when it is renamed.
		renamed := renamed && (now[def.Name].Rows != def.Rows || now[def.Name].Updated != def.Updated)
		if def.View || !renamed && !exchangeable {
			continue
		}
		for _, other := range now {
			fits := renamed && other.Created == def.Created || exchangeable && other.Partitions == nil
			if vanished || other.Name != def.Name && fits && other.SameColumns(def) {
				return t.failed(rejected{errMaybeSwapped})
			}
		}
	}
	return nil
}
