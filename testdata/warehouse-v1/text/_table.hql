CREATE TABLE `text` (
  `id` INT,
  `s` STRING,
  `d` DECIMAL(6,2),
  `at` TIMESTAMP,
  `b` STRING
)
ROW FORMAT DELIMITED FIELDS TERMINATED BY '\001' ESCAPED BY '\\'
STORED AS TEXTFILE
TBLPROPERTIES (
  'serialization.escape.crlf'='true',
  'serialization.null.format'='null'
);
