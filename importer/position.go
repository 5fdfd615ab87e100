package importer

import (
	"context"
	"fmt"
	"math/big"
	"regexp"
	"strings"

	"github.com/sqimport/sqimport/internal/mysqldb"
	"github.com/sqimport/sqimport/internal/value"
	"github.com/sqimport/sqimport/schema"
)

// position is a place on an incremental import's check column, as a decimal number: the value
// itself, or seconds since 1970. A TIMESTAMP counts in UTC, and a DATE or DATETIME as it reads.
// The empty position means that there is none.
type position string

var plainNumber = regexp.MustCompile(`^-?\d+(\.\d*)?([eE][-+]?\d{1,3})?$`)

func (p position) rat() *big.Rat {
	r, ok := new(big.Rat).SetString(string(p))
	if !ok { // a manifest that someone edited; the lowest sensible place loses nothing
		return new(big.Rat)
	}
	return r
}

func (p position) cmp(q position) int { return p.rat().Cmp(q.rat()) }

func (p position) minus(n int64) position {
	r := p.rat()
	return decimalPosition(r.Sub(r, big.NewRat(n, 1)))
}

func decimalPosition(r *big.Rat) position {
	digits, _ := r.FloatPrec()
	return position(r.FloatString(digits))
}

func (p position) micros() int64 {
	r := p.rat()
	r.Mul(r, big.NewRat(value.MicrosPerSecond, 1))
	return new(big.Int).Div(r.Num(), r.Denom()).Int64()
}

func microsPosition(micros int64) position {
	return decimalPosition(big.NewRat(micros, value.MicrosPerSecond))
}

// checkColumn is the column that an incremental import follows.
type checkColumn struct {
	mysqldb.Field
	sql string
}

// zoneSlack exceeds any zone's offset.
const zoneSlack = 86400

// compare returns the condition that the column stands in the relation op to p.
func (c checkColumn) compare(op string, p position) string {
	local := func(p position) string {
		return "'" + string(value.AppendTimestamp(nil, max(p.micros(), minMicros))) + "'"
	}
	switch {
	case !dated(c.Type):
		return c.sql + " " + op + " " + string(p)
	case c.Type != schema.SQLTimestamp:
		return c.sql + " " + op + " " + local(p)
	}
	exact := "UNIX_TIMESTAMP(" + c.sql + ") " + op + " " + decimalText(p)
	if op[0] == '>' && p.micros() > 3*zoneSlack*value.MicrosPerSecond { // a rough bound that an index can use
		return c.sql + " > " + local(p.minus(zoneSlack)) + " AND " + exact
	}
	return exact
}

var minMicros = value.Days(1, 1, 1) * value.MicrosPerDay

func decimalText(p position) string { return string(decimalPosition(p.rat())) }

// parse reads a --last-value, in which a time is local to the server's session.
func (c checkColumn) parse(ctx context.Context, conn *mysqldb.Conn, text string) (position, error) {
	text = strings.Trim(strings.TrimSpace(text), "'")
	if text == "" || text == "null" || dated(c.Type) && strings.Trim(text, "0-:. ") == "" {
		return "", nil // the ways in which Sqoop jobs say "from the start"
	}
	if !dated(c.Type) {
		if !plainNumber.MatchString(text) {
			return "", fmt.Errorf("--last-value %q is not a number, as the column %s is", text, c.Name)
		}
		return position(text), nil
	}
	micros, err := value.ParseTimestamp([]byte(text))
	if err != nil {
		return "", fmt.Errorf("--last-value %q is not a time, as the column %s is; write it like '2024-02-29 13:45:00'", text, c.Name)
	}
	if c.Type != schema.SQLTimestamp {
		return microsPosition(micros), nil
	}
	// Of the two instants that an hour repeated by daylight saving may mean, the earlier loses nothing.
	local := "'" + string(value.AppendTimestamp(nil, micros)) + "'"
	row, err := conn.Row(ctx, fmt.Sprintf("SELECT IF(FROM_UNIXTIME(UNIX_TIMESTAMP(%[1]s) - 3600) = CAST(%[1]s AS DATETIME(6)), UNIX_TIMESTAMP(%[1]s) - 3600, UNIX_TIMESTAMP(%[1]s))", local))
	if err != nil {
		return "", err
	}
	if instant := position(row[0]); instant.rat().Sign() > 0 {
		return instant, nil
	}
	return microsPosition(micros), nil // outside TIMESTAMP's range, where the zone cannot matter
}

// spell returns p as --last-value takes it, and as Sqoop logs it.
func (c checkColumn) spell(ctx context.Context, conn *mysqldb.Conn, p position, asDate bool) (string, error) {
	if p == "" || !dated(c.Type) {
		return string(p), nil
	}
	micros := p.micros()
	if c.Type == schema.SQLTimestamp {
		row, err := conn.Row(ctx, "SELECT FROM_UNIXTIME("+decimalText(p)+")")
		if err != nil {
			return "", err
		}
		if local, err := value.ParseTimestamp([]byte(row[0])); err == nil {
			micros = local
		}
	}
	if days, inDay := value.SplitTimestamp(micros); asDate && inDay == 0 {
		return string(value.AppendDate(nil, days)), nil
	}
	return string(value.AppendJDBCTimestamp(nil, micros)), nil
}
