#!/usr/bin/env python3
"""Times CuPy's conjugate gradients with CuPy's own matrix and with plans, and writes JSON Lines.

Each solve has a right-hand side of ones, and starts from zero. Its preconditioner is Jacobi's, or a
symmetric Gauss-Seidel sweep on cuSPARSE or on spbench's kernel. Its time runs from CSR on the GPU
to the solution, and so includes the plan and the preconditioner.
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


def precondition(a: Any, kind: str) -> Any:
    """`kind` is "jacobi", or the back end of a sweep."""
    if kind != "jacobi":
        return spbench.gauss_seidel(a, backend=kind)
    inverse = 1 / a.diagonal()
    return cupy_solvers.LinearOperator(a.shape, lambda r: inverse * r, dtype=a.dtype)


def solve(a: Any, b: Any, operator: str, preconditioner: str) -> Record:
    """`operator` is BASELINE, or the format of a plan."""
    iterations = 0

    def count(_: object) -> None:
        nonlocal iterations
        iterations += 1

    start = time_when_idle()
    matrix = a if operator == BASELINE else spbench.plan(a, format=operator)
    planned = time_when_idle()
    inverse = precondition(a, preconditioner)
    preconditioned = time_when_idle()
    x, unfinished = cupy_solvers.cg(
        matrix, b, rtol=TOLERANCE, maxiter=MOST_ITERATIONS, M=inverse, callback=count
    )
    end = time_when_idle()
    return {
        "variant": None if operator == BASELINE else matrix.variant,
        "iterations": iterations,
        "converged": not unfinished,
        "residual": float(cupy.linalg.norm(b - a @ x) / cupy.linalg.norm(b)),
        "plan_ms": round(1e3 * (planned - start), 2),
        "preconditioner_ms": round(1e3 * (preconditioned - planned), 2),
        "total_ms": round(1e3 * (end - start), 2),
    }


def compare(path: Path, methods: list[tuple[str, str]], rounds: int) -> Iterator[Record]:
    """The methods take turns. Their first solves, which load and compile code, are kept apart."""
    a = cupy_sparse.csr_matrix(scipy_sparse.load_npz(path))
    b = cupy.ones(a.shape[0], a.dtype)
    first, *later = ({name: solve(a, b, *name) for name in methods} for _ in range(rounds + 1))
    baseline_ms = statistics.median_low(solves[methods[0]]["total_ms"] for solves in later)
    for name in methods:
        totals = [solves[name]["total_ms"] for solves in later]
        median = later[totals.index(statistics.median_low(totals))][name]
        yield {
            "matrix": path.stem,
            "rows": a.shape[0],
            "nnz": a.nnz,
            "type": a.dtype.name,
            "operator": name[0],
            "preconditioner": name[1],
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
    parser.add_argument("--gauss-seidel", action="store_true", help="in place of Jacobi")
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    operators = [BASELINE, *arguments.formats.split(",")]
    methods = [(name, "cuda" if arguments.gauss_seidel else "jacobi") for name in operators]
    if arguments.gauss_seidel:
        methods.insert(0, (BASELINE, "cusparse"))
    for path in arguments.matrices:
        try:
            for record in compare(path, methods, arguments.rounds):
                print(json.dumps(record | environment()), flush=True)
        except (OSError, ValueError, spbench.Error) as error:
            parser.exit(1, f"{path}: {error}\n")


if __name__ == "__main__":
    main()
