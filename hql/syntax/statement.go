package syntax

import "github.com/sqimport/sqimport/schema"

// Statement is a *Query or a pointer to one of the statement types in this file.
type Statement interface{ Position() Pos }

// Command is a client command such as SET, ADD JAR, dfs or !, whose argument is not SQL.
type Command struct {
	Pos
	Name, Argument string
}

// PartitionValue is one entry of a PARTITION clause.
type PartitionValue struct {
	Pos
	Key      string
	Operator string // "=", or a comparison in DROP PARTITION; empty for a dynamic partition
	Value    string
}

// PartitionSpec is a PARTITION clause.
type PartitionSpec []PartitionValue

// RowFormat is a ROW FORMAT clause. DELIMITED is held as the SerDe properties that it stands for.
type RowFormat struct {
	SerDe      string
	Properties map[string]string
}

// Storage is ROW FORMAT with STORED AS or STORED BY.
type Storage struct {
	Pos
	RowFormat
	FileFormat string // a word such as orc, or an input format's class
	Handler    string
}

// Insert has a target for each INSERT clause. The targets of a multi-insert share one FROM.
type Insert struct {
	Pos
	Targets []Target
}

// Target is one destination of an INSERT, with its rows.
type Target struct {
	Pos
	Overwrite   bool
	Table       TableName
	Partition   PartitionSpec
	IfNotExists bool
	Columns     []string
	Directory   string // in place of Table
	Local       bool   // Directory is on the local disk
	Storage     Storage
	Query       *Query
}

// Load is LOAD DATA.
type Load struct {
	Pos
	Local, Overwrite bool
	Path             string
	Table            TableName
	Partition        PartitionSpec
}

// Assignment is one entry of an UPDATE's SET.
type Assignment struct {
	Pos
	Column string
	Value  Expr
}

// Update is UPDATE, or DELETE when Set is empty.
type Update struct {
	Pos
	Table TableName
	Set   []Assignment
	Where Expr
}

// Merge is MERGE INTO.
type Merge struct {
	Pos
	Target  *Table
	Source  Source
	On      Expr
	Clauses []MergeClause
}

// MergeClause is one WHEN. A matched one without Set deletes.
type MergeClause struct {
	Pos
	Matched   bool
	Condition Expr
	Set       []Assignment
	Columns   []string
	Values    []Expr
}

// CreateTable is CREATE TABLE in all its forms.
type CreateTable struct {
	Pos
	Name                             TableName
	Temporary, External, IfNotExists bool
	Columns, PartitionKeys           []schema.Column
	Constraints                      []schema.Constraint
	Comment                          string
	Buckets                          *schema.Buckets
	Storage                          Storage
	Location                         string
	Properties                       map[string]string
	Like                             *TableName
	As                               *Query
}

// CreateView is CREATE VIEW, or ALTER VIEW ... AS.
type CreateView struct {
	Pos
	Name                            TableName
	Replace, IfNotExists, MustExist bool
	Columns                         []schema.Column // names and comments only
	Comment                         string
	PartitionKeys                   []string
	Properties                      map[string]string
	Query                           *Query
	Text                            string // of Query
}

// CreateDatabase is CREATE DATABASE.
type CreateDatabase struct {
	Pos
	Name, Comment, Location string
	IfNotExists             bool
	Properties              map[string]string
}

// AlterDatabase is ALTER DATABASE ... SET DBPROPERTIES.
type AlterDatabase struct {
	Pos
	Name       string
	Properties map[string]string
}

// CreateFunction is CREATE FUNCTION.
type CreateFunction struct {
	Pos
	Name, Class string
	Temporary   bool
}

// CreateMacro is CREATE TEMPORARY MACRO.
type CreateMacro struct {
	Pos
	Name       string
	Parameters []schema.Column
	Body       Expr
}

// Drop removes a "table", "view", "database", "function" or "macro".
type Drop struct {
	Pos
	What              string
	Name              TableName
	IfExists, Cascade bool
}

