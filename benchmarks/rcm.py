#!/usr/bin/env python3
"""Sets spbench's reverse Cuthill-McKee against SciPy's, and writes the figures as JSON Lines.

Both bandwidths are worked out here, from the permutations. Each time is the least of the repeats.
spbench's includes permuting the matrix; SciPy's is given with and without that.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import scipy  # type: ignore[import-untyped]
from numpy.typing import NDArray

Record = dict[str, Any]


def bandwidth(a: Any, order: NDArray[np.int64]) -> int:
    position, entries = np.argsort(order), a.tocoo()
    return int(np.abs(position[entries.row] - position[entries.col]).max(initial=0))


def seconds_for(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def time_both(spbench: str, copy: Path, a: Any, threads: int) -> Record:
    options = ["--reorder=rcm", "--backend=ref", "--loops=1", "--warmup=0", "--output=json"]
    # A matrix with values that cannot be verified is timed all the same.
    run = subprocess.run(
        [spbench, copy, f"--threads={threads}", *options], stdout=subprocess.PIPE, check=False
    )
    rcm = scipy.sparse.csgraph.reverse_cuthill_mckee
    order = rcm(a)
    return {
        "spbench_seconds": json.loads(run.stdout)["reorder_us"] * 1e-6,
        "scipy_order_seconds": seconds_for(lambda: rcm(a)),
        "scipy_symmetric_mode_order_seconds": seconds_for(lambda: rcm(a, symmetric_mode=True)),
        "scipy_permute_seconds": seconds_for(lambda: a[order][:, order].sort_indices()),
    }


def measure(spbench: str, matrix: Path, threads: int, repeats: int) -> Record | None:
    with tempfile.TemporaryDirectory() as folder:
        copy, reordered, saved = (Path(folder, name) for name in ("a.npz", "b.npz", "p.mtx"))
        subprocess.run([spbench, "convert", "--", matrix, copy], check=True)
        a = scipy.sparse.load_npz(copy)
        if a.shape[0] != a.shape[1] or a.nnz == 0:
            return None
        options = ["--reorder=rcm", f"--save-permutation={saved}"]
        subprocess.run([spbench, "convert", copy, reordered, *options], check=True)
        ours = scipy.io.mmread(saved).ravel() - 1
        if not np.array_equal(np.sort(ours), np.arange(a.shape[0])):
            sys.exit(f"{matrix}: spbench's order is no permutation")
        # In SciPy's A + A^T, values that cancel would take entries out of the graph.
        a.data = np.ones(a.nnz)
        times = [time_both(spbench, copy, a, threads) for _ in range(repeats)]
    return {
        "matrix": matrix.name,
        "rows": a.shape[0],
        "nnz": a.nnz,
        "given_bandwidth": bandwidth(a, np.arange(a.shape[0])),
        "spbench_bandwidth": bandwidth(a, ours),
        "scipy_bandwidth": bandwidth(a, scipy.sparse.csgraph.reverse_cuthill_mckee(a)),
        "threads": threads,
        **{name: round(min(each[name] for each in times), 6) for name in times[0]},
        "scipy": scipy.__version__,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("matrices", nargs="+", type=Path, help="those not square are skipped")
    parser.add_argument("--spbench", default="build/spbench")
    parser.add_argument("--threads", type=int, default=1, help="for spbench; SciPy has one")
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    if arguments.repeats < 1:
        parser.error("--repeats must be at least 1")
    ratios = []
    for matrix in arguments.matrices:
        try:
            record = measure(arguments.spbench, matrix, arguments.threads, arguments.repeats)
        except (OSError, ValueError, subprocess.CalledProcessError) as error:
            sys.exit(f"{matrix}: {error}")
        if record:
            print(json.dumps(record), flush=True)
            ratios.append(max(record["spbench_bandwidth"], 1) / max(record["scipy_bandwidth"], 1))
    if not ratios:
        sys.exit("none of the matrices is square")
    print(
        f"Bandwidth over SciPy's on {len(ratios)} matrices: geometric mean "
        f"{statistics.geometric_mean(ratios):.3f}, from {min(ratios):.2f} to {max(ratios):.2f}",
        file=sys.stderr,
    )


if __name__ == "__main__":
    main()
