package importer

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/sqimport/sqimport/internal/mysqldb"
)

var sqlWord = regexp.MustCompile("`(?:[^`]|``)+`|[\\pL\\pN_$]+")

// maxViewDepth bounds the walk through views of views.
const maxViewDepth = 16

// baseTables returns every table that a source may read, or nil if that cannot be known, as when
// it calls a stored function. It errs on the side of more: any word in the SQL that is also a
// table's name counts.
func (r *run) baseTables(ctx context.Context, s *source) ([]*mysqldb.Table, error) {
	var bases []*mysqldb.Table
	texts := append(slices.Clone(s.filters), s.query)
	seen := map[[2]string]bool{}
	if s.def != nil && s.def.View {
		texts = append(texts, s.from)
	} else if s.def != nil {
		bases, seen[[2]string{s.def.Database, s.def.Name}] = []*mysqldb.Table{s.def}, true
	}
	for depth := 0; ; depth++ {
		words := sqlWords(strings.Join(texts, " "))
		if len(words) == 0 {
			return bases, nil
		}
		list := mysqldb.QuoteStrings(append(words, strings.ToLower(r.db.Config.Database)))
		routine, err := r.lead.Row(ctx, "SELECT 1 FROM information_schema.ROUTINES WHERE ROUTINE_TYPE = 'FUNCTION' AND LOWER(ROUTINE_SCHEMA) IN "+list+" AND LOWER(ROUTINE_NAME) IN "+list+" LIMIT 1")
		if err != nil || routine != nil || depth == maxViewDepth {
			return nil, err
		}
		named, err := r.lead.Query(ctx, "SELECT TABLE_SCHEMA, TABLE_NAME FROM information_schema.TABLES WHERE LOWER(TABLE_SCHEMA) IN "+list+" AND LOWER(TABLE_NAME) IN "+list)
		if err != nil {
			return nil, err
		}
		texts = nil
		for _, row := range named.Rows {
			database, name := row[0].String, row[1].String
			if seen[[2]string{database, name}] {
				continue
			}
			seen[[2]string{database, name}] = true
			defs, err := r.lead.Tables(ctx, database, []string{name})
			if err != nil || defs[name] == nil {
				return nil, err
			}
			if !defs[name].View {
				bases = append(bases, defs[name])
				continue
			}
			definition, err := r.viewDefinition(ctx, defs[name])
			if definition == "" {
				return nil, err
			}
			texts = append(texts, definition)
		}
	}
}

// viewDefinition returns a view's SELECT, or "" unless the account can see it and all that it reads.
func (r *run) viewDefinition(ctx context.Context, view *mysqldb.Table) (string, error) {
	row, err := r.lead.Row(ctx, "SELECT VIEW_DEFINITION FROM information_schema.VIEWS WHERE TABLE_SCHEMA = "+
		mysqldb.QuoteString(view.Database)+" AND TABLE_NAME = "+mysqldb.QuoteString(view.Name))
	if row == nil || row[0] == "" {
		return "", err
	}
	// The view may run with its definer's rights; the same SELECT from us runs with ours.
	if _, err := r.lead.Describe(ctx, row[0]); mysqldb.IsLost(err) {
		return "", err
	} else if err != nil {
		row[0] = ""
	}
	return row[0], nil
}

// sqlWords returns the names that SQL may hold, in lower case.
func sqlWords(sql string) []string {
	var words []string
	for _, word := range sqlWord.FindAllString(strings.ToLower(sql), -1) {
		if word[0] == '`' {
			word = strings.ReplaceAll(word[1:len(word)-1], "``", "`")
		}
		words = append(words, word)
	}
	slices.Sort(words)
	return slices.Compact(words)
}