// Truncate is TRUNCATE TABLE.
type Truncate struct {
	Pos
	Table     TableName
	Partition PartitionSpec
	Force     bool
}

// Use is USE.
type Use struct {
	Pos
	Database string
}

// Show lists "databases", "tables", "views", "columns", "partitions", "functions" or
// "tblproperties", or prints "create table".
type Show struct {
	Pos
	What      string
	Of        TableName // only the database for tables and views
	Type      string    // of the tables wanted, such as MANAGED_TABLE
	Pattern   string    // or the key of a property
	Partition PartitionSpec
}

// Describe describes a "table", "database" or "function".
type Describe struct {
	Pos
	What      string
	Extended  bool // or FORMATTED
	Formatted bool
	Name      TableName
	Partition PartitionSpec
	Path      []string // a column and its members
}

// Explain is EXPLAIN.
type Explain struct {
	Pos
	Statement Statement
}

// Analyze is ANALYZE TABLE.
type Analyze struct {
	Pos
	Table TableName
}

// Alter is ALTER TABLE, ALTER VIEW or MSCK.
type Alter struct {
	Pos
	View      bool
	Table     TableName
	Partition PartitionSpec
	Cascade   bool
	Change    Change
}

// Change is what an Alter does: one of the types below.
type Change interface{ change() }

type (
	// Rename is RENAME TO, for the table or with Partition for a partition.
	Rename struct {
		To        TableName
		Partition PartitionSpec
	}
	// AddColumns is ADD COLUMNS or REPLACE COLUMNS.
	AddColumns struct {
		Columns []schema.Column
		Replace bool
	}
	// ChangeColumn is CHANGE COLUMN, or with PartitionKey PARTITION COLUMN.
	ChangeColumn struct {
		Old          string
		New          schema.Column
		Constraints  []schema.Constraint
		First        bool
		After        string
		PartitionKey bool
	}
	// SetProperties is SET or UNSET TBLPROPERTIES.
	SetProperties struct {
		Properties      map[string]string
		Unset, IfExists bool
	}
	// SetStorage is SET SERDE, SET SERDEPROPERTIES or SET FILEFORMAT.
	SetStorage struct{ Storage }
	// SetLocation is SET LOCATION.
	SetLocation struct{ Location string }
	// SetBuckets is CLUSTERED BY, or NOT CLUSTERED when Buckets is nil.
	SetBuckets struct{ Buckets *schema.Buckets }
	// AddPartitions is ADD PARTITION. Locations has an entry for each partition.
	AddPartitions struct {
		Partitions  []PartitionSpec
		Locations   []string
		IfNotExists bool
	}
	// DropPartitions is DROP PARTITION.
	DropPartitions struct {
		Partitions []PartitionSpec
		IfExists   bool
	}
	// ExchangePartition is EXCHANGE PARTITION ... WITH TABLE.
	ExchangePartition struct {
		Partition PartitionSpec
		From      TableName
	}
	// RepairPartitions is MSCK. It only checks unless Add or Drop is set.
	RepairPartitions struct{ Add, Drop bool }
	// AddConstraint is ADD CONSTRAINT.
	AddConstraint struct{ Constraint schema.Constraint }
	// DropConstraint is DROP CONSTRAINT.
	DropConstraint struct{ Name string }
	// Maintain is upkeep that changes no row, such as COMPACT, CONCATENATE or TOUCH.
	Maintain struct{}
)

func (Rename) change()            {}
func (AddColumns) change()        {}
func (ChangeColumn) change()      {}
func (SetProperties) change()     {}
func (SetStorage) change()        {}
func (SetLocation) change()       {}
func (SetBuckets) change()        {}
func (AddPartitions) change()     {}
func (DropPartitions) change()    {}
func (ExchangePartition) change() {}
func (RepairPartitions) change()  {}
func (AddConstraint) change()     {}
func (DropConstraint) change()    {}
func (Maintain) change()          {}
