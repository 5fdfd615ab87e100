// Package hql runs HiveQL scripts on a warehouse.
//
// A statement goes down the packages below this one: syntax parses it, analyze resolves names and Hive's
// types with udf into a plan, store attaches the files, lower writes DuckDB's SQL, and engine runs that.
// Inside a statement, failures unwind with syntax.Fail; Run turns them into an *Error.
package hql

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"strings"
	"time"

	"github.com/sqimport/sqimport/hql/analyze"
	"github.com/sqimport/sqimport/hql/catalog"
	"github.com/sqimport/sqimport/hql/engine"
	"github.com/sqimport/sqimport/hql/plan"
	"github.com/sqimport/sqimport/hql/store"
	"github.com/sqimport/sqimport/hql/syntax"
	"github.com/sqimport/sqimport/hql/udf"
	"github.com/sqimport/sqimport/internal/storage"
	"github.com/sqimport/sqimport/internal/warehouse"
)

// Options configures a Session.
type Options struct {
	FS        storage.FS
	Warehouse string
	// Results receives rows, and Messages notes and the errors that Force passes over.
	Results, Messages io.Writer
	// Log, if set, receives a line as each statement starts: its time, its place and its first word.
	Log io.Writer
	// Variables and Settings are the first values of the hivevar and hiveconf namespaces.
	Variables, Settings map[string]string
	Database            string
	MemoryLimit         int64 // in bytes; 0 for the engine's default
	// Force goes on after a statement fails, and Silent leaves out the notes.
	Force, Silent bool
	// Terminal says that Messages is one, where progress is a line that is redrawn.
	Terminal bool
	// Debug adds the engine's own words to its failures.
	Debug  bool
	Format OutputFormat
	// Executor, if set, runs the statements in the place of the warehouse. Giving it Settings and Database, and closing it, are the caller's job.
	Executor Executor
}

// Session is the state that a script builds up. It runs one statement at a time.
type Session struct {
	options             Options
	out                 *bufio.Writer
	progress            *progress
	store               *store.Store
	engine              *engine.Engine // started by the first query that needs it
	database            string
	variables, settings map[string]string
	macros              map[string]*syntax.CreateMacro
	functions           map[string]string
	files               []string // from ADD FILE
	sourcing            int      // how many SOURCE commands are running
	ended               bool
}

// Open starts a session.
func Open(ctx context.Context, o Options) (*Session, error) {
	if !engine.Available && o.Executor == nil {
		return nil, engine.ErrMissing
	}
	st, err := store.Open(o.FS, o.Warehouse)
	if err != nil {
		return nil, err
	}
	p := &progress{out: o.Messages, terminal: o.Terminal}
	o.Results, o.Messages = beside{p, o.Results}, beside{p, o.Messages}
	s := &Session{options: o, progress: p, out: bufio.NewWriterSize(o.Results, 64<<10), store: st, database: cmp.Or(o.Database, catalog.DefaultDatabase),
		variables: map[string]string{}, settings: map[string]string{}, macros: map[string]*syntax.CreateMacro{}, functions: map[string]string{}}
	maps.Copy(s.variables, o.Variables)
	for key, value := range o.Settings {
		if err := s.configure(key, value); err != nil {
			return nil, err
		}
	}
	if o.Executor != nil {
		return s, nil
	}
	if err := warehouse.Recover(ctx, o.FS, st.Root); err != nil {
		return nil, err
	}
	_, err = st.Catalog.RequireDatabase(s.database)
	return s, err
}

// Close frees the engine and removes the temporary tables.
func (s *Session) Close() error {
	if s.engine != nil {
		s.engine.Close()
	}
	return s.store.Close()
}

