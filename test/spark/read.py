"""Read warehouses through their DDL, in one Spark session with Hive support.

    read.py WAREHOUSE...

Writes WAREHOUSE.json: for each table its column types and rows, or the error that it gave.
"""
import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from pyspark.sql import SparkSession


def quote(name):
    return "`" + name.replace("`", "``") + "`"


def as_text(name, kind):
    """Spark spells every value itself, so that none passes through Python's dates or floats."""
    if kind == "binary":
        return f"hex({quote(name)})"
    return f"CAST({quote(name)} AS STRING)"


def read(spark, database, table):
    try:
        frame = spark.table(f"{database}.{quote(table)}")
        rows = frame.selectExpr(*(as_text(*column) for column in frame.dtypes)).collect()
        return {"names": frame.columns, "types": [kind for _, kind in frame.dtypes], "rows": [list(row) for row in rows]}
    except Exception as error:  # reported by the Go test, table by table
        return {"error": str(error)[:500]}


def main():
    os.environ.pop("SPARK_HOME", None)  # use the Spark that came with this pyspark
    spark = (
        SparkSession.builder.master("local[2]")
        .config("spark.ui.enabled", "false")
        .config("spark.ui.showConsoleProgress", "false")
        .config("spark.driver.host", "127.0.0.1")
        .config("spark.driver.bindAddress", "127.0.0.1")
        .config("spark.driver.extraJavaOptions", "-Duser.timezone=UTC -XX:TieredStopAtLevel=1 -XX:+UseSerialGC")
        .config("spark.sql.session.timeZone", "UTC")
        .config("spark.hadoop.javax.jdo.option.ConnectionURL", "jdbc:derby:memory:metastore;create=true")
        .enableHiveSupport()
        .getOrCreate()
    )
    spark.sparkContext.setLogLevel("OFF")
    for number, warehouse in enumerate(sys.argv[1:]):
        database, errors = f"warehouse{number}", []
        spark.sql(f"CREATE DATABASE {database}")
        spark.sql(f"USE {database}")
        for statement in Path(warehouse, "_create_tables.hql").read_text(encoding="utf-8").split(";\n")[:-1]:
            try:
                spark.sql(statement)
            except Exception as error:
                errors.append(f"{statement}\n{str(error)[:1000]}")
        names = [row.tableName for row in spark.sql("SHOW TABLES").collect()]
        with ThreadPoolExecutor(2) as pool:
            tables = dict(zip(names, pool.map(lambda name: read(spark, database, name), names)))
        Path(warehouse + ".json").write_text(json.dumps({"errors": errors, "tables": tables}))


main()
