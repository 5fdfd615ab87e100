version: "2"
linters:
  default: standard
  enable:
    - copyloopvar
    - errorlint
    - intrange
    - misspell
    - nilerr
    - unconvert
    - unparam
    - usestdlibvars
formatters:
  enable:
    - gofmt
