#!/usr/bin/env python3
"""Turns spbench's JSON Lines into one self-contained HTML page, and into tables and figures."""

import argparse
import gc
import os
import re
import sys
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import NoReturn

from reporting.grouping import group_studies
from reporting.identity import name_builds, name_problems
from reporting.methods import SPLITS, Selection, canonical
from reporting.records import BadInputError, Record, mask_controls, read_records, read_steps
from reporting.studies import Study

FORMATS = ("svg", "png", "pdf")
PAGE_DPI = 130
UNITS_IN_AN_INCH = {"in": 1, "cm": 2.54, "mm": 25.4, "pt": 72.27}
TABLES = ("summary.csv", "matrices.csv", "summary.tex", "matrices.tex", "method.tex", "method.txt")
PAGE_OPTIONS = ("tables", "figures", "baseline", "method", "methods", "name", "split")
HISTORY_TABLES = ("history.csv", "changes.csv", "changes.tex")


def say(message: str) -> None:
    print(f"report.py: {mask_controls(message)}", file=sys.stderr)


def die(code: int, message: str) -> NoReturn:
    say(message)
    sys.exit(code)


try:
    from reporting import csv_tables, latex, latex_tables
    from reporting.axes import (
        COLUMN_WIDTH,
        MOST_NAMED,
        PAGE_WIDTH,
        drop_title,
        figures_of_width,
        render,
    )
    from reporting.description import describe
    from reporting.figures import PLOTS, Plots
    from reporting.history import History, steps_in_order
    from reporting.history_output import history_figure, history_tables
    from reporting.page import Page, image_html
    from reporting.summary import Summary
except ModuleNotFoundError as missing:
    die(4, f"{missing}: install matplotlib 3.6 or later (Debian's package: python3-matplotlib)")


