package hql

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
)

// defaults has the settings that are honoured. Any other is taken for tuning and accepted, unless it is in fixed.
var defaults = map[string]string{
	"hive.cli.print.header":               "false",
	"hive.default.fileformat":             "textfile",
	"hive.exec.max.dynamic.partitions":    "1000",
	"hive.groupby.orderby.position.alias": "false",
	"hive.groupby.position.alias":         "false",
	"hive.orderby.position.alias":         "true",
	"hive.support.quoted.identifiers":     "column",
	"hive.variable.substitute":            "true",
}

// fixed has the settings that would change answers and can only have one value here.
var fixed = map[string]string{
	"hive.compat":                              "0.12",
	"hive.exec.default.partition.name":         "__HIVE_DEFAULT_PARTITION__",
	"hive.int.timestamp.conversion.in.seconds": "false",
	"hive.local.time.zone":                     "LOCAL",
	"hive.lazysimple.extended_boolean_literal": "false",
	"parquet.column.index.access":              "false",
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
		return fmt.Errorf("%s can only be %s", key, only)
	}
	s.settings[key] = value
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
	}
	value, ok := s.variables[name]
	return value, ok
}

// substitute replaces variables, also inside quotes and in each other's values. One that is not set stays as it is.
func (s *Session) substitute(text string) (string, error) {
	const deepest, longest = 40, 1 << 28
	if !strings.Contains(text, "${") || !s.enabled("hive.variable.substitute") {
		return text, nil
	}
	reference := regexp.MustCompile(`\$\{[^}$ ]+\}`)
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
