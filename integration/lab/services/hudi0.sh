# shellcheck shell=bash
# Spark 3.5.5 with Hudi 0.15.0, which writes table version 6.

PORT=19215
SPARK=spark35
# shellcheck source=../connector.sh
source "$SOURCES/connector.sh"

install() {
	once hudi0.jar from_maven org/apache/hudi hudi-spark3.5-bundle_2.12 0.15.0 \
		aab6ecdb5c65fcd20406b980b31ccec294fae95693de947d5778f0b3fb4e302a
	install_spark
}

start() { launch_hudi hudi0; }
