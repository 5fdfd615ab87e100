//go:build cgo

package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/urfave/cli/v2"

	"github.com/sqimport/sqimport/internal/storage/remote"
)

func TestRunHQL(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	err := errors.Join(
		os.WriteFile("first.hql", []byte("SET hivevar:who=Ada;"), 0o666),
		os.WriteFile("main.hql", []byte("SELECT '${hivevar:who}', '${hiveconf:day}';"), 0o666),
		os.WriteFile("job.json", []byte(`{"name": "Daily", "type": "HDInsightHive", "typeProperties":
			{"scriptPath": ".\\main.hql", "defines": {"day": 5}, "arguments": ["--hivevar", "who=a=b"]}}`), 0o666))
	if err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct {
		args []string
		want string
	}{
		{nil, "2\n"},
		{[]string{"-i", "first.hql", "-hiveconf", "day=1,2", "-f", "main.hql"}, "Ada\t1,2\n"},
		{[]string{"-d", "n=3", "--memory-limit", "256M", "-e", "SELECT ${n}"}, "3\n"},
		{[]string{"--activity", "job.json"}, "note: activity \"Daily\" runs on this machine, in " + filepath.Join(dir, "warehouse") + ", not on a cluster\na=b\t5\n"},
		{[]string{"-e", "SELECT 1;\nSELECT lengt('a'); SELECT 3"}, "1\n-e:2:8: there is no function lengt; did you mean length?\n  SELECT lengt('a')\n         ^\n"},
		{[]string{"--force", "-e", "USE x; SELECT 3"}, "-e:1:5: database x does not exist\n  USE x\n      ^\n3\n-e: 1 of the statements failed\n"},
		{[]string{"-e", "SELECT 1", "-f", "main.hql"}, "give the script in one way: -f FILE, -e SQL, --activity FILE or standard input\n"},
		{[]string{"--memory-limit", "lots"}, "--memory-limit: \"lots\" is not a size of at least 1M, such as 512M or 2G\n"},
	} {
		var out strings.Builder
		c := &console{stdin: strings.NewReader("SELECT 1 + 1"), stdout: &out, stderr: &out, fs: remote.New(&remote.Settings{})}
		if err := c.run(t.Context(), []*cli.Command{c.runHQLCommand()}, append([]string{"run-hql"}, test.args...)); err != nil {
			fmt.Fprintln(&out, err)
		}
		if out.String() != test.want {
			t.Errorf("%q printed\n%swant\n%s", test.args, &out, test.want)
		}
	}
}
