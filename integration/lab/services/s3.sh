# shellcheck shell=bash
# SeaweedFS 4.18, an S3-compatible server that checks signatures, with its Iceberg REST catalog.

PORT=19500
ICEBERG_PORT=19501

install() { once seaweedfs from_conda --no-deps seaweedfs=4.18; }

start() {
	cat >"$RUN/identities.json" <<-END
		{"identities": [
		{"name": "admin", "credentials": [{"accessKey": "lab-admin", "secretKey": "lab-admin-secret"}], "actions": ["Admin", "Read", "List", "Write"]},
		{"name": "reader", "credentials": [{"accessKey": "lab-reader", "secretKey": "lab-reader-secret"}], "actions": ["Read", "List"]}
		]}
	END
	launch "$LAB/software/seaweedfs/bin/weed" server -dir="$RUN" -ip=127.0.0.1 -ip.bind=127.0.0.1 \
		-master.peers=none -master.telemetry=false -master.volumeSizeLimitMB=64 -volume.max=1000 \
		-master.port=19502 -master.port.grpc=19503 -volume.port=19504 -volume.port.grpc=19505 \
		-filer -filer.port=19506 -filer.port.grpc=19507 -filer.localSocket="$RUN/filer.sock" \
		-s3 -s3.port="$PORT" -s3.port.grpc=19508 -s3.port.iceberg="$ICEBERG_PORT" -s3.localSocket="$RUN/s3.sock" \
		-s3.config="$RUN/identities.json"
}

ready() { listening "$PORT" && curl --fail --silent "http://127.0.0.1:19502/dir/assign" | grep -q '"fid"'; }

exports() {
	echo "STATVET_LAB_S3=http://127.0.0.1:$PORT"
	echo "STATVET_LAB_S3_ICEBERG=http://127.0.0.1:$ICEBERG_PORT"
}
