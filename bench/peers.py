"""The benchmark's Python half.

    connectorx URL FILE QUERY...   read the queries in parallel, and write one Parquet or CSV file
    count DIRECTORY                print the number of rows in its data files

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


{"connectorx": connectorx, "count": count}[sys.argv[1]](*sys.argv[2:])
