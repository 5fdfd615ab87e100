// Open starts the embedded DuckDB and stops it, which is the floor of a query's time.
package main

import (
	"log"
	"os"

	"github.com/sqimport/sqimport/hql/engine"
)

func main() {
	e, err := engine.Open(engine.Options{SpillDir: os.TempDir()})
	if err != nil {
		log.Fatal(err)
	}
	e.Close()
}
