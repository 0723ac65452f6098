#!/usr/bin/env python3
"""Measures compare and the report on made-up results of the whole collection's size.

The records have every field of a real sweep on a GPU, but their times are random numbers.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path
from typing import Any

Record = dict[str, Any]

ROOT = Path(__file__).resolve().parent.parent
LAYOUTS = "vector tile patch panel stripe segment stencil supernode diagonal uniform fold mirror"
ALGORITHMS = {
    "ref csr": "",
    "cpu csr": "portable avx2 avx512",
    "cpu csc": "",
    "cpu coo": "",
    "cpu sell": "portable avx2 avx512",
    "cpu bsr": "portable avx2 avx512",
    "cpu tuned": "portable avx2 avx512",
    "cusparse csr": "alg2 plain",
    "cusparse csc": "alg2",
    "cusparse coo": "alg2",
    "cusparse sell": "",
    "cusparse bsr": "spmv-row bsrmv-col bsrmv-row",
    "cuda csr": "vector tile stripe",
    "cuda bsr": "rows blocks",
    "cuda tuned": LAYOUTS,
    "cuda packed": LAYOUTS,
}
CASES = [
    (*name.split(), alg) for name, algs in ALGORITHMS.items() for alg in ["default", *algs.split()]
]
NODE = {
    "host": "node17",
    "gpu_uuid": "GPU-00000000-1111-2222-3333-444444444444",
    "gpu_pci": "00000000:1B:00.0",
    "max_sm_clock_mhz": 1980,
    "max_memory_clock_mhz": 2619,
    "power_limit_watts": 700.0,
    "ecc": True,
    "mig": False,
}


def template() -> Record:
    with (ROOT / "results/applications.jsonl").open() as real:
        record: Record = json.loads(real.readline())
    return record | NODE | dict.fromkeys(("reorder_us", "storage_err", "joules", "watts"))


def matrix_fields(number: int, chance: random.Random) -> Record:
    rows = int(10 ** chance.uniform(2, 6.5))
    row_length = 10 ** chance.uniform(0.3, 2)
    longest_row = min(rows, int(row_length * 10 ** chance.expovariate(1.5)) + 1)
    return {
        "matrix": f"ss:Group{number % 170}/matrix_{number}",
        "rows": rows,
        "cols": rows,
        "nnz": int(rows * row_length),
        "fingerprint": f"{chance.getrandbits(64):016x}",
        "job": f"{chance.getrandbits(64):016x}",
        "job_bytes": int(20 * rows * row_length),
        "reorder": "none",
        "longest_row": longest_row,
        "row_deviation": longest_row / 10,
        "half_bandwidth": chance.randrange(rows),
    }


def case_fields(case: tuple[str, ...], nnz: int, chance: random.Random, drift: float) -> Record:
    backend, matrix_format, alg = case
    on_gpu = backend in ("cusparse", "cuda")
    peak_gbps = 3167.0 if on_gpu else 20.0 if backend == "ref" else 180.0
    fill = chance.uniform(1, 2) if matrix_format in ("bsr", "sell") else 1
    moved = nnz * fill * (chance.uniform(5, 12) if matrix_format == "packed" else 13)
    waste = chance.lognormvariate(0.2 if backend == "cuda" else 0.5, 0.15)
    time_us = round(((3 if on_gpu else 0.5) + moved / peak_gbps / 1e3) * waste * drift, 4)
    fields = {
        "backend": backend,
        "format": matrix_format,
        "alg": alg,
        "variant": alg,
        "block": 3 if matrix_format == "bsr" else None,
        "device": 0 if on_gpu else None,
        "depends_on_values": matrix_format == "packed",
        "time_us": time_us,
        "time_min_us": round(0.99 * time_us, 4),
        "noise": round(chance.uniform(0, 0.02), 7),
        "gflops": round(2 * nnz / time_us / 1e3, 4),
        "gbps": round(moved / time_us / 1e3, 4),
        "peak_gbps": peak_gbps,
        "fill": round(fill, 4),
        "setup_us": round(time_us * chance.uniform(1, 20), 3),
        "sm_clock_mhz": 1980 - 15 * chance.randrange(3) if on_gpu else None,
        "memory_clock_mhz": 2619 if on_gpu else None,
        "throttle": "none" if on_gpu else None,
    }
    luck = chance.random()
    if luck < 0.005 or (alg != "default" and luck < 0.3):
        fields |= dict.fromkeys(("time_us", "time_min_us", "noise", "gflops", "gbps"))
        fields["status"] = "no_memory" if luck < 0.005 else "unsupported"
        fields["reason"] = f"the layout {alg} would take {int(moved / luck):,} bytes"
    return fields


def made_up_records(run: int) -> Iterator[Record]:
    """Runs have the same matrices and cases, and times that differ by a few percent."""
    usual, chance, drift = template(), random.Random(1), random.Random(run)
    for number in count():
        matrix = usual | matrix_fields(number, chance)
        for case in CASES:
            yield matrix | case_fields(case, matrix["nnz"], chance, drift.lognormvariate(0, 0.02))


def write_results(path: Path, records: int, run: int) -> None:
    with path.open("w") as out:
        for record in islice(made_up_records(run), records):
            print(json.dumps(record, separators=(",", ":")), file=out)


def measure(*command: str | Path) -> str:
    """Cells for its wall time, its CPU time and its peak resident memory."""
    start = time.monotonic()
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, used = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode not in (0, 3):  # 3 is compare's for a slower case
        sys.exit(f"{command[0]} ended with {child.returncode}")
    wall, cpu = time.monotonic() - start, used.ru_utime + used.ru_stime
    return f"{wall:.1f} | {cpu:.1f} | {used.ru_maxrss * 1024 / 1e6:.0f}"


def measure_size(records: int, spbench: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        old, new, page = (Path(folder, name) for name in ("old", "new", "page.html"))
        write_results(old, records, run=1)
        write_results(new, records, run=2)
        compare = measure(spbench, "compare", old, new)
        report = measure(sys.executable, ROOT / "scripts/report.py", new, f"--out={page}")
        return f"| {records:,} | {compare} | {report} | {page.stat().st_size / 1e6:.1f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("records", type=int, nargs="*", default=[50_000, 100_000, 200_000, 400_000])
    parser.add_argument("--write", type=Path, metavar="FILE", help="only write the last size")
    parser.add_argument("--spbench", default=os.environ.get("SPBENCH", ROOT / "build/spbench"))
    arguments = parser.parse_args()
    if arguments.write:
        write_results(arguments.write, arguments.records[-1], run=1)
        return
    print("| Records | `compare`, s | CPU s | MB | Report, s | CPU s | MB | Page, MB |")
    print("|--:" * 8 + "|")
    for records in arguments.records:
        print(measure_size(records, arguments.spbench), flush=True)


if __name__ == "__main__":
    main()
