#!/usr/bin/env bash
# Installs and runs the real engines that the integration tests ask. See docs/testing.md.
#
# Each service is one file in lab/services that defines
#   install  puts its software in $LAB/software, usually through `once`
#   start    writes its configuration to $RUN and ends in `launch`
#   ready    succeeds once it answers
#   exports  prints the NAME=value lines that tests read
# and, in `needs`, the services that must answer before it starts. A service that sets
# `matrix=true` serves only .ci/matrix: it is left out unless it is named, or --matrix is.
set -euo pipefail

SOURCES=$(cd "$(dirname "${BASH_SOURCE[0]}")/lab" && pwd)
LAB=${STATVET_LAB:-$HOME/.cache/statvet-lab}
START_TIMEOUT_SECONDS=420

# shellcheck source=lab/software.sh
source "$SOURCES/software.sh"

die() {
	echo "lab: $*" >&2
	exit 1
}

# load SERVICE defines the service's functions. Call it in a subshell.
load() {
	RUN=$LAB/run/$1
	needs=() matrix=false
	# shellcheck source=/dev/null
	source "$SOURCES/services/$1.sh"
}

# launch COMMAND... runs the service in a process group of its own, without the caller's lock.
launch() {
	cd "$RUN"
	setsid "$@" </dev/null >"$RUN/log" 2>&1 9>&- &
	echo "$! $(started_at $!)" >"$RUN/pid"
}

# started_at PID prints when a live process started, which tells it from a later one with its number.
started_at() {
	sed 's/.*) //' "/proc/$1/stat" 2>/dev/null | awk '$1 != "Z" { print $20 }' || true
}

running() {
	local pid started
	[[ -f $LAB/run/$1/pid ]] && read -r pid started <"$LAB/run/$1/pid" &&
		[[ -n $started && $(started_at "$pid") == "$started" ]]
}

# names DIR SUFFIX prints the part of each name in DIR that stands before SUFFIX.
names() {
	local path
	for path in "$1"/*"$2"; do
		[[ ! -e $path ]] || basename "${path%"$2"}"
	done
}

# chosen [--matrix | SERVICE...] prints all services, the named ones, or else the usual ones.
chosen() {
	local service
	if (($#)) && [[ $1 != --matrix ]]; then
		echo "$@"
		return
	fi
	for service in $(names "$SOURCES/services" .sh); do
		if (($#)) || (load "$service" && ! $matrix); then echo "$service"; fi
	done
}

# with_needs [--matrix | SERVICE...] prints the chosen services, each after those that it needs.
with_needs() {
	local service
	for service in $(chosen "$@"); do
		[[ -f $SOURCES/services/$service.sh ]] ||
			die "no service named $service; there are: $(names "$SOURCES/services" .sh | xargs)"
		(load "$service" && if ((${#needs[@]})); then with_needs "${needs[@]}"; fi)
		echo "$service"
	done | awk '!seen[$0]++'
}

await() (
	load "$1"
	local deadline=$((SECONDS + START_TIMEOUT_SECONDS))
	until running "$1" && ready 2>/dev/null; do
		if ! running "$1" || ((SECONDS > deadline)); then
			tail -n 30 "$RUN/log" >&2
			die "$1 did not start; its log is $RUN/log"
		fi
		sleep 0.5
	done
	exports >"$RUN/env.new"
	mv "$RUN/env.new" "$RUN/env"
)

install_services() {
	local services service pid pids=()
	services=$(with_needs "$@")
	for service in $services; do
		(load "$service"; install) &
		pids+=($!)
	done
	for pid in "${pids[@]}"; do wait "$pid"; done
}

start_service() (
	load "$1"
	for need in "${needs[@]}"; do await "$need"; done
	rm -rf "$RUN"
	mkdir -p "$RUN"
	start
)

idle() {
	local service
	for service in $(names "$LAB/run" /pid); do
		if running "$service"; then return 1; fi
	done
}

up() {
	local services service
	services=$(with_needs "$@")
	install_services "$@"
	if idle; then rm -rf "$LAB/run"; fi
	mkdir -p "$WAREHOUSE"
	for service in $services; do
		running "$service" || start_service "$service"
	done
	for service in $services; do
		await "$service"
		echo "lab: $service is up" >&2
	done
}

# down kills outright: the data is thrown away, so there is nothing to flush.
down() {
	local service pid
	for service in ${*:-$(names "$LAB/run" /pid)}; do
		if running "$service"; then
			read -r pid _ <"$LAB/run/$service/pid"
			kill -KILL -- "-$pid"
			while running "$service"; do sleep 0.1; done
		fi
		rm -f "$LAB/run/$service/pid" "$LAB/run/$service/env"
	done
}

print_env() {
	local service name value
	if idle; then die "nothing is running; start it with $0 up"; fi
	for service in $(names "$LAB/run" /env); do
		while IFS='=' read -r name value; do
			printf 'export %s=%q\n' "$name" "$value"
		done <"$LAB/run/$service/env"
	done
}

main() {
	mkdir -p "$LAB/software"
	LAB=$(cd "$LAB" && pwd)
	WAREHOUSE=$LAB/run/warehouse
	case ${1:-} in
	up | down)
		exec 9>"$LAB/lock"
		flock 9
		"$@"
		;;
	install) install_services "${@:2}" ;;
	env) print_env ;;
	*) die "usage: $0 up|install [--matrix | SERVICE...], $0 down [SERVICE...], or $0 env" ;;
	esac
}

main "$@"
