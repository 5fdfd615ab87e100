package syntax

import (
	"cmp"

	"github.com/sqimport/sqimport/schema"
)

func (p *parser) create(at Pos) Statement {
	switch {
	case p.accept("database", "schema"):
		return &CreateDatabase{Pos: at, IfNotExists: p.accept("if not exists"), Name: p.name(), Comment: p.strAfter("comment"),
			Location: p.strAfter("location"), Properties: p.propertiesAfter("with dbproperties")}
	case p.accept("view"):
		return p.view(&CreateView{Pos: at})
	case p.accept("or replace view"):
		return p.view(&CreateView{Pos: at, Replace: true})
	case p.sees("materialized"):
		p.unsupported("a materialized view")
	case p.sees("index") || p.sees("role"):
		p.unsupported("CREATE " + p.text[p.pos():p.peek().end])
	}
	temporary := p.accept("temporary")
	switch {
	case p.accept("function"):
		f := &CreateFunction{Pos: at, Temporary: temporary, Name: p.tableName().Name}
		p.expect("as")
		if f.Class = p.str(); p.accept("using") {
			list(p, func() string { return p.anyName() + p.str() })
		}
		return f
	case temporary && p.accept("macro"):
		m := &CreateMacro{Pos: at, Name: p.name()}
		if !p.accept("( )") {
			m.Parameters = enclosed(p, p.plainColumn)
		}
		m.Body = p.expr()
		return m
	}
	return p.createTable(&CreateTable{Pos: at, Temporary: temporary})
}

func (p *parser) createTable(s *CreateTable) *CreateTable {
	s.External = p.accept("external")
	transactional := p.accept("transactional")
	p.expect("table")
	s.IfNotExists, s.Name = p.accept("if not exists"), p.tableName()
	if p.accept("like") {
		s.Like = new(p.tableName())
	} else if p.sees("(") {
		s.Columns = p.columns(&s.Constraints)
	}
	s.Comment = p.strAfter("comment")
	if p.accept("partitioned by") {
		s.PartitionKeys = p.columns(&s.Constraints)
	}
	if p.accept("clustered by") {
		s.Buckets = p.buckets()
	}
	if p.accept("skewed by") {
		p.skipEnclosed()
		p.expect("on")
		p.skipEnclosed()
		p.accept("stored as directories")
	}
	s.Storage, s.Location, s.Properties = p.storage(), p.strAfter("location"), p.propertiesAfter("tblproperties")
	if transactional {
		s.Properties["transactional"] = "true"
	}
	if s.Like == nil && p.accept("as") {
		s.As = p.query()
	}
	return s
}

func (p *parser) plainColumn() schema.Column {
	return schema.Column{Name: p.name(), Type: p.dataType(), Comment: p.strAfter("comment")}
}

// columns reads a list of columns, and adds the constraints among them to constraints.
func (p *parser) columns(constraints *[]schema.Constraint) []schema.Column {
	var columns []schema.Column
	p.expect("(")
	for more := true; more; more = p.accept(",") {
		if p.sees("constraint") || p.sees("primary key") || p.sees("foreign key") || p.sees("unique (") || p.sees("check (") {
			*constraints = append(*constraints, p.constraint(""))
		} else {
			columns = append(columns, p.column(constraints))
		}
	}
	p.expect(")")
	return columns
}

var constraintWords = wordSet("constraint not default check primary unique references")

func (p *parser) column(constraints *[]schema.Constraint) schema.Column {
	c := p.plainColumn()
	for p.peek().kind == tokenWord && constraintWords[p.peek().text] {
		*constraints = append(*constraints, p.constraint(c.Name))
	}
	c.Comment = cmp.Or(c.Comment, p.strAfter("comment"))
	return c
}

