package importer

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/sqimport/sqimport/internal/mysqldb"
	"github.com/sqimport/sqimport/internal/suggest"
	"github.com/sqimport/sqimport/schema"
)

// source is a table, view or query to read.
type source struct {
	def   *mysqldb.Table // nil for a query
	query string
	// from is what follows FROM, and filters are the conditions that every row must meet.
	from    string
	filters []string
	fields  []mysqldb.Field
	// orderBy gives key order when the table is read in one statement.
	orderBy string
	// rows and bytes estimate what will be read. They are 0 when unknown.
	rows, bytes int64
	// Of a table that the estimates call small, one of these says whether it really is.
	small, underrated bool
}

func (s *source) label() string {
	if s.def == nil {
		return "query"
	}
	return s.def.Name
}

// composed reports whether the source is a view or query, and so reads other tables.
func (s *source) composed() bool { return s.def == nil || s.def.View }

// transactional reports whether a snapshot covers the source.
func (s *source) transactional() bool { return s.def == nil || s.def.Transactional }

// field finds a column. As in MySQL, case does not matter.
func (s *source) field(name, flag string) (mysqldb.Field, error) {
	name = strings.TrimSpace(name)
	names := make([]string, len(s.fields))
	for i, f := range s.fields {
		if strings.EqualFold(f.Name, name) || strings.EqualFold(mysqldb.QuoteName(f.Name), name) {
			return f, nil
		}
		names[i] = f.Name
	}
	return mysqldb.Field{}, fmt.Errorf("%s: %s has no column %q%s", flag, s.label(), name, suggest.Hint(name, names))
}

// qualifiedField is field for a name that may carry a query's table alias.
func (s *source) qualifiedField(name, flag string) (mysqldb.Field, error) {
	f, err := s.field(name, flag)
	if dot := strings.LastIndexByte(name, '.'); err != nil && dot >= 0 {
		return s.field(name[dot+1:], flag)
	}
	return f, err
}

// selecting returns a SELECT on the source, under its filters and further conditions.
func (s *source) selecting(list string, conditions ...string) string {
	return "SELECT " + list + " FROM " + s.from + where(slices.Concat(s.filters, conditions)...)
}

func where(conditions ...string) string {
	if conditions = slices.DeleteFunc(slices.Clone(conditions), func(c string) bool { return c == "" }); len(conditions) == 0 {
		return ""
	}
	return " WHERE " + strings.Join(conditions, " AND ")
}

// statement returns the SELECT of one split.
func (t *table) statement(s *split) string {
	list, asWritten := make([]string, len(t.columns)), t.def == nil && len(t.columns) == len(t.fields)
	for i, c := range t.columns {
		list[i] = selectItem(c.Source)
		if c.Source.Type == schema.SQLBit && t.composed() { // a computed one may be sent as digits in place of bits
			list[i] = "CAST(" + list[i] + " AS UNSIGNED)"
		}
		asWritten = asWritten && list[i] == mysqldb.QuoteName(t.fields[i].Name)
	}
	conditions := []string{s.Condition, t.window.condition(s.Overlap)}
	if asWritten && where(slices.Concat(t.filters, conditions)...) == "" {
		return t.query
	}
	hint := ""
	if t.orderBy != "" && where(slices.Concat(t.filters, conditions)...) != "" {
		// MySQL may then sort whole rows, and fails on one that outgrows the buffer. It allocates only what it needs.
		hint = "/*+ SET_VAR(sort_buffer_size = 268435456) */ "
	}
	from := t.source
	if t.def != nil && s.Condition != "" {
		if avoided := prefixIndexes(t.def, t.key.hasText); avoided != nil {
			from.from += " IGNORE INDEX (" + strings.Join(avoided, ", ") + ")"
		}
	}
	return from.selecting(hint+strings.Join(list, ", "), conditions...) + t.orderBy
}

// selectItem reads a TIMESTAMP as an instant, since its local time is ambiguous when daylight saving ends.
func selectItem(c schema.Source) string {
	switch {
	case c.Name == "": // a column of a Hive table that the source lacks
		return "NULL"
	case c.Type == schema.SQLTimestamp:
		return "UNIX_TIMESTAMP(" + mysqldb.QuoteName(c.Name) + ")"
	}
	return mysqldb.QuoteName(c.Name)
}

// findTables lists the run's sources.
func (r *run) findTables(ctx context.Context) error {
	defs, err := r.definitions(ctx)
	if err != nil {
		return err
	}
	for _, def := range defs {
		r.tables = append(r.tables, &table{source: newSource(def, r.Query, r.Where), layout: r.Layout})
	}
	return nil
}

// describe finds the sources' columns. The server checks each one's grants and definition.
func (r *run) describe(ctx context.Context) error {
	for _, t := range r.tables {
		if err := r.open(ctx, &t.source, len(r.Columns) == 0); err != nil {
			return err
		}
		if err := r.chooseColumns(t); err != nil {
			return err
		}
	}
	return r.checkMappings()
}

