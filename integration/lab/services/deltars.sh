# shellcheck shell=bash
# delta-rs, the Delta writer that needs no JVM. It is a library, so the process only
# stands for it in the lab.

install() { once deltars from_pypi deltalake==1.6.6 arro3-core==0.9.1 Deprecated==1.3.1 typing_extensions==4.16.0 wrapt==2.5.2; }

start() { launch sleep infinity; }

ready() { true; }

exports() { echo "STATVET_LAB_DELTARS_PYTHON=$LAB/software/deltars/bin/python"; }
