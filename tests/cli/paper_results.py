"""Writes seeded results, and checks report.py's tables against its own figures for them.

It shares no code with the report: it calculates from the numbers that it made up, not from records.
"""

import csv
import itertools
import json
import math
import random
import re
import sys
from pathlib import Path

NAMES = ["a_b", "50%", "R&D", "#1$x^2~{y}\\z", "[a]--<b>|*", "=1+1", "é矩`\"'"]
DECLINED, FAILED = NAMES[5:]
COMPARED = NAMES[:5]
chance = random.Random(7)


def made_up(**fields):
    runs = [round(chance.uniform(20, 60), 3) for _ in range(3)]
    costs = {"convert_us": chance.randrange(90), "setup_us": chance.randrange(900)}
    return {"runs": runs, "joules": round(chance.uniform(0.01, 0.02), 5), **costs, **fields}


CSR = {name: made_up(backend="cusparse", format="csr") for name in NAMES}
COO = {name: made_up(backend="cusparse", format="coo", alg="alg2") for name in NAMES}
OURS = {name: made_up(backend="my_kernel", format="csr") for name in COMPARED}


def entries(name):
    return 10**7 * (1 + NAMES.index(name))


def write(matrix, **fields):
    about = {"schema": 1, "matrix": f"folder/{matrix}.mtx", "rows": 10**6, "nnz": entries(matrix)}
    about |= {"op": "spmv", "type": "f64", "timing": "warm", "alg": "default", "status": "ok"}
    about |= {"gpu": "H100 & co", "driver": "580", "cusparse": "12.6.3", "version": "0.1.0"}
    about |= {"device": 0, "ecc": True, "power_limit_watts": 700.0, "date": "2026-01-02T03:04:05Z"}
    print(json.dumps(about | fields))


def write_all():
    for name, case in itertools.chain(CSR.items(), COO.items(), OURS.items()):
        for time in case["runs"]:
            write(name, **case, time_us=time, gflops=2 * entries(name) / time / 1e3)
    write(DECLINED, backend="my_kernel", format="csr", status="unsupported")
    write(FAILED, backend="my_kernel", format="csr", time_us=1)
    write(FAILED, backend="my_kernel", format="csr", status="wrong")


def middle(figures):
    return sorted(figures)[len(figures) // 2]


def geomean(figures):
    return math.prod(figures) ** (1 / len(figures))


def latex_rows(path):
    body = path.read_text().split("\\midrule\n")[1].split("\\bottomrule")[0]
    return [re.split(r" & ", line.removesuffix(" \\\\")) for line in body.splitlines()]


def csv_rows(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def check(folder):
    best = {n: min(CSR[n], COO[n], key=lambda case: middle(case["runs"])) for n in NAMES}
    time = {name: middle(OURS[name]["runs"]) for name in COMPARED}
    ratios = [middle(best[name]["runs"]) / time[name] for name in COMPARED]
    efficiency = {name: 2e-9 * entries(name) / OURS[name]["joules"] for name in COMPARED}
    wins = sum(ratio > 1 for ratio in ratios)
    assert 0 < wins < 5
    expected = {
        "geomean": geomean(ratios),
        "median": middle(ratios),
        "best": max(ratios),
        "worst": min(ratios),
        **{"compared": 5, "wins": wins, "losses": 5 - wins, "declined": 1, "failed": 1},
        "setup_multiplications": middle(
            [(OURS[n]["convert_us"] + OURS[n]["setup_us"]) / time[n] for n in COMPARED]
        ),
        "gflop_per_joule": geomean(list(efficiency.values())),
        "energy_gain": geomean([best[n]["joules"] / OURS[n]["joules"] for n in COMPARED]),
    }
    summary, baseline = csv_rows(folder / "1-summary.csv")
    assert (summary["method"], baseline["method"]) == ("Ours_1 & 2%", "best cuSPARSE")
    for name, figure in expected.items():
        assert math.isclose(float(summary[name]), figure, rel_tol=1e-6), name

    # Five matrices have 3,125 resamples, so the bootstrap's distribution is known exactly.
    means = [geomean(resample) for resample in itertools.product(ratios, repeat=5)]
    low, high = float(summary["geomean_low"]), float(summary["geomean_high"])
    for end, share in ((low, 0.025), (high, 0.975)):
        below = [sum(mean <= end * slack for mean in means) / 3125 for slack in (0.9999, 1.0001)]
        assert below[0] - 0.01 < share < below[1] + 0.01, below

    label, mean, interval, *others = latex_rows(folder / "1-summary.tex")[0]
    assert (label, interval) == (r"Ours\_1 \& 2\%", f"{low:.2f}--{high:.2f}")
    digits = [2, 2, 2, 2, 0, 0, 0, 0, 0, 1, 2, 2]
    assert [mean, *others] == [f"{f:.{d}f}" for f, d in zip(expected.values(), digits, strict=True)]

    rows = latex_rows(folder / "1-matrices.tex")
    ours = [
        row for row in csv_rows(folder / "1-matrices.csv") if row["method"] == summary["method"]
    ]
    assert [row["matrix"] for row in ours] == [f"folder/{name}.mtx" for name in NAMES]
    for name, ratio, cells, row in zip(COMPARED, ratios, rows, ours, strict=False):
        assert cells[1:4] == [
            "1,000,000",
            f"{entries(name):,}",
            f"{middle(best[name]['runs']):.1f}",
        ]
        assert cells[5:] == [f"{time[name]:.1f}", f"{ratio:.2f}", f"{efficiency[name]:.2f}"]
        assert math.isclose(float(row["speedup"]), ratio, rel_tol=1e-6)
        runs = [float(row[column]) for column in ("fastest_run_us", "time_us", "slowest_run_us")]
        assert runs == sorted(OURS[name]["runs"])
    assert [cells[5] for cells in rows[5:]] == ["declined", "failed"]
    assert len(csv_rows(folder / "cases.csv")) == 3 * (7 + 7 + 5) + 3


if __name__ == "__main__":
    check(Path(sys.argv[1])) if sys.argv[1:] else write_all()
