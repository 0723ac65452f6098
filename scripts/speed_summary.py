#!/usr/bin/env python3
"""Prints a suite's records as a Markdown table, with a row for each matrix."""

import argparse
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean, median

from reporting.records import REUSE_ALGS, Record, read_verified

# Speed-ups are capped before averaging, so that one matrix of constants cannot carry a mean.
MOST_COUNTED_SPEED_UP = 4.0


@dataclass
class Matrix:
    """The verified records of one matrix in one setting."""

    name: str
    records: list[Record]

    def fastest(self, **fields: str) -> Record:
        matching = [r for r in self.records if all(r[k] == v for k, v in fields.items())]
        if not matching:
            sys.exit(f"{self.name}: no verified record with {fields}")
        return min(matching, key=lambda record: float(record["time_us"]))

    def setting(self) -> str:
        return "{type} \N{MULTIPLICATION SIGN} {nrhs}".format(**self.records[0])

    def cuda(self, layout: str) -> Record:
        """The record of the default algorithm, never of the best one after the fact."""
        return self.fastest(backend="cuda", format=layout, alg="default")

    def speed_up(self, layout: str, **rival: str) -> float:
        rival_record = self.fastest(backend="cusparse", **rival)
        return float(rival_record["time_us"] / self.cuda(layout)["time_us"])

    def product(self, backend: str, *algs: str) -> Record:
        """The fastest case of these algorithms that was verified."""
        tried = {r["alg"] for r in self.records if r["backend"] == backend} & set(algs)
        cases = (self.fastest(backend=backend, alg=alg) for alg in sorted(tried or algs))
        return min(cases, key=lambda record: float(record["time_us"]))

    def setup(self, layout: str) -> float:
        """The set-up time, in multiplications by `tuned`."""
        return float(self.cuda(layout)["setup_us"] / self.cuda("tuned")["time_us"])


@dataclass
class Column:
    title: str
    value: Callable[[Matrix], float | str]
    form: str = ""
    averaged: bool = False
    is_cost: bool = False  # Its largest value is the worst.


def rival_name(matrix: Matrix, **fields: str) -> str:
    best = matrix.fastest(backend="cusparse", **fields)
    return f"{best['time_us']:.1f} {best['format']} {best['variant']}"


def share_of_bandwidth(record: Record) -> float:
    return float(record["gbps"] / record["peak_gbps"])


TUNED_COLUMNS = [
    Column("Best cuSPARSE, µs", rival_name),
    Column("`tuned`, µs", lambda m: m.cuda("tuned")["time_us"], ".1f"),
    Column("Layout", lambda m: m.cuda("tuned")["variant"]),
    Column("Speed-up", lambda m: m.speed_up("tuned"), ".2f", averaged=True),
    Column("Bandwidth", lambda m: share_of_bandwidth(m.cuda("tuned")), ".0%"),
    Column("Set-up", lambda m: m.setup("tuned"), ".0f"),
    Column("`csr`", lambda m: m.speed_up("csr", format="csr"), ".2f", averaged=True),
]

# `cuda csr` has no narrow form, so it has no column here.
STORAGE_COLUMNS = [
    *TUNED_COLUMNS[:-1],
    Column("Storage error", lambda m: m.cuda("tuned")["storage_err"], ".1e"),
]

PACKED_COLUMNS = [
    Column("`packed`, µs", lambda m: m.cuda("packed")["time_us"], ".1f"),
    Column("Layout", lambda m: m.cuda("packed")["variant"]),
    Column("Bytes an entry", lambda m: m.cuda("packed")["bytes"] / m.records[0]["nnz"], ".1f"),
    Column("Speed-up", lambda m: m.speed_up("packed"), ".2f", averaged=True),
    Column("Over `tuned`", lambda m: m.speed_up("packed") / m.speed_up("tuned"), ".2f", True),
    Column("Set-up", lambda m: m.setup("packed"), ".0f"),
]

BSR_COLUMNS = [
    Column("Best cuSPARSE, µs", lambda m: rival_name(m, format="bsr")),
    Column("`bsr`, µs", lambda m: m.cuda("bsr")["time_us"], ".1f"),
    Column("Speed-up", lambda m: m.speed_up("bsr", format="bsr"), ".2f", averaged=True),
    Column("Bandwidth", lambda m: share_of_bandwidth(m.cuda("bsr")), ".0%"),
]