// Run runs a script, which messages call by name. It stops at the first failure unless Force is set.
func (s *Session) Run(ctx context.Context, name, script string) error {
	failures := 0
	for _, chunk := range syntax.Split(script) {
		if s.ended {
			break
		}
		err := s.runChunk(ctx, name, chunk)
		if ctx.Err() != nil {
			return errors.Join(context.Cause(ctx), s.out.Flush())
		}
		if err != nil && !s.options.Force && !s.enabled("hive.cli.errors.ignore") {
			return err
		} else if err != nil {
			failures++
			_, _ = fmt.Fprintln(s.options.Messages, err) // there is nowhere else to report to
		}
	}
	if failures > 0 {
		return fmt.Errorf("%s: %d of the statements failed", name, failures)
	}
	return nil
}

func (s *Session) runChunk(ctx context.Context, name string, chunk syntax.Chunk) error {
	if s.options.Log != nil { // the rest of a statement may hold a secret
		first, _, _ := strings.Cut(strings.Join(strings.Fields(chunk.Text[:min(len(chunk.Text), 16)]), " "), " ")
		_, _ = fmt.Fprintf(s.options.Log, "%s %s:%d %s\n", time.Now().UTC().Format(time.RFC3339), name, chunk.Line, strings.ToUpper(first))
	}
	if !s.options.Silent && syntax.ParseCommand(chunk.Text) == nil {
		defer s.progress.watch(fmt.Sprintf("%s:%d", name, chunk.Line))()
	}
	if limit, _ := parseTimeLimit(s.settings["hive.query.timeout.seconds"]); limit > 0 && syntax.ParseCommand(chunk.Text) == nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, limit, fmt.Errorf("the statement ran past hive.query.timeout.seconds, %v", limit))
		defer cancel()
	}
	text, err := s.substitute(chunk.Text)
	if err == nil {
		chunk.Text = text
		err = s.runStatement(ctx, text)
	}
	if err = cmp.Or(err, s.out.Flush()); err != nil {
		return locate(cmp.Or(context.Cause(ctx), err), name, chunk)
	}
	return nil
}

func (s *Session) runStatement(ctx context.Context, text string) (err error) {
	x := &statement{Session: s, ctx: ctx, result: s.newResult(), snapshot: s.store.Snapshot(ctx, &s.progress.read), scans: map[*plan.Scan]*catalog.Entry{}, pipes: map[*plan.Scan]func(){}}
	x.analyzer = &analyze.Analyzer{
		Lookup: x.snapshot.Lookup, Scanned: func(scan *plan.Scan, e *catalog.Entry) { x.scans[scan] = e },
		Piped: func(scan *plan.Scan, input *plan.Query, t *syntax.Transform) {
			x.pipes[scan] = func() { x.transform(scan, input, t) }
		},
		Env: &udf.Env{Database: s.database, Now: time.Now()}, Macros: s.macros, Functions: s.functions,
		GroupByPosition: s.enabled("hive.groupby.position.alias") || s.enabled("hive.groupby.orderby.position.alias"),
		NoFetch:         s.settings["hive.fetch.task.conversion"] == "none",
		PatternColumns:  s.settings["hive.support.quoted.identifiers"] == "none",
		OrderByPosition: s.enabled("hive.orderby.position.alias") || s.enabled("hive.groupby.orderby.position.alias"),
	}
	defer x.close()
	defer func() {
		if r := recover(); r != nil {
			err = s.describe(&engine.Fault{Summary: "sqimport failed inside this statement, and changed nothing", Detail: fmt.Sprint(r)})
		}
	}()
	defer syntax.Catch(&err)
	if s.options.Executor != nil {
		x.delegate(text)
		return x.result.end()
	}
	tree, err := syntax.Parse(text)
	if err != nil {
		return err
	}
	x.execute(tree)
	check(x.result.end())
	x.commit()
	return nil
}

// note tells the user something that is not a result.
func (s *Session) note(format string, args ...any) {
	if !s.options.Silent {
		_, _ = fmt.Fprintf(s.options.Messages, "note: "+format+"\n", args...) // a lost note harms no result
	}
}
