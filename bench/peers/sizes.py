#!/usr/bin/env python
"""Time the commands that have no peer on a minute of traffic and on a quarter of an hour, to show how each grows.

The captures are a drive of the Forester's with attacks injected, and for coverage the drive as it was.
Prints one JSON line per measurement: job, rows, seconds, cpu_seconds and peak_mb, of one run.
"""

import argparse
import itertools
import json
import subprocess
import tempfile
from pathlib import Path

from detect import prepare, run
from yardstick import ROOT

SIZES = 150_000, 2_000_000
RULES = """
- {name: one ID, action: alert, when: 'id == 0x0D4 && data[1] > 250', for: 500ms}
- {name: any ID, action: alert, when: 'len(data) == 8 && data[0] == 0x55 && data[7] == 0xAA', rate: 50/min}
- {name: exception, action: ignore, when: 'id == 0x5A0'}
"""
# In this order, since some read what others wrote.
JOBS = {
    "inject": "inject quiet.log -o attacked.csv",
    "detect": "detect -m MODEL attacked.csv",
    "detect --rules": "detect -m MODEL attacked.csv --rules rules.yaml",
    "detect --scores to CSV": "detect -m MODEL attacked.csv --scores scores.csv",
    "detect --scores to Parquet": "detect -m MODEL attacked.csv --scores scores.parquet",
    "detect --report": "detect -m MODEL attacked.csv --report report.html",
    "convert to Parquet": "convert attacked.csv attacked.parquet",
    "convert to features": "convert attacked.csv rows.parquet -m MODEL",
    "detect from Parquet": "detect -m MODEL attacked.parquet",
    "evaluate --scores from CSV": "evaluate --scores scores.csv attacked.csv",
    "evaluate --scores from Parquet": "evaluate --scores scores.parquet attacked.csv",
    "evaluate side by side": "evaluate -m MODEL --scores scores.parquet attacked.csv --report report.html",
    "coverage": "coverage -m MODEL quiet.log",
    "train --update": "train --update MODEL quiet.log --dry-run",
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("jobs", nargs="*", default=list(JOBS), metavar="JOB", help=", ".join(JOBS))
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder, canward = Path(scratch), Path(scratch, "canward")
        subprocess.run(["go", "build", "-o", scratch, "./cmd/canward"], cwd=ROOT, check=True)
        model, log, _ = prepare(canward, "quiet Forester", folder)
        (folder / "rules.yaml").write_text(RULES)
        for rows in SIZES:
            with open(log) as lines, open(folder / "quiet.log", "w") as head:
                head.writelines(itertools.islice(lines, rows))
            for job in args.jobs:
                arguments = [model if word == "MODEL" else word for word in JOBS[job].split()]
                run("/usr/bin/time", "-f%e %U %S %M", "-otime.txt", canward, *arguments, cwd=folder)
                seconds, user, system, peak = map(float, (folder / "time.txt").read_text().split())
                figures = {"seconds": seconds, "cpu_seconds": round(user + system, 2), "peak_mb": int(peak) // 1024}
                print(json.dumps({"job": f"{job}, alone", "rows": rows, **figures}), flush=True)
