"""A study's tables, and every record, as CSV."""

import csv
import io
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from .problems import DISCREDITING, Case, Problem
from .records import (
    FIELDS,
    IDENTITY,
    PLATFORM,
    PRODUCT,
    SAMPLES,
    STORAGE,
    TYPES,
    Record,
    case_label,
    setting_label,
    values,
)
from .studies import Study
from .summary import Summary

MATRIX_COLUMNS = (
    *("setting", "matrix", "rows", "cols", "nnz", "row_length", "imbalance"),
    *("method", "baseline", "depends_on_values", "outcome", "case", "variant", "runs"),
    *("time_us", "fastest_run_us", "slowest_run_us", "speedup", "gflops"),
    *("setup_multiplications", "joules", "gflop_per_joule"),
)


def cell(value: object) -> object:
    """As in spbench's own CSV, an apostrophe keeps a spreadsheet from running a name."""
    if isinstance(value, str):
        return f"'{value}" if len(value) > 1 and value[0] in "=+-@" else value
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:.7g}" if isinstance(value, float) else value


def as_csv(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows(map(cell, row) for row in rows)
    return text.getvalue()


def method_cells(study: Study, method: str) -> list[object]:
    baseline = study.baseline and study.label(study.baseline)
    depends_on_values = any(name in study.dependent_on_values for name in (method, study.baseline))
    return [study.label(method), baseline, depends_on_values]


def summary_csv(study: Study, summaries: list[Summary]) -> str:
    setting = setting_label(study.setting)
    return as_csv(
        ["setting", "method", "baseline", "depends_on_values", *summaries[0].figures],
        ([setting, *method_cells(study, s.method), *s.figures.values()] for s in summaries),
    )


def result_cells(study: Study, problem: Problem, method: str) -> list[object]:
    case = problem.methods.get(method)
    if not case:
        return [None] * (len(MATRIX_COLUMNS) - MATRIX_COLUMNS.index("case"))
    return [
        *(case_label(case.record), case.record["variant"], len(case.runs)),
        *(case.time_us, *case.time_range_us, problem.speed_up(method, study.baseline)),
        *(case.record["gflops"], case.setup, case.joules, case.gflop_per_joule),
    ]


def matrix_rows(study: Study) -> Iterator[list[object]]:
    setting = setting_label(study.setting)
    cells = {method: method_cells(study, method) for method in study.shown}
    for problem in study.problems:
        matrix = [setting, problem.name, *map(problem.figure, ("rows", "cols", "nnz"))]
        matrix += [problem.row_length, problem.imbalance]
        for method in study.shown:
            results = result_cells(study, problem, method)
            yield [*matrix, *cells[method], problem.outcome(method), *results]


def matrices_csv(study: Study) -> str:
    return as_csv(MATRIX_COLUMNS, matrix_rows(study))


def records_csv(records: list[Record], *more_columns: str) -> str:
    columns = [name for name, *_ in FIELDS if name in TYPES and name not in SAMPLES + STORAGE]
    # Older columns keep their places.
    columns.sort(key=lambda name: (name in PRODUCT, name == "bytes"))
    columns += ["products_per_entry", "values_only", *SAMPLES, "labels", *STORAGE, *more_columns]
    return as_csv(columns, (list(map(record.get, columns)) for record in records))


def representative(runs: list[Record]) -> Record:
    """As in the report, a wrong run stands for its case, or else the median of the verified."""
    wrong = [run for run in runs if run["status"] in DISCREDITING]
    verified = [run for run in runs if run["status"] == "ok"]
    return wrong[0] if wrong else Case(verified).record if verified else runs[-1]


def one_row_for_each_case(records: list[Record]) -> str:
    # The problem stands for the paths, which files may spell in different ways.
    names = [name for name in IDENTITY if name not in ("matrix", "b")]
    names += [*PLATFORM, "problem", "build", "step"]
    cases: dict[tuple[object, ...], list[Record]] = defaultdict(list)
    for record in records:
        failed_job = None if record["backend"] else record["job"]
        cases[values(record, names), failed_job].append(record)
    rows = [Record(representative(runs), runs=len(runs)) for runs in cases.values()]
    return records_csv(rows, "build", "runs")
