package hql

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"os/user"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sqimport/sqimport/hql/catalog"
	"github.com/sqimport/sqimport/schema"
)

// defaults has the settings that are honoured. Any other is taken for tuning and accepted, unless it is in fixed.
var defaults = map[string]string{
	"avro.output.codec":                      "deflate",
	"hive.cli.errors.ignore":                 "false",
	"hive.cli.print.header":                  "false",
	"hive.default.fileformat":                "textfile",
	"hive.default.fileformat.managed":        "none",
	"hive.display.partition.cols.separately": "true",
	"hive.exec.compress.output":              "false",
	"hive.exec.drop.ignorenonexistent":       "true",
	"hive.exec.dynamic.partition":            "true",
	"hive.exec.dynamic.partition.mode":       "nonstrict",
	"hive.exec.max.dynamic.partitions":       "1000",
	"hive.exec.orc.default.compress":         "zlib",
	"hive.groupby.orderby.position.alias":    "false",
	"hive.groupby.position.alias":            "false",
	"hive.orderby.position.alias":            "true",
	"hive.query.timeout.seconds":             "0",
	"hive.support.quoted.identifiers":        "column",
	"hive.variable.substitute":               "true",
	outputCodecSetting:                       "org.apache.hadoop.io.compress.DefaultCodec",
	"parquet.compression":                    "snappy",
}

// fixed has the settings that would change answers and can only have one value here.
var fixed = map[string]string{
	"hive.autogen.columnalias.prefix.includefuncname": "false",
	"hive.autogen.columnalias.prefix.label":           "_c",
	"hive.avro.proleptic.gregorian.default":           "true",
	"hive.avro.timestamp.skip.conversion":             "false",
	"hive.cli.pretty.output.num.cols":                 "-1",
	"hive.cli.print.escape.crlf":                      "false",
	"hive.compat":                                     "0.12",
	"hive.constraint.notnull.enforce":                 "true",
	"hive.datetime.formatter":                         "SIMPLE",
	"hive.ddl.createtablelike.properties.whitelist":   "",
	"hive.ddl.output.format":                          "text",
	"hive.decode.partition.name":                      "false",
	"hive.default.nulls.last":                         "false",
	"hive.default.serde":                              schema.TextSerDe,
	"hive.error.on.empty.partition":                   "false",
	"hive.exec.default.partition.name":                "__HIVE_DEFAULT_PARTITION__",
	"hive.exec.rowoffset":                             "false",
	"hive.exec.script.wrapper":                        "",
	"hive.external.table.purge.default":               "false",
	"hive.insert.into.external.tables":                "true",
	"hive.int.timestamp.conversion.in.seconds":        "false",
	"hive.lazysimple.extended_boolean_literal":        "false",
	"hive.limit.query.max.table.partition":            "-1",
	"hive.local.time.zone":                            "LOCAL",
	"hive.mapred.mode":                                "nonstrict",
	"hive.output.file.extension":                      "",
	"hive.parquet.date.proleptic.gregorian.default":   "true",
	"hive.parquet.timestamp.skip.conversion":          "true",
	"hive.parquet.write.int64.timestamp":              "false",
	"hive.resultset.use.unique.column.names":          "false",
	"hive.script.recordreader":                        "org.apache.hadoop.hive.ql.exec.TextRecordReader",
	"hive.script.recordwriter":                        "org.apache.hadoop.hive.ql.exec.TextRecordWriter",
	"hive.script.serde":                               schema.TextSerDe,
	"hive.strict.checks.cartesian.product":            "false",
	"hive.strict.checks.large.query":                  "false",
	"hive.strict.checks.no.partition.filter":          "false",
	"hive.strict.checks.orderby.no.limit":             "false",
	"hive.table.parameters.default":                   "",
	"hive.test.currenttimestamp":                      "",
	"hive.test.mode":                                  "false",
	"hive.transform.escape.input":                     "false",
	"hive.typecheck.on.insert":                        "true",
	"mapreduce.input.linerecordreader.line.maxlength": "2147483647",
	"orc.force.positional.evolution":                  "false",
	"orc.proleptic.gregorian.default":                 "true",
	"parquet.column.index.access":                     "false",
	"textinputformat.record.delimiter":                "",
}

const outputCodecSetting = "mapreduce.output.fileoutputformat.compress.codec"

// synonyms has the older names of settings.
var synonyms = map[string]string{"mapred.output.compression.codec": outputCodecSetting, "orc.compress": "hive.exec.orc.default.compress"}

func presentName(key string) string { return cmp.Or(synonyms[key], key) }

