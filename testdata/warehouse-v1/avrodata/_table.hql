CREATE TABLE `avrodata` (
  `id` INT,
  `s` STRING,
  `d` STRING,
  `at` BIGINT,
  `b` BINARY
)
STORED AS AVRO;
