# shellcheck shell=bash
# Spark 3.5.5 with Hudi 1.1.1, which writes table version 9.

PORT=19211
SPARK=spark35
# shellcheck source=../connector.sh
source "$SOURCES/connector.sh"

install() {
	once hudi1.jar from_maven org/apache/hudi hudi-spark3.5-bundle_2.12 1.1.1 \
		5470908f0d26897fb6e0768790e6c75e3d05d2fa013f7d81c8f90c74056d1604
	install_spark
}

start() { launch_hudi hudi1; }
