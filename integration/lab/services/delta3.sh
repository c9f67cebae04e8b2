# shellcheck shell=bash
# Spark 3.5.5 with Delta Lake 3.3.2.

PORT=19233
SPARK=spark35
# shellcheck source=../connector.sh
source "$SOURCES/connector.sh"

install() {
	once delta3.jar from_maven io/delta delta-spark_2.12 3.3.2 \
		4e92085d5d794cf949c50bb665b91384857cad58680c2d0bfc9c7ad353e98e85
	once delta3-storage.jar from_maven io/delta delta-storage 3.3.2 \
		c096975a2ca97ccc9b4005aa5cce16c9ac3903139d340da6665b66ace67d7c36
	install_spark
}

start() { launch_delta delta3; }
