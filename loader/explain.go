package loader

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/internal/mysqldb"
	"github.com/sqimport/sqimport/loader/literal"
)

var errTooLarge = errors.New("the row is larger than the server's max_allowed_packet")

const (
	codeDuplicate       = 1062
	codeTruncated       = 1265
	codeManyRows        = 1242 // raised by upsertClause
	codeNoReferencedRow = 1452
)

func isLocalInfileRefusal(err error) bool { return mysqldb.Is(err, 1148, 3948, 4166) }

// isRowError reports whether a statement failed for the data of a row, and left the transaction standing.
func isRowError(err error) bool {
	e, ok := errors.AsType[*mysql.MySQLError](err)
	if !ok {
		return errors.Is(err, errTooLarge)
	}
	// The classes are bad data, a broken constraint and a trigger's SIGNAL. The codes are errors of the same kinds with no
	// class: row size, a cut value, bad characters, no partition, JSON, a wrong SRID, a CHECK, MariaDB's JSON.
	return slices.Contains([]string{"22", "23", "45"}, string(e.SQLState[:2])) ||
		slices.Contains([]uint16{1118, codeManyRows, codeTruncated, 1300, 1366, 3854, 3988, 1526, 1644, 3157, 3643, 3819, 4037, 4038}, e.Number)
}

var (
	keyInMessage     = regexp.MustCompile(`for key '(.*)'$`)
	foreignInMessage = regexp.MustCompile("FOREIGN KEY \\((.*?)\\) REFERENCES (.*?) \\(`")
	rowInMessage     = regexp.MustCompile(` at row \d+$`)
)

// explain turns the server's refusal of row i into a fault that names its columns and values.
func (s *sink) explain(c *chunk, i int, err error) error {
	e, ok := errors.AsType[*mysql.MySQLError](err)
	if !ok {
		return err
	}
	message := rowInMessage.ReplaceAllString(e.Message, "")
	reason := "is refused by the server: " + message
	concerns := func(k *column) bool {
		return strings.HasSuffix(message, "column '"+k.Name+"'") || strings.HasSuffix(message, "."+k.quoted()) || strings.HasSuffix(message, "."+k.Name+"'.")
	}
	key, foreign := keyInMessage.FindStringSubmatch(message), foreignInMessage.FindStringSubmatch(message)
	switch {
	case e.Number == codeDuplicate && key != nil:
		for _, unique := range s.table.uniqueKeys {
			if key[1] == unique.name || strings.HasSuffix(key[1], "."+unique.name) {
				reason, concerns = "is a duplicate in key "+unique.name, func(k *column) bool { return slices.Contains(unique.columns, k) }
			}
		}
	case e.Number == codeNoReferencedRow && foreign != nil:
		reason, concerns = "is a foreign key that "+foreign[2]+" lacks", func(k *column) bool { return strings.Contains(foreign[1], k.quoted()) }
	case e.Number == codeManyRows && s.OnDuplicate == Update:
		own := s.keyAmong(c.columns)
		reason, concerns = "is a duplicate in a unique key, of a row with another "+names(own), func(k *column) bool {
			return !slices.Contains(own, k) && slices.ContainsFunc(s.table.uniqueKeys, func(u uniqueKey) bool { return slices.Contains(u.columns, k) })
		}
	}

	var columns []*column
	var values []string
	for j, field := range c.fields(nil, i) {
		if k := c.columns[j]; concerns(k) {
			columns, values = append(columns, k), append(values, format.Excerpt(literal.AppendUnescaped(nil, field)))
			if e.Number == codeTruncated && k.Members != nil {
				reason = "is not a member of " + k.Declared
			}
		}
	}
	if len(columns) == 0 {
		return errors.New("the server refuses the row: " + message)
	}
	return fmt.Errorf("column %s: %s %s", names(columns), strings.Join(values, ", "), reason)
}

var (
	missingWord = regexp.MustCompile(`(?i)^(#?n/?a|nan|none|nil|-+|\?)$`)
	withUnit    = regexp.MustCompile(`\d.*[\p{Sc}%]|\p{Sc}.*\d`)
	dayNumber   = regexp.MustCompile(`^\d{5}([.,]\d+)?$`)
)

// withAdvice adds the way out to the refusal of a value that people often put in a column of numbers or dates.
func withAdvice(c *column, text []byte, err error) error {
	switch {
	case !c.IsNumber() && !c.IsDate():
	case missingWord.Match(text):
		return fmt.Errorf("%w; if it stands for NULL, give --null-non-string '%s'", err, text)
	case c.IsNumber() && withUnit.Match(text):
		return fmt.Errorf("%w; the column would lose the sign of its currency or unit, so remove that", err)
	case c.IsDate() && dayNumber.Match(text):
		return fmt.Errorf("%w; if it is a spreadsheet's count of days, format the cells as dates and save again", err)
	}
	return err
}
