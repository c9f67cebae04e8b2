"""A judge whose own catalog belongs to a connector, such as Delta's or Hudi's.

Usage: connector_judge.py PORT KEY=VALUE...
"""

import sys

from judge import serve
from pyspark.sql import SparkSession


def main() -> None:
    """Start Spark with the given settings and serve."""
    conf = dict(setting.split("=", 1) for setting in sys.argv[2:])
    spark = SparkSession.builder.config(map=conf).getOrCreate()
    spark.sql("SHOW DATABASES").collect()  # Fails now if the metastore cannot be reached.
    serve(spark, int(sys.argv[1]))


if __name__ == "__main__":
    main()
