# shellcheck shell=bash
# Hive Metastore 4.0.1, with a port for each way to connect but Kerberos.

# shellcheck source=../hive/common.sh
source "$SOURCES/hive/common.sh"

install() { install_hive4; }

# make_certificate writes the server's key, and its certificate in three kinds of trust store.
make_certificate() (
	cd "$RUN"
	local keytool=(keytool -J-XX:TieredStopAtLevel=1 -noprompt -alias lab -storepass changeit) type
	"${keytool[@]}" -genkeypair -keystore server.p12 -keyalg EC -dname CN=lab -ext san=ip:127.0.0.1
	"${keytool[@]}" -exportcert -keystore server.p12 -rfc -file trust.pem
	for type in jks pkcs12; do
		"${keytool[@]}" -importcert -file trust.pem -keystore "trust.$type" -storetype "$type"
	done
) &>"$RUN/keytool.log"

start() {
	local http=metastore.server.thrift.transport.mode=http tls=metastore.use.SSL=true
	make_certificate
	launch_hive hive4 -Dmetastore.authentication.config.username=statvet -Dmetastore.authentication.config.password=lab-password \
		"$SOURCES/hive/Hive4.java" \
		19401,metastore.thrift.framed.transport.enabled=true \
		19402,metastore.thrift.compact.protocol.enabled=true \
		"19403,$tls" \
		"19404,$tls,metastore.authentication=CONFIG,metastore.execute.setugi=false" \
		"19405,$http" \
		"19406,$http,$tls,metastore.authentication=jwt" \
		19400
}

ready() { listening 19400; }

exports() {
	local port=19400 way
	for way in "" _FRAMED _COMPACT _TLS _PLAIN _HTTP _JWT; do
		echo "STATVET_LAB_HIVE4$way=thrift://127.0.0.1:$((port++))"
	done
	echo "STATVET_LAB_HIVE4_FILES=$RUN"
}
