# shellcheck shell=bash
# HDFS behind Kerberos, with calls and data encrypted.

# shellcheck source=../hdfs.sh
source "$SOURCES/hdfs.sh"
needs=(kdc)
NAME=HDFS_KERBEROS
PORT=19522

start() {
	# shellcheck source=/dev/null
	source "$LAB/run/kdc/env"
	local principal=hdfs/localhost@$STATVET_LAB_KDC_REALM keytab=$RUN/hdfs.keytab
	"$STATVET_LAB_KDC_ADD" "$principal" "$keytab" >/dev/null
	launch_hdfs hadoop.security.authentication=kerberos hadoop.rpc.protection=privacy \
		"dfs.namenode.kerberos.principal=$principal" "dfs.namenode.keytab.file=$keytab" \
		"dfs.datanode.kerberos.principal=$principal" "dfs.datanode.keytab.file=$keytab" \
		"dfs.web.authentication.kerberos.principal=$principal" \
		dfs.block.access.token.enable=true dfs.data.transfer.protection=privacy ignore.secure.ports.for.testing=true
}
