CREATE TABLE `orc` (
  `id` INT,
  `s` STRING,
  `d` DECIMAL(6,2),
  `at` TIMESTAMP,
  `b` BINARY
)
STORED AS ORC;
