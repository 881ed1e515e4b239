#!/usr/bin/env python
"""Check a CANEDERLI reproduction against its targets. Exits with 1 if it misses one.

    canward reproduce canederli DIR --seeds 3 --json | canederli.py
    canward reproduce canederli DIR --corrected --json | canederli.py
    nets.py | canederli.py

Given the output of nets.py, it prints how long PyTorch's rates make the published online training.
"""

import json
import sys

NETS = "dnn", "cnn", "lstm"
# Macro F1 with the Spark as target, white box, averaged from the authors' result files.
AUTHORS = {"baseline": (0.380, 0.551, 0.471), "finetune": (0.989, 0.998, 0.990), "online": (0.955, 0.950, 0.956)}
ONLINE_ROWS = 30 * (51_116 + 18_598)  # epochs times the Sonata's and the Spark's training rows


def checks(rows):
    """Yield each check's name, its figure, and whether that meets the target."""
    f1 = {tuple(row.get(key) for key in ("vehicle", "table", "learner", "scenario", "attack")): row["f1"] for row in rows}
    for i, net in enumerate(NETS):
        for vehicle in sorted({row["vehicle"] for row in rows if "vehicle" in row}):
            clean = f1[vehicle, "baseline", net, "clean", None]
            if rows[0]["protocol"] == "paper":
                yield f"{vehicle} {net}: clean F1 of 0.99 or more", clean, clean >= 0.99
            else:
                lost = clean - f1[vehicle, "online", net, "clean", None]
                yield f"{vehicle} {net}: online training loses at most 0.01 of clean F1", lost, lost <= 0.01
        if rows[0]["protocol"] == "paper":
            for table, theirs in AUTHORS.items():
                gap = f1["spark", table, net, "white", None] - theirs[i]
                yield f"spark {net} {table}: white box within 0.10 of the authors'", gap, abs(gap) <= 0.10
        else:
            held = f1["sonata", "online", net, "white", "apgd"]
            yield f"sonata {net}: F1 of 0.95 or more under APGD on the payload", held, held >= 0.95


def pytorch_online_seconds(rows):
    """Each row costs five training steps and 31 attack steps: ten each of BIM, PGD and RFGSM, and FGSM's one."""

    def rate(job):
        return min(row["seconds"] / row["rows"] for row in rows if row["job"] == job and row["peer"].startswith("pytorch"))

    return ONLINE_ROWS * sum(5 * rate(f"train-epoch {net}") + 3.1 * rate(f"pgd-10 {net}") for net in NETS)


if __name__ == "__main__":
    lines = [json.loads(line) for line in sys.stdin]
    if "job" in lines[0]:
        print(json.dumps({"job": "canederli online training", "peer": "pytorch", "rows": ONLINE_ROWS, "seconds": round(pytorch_online_seconds(lines))}))
        sys.exit()
    results = list(checks(lines))
    for name, figure, met in results:
        print(json.dumps({"check": name, "figure": round(figure, 4), "ok": met}))
    sys.exit(not all(met for _, _, met in results))
