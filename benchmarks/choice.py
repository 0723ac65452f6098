#!/usr/bin/env python3
"""Checks the `cuda` back end's choice of layouts against a run with --alg=all.

It fails if the choices are much slower than the fastest layouts, or if a layout wins nowhere.
"""

import argparse
import sys
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from statistics import geometric_mean

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "scripts"))
from reporting.records import BadInputError, Record, matrix_label, read_records, setting_label

MOST_MEAN_LOSS, MOST_LOSS, LEAST_WIN = 1.03, 1.25, 1.03

# These algorithms choose a layout, and every other one names its layout.
CHOOSERS = ("default", "auto", "spmv")


@dataclass
class Case:
    choice: Record | None = None
    layouts: list[Record] = field(default_factory=list)


def problem_label(record: Record) -> str:
    return f"{matrix_label(record)}, {setting_label(record)}"


def label(record: Record) -> str:
    return f"{problem_label(record)}, {record['format']}"


def time_of(record: Record) -> float:
    return float(record["time_us"])


def read_cases(path: Path) -> list[Case]:
    """Groups the records by matrix, setting and format. `packed` also has `tuned`'s layouts."""
    cases: dict[tuple[str, str], Case] = defaultdict(Case)
    for record in read_records(path):
        if record["status"] in ("wrong", "failed"):
            sys.exit(f"{path}: {label(record)}: {record['alg']} is {record['status']}")
        if record["backend"] != "cuda" or record["status"] != "ok":
            continue
        case = cases[problem_label(record), record["format"]]
        if record["alg"] == "default":
            case.choice = record
        elif record["alg"] not in CHOOSERS:
            case.layouts.append(record)
            if record["format"] == "tuned":
                cases[problem_label(record), "packed"].layouts.append(record)
    return list(cases.values())


def check_choices(cases: list[Case]) -> bool:
    losses = []
    for case in cases:
        choice, layouts = case.choice, case.layouts
        if not choice or not layouts:
            continue
        fastest = min(layouts, key=time_of)
        losses.append(max(time_of(choice) / time_of(fastest), 1))
        if losses[-1] > MOST_MEAN_LOSS:
            print(
                f"{label(choice)}: {choice['variant']} takes {losses[-1]:.2f} times as long"
                f" as {fastest['variant']}"
            )
    if not losses:
        sys.exit("no case has both the choice and a named layout: run with --alg=all")
    mean = geometric_mean(losses)
    print(f"{len(losses)} choices lose {mean - 1:.1%} on average, {max(losses) - 1:.0%} at most")
    return mean <= MOST_MEAN_LOSS and max(losses) <= MOST_LOSS


def check_layouts(cases: list[Case]) -> bool:
    """Compares each layout with the fastest other one of its case."""
    margins = defaultdict(list)
    for case in cases:
        for record in case.layouts:
            if rivals := [
                time_of(rival) for rival in case.layouts if rival["alg"] != record["alg"]
            ]:
                margin = min(rivals) / time_of(record)
                margins[f"{record['op']} {record['alg']}"].append((margin, label(record)))
    best_cases = {layout: max(cases) for layout, cases in sorted(margins.items())}
    for layout, (margin, case_label) in best_cases.items():
        verdict = "is" if margin >= LEAST_WIN else "wins nowhere, and is"
        print(f"{layout} {verdict} at best {margin:.2f} times as fast as the rest: {case_label}")
    return all(margin >= LEAST_WIN for margin, _ in best_cases.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    try:
        cases = read_cases(parser.parse_args().results)
    except BadInputError as error:
        sys.exit(str(error))
    verdicts = [check_choices(cases), check_layouts(cases)]
    sys.exit(0 if all(verdicts) else 1)


if __name__ == "__main__":
    main()
