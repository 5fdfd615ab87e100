-- Every MySQL type with its extreme and awkward values, and tables and columns with awkward names.
SET NAMES utf8mb4, time_zone = '+00:00', sql_mode = 'STRICT_ALL_TABLES';

CREATE TABLE numbers (
  id INT PRIMARY KEY,
  i8 TINYINT, u8 TINYINT UNSIGNED, i16 SMALLINT, u16 SMALLINT UNSIGNED, i24 MEDIUMINT, u24 MEDIUMINT UNSIGNED,
  i32 INT, u32 INT UNSIGNED, i64 BIGINT, u64 BIGINT UNSIGNED, padded INT(5) ZEROFILL,
  flag TINYINT(1), not_a_flag TINYINT(1), bit1 BIT(1), bit9 BIT(9), bit64 BIT(64),
  d5 DECIMAL(5,2), d18 DECIMAL(18,0), d19 DECIMAL(19,4), d38 DECIMAL(38,30), d65 DECIMAL(65,30), f FLOAT, x DOUBLE
);
INSERT INTO numbers (id) VALUES (0);
INSERT INTO numbers VALUES
  (1, -128, 0, -32768, 0, -8388608, 0, -2147483648, 0, -9223372036854775808, 0, 0, 0, -1, 0, 0, 0,
   -999.99, -999999999999999999, -999999999999999.9999, -99999999.999999999999999999999999999999,
   -99999999999999999999999999999999999.999999999999999999999999999999, -3.402823466e38, -1.7976931348623157e308),
  (2, 127, 255, 32767, 65535, 8388607, 16777215, 2147483647, 4294967295, 9223372036854775807, 18446744073709551615, 4294967295, 1, 7, 1, 511,
   18446744073709551615, 999.99, 999999999999999999, 999999999999999.9999, 99999999.999999999999999999999999999999,
   99999999999999999999999999999999999.999999999999999999999999999999, 3.402823466e38, 1.7976931348623157e308),
  (3, 0, 128, 0, 32768, 0, 8388608, 0, 2147483648, 0, 9223372036854775808, 42, 1, 1, 1, 256, 9223372036854775808,
   -0.01, 0, 0.0001, 0.000000000000000000000000000001, 1.000000000000000000000000000001, 1.234567, 0.1),
  (4, -1, 1, -1, 1, -1, 1, -1, 1, -1, 1, 1, 0, 0, 0, 10, 10, 0, -1, -0.0001, 0, 0, 1.4e-45, 4.9e-324),
  (5, 1, 1, 1, 1, 1, 1, 1, 1, 9007199254740993, 1, 1, 0, 0, 0, 44, 92, 100, 1000, 100, 0.1, 100, 16777216, 1e23);

CREATE TABLE scaled (id INT PRIMARY KEY, f FLOAT(7,2), x DOUBLE(10,2));
INSERT INTO scaled VALUES (1, 1.14, 1.14), (2, -99999.99, -99999999.99), (3, 0.07, -0.07), (4, -0.01, -0.01);

CREATE TABLE times (
  id INT PRIMARY KEY, y YEAR, d DATE, dt DATETIME, dt3 DATETIME(3), dt6 DATETIME(6), ts TIMESTAMP NULL, ts6 TIMESTAMP(6) NULL, t TIME, t6 TIME(6)
);
INSERT INTO times (id) VALUES (0);
INSERT INTO times VALUES
  (1, 1901, '1000-01-01', '1000-01-01 00:00:00', '1000-01-01 00:00:00.001', '1000-01-01 00:00:00.000001',
   '1970-01-01 00:00:01', '1970-01-01 00:00:01.000001', '-838:59:59', '-00:00:00.000001'),
  (2, 2155, '9999-12-31', '9999-12-31 23:59:59', '9999-12-31 23:59:59.999', '9999-12-31 23:59:59.999999',
   '2038-01-19 03:14:07', '2038-01-19 03:14:07.999999', '838:59:59', '838:59:58.999999'),
  (3, 0, '1969-12-31', '1969-12-31 23:59:59', '1969-12-31 23:59:59.5', '1969-12-31 23:59:59.999999',
   '2024-03-10 02:30:00', '2024-11-03 05:30:00.12', '00:00:00', '24:00:00'),
  (4, 2024, '2024-02-29', '1899-12-31 12:00:00', '1582-10-04 23:59:59.999', '1582-10-15 00:00:00',
   '2024-11-03 06:30:00', '2000-02-29 12:00:00', '12:34:56', '01:02:03.5');

