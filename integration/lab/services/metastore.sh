# shellcheck shell=bash
# Hive Metastore 2.3.10, on a Derby database in memory.

install() { install_pyspark41; }

start() {
	local jars=("$LAB"/software/spark41/lib/python*/site-packages/pyspark/jars)
	launch java -Xmx1g "${JVM_FLAGS[@]}" -cp "${jars[0]}/*" "$SOURCES/Metastore.java" "$METASTORE_PORT" "$WAREHOUSE"
}

ready() { listening "$METASTORE_PORT"; }

exports() {
	echo "STATVET_LAB_METASTORE=$METASTORE_URI"
	echo "STATVET_LAB_WAREHOUSE=$WAREHOUSE"
	echo "STATVET_LAB_PYTHON=$LAB/software/spark41/bin/python"
}
