#!/usr/bin/env python
"""Time whole commands, from start to exit, and the library's entries.

No other tool does what detect, evaluate and inspect do, so their peer is polars doing nothing but parse the same log.
train's is LightGBM fitting the yardstick's table. Starting Python and importing are outside the peers' timings,
but for the small log, where a whole Python process is timed as canward's is.
Prints one JSON line per measurement: job, peer, rows, seconds (best of --runs).
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import can
from binary import ROOT
from lightgbm import LGBMClassifier
from text import candump_with_polars
from yardstick import CORES, load, measure

# What to learn from, and the captures that are joined into a log of two million frames or more.
VEHICLES = {
    "Forester": ("can-train-and-test/forester", "attack-free-4.csv.gz"),
    "Sonata": ("survival", "sonata-attack-free.csv.gz"),
    "V40": ("daga", "clean-V40_03.csv.gz"),
}
LARGE, SMALL = 2_000_000, 1000
FORESTER_LABELLED = ["masquerade-timed-4", "standstill-1", "untargeted_payload_fuzzing-3", "rpm-accessory-3"]


def run(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL).stdout


def join(canward, captures, log):
    text = b"".join(run(canward, "convert", capture, "-") for capture in captures)
    copies = -(-LARGE // text.count(b"\n"))
    log.write_bytes(text * copies)
    return text.count(b"\n") * copies


def peak_mb(*command):
    return int(subprocess.run(["/usr/bin/time", "-f%M", *command], check=True, capture_output=True, text=True).stderr.split()[-1]) // 1024


def time_vehicle(name, folder, learn, tools, runs):
    canward, model, log = tools / "canward", tools / "car.model", tools / "joined.log"
    run(canward, "train", folder / learn, "-o", model)
    rows = join(canward, sorted(folder.glob(("sonata" if name == "Sonata" else "") + "*.gz")), log)
    jobs = {"detect": ["detect", "-m", model, log]}
    if name == "Forester":
        jobs |= {"evaluate": ["evaluate", "-m", model, log], "inspect": ["inspect", log]}
    for job, arguments in jobs.items():
        measure(f"{job}, {name}", "canward", rows, lambda: run(canward, *arguments), runs)
    print(run(tools / "library", model, log, f", {name}").decode(), end="")
    for job in [*jobs, "Model.Detect", "Detector.Check"]:
        measure(f"{job}, {name}", "polars, parsing only", rows, lambda: candump_with_polars(log), runs)
    if name == "Forester":
        time_small(canward, model, log, tools, runs)
        time_memory(canward, model, log, rows, tools)


def time_small(canward, model, log, tools, runs):
    small, medium = tools / "small.log", tools / "medium.log"
    with open(log) as lines:
        head = [next(lines) for _ in range(200 * SMALL)]
    small.write_text("".join(head[:SMALL]))
    medium.write_text("".join(head))
    parse = f"import polars; polars.read_csv({str(small)!r}, separator=' ', has_header=False)"
    measure("detect, 1,000 frames", "canward", SMALL, lambda: run(canward, "detect", "-m", model, small), 4 * runs)
    measure("detect, 1,000 frames", "polars, parsing only", SMALL, lambda: run(sys.executable, "-c", parse), runs)

    def convert():
        with can.Logger(tools / "peer.asc") as writer:
            for message in can.LogReader(medium):
                writer(message)

    measure("convert to ASC", "canward", len(head), lambda: run(canward, "convert", medium, tools / "ours.asc"), runs)
    measure("convert to ASC", "python-can", len(head), convert, 1)
    measure("inject", "canward", len(head), lambda: run(canward, "inject", medium, "-o", tools / "ours.asc"), runs)
    measure("inject", "python-can, converting only", len(head), convert, 1)


def time_memory(canward, model, log, rows, tools):
    longer = tools / "longer.log"
    with open(longer, "wb") as out:
        out.writelines([log.read_bytes()] * 10)
    for path, count in (log, rows), (longer, 10 * rows):
        print(json.dumps({"job": "detect's memory", "rows": count, "peak_mb": peak_mb(canward, "detect", "-m", model, path)}), flush=True)
    longer.unlink()


def time_training(data, tools, runs):
    folder, learn = VEHICLES["Forester"]
    x, y = load([str(data / folder / f"{name}.csv.gz") for name in FORESTER_LABELLED])
    peer = LGBMClassifier(n_estimators=300, max_depth=3, num_leaves=8, n_jobs=CORES, verbose=-1)
    measure("train, Forester", "canward", 336_011, lambda: run(tools / "canward", "train", data / folder / learn, "-o", tools / "car.model"), runs)
    measure("train, Forester", "lightgbm", len(x), lambda: peer.fit(x, y), 1)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("jobs", nargs="*", default=[*VEHICLES, "train"], metavar="JOB", help=", ".join([*VEHICLES, "train"]))
    parser.add_argument("--samples", default=os.environ.get("CANWARD_SAMPLES", str(ROOT.parent / "shared")))
    parser.add_argument("--runs", type=int, default=5)
    args = parser.parse_args()
    data = Path(args.samples, "data")
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run(["go", "build", "-o", scratch, "./cmd/canward", "./bench/library"], cwd=ROOT, check=True)
        for job in args.jobs:
            if job == "train":
                time_training(data, Path(scratch), 3)
            else:
                time_vehicle(job, data / VEHICLES[job][0], VEHICLES[job][1], Path(scratch), args.runs)


if __name__ == "__main__":
    main()
