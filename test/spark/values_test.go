//go:build spark

package spark

import (
	"encoding/hex"
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"time"
)

// Both sides' values are brought to one spelling, by the column's type in MySQL.

const null = "NULL"

func isBytes(sqlType string) bool {
	return strings.HasSuffix(sqlType, "binary") || strings.HasSuffix(sqlType, "blob") || sqlType == "geometry" || sqlType == "point"
}

func isDate(sqlType string) bool {
	return sqlType == "date" || sqlType == "datetime" || sqlType == "timestamp"
}

func fromMySQL(sqlType, _, text string) string {
	switch {
	case isBytes(sqlType):
		text = hex.EncodeToString([]byte(text))
	case sqlType == "bit":
		text = new(big.Int).SetBytes([]byte(text)).String()
	case isDate(sqlType) && strings.Trim(text, "0-:. ") == "":
		return null
	}
	return canonical(sqlType, text)
}

func fromSpark(sqlType, sparkType, text string) string {
	switch {
	case isBytes(sqlType): // text files hold spaced hex
		text = strings.ToLower(strings.ReplaceAll(text, " ", ""))
	case sparkType == "boolean":
		text = map[string]string{"false": "0", "true": "1"}[text]
	case sparkType == "bigint" && sqlType == "time":
		if millis, err := strconv.ParseInt(strings.TrimPrefix(text, "-"), 10, 64); err == nil {
			text = fmt.Sprintf("%s%02d:%02d:%02d.%03d", strings.TrimRight(text, "0123456789"), millis/3600e3, millis/60e3%60, millis/1e3%60, millis%1e3)
		}
	case sparkType == "bigint" && isDate(sqlType): // Sqoop's Avro schema holds milliseconds
		if millis, err := strconv.ParseInt(text, 10, 64); err == nil {
			text = time.UnixMilli(millis).UTC().Format("2006-01-02 15:04:05.000")
		}
	}
	return canonical(sqlType, text)
}

func canonical(sqlType, text string) string {
	switch {
	case sqlType == "float" || sqlType == "double":
		if f, err := strconv.ParseFloat(text, map[string]int{"float": 32, "double": 64}[sqlType]); err == nil {
			text = fmt.Sprint(f)
		}
	case strings.HasSuffix(sqlType, "int") && !isBytes(sqlType) || sqlType == "decimal" || sqlType == "year":
		if n, ok := new(big.Rat).SetString(text); ok {
			text = n.RatString()
		}
	case isDate(sqlType) || sqlType == "time":
		if strings.Contains(text, ".") {
			text = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
		}
		text = strings.TrimSuffix(text, " 00:00:00")
	}
	return strconv.Quote(text)
}
