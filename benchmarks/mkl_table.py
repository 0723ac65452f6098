#!/usr/bin/env python3
"""Turns mkl.sh's records, on standard input, into a table. Repeated cases give their median."""

import sys
from collections import defaultdict
from pathlib import Path
from statistics import geometric_mean, median

sys.path.insert(0, str(Path(__file__).parents[1] / "scripts"))
from reporting.records import Record, read_verified

Cases = dict[tuple[str, str], list[Record]]

MKL, CSR, TUNED = ("mkl", "csr"), ("cpu", "csr"), ("cpu", "tuned")
HEADING = """\
| Matrix | MKL, ms | `csr`, ms | `tuned`, ms | `csr` speed-up | `tuned` speed-up \
| `tuned` bytes an entry | Set-up, ms: MKL / `csr` / `tuned` |
|---|--:|--:|--:|--:|--:|--:|--:|"""


def read_matrices() -> dict[str, Cases]:
    matrices: dict[str, Cases] = defaultdict(lambda: defaultdict(list))
    for record in read_verified(Path("/dev/stdin")):
        name = f"{record['matrix'].split('/')[-1]}, {record['tile']} tiles"
        matrices[name][record["backend"], record["format"]].append(record)
    return matrices


def milliseconds(records: list[Record], field: str = "time_us") -> float:
    return median(float(record[field]) for record in records) / 1000


def speed_up(cases: Cases, case: tuple[str, str]) -> float:
    return milliseconds(cases[MKL]) / milliseconds(cases[case])


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|")


def main() -> None:
    matrices = read_matrices()
    print(HEADING)
    for name, cases in matrices.items():
        tuned = cases[TUNED][0]
        print_row(
            name,
            *(f"{milliseconds(cases[case]):.2f}" for case in (MKL, CSR, TUNED)),
            *(f"{speed_up(cases, case):.2f}" for case in (CSR, TUNED)),
            f"{tuned['bytes'] / tuned['nnz']:.1f}",
            " / ".join(
                f"{milliseconds(cases[case], 'setup_us'):.0f}" for case in (MKL, CSR, TUNED)
            ),
        )
    means = (
        geometric_mean(speed_up(cases, case) for cases in matrices.values())
        for case in (CSR, TUNED)
    )
    print_row("Geometric mean", "", "", "", *(f"**{mean:.2f}**" for mean in means), "", "")


if __name__ == "__main__":
    main()
