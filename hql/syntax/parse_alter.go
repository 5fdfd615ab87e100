package syntax

func (p *parser) alter(at Pos) Statement {
	if p.accept("database", "schema") {
		s := &AlterDatabase{Pos: at, Name: p.name()}
		if p.accept("set owner") { // there are no owners here
			p.skipRest()
			return s
		}
		p.expect("set dbproperties")
		s.Properties = p.properties()
		return s
	}
	a := &Alter{Pos: at, View: p.accept("view")}
	if !a.View {
		p.expect("table")
	}
	a.Table = p.tableName()
	if a.View && (p.accept("as") || p.sees("select")) {
		return p.viewQuery(&CreateView{Pos: at, Name: a.Table, Replace: true, MustExist: true})
	}
	a.Partition = p.partition()
	a.Change = p.change()
	a.Cascade = !p.accept("restrict") && p.accept("cascade")
	return a
}

func (p *parser) change() Change {
	switch at := p.pos(); {
	case p.accept("rename to"):
		if spec := p.partition(); spec != nil {
			return Rename{Partition: spec}
		}
		return Rename{To: p.tableName()}
	case p.accept("add columns"):
		return AddColumns{Columns: enclosed(p, p.plainColumn)}
	case p.accept("replace columns"):
		return AddColumns{Columns: enclosed(p, p.plainColumn), Replace: true}
	case p.accept("change column", "change"):
		c := ChangeColumn{Old: p.name()}
		c.New = p.column(&c.Constraints)
		if c.First = p.accept("first"); p.accept("after") {
			c.After = p.name()
		}
		return c
	case p.accept("partition column ("):
		column := p.plainColumn()
		p.expect(")")
		return ChangeColumn{Old: column.Name, New: column, PartitionKey: true}
	case p.accept("set tblproperties"):
		return SetProperties{Properties: p.properties()}
	case p.accept("unset tblproperties"):
		return SetProperties{Unset: true, IfExists: p.accept("if exists"), Properties: p.properties()}
	case p.accept("set serde"):
		return SetStorage{Storage{Pos: at, RowFormat: RowFormat{SerDe: p.str(), Properties: p.propertiesAfter("with serdeproperties")}}}
	case p.accept("set serdeproperties"):
		return SetStorage{Storage{Pos: at, RowFormat: RowFormat{Properties: p.properties()}}}
	case p.accept("set fileformat"):
		return SetStorage{Storage{Pos: at, FileFormat: p.fileFormat(), RowFormat: RowFormat{SerDe: p.strAfter("serde")}}}
	case p.accept("set location"):
		return SetLocation{Location: p.str()}
	case p.accept("clustered by"):
		return SetBuckets{Buckets: p.buckets()}
	case p.accept("not clustered"):
		return SetBuckets{}
	case p.sees("add constraint"):
		p.next()
		return AddConstraint{Constraint: p.constraint("")}
	case p.accept("drop constraint"):
		return DropConstraint{Name: p.name()}
	case p.accept("add"):
		c := AddPartitions{IfNotExists: p.accept("if not exists")}
		for more := true; more; more = p.accept(",") || p.sees("partition") {
			c.Partitions, c.Locations = append(c.Partitions, p.requiredPartition()), append(c.Locations, p.strAfter("location"))
		}
		return c
	case p.accept("drop"):
		c := DropPartitions{IfExists: p.accept("if exists"), Partitions: list(p, p.requiredPartition)}
		p.accept("purge")
		return c
	case p.accept("exchange"):
		c := ExchangePartition{Partition: p.requiredPartition()}
		p.expect("with table")
		c.From = p.tableName()
		return c
	case p.accept("recover partitions"):
		return RepairPartitions{Add: true}
	case p.accept("compact", "concatenate", "touch", "update statistics", "skewed by", "not skewed", "not sorted", "not stored as directories", "into", "set owner",
		"set skewed location", "update columns"):
		p.skipRest()
		return Maintain{}
	}
	p.expected("a change such as RENAME TO, ADD COLUMNS, CHANGE, SET or ADD PARTITION")
	return nil
}

func (p *parser) requiredPartition() PartitionSpec {
	if !p.sees("partition (") {
		p.expected("PARTITION (...)")
	}
	return p.partition()
}

func (p *parser) msck(at Pos) *Alter {
	repair := p.accept("repair")
	p.expect("table")
	a := &Alter{Pos: at, Table: p.tableName()}
	drop, sync := p.accept("drop partitions"), p.accept("sync partitions")
	p.accept("add partitions")
	a.Change = RepairPartitions{Add: repair && !drop, Drop: repair && (drop || sync)}
	return a
}
