"""The HTML page, which holds its figures, style and script."""

from base64 import b64encode
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path
from statistics import geometric_mean, median

from .history import History
from .problems import OUTCOMES, Problem, fastest
from .records import (
    PLATFORM,
    Record,
    case_label,
    ignores_storage,
    is_unclaimed,
    matrix_label,
    setting_label,
)
from .studies import Study
from .summary import CONFIDENCE_PERCENT, Summary

# These keep the page under 15 MB, however many records there are.
MOST_RECORDS = 10_000  # A larger report lists no cases, and keeps to the limits below.
MOST_REASONS = 2_000
MOST_MATRIX_ROWS = 12_000
MOST_SECTIONS = 40
MOST_ILLUSTRATED_SECTIONS = 8
MOST_FIGURE_BYTES = 5_300_000
WHERE_THE_REST_IS = "--tables=FOLDER writes all of them as CSV."

# A cell is a text, or a number with its format.
Cell = str | None | tuple[float | None, str]


def cell_html(cell: Cell) -> str:
    if not isinstance(cell, tuple):
        return f"<td>{escape(cell or '')}</td>"
    value, form = cell
    return "<td></td>" if value is None else f'<td data-number="{value:.9g}">{value:{form}}</td>'


def table(titles: Sequence[str], rows: Iterable[Sequence[Cell]]) -> str:
    head = "".join(f"<th><button>{escape(title)}</button></th>" for title in titles)
    body = "\n".join(f"<tr>{''.join(map(cell_html, row))}</tr>" for row in rows)
    return (
        '<div class="table"><input type="search" placeholder="Filter" aria-label="Filter rows">'
        f"<div><table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div></div>"
    )


def counted_reasons(records: list[Record]) -> str:
    groups: dict[tuple[str, str, str], list[Record]] = defaultdict(list)
    for record in records:
        groups[case_label(record), setting_label(record), record["status"]].append(record)
    largest = sorted(groups.items(), key=lambda group: -len(group[1]))[:MOST_REASONS]
    rows: list[list[Cell]] = [
        [*key, (len(members), ","), matrix_label(members[0]), members[0]["reason"]]
        for key, members in largest
    ]
    titles = ["Case", "Setting", "Status", "Records", "First matrix", "Its reason"]
    return f"<p>{len(records):,} records, by case. {WHERE_THE_REST_IS}</p>{table(titles, rows)}"


def reasons_section(title: str, records: list[Record], is_large: bool) -> str:
    if is_large and len(records) > MOST_REASONS:
        content = counted_reasons(records)
    else:
        rows = [
            [matrix_label(r), case_label(r), setting_label(r), r["status"], r["reason"]]
            for r in records
        ]
        content = (
            table(["Matrix", "Case", "Setting", "Status", "Reason"], rows) if rows else "None."
        )
    return f'<section id="{title.lower()}"><h2>{title}</h2>{content}</section>'


def is_unsupported(record: Record) -> bool:
    return bool(record["status"] == "unsupported" and record["backend"])


# A table that has a sparse product gets these columns.
PRODUCT_TITLES = ["Entries of C", "Products an entry", "Workspace, MB"]


def product_cells(record: Record) -> list[Cell]:
    megabytes = record["workspace"] / 1e6 if {"c_nnz", "workspace"} <= record.keys() else None
    return [(record["c_nnz"], ","), (record["products_per_entry"], ".2f"), (megabytes, ",.2f")]


def problem_row(
    study: Study, problem: Problem, pairs: list[tuple[str, str]], has_c: bool
) -> list[Cell]:
    best = fastest(problem.cases).record if problem.cases else Record()
    row: list[Cell] = [problem.name, (problem.entries, ",")]
    row += [case_label(best) if best else "none was verified"]
    row += [(best["time_us"], ",.2f"), (best["gflops"], ",.1f")]
    row += product_cells(best) if has_c else []
    row += [(problem.figure("levels"), ",")] if study.setting["triangle"] else []
    for method, baseline in pairs:
        has_run = method in problem.methods
        row += [(problem.speed_up(method, baseline), ".2f") if has_run else problem.outcome(method)]
    return row


def problems_table(study: Study, most_rows: int) -> str:
    pairs = [(m, b) for m in study.featured for b in study.baselines if m != b]
    titles = ["Matrix", "Entries", "Fastest case", "Time, µs", "GFlop/s"]
    has_c = any(problem.figure("c_nnz") is not None for problem in study.problems)
    titles += PRODUCT_TITLES if has_c else []
    titles += ["Levels"] if study.setting["triangle"] else []
    titles += [f"{study.label(method)} over {study.label(baseline)}" for method, baseline in pairs]
    shown, count = study.problems[-most_rows:], len(study.problems)
    cut = f"<p>The largest {len(shown):,} of {count:,} matrices. {WHERE_THE_REST_IS}</p>"
    return (cut if len(shown) < count else "") + table(
        titles, (problem_row(study, p, pairs, has_c) for p in shown)
    )


