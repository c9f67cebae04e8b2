# shellcheck shell=bash
# Azurite 3.35.0, Microsoft's emulator of Blob Storage, with the account "lab". It needs Node.js and npm.

matrix=true
PORT=19531
KEY=$(printf statvet-lab-account-key | base64)

# from_npm PACKAGE@VERSION DIR
from_npm() { npm install --silent --no-audit --no-fund --ignore-scripts --prefix "$2" "$1"; }

install() { once azurite from_npm azurite@3.35.0; }

start() {
	launch env AZURITE_ACCOUNTS="lab:$KEY" "$LAB/software/azurite/node_modules/.bin/azurite-blob" \
		--blobHost 127.0.0.1 --blobPort "$PORT" --inMemoryPersistence --disableTelemetry --skipApiVersionCheck --silent
}

ready() { listening "$PORT"; }

exports() {
	echo "STATVET_LAB_AZURE=http://127.0.0.1:$PORT/lab"
	echo "STATVET_LAB_AZURE_KEY=$KEY"
}
