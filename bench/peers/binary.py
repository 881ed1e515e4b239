#!/usr/bin/env python
"""Time reading a million frames from BLF, MDF4 and pcapng, against python-can, asammdf and tshark.

    binary.py [--samples DIR] [--asammdf PYTHON] [--keep DIR] [JOB...]

The frames are the Forester's. PYTHON, or $CANWARD_ASAMMDF, has asammdf, if this interpreter does not.
Prints one JSON line per measurement: job, peer, rows, seconds (best of --runs).
Starting Python and importing are outside the peers' timings, and asammdf does not put its frames in time order.
"""

import argparse
import gzip
import itertools
import json
import os
import struct
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROWS = 1_000_000
ROOT = Path(__file__).resolve().parents[2]


def traffic(samples):
    """Yield (seconds, ID, payload) from one drive after another."""

    def drives():
        now = 0.0
        for path in sorted(Path(samples, "data/can-train-and-test/forester").glob("*.csv.gz")):
            with gzip.open(path, "rt") as lines:
                next(lines)
                previous = None
                for line in lines:
                    at, ident, data, _ = line.split(",")
                    now += max(0.0, float(at) - (previous or float(at)))
                    previous = float(at)
                    yield round(now, 6), int(ident, 16), bytes.fromhex(data)

    return itertools.islice(drives(), ROWS)


def write_blf(path, samples):
    import can

    with can.BLFWriter(path) as writer:
        for at, ident, data in traffic(samples):
            writer.on_message_received(can.Message(timestamp=1.7e9 + at, arbitration_id=ident, is_extended_id=False, data=data))


def write_pcapng(path, samples):
    def block(kind, body):
        return struct.pack("<II", kind, len(body) + 12) + body + struct.pack("<I", len(body) + 12)

    with open(path, "wb") as out:
        out.write(block(0x0A0D0D0A, struct.pack("<IHHq", 0x1A2B3C4D, 1, 0, -1)) + block(1, struct.pack("<HHI", 227, 0, 72)))
        for at, ident, data in traffic(samples):
            packet = struct.pack("<5I", 0, *divmod(round((1.7e9 + at) * 1e6), 1 << 32), 16, 16)
            out.write(block(6, packet + struct.pack(">IB3x8s", ident, len(data), data)))


def write_mdf(path, samples, compression=0, width=64):
    """Write one sorted group with a payload field of fixed width; python-can's is 64 bytes."""
    import numpy as np
    from asammdf import MDF, Signal

    members = [("BusChannel", "u1"), ("ID", "<u4"), ("IDE", "u1"), ("DLC", "u1"), ("DataLength", "u1"), ("DataBytes", f"({width},)u1"), ("EDL", "u1")]
    times, records = [], bytearray()
    for at, ident, data in traffic(samples):
        times.append(at)
        records += struct.pack(f"<BIBBB{width}sB", 1, ident, 0, len(data), len(data), data, 0)
    frames = np.frombuffer(records, [("CAN_DataFrame." + name, kind) for name, kind in members])
    mdf = MDF(version="4.10")
    mdf.append(Signal(name="CAN_DataFrame", samples=frames, timestamps=np.array(times)))
    mdf.save(path, overwrite=True, compression=compression)


def write_canedge(path, samples):
    """Put the frames behind the header of a real CANedge log: unfinalised, unsorted, payloads apart."""
    log = Path(samples, "formats/mf4/11111111_00000012_00000001.MF4").read_bytes()
    with open(path, "wb") as out:
        out.write(log[: log.index(b"##DT") + 24])
        offset = 0
        for at, ident, data in traffic(samples):
            out.write(struct.pack("<BdIBBQBI", 1, at * 1e9, ident << 3 | 2, len(data) << 1, len(data) << 4, offset, 2, len(data)) + data)
            offset += 4 + len(data)


def read_with_python_can(path):
    import can

    return sum(1 for _ in can.BLFReader(path))


def read_with_asammdf(path):
    from asammdf import MDF

    with MDF(path) as mdf:
        return len(mdf.get("CAN_DataFrame", raw=True))


def read_with_tshark(path):
    fields = ["-e", "frame.time_epoch", "-e", "can.id", "-e", "data.data"]
    return subprocess.run(["tshark", "-n", "-r", path, "-T", "fields", *fields], capture_output=True, check=True).stdout.count(b"\n")


JOBS = {
    "blf": ("traffic.blf", write_blf, "python-can", read_with_python_can),
    "mdf4": ("plain.mf4", write_mdf, "asammdf", read_with_asammdf),
    "mdf4-narrow": ("narrow.mf4", lambda *args: write_mdf(*args, width=8), "asammdf", read_with_asammdf),
    "mdf4-compressed": ("compressed.mf4", lambda *args: write_mdf(*args, compression=2), "asammdf", read_with_asammdf),
    "mdf4-canedge": ("canedge.mf4", write_canedge, "asammdf", read_with_asammdf),
    "pcapng": ("traffic.pcapng", write_pcapng, "tshark", read_with_tshark),
}


def time_peer(job, folder, samples, runs):
    name, write, peer, read = JOBS[job]
    path = str(Path(folder, name))
    if not os.path.exists(path):
        write(path, samples)
    if peer != "tshark":
        __import__({"python-can": "can"}.get(peer, peer))
    timings = []
    while len(timings) < runs and sum(timings) < 3:
        start = time.perf_counter()
        rows = read(path)
        timings.append(time.perf_counter() - start)
    if timings:
        print(json.dumps({"job": "read " + job, "peer": peer, "rows": rows, "seconds": round(min(timings), 5)}), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("jobs", nargs="*", default=list(JOBS), metavar="JOB", help=", ".join(JOBS))
    parser.add_argument("--samples", default=os.environ.get("CANWARD_SAMPLES", str(ROOT.parent / "shared")))
    parser.add_argument("--asammdf", default=os.environ.get("CANWARD_ASAMMDF", sys.executable), metavar="PYTHON")
    parser.add_argument("--keep", metavar="DIR", help="keep the files here, and reuse them")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--peer-only", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.peer_only:
        return time_peer(args.jobs[0], args.keep, args.samples, args.runs)

    with tempfile.TemporaryDirectory() as scratch:
        folder, timer = os.path.abspath(args.keep or scratch), str(Path(scratch, "read"))
        subprocess.run(["go", "build", "-o", timer, "./bench/read"], cwd=ROOT, check=True)
        for job in args.jobs:
            python = args.asammdf if JOBS[job][2] == "asammdf" else sys.executable
            subprocess.run([python, __file__, job, "--peer-only", "--keep", folder, "--samples", args.samples, "--runs", str(args.runs)], check=True)
            subprocess.run([timer, "-job", "read " + job, "-runs", str(args.runs), Path(folder, JOBS[job][0])], check=True)


if __name__ == "__main__":
    main()
