# shellcheck shell=bash
# Hive Metastore 3.1.3.

# shellcheck source=../hive/common.sh
source "$SOURCES/hive/common.sh"
PORT=19310

install() { install_hive hive3 hive-standalone-metastore 3.1.3; }

start() { launch_hive hive3 "$SOURCES/hive/Hive3.java" "$PORT"; }

ready() { listening "$PORT"; }

exports() { echo "STATVET_LAB_HIVE3=thrift://127.0.0.1:$PORT"; }
