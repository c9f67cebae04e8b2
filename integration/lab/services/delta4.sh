# shellcheck shell=bash
# Spark 4.1.2 with Delta Lake 4.3.1.

PORT=19241
SPARK=spark41
# shellcheck source=../connector.sh
source "$SOURCES/connector.sh"

install() {
	once delta4.jar from_maven io/delta delta-spark_4.1_2.13 4.3.1 \
		ebf35a4383f0a653c3ee3c7882c0edcac2f846be31ac61af4b96ccfaaf36c171
	once delta4-storage.jar from_maven io/delta delta-storage 4.3.1 \
		577c12c7e371be4c041714fb48e88ad86e3c3512beea2bdaffbe7a4debf79718
	install_spark
}

start() { launch_delta delta4; }
