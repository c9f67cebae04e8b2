# shellcheck shell=bash
# Spark 4.1.2 with Iceberg: a judge, and the Spark Thrift server in the same JVM.

needs=(metastore)
PORT=19041
THRIFT_PORT=19100

install() {
	once spark41-iceberg.jar from_maven org/apache/iceberg iceberg-spark-runtime-4.1_2.13 "$ICEBERG_VERSION" \
		d6ea6c5d099288daeb7d5a92061bd3d7d8f296492632b42378e5f2f0e3066242
	install_pyspark41
}

start() { launch_judge spark41 "$PORT" --thrift-port "$THRIFT_PORT"; }

ready() { listening "$PORT" && listening "$THRIFT_PORT"; }

exports() {
	echo "STATVET_LAB_SPARK41=http://127.0.0.1:$PORT"
	echo "STATVET_LAB_HIVESERVER2=127.0.0.1:$THRIFT_PORT"
}
