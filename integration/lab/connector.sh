# shellcheck shell=bash
# What the Sparks with a Delta or Hudi connector share. A service sets PORT and SPARK,
# the Spark in $LAB/software that it runs on.

needs=(metastore)
matrix=true

install_spark() {
	if [[ $SPARK == spark41 ]]; then install_pyspark41; else once spark35 from_pypi pyspark==3.5.5; fi
}

# launch_connector CLASSPATH KEY=VALUE...
launch_connector() {
	local python=$LAB/software/$SPARK/bin/python
	launch env -u SPARK_HOME SPARK_LOCAL_IP=127.0.0.1 TZ=UTC LC_ALL=C.UTF-8 PYSPARK_PYTHON="$python" \
		"$python" -B "$SOURCES/connector_judge.py" "$PORT" \
		'spark.master=local[2]' spark.driver.host=127.0.0.1 spark.driver.memory=1g \
		spark.driver.extraJavaOptions="${JVM_FLAGS[*]}" spark.driver.extraClassPath="$1" \
		spark.local.dir="$RUN/scratch" spark.ui.enabled=false spark.ui.showConsoleProgress=false \
		spark.buffer.pageSize=1m spark.sql.shuffle.partitions=2 spark.sql.filesourceTableRelationCacheSize=0 \
		spark.sql.catalogImplementation=hive spark.sql.warehouse.dir="$WAREHOUSE" \
		spark.hadoop.hive.metastore.uris="$METASTORE_URI" spark.hadoop.hive.exec.scratchdir="$RUN/hive" "${@:2}"
}

# launch_delta NAME runs the jars NAME.jar and NAME-storage.jar.
launch_delta() {
	launch_connector "$LAB/software/$1.jar:$LAB/software/$1-storage.jar" \
		spark.sql.extensions=io.delta.sql.DeltaSparkSessionExtension \
		spark.sql.catalog.spark_catalog=org.apache.spark.sql.delta.catalog.DeltaCatalog \
		spark.databricks.delta.snapshotPartitions=1
}

# launch_hudi NAME runs the bundle NAME.jar, without the timeline server, which listens on every interface.
launch_hudi() {
	launch_connector "$LAB/software/$1.jar" \
		spark.sql.extensions=org.apache.spark.sql.hudi.HoodieSparkSessionExtension \
		spark.sql.catalog.spark_catalog=org.apache.spark.sql.hudi.catalog.HoodieCatalog \
		spark.serializer=org.apache.spark.serializer.KryoSerializer \
		hoodie.embed.timeline.server=false spark.hoodie.embed.timeline.server=false
}

ready() { listening "$PORT"; }

exports() { echo "STATVET_LAB_CONNECTOR=http://127.0.0.1:$PORT"; }
