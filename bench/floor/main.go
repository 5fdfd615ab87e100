// Floor does the least that an import or a load must do, as a yardstick.
//
//	floor read URL QUERY...          read the queries in parallel, discard the rows, and print their number
//	floor read-plain URL QUERY...    the same, leaving the server's send buffer as it is
//	floor load HOST:PORT TABLE FILE  run a bare LOAD DATA LOCAL in the database bench
package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"

	"github.com/go-sql-driver/mysql"
	"golang.org/x/sync/errgroup"

	"github.com/sqimport/sqimport/internal/mysqldb"
)

func main() {
	err := errors.New("usage: floor read URL QUERY... | floor load HOST:PORT TABLE FILE")
	switch args := os.Args[1:]; {
	case len(args) > 2 && (args[0] == "read" || args[0] == "read-plain"):
		err = read(args[1], args[2:], args[0] == "read-plain")
	case len(args) == 4 && args[0] == "load":
		err = load(args[1], args[2], args[3])
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "floor:", err)
		os.Exit(1)
	}
}

func read(url string, queries []string, plain bool) error {
	config, err := mysqldb.ParseURL(url, nil)
	if err != nil {
		return err
	}
	config.User = "root"
	db, err := mysqldb.Open(config)
	if err != nil {
		return err
	}
	defer db.Close()
	var total atomic.Int64
	group, ctx := errgroup.WithContext(context.Background())
	for _, query := range queries {
		group.Go(func() error {
			conn, err := db.Connect(ctx)
			if err != nil {
				return err
			}
			if plain {
				conn.MaxPacket = 0 // too small for the statement that enlarges the buffer
			}
			return conn.Stream(ctx, query, func(rows *mysqldb.Rows) error {
				for n := int64(0); ; n++ {
					if _, err := rows.Next(); errors.Is(err, io.EOF) {
						total.Add(n)
						return nil
					} else if err != nil {
						return err
					}
				}
			})
		})
	}
	err = group.Wait()
	fmt.Println(total.Load())
	return err
}

func load(addr, table, file string) error {
	db, err := sql.Open("mysql", "root@tcp("+addr+")/bench")
	if err != nil {
		return err
	}
	mysql.RegisterLocalFile(file)
	_, err = db.Exec(fmt.Sprintf("LOAD DATA LOCAL INFILE '%s' INTO TABLE %s CHARACTER SET utf8mb4 FIELDS TERMINATED BY ','", file, table))
	return errors.Join(err, db.Close())
}
