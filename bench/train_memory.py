#!/usr/bin/env python3
"""Trains on each row of drives.tsv with several seeds, and prints the peak resident memory as a Markdown table.

    go build ./cmd/canward && python3 bench/train_memory.py ./canward

It is for Linux. The status is 1 if a run fails or takes 1 GB.
"""

import argparse
import csv
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

MOST_RESIDENT = 10**9
# As `ulimit -v`, so that a runaway spares the machine. Go reserves far more addresses than it uses.
MOST_ADDRESSES = 4 << 30


def train(binary, captures, seed):
    """Returns the peak resident bytes, the CPU seconds, and why it failed or None."""
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as errors:
        process = subprocess.Popen(
            [binary, "train", *captures, "--seed", str(seed), "-o", Path(folder, "vehicle.model")],
            stdout=subprocess.DEVNULL,
            stderr=errors,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (MOST_ADDRESSES, MOST_ADDRESSES)),
        )
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        errors.seek(0)
        cause = next((line.strip() for line in errors if line.startswith(("canward:", "fatal", "panic"))), "")
    failure = f"status {process.returncode}: {cause}" if process.returncode else None
    return usage.ru_maxrss * 1024, usage.ru_utime + usage.ru_stime, failure


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary")
    parser.add_argument("--samples", type=Path, default=os.environ.get("CANWARD_SAMPLES", "../shared"))
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--part", choices=["tune", "reserve"], help="take only these rows")
    options = parser.parse_args()
    if options.seeds < 1:
        parser.error("--seeds must be at least 1")
    drives = options.samples / "drives"
    with open(drives / "drives.tsv") as table:
        rows = [row for row in csv.DictReader(table, delimiter="\t") if options.part in (None, row["part"])]

    print("| Vehicle | Group | Peak, MB | With seed | CPU for all seeds, s |\n|---|---|---|---|---|")
    learned, peaks, failed = set(), [], False
    for row in rows:
        if row["learn"] in learned:
            continue
        learned.add(row["learn"])
        runs = {seed: train(options.binary, [drives / name for name in row["learn"].split()], seed) for seed in range(1, options.seeds + 1)}
        for seed, (_, _, failure) in runs.items():
            if failure:
                failed = True
                print(f"{row['vehicle']}, seed {seed}: {failure}", file=sys.stderr)
        peak, seed = max((resident, seed) for seed, (resident, _, _) in runs.items())
        peaks.append(peak)
        print(f"| {row['vehicle']} | {row['group']} | {peak / 1e6:.0f} | {seed} | {sum(cpu for _, cpu, _ in runs.values()):.0f} |", flush=True)
    print(f"\nThe highest peak of {len(peaks) * options.seeds} runs is {max(peaks) / 1e6:.0f} MB.")
    return int(failed or max(peaks) >= MOST_RESIDENT)


if __name__ == "__main__":
    sys.exit(main())
