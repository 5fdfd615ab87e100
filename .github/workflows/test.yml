name: test
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    services:
      mysql:
        image: mysql:8.4
        env:
          MYSQL_ALLOW_EMPTY_PASSWORD: "1"
        ports:
          - 3306:3306
        options: --health-cmd "mysqladmin ping --host=127.0.0.1" --health-interval 2s --health-retries 60
    env:
      SQIMPORT_TEST_SERVER: 127.0.0.1:3306
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - name: Let the server take large values, as the tests' own servers do
        run: docker exec ${{ job.services.mysql.id }} mysql -e 'SET GLOBAL max_allowed_packet = 1073741824, max_connections = 500'
      - uses: golangci/golangci-lint-action@v8
        with:
          version: v2.12
          args: --build-tags slow,spark,stores
      - run: make test
      - run: make test-mariadb
      - run: make demo
