# shellcheck shell=bash
# Spark 4.1.2's Thrift server behind the KDC, encrypting, with a catalog of its own.

needs=(kdc)
matrix=true
PORT=19420

install() { install_pyspark41; }

start() {
	local home=("$LAB"/software/spark41/lib/python*/site-packages/pyspark) setting options=()
	# shellcheck source=/dev/null
	source "$LAB/run/kdc/env"
	"$STATVET_LAB_KDC_ADD" spark/127.0.0.1 "$RUN/spark.keytab"
	for setting in hadoop.security.authentication=kerberos hive.server2.authentication=KERBEROS \
		hive.server2.authentication.kerberos.principal="spark/127.0.0.1@$STATVET_LAB_KDC_REALM" \
		hive.server2.authentication.kerberos.keytab="$RUN/spark.keytab" hive.server2.thrift.sasl.qop=auth-conf \
		hive.server2.thrift.bind.host=127.0.0.1 hive.server2.thrift.port="$PORT" hive.server2.enable.doAs=false \
		hive.exec.scratchdir="$RUN/hive" 'javax.jdo.option.ConnectionURL=jdbc:derby:memory:metastore;create=true'; do
		options+=(--conf "spark.hadoop.$setting")
	done
	launch env SPARK_HOME="${home[0]}" SPARK_LOCAL_IP=127.0.0.1 "${home[0]}/bin/spark-submit" \
		--master 'local[1]' --driver-memory 600m --conf spark.ui.enabled=false --conf spark.driver.host=127.0.0.1 \
		--driver-java-options "${JVM_FLAGS[*]} -Djava.security.krb5.conf=$STATVET_LAB_KRB5_CONFIG" "${options[@]}" \
		--class org.apache.spark.sql.hive.thriftserver.HiveThriftServer2 spark-internal
}

ready() { listening "$PORT"; }

exports() { echo "STATVET_LAB_HIVESERVER2_KERBEROS=127.0.0.1:$PORT"; }
