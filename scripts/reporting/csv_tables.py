"""A study's tables, and every record, as CSV."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence

from .problems import Problem
from .records import FIELDS, PRODUCT, SAMPLES, TYPES, Record, case_label, setting_label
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


def cases_csv(records: list[Record]) -> str:
    columns = [name for name, *_ in FIELDS if name in TYPES and name not in SAMPLES]
    # Older columns keep their places.
    columns.sort(key=lambda name: (name in PRODUCT, name == "bytes"))
    columns += ["products_per_entry", "values_only", *SAMPLES, "labels"]
    return as_csv(columns, (list(map(record.get, columns)) for record in records))
