#!/usr/bin/env python3
"""Prints the Markdown tables of docs/performance.md from the speed suite's records."""

import argparse
import json
import sys
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean
from typing import Any

Record = dict[str, Any]


@dataclass
class Matrix:
    """The verified records of one matrix in one type."""

    name: str
    records: list[Record]

    def fastest(self, **fields: str) -> Record:
        matching = [r for r in self.records if all(r[k] == v for k, v in fields.items())]
        if not matching:
            sys.exit(f"{self.name}: no verified record with {fields}")
        return min(matching, key=lambda record: float(record["time_us"]))

    def ours(self, layout: str) -> Record:
        """What a user gets by default, never the best algorithm after the fact."""
        return self.fastest(backend="cuda", format=layout, alg="default")

    def speed_up(self, layout: str, **rival: str) -> float:
        theirs = self.fastest(backend="cusparse", **rival)
        return float(theirs["time_us"] / self.ours(layout)["time_us"])

    def baseline(self) -> Record:
        return self.fastest(backend="cusparse", format="csr", alg="default")


@dataclass
class Column:
    title: str
    value: Callable[[Matrix], float | str]
    form: str = ""
    averaged: bool = False


def rival_name(matrix: Matrix, **fields: str) -> str:
    best = matrix.fastest(backend="cusparse", **fields)
    return f"{best['time_us']:.1f} {best['format']} {best['variant']}"


def share_of_bandwidth(record: Record) -> float:
    return float(record["gbps"] / record["peak_gbps"])


TUNED_COLUMNS = [
    Column("Best cuSPARSE, µs", rival_name),
    Column("`tuned`, µs", lambda m: m.ours("tuned")["time_us"], ".1f"),
    Column("Layout", lambda m: m.ours("tuned")["variant"]),
    Column("Speed-up", lambda m: m.speed_up("tuned"), ".2f", averaged=True),
    Column("Over CSR", lambda m: m.speed_up("tuned", format="csr", alg="default"), ".2f", True),
    Column("Bandwidth", lambda m: share_of_bandwidth(m.ours("tuned")), ".0%", averaged=True),
    Column("Set-up", lambda m: m.ours("tuned")["setup_us"] / m.baseline()["time_us"], ".1f", True),
    Column("`csr`", lambda m: m.speed_up("csr", format="csr"), ".2f", averaged=True),
]

BSR_COLUMNS = [
    Column("Best cuSPARSE, µs", lambda m: rival_name(m, format="bsr")),
    Column("`bsr`, µs", lambda m: m.ours("bsr")["time_us"], ".1f"),
    Column("Speed-up", lambda m: m.speed_up("bsr", format="bsr"), ".2f", averaged=True),
    Column("Bandwidth", lambda m: share_of_bandwidth(m.ours("bsr")), ".0%", averaged=True),
]


def read_matrices(path: Path, value_type: str) -> list[Matrix]:
    groups: dict[str, list[Record]] = defaultdict(list)
    for line in path.read_text(encoding="utf-8").splitlines():
        record = json.loads(line)
        name = record["matrix"] + (f" --tile={record['tile']}" if record["tile"] > 1 else "")
        if record["status"] in ("wrong", "unverified", "failed", "timeout"):
            sys.exit(f"{path}: {name}: {record['backend']} is {record['status']}")
        if record["status"] == "ok" and record["type"] == value_type:
            groups[name].append(record)
    if not groups:
        sys.exit(f"{path}: no verified records in {value_type}")
    return [Matrix(name, records) for name, records in groups.items()]


def print_row(cells: list[str]) -> None:
    print("| " + " | ".join(cells) + " |")


def print_table(matrices: list[Matrix], columns: list[Column]) -> None:
    print_row(["Matrix"] + [column.title for column in columns])
    print_row(["---"] + ["--:" if column.form else "---" for column in columns])
    for matrix in matrices:
        print_row([f"`{matrix.name}`"] + [format(c.value(matrix), c.form) for c in columns])
    means = [
        f"**{geometric_mean(float(c.value(m)) for m in matrices):{c.form}}**" if c.averaged else ""
        for c in columns
    ]
    print_row(["Geometric mean", *means])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("--type", default="f64")
    parser.add_argument("--bsr", action="store_true", help="compare the BSR kernels")
    arguments = parser.parse_args()
    columns = BSR_COLUMNS if arguments.bsr else TUNED_COLUMNS
    print_table(read_matrices(arguments.results, arguments.type), columns)


if __name__ == "__main__":
    main()
