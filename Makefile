WITHDB = go run ./internal/testdb/withdb
GOLANGCI_LINT ?= golangci-lint

.PHONY: build demo test test-mariadb test-all test-spark lint bench

build:
	go build -trimpath -o bin/sqimport ./cmd/sqimport

demo: build
	@$(WITHDB) -database social -load testdata/social/schema.sql sh testdata/demo.sh

test:
	$(WITHDB) go test -race $(TESTFLAGS) ./...

# Only the packages whose tests use a server.
SERVER_PACKAGES = $(shell go list -f '{{.ImportPath}} {{.TestImports}} {{.XTestImports}}' ./... | awk '/internal\/testdb/ { print $$1 }')

test-mariadb:
	SQIMPORT_TEST_SERVER= SQIMPORT_TEST_FLAVOR=mariadb $(WITHDB) go test $(TESTFLAGS) $(SERVER_PACKAGES)

test-all:
	$(MAKE) test test-mariadb TESTFLAGS='-tags slow -timeout 30m $(TESTFLAGS)'

test-spark:
	go test -tags spark -count 1 -timeout 20m $(TESTFLAGS) ./test/spark

lint:
	go vet -tags slow,spark ./...
	$(GOLANGCI_LINT) run --build-tags slow,spark ./...

bench: build
	go run ./bench $(BENCHFLAGS)
