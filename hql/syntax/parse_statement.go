package syntax

import (
	"strings"

	"github.com/sqimport/sqimport/internal/suggest"
)

// clusterWords start statements that only make sense on a cluster.
var clusterWords = wordSet("grant revoke lock unlock export import repl start commit rollback abort kill")

func (p *parser) statement() Statement {
	switch t := p.peek(); {
	case p.accept("explain"):
		for p.accept("extended", "formatted", "logical", "cbo", "dependency", "vectorization", "only", "summary", "operator", "expression", "detail") {
			continue // every plan is shown in one way
		}
		p.descend()
		return &Explain{Pos: t.pos, Statement: p.statement()}
	case p.accept("create"):
		return p.create(t.pos)
	case p.accept("drop"):
		return p.drop(t.pos)
	case p.accept("alter"):
		return p.alter(t.pos)
	case p.accept("msck"):
		return p.msck(t.pos)
	case p.accept("truncate"):
		p.accept("table")
		return &Truncate{Pos: t.pos, Table: p.tableName(), Partition: p.partition(), Force: p.accept("force")}
	case p.accept("use"):
		return &Use{Pos: p.pos(), Database: p.name()}
	case p.accept("show"):
		return p.show(t.pos)
	case p.accept("describe", "desc"):
		return p.describe(t.pos)
	case p.accept("analyze table"):
		s := &Analyze{Pos: t.pos, Table: p.tableName()}
		p.partition()
		p.expect("compute statistics")
		p.skipRest()
		return s
	case p.accept("load data"):
		s := &Load{Pos: t.pos, Local: p.accept("local")}
		p.expect("inpath")
		s.Path, s.Overwrite = p.str(), p.accept("overwrite")
		p.expect("into table")
		s.Table, s.Partition = p.tableName(), p.partition()
		return s
	case p.accept("update"):
		return &Update{Pos: t.pos, Table: p.tableName(), Set: p.assignments(), Where: p.exprAfter("where")}
	case p.accept("delete from"):
		return &Update{Pos: t.pos, Table: p.tableName(), Where: p.exprAfter("where")}
	case p.accept("merge into"):
		return p.merge(t.pos)
	case t.kind == tokenWord && clusterWords[t.text]:
		p.unsupported(strings.ToUpper(t.text))
	case !p.sees("select") && !p.sees("with") && !p.sees("from") && !p.sees("insert") && !p.sees("(") && !p.sees("values") && !p.sees("map") && !p.sees("reduce"):
		known := strings.Fields("SELECT INSERT CREATE DROP ALTER SHOW DESCRIBE LOAD UPDATE DELETE MERGE TRUNCATE EXPLAIN USE SET WITH FROM")
		Fail(t.pos, "no statement starts with %.40s%s", p.text[t.pos:t.end], suggest.Hint(t.text, known))
	}
	return p.queryOrInsert()
}

func (p *parser) queryOrInsert() Statement {
	insert := &Insert{Pos: p.pos()}
	with := p.with()
	if p.sees("insert") {
		target := p.target()
		target.Query = p.queryAfter(append(with, p.with()...))
		insert.Targets = []Target{target}
		return insert
	}
	if !p.accept("from") {
		return p.queryAfter(with)
	}
	from := p.source()
	if !p.sees("insert") {
		return p.queryFrom(with, p.selectFrom(from))
	}
	for p.sees("insert") {
		target := p.target()
		target.Query = p.queryFrom(with, p.selectFrom(from))
		insert.Targets = append(insert.Targets, target)
	}
	return insert
}

func (p *parser) target() Target {
	t := Target{Pos: p.pos()}
	p.expect("insert")
	if t.Overwrite = p.accept("overwrite"); !t.Overwrite {
		p.expect("into")
	} else if t.Local = p.accept("local directory"); t.Local || p.accept("directory") {
		if t.Directory = p.str(); t.Directory == "" {
			Fail(t.Pos, "the directory's name is empty")
		}
		t.Storage = p.storage()
		return t
	}
	p.accept("table")
	t.Table, t.Partition, t.IfNotExists = p.tableName(), p.partition(), p.accept("if not exists")
	if p.sees("(") && p.ahead(1).isName() {
		t.Columns = enclosed(p, p.name)
	}
	return t
}

// partition reads an optional PARTITION clause.
func (p *parser) partition() PartitionSpec {
	if !p.sees("partition (") {
		return nil
	}
	p.next()
	return enclosed(p, func() PartitionValue {
		v := PartitionValue{Pos: p.pos(), Key: p.name()}
		if op := infix[p.peek().text]; op.level == levelEqual || op.level == levelCompare {
			p.next()
			v.Operator, v.Value = op.function, p.partitionValue()
		}
		return v
	})
}

