# Build from the repository's root: docker build -f docker/Dockerfile -t sqimport .
FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN make build

# The query engine links against the C and C++ libraries, which this base provides along with CA certificates.
FROM gcr.io/distroless/cc-debian12
COPY --from=build /src/bin/sqimport /usr/local/bin/sqimport
WORKDIR /data
ENTRYPOINT ["sqimport"]
