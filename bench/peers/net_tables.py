"""What nets.py and nets_agree.py share: the Sonata's rows, and a way to run canward's half on them."""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from yardstick import load

ROOT = Path(__file__).resolve().parents[2]
WIDTH, CLASSES, BATCH = 67, 4, 64


def parser(description):
    arguments = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    arguments.add_argument("samples", nargs="?", type=Path, default=os.environ.get("CANWARD_SAMPLES", ROOT.parent / "shared"))
    return arguments


def sonata(samples, count):
    """Return `count` random frames as {"scaled", "published"} tables, and their classes."""
    raw, labels = load([str(samples / f"data/survival/sonata-{attack}.csv.gz") for attack in ("flooding", "fuzzy", "malfunction")])
    drawn = np.random.default_rng(1).choice(len(raw), count, replace=False)
    raw, labels = raw[drawn], labels[drawn]
    bits = np.unpackbits(raw[:, 2:10].astype(np.uint8), axis=1)
    without_letters = [[int("".join(filter(str.isdigit, f"{int(ident):04x}")))] for ident in raw[:, 0]]
    tables = {
        "scaled": [raw[:, :1] / 2047, raw[:, 1:2] / 8, bits, raw[:, 10:].clip(0, 1)],
        "published": [without_letters, raw[:, 1:2], bits, raw[:, 10:]],
    }
    return {name: np.hstack(columns).astype("<f4") for name, columns in tables.items()}, labels


def windows(rows, labels, window):
    """Return rows of `window` consecutive frames, oldest first, with the class of the newest."""
    return np.hstack([rows[age : len(rows) - window + 1 + age] for age in range(window)]), labels[window - 1 :]


def canward(mode, tables, labels):
    """Run bench/nets on the tables, and return its JSON lines."""
    with tempfile.TemporaryDirectory() as folder:
        for name, rows in tables.items():
            rows.tofile(f"{folder}/{name}.f32")
        labels.astype(np.uint8).tofile(f"{folder}/labels.u8")
        output = subprocess.run(["go", "run", "./bench/nets", mode, folder], cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout
    return [json.loads(line) for line in output.splitlines()]


def torch_net(kind, window=1, steps=1, padding=0):
    """Return an untrained PyTorch net, whose last module is the dense head."""
    from torch import nn

    class LastStep(nn.LSTM):
        def forward(self, rows):
            return super().forward(rows.unflatten(1, (steps, -1)))[0][:, -1]

    if kind == "dnn":
        return nn.Sequential(nn.Linear(WIDTH, 64), nn.ReLU(), nn.Linear(64, CLASSES))
    if kind == "lstm":
        return nn.Sequential(LastStep(WIDTH * window // steps, 64, batch_first=True), nn.Linear(64, CLASSES))
    pad = [nn.ConstantPad1d((0, padding), 0.0)] if padding else []
    pooled = 32 * ((WIDTH + padding - 2) // 2)
    return nn.Sequential(nn.Unflatten(1, (1, WIDTH)), *pad, nn.Conv1d(1, 32, 3), nn.ReLU(), nn.MaxPool1d(2), nn.Flatten(), nn.Linear(pooled, CLASSES))
