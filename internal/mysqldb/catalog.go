package mysqldb

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
)

// Table is the definition of a table or view.
type Table struct {
	Database, Name string
	View           bool
	Engine         string
	// Transactional is false if a snapshot does not cover the table.
	Transactional bool
	Comment       string
	// Rows and Bytes are the server's estimates.
	Rows, Bytes      int64
	Created, Updated string
	Partitions       []string
	// Columns has every column that the account may see, invisible ones too, in table order.
	Columns []TableColumn
	// Indexes has the B-tree indexes that a query can use: the primary key, then the unique ones, then the rest.
	Indexes []Index

	// On MariaDB and before MySQL 8, Created is the time of a file, which a rename sets to the present.
	fileTime, justCreated bool
}

// TableColumn is a column as information_schema describes it.
type TableColumn struct {
	Name      string
	DataType  string // such as "int"
	FullType  string // such as "int unsigned"
	Collation string
	Comment   string
	Invisible bool
}

// Index is an index of a table.
type Index struct {
	Name   string
	Unique bool
	Parts  []IndexPart
}

// IndexPart is one column of an index.
type IndexPart struct {
	Column     string // empty for an expression
	Prefix     bool   // only the start of the value is indexed
	Descending bool
}

// PrimaryKey is the name of the primary key's index.
const PrimaryKey = "PRIMARY"

// SQLName returns the table's name as a statement spells it.
func (t *Table) SQLName() string { return QuoteName(t.Database) + "." + QuoteName(t.Name) }

// Key returns the primary key's parts, or nil.
func (t *Table) Key() []IndexPart {
	if len(t.Indexes) > 0 && t.Indexes[0].Name == PrimaryKey {
		return t.Indexes[0].Parts
	}
	return nil
}

// Follows reports whether t, described later, is still the table that old described. Added partitions change nothing.
func (t *Table) Follows(old *Table) bool {
	if t.View != old.View || !t.SameColumns(old) {
		return false
	}
	if len(t.Partitions) > len(old.Partitions) && len(old.Partitions) > 0 {
		return !slices.ContainsFunc(old.Partitions, func(p string) bool { return !slices.Contains(t.Partitions, p) })
	}
	// Without transactions the rows are from their own moment anyway, and the time may be that of the last write.
	return (t.Created == old.Created || !t.Transactional) && slices.Equal(t.Partitions, old.Partitions)
}

// SameColumns reports whether two tables have the same columns and engine.
func (t *Table) SameColumns(other *Table) bool {
	return t.Engine == other.Engine && slices.EqualFunc(t.Columns, other.Columns, func(a, b TableColumn) bool {
		return a.Name == b.Name && a.FullType == b.FullType && a.Collation == b.Collation
	})
}

// SwapCounts counts the statements on the whole server that may put other rows under a table's name.
type SwapCounts struct{ Renames, Alters string }

// SwapCounts returns the counts so far, which are empty if the server does not give them.
func (c *Conn) SwapCounts(ctx context.Context) SwapCounts {
	status := c.variables(ctx, "SHOW GLOBAL STATUS WHERE Variable_name IN ('Com_rename_table', 'Com_alter_table')")
	return SwapCounts{Renames: status["com_rename_table"], Alters: status["com_alter_table"]}
}

// Contemporary reports whether other could show t's creation time if it took t's name.
func (t *Table) Contemporary(other *Table) bool {
	if t.fileTime {
		return t.justCreated
	}
	return other.Created == t.Created
}

// Contemporaries returns those of all the tables in t's database for which Contemporary is true.
func (c *Conn) Contemporaries(ctx context.Context, t *Table, all []string) ([]string, error) {
	if t.fileTime && t.justCreated {
		return all, nil
	} else if t.fileTime {
		return nil, nil
	}
	return c.Names(ctx, "SELECT TABLE_NAME FROM information_schema.TABLES WHERE TABLE_SCHEMA = "+QuoteString(t.Database)+
		" AND UNIX_TIMESTAMP(CREATE_TIME) = "+QuoteString(t.Created))
}

// HasTablesOutsideSnapshots reports whether the URL's database has a table without transactions.
func (c *Conn) HasTablesOutsideSnapshots(ctx context.Context) (bool, error) {
	engines, err := c.Names(ctx, "SELECT DISTINCT LOWER(ENGINE) FROM information_schema.TABLES WHERE TABLE_SCHEMA = DATABASE() AND ENGINE IS NOT NULL")
	return slices.ContainsFunc(engines, func(engine string) bool { return !snapshotEngines[engine] }), err
}

// ErrNoDatabaseNamed is the error of a command that needs a database when the URL names none.
var ErrNoDatabaseNamed = errors.New("--connect names no database; the form is " + urlForm)

// Names returns the first column of a small result, in byte order.
func (c *Conn) Names(ctx context.Context, query string) ([]string, error) {
	r, err := c.Query(ctx, query)
	if err != nil {
		return nil, err
	}
	names := make([]string, len(r.Rows))
	for i, row := range r.Rows {
		names[i] = row[0].String
	}
	slices.Sort(names)
	return names, nil
}

