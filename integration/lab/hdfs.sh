# shellcheck shell=bash
# What the services hdfs and hdfs-kerberos share: Hadoop 3.4.2, with two namenodes
# and a datanode in one JVM, as the name service "lab".

matrix=true

hadoop_jars() {
	local group=org/apache/hadoop
	mkdir -p "$1"
	from_maven $group hadoop-client-api 3.4.2 607c0299f4df33013bd0a0f37c8cf255c635bbaddd247b8fec68c210cc17d19f "$1/api.jar"
	from_maven $group hadoop-client-runtime 3.4.2 18d071c7f72f8a946677b398a57af9c7afa2dd41a81023c310f99373fec200b3 "$1/runtime.jar"
	from_maven $group hadoop-client-minicluster 3.4.2 ae2406c544825b7734b8aad4f87eff60d9ec422284f0b16c2856032083b63c77 "$1/minicluster.jar"
}

# Spark's jars supply the logging.
install() {
	install_pyspark41
	once hadoop-3.4.2 hadoop_jars
}

# site NAME KEY=VALUE... writes a Hadoop configuration file.
site() {
	local pair
	mkdir -p "$RUN/conf"
	{
		echo "<configuration>"
		for pair in "${@:2}"; do
			echo "<property><name>${pair%%=*}</name><value>${pair#*=}</value></property>"
		done
		echo "</configuration>"
	} >"$RUN/conf/$1-site.xml"
}

# launch_hdfs [KEY=VALUE...] starts the namenodes on $PORT and the port after it.
launch_hdfs() {
	local spark=("$LAB"/software/spark41/lib/python*/site-packages/pyspark/jars)
	local logging=("${spark[0]}"/{slf4j-api,jcl-over-slf4j,log4j}-*.jar)
	site core fs.defaultFS=hdfs://lab
	site hdfs dfs.nameservices=lab dfs.ha.namenodes.lab=a,b \
		"dfs.namenode.rpc-address.lab.a=127.0.0.1:$PORT" "dfs.namenode.rpc-address.lab.b=127.0.0.1:$((PORT + 1))" \
		dfs.replication=1 dfs.ls.limit=100 dfs.namenode.fs-limits.min-block-size=0 "$@"
	launch java -Xmx400m "${JVM_FLAGS[@]}" -Djava.security.krb5.conf="$LAB/run/kdc/krb5.conf" \
		-cp "$RUN/conf:$LAB/software/hadoop-3.4.2/*$(printf ':%s' "${logging[@]}")" "$SOURCES/Hdfs.java" "$RUN" "$PORT"
}

ready() { [[ -f $RUN/active ]]; }

exports() {
	echo "STATVET_LAB_${NAME}_CONF=$RUN/conf"
	echo "STATVET_LAB_${NAME}_RUN=$RUN"
}