// constraint reads a constraint of a column, or of the table if column is empty.
func (p *parser) constraint(column string) schema.Constraint {
	c := schema.Constraint{Column: column}
	if p.accept("constraint") {
		c.Name = p.name()
	}
	start := p.pos()
	expression := func() string {
		start := p.pos()
		p.expr()
		return p.since(start)
	}
	switch {
	case p.accept("not null"):
		c.Kind = schema.NotNull
	case p.accept("default"):
		c.Kind, c.Text = schema.Default, expression()
	case p.accept("check"):
		c.Kind, c.Text = schema.Check, expression()
	default:
		if !p.accept("primary key", "foreign key", "unique") && !p.sees("references") {
			p.expected("a constraint")
		}
		if column == "" {
			enclosed(p, p.name)
		}
		if p.accept("references") {
			p.tableName()
			enclosed(p, p.name)
		}
		c.Kind, c.Text = schema.Key, p.since(start)
	}
	c.Disabled = p.accept("disable", "not enforced")
	if !c.Disabled && p.accept("enable", "enforced") && c.Kind == schema.Key {
		Fail(start, "Hive does not enforce keys; write DISABLE NOVALIDATE")
	}
	p.accept("validate", "novalidate")
	p.accept("rely", "norely")
	return c
}

func (p *parser) buckets() *schema.Buckets {
	b := &schema.Buckets{Columns: enclosed(p, p.name)}
	if p.accept("sorted by") {
		b.SortedBy = enclosed(p, func() schema.SortKey {
			return schema.SortKey{Column: p.name(), Descending: !p.accept("asc") && p.accept("desc")}
		})
	}
	p.expect("into")
	b.Count = int(p.integer())
	p.expect("buckets")
	return b
}

var delimiterClauses = []struct{ phrase, property string }{
	{"fields terminated by", schema.FieldDelimiter}, {"escaped by", schema.EscapeCharacter},
	{"collection items terminated by", schema.CollectionDelimiter}, {"map keys terminated by", schema.MapKeyDelimiter},
	{"lines terminated by", schema.LineDelimiter}, {"null defined as", schema.NullFormat},
}

func (p *parser) rowFormat() RowFormat {
	if p.accept("row format serde") {
		return RowFormat{SerDe: p.str(), Properties: p.propertiesAfter("with serdeproperties")}
	}
	f := RowFormat{Properties: map[string]string{}}
	if p.accept("row format") {
		p.expect("delimited")
		for _, clause := range delimiterClauses {
			if p.accept(clause.phrase) {
				f.Properties[clause.property] = p.str()
			}
		}
	}
	return f
}

func (p *parser) storage() Storage {
	s := Storage{Pos: p.pos(), RowFormat: p.rowFormat()}
	if p.accept("stored by") {
		s.Handler, s.Properties = p.str(), p.propertiesAfter("with serdeproperties")
	} else if p.accept("stored as") {
		s.FileFormat = p.fileFormat()
	}
	return s
}

func (p *parser) fileFormat() string {
	if !p.accept("inputformat") {
		return p.name()
	}
	class := p.str()
	p.expect("outputformat")
	p.str()
	return class
}

func (p *parser) propertiesAfter(phrase string) map[string]string {
	if p.accept(phrase) {
		return p.properties()
	}
	return map[string]string{}
}

func (p *parser) properties() map[string]string {
	properties := map[string]string{}
	p.expect("(")
	for more := true; more; more = p.accept(",") {
		key := p.str()
		properties[key] = p.strAfter("=")
	}
	p.expect(")")
	return properties
}

func (p *parser) view(v *CreateView) *CreateView {
	v.IfNotExists, v.Name = p.accept("if not exists"), p.tableName()
	if p.sees("(") {
		v.Columns = enclosed(p, func() schema.Column { return schema.Column{Name: p.name(), Comment: p.strAfter("comment")} })
	}
	v.Comment = p.strAfter("comment")
	if p.accept("partitioned on") {
		v.PartitionKeys = enclosed(p, p.name)
	}
	v.Properties = p.propertiesAfter("tblproperties")
	p.expect("as")
	return p.viewQuery(v)
}

func (p *parser) viewQuery(v *CreateView) *CreateView {
	start := p.pos()
	v.Query = p.query()
	v.Text = p.since(start)
	return v
}

func (p *parser) drop(at Pos) *Drop {
	p.accept("temporary")
	d := &Drop{Pos: at, What: p.peek().text}
	if p.accept("schema") {
		d.What = "database"
	} else if !p.accept("table", "view", "database", "function", "macro") {
		p.expected("TABLE, VIEW, DATABASE, FUNCTION or MACRO")
	}
	d.IfExists, d.Name = p.accept("if exists"), p.tableName()
	d.Cascade = !p.accept("purge", "restrict") && p.accept("cascade")
	return d
}