def list_of(choices: tuple[str, ...]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        if not set(text.split(",")) <= set(choices):
            raise argparse.ArgumentTypeError(f"'{text}' is not a list of {', '.join(choices)}")
        return text.split(",")

    return parse


def method(text: str) -> str:
    if not text.strip():
        raise argparse.ArgumentTypeError("a method's name cannot be empty")
    return canonical(text)


def method_list(text: str) -> list[str]:
    return [method(name) for name in text.split(",")]


def naming(text: str) -> tuple[str, str]:
    name, _, label = text.partition("=")
    if not label.strip():
        raise argparse.ArgumentTypeError(f"'{text}' is not METHOD=LABEL")
    return method(name), mask_controls(label)


def inches(text: str) -> float:
    length = re.fullmatch(r"(\d+\.?\d*)(in|cm|mm|pt)", text)
    width = float(length[1]) / UNITS_IN_AN_INCH[length[2]] if length else 0
    if not 2.5 <= width <= 20:
        raise argparse.ArgumentTypeError(f"'{text}' is not a length from 2.5in to 20in, as 17cm is")
    return width


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="A METHOD is such as 'cuda csr', 'cuda tuned panel', 'best cuSPARSE' or 'best cpu'.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("results", type=Path, nargs="+", metavar="RESULTS")
    add(
        "--out",
        type=Path,
        default="report.html",
        help="default: %(default)s; FILE.csv gets a row for each case",
    )
    add("--tables", type=Path, metavar="FOLDER", help="also write the tables as LaTeX and CSV")
    add("--figures", type=Path, metavar="FOLDER", help="also write each figure")
    add("--format", type=list_of(FORMATS), metavar="LIST", help="of those: svg (default), png, pdf")
    add("--width", type=inches, help=f"of those, in in, cm, mm or pt; default: {COLUMN_WIDTH}in")
    add("--no-titles", action="store_true", help="leave their titles to your captions")
    add("--baseline", type=method, metavar="METHOD", help="default: cuSPARSE, else 'ref csr'")
    add("--method", type=method, help="whose speed-up to plot for each matrix")
    add("--methods", type=method_list, action="extend", metavar="LIST", help="show only these")
    add("--name", type=naming, action="append", metavar="METHOD=LABEL", help="call it so")
    add("--split", type=list_of(SPLITS), metavar="LIST", help=f"by any of {', '.join(SPLITS)}")
    add("--history", metavar="KEY", help="show the times over this label's values instead")
    arguments = parser.parse_args()
    if arguments.history is not None and (arguments.baseline or arguments.method):
        parser.error("--history has no speed-ups: choose its methods with --methods")
    if (arguments.format or arguments.width or arguments.no_titles) and not arguments.figures:
        parser.error("--format, --width and --no-titles need --figures=FOLDER")
    arguments.is_csv = arguments.out.suffix.lower() == ".csv"
    if arguments.is_csv and any(getattr(arguments, name) for name in PAGE_OPTIONS):
        parser.error("--out=FILE.csv lists every case, and takes no other option but --history")
    if arguments.out.resolve() in map(Path.resolve, arguments.results):
        parser.error(f"--out would replace the results in {arguments.out}")
    return arguments


def check_names(studies: list[Study], selection: Selection) -> None:
    for option, names, find in (
        ("--method", [selection.subject], Study.named),
        ("--baseline", [selection.baseline], Study.named),
        ("--methods", selection.chosen, Study.chosen_by),
        ("--name", selection.labels, Study.chosen_by),
    ):
        for name in names:
            if name and not any(find(study, name) for study in studies):
                methods = ", ".join(sorted({method for s in studies for method in s.methods}))
                is_split = any(len(study.chosen_by(name)) > 1 for study in studies)
                fault = "is split into several" if is_split else "has no verified case"
                die(2, f"{option}: '{name}' {fault}; try {methods}")


def write_whole(path: Path, content: str | bytes) -> None:
    """A failure leaves what was at `path` untouched. Devices and pipes are written directly."""
    is_stream = path.exists() and not path.is_file()
    target = path if is_stream else path.resolve()
    draft = target if is_stream else target.with_name(f".report-{os.getpid()}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)
        if not is_stream:
            draft.replace(target)
    except OSError as error:
        die(4, f"{path}: cannot write: {error.strerror}")
    finally:
        if not is_stream and draft.exists():
            draft.unlink()


def remove_earlier_files(folder: Path, names: list[str], signature: bytes) -> None:
    """An earlier report's sections are numbered from 1, and a file of each holds the signature."""
    for number in count(1):
        paths = [path for name in names if (path := folder / f"{number}-{name}").is_file()]
        try:
            if not any(signature in path.read_bytes() for path in paths):
                return
            for path in paths:
                path.unlink()
        except OSError as error:
            die(4, f"{error.filename}: cannot replace it: {error.strerror}")


def draw_figures(
    number: int, study: Study, plots: Plots, arguments: argparse.Namespace, for_page: bool
) -> list[str]:
    """Writes the figures if asked to, and returns them as HTML. Many points go as pixels there."""
    images = []
    page_format = "svg" if len(study.problems) <= MOST_NAMED else "png"
    for name, (draw, caption) in plots.items():
        with figures_of_width(PAGE_WIDTH):
            if for_page and (figure := draw(study)):
                content = render(figure, page_format, PAGE_DPI)
                images.append(image_html(content, page_format, caption))
        with figures_of_width(arguments.width or COLUMN_WIDTH):
            if arguments.figures and (figure := draw(study)):
                if arguments.no_titles:
                    drop_title(figure)
                for ending in arguments.format or ["svg"]:
                    path = arguments.figures / f"{number}-{name}.{ending}"
                    write_whole(path, render(figure, ending))
    return images


def write_tables(folder: Path, number: int, study: Study, description: str) -> None:
    summaries = [Summary(study, name, study.baseline) for name in study.shown]
    for name, text in {
        "summary.csv": csv_tables.summary_csv(study, summaries),
        "matrices.csv": csv_tables.matrices_csv(study),
        "summary.tex": latex_tables.summary_latex(study, summaries),
        "matrices.tex": latex_tables.matrices_latex(study),
        "method.tex": latex.escape(description) + "\n",
        "method.txt": description + "\n",
    }.items():
        write_whole(folder / f"{number}-{name}", text)


def add_study(page: Page, number: int, study: Study, arguments: argparse.Namespace) -> None:
    if arguments.baseline and not study.baseline:
        say(f"section {number} ({study.title}) lacks the baseline, and so has no speed-ups")
    images = draw_figures(number, study, PLOTS, arguments, page.has_room_for_figures())
    description = describe(study)
    if page.has_room_for_section():
        page.add_study(study, description, images)
    if arguments.tables:
        write_tables(arguments.tables, number, study, description)


def add_history(page: Page, number: int, history: History, arguments: argparse.Namespace) -> None:
    caption = f"Each method's time over the values of {history.key}, in the order of their runs."
    plots: Plots = {"history": (lambda _: history_figure(history), caption)}
    images = draw_figures(number, history.study, plots, arguments, page.has_room_for_figures())
    if page.has_room_for_section():
        page.add_history(history, images)
    for name, text in history_tables(history).items() if arguments.tables else ():
        write_whole(arguments.tables / f"{number}-{name}", text)


def load(arguments: argparse.Namespace) -> tuple[list[Record], list[Study]]:
    selection = Selection(
        subject=arguments.method,
        baseline=arguments.baseline,
        chosen=arguments.methods or [],
        labels=dict(arguments.name or []),
        split=tuple(arguments.split or []),
    )
    try:
        key, paths = arguments.history, arguments.results
        files = [read_records(path) if key is None else read_steps(path, key) for path in paths]
    except BadInputError as error:
        die(2, str(error))
    records = [record for file in files for record in file]
    if not records:
        die(
            2, "the results hold no records" + ("" if key is None else f" with --label={key}=VALUE")
        )
    name_problems(files)
    if key is None:  # A history follows a plug-in from build to build.
        name_builds(records)
    studies = group_studies(records, selection)
    check_names(studies, selection)
    return records, [study for study in studies if study.shown]


def main() -> None:
    arguments = parse_arguments()
    gc.disable()  # The records live to the end, so the collector would visit them in vain.
    records, studies = load(arguments)
    if arguments.is_csv:
        write_whole(arguments.out, csv_tables.one_row_for_each_case(records))
        return
    gc.freeze()
    gc.enable()
    if arguments.tables:
        remove_earlier_files(arguments.tables, [*TABLES, *HISTORY_TABLES], b"made with spbench")
    if arguments.figures:
        names = [f"{name}.{ending}" for name in (*PLOTS, "history") for ending in FORMATS]
        remove_earlier_files(arguments.figures, names, b"Matplotlib")
    page = Page(records, len(studies))
    steps = steps_in_order(records)
    for number, study in enumerate(studies, 1):
        if steps:
            add_history(page, number, History(study, arguments.history, steps), arguments)
        else:
            add_study(page, number, study, arguments)
    if arguments.tables:
        write_whole(arguments.tables / "cases.csv", csv_tables.records_csv(records))
        parts = ("changes",) if steps else ("method", "summary", "matrices")
        write_whole(arguments.tables / "tables.tex", latex_tables.document(studies, parts))
    write_whole(arguments.out, page.html())


if __name__ == "__main__":
    try:
        main()
    except MemoryError:
        die(4, "out of memory")
