package hql

import (
	"maps"
	"slices"
	"strings"

	"github.com/sqimport/sqimport/hql/udf"
)

const keywords = `alter analyze and array as between by case cast cluster columns create cross data database databases delete delimited desc describe
	directory distinct distribute drop else end except exists explain extended external fields formatted from full function functions group having
	inner inpath insert intersect into join lateral left like limit load local location merge not null on or order outer over overwrite partition
	partitioned partitions right select set show sort stored table tables tblproperties temporary terminated then truncate union update use using
	values view views when where with`

// Database returns the current database.
func (s *Session) Database() string { return s.database }

// Ended reports whether a script has said QUIT or EXIT.
func (s *Session) Ended() bool { return s.ended }

// Completions returns the words that start with prefix, in order and in lower case: keywords, functions,
// databases, tables, and the columns of the tables that the statement being typed names.
func (s *Session) Completions(statement, prefix string) []string {
	words := slices.Concat(strings.Fields(keywords), udf.Names(), slices.Collect(maps.Keys(s.macros)))
	if s.options.Executor == nil {
		databases, _ := s.store.Catalog.Databases() // what cannot be listed is not offered
		tables, _ := s.store.Tables(s.database)
		words = slices.Concat(words, databases, tables)
		for _, name := range strings.FieldsFunc(strings.ToLower(statement), func(r rune) bool { return strings.ContainsRune(" \t\n,.()`;", r) }) {
			if _, named := slices.BinarySearch(tables, name); !named {
				continue
			}
			if e, err := s.store.Lookup(s.database, name); err == nil {
				for _, c := range e.Table.AllColumns() {
					words = append(words, c.Name)
				}
			}
		}
	}
	prefix = strings.ToLower(prefix)
	words = slices.DeleteFunc(words, func(word string) bool { return !strings.HasPrefix(word, prefix) })
	slices.Sort(words)
	return slices.Compact(words)
}
