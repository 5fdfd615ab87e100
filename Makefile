WITHDB = go run ./internal/testdb/withdb
COMMIT = $(shell git describe --always --dirty 2>/dev/null || echo unknown)
GOLANGCI_LINT ?= golangci-lint

.PHONY: build dist build-portable demo test test-mariadb test-all test-spark test-stores test-install lint bench

build:
	go build $(BUILDFLAGS) -ldflags '$(LDFLAGS) -X main.commit=$(COMMIT)' -o bin/sqimport ./cmd/sqimport

dist: BUILDFLAGS += -trimpath
dist: LDFLAGS += -s -w
dist: build
	scripts/dist.sh $(COMMIT)

# Everything but the local query engine builds without a C compiler.
build-portable:
	CGO_ENABLED=0 go build -o /dev/null ./cmd/sqimport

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

test-stores:
	$(WITHDB) go test -tags stores -count 1 -timeout 20m -run Store $(TESTFLAGS) ./cmd/sqimport ./internal/storage/remote

test-install: dist
	scripts/test-install.sh dist/sqimport-$(COMMIT)-*.tar.gz

lint:
	go vet -tags slow,spark,stores ./...
	$(GOLANGCI_LINT) run --build-tags slow,spark,stores ./...

bench: build
	go run ./bench $(BENCHFLAGS)
