#!/usr/bin/env python
"""Time canward's trees and NearMiss beside scikit-learn, XGBoost, LightGBM and imbalanced-learn.

Prints one JSON line per measurement: job, peer, rows, seconds and peak_mb. Each contender runs in a process of its own,
with the table already in memory. A job is timed up to three times, until it has used two seconds; the best counts.
Ends with the table of docs/learners.md, on standard error.
"""

import argparse
import json
import sys
import tempfile
import time

from tree_tables import TABLES, build, peer_learner, read, run, write
from yardstick import CORES

PEERS = {
    "tree": ["scikit-learn"],
    "forest": ["scikit-learn"],
    "extra-trees": ["scikit-learn"],
    "boost": ["lightgbm", "xgboost"],
    "nearmiss": ["imbalanced-learn"],
}


def measure(job, rows, work):
    times = []
    while len(times) < 3 and sum(times) < 2:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    print(json.dumps({"job": job, "rows": rows, "seconds": min(times), "peak_mb": peak_mb()}), flush=True)


def peak_mb():
    with open("/proc/self/status") as status:
        return next(int(line.split()[1]) for line in status if line.startswith("VmHWM")) // 1024


def time_peer(job, peer, path):
    x, y = read(path)
    if job == "nearmiss":
        from imblearn.under_sampling import NearMiss

        return measure(job, len(x), lambda: NearMiss(n_jobs=-1).fit_resample(x, y))
    model = peer_learner(job, peer, cores=CORES)
    measure(f"train {job}", len(x), lambda: model.fit(x, y))
    measure(f"predict {job}", len(x), lambda: model.predict_proba(x))
    measure(f"predict-one {job}", 10, lambda: [model.predict_proba(x[i : i + 1]) for i in range(10)])


def compare(tables, jobs, folder):
    program = build(folder)
    for table in tables:
        x, y = TABLES[table]()
        path = write(f"{folder}/{table}", x, y, y.max() + 1)
        for job in jobs:
            commands = {"canward": [program, "nearmiss" if job == "nearmiss" else "time", job, path]}
            commands |= {peer: [sys.executable, __file__, "--peer", job, peer, path] for peer in PEERS[job]}
            for peer, command in commands.items():
                for line in run(*command):
                    line.pop("kept", None)
                    print(json.dumps(line | {"job": f"{line['job']} ({table})", "peer": peer}), flush=True)
                    yield line | {"table": table, "peer": peer}


def summary(lines, tables):
    """Return a Markdown table of canward's speed over the fastest peer's, and its nanoseconds per row."""

    def cell(job, table):
        times = {line["peer"]: line["seconds"] / line["rows"] for line in lines if (line["job"], line["table"]) == (job, table)}
        ours = times.pop("canward")
        return f"{min(times.values()) / ours:.1f}x ({ours * 1e9:,.0f})"

    jobs = dict.fromkeys(line["job"] for line in lines if "predict-one" not in line["job"])
    rows = [["Job", *tables], ["---", *["--:"] * len(tables)], *([job, *(cell(job, table) for table in tables)] for job in jobs)]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=list(TABLES))
    parser.add_argument("--jobs", nargs="+", choices=PEERS, default=list(PEERS))
    parser.add_argument("--peer", nargs=3, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.peer:
        time_peer(*arguments.peer)
    else:
        with tempfile.TemporaryDirectory() as scratch:
            print(summary(list(compare(arguments.tables, arguments.jobs, scratch)), arguments.tables), file=sys.stderr)
