package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/magiconair/properties"
	"golang.org/x/term"

	"github.com/sqimport/sqimport/internal/mysqldb"
	"github.com/sqimport/sqimport/internal/storage"
)

// connectFlags are the flags of every command that talks to MySQL.
type connectFlags struct {
	url, user, passwordFile, paramFile string
	password                           *string
	prompt, verbose                    bool
	// properties holds Hadoop's -D settings.
	properties map[string]string
}

func (f *connectFlags) declare() *flagGroup {
	return group("Connection").
		text(&f.url, "connect", "the database's `URL`: jdbc:mysql://HOST[:PORT]/DATABASE[?KEY=VALUE&...]").
		text(&f.user, "username", "log in as `USER`").
		toggle(&f.prompt, "P", "ask for the password; without a password flag, SQIMPORT_PASSWORD holds it").
		text(&f.passwordFile, "password-file", "read the password from `FILE`, less one final newline").
		optional(&f.password, "password", "the `PASSWORD` itself, which other users of the machine can see").
		text(&f.paramFile, "connection-param-file", "read more URL parameters from a Java properties `FILE`").
		text(new(string), "options-file", "read arguments from `FILE`, one a line").
		toggle(&f.verbose, "verbose", "print the statements that read rows")
}

// declareHadoop declares what Sqoop's commands take for the sake of Java and Hadoop.
func (f *connectFlags) declareHadoop() *flagGroup {
	f.properties = map[string]string{}
	onlyMySQL := func(class string) error {
		if name := strings.ToLower(class); !strings.Contains(name, "mysql") && !strings.Contains(name, "mariadb") && !strings.HasSuffix(name, "genericjdbcmanager") {
			return fmt.Errorf("%s is not for MySQL or MariaDB, the only servers that are supported", class)
		}
		return nil
	}
	return ignored("jt files libjars archives hadoop-home hadoop-mapred-home temporary-rootdir mapreduce-job-name "+
		"metadata-transaction-isolation-level oracle-escaping-disabled", "skip-dist-cache throw-on-error").
		parsed("driver", "", onlyMySQL).
		parsed("connection-manager", "", onlyMySQL).
		with(hadoopFlags(f.properties))
}

// hadoopFlags declares the flags that configure file systems, which qualifyPaths applies.
func hadoopFlags(properties map[string]string) *flagGroup {
	return group("Hadoop").
		text(new(string), "fs", "take bare paths as on the file system `URL` (default: fs.defaultFS in $HADOOP_CONF_DIR, then the local disk)").
		text(new(string), "conf", "read settings from the Hadoop XML `FILE`").
		parsed("D", "set `KEY=VALUE`; only the file systems' settings and sqoop.avro.logical_types.decimal.enable count", func(setting string) error {
			key, value, _ := strings.Cut(setting, "=")
			properties[strings.TrimSpace(key)] = strings.TrimSpace(value)
			return nil
		})
}

// open returns the database that the flags name. The caller closes it.
func (c *console) open(ctx context.Context, f *connectFlags) (*mysqldb.DB, error) {
	if f.url == "" {
		return nil, errors.New("--connect is required, as in --connect jdbc:mysql://HOST/DATABASE")
	}
	var params map[string]string
	if f.paramFile != "" {
		text, err := storage.ReadText(c.fs, f.paramFile)
		if err != nil {
			return nil, fmt.Errorf("--connection-param-file: %w", err)
		}
		loaded, err := (&properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}).LoadBytes([]byte(text))
		if err != nil {
			return nil, fmt.Errorf("--connection-param-file: %s is not a Java properties file", f.paramFile)
		}
		params = loaded.Map()
	}
	config, err := mysqldb.ParseURL(f.url, params)
	if err != nil {
		return nil, err
	}
	if len(config.Ignored) > 0 {
		c.say("Ignoring the connection parameters %s.", strings.Join(config.Ignored, ", "))
	}
	config.User = cmp.Or(f.user, config.User, os.Getenv("USER"))
	if config.Password, err = c.password(ctx, f, config.Password); err != nil {
		return nil, err
	}
	return mysqldb.Open(config)
}

// withConn runs use on one connection.
func (c *console) withConn(ctx context.Context, f *connectFlags, use func(*mysqldb.Conn) error) error {
	db, err := c.open(ctx, f)
	if err != nil {
		return err
	}
	defer db.Close()
	conn, err := db.Connect(ctx)
	if err != nil {
		return err
	}
	if err := use(conn); err != nil {
		return oneLine{err}
	}
	return nil
}

func (c *console) password(ctx context.Context, f *connectFlags, fromURL string) (string, error) {
	switch {
	case f.prompt && (f.password != nil || f.passwordFile != "") || f.password != nil && f.passwordFile != "":
		return "", errors.New("give only one of -P, --password-file and --password")
	case f.password != nil:
		return *f.password, nil
	case f.passwordFile != "":
		text, err := storage.ReadText(c.fs, f.passwordFile)
		if err != nil {
			return "", fmt.Errorf("--password-file: %w", err)
		}
		return withoutLineEnd(text), nil
	case f.prompt:
		return c.askPassword(ctx)
	}
	return cmp.Or(fromURL, os.Getenv("SQIMPORT_PASSWORD"), os.Getenv("MYSQL_PWD")), nil
}

func withoutLineEnd(text string) string {
	if line, ok := strings.CutSuffix(text, "\n"); ok {
		return strings.TrimSuffix(line, "\r")
	}
	return text
}

// askPassword reads a line from standard input, without echo if that is a terminal.
func (c *console) askPassword(ctx context.Context) (string, error) {
	read := func() (string, error) {
		line, err := bufio.NewReader(c.stdin).ReadString('\n')
		if errors.Is(err, io.EOF) && line != "" {
			err = nil
		}
		return withoutLineEnd(line), err
	}
	if file, ok := c.stdin.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		fd := int(file.Fd())
		state, err := term.GetState(fd)
		if err != nil {
			return "", err
		}
		_, _ = io.WriteString(c.stderr, "Enter password: ")
		defer c.say("")
		defer func() { _ = term.Restore(fd, state) }() // after Ctrl-C, the read itself never does
		read = func() (string, error) {
			password, err := term.ReadPassword(fd)
			return string(password), err
		}
	}
	var password string
	done := make(chan error, 1)
	go func() {
		var err error
		password, err = read()
		done <- err
	}()
	select {
	case <-ctx.Done():
		return "", context.Cause(ctx)
	case err := <-done:
		if err != nil {
			return "", fmt.Errorf("-P found no password on standard input (%w); use --password-file or SQIMPORT_PASSWORD", err)
		}
		return password, nil
	}
}
