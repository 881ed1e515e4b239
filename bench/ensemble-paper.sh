#!/usr/bin/env bash
# Runs `canward reproduce ensemble` on the captures of docs/ensemble-paper.md.
#
#   bench/ensemble-paper.sh sonata     three real attacks
#   bench/ensemble-paper.sh forester   all five classes, by injection
#   bench/ensemble-paper.sh large      the paper's 3.7 million frames
#
# Further arguments go to canward. The last line gives the time and peak memory.
set -euo pipefail
cd "$(dirname "$0")/.."
data=${CANWARD_SAMPLES:-../shared}/data
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
go build -o "$scratch/canward" ./cmd/canward

# attacked COUNT SEED writes a copy of the Forester's drive, 1,000 s later for each seed.
attacked() {
	"$scratch/canward" inject "$data/can-train-and-test/forester/attack-free-4.csv.gz" -o "$scratch/injected.csv" \
		--class flooding,fuzzing,replay,spoofing --count "$1" --seed "$2" >/dev/null
	awk -F. -v OFS=. -v shift="$(($2 * 1000))" 'NR > 1 { $1 = sprintf("%d", $1 + shift) } 1' "$scratch/injected.csv" >"$scratch/drive-$2.csv"
	captures+=("$scratch/drive-$2.csv")
}

captures=()
case ${1:-} in
sonata) captures=("$data"/survival/sonata-{flooding,fuzzy,malfunction}.csv.gz) ;;
forester) attacked 24 1 ;;
large) for seed in {1..10}; do attacked 20 "$seed"; done ;;
*) echo "usage: $0 sonata|forester|large [flags]" >&2 && exit 2 ;;
esac
python3 - "$scratch/canward" reproduce ensemble "${captures[@]}" "${@:2}" <<'PYTHON'
import resource, subprocess, sys, time

start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(f"{time.perf_counter() - start:.0f} s, {used.ru_utime + used.ru_stime:.0f} s of CPU, {used.ru_maxrss // 1024} MB")
PYTHON
