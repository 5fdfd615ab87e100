"""The benchmark's Python half.

    connectorx URL FILE QUERY...   read the queries in parallel, and write one Parquet or CSV file
    count DIRECTORY                print the number of rows in its data files
    duckdb|spark DATA DIR SCRIPT   run queries on the files of a warehouse, and print their rows
    script DIR FILE                run statements on a DuckDB database in the directory, and print their rows

Imports are inside the functions, so that the timed process loads only what it uses.
"""
import os
import sys


def connectorx(url, path, *queries):
    import connectorx as cx

    table = cx.read_sql(url, list(queries), return_type="arrow2")
    if path.endswith(".parquet"):
        from pyarrow import parquet

        parquet.write_table(table, path)
    else:
        from pyarrow import csv

        csv.write_csv(table, path)


def hadoop_snappy(path):
    """Yield the file's contents: blocks of a raw length, then chunks of a packed length and Snappy data."""
    import pyarrow

    with open(path, "rb") as f:
        while header := f.read(4):
            left = int.from_bytes(header, "big")
            while left:
                chunk = f.read(int.from_bytes(f.read(4), "big"))
                size = 0
                for i, byte in enumerate(chunk):
                    size |= (byte & 0x7F) << 7 * i
                    if byte < 0x80:
                        break
                left -= size
                yield pyarrow.decompress(chunk, size, "snappy", asbytes=True)


def rows_in(path):
    import pyarrow

    suffix = os.path.splitext(path)[1]
    if suffix == ".parquet":
        from pyarrow import parquet

        return sum(batch.num_rows for batch in parquet.ParquetFile(path).iter_batches())
    if suffix == ".orc":
        from pyarrow import orc

        return orc.ORCFile(path).nrows
    if suffix == ".csv":
        from pyarrow import csv

        return sum(batch.num_rows for batch in csv.open_csv(path, parse_options=csv.ParseOptions(newlines_in_values=True)))
    if suffix == ".avro":
        import fastavro

        with open(path, "rb") as f:
            return sum(block.num_records for block in fastavro.block_reader(f))
    if suffix == ".sql":
        with open(path, "rb") as f:
            return sum(line.startswith(b"(") for line in f)
    if suffix == ".snappy":
        return sum(chunk.count(b"\n") for chunk in hadoop_snappy(path))
    with pyarrow.input_stream(path) as f:  # decompresses by suffix
        return sum(chunk.count(b"\n") for chunk in iter(lambda: f.read(1 << 20), b""))


def count(directory):
    paths = [os.path.join(parent, name) for parent, _, names in os.walk(directory) for name in names if name.startswith("part") or name.endswith(".sql")]
    print(sum(rows_in(path) for path in paths))


ORDER_LINES = """id BIGINT, order_id BIGINT, product_id INT, supplier_id INT, line_no TINYINT, quantity DECIMAL(15,2),
    price DECIMAL(15,2), discount DECIMAL(15,2), weight DOUBLE, returned STRING, status STRING, shipped DATE, received DATE,
    updated TIMESTAMP, instructions STRING, carrier STRING, note STRING"""


def print_rows(rows):
    for row in rows:
        print(*row, sep="\t")


def duckdb(data, directory, query):
    import duckdb

    files = f"'{directory}/order_lines/part*'"
    source = f"read_parquet({files})"
    if data == "text":
        columns = dict(column.split() for column in ORDER_LINES.replace("\n", " ").split(", "))
        source = f"read_csv({files}, columns={columns}, auto_detect=false, header=false, quote='', escape='', nullstr='null')"
    print_rows(duckdb.execute(query.replace("order_lines", source).replace("explode(", "unnest(")).fetchall())


def script(directory, path):
    import duckdb

    os.chdir(directory)
    with duckdb.connect("database") as db, open(path) as f:
        for statement in filter(None, map(str.strip, f.read().split(";"))):
            rows = db.execute(statement).fetchall()
            if statement.startswith("SELECT"):
                print_rows(rows)


def spark(data, directory, script):
    from pyspark.sql import SparkSession

    builder = SparkSession.builder.master("local[*]").config("spark.ui.enabled", "false").config("spark.driver.memory", "4g")
    builder = builder.config("spark.driver.host", "127.0.0.1").config("spark.sql.shuffle.partitions", os.cpu_count())
    # Without an extra package, Spark reads Avro only as a Hive table.
    session = (builder.enableHiveSupport() if data == "avro" else builder).getOrCreate()
    read, path = session.read, f"{directory}/order_lines"
    if data == "tweets":
        read.json(f"{directory}-files/tweets", "id BIGINT, text STRING").createTempView("tweets")
        read.csv(f"{directory}-files/lexicon", "word STRING, tone STRING", sep="\t").createTempView("lexicon")
    elif data == "avro":
        columns = ORDER_LINES.replace("TINYINT", "INT")
        session.sql(f"CREATE EXTERNAL TABLE IF NOT EXISTS order_lines ({columns}) STORED AS AVRO LOCATION '{path}'")
    elif data == "text":
        read.csv(path, ORDER_LINES, nullValue="null").createTempView("order_lines")
    else:
        read.load(path, data).createTempView("order_lines")
    for query in script.split(";"):
        print_rows(session.sql(query).collect())


{"connectorx": connectorx, "count": count, "duckdb": duckdb, "script": script, "spark": spark}[sys.argv[1]](*sys.argv[2:])
