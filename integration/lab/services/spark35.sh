# shellcheck shell=bash
# Spark 3.5.5 with Iceberg, as a judge.

needs=(metastore)
PORT=19035

install() {
	once spark35-iceberg.jar from_maven org/apache/iceberg iceberg-spark-runtime-3.5_2.12 "$ICEBERG_VERSION" \
		94b8e36fc329f0293d44ba9e01b784a56e9501affec1842d898144c51f6e486a
	once spark35 from_pypi pyspark==3.5.5
}

start() { launch_judge spark35 "$PORT"; }

ready() { listening "$PORT"; }

exports() { echo "STATVET_LAB_SPARK35=http://127.0.0.1:$PORT"; }
