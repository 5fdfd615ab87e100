package importer

import (
	"context"
	"fmt"
	"runtime"
	"strconv"

	"golang.org/x/sync/errgroup"

	"github.com/sqimport/sqimport/internal/batch"
	"github.com/sqimport/sqimport/internal/mysqldb"
	"github.com/sqimport/sqimport/internal/storage"
)

// count asks the server how many new rows the table has, with no regard to splits.
func (t *table) count(ctx context.Context, conn *mysqldb.Conn) (int64, error) {
	row, err := conn.Row(ctx, t.selecting("COUNT(*)", t.window.condition(false)))
	if err != nil {
		return 0, err
	}
	return strconv.ParseInt(row[0], 10, 64)
}

// validate reads the staged parts back. Each must hold the values that the snapshot gave, and
// together as many rows as the snapshot counts.
func (r *run) validate(ctx context.Context) error {
	for _, t := range r.tables {
		rows := int64(0)
		for _, s := range t.splits {
			if !s.Overlap {
				rows += s.Result.Part.Rows
			}
		}
		// A count from another moment proves nothing.
		if counted := t.splits[0].Result.SourceRows; len(t.caveats) == 0 && counted != rows {
			return t.failed(rejected{fmt.Errorf("--validate: the server counts %d rows, and the files hold %d; nothing was published", counted, rows)})
		}
	}
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(min(r.Readers, runtime.GOMAXPROCS(0)))
	for _, t := range r.tables {
		for _, s := range t.splits {
			g.Go(func() error {
				name := s.Result.Part.Name
				read, err := r.digestFile(ctx, t, storage.Join(t.dest.stage.Dir(), name))
				if err == nil && read != s.Result.Digest {
					err = fmt.Errorf("%s does not read back as the rows that the server sent", name)
				}
				if err != nil && ctx.Err() == nil {
					return t.failed(rejected{fmt.Errorf("--validate: %w; nothing was published", err)})
				}
				return err
			})
		}
	}
	err := g.Wait()
	if err == nil {
		r.note("--validate: the files read back equal to the snapshot")
	}
	return err
}

func (r *run) digestFile(ctx context.Context, t *table, path string) (sum digest, err error) {
	digester := newDigester(t.layout, false)
	err = r.scan(ctx, path, t.hiveTable().Columns, t.layout, func(b *batch.Batch) error {
		digester.add(b, &sum)
		return nil
	})
	return sum, err
}
