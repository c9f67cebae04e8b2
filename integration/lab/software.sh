# shellcheck shell=bash
# Pinned software and settings that several of the lab's services share.

METASTORE_PORT=19083
METASTORE_URI=thrift://127.0.0.1:$METASTORE_PORT
ICEBERG_VERSION=1.11.0

# Tests run short jobs on few cores, where the optimizing compiler and a
# concurrent collector cost more time than they save.
JVM_FLAGS=(-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=400m -XX:+UseSerialGC -Duser.timezone=UTC)

# once NAME COMMAND... runs `COMMAND... DIR` to fill DIR, which is $LAB/software/NAME,
# unless the same command has filled it before.
once() (
	local dir=$LAB/software/$1
	shift
	exec 8>"$dir.lock"
	flock 8
	if [[ -f $dir.done && $(<"$dir.done") == "$*" ]]; then return; fi
	echo "lab: installing $(basename "$dir")" >&2
	rm -rf "$dir" "$dir.done"
	"$@" "$dir"
	echo "$*" >"$dir.done"
)

# from_pypi REQUIREMENT... DIR
from_pypi() {
	local dir=${!#}
	python3 -m venv "$dir"
	"$dir/bin/python" -m pip install --quiet --disable-pip-version-check --no-compile "${@:1:$#-1}"
}

# from_conda [OPTION...] PACKAGE... DIR
from_conda() {
	micromamba create --quiet --yes --channel conda-forge --prefix "${!#}" "${@:1:$#-1}"
}

# from_maven GROUP_PATH ARTIFACT VERSION SHA256 FILE
from_maven() {
	curl --fail --silent --show-error --location --retry 3 --output "$5" \
		"${MAVEN_REPOSITORY:-https://repo.maven.apache.org/maven2}/$1/$2/$3/$2-$3.jar"
	echo "$4  $5" | sha256sum --check --quiet
}

# The metastore's jars come with Spark, so two services install this.
install_pyspark41() {
	once spark41 from_pypi pyspark==4.1.2 pyarrow==27.0.0 duckdb==2.0.1
}

listening() {
	(exec 3<>"/dev/tcp/127.0.0.1/$1")
}

# launch_judge NAME PORT [OPTION...] runs judge.py on the Spark in $LAB/software/NAME.
launch_judge() {
	launch env -u SPARK_HOME SPARK_LOCAL_IP=127.0.0.1 TZ=UTC LC_ALL=C.UTF-8 \
		PYSPARK_PYTHON="$LAB/software/$1/bin/python" "$LAB/software/$1/bin/python" "$SOURCES/judge.py" \
		--port "$2" --metastore "$METASTORE_URI" --warehouse "$WAREHOUSE" \
		--jar "$LAB/software/$1-iceberg.jar" --jvm-flags="${JVM_FLAGS[*]}" "${@:3}"
}