// outputCodec returns the compression that the settings ask for, in a table that names none.
func (s *Session) outputCodec(f schema.Format) schema.Codec {
	key := cmp.Or(map[schema.Format]string{schema.ORC: "hive.exec.orc.default.compress", schema.Parquet: "parquet.compression", schema.Avro: "avro.output.codec"}[f], outputCodecSetting)
	if f != schema.ORC && f != schema.Parquet && !s.enabled("hive.exec.compress.output") {
		return ""
	}
	name, _ := s.setting(key)
	return must(catalog.Codec(name))
}

// parseTimeLimit reads how long a statement may run, which is 0 for ever.
func parseTimeLimit(text string) (time.Duration, error) {
	if seconds, err := strconv.ParseUint(strings.TrimSuffix(cmp.Or(text, "0"), "sec"), 10, 31); err == nil {
		return time.Duration(seconds) * time.Second, nil
	} else if limit, err := time.ParseDuration(strings.Replace(text, "min", "m", 1)); err == nil {
		return limit, nil
	}
	return 0, fmt.Errorf("hive.query.timeout.seconds must be a time such as 30s, not %q", text)
}

func (s *Session) setting(key string) (string, bool) {
	for _, layer := range []map[string]string{s.settings, defaults, fixed} {
		if value, ok := layer[key]; ok {
			return value, true
		}
	}
	return "", false
}

func (s *Session) enabled(key string) bool {
	value, _ := s.setting(key)
	return strings.EqualFold(value, "true")
}

func (s *Session) configure(key, value string) error {
	if only, ok := fixed[key]; ok && s.options.Executor == nil && !strings.EqualFold(value, only) {
		return fmt.Errorf("%s can only be %s", key, cmp.Or(only, "empty"))
	}
	if usual := defaults[key]; (usual == "true" || usual == "false") && !strings.EqualFold(value, "true") && !strings.EqualFold(value, "false") {
		return fmt.Errorf("%s must be true or false, not %q", key, value)
	}
	if key == "hive.query.timeout.seconds" {
		if _, err := parseTimeLimit(value); err != nil {
			return err
		}
	}
	s.settings[key], s.settings[presentName(key)] = value, value
	return nil
}

// variable returns the value of ${name}.
func (s *Session) variable(name string) (string, bool) {
	switch namespace, key, _ := strings.Cut(name, ":"); namespace {
	case "env":
		return os.LookupEnv(key)
	case "hiveconf":
		return s.setting(key)
	case "hivevar":
		name = key
	case "system":
		if _, set := s.variables[name]; !set {
			return systemProperty(key)
		}
	}
	value, ok := s.variables[name]
	return value, ok
}

// systemProperty returns those of Java's properties that scripts use.
func systemProperty(key string) (value string, ok bool) {
	var err error
	switch key {
	case "user.name":
		if u, err := user.Current(); err == nil {
			value = u.Username
		}
	case "user.home":
		value, err = os.UserHomeDir()
	case "user.dir":
		value, err = os.Getwd()
	case "java.io.tmpdir":
		value = os.TempDir()
	}
	return value, value != "" && err == nil
}

var reference = regexp.MustCompile(`\$\{[^}$ ]+\}`)

// substitute replaces variables, also inside quotes and in each other's values. One that is not set stays as it is.
func (s *Session) substitute(text string) (string, error) {
	const deepest, longest = 40, 1 << 28
	if !strings.Contains(text, "${") || !s.enabled("hive.variable.substitute") {
		return text, nil
	}
	for range deepest {
		size := len(text)
		replaced := reference.ReplaceAllStringFunc(text, func(whole string) string {
			value, ok := s.variable(whole[2 : len(whole)-1])
			if size += len(value); ok && size <= longest {
				return value
			}
			return whole
		})
		if size > longest {
			break
		}
		if replaced == text {
			return text, nil
		}
		text = replaced
	}
	return "", fmt.Errorf("variables nest more than %d deep or grow past %d bytes; one may refer to itself", deepest, longest)
}

func (x *statement) set(argument string) {
	name, value, assigns := strings.Cut(argument, "=")
	name, value = strings.TrimSpace(name), strings.TrimSpace(value)
	switch namespace, key, _ := strings.Cut(name, ":"); {
	case name == "" || name == "-v":
		for _, key := range slices.Sorted(maps.Keys(x.settings)) {
			x.printRow(key + "=" + x.settings[key])
		}
		for _, key := range slices.Sorted(maps.Keys(x.variables)) {
			x.printRow("hivevar:" + key + "=" + x.variables[key])
		}
	case !assigns:
		value, ok := x.variable(name)
		if !ok {
			value, ok = x.setting(name)
		}
		if ok {
			x.printRow(name + "=" + value)
		} else {
			x.printRow(name + " is undefined")
		}
	case namespace == "env":
		check(fmt.Errorf("%s cannot be set", name))
	case namespace == "hivevar":
		x.variables[key] = value
	case namespace == "system":
		x.variables[name] = value
	default:
		check(x.configure(strings.TrimPrefix(name, "hiveconf:"), value))
	}
}
