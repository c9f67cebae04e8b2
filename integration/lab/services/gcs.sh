# shellcheck shell=bash
# fake-gcs-server 1.56.1, an emulator of Google Cloud Storage. It checks no credentials.

matrix=true
PORT=19530

# from_go PACKAGE@VERSION DIR
from_go() { GOBIN=$2 CGO_ENABLED=0 go install "$1"; }

install() { once fake-gcs-server from_go github.com/fsouza/fake-gcs-server@v1.56.1; }

start() {
	launch "$LAB/software/fake-gcs-server/fake-gcs-server" -scheme http -host 127.0.0.1 -port "$PORT" -backend memory -log-level error
}

ready() { listening "$PORT"; }

exports() { echo "STATVET_LAB_GCS=http://127.0.0.1:$PORT"; }
