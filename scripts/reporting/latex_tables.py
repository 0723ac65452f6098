"""A study's tables in LaTeX, and a document that shows them."""

from collections.abc import Callable
from dataclasses import dataclass
from math import floor, log10

from .latex import escape, grouped_head, table
from .problems import Case, Problem
from .studies import Study
from .summary import CONFIDENCE_PERCENT, Summary

MOST_ROWS_ON_A_PAGE = 40
MOST_TIMED_METHODS = 3  # with more, there is room only for their speed-ups
DAGGER = r"$^\dagger$"


def number(value: float | None, digits: int) -> str:
    """A small figure gets the digits that it takes to show that it is not 0."""
    if value and digits:
        digits = max(digits, -floor(log10(value)))
    return "--" if value is None else f"{value:,.{digits}f}"


def method_title(study: Study, method: str) -> str:
    return escape(study.label(method)) + (DAGGER if method in study.dependent_on_values else "")


def note(study: Study, methods: list[str]) -> str:
    """What a reader of the table alone must not miss."""
    parts = []
    if study.about["reorder"] != "none":
        parts.append(f"All matrices reordered ({escape(study.about['reorder'])}).")
    if set(methods) & set(study.dependent_on_values):
        parts.append(f"{DAGGER}Depends on the matrix's values.")
    return " ".join(parts)


def is_long(study: Study) -> bool:
    return len(study.problems) > MOST_ROWS_ON_A_PAGE


Column = tuple[str, Callable[[Summary], str]]


def column(title: str, name: str, digits: int) -> Column:
    return title, lambda summary: number(summary.figures[name], digits)


def interval_cell(summary: Summary) -> str:
    return "--".join(number(end, 2) for end in summary.interval) if summary.interval else "--"


def summary_groups(study: Study, summaries: list[Summary]) -> list[tuple[str, list[Column]]]:
    def known(*columns: tuple[str, str, int]) -> list[Column]:
        return [column(*c) for c in columns if any(s.figures[c[1]] for s in summaries)]

    speed_ups = [column("Geomean", "geomean", 2), (rf"{CONFIDENCE_PERCENT}\% CI", interval_cell)]
    speed_ups += [column(name.capitalize(), name, 2) for name in ("median", "best", "worst")]
    counts = ("compared", "wins", "losses") if study.baseline else ()
    matrices = [column(name.capitalize(), name, 0) for name in (*counts, "declined", "failed")]
    over = study.baseline and f"Speed-up over {method_title(study, study.baseline)}"
    groups = [
        ("", [("Method", lambda summary: method_title(study, summary.method))]),
        (over or "", speed_ups if over else []),
        (f"Matrices, of {len(study.problems):,}", matrices + known(("Not run", "not_run", 0))),
        ("Set-up", known(("mult.", "setup_multiplications", 1))),
        ("Reorder", known(("mult.", "reorder_multiplications", 0))),
        ("Energy", known(("GFlop/J", "gflop_per_joule", 2), ("Gain", "energy_gain", 2))),
    ]
    return [(title, columns) for title, columns in groups if columns]


def summary_latex(study: Study, summaries: list[Summary]) -> str:
    groups = summary_groups(study, summaries)
    head = grouped_head([(title, [name for name, _ in columns]) for title, columns in groups])
    rows = [[cell(s) for _, columns in groups for _, cell in columns] for s in summaries]
    return table(head, rows, note(study, study.shown), len(rows) > MOST_ROWS_ON_A_PAGE)


@dataclass
class MethodColumns:
    study: Study
    method: str
    with_time: bool

    def __post_init__(self) -> None:
        self.with_speed_up = self.study.baseline not in (None, self.method)
        self.with_energy = any(case.joules for case in self.study.cases(self.method))
        titles = {r"$\mu$s": self.with_time, "Speed-up": self.with_speed_up}
        self.titles = [t for t, shown in (titles | {"GFlop/J": self.with_energy}).items() if shown]

    def verified_cells(self, problem: Problem, case: Case) -> list[str]:
        speed_up = problem.speed_up(self.method, self.study.baseline)
        cells = [number(case.time_us, 1 if case.time_us >= 10 else 2)] if self.with_time else []
        cells += [number(speed_up, 2)] if self.with_speed_up else []
        return cells + ([number(case.gflop_per_joule, 2)] if self.with_energy else [])

    def cells(self, problem: Problem) -> list[str]:
        if self.method in problem.methods:
            return self.verified_cells(problem, problem.methods[self.method])
        return [problem.outcome(self.method)] + [""] * (len(self.titles) - 1)


def matrices_latex(study: Study) -> str:
    methods = list(filter(None, (study.baseline, *study.featured)))
    all_timed = not study.baseline or len(study.featured) <= MOST_TIMED_METHODS
    groups = [MethodColumns(study, m, all_timed or m == study.baseline) for m in methods]
    titles = [(method_title(study, group.method), group.titles) for group in groups]
    rows = [
        [
            *(escape(name), number(problem.figure("rows"), 0), number(problem.entries, 0)),
            *(cell for group in groups for cell in group.cells(problem)),
        ]
        for name, problem in zip(study.short_names, study.problems, strict=True)
    ]
    head = grouped_head([("", ["Matrix", "Rows", "Entries"]), *titles])
    return table(head, rows, note(study, methods), is_long(study))


def document(studies: list[Study]) -> str:
    lines = [
        r"\documentclass{article}",
        r"\usepackage[paperwidth=32cm,paperheight=30cm,margin=1.5cm]{geometry}",
        r"\usepackage{booktabs,longtable}",
        r"\setlength{\parindent}{0pt}",
        r"\begin{document}",
    ]
    for section, study in enumerate(studies, 1):
        lines += [rf"\section{{{escape(study.title)}}}", rf"\input{{{section}-method}}"]
        for name in ("summary", "matrices"):
            lines += [r"\par\bigskip", rf"\input{{{section}-{name}}}"]
        lines.append(r"\clearpage")
    return "\n".join([*lines, r"\end{document}", ""])