// definitions returns the tables to import, or one nil for a query.
func (r *run) definitions(ctx context.Context) ([]*mysqldb.Table, error) {
	if r.Query != "" {
		return []*mysqldb.Table{nil}, nil
	}
	all, err := r.lead.TableNames(ctx)
	if err != nil {
		return nil, err
	}
	r.sourceNames = all
	names := slices.Clone(all)
	if r.Table != "" {
		name, err := r.findTable(ctx, all)
		if err != nil {
			return nil, err
		}
		names = []string{name}
	}
	for _, excluded := range r.Exclude {
		if name, ok := match(all, excluded); ok {
			names = slices.DeleteFunc(names, func(n string) bool { return n == name })
			r.note("Skipping table: %s", name)
		} else {
			r.note("--exclude-tables names %q, which the database does not have%s", excluded, suggest.Hint(excluded, all))
		}
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("the database %s has no table that this account can see; check --connect, and grant SELECT", r.db.Config.Database)
	}
	found, err := r.lead.Tables(ctx, r.db.Config.Database, names)
	if err != nil {
		return nil, err
	}
	defs := make([]*mysqldb.Table, len(names))
	for i, name := range names {
		if defs[i] = found[name]; defs[i] == nil {
			return nil, fmt.Errorf("%s: %w", name, errAltered)
		}
	}
	if r.peers = all; r.Table != "" && defs[0].Partitions == nil {
		r.peers, err = r.lead.Contemporaries(ctx, defs[0], all)
	}
	return defs, err
}

func (r *run) findTable(ctx context.Context, all []string) (string, error) {
	if name, ok := match(all, r.Table); ok {
		return name, nil
	}
	// The server hides a table that the account may not read, but says so when asked for it.
	if _, err := r.lead.Describe(ctx, "SELECT * FROM "+mysqldb.QuoteName(r.Table)); mysqldb.Is(err, mysqldb.ErrTableDenied) {
		return "", fmt.Errorf("%s: %w; check the name, and grant SELECT on it", r.Table, err)
	}
	hint := suggest.Hint(r.Table, all)
	if hint == "" {
		hint = "; list-tables shows those that it has"
	}
	return "", fmt.Errorf("the database %s has no table %q%s", r.db.Config.Database, r.Table, hint)
}

// match finds the name itself, or else the only one that differs from it in case alone.
func match(names []string, name string) (string, bool) {
	if slices.Contains(names, name) {
		return name, true
	}
	alike := slices.DeleteFunc(slices.Clone(names), func(n string) bool { return !strings.EqualFold(n, name) })
	if len(alike) != 1 {
		return "", false
	}
	return alike[0], true
}

var (
	conditionsToken = regexp.MustCompile(`\\?\$CONDITIONS`)
	orderByClause   = regexp.MustCompile(`(?i)\border\s+by\b`)
	limitClause     = regexp.MustCompile(`(?i)\b(limit|fetch|lock|for)\b`)
)

// newSource returns the source that reads def or, if that is nil, the query.
func newSource(def *mysqldb.Table, query, filter string) source {
	s := source{def: def, query: query}
	if def != nil {
		s.from, s.rows, s.bytes = def.SQLName(), def.Rows, def.Bytes
	}
	// A line break ends any comment in the user's SQL before our own goes on.
	if strings.TrimSpace(filter) != "" {
		s.filters = []string{"(" + strings.TrimRight(filter, "; \t\r\n") + "\n)"}
	}
	return s
}

// open describes s, unless survey has. The account must be able to read every column if whole is set.
func (r *run) open(ctx context.Context, s *source, whole bool) (err error) {
	if s.def == nil {
		err = r.openQuery(ctx, s)
	} else if s.fields == nil {
		err = r.openTable(ctx, s, whole)
	}
	if err == nil && s.filters != nil {
		if _, err = r.lead.Describe(ctx, s.selecting("1")); err != nil {
			err = fmt.Errorf("--where: %w", err)
		}
	}
	if err != nil {
		return s.failed(err)
	}
	return nil
}

func (r *run) openQuery(ctx context.Context, s *source) (err error) {
	query := s.query
	s.query = strings.TrimRight(conditionsToken.ReplaceAllLiteralString(query, "(1 = 1)"), "; \t\r\n")
	if s.fields, err = r.lead.Describe(ctx, s.query); err != nil {
		if mysqldb.Is(err, mysqldb.ErrSyntax) && !conditionsToken.MatchString(query) {
			return fmt.Errorf("%w; if the shell took $CONDITIONS for a variable, put the query in single quotes", err)
		}
		return err
	}
	seen := map[string]bool{}
	for _, f := range s.fields {
		if seen[strings.ToLower(f.Name)] {
			return fmt.Errorf("two columns are called %q; give one another name with AS", f.Name)
		}
		seen[strings.ToLower(f.Name)] = true
	}
	inner := s.query + "\n"
	if r.lead.MariaDB && r.Readers == 1 && orderByClause.MatchString(inner) && !limitClause.MatchString(inner) {
		inner += "LIMIT 18446744073709551615" // without a limit, MariaDB drops a subquery's order
	}
	s.from = "(" + inner + ") AS q"
	return nil
}

func (r *run) openTable(ctx context.Context, s *source, whole bool) (err error) {
	names, invisible := make([]string, len(s.def.Columns)), false
	for i, c := range s.def.Columns {
		names[i], invisible = mysqldb.QuoteName(c.Name), invisible || c.Invisible
	}
	// Only * shows that no column is denied to the account, and only names reach the invisible ones.
	if whole || len(names) == 0 {
		if s.fields, err = r.lead.Describe(ctx, "SELECT * FROM "+s.from); err != nil || !invisible {
			return err
		}
	}
	s.fields, err = r.lead.Describe(ctx, "SELECT "+strings.Join(names, ", ")+" FROM "+s.from)
	return err
}
