# shellcheck shell=bash
# Hive Metastore 4.0.1 behind the KDC, with a port for each quality of protection.

# shellcheck source=../hive/common.sh
source "$SOURCES/hive/common.sh"
needs=(kdc)

install() { install_hive4; }

start() {
	local sasl=metastore.sasl.enabled=true,hadoop.rpc.protection
	# shellcheck source=/dev/null
	source "$LAB/run/kdc/env"
	"$STATVET_LAB_KDC_ADD" hive/127.0.0.1 "$RUN/hive.keytab"
	launch_hive hive4 -Djava.security.krb5.conf="$STATVET_LAB_KRB5_CONFIG" -Dhadoop.security.authentication=kerberos \
		-Dmetastore.kerberos.principal="hive/127.0.0.1@$STATVET_LAB_KDC_REALM" -Dmetastore.kerberos.keytab.file="$RUN/hive.keytab" \
		"$SOURCES/hive/Hive4.java" "19410,$sasl=authentication" "19411,$sasl=integrity" "19412,$sasl=privacy"
}

ready() { listening 19412; }

exports() {
	echo "STATVET_LAB_HIVE_AUTHENTICATION=thrift://127.0.0.1:19410"
	echo "STATVET_LAB_HIVE_INTEGRITY=thrift://127.0.0.1:19411"
	echo "STATVET_LAB_HIVE_PRIVACY=thrift://127.0.0.1:19412"
}
