package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/sqimport/sqimport/internal/storage/remote"
)

const exampleShop = `CREATE TABLE orders (id INT PRIMARY KEY, status VARCHAR(9), quantity INT); INSERT INTO orders VALUES (1, 'paid', 2);
	CREATE TABLE events (id INT PRIMARY KEY); INSERT INTO events VALUES (1);
	CREATE TABLE users (id INT PRIMARY KEY, updated DATETIME); INSERT INTO users VALUES (1, '2024-01-01');
	CREATE TABLE post (category TEXT); CREATE TABLE totals (n INT)`

var (
	example = regexp.MustCompile(`(?m)^    sqimport ((?:.*\\\n)*.*)$`)
	// elsewhere matches an example that needs a store or a cluster, whose own tests run its like.
	elsewhere = regexp.MustCompile(`(s3a?|hdfs|gs|abfss?|wasbs?|hive2)://`)
)

// TestManualExamples runs each page's commands in order, in a directory that has the files that they name.
func TestManualExamples(t *testing.T) {
	pages, _ := filepath.Glob("../../docs/*.md")
	ran := 0
	for _, page := range append(pages, "../../README.md") {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		if examples := example.FindAllStringSubmatch(string(text), -1); examples != nil {
			t.Run(filepath.Base(page), func(t *testing.T) {
				s := newSite(t, exampleShop)
				for _, m := range examples {
					ran += s.runExample(m[1], filepath.Base(page) == "commands.md")
				}
			})
		}
	}
	if ran < 20 {
		t.Errorf("only %d examples ran", ran)
	}
}

// runExample runs one command, or only checks its flags, and returns how many it ran. With fresh
// set, or for a page's first, it lays out the files again.
func (s *site) runExample(line string, fresh bool) int {
	if fresh && !strings.HasPrefix(line, "job --exec") || s.list("*") == nil {
		s.layOutExampleFiles(!strings.HasPrefix(line, "import"))
	}
	line = strings.NewReplacer("jdbc:mysql://HOST/shop", s.db.URL(), "jdbc:mysql://HOST", s.db.URL(), "--connect URL", "--connect "+s.db.URL(), "--username etl", "--username root").Replace(line)
	split, err := exec.Command("sh", "-c", `printf '%s\0' `+line).Output()
	if err != nil {
		s.t.Fatalf("%s: %v", line, err)
	}
	args := strings.Split(strings.TrimSuffix(string(split), "\x00"), "\x00")
	if c := (&console{fs: remote.New(&remote.Settings{})}); elsewhere.MatchString(line) {
		if _, err := c.normalize(c.commands(), args); err != nil {
			s.t.Errorf("%s: %v", line, err)
		}
		return 0
	}
	s.ok("", args...)
	return 1
}

func (s *site) layOutExampleFiles(imported bool) {
	s.dir, s.stdin = s.t.TempDir(), "\n"
	s.t.Chdir(s.dir)
	s.t.Setenv("SQIMPORT_JOBS", s.path("jobs"))
	s.t.Setenv("USER", "root")
	s.sql("DELETE FROM orders WHERE id > 1")
	s.write("secret", "\n")
	s.write("orders-1.csv", "id,status,quantity\n2,new,5\n")
	s.write("nightly.hql", "SELECT '${day}';")
	s.write("factory/activity.json", `{"name": "daily", "type": "HDInsightHive", "typeProperties": {"scriptPath": "daily.hql"}}`)
	s.write("factory/daily.hql", "SELECT 1;")
	if imported {
		s.ok("import-all-tables % --warehouse-dir @warehouse")
	}
}
