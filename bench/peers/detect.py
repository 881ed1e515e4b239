#!/usr/bin/env python
"""Time whole runs of detect, from start to exit, beside polars doing nothing but parse the same candump logs.

Each log is a capture that training did not see, repeated to two million frames; the ten files have half a million each.
The two sides take turns, and the best of --runs counts. Starting Python and importing are outside polars' timings.
Prints one JSON line per measurement. GODEBUG=cpu.avx512f=off keeps canward to AVX2.
"""

import argparse
import functools
import subprocess
import tempfile
from pathlib import Path

from text import candump_with_polars
from yardstick import ROOT, SAMPLES, best_time, report

FORESTER = "can-train-and-test/forester/attack-free-4.csv.gz"
# The vehicle, what to learn from, and what to check.
CASES = {
    "quiet Forester": ("forester", [f"{FORESTER}@0-140"], f"{FORESTER}@140-"),
    "quiet Impala": ("impala", ["can-train-and-test/impala/accessory-1.csv.gz"], "can-train-and-test/impala/accessory-2.csv.gz"),
    "quiet V40": ("v40", ["daga/clean-V40_03.csv.gz@0-90"], "daga/clean-V40_03.csv.gz@90-"),
    "fuzzed Sonata": ("sonata", ["survival/sonata-attack-free.csv.gz"], "survival/sonata-fuzzy.csv.gz"),
    "fuzzed Spark": ("spark", [f"survival/spark-{name}.csv.gz@0-11" for name in ["flooding", "fuzzy", "malfunction"]], "survival/spark-fuzzy.csv.gz@11-"),
}
CASES["ten files"] = CASES["quiet Forester"]
LARGE = 2_000_000


def run(*command, cwd=None):
    done = subprocess.run(command, capture_output=True, cwd=cwd)
    if done.returncode:
        raise SystemExit(done.stderr.decode())
    return done.stdout


@functools.cache
def train(canward, model, *captures):
    run(canward, "train", *(SAMPLES / name for name in captures), "-o", model)
    return model


def prepare(canward, case, folder, frames=LARGE):
    """Return a case's model, its log and how many frames that has."""
    vehicle, learn, check = CASES[case]
    model, log = train(canward, folder / f"{vehicle}.model", *learn), folder / f"{case.replace(' ', '-')}.log"
    text = run(canward, "convert", SAMPLES / check, "-")
    copies = -(-frames // text.count(b"\n"))
    log.write_bytes(text * copies)
    return model, log, text.count(b"\n") * copies


def compare(canward, case, folder, runs):
    files = 10 if case == "ten files" else 1
    model, log, rows = prepare(canward, case, folder, LARGE if files == 1 else LARGE // 4)
    logs = [log, *(log.with_suffix(f".{copy}.log") for copy in range(1, files))]
    for copy in logs[1:]:
        copy.write_bytes(log.read_bytes())
    sides = {
        "canward": lambda: run(canward, "detect", "-m", model, *logs),
        "polars, parsing only": lambda: [candump_with_polars(path) for path in logs],
    }
    turns = [[best_time(work, 1) for work in sides.values()] for _ in range(runs if files == 1 else min(runs, 3))]
    for peer, times in zip(sides, zip(*turns)):
        report(f"detect, {case}", peer, rows * files, min(times))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="*", default=list(CASES), metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave the models and logs here, for profiling")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = args.keep or Path(scratch)
        folder.mkdir(exist_ok=True)
        subprocess.run(["go", "build", "-o", scratch, "./cmd/canward"], cwd=ROOT, check=True)
        for case in args.cases:
            compare(Path(scratch, "canward"), case, folder, args.runs)
