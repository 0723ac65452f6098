#!/usr/bin/env python3
"""Times CuPy's conjugate gradients with CuPy's own matrix and with plans, and writes JSON Lines.

Each solve has a Jacobi preconditioner and a right-hand side of ones, and starts from zero. Its time
runs from CSR on the GPU to the solution, and so includes the plan and the preconditioner.
Needs a GPU, CuPy 14, SciPy and the spbench module.
"""

import argparse
import datetime
import importlib
import json
import statistics
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import spbench

Record = dict[str, Any]

# Imported by name, so that type checking works where they are not installed.
cupy, cupy_sparse, cupy_solvers, scipy_sparse = map(
    importlib.import_module,
    ("cupy", "cupyx.scipy.sparse", "cupyx.scipy.sparse.linalg", "scipy.sparse"),
)
TOLERANCE, MOST_ITERATIONS = 1e-8, 2000
BASELINE = "cupy"


def time_when_idle() -> float:
    cupy.cuda.runtime.deviceSynchronize()
    return time.perf_counter()


def solve(a: Any, b: Any, operator: str) -> Record:
    """`operator` is BASELINE, or the format of a plan."""
    iterations = 0

    def count(_: object) -> None:
        nonlocal iterations
        iterations += 1

    start = time_when_idle()
    matrix = a if operator == BASELINE else spbench.plan(a, format=operator)
    planned = time_when_idle()
    inverse = 1 / a.diagonal()
    jacobi = cupy_solvers.LinearOperator(a.shape, lambda r: inverse * r, dtype=a.dtype)
    x, unfinished = cupy_solvers.cg(
        matrix, b, rtol=TOLERANCE, maxiter=MOST_ITERATIONS, M=jacobi, callback=count
    )
    end = time_when_idle()
    return {
        "variant": None if operator == BASELINE else matrix.variant,
        "iterations": iterations,
        "converged": not unfinished,
        "residual": float(cupy.linalg.norm(b - a @ x) / cupy.linalg.norm(b)),
        "plan_ms": round(1e3 * (planned - start), 2),
        "total_ms": round(1e3 * (end - start), 2),
    }


def compare(path: Path, formats: list[str], rounds: int) -> Iterator[Record]:
    """The operators take turns. Their first solves, which load and compile code, are kept apart."""
    a = cupy_sparse.csr_matrix(scipy_sparse.load_npz(path))
    b, operators = cupy.ones(a.shape[0], a.dtype), [BASELINE, *formats]
    first, *later = ({name: solve(a, b, name) for name in operators} for _ in range(rounds + 1))
    baseline_ms = statistics.median_low(solves[BASELINE]["total_ms"] for solves in later)
    for name in operators:
        totals = [solves[name]["total_ms"] for solves in later]
        median = later[totals.index(statistics.median_low(totals))][name]
        yield {
            "matrix": path.stem,
            "rows": a.shape[0],
            "nnz": a.nnz,
            "type": a.dtype.name,
            "operator": name,
            **median,
            "speedup": round(baseline_ms / median["total_ms"], 3),
            "totals_ms": totals,
            "first_plan_ms": first[name]["plan_ms"],
            "first_total_ms": first[name]["total_ms"],
        }


def environment() -> Record:
    properties = cupy.cuda.runtime.getDeviceProperties(cupy.cuda.runtime.getDevice())
    return {
        "tolerance": TOLERANCE,
        "most_iterations": MOST_ITERATIONS,
        "gpu": properties["name"].decode(),
        "cuda": cupy.cuda.runtime.runtimeGetVersion(),
        "cupy": cupy.__version__,
        "version": spbench.version(),
        "date": datetime.date.today().isoformat(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("matrices", nargs="+", type=Path, help="positive definite, in .npz files")
    parser.add_argument("--formats", default="tuned,packed", help="default: %(default)s")
    parser.add_argument("--rounds", type=int, default=5, help="default: %(default)s")
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    for path in arguments.matrices:
        try:
            for record in compare(path, arguments.formats.split(","), arguments.rounds):
                print(json.dumps(record | environment()), flush=True)
        except (OSError, ValueError, spbench.Error) as error:
            parser.exit(1, f"{path}: {error}\n")


if __name__ == "__main__":
    main()
