package loader

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// The statements that put a chunk's rows into a table.

func (s *sink) loadStatement(c *chunk, reader string) string {
	var settings []string
	targets := joinColumns(c.columns, ", ", func(c *column) string {
		if !c.IsHex() {
			return c.quoted()
		}
		variable := fmt.Sprintf("@hex%d", len(settings))
		settings = append(settings, fmt.Sprintf("%s = UNHEX(%s)", c.quoted(), variable))
		return variable
	})
	statement := fmt.Sprintf("LOAD DATA LOCAL INFILE 'Reader::%s' INTO TABLE %s CHARACTER SET utf8mb4 (%s)", reader, s.into, targets)
	if len(settings) > 0 {
		statement += " SET " + strings.Join(settings, ", ")
	}
	return statement
}

// placeholder stands for a value to store. MySQL would convert a bare parameter to the column's character set
// itself, and then not say which column it is that lacks a character.
func (c *column) placeholder() string {
	if c.narrow {
		return "CONVERT(? USING utf8mb4)"
	}
	return "?"
}

func (s *sink) insertStatement(columns []*column, verb string, rows int) string {
	row := ",(" + joinColumns(columns, ",", (*column).placeholder) + ")"
	statement := fmt.Sprintf("%s INTO %s (%s) VALUES %s", verb, s.into, joinColumns(columns, ", ", (*column).quoted), strings.Repeat(row, rows)[1:])
	if s.OnDuplicate == Update {
		statement += s.upsertClause(columns)
	}
	return statement
}

// upsertClause updates only the row that has the same key. The server would also take one that collides
// on any other unique key, so that case is made to fail, by a subquery with too many rows.
func (s *sink) upsertClause(columns []*column) string {
	key := s.keyAmong(columns)
	same := joinColumns(key, " AND ", func(c *column) string { return fmt.Sprintf("%s <=> VALUES(%[1]s)", c.quoted()) })
	clause := fmt.Sprintf(" ON DUPLICATE KEY UPDATE %s = IF(%s, %[1]s, (SELECT %[1]s FROM (SELECT 1 UNION SELECT 2) two))", key[0].quoted(), same)
	for _, c := range columns {
		if !slices.Contains(key, c) {
			clause += fmt.Sprintf(", %s = VALUES(%[1]s)", c.quoted())
		}
	}
	return clause
}

// updateStatement takes the values to set and then those of the key, each in the order of columns.
func (s *sink) updateStatement(columns []*column) string {
	var set, where []string
	for _, c := range columns {
		if slices.Contains(s.updateKey, c) {
			where = append(where, c.quoted()+" = ?")
		} else {
			set = append(set, c.quoted()+" = "+c.placeholder())
		}
	}
	return fmt.Sprintf("UPDATE %s SET %s WHERE %s", s.into, strings.Join(set, ", "), strings.Join(where, " AND "))
}

// keyAmong returns the key that identifies a row to update, or nil if the columns do not hold one.
func (s *sink) keyAmong(columns []*column) []*column {
	for _, key := range s.table.uniqueKeys {
		if subset(key.columns, columns) && (s.updateKey == nil || subset(key.columns, s.updateKey) && subset(s.updateKey, key.columns)) {
			return key.columns
		}
	}
	return nil
}

func subset(part, whole []*column) bool {
	return !slices.ContainsFunc(part, func(c *column) bool { return !slices.Contains(whole, c) })
}

// accept returns an error if rows with these columns cannot be stored.
func (s *sink) accept(columns []*column) error {
	missing := slices.DeleteFunc(slices.Clone(s.table.columns), func(c *column) bool { return !c.required || slices.Contains(columns, c) })
	switch {
	case len(columns) == 0:
		return errors.New("no field goes to a column that can be written")
	case !subset(s.updateKey, columns):
		return fmt.Errorf("the rows lack a column of --update-key %s", names(s.updateKey))
	case s.OnDuplicate == UpdateOnly && subset(columns, s.updateKey):
		return errors.New("every column is in --update-key, so there is nothing to update")
	case s.OnDuplicate == UpdateOnly:
		return nil
	case s.OnDuplicate == Update && s.keyAmong(columns) == nil && s.updateKey != nil:
		return fmt.Errorf("--update-mode allowinsert needs a primary or unique key on exactly %s", names(s.updateKey))
	case s.OnDuplicate == Update && s.keyAmong(columns) == nil:
		return fmt.Errorf("--on-duplicate update needs the rows to hold a primary or unique key of %s", s.table.name)
	case len(missing) > 0 && !s.table.triggers:
		return fmt.Errorf("no field for %s, which table %s requires", names(missing), s.table.name)
	}
	return nil
}
