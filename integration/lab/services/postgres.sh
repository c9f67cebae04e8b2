# shellcheck shell=bash
# PostgreSQL 18, as the store of the daemon's replicas.

PORT=19432

install() { once postgres from_conda postgresql=18.6; }

# PostgreSQL refuses to run as root. In a user namespace root appears as another
# user, and still reads the software in its home.
as_user=()
if ((EUID == 0)); then as_user=(unshare --user --map-user=65534 --map-group=65534); fi

start() {
	local bin=$LAB/software/postgres/bin
	"${as_user[@]}" "$bin/initdb" --no-sync --auth=trust --username=statvet --encoding=UTF8 --locale=C "$RUN/data" >"$RUN/initdb.log"
	launch "${as_user[@]}" "$bin/postgres" -D "$RUN/data" -p "$PORT" -c listen_addresses=127.0.0.1 -c unix_socket_directories= \
		-c fsync=off -c max_connections=200
}

ready() { "$LAB/software/postgres/bin/pg_isready" --quiet --host=127.0.0.1 --port="$PORT" --username=statvet; }

exports() { echo "STATVET_LAB_POSTGRES=postgres://statvet@127.0.0.1:$PORT/postgres?sslmode=disable"; }