func (p *parser) partitionValue() string {
	sign := ""
	if p.accept("-") {
		sign = "-"
	}
	if p.accept("__hive_default_partition__") {
		return "__HIVE_DEFAULT_PARTITION__"
	}
	at := p.pos()
	l, ok := p.primary().(*Literal)
	if !ok || l.Kind == Null {
		Fail(at, "a partition's value must be a literal")
	}
	if l.Kind == Number {
		return sign + strings.TrimRight(l.Text, "yslbd")
	}
	return sign + l.Text
}

func (p *parser) assignments() []Assignment {
	p.expect("set")
	return list(p, func() Assignment {
		a := Assignment{Pos: p.pos(), Column: p.name()}
		p.expect("=")
		a.Value = p.expr()
		return a
	})
}

func (p *parser) merge(at Pos) *Merge {
	m := &Merge{Pos: at, Target: p.namedTable()}
	p.expect("using")
	m.Source = p.table()
	p.expect("on")
	m.On = p.expr()
	for more := true; more; more = p.sees("when") {
		c := MergeClause{Pos: p.pos()}
		p.expect("when")
		c.Matched = !p.accept("not")
		p.expect("matched")
		c.Condition = p.exprAfter("and")
		p.expect("then")
		if !c.Matched {
			if p.expect("insert"); p.sees("(") {
				c.Columns = enclosed(p, p.name)
			}
			p.expect("values")
			c.Values = enclosed(p, p.expr)
		} else if !p.accept("delete") {
			p.expect("update")
			c.Set = p.assignments()
		}
		m.Clauses = append(m.Clauses, c)
	}
	return m
}

func (p *parser) show(at Pos) *Show {
	s := &Show{Pos: at, What: p.peek().text, Of: TableName{Pos: at}}
	switch {
	case p.accept("databases", "schemas"):
		s.What = "databases"
	case p.accept("functions"):
	case p.accept("tables", "views"):
		if p.accept("in", "from") {
			s.Of.Database = p.name()
		}
		if s.What == "tables" && p.accept("where") {
			if p.name() != "table_type" {
				Fail(at, "SHOW TABLES can only test table_type")
			}
			p.expect("=")
			s.Type = strings.ToUpper(p.str())
			return s
		}
	case p.accept("table extended"):
		if s.What = "table extended"; p.accept("in", "from") {
			s.Of.Database = p.name()
		}
		if p.expect("like"); p.peek().isName() {
			s.Pattern = p.name()
		} else {
			s.Pattern = p.str()
		}
		s.Partition = p.partition()
		return s
	case p.accept("conf"):
		s.Pattern = p.str()
		return s
	case p.accept("create database", "create schema"):
		s.What, s.Of.Database = "create database", p.name()
		return s
	case p.accept("columns in", "columns from"):
		if s.Of = p.tableName(); p.accept("in", "from") {
			if s.Of.Database != "" {
				Fail(p.pos(), "the database is named twice")
			}
			s.Of.Database = p.name()
		}
	case p.accept("partitions"):
		s.Of, s.Partition = p.tableName(), p.partition()
		return s
	case p.accept("create table"):
		s.What, s.Of = "create table", p.tableName()
		return s
	case p.accept("tblproperties"):
		if s.Of = p.tableName(); p.accept("(") {
			s.Pattern = p.str()
			p.expect(")")
		}
		return s
	default:
		p.expected("DATABASES, TABLES, VIEWS, COLUMNS, PARTITIONS, FUNCTIONS, TBLPROPERTIES or CREATE TABLE")
	}
	if p.accept("like") || p.peek().kind != tokenEnd {
		if p.peek().isName() {
			s.Pattern = p.name()
		} else {
			s.Pattern = p.str()
		}
	}
	return s
}

func (p *parser) describe(at Pos) *Describe {
	d := &Describe{Pos: at, What: "table"}
	if p.accept("database", "schema") {
		d.What = "database"
	} else if p.accept("function") {
		d.What = "function"
	}
	d.Formatted = p.accept("formatted")
	d.Extended = d.Formatted || p.accept("extended")
	if d.What == "function" {
		t := p.next()
		d.Name = TableName{Pos: t.pos, Name: strings.ToLower(t.text)}
		return d
	}
	d.Name, d.Partition = p.tableName(), p.partition()
	for more := p.peek().isName(); more; more = p.accept(".") {
		if p.peek().kind == tokenString { // '$elem$', '$key$' or '$value$'
			d.Path = append(d.Path, p.str())
		} else {
			d.Path = append(d.Path, p.anyName())
		}
	}
	return d
}
