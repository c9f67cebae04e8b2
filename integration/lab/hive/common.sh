# shellcheck shell=bash
# What the standalone metastores share. They need Maven to install.

matrix=true

# from_hive ARTIFACT VERSION POM_SUM DIR; the sum makes `once` notice another pom.xml.
from_hive() {
	mvn --quiet --batch-mode --strict-checksums --file "$SOURCES/hive/pom.xml" \
		org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies -DincludeScope=runtime \
		-Dhive.artifact="$1" -Dhive.version="$2" -DoutputDirectory="$4" -DmarkersDirectory="$4"
}

install_hive() { once "$1" from_hive "$2" "$3" "$(cksum <"$SOURCES/hive/pom.xml")"; }

install_hive4() { install_hive hive4 hive-standalone-metastore-server 4.0.1; }

# launch_hive SOFTWARE JAVA_ARGUMENT... runs a metastore on Derby in memory. It
# refuses requests for more than 100 partitions.
launch_hive() {
	launch java -Xmx512m "${JVM_FLAGS[@]}" -cp "$LAB/software/$1/*" \
		--add-opens=java.security.jgss/sun.security.krb5=ALL-UNNAMED \
		'-Djavax.jdo.option.ConnectionURL=jdbc:derby:memory:metastore;create=true' \
		-Ddatanucleus.schema.autoCreateAll=true -Dmetastore.schema.verification=false \
		-Dmetastore.expression.proxy=org.apache.hadoop.hive.metastore.DefaultPartitionExpressionProxy \
		-Dmetastore.task.threads.always=org.apache.hadoop.hive.metastore.events.EventCleanerTask \
		-Dmetastore.limit.partition.request=100 -Dmetastore.warehouse.dir="file:$RUN/warehouse" "${@:2}"
}