# Each optional column has a title, a name in Summary.figures and a format.
SUMMARY_COLUMNS = [
    (f"{CONFIDENCE_PERCENT}% from", "geomean_low", ".2f"),
    ("to", "geomean_high", ".2f"),
    ("Median", "median", ".2f"),
    ("Best", "best", ".2f"),
    ("Worst", "worst", ".2f"),
    ("Wins", "wins", ","),
    ("Losses", "losses", ","),
    ("Set-up time over one call's", "setup_multiplications", ",.1f"),
    ("Reordering time over one call's", "reorder_multiplications", ",.0f"),
    ("GFlop/J", "gflop_per_joule", ".2f"),
    ("Energy gain", "energy_gain", ".2f"),
]


def method_row(summary: Summary, has_picks: bool) -> list[Cell]:
    study, method = summary.study, summary.method
    row: list[Cell] = [study.label(method), *((summary.outcomes[name], ",") for name in OUTCOMES)]
    row += [", ".join(study.best_of(method))] if has_picks else []
    for comparison in (Summary(study, method, baseline) for baseline in study.baselines):
        row += [(comparison.mean, ".2f"), comparison.coverage]
    return row


def methods_table(study: Study) -> str:
    methods = study.shown if study.selection.chosen else study.attempted
    summaries = [Summary(study, method, study.baseline) for method in methods]
    columns = [c for c in SUMMARY_COLUMNS if any(summary.figures[c[1]] for summary in summaries)]
    titles = ["Method", *(outcome.capitalize() for outcome in OUTCOMES)]
    has_picks = any(map(study.best_of, methods))
    titles += ["Fastest picked from each"] if has_picks else []
    for baseline in study.baselines:
        titles += [f"Geomean over {study.label(baseline)}", "On matrices"]
    rows = (
        method_row(s, has_picks) + [(s.figures[name], form) for _, name, form in columns]
        for s in summaries
    )
    return table(titles + [title for title, _, _ in columns], rows)


def precision_row(study: Study, first_times: dict[object, float]) -> list[Cell]:
    best = {p.key: fastest(p.cases) for p in study.problems if p.cases and p.key in first_times}
    gains = [
        first_times[key] / c.time_us for key, c in best.items() if first_times[key] and c.time_us
    ]
    errors = [case.record["storage_err"] for case in best.values() if "storage_err" in case.record]
    return [
        *(study.setting["type"], study.setting["storage"], (len(best), ",")),
        (geometric_mean(gains) if gains else None, ".2f"),
        (median(errors) if errors else None, ".1e"),
        (max(errors, default=None), ".1e"),
    ]


def precisions_table(study: Study) -> str:
    """Compares the fastest case of each matrix across the types and storages."""
    times = {p.key: fastest(p.cases).time_us for p in study.problems if p.cases}
    precisions = [
        other for other in study.precisions if any(p.key in times for p in other.problems)
    ]
    if len(precisions) < 2:
        return ""
    titles = ["Type", "Storage", "On matrices", "Gain over the first, geomean"]
    titles += ["Median storage error", "Worst"]
    return table(titles, (precision_row(other, times) for other in precisions))


def platform_line(study: Study) -> str:
    line = "; ".join(f"{name}: {study.setting[name]}" for name in PLATFORM if study.setting[name])
    if study.selection.baseline and not study.baseline:
        line += f". The baseline, {study.selection.baseline}, has no verified case here"
    for words, methods in (
        ("Depends on the values, not only on the pattern", study.dependent_on_values),
        (
            f"Reads the rounded values in {study.setting['type']} on some or all matrices",
            study.ignoring_storage,
        ),
        (
            "On an explicit transpose, made beforehand",
            study.plotted if study.setting["transpose"] == "explicit" else [],
        ),
    ):
        line += f". {words}: {', '.join(map(study.label, methods))}" if methods else ""
    return line


def image_html(content: bytes, file_format: str, caption: str) -> str:
    media_type = {"svg": "image/svg+xml", "png": "image/png"}[file_format]
    source, text = f"data:{media_type};base64,{b64encode(content).decode()}", escape(caption)
    return f'<figure><img alt="{text}" src="{source}"><figcaption>{text}</figcaption></figure>'


