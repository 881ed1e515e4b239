#!/usr/bin/env python
"""Print canward beside the fastest peer on every job, as Markdown: the jobs of docs/speed.md, then the rest, the worst ratio first.

    speed.py [--save FILE] [PART...]     runs the scripts in peers/; "detect" alone takes under a minute
    speed.py --load FILE                 prints saved measurements again

The peers are in peers/packages.txt. Run it while nothing else does.
"""

import argparse
import json
import os
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

PARTS = ["detect", "commands", "text", "binary", "trees", "nets"]
DOCUMENTED = [
    "detect, quiet Forester", "detect, quiet V40", "detect, fuzzed Sonata", "detect, fuzzed Spark", "detect, ten files", "train",
    "read candump", "read table", "read parquet", "read asc", "read blf", "read mdf4",
    "train boost (yardstick)", "predict boost (wide)", "predict forest (wide)", "predict dnn",
]  # fmt: skip


def measurements(parts):
    # These two slow a current NumPy down, which would flatter canward.
    environment = {name: value for name, value in os.environ.items() if name not in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")}
    for part in parts:
        print(f"timing {part}", file=sys.stderr)
        script = Path(__file__).parent / "peers" / f"{part}.py"
        yield from subprocess.run([sys.executable, script], check=True, stdout=subprocess.PIPE, text=True, env=environment).stdout.splitlines()


def span(seconds):
    return f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1e3:.3g} ms"


def table(lines):
    jobs = defaultdict(list)
    for row in map(json.loads, lines):
        jobs[row["job"]].append(row)
    compared, alone = {}, []
    for job, rows in jobs.items():
        ours = [row for row in rows if row.get("peer") == "canward"]
        peers = [row for row in rows if row.get("peer", "canward") != "canward"]
        if ours and peers:
            best, peer = (min(side, key=lambda row: row["seconds"]) for side in (ours, peers))
            ratio = peer["seconds"] / best["seconds"]
            cells = [job, f"{best['rows']:,}", span(best["seconds"]), peer["peer"], span(peer["seconds"]), f"{ratio:.{int(ratio < 10)}f}x"]
            compared[job] = ratio, f"| {' | '.join(cells)} |"
        else:
            alone += [f"{job}: {span(row['seconds']) if 'seconds' in row else str(row['peak_mb']) + ' MB'} on {row['rows']:,} frames." for row in rows]
    documented = [compared.pop(job) for job in DOCUMENTED if job in compared]
    for rows in filter(None, [documented, sorted(compared.values())]):
        print("| Job | Rows | canward | Fastest peer | Its time | Ratio |\n|---|--:|--:|---|--:|--:|", *(text for _, text in rows), "", sep="\n")
    print(*alone, sep="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", default=PARTS, metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--save", type=Path, metavar="FILE")
    parser.add_argument("--load", type=Path, metavar="FILE")
    args = parser.parse_args()
    lines = args.load.read_text().splitlines() if args.load else list(measurements(args.parts))
    if args.save:
        args.save.write_text("\n".join(lines) + "\n")
    table(lines)
