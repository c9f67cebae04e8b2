# shellcheck shell=bash
# Trino 434 with the catalogs hive, iceberg, tpch and tpcds. It caches nothing, since
# other engines change the same tables.

needs=(metastore)
PORT=19080

install() { once trino from_conda --no-deps trino-server=434; }

start() {
	local home=$LAB/software/trino/opt/trino-server plugin
	mkdir -p "$RUN/etc/catalog" "$RUN/plugin"
	for plugin in hive iceberg tpch tpcds; do
		ln -s "$home/plugin/$plugin" "$RUN/plugin/"
	done
	cat >"$RUN/etc/config.properties" <<-END
		node.environment=lab
		node.bind-ip=127.0.0.1
		node.internal-address=127.0.0.1
		http-server.http.port=$PORT
		http-server.log.enabled=false
		discovery.uri=http://127.0.0.1:$PORT
		web-ui.enabled=false
		task.concurrency=2
	END
	cat >"$RUN/etc/catalog/hive.properties" <<-END
		connector.name=hive
		hive.metastore.uri=$METASTORE_URI
		hive.metastore-timeout=2m
		hive.metastore-stats-cache-ttl=0s
		hive.security=allow-all
		hive.storage-format=PARQUET
		hive.non-managed-table-writes-enabled=true
		hive.allow-register-partition-procedure=true
	END
	cat >"$RUN/etc/catalog/iceberg.properties" <<-END
		connector.name=iceberg
		hive.metastore.uri=$METASTORE_URI
		hive.metastore-timeout=2m
		iceberg.file-format=PARQUET
	END
	echo connector.name=tpch >"$RUN/etc/catalog/tpch.properties"
	echo connector.name=tpcds >"$RUN/etc/catalog/tpcds.properties"
	launch env LC_ALL=C.UTF-8 java -Xmx3g "${JVM_FLAGS[@]}" -Djdk.attach.allowAttachSelf=true \
		-Dconfig=etc/config.properties -cp "$home/lib/*" io.trino.server.TrinoServer
}

ready() { curl --silent "http://127.0.0.1:$PORT/v1/info" | grep -q '"starting":false'; }

exports() { echo "STATVET_LAB_TRINO=http://127.0.0.1:$PORT"; }