-- Dates that the calendar, or Hive's, lacks.
CREATE TABLE odd_dates (id INT PRIMARY KEY, zero DATE, zero_time DATETIME, partial DATE, partial_time DATETIME(6), skipped DATE, early DATE);
INSERT INTO odd_dates VALUES
  (1, '0000-00-00', '0000-00-00 00:00:00', '2021-00-00', '2021-05-00 01:02:03.5', '1582-10-10', '0001-01-01'),
  (2, '2024-01-02', '2024-01-02 03:04:05', '2024-01-02', '2024-01-02 03:04:05', '2024-01-02', '0999-12-31');

CREATE TABLE strings (
  id INT PRIMARY KEY, c CHAR(40), v VARCHAR(40), latin VARCHAR(40) CHARACTER SET latin1, tiny TINYTEXT, t TEXT, medium MEDIUMTEXT, huge LONGTEXT
);
INSERT INTO strings (id, v) VALUES
  (0, NULL), (1, ''), (2, 'null'), (3, 'NULL'), (4, '\\N'), (5, 'a,b'), (6, 'a\nb'), (7, 'a\r\nb\r'), (8, 'a\\nb'), (9, 'ends in \\'),
  (10, CONCAT('a', CHAR(1), CHAR(2), CHAR(3), 'b')), (11, 'nul \0 tab \t'), (12, '"quoted" \'too\''), (13, '  padded  '),
  (14, 'Siobhán 李 😀'), (15, '\\'), (16, 'n\\ull'), (17, REPEAT('a', 32)), (18, _utf8mb4 x'efbbbf61e280a862c285'), (19, '\n');
UPDATE strings SET c = v, latin = IF(id IN (14, 18), 'é€ÿ', v), tiny = v, t = v, medium = v, huge = IF(id = 14, REPEAT(v, 20000), v);

CREATE TABLE others (
  id INT PRIMARY KEY, e ENUM('2', 'a,b', '', 'null'), s SET('x', 'y', 'z'), j JSON,
  fixed BINARY(4), vb VARBINARY(300), tiny TINYBLOB, b BLOB, medium MEDIUMBLOB, huge LONGBLOB, g GEOMETRY, p POINT,
  twice INT AS (2 * id), hidden INT INVISIBLE
);
INSERT INTO others (id, e, s, j, fixed, vb, tiny, b, medium, huge, g, p) VALUES
  (0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
  (1, '', '', 'null', '', '', '', '', '', '', ST_GeomFromText('LINESTRING(0 0, 1 1)'), POINT(0, 0)),
  (2, 'a,b', 'x,z', '{"a": [1, 2.5, "b\\n\\"é\\""]}', x'00ff0a2c', x'5c4e', 'null', x'0d0a01', x'c328', REPEAT(x'00ff80', 30000),
   ST_GeomFromText('POLYGON((0 0, 1 0, 1 1, 0 0))'), POINT(-1.5, 1e10)),
  (3, 'null', 'y', '"null"', 'a', 'YWJj', x'00', x'5c', x'ff', x'2c', POINT(1, 2), POINT(1, 2)),
  (4, '2', 'x,y,z', '[]', 'abcd', 'de ad', 'a', 'a', 'a', 'a', NULL, NULL);

CREATE TABLE no_rows (id INT PRIMARY KEY, s TEXT);
CREATE TABLE one_column (s VARCHAR(9));
INSERT INTO one_column VALUES (''), (NULL), ('a'), ('a'), ('');

CREATE TABLE `odd columns` (
  `with space` INT PRIMARY KEY COMMENT 'it''s; a "comment" \\ ${x}', `back``tick` INT, `a/b` INT, `..` INT, `_lead` INT, `select` INT, `名前` INT,
  `a.b` INT, `a:b` INT, `a,b` INT, `a;b` INT, `a_b` INT, `MixedCase` INT, `1st` INT, `${x}` INT, `it's` INT, `(a=b)` INT, `É` INT
) COMMENT 'two\nlines; -- and more';
INSERT INTO `odd columns` VALUES (1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18);

CREATE TABLE `back``tick` (n INT) SELECT 1 AS n;
CREATE TABLE `a/b` (n INT) SELECT 2 AS n;
CREATE TABLE `..` (n INT) SELECT 3 AS n;
CREATE TABLE `_lead` (n INT) SELECT 4 AS n;
CREATE TABLE `select` (n INT) SELECT 5 AS n;
CREATE TABLE `注文` (n INT) SELECT 6 AS n;
CREATE TABLE `Twin` (n INT) SELECT 7 AS n;
CREATE TABLE IF NOT EXISTS `twin` (n INT) SELECT 8 AS n;
CREATE TABLE `a_b` (n INT) SELECT 9 AS n;
