#!/bin/sh
# The demo: CSV files into MySQL, MySQL into a warehouse, and an analysis of it. Run it with `make demo`, which provides the server.
set -eu
warehouse=warehouse/demo
connect="--connect jdbc:mysql://$SQIMPORT_TEST_SERVER/social --username root"

show() {
	printf '\n$ %s\n' "$*"
	"$@"
}

show bin/sqimport load-csv $connect --table USER testdata/social/users.csv
show bin/sqimport load-csv $connect --table POST testdata/social/posts.csv
show bin/sqimport load-csv $connect --table LIKES testdata/social/likes.csv

show bin/sqimport import-all-tables $connect --warehouse-dir $warehouse --delete-target-dir -m 4

show ls -R $warehouse
show head -n 3 $warehouse/POST/part-m-00000
show cat $warehouse/_create_tables.hql

show cat testdata/social/analysis.hql
show bin/sqimport run-hql --warehouse-dir $warehouse --output-format table -f testdata/social/analysis.hql
