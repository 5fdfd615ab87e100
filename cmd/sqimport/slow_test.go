//go:build slow

package main

import (
	"strings"
	"testing"

	"github.com/sqimport/sqimport/internal/testdb"
)

const killRounds = 150

func TestHundredMegabyteValue(t *testing.T) {
	s := newSiteOn(t, testdb.Private(t, "--max-allowed-packet=1G"),
		"CREATE TABLE t (id INT PRIMARY KEY, s LONGTEXT); INSERT INTO t VALUES (1, 'a'), (2, REPEAT('0123456789', 10000000)), (3, 'z')")
	for _, format := range []string{"--as-parquetfile", "--as-avrodatafile", "--as-textfile"} {
		s.ok("import % --table t --target-dir @out --delete-target-dir --validate -m 1", format)
	}
	if got := s.read("out/part-m-00000"); got != "1,a\n2,"+strings.Repeat("0123456789", 10_000_000)+"\n3,z\n" {
		t.Errorf("the part has %d bytes", len(got))
	}
}
