# What the cases share. A case fails at its first command that does.
set -Eeuo pipefail
trap 'echo "line $LINENO: $BASH_COMMAND"' ERR
trap 'kill -9 $(jobs -p) 2>/dev/null || true' EXIT

# await COMMAND... waits until it succeeds.
await() {
	local deadline=$((SECONDS + 30))
	until "$@" >/dev/null 2>&1; do
		((SECONDS < deadline)) || { echo "gave up waiting for: $*"; return 1; }
		sleep 0.2
	done
}

# fails COMMAND... is "!" that "set -e" heeds.
fails() { if "$@"; then echo "succeeded: $*"; return 1; fi; }

# start ARG... runs canward watch, writing the files "alerts" and "notices".
start() { launch canward watch -m "${model:-car.model}" "$@"; }

launch() {
	: >notices
	"$@" >"${output:-alerts}" 2>notices &
	watcher=$!
	noticed '^watching'
}

# stop [STATUS] ends it.
stop() {
	local status=0
	kill -TERM "$watcher"
	wait "$watcher" || status=$?
	((status == ${1:-0}))
}

noticed() { await grep -E "$1" notices; }

# record BUS FILE has candump log a bus.
record() {
	local before
	before=$(receivers "$1")
	candump -L -r 16777216 "$1" >"$2" &
	await more_receivers "$1" "$before"
}

receivers() { grep -c "^ *$1 " /proc/net/can/rcvlist_all || true; }
more_receivers() { (($(receivers "$1") > $2)); }

# play FILE [BUS] replays a log in real time.
play() { canplayer -I "$1" "${2:-vcan0}=can0"; }

# logged FILE N waits until a log has so many frames.
logged() { await has_lines "$@"; }
has_lines() { (($(wc -l <"$1") == $2)); }

# frames FILE prints a log without times and buses.
frames() { cut -d' ' -f3 "$1"; }

# counted WHAT prints a number from the closing summary, such as "lost".
counted() { grep -E 'alerts? in' notices | grep -Eo "[0-9,]+ $1" | tr -cd 0-9; }

# as_detect matches the closed alerts with those that detect finds in a log.
as_detect() {
	canward detect -m car.model "$1" --json --verdicts verdicts | sed 's/,"capture":.*/}/' >expected
	grep -q . expected
	sed -n 's/,"alert":[0-9]*,"state":"closed"//p' alerts | diff expected -
}
