USE `default`;
CREATE VIEW `v` (`id`) AS
select id from parquet;