// TableNames returns the tables and views of the URL's database, in byte order.
func (c *Conn) TableNames(ctx context.Context) ([]string, error) {
	if c.config.Database == "" {
		return nil, ErrNoDatabaseNamed
	}
	return c.Names(ctx, "SHOW TABLES")
}

// manyNames is the count from which it is cheaper to describe a whole database.
const manyNames = 200

// Tables describes those of the named tables that exist in a database, in a fixed number of
// statements. The names are exact, whatever the server's rule for letter case.
func (c *Conn) Tables(ctx context.Context, database string, names []string) (map[string]*Table, error) {
	return c.tables(ctx, database, names, true)
}

// Definitions is Tables without the estimates, update times and indexes, which cost the server the most.
func (c *Conn) Definitions(ctx context.Context, database string, names []string) (map[string]*Table, error) {
	return c.tables(ctx, database, names, false)
}

func (c *Conn) tables(ctx context.Context, database string, names []string, whole bool) (map[string]*Table, error) {
	tables := map[string]*Table{}
	if len(names) == 0 {
		return tables, nil
	}
	wanted := map[string]bool{}
	for _, name := range names {
		wanted[name] = true
	}
	where := " WHERE TABLE_SCHEMA = " + QuoteString(database)
	if list := QuoteStrings(names); len(names) < manyNames && len(list) < c.MaxPacket/2 {
		where += " AND TABLE_NAME IN " + list
	}
	query := func(columns, view, rest string) string {
		return "SELECT " + columns + ", TABLE_NAME FROM information_schema." + view + where + rest
	}
	each := func(r *Result, add func(t *Table, row []string)) {
		for _, values := range r.Rows {
			row := Strings(values)
			if name := row[len(row)-1]; wanted[name] {
				if tables[name] == nil {
					tables[name] = &Table{Database: database, Name: name}
				}
				add(tables[name], row)
			}
		}
	}
	estimates := "0, 0, 0"
	if whole {
		estimates = "TABLE_ROWS, DATA_LENGTH, UNIX_TIMESTAMP(UPDATE_TIME)"
	}
	queries := []string{
		query("TABLE_TYPE, ENGINE, TABLE_COMMENT, "+estimates+", UNIX_TIMESTAMP(CREATE_TIME), CREATE_OPTIONS, "+
			"UNIX_TIMESTAMP(CREATE_TIME) > UNIX_TIMESTAMP(NOW(3)) - 1.1", "TABLES", ""),
		query("COLUMN_NAME, DATA_TYPE, COLUMN_TYPE, COLLATION_NAME, COLUMN_COMMENT, EXTRA", "COLUMNS", " ORDER BY ORDINAL_POSITION"),
	}
	if whole {
		queries = append(queries, query("INDEX_NAME, NON_UNIQUE, COLUMN_NAME, SUB_PART, COLLATION", "STATISTICS",
			" AND INDEX_TYPE = 'BTREE' /*!80000 AND IS_VISIBLE = 'YES' */ /*M!100600 AND IGNORED = 'NO' */ ORDER BY INDEX_NAME <> 'PRIMARY', NON_UNIQUE, INDEX_NAME, SEQ_IN_INDEX"))
	}
	results, err := c.QueryAll(ctx, queries...)
	if err != nil {
		return nil, err
	}
	partitioned := false
	each(results[0], func(t *Table, row []string) {
		t.View, t.Engine, t.Updated, t.Created = strings.Contains(row[0], "VIEW"), row[1], row[5], row[6]
		if t.Transactional = t.View || snapshotEngines[strings.ToLower(t.Engine)]; !t.View {
			t.Comment = row[2]
		}
		t.Rows, _ = strconv.ParseInt(row[3], 10, 64) // NULL for a view
		t.Bytes, _ = strconv.ParseInt(row[4], 10, 64)
		t.fileTime, t.justCreated = !c.dictionary, row[8] == "1"
		partitioned = partitioned || strings.Contains(row[7], "partitioned")
	})
	each(results[1], func(t *Table, row []string) {
		t.Columns = append(t.Columns, TableColumn{
			Name: row[0], DataType: row[1], FullType: row[2], Collation: row[3], Comment: row[4], Invisible: strings.Contains(row[5], "INVISIBLE"),
		})
	})
	if whole {
		each(results[2], func(t *Table, row []string) {
			if n := len(t.Indexes); n == 0 || t.Indexes[n-1].Name != row[0] {
				t.Indexes = append(t.Indexes, Index{Name: row[0], Unique: row[1] == "0"})
			}
			index := &t.Indexes[len(t.Indexes)-1]
			index.Parts = append(index.Parts, IndexPart{Column: row[2], Prefix: row[3] != "", Descending: row[4] == "D"})
		})
	}
	if partitioned {
		partitions, err := c.Query(ctx, query("PARTITION_NAME", "PARTITIONS", " AND PARTITION_NAME IS NOT NULL ORDER BY 1"))
		if err != nil {
			return nil, err
		}
		each(partitions, func(t *Table, row []string) { t.Partitions = append(t.Partitions, row[0]) })
	}
	return tables, nil
}

// snapshotEngines are the engines that take part in START TRANSACTION WITH CONSISTENT SNAPSHOT.
var snapshotEngines = map[string]bool{"innodb": true, "rocksdb": true, "tokudb": true}
