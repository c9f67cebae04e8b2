"""One long-lived Spark that answers questions over HTTP, one request at a time.

POST /QUESTION with {"statements": [...], "conf": {...}} puts the question to each
statement in turn and returns {"answers": [...]}, or {"error": "..."} with status 422.
The settings last for the one request. The questions are in questions.py, which is
read anew for each request, so that adding one needs no restart.
"""

import argparse
import json
import runpy
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any

from pyspark.sql import SparkSession

QUESTIONS = Path(__file__).with_name("questions.py")
ICEBERG_CATALOG = "org.apache.iceberg.spark.SparkCatalog"
ICEBERG_EXTENSIONS = "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions"


def start_spark(args: argparse.Namespace) -> SparkSession:
    """Start Spark. Its own catalog stays as shipped; Iceberg gets two named ones."""
    conf = {
        "spark.master": "local[2]",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.memory": "3g",
        "spark.driver.extraJavaOptions": args.jvm_flags,
        "spark.driver.extraClassPath": args.jar,
        "spark.local.dir": str(Path.cwd() / "scratch"),
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        # The default follows heap and cores, and would make broadcast sizes vary by machine.
        "spark.buffer.pageSize": "1m",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.ui.retainedExecutions": "20",
        "spark.sql.catalogImplementation": "hive",
        "spark.sql.warehouse.dir": args.warehouse,
        "spark.hadoop.hive.metastore.uris": args.metastore,
        "spark.hadoop.hive.exec.scratchdir": str(Path.cwd() / "hive"),
        "spark.hadoop.hive.exec.dynamic.partition.mode": "nonstrict",
        # Nothing is cached, so each statement sees what it would after REFRESH TABLE.
        "spark.sql.filesourceTableRelationCacheSize": "0",
        "spark.sql.hive.filesourcePartitionFileCacheSize": "0",
        "spark.sql.extensions": ICEBERG_EXTENSIONS,
        "spark.sql.catalog.ice": ICEBERG_CATALOG,
        "spark.sql.catalog.ice.type": "hive",
        "spark.sql.catalog.ice.uri": args.metastore,
        "spark.sql.catalog.ice.cache-enabled": "false",
        "spark.sql.catalog.icepath": ICEBERG_CATALOG,
        "spark.sql.catalog.icepath.type": "hadoop",
        "spark.sql.catalog.icepath.warehouse": f"{args.warehouse}/icepath",
        "spark.sql.catalog.icepath.cache-enabled": "false",
    }
    if args.thrift_port:
        conf["spark.hadoop.hive.server2.thrift.bind.host"] = "127.0.0.1"
        conf["spark.hadoop.hive.server2.thrift.port"] = str(args.thrift_port)
        conf["spark.hadoop.hive.server2.enable.doAs"] = "false"
    spark: SparkSession = SparkSession.builder.config(map=conf).getOrCreate()
    return spark


def start_thrift_server(spark: Any) -> None:
    """Serve the HiveServer2 protocol from Spark's JVM."""
    server = spark._jvm.org.apache.spark.sql.hive.thriftserver.HiveThriftServer2
    server.startWithSparkSession(spark._jsparkSession, False)


def answer(spark: SparkSession, question: str, request: dict[str, Any]) -> dict[str, Any]:
    """Answer one request, then undo its settings and its USE."""
    doing = question
    try:
        ask = runpy.run_path(str(QUESTIONS))["QUESTIONS"][question]
        for key, value in (request.get("conf") or {}).items():
            spark.conf.set(key, value)
        answers = []
        for statement in request["statements"]:
            doing = statement
            answers.append(ask(spark, statement))
    except Exception as error:  # Whatever Spark objects to is the answer.
        return {"error": f"{doing}: {str(error)[:3000]}"}
    finally:
        spark.sql("RESET")
        spark.sql("USE spark_catalog.default")
    return {"answers": answers}


def serve(spark: SparkSession, port: int) -> None:
    """Serve requests until the process is killed."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            reply = answer(spark, self.path.lstrip("/"), request)
            self.send_response(HTTPStatus.UNPROCESSABLE_ENTITY if "error" in reply else HTTPStatus.OK)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

    class Server(HTTPServer):
        request_queue_size = 128  # Parallel tests wait their turn here.

    Server(("127.0.0.1", port), Handler).serve_forever()


def main() -> None:
    """Start Spark and serve."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, required=True)
    parser.add_argument("--thrift-port", type=int)
    for name in ("--metastore", "--warehouse", "--jar", "--jvm-flags"):
        parser.add_argument(name, required=True)
    args = parser.parse_args()

    spark = start_spark(args)
    spark.sql("SHOW DATABASES").collect()  # Fails now if the metastore cannot be reached.
    if args.thrift_port:
        start_thrift_server(spark)
    serve(spark, args.port)


if __name__ == "__main__":
    main()
