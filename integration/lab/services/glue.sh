# shellcheck shell=bash
# moto, which emulates AWS Glue.

matrix=true
PORT=19450

install() { once moto from_pypi 'moto[glue]==5.2.5' flask==3.1.2 flask-cors==6.0.1; }

start() { launch env AWS_EC2_METADATA_DISABLED=true "$LAB/software/moto/bin/moto_server" --host 127.0.0.1 --port "$PORT"; }

ready() { listening "$PORT"; }

exports() { echo "STATVET_LAB_GLUE=http://127.0.0.1:$PORT"; }