def case_row(record: Record, has_c: bool) -> list[Cell]:
    names = [matrix_label(record), case_label(record), setting_label(record), record["cusparse"]]
    forms = {"time_us": ",.2f", "noise": ".1%", "cpu_wait": ".0%"}
    forms |= {"gflops": ",.1f", "gbps": ",.0f", "fill": ".2f"}
    figures = [(record[name], form) for name, form in forms.items()]
    product = product_cells(record) if has_c else []
    variant = (
        f"{record['variant']} in {record['type']}" if ignores_storage(record) else record["variant"]
    )
    return [*names, variant, record["status"], *figures, (record["storage_err"], ".1e"), *product]


def cases_table(records: list[Record]) -> str:
    titles = ["Matrix", "Case", "Setting", "cuSPARSE", "Variant", "Status"]
    titles += ["Time, µs", "Noise", "CPU wait", "GFlop/s", "GB/s", "Fill", "Storage error"]
    has_c = any("c_nnz" in record for record in records)
    titles += PRODUCT_TITLES if has_c else []
    return (
        f"<details><summary>Show {len(records):,} records</summary>"
        f"{table(titles, (case_row(record, has_c) for record in records))}</details>"
    )


class Page:
    """Takes the studies in order. A large report has room for only so much of them."""

    def __init__(self, records: list[Record], study_count: int) -> None:
        self.records, self.study_count = records, study_count
        self.is_large = len(records) > MOST_RECORDS
        self.titles: list[str] = []
        self.sections: list[str] = []
        self.figure_bytes = 0

    def has_room_for_section(self) -> bool:
        return not self.is_large or len(self.sections) < MOST_SECTIONS

    def has_room_for_figures(self) -> bool:
        return not self.is_large or (
            len(self.sections) < MOST_ILLUSTRATED_SECTIONS and self.figure_bytes < MOST_FIGURE_BYTES
        )

    def add_section(self, study: Study, introduction: str, images: list[str], tables: str) -> None:
        absent = "<p>There is no room for this section's figures: --figures=FOLDER writes them.</p>"
        figures = "".join(images) if self.has_room_for_figures() else absent
        self.figure_bytes += sum(map(len, images))
        self.titles.append(escape(study.title))
        self.sections.append(
            f'<section id="study-{len(self.titles)}"><h2>{self.titles[-1]}</h2>'
            f"<p>{escape(platform_line(study))}</p>\n{introduction}\n{figures}{tables}</section>"
        )

    def add_study(self, study: Study, description: str, images: list[str]) -> None:
        share = MOST_MATRIX_ROWS // min(self.study_count, MOST_SECTIONS)
        method = f"<details><summary>Method</summary><p>{escape(description)}</p></details>"
        problems = problems_table(study, share if self.is_large else MOST_RECORDS)
        self.add_section(
            study, method, images, methods_table(study) + precisions_table(study) + problems
        )

    def add_history(self, history: History, images: list[str]) -> None:
        titles = ["Method", "Changed at", "Since", "Time over the earlier", "On"]
        rows: list[list[Cell]] = [
            [history.study.label(c.method), c.step, c.previous, (c.ratio, ".2f"), c.scope]
            for c in history.changes[:MOST_REASONS]
        ]
        count = f"<p>Changes beyond the noise: {len(history.changes):,}.</p>"
        self.add_section(history.study, count, images, table(titles, rows) if rows else "")

    def html(self) -> str:
        here, records = Path(__file__).parent, self.records
        failures = [r for r in records if r["status"] != "ok" and not is_unsupported(r)]
        declined = [r for r in records if is_unsupported(r) and not is_unclaimed(r)]
        statuses = Counter(record["status"] for record in records).most_common()
        counts = ", ".join(f"{count:,} {escape(status)}" for status, count in statuses)
        links = "".join(
            f'<li><a href="#study-{number}">{title}</a></li>'
            for number, title in enumerate(self.titles, 1)
        )
        left_out = self.study_count - len(self.sections)
        more = f"<p>{left_out:,} smaller sections are left out. {WHERE_THE_REST_IS}</p>"
        too_many = f"<p>{len(records):,} records are too many for a page. {WHERE_THE_REST_IS}</p>"
        cases = too_many if self.is_large else cases_table(records)
        return f"""<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<title>spbench report</title>
<style>{(here / "page.css").read_text(encoding="utf-8")}</style>
<h1>spbench report</h1>
<p>Matrices: {len(set(map(matrix_label, records))):,}. Records: {counts}.
Only verified cases are plotted. Click a column's title to sort by it.</p>
<ol>{links}</ol>{more if left_out else ""}
{reasons_section("Failures", failures, self.is_large)}
{reasons_section("Declined", declined, self.is_large)}
{"".join(self.sections)}
<section id="cases"><h2>All cases</h2>{cases}</section>
<script>{(here / "page.js").read_text(encoding="utf-8")}</script>
</html>
"""