def product_columns(own_algs: Sequence[str], rival_algs: Sequence[str]) -> list[Column]:
    def own(matrix: Matrix) -> Record:
        return matrix.product("cuda", *own_algs)

    def rival(matrix: Matrix) -> Record:
        return matrix.product("cusparse", *rival_algs)

    def share_of_operands(matrix: Matrix) -> float:
        """GB/s counts A, B and C once each."""
        record = own(matrix)
        return float(record["workspace"] / (1e3 * record["gbps"] * record["time_us"]))

    def share_of_rival(matrix: Matrix) -> float:
        return float(own(matrix)["workspace"] / max(rival(matrix)["workspace"], 1))

    return [
        Column("Entries of C", lambda m: own(m)["c_nnz"], ","),
        Column("Products an entry", lambda m: own(m)["products_per_entry"], ".1f"),
        Column("Best cuSPARSE, ms", lambda m: rival(m)["time_us"] / 1e3, ".3f"),
        Column("Its variant", lambda m: rival(m)["variant"].removesuffix("-values")),
        Column("`cuda`, ms", lambda m: own(m)["time_us"] / 1e3, ".3f"),
        Column("Speed-up", lambda m: rival(m)["time_us"] / own(m)["time_us"], ".2f", True),
        Column("Workspace, MB", lambda m: own(m)["workspace"] / 1e6, ",.2f"),
        Column("Of A + B + C", share_of_operands, ".2%", averaged=True, is_cost=True),
        Column("Of cuSPARSE's", share_of_rival, ".2%", averaged=True, is_cost=True),
    ]


PRODUCT_TABLES = {
    "whole": product_columns(["default"], ["default", "auto", "alg1", "alg2", "alg3"]),
    "values": product_columns(REUSE_ALGS, REUSE_ALGS),
    **{alg: product_columns([alg], [alg]) for alg in REUSE_ALGS},
}


def solve_columns(own_backend: str, rival_backend: str, with_upper: bool) -> list[Column]:
    def own(matrix: Matrix, triangle: str = "lower") -> Record:
        return matrix.fastest(backend=own_backend, alg="default", triangle=triangle)

    def rival(matrix: Matrix) -> Record:
        return matrix.fastest(backend=rival_backend, triangle="lower")

    def analysis_share(matrix: Matrix) -> float:
        return float(own(matrix)["setup_us"] / rival(matrix)["setup_us"])

    def upper_share(matrix: Matrix) -> float:
        return float(own(matrix, "upper")["time_us"] / own(matrix)["time_us"])

    columns = [
        Column("Levels", lambda m: own(m)["levels"], ","),
        Column(f"Best `{rival_backend}`, µs", lambda m: rival(m)["time_us"], ",.1f"),
        Column("Its variant", lambda m: rival(m)["variant"]),
        Column(f"`{own_backend}`, µs", lambda m: own(m)["time_us"], ",.1f"),
        Column("Speed-up", lambda m: rival(m)["time_us"] / own(m)["time_us"], ".2f", True),
        Column("Analysis, ms", lambda m: own(m)["setup_us"] / 1e3, ",.2f"),
    ]
    if rival_backend != "ref":  # The plain loop has no analysis.
        columns.append(Column("Of the rival's", analysis_share, ".0%", True, is_cost=True))
    if with_upper:
        columns.append(Column("Upper over lower", upper_share, ".2f", True, is_cost=True))
    return columns


Summaries = dict[str, Callable[[list[float]], float]]
SUMMARIES: Summaries = {
    "Geometric mean": lambda values: geometric_mean(min(v, MOST_COUNTED_SPEED_UP) for v in values),
    "Median": median,
    "Worst": min,
}


def read_matrices(
    path: Path, fields: dict[str, str], pattern: str, storage: str | None
) -> list[Matrix]:
    groups: dict[tuple[str, str, int], list[Record]] = defaultdict(list)
    for record in read_verified(path):
        name = record["matrix"].removesuffix(".npz")
        name += f" --tile={record['tile']}" if record["tile"] > 1 else ""
        has_storage = record["storage"] == (storage or record["type"])
        is_selected = all(record[field] in items.split(",") for field, items in fields.items())
        if has_storage and is_selected and re.search(pattern, name):
            groups[name, record["type"], record["nrhs"]].append(record)
    if not groups:
        sys.exit(f"{path}: no verified {' '.join(fields.values())} record matches '{pattern}'")
    return [Matrix(name, records) for (name, _, _), records in groups.items()]


def print_row(cells: list[str]) -> None:
    print("| " + " | ".join(cells) + " |")


def summary_cell(
    matrices: list[Matrix], column: Column, summarise: Callable[[list[float]], float]
) -> str:
    if not column.averaged:
        return ""
    if column.is_cost and summarise is min:
        summarise = max
    return f"**{summarise([float(column.value(matrix)) for matrix in matrices]):{column.form}}**"


