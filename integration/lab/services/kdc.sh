# shellcheck shell=bash
# MIT Kerberos 1.22.2 for the realm STATVET.TEST. Another service adds a principal with
#   source "$LAB/run/kdc/env" && "$STATVET_LAB_KDC_ADD" PRINCIPAL KEYTAB [ADDPRINC_OPTION...]

matrix=true
PORT=19088
REALM=STATVET.TEST
KRB5=$LAB/software/krb5

install() { once krb5 from_conda krb5=1.22.2; }

start() {
	cat >"$RUN/krb5.conf" <<-END
		[libdefaults]
		default_realm = $REALM
		dns_lookup_kdc = false
		dns_lookup_realm = false
		dns_canonicalize_hostname = false
		rdns = false
		udp_preference_limit = 1
		[realms]
		$REALM = {
		kdc = 127.0.0.1:$PORT
		}
	END
	cat >"$RUN/kdc.conf" <<-END
		[kdcdefaults]
		kdc_listen = 127.0.0.1:$PORT
		kdc_tcp_listen = 127.0.0.1:$PORT
		[realms]
		$REALM = {
		database_name = $RUN/principals
		key_stash_file = $RUN/stash
		max_renewable_life = 7d
		default_principal_flags = +preauth
		}
		[logging]
		kdc = STDERR
	END
	cat >"$RUN/add" <<-END
		#!/usr/bin/env bash
		# Gives a principal new keys, after making it if it is new, and adds them to a keytab.
		set -euo pipefail
		export KRB5_CONFIG="$RUN/krb5.conf" KRB5_KDC_PROFILE="$RUN/kdc.conf"
		exec 7>"$RUN/lock" && flock 7
		"$KRB5/sbin/kadmin.local" getprinc "\$1" &>/dev/null || "$KRB5/sbin/kadmin.local" addprinc -randkey "\${@:3}" "\$1"
		"$KRB5/sbin/kadmin.local" ktadd -q -k "\$2" "\$1"
	END
	chmod +x "$RUN/add"
	export KRB5_CONFIG=$RUN/krb5.conf KRB5_KDC_PROFILE=$RUN/kdc.conf
	"$KRB5/sbin/kdb5_util" create -s -P "lab-$SRANDOM" >/dev/null
	"$RUN/add" statvet "$RUN/statvet.keytab"
	launch "$KRB5/sbin/krb5kdc" -n
}

ready() { listening "$PORT"; }

exports() {
	echo "STATVET_LAB_KRB5_CONFIG=$RUN/krb5.conf"
	echo "STATVET_LAB_KDC_REALM=$REALM"
	echo "STATVET_LAB_KDC_ADD=$RUN/add"
	echo "STATVET_LAB_KDC_KEYTAB=$RUN/statvet.keytab"
	echo "STATVET_LAB_KDC_KINIT=$KRB5/bin/kinit"
}
