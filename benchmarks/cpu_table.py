#!/usr/bin/env python3
"""Prints the table of docs/cpu.md, with a column for each file of records that is named."""

import sys
from collections import defaultdict
from pathlib import Path
from statistics import geometric_mean, median

sys.path.insert(0, str(Path(__file__).parents[1] / "scripts"))
from reporting.records import Record, read_verified

# A method is a back end, a format and a number of columns.
Method = tuple[str, str, int]

COMPARISONS: dict[str, tuple[Method, Method]] = {
    "SpMV: `packed` over `tuned`": (("cpu", "packed", 1), ("cpu", "tuned", 1)),
    "SpMV: `tuned` over MKL": (("cpu", "tuned", 1), ("mkl", "csr", 1)),
    **{
        f"SpMM, {nrhs} columns: `csr` over MKL": (("cpu", "csr", nrhs), ("mkl", "csr", nrhs))
        for nrhs in (4, 16, 64)
    },
}


def times_of(records: list[Record], method: Method) -> dict[str, float]:
    """Gives each matrix's median over the runs."""
    times: dict[str, list[float]] = defaultdict(list)
    for record in records:
        if (record["backend"], record["format"], record["nrhs"]) == method:
            times[record["matrix"]].append(float(record["time_us"]))
    return {matrix: median(runs) for matrix, runs in times.items()}


def summary(records: list[Record], subject: Method, rival: Method) -> str:
    """Gives the geometric mean of the speed-ups, and their range."""
    own_times, rival_times = times_of(records, subject), times_of(records, rival)
    speed_ups = [rival_times[name] / own_times[name] for name in own_times.keys() & rival_times]
    if not speed_ups:
        return "not measured"
    return f"{geometric_mean(speed_ups):.2f} ({min(speed_ups):.2f} to {max(speed_ups):.2f})"


def main() -> None:
    runs = [read_verified(Path(name)) for name in sys.argv[1:]]
    print("| Speed-up |", *(f"{records[0]['threads']} cores |" for records in runs))
    print("|---|" + "--:|" * len(runs))
    for title, methods in COMPARISONS.items():
        print(f"| {title} |", *(f"{summary(records, *methods)} |" for records in runs))


if __name__ == "__main__":
    main()
