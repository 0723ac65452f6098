#!/usr/bin/env python3
"""Turns petsc.c's lines, on standard input, into tables. Repeated cases give their median."""

import json
import sys
from collections import defaultdict
from statistics import geometric_mean, median
from typing import NamedTuple


class Case(NamedTuple):
    matrix: str
    solver: str
    ranks: int


Runs = list[dict[str, float]]


def speedup(runs: Runs) -> float:
    return median(run["aij_ms"] / run["spbench_ms"] for run in runs)


def figure(runs: Runs, field: str) -> float:
    return median(run[field] for run in runs)


def print_row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |")


def print_products(cases: dict[Case, Runs]) -> None:
    matrices = list(dict.fromkeys(case.matrix for case in cases))
    rank_counts = sorted({case.ranks for case in cases})
    headings = [
        heading
        for ranks in rank_counts
        for heading in (f"AIJ on {ranks}, ms", f"spbench on {ranks}, ms", "Speed-up")
    ]
    print_row("Matrix", "M entries", *headings)
    print("|---|--:|" + "--:|" * len(headings))
    for matrix in matrices:
        row = [cases[Case(matrix, "", ranks)] for ranks in rank_counts]
        cells = [
            f"{value:.2f}"
            for runs in row
            for value in (figure(runs, "aij_ms"), figure(runs, "spbench_ms"), speedup(runs))
        ]
        print_row(matrix, f"{figure(row[0], 'nnz') / 1e6:.1f}", *cells)
    means = [
        geometric_mean(speedup(runs) for case, runs in cases.items() if case.ranks == ranks)
        for ranks in rank_counts
    ]
    print_row(
        "Geometric mean", "", *(cell for mean in means for cell in ("", "", f"**{mean:.2f}**"))
    )


def print_solves(cases: dict[Case, Runs]) -> None:
    print("| Matrix | Solver | Ranks | Iterations: AIJ, spbench | AIJ, s | spbench, s | Speed-up |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for case, runs in cases.items():
        print_row(
            case.matrix,
            case.solver,
            str(case.ranks),
            f"{figure(runs, 'aij_iterations'):.0f}, {figure(runs, 'spbench_iterations'):.0f}",
            f"{figure(runs, 'aij_ms') / 1000:.2f}",
            f"{figure(runs, 'spbench_ms') / 1000:.2f}",
            f"{speedup(runs):.2f}",
        )


def main() -> None:
    cases: dict[Case, Runs] = defaultdict(list)
    for run in map(json.loads, sys.stdin):
        solver = f"`{run['ksp']}`, `{run['pc']}`" if run["aij_iterations"] else ""
        cases[Case(run["matrix"], solver, run["ranks"])].append(run)
    (print_solves if any(case.solver for case in cases) else print_products)(cases)


if __name__ == "__main__":
    main()
