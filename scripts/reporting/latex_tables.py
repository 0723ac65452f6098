"""A study's tables in LaTeX, and a document that shows them."""

from collections.abc import Callable
from math import floor, log10

from .latex import escape, grouped_head, table
from .problems import Problem
from .studies import Study
from .summary import CONFIDENCE_PERCENT, Summary

MOST_TIMED_METHODS = 3  # With more, there is room only for their speed-ups.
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
    if study.setting["reorder"] != "none":
        parts.append(f"All matrices reordered ({escape(study.setting['reorder'])}).")
    if set(methods) & set(study.dependent_on_values):
        parts.append(f"{DAGGER}Depends on the matrix's values.")
    return " ".join(parts)


Column = tuple[str, Callable[[Summary], str]]


def column(title: str, name: str, digits: int) -> Column:
    return title, lambda summary: number(summary.figures[name], digits)


def interval_cell(summary: Summary) -> str:
    return "--".join(number(end, 2) for end in summary.interval) if summary.interval else "--"


def summary_groups(study: Study, summaries: list[Summary]) -> list[tuple[str, list[Column]]]:
    def with_figures(*columns: tuple[str, str, int]) -> list[Column]:
        return [column(*c) for c in columns if any(s.figures[c[1]] for s in summaries)]

    speed_ups = [column("Geomean", "geomean", 2), (rf"{CONFIDENCE_PERCENT}\% CI", interval_cell)]
    speed_ups += [column(name.capitalize(), name, 2) for name in ("median", "best", "worst")]
    counts = ("compared", "wins", "losses") if study.baseline else ()
    matrices = [column(name.capitalize(), name, 0) for name in (*counts, "declined", "failed")]
    speed_up_title = study.baseline and f"Speed-up over {method_title(study, study.baseline)}"
    groups = [
        ("", [("Method", lambda summary: method_title(study, summary.method))]),
        (speed_up_title or "", speed_ups if study.baseline else []),
        (
            f"Matrices, of {len(study.problems):,}",
            matrices + with_figures(("Not run", "not_run", 0)),
        ),
        ("Set-up", with_figures(("mult.", "setup_multiplications", 1))),
        ("Reorder", with_figures(("mult.", "reorder_multiplications", 0))),
        ("Energy", with_figures(("GFlop/J", "gflop_per_joule", 2), ("Gain", "energy_gain", 2))),
    ]
    return [(title, columns) for title, columns in groups if columns]


def summary_latex(study: Study, summaries: list[Summary]) -> str:
    groups = summary_groups(study, summaries)
    head = grouped_head([(title, [name for name, _ in columns]) for title, columns in groups])
    rows = [[cell(s) for _, columns in groups for _, cell in columns] for s in summaries]
    return table(head, rows, note(study, study.shown))


def method_columns(
    study: Study, method: str, with_time: bool
) -> dict[str, Callable[[Problem], str]]:
    """The title of each of a method's columns, and its cell for a matrix that was verified."""
    columns: dict[str, Callable[[Problem], str]] = {}
    if with_time:
        columns[r"$\mu$s"] = lambda p: number(
            time := p.methods[method].time_us, 1 if time >= 10 else 2
        )
    if study.baseline not in (None, method):
        columns["Speed-up"] = lambda p: number(p.speed_up(method, study.baseline), 2)
    if any(case.joules for case in study.cases(method)):
        columns["GFlop/J"] = lambda p: number(p.methods[method].gflop_per_joule, 2)
    return columns


def matrices_latex(study: Study) -> str:
    methods = list(filter(None, (study.baseline, *study.featured)))
    all_timed = not study.baseline or len(study.featured) <= MOST_TIMED_METHODS
    groups = {m: method_columns(study, m, all_timed or m == study.baseline) for m in methods}
    rows = []
    for name, problem in zip(study.short_names, study.problems, strict=True):
        row = [escape(name), number(problem.figure("rows"), 0), number(problem.entries, 0)]
        for method, columns in groups.items():
            if method in problem.methods:
                row += [cell(problem) for cell in columns.values()]
            else:
                row += [problem.outcome(method)] + [""] * (len(columns) - 1)
        rows.append(row)
    titles = [(method_title(study, method), list(columns)) for method, columns in groups.items()]
    head = grouped_head([("", ["Matrix", "Rows", "Entries"]), *titles])
    return table(head, rows, note(study, methods))


def document(studies: list[Study], parts: tuple[str, ...]) -> str:
    lines = [
        r"\documentclass{article}",
        r"\usepackage[paperwidth=32cm,paperheight=30cm,margin=1.5cm]{geometry}",
        r"\usepackage{booktabs,longtable}",
        r"\setlength{\parindent}{0pt}",
        r"\begin{document}",
    ]
    for section, study in enumerate(studies, 1):
        lines.append(rf"\section{{{escape(study.title)}}}")
        for name in parts:
            lines += [rf"\input{{{section}-{name}}}", r"\par\bigskip"]
        lines.append(r"\clearpage")
    return "\n".join([*lines, r"\end{document}", ""])