def print_table(matrices: list[Matrix], columns: list[Column], summaries: Summaries) -> None:
    print_row(["Matrix"] + [column.title for column in columns])
    print_row(["---"] + ["--:" if column.form else "---" for column in columns])
    for matrix in matrices:
        print_row([f"`{matrix.name}`"] + [format(c.value(matrix), c.form) for c in columns])
    for title, summarise in summaries.items():
        print_row([title, *(summary_cell(matrices, column, summarise) for column in columns)])


def print_headline(speed_ups: list[float], summaries: Summaries) -> None:
    figures = (summaries[title](speed_ups) for title in ("Geometric mean", "Worst"))
    print_row([f"{figure:.2f}\N{MULTIPLICATION SIGN}" for figure in figures])


def spmm_speed_up(case: Matrix, layout: str) -> float:
    return case.speed_up(layout, **({"format": "bsr"} if layout == "bsr" else {}))


def print_spmm_table(cases: list[Matrix], layout: str) -> None:
    """A column for each type and number of columns, and the summaries of them all."""
    speed_ups = {(case.name, case.setting()): spmm_speed_up(case, layout) for case in cases}
    settings = list(dict.fromkeys(setting for _, setting in speed_ups))
    print_row(["Matrix", *settings, "Layout"])
    print_row(["---", *["--:"] * len(settings), "---"])
    for name in dict.fromkeys(case.name for case in cases):
        cells = [f"{speed_ups[name, s]:.2f}" if (name, s) in speed_ups else "" for s in settings]
        variants = dict.fromkeys(c.cuda(layout)["variant"] for c in cases if c.name == name)
        print_row([f"`{name}`", *cells, ", ".join(variants)])
    columns = [[value for key, value in speed_ups.items() if key[1] == s] for s in settings]
    for title, summarise in SUMMARIES.items():
        whole = f"Of all: **{summarise(list(speed_ups.values())):.2f}**"
        print_row([title, *(f"**{summarise(column):.2f}**" for column in columns), whole])


def main() -> None:
    tables = {"tuned": TUNED_COLUMNS, "packed": PACKED_COLUMNS, "bsr": BSR_COLUMNS}
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("results", type=Path)
    add("--type", default="f64", metavar="LIST")
    add("--storage", help="the cases that round A's values to this type; default: the others")
    add("--format", choices=[*tables, "csr"], default="tuned")
    add("--spmm", choices=["row", "col"], help="SpMM in this layout, in all types")
    add("--spgemm", choices=list(PRODUCT_TABLES), help="whole products, or their values alone")
    add("--spsv", metavar="ORDER", help="triangular solves in this order: none, rcm or multicolor")
    add("--backend", default="cuda", help="with --spsv, the back end to show")
    add("--rival", default="cusparse", help="with --spsv, the back end to compare it with")
    add("--bsr", dest="format", action="store_const", const="bsr", help="--format=bsr")
    add("--only", default="", metavar="REGEX", help="the matrices whose names match")
    add("--headline", action="store_true", help="only the mean and the worst speed-up")
    arguments = parser.parse_args()
    if arguments.format not in tables and not arguments.spmm:
        parser.error("--format=csr needs --spmm")
    fields = {"layout": arguments.spmm} if arguments.spmm else {"type": arguments.type}
    if arguments.spsv:
        fields |= {"op": "spsv", "reorder": arguments.spsv}
    matrices = read_matrices(arguments.results, fields, arguments.only, arguments.storage)
    if arguments.storage not in (None, matrices[0].records[0]["type"]):
        tables["tuned"] = STORAGE_COLUMNS
    summaries = SUMMARIES
    if arguments.spgemm or arguments.spsv:
        summaries = SUMMARIES | {"Geometric mean": geometric_mean}
    if arguments.spmm:
        columns = [Column("Speed-up", lambda case: spmm_speed_up(case, arguments.format))]
    elif arguments.spgemm:
        columns = PRODUCT_TABLES[arguments.spgemm]
    elif arguments.spsv:
        with_upper = all(any(r["triangle"] == "upper" for r in m.records) for m in matrices)
        columns = solve_columns(arguments.backend, arguments.rival, with_upper)
    else:
        columns = tables[arguments.format]
    if arguments.headline:
        speed_up = next(column.value for column in columns if column.title == "Speed-up")
        print_headline([float(speed_up(matrix)) for matrix in matrices], summaries)
    elif arguments.spmm:
        print_spmm_table(matrices, arguments.format)
    else:
        print_table(matrices, columns, summaries)


if __name__ == "__main__":
    main()
