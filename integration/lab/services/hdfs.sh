# shellcheck shell=bash
# HDFS with simple authentication.

# shellcheck source=../hdfs.sh
source "$SOURCES/hdfs.sh"
NAME=HDFS
PORT=19520

start() { launch_hdfs; }
