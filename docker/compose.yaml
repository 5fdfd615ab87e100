# MySQL with the demo's empty tables, and sqimport beside it:
#
#   docker compose -f docker/compose.yaml run --rm sqimport \
#     import-all-tables --connect jdbc:mysql://mysql/social --username root --warehouse-dir warehouse
#
# Root has no password, so the server is published on loopback only.
name: sqimport
services:
  mysql:
    image: mysql:8.4
    environment:
      MYSQL_ALLOW_EMPTY_PASSWORD: "1"
      MYSQL_DATABASE: social
    ports:
      - 127.0.0.1:3306:3306
    volumes:
      - ../testdata/social/schema.sql:/docker-entrypoint-initdb.d/schema.sql:ro
    healthcheck:
      test: [CMD, mysqladmin, ping, --host=127.0.0.1]
      interval: 2s
      retries: 60
  sqimport:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    command: [--help]
    depends_on:
      mysql:
        condition: service_healthy
    volumes:
      - ../testdata/social:/data/social:ro
      - ../warehouse:/data/warehouse
