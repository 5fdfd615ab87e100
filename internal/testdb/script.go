package testdb

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
)

var delimiterLine = regexp.MustCompile(`(?im)^DELIMITER[ \t]+(\S+)[ \t\r]*$`)

// LoadFile runs an SQL file, which may be gzipped, as LoadScript does.
func (s *Server) LoadFile(database, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // only read
	var r io.Reader = file
	if strings.HasSuffix(path, ".gz") {
		if r, err = gzip.NewReader(file); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	script, err := io.ReadAll(r)
	if err == nil {
		err = s.LoadScript(database, string(script))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// LoadScript runs a script written for the mysql client, on one connection to a database, which may be "".
func (s *Server) LoadScript(database, script string) (err error) {
	ctx := context.Background()
	db := s.Open(database)
	defer func() { err = errors.Join(err, db.Close()) }()
	conn, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, conn.Close()) }()
	// The server finds the end of a compound statement by itself, so a chosen delimiter can become a semicolon.
	delimiters := delimiterLine.FindAllStringSubmatch(script, -1)
	for i, part := range delimiterLine.Split(script, -1) {
		if i > 0 {
			end := regexp.MustCompile(`(?m)` + regexp.QuoteMeta(delimiters[i-1][1]) + `[ \t\r]*$`)
			part = end.ReplaceAllString(part, ";")
		}
		if _, err := conn.ExecContext(ctx, part+"\nDO 0"); err != nil {
			return err
		}
	}
	return nil
}
