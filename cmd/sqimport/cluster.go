package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"

	"github.com/sqimport/sqimport/hql"
	hive "github.com/sqimport/sqimport/hql/remote"
	"github.com/sqimport/sqimport/internal/storage"
	"github.com/sqimport/sqimport/internal/storage/remote"
)

// serverFlags name a HiveServer2 or Spark Thrift server, and the login there.
type serverFlags struct {
	url, user, password, passwordFile string
}

// address returns the server in the flags' URL, with their login.
func (c *console) address(f serverFlags) (*hive.Address, error) {
	a, err := hive.ParseURL(f.url)
	if err != nil {
		return nil, fmt.Errorf("the Hive server's URL: %w", err)
	}
	return a, c.addLogin(a, f)
}

func (c *console) addLogin(a *hive.Address, f serverFlags) error {
	if f.passwordFile != "" {
		text, err := storage.ReadText(c.fs, f.passwordFile)
		if err != nil {
			return fmt.Errorf("the Hive password file: %w", err)
		}
		f.password = cmp.Or(f.password, withoutLineEnd(text))
	}
	a.User, a.Password = cmp.Or(f.user, a.User), cmp.Or(f.password, a.Password, os.Getenv("SQIMPORT_HS2_PASSWORD"))
	return nil
}

// clusterAddress returns the server whose tables a Hive import loads, or nil for the local warehouse.
func (c *console) clusterAddress(f serverFlags) (*hive.Address, error) {
	if f.url = cmp.Or(f.url, os.Getenv("SQIMPORT_HS2_URL")); f.url != "" {
		return c.address(f)
	}
	dir := os.Getenv("HIVE_CONF_DIR")
	if dir == "" {
		if f != (serverFlags{}) {
			return nil, errors.New("a login to Hive needs the server's address, in --hs2-url")
		}
		return nil, nil
	}
	path := filepath.Join(dir, "hive-site.xml")
	var site remote.Settings
	if err := site.SetFrom(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	settings, err := site.All()
	if err != nil {
		return nil, err
	}
	a, err := hive.SiteAddress(settings)
	if err != nil {
		return nil, fmt.Errorf("%s: %w, with --hs2-url", path, err)
	} else if a == nil {
		return nil, errors.New("HIVE_CONF_DIR names a cluster, but no hive.server2.thrift.bind.host; give its address with --hs2-url, " +
			"or unset HIVE_CONF_DIR to load the local warehouse")
	}
	return a, c.addLogin(a, f)
}

// declareEngine declares the flags that send a script to a server.
func (f *serverFlags) declareEngine() *flagGroup {
	return group("Cluster").
		text(&f.url, "engine u", "run on the Hive or Spark server at `URL`, such as jdbc:hive2://HOST:10000").
		text(&f.user, "n", "log in there as `USER`").
		text(&f.password, "p", "with this `PASSWORD` (default: $SQIMPORT_HS2_PASSWORD)").
		path(&f.passwordFile, "password-file w", "or with the password in `FILE`")
}

// serverExecutor runs a script's statements on a server.
type serverExecutor struct{ *hive.Conn }

func (e serverExecutor) Execute(ctx context.Context, statement string, result *hql.Result) error {
	return e.Query(ctx, statement, func(rows *hive.Rows) error {
		result.Columns(rows.Columns)
		return rows.Each(result.Row)
	})
}

// useEngine makes o run on the server that the flags name, if they name one. The caller must call done.
func (c *console) useEngine(ctx context.Context, f serverFlags, o *hql.Options) (done func(), err error) {
	if f == (serverFlags{}) {
		return func() {}, nil
	} else if f.url == "" {
		return nil, errors.New("a login needs the server's address, in --engine")
	}
	a, err := c.address(f)
	if err != nil {
		return nil, err
	}
	maps.Copy(a.Settings, o.Settings)
	maps.Copy(a.Variables, o.Variables)
	o.Settings, o.Variables, a.Database = a.Settings, a.Variables, cmp.Or(o.Database, a.Database)
	conn, err := hive.Open(ctx, a)
	if err != nil {
		return nil, err
	}
	o.Executor = serverExecutor{conn}
	return conn.Close, nil
}
