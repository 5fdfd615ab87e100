#!/bin/sh
# Runs the demo away from the checkout, with the binary of a release archive and with one installed from a clone.
set -eu
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
go build -o "$work/withdb" ./internal/testdb/withdb
mkdir "$work/archive" "$work/installed"

tar -C "$work/archive" --strip-components 1 -xzf "$1"
git clone --quiet "file://$PWD" "$work/clone"
GOBIN=$work/installed/bin GOFLAGS=-trimpath go install -C "$work/clone" ./cmd/sqimport
rm -rf "$work/clone"

for place in archive installed; do
	cp -R testdata "$work/$place/"
	(cd "$work/$place" && bin/sqimport --version | grep "$(git -C "$OLDPWD" rev-parse --short HEAD)" &&
		../withdb -database social -load testdata/social/schema.sql sh testdata/demo.sh >output)
	sed -n '/^\$ bin\/sqimport run-hql/,$p' "$work/$place/output" | diff testdata/social/analysis.txt -
done
