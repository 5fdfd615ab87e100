package main

import (
	"bufio"
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"os/exec"

	"github.com/sqimport/sqimport/internal/testdb/tool"
)

func loadCases() []benchCase {
	const refill = "INSERT INTO loaded SELECT * FROM order_lines WHERE id <= @rows; UPDATE loaded SET line_no = 0"
	return []benchCase{
		{loaded, "load-data", bareLoad, countLoaded},
		{loaded, "load-csv", loadCSV(true, ""), countLoaded},
		{loaded, "load-csv-insert", loadCSV(false, ""), countLoaded},
		{loaded, "load-csv-create", loadCSV(true, "DROP TABLE loaded", "--create"), countLoaded},
		{loaded, "load-csv-update", loadCSV(true, refill, "--on-duplicate", "update"), countLoaded},
		{loaded, "export-text", export("", "--as-textfile"), countLoaded},
		{loaded, "export-parquet", export("", "--as-parquetfile"), countLoaded},
		{loaded, "export-update", export(refill, "--as-textfile", "--update-key", "id"), countLoaded},
	}
}

// export reads an import of the rows that the CSV file holds.
func export(setUp, format string, flags ...string) func(*rig, table, int) (*exec.Cmd, error) {
	return func(r *rig, t table, _ int) (*exec.Cmd, error) {
		_, err := r.prepareLoad(true, setUp)
		if err == nil {
			err = tool.Run(r.importCommand(false, 4, format, "--table", orderLines.name, "--where", fmt.Sprint("id <= ", r.rows[t.name])))
		}
		return r.sqimport("export", false, append(flags, "--table", t.name, "--export-dir", r.out())...), err
	}
}

func bareLoad(r *rig, t table, _ int) (*exec.Cmd, error) {
	file, err := r.prepareLoad(true, "")
	return exec.Command(r.path("floor"), "load", r.server.Addr, t.name, file), err
}

func loadCSV(localInfile bool, setUp string, flags ...string) func(*rig, table, int) (*exec.Cmd, error) {
	return func(r *rig, t table, _ int) (*exec.Cmd, error) {
		file, err := r.prepareLoad(localInfile, setUp)
		return r.sqimport("load-csv", false, append(flags, "--table", t.name, file)...), err
	}
}

// prepareLoad empties the table, runs setUp with @rows set, and returns a CSV file of the first third of order_lines.
func (r *rig) prepareLoad(localInfile bool, setUp string) (string, error) {
	_, err := r.db.Exec(fmt.Sprintf("SET GLOBAL local_infile = %t; DROP TABLE IF EXISTS loaded; CREATE TABLE loaded LIKE order_lines; SET @rows = %d; %s",
		localInfile, r.rows[loaded.name], cmp.Or(setUp, "DO 0")))
	path := r.path("order_lines.csv")
	if err != nil || tool.Exists(path) {
		return path, err
	}
	rows, err := r.db.Query(fmt.Sprintf(`SELECT CONCAT_WS(',', id, order_id, product_id, supplier_id, line_no, quantity, price, discount,
		IFNULL(weight, '\\N'), returned, status, shipped, IFNULL(received, '\\N'), updated, instructions, carrier, IFNULL(note, '\\N'))
		FROM order_lines ORDER BY id LIMIT %d`, r.rows[loaded.name]))
	if err != nil {
		return "", err
	}
	defer rows.Close() //nolint:errcheck // Err reports the same
	file, err := os.Create(path)
	if err != nil {
		return "", err
	}
	w := bufio.NewWriter(file)
	var line sql.RawBytes
	for err == nil && rows.Next() {
		if err = rows.Scan(&line); err == nil {
			_, err = fmt.Fprintf(w, "%s\n", line)
		}
	}
	return path, errors.Join(err, rows.Err(), w.Flush(), file.Close())
}

func countLoaded(r *rig, _ string) (rows int64, err error) {
	if err := r.db.QueryRow("SELECT COUNT(*) FROM loaded").Scan(&rows); err != nil {
		return 0, err
	}
	_, err = r.db.Exec("DROP TABLE loaded")
	return rows, err
}
