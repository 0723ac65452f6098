"""The cases and methods of one matrix in one setting."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from statistics import median

from .methods import TUNABLE, Selection, is_in_group
from .records import Record, is_unclaimed, values

OUTCOMES = ("verified", "declined", "failed", "not run")
CASE_FIELDS = ("backend", "format", "alg", *TUNABLE, "build", "step")
DISCREDITING = ("wrong", "unverified")  # One such run outweighs any number of right ones.


class Case:
    """The verified runs of one case. The median run, or the slower of two, stands for them."""

    __slots__ = ("record", "runs", "time_us")

    def __init__(self, runs: list[Record]) -> None:
        self.runs = sorted(runs, key=lambda run: float(run["time_us"]))
        self.record = self.runs[len(runs) // 2]
        self.time_us = float(self.record["time_us"])

    @property
    def time_range_us(self) -> tuple[float, float]:
        return self.runs[0]["time_us"], self.runs[-1]["time_us"]

    @property
    def joules(self) -> float | None:
        energies = [run["joules"] for run in self.runs if run["joules"]]
        return float(median(energies)) if energies else None

    @property
    def gflop_per_joule(self) -> float | None:
        joules, gflops = self.joules, self.record["gflops"]
        return gflops * self.time_us * 1e-6 / joules if joules and gflops else None

    def in_multiplications(self, *costs: str) -> float | None:
        times = [self.record[name] for name in costs if name in self.record]
        return sum(times) / self.time_us if times else None

    @property
    def setup(self) -> float | None:
        """The time to get from CSR to the kernel's layout, in multiplications."""
        return self.in_multiplications("convert_us", "setup_us")


def fastest(cases: Iterable[Case]) -> Case:
    return min(cases, key=lambda case: case.time_us)


@dataclass
class Problem:
    """One matrix in one setting. `attempts` has all of its records, verified or not."""

    name: str
    attempts: list[Record]
    selection: Selection

    @property
    def key(self) -> object:
        """The key is the same for this matrix in every study."""
        return self.attempts[0]["problem"]

    def figure(self, name: str) -> float | None:
        """A figure of the matrix, from any record that has it."""
        return next((record[name] for record in self.attempts if name in record), None)

    @cached_property
    def entries(self) -> int:
        return int(self.figure("nnz") or 0)

    @cached_property
    def row_length(self) -> float | None:
        rows = self.figure("rows")
        return self.entries / rows if rows else None

    @cached_property
    def imbalance(self) -> float | None:
        """The longest row over the mean one."""
        longest = self.figure("longest_row")
        return longest / self.row_length if longest and self.row_length else None

    @cached_property
    def cases(self) -> list[Case]:
        runs: dict[tuple[object, ...], list[Record]] = defaultdict(list)
        discredited = set()
        for record in self.attempts:
            if record["status"] == "ok" and record["time_us"] > 0:
                runs[values(record, CASE_FIELDS)].append(record)
            elif record["status"] in DISCREDITING:
                discredited.add(values(record, CASE_FIELDS))
        return [Case(repeats) for key, repeats in runs.items() if key not in discredited]

    @cached_property
    def choices(self) -> dict[str, list[Case]]:
        """The verified cases of each method."""
        choices: dict[str, list[Case]] = defaultdict(list)
        for case in self.cases:
            choices[self.selection.method_of(case.record)].append(case)
        for group in self.selection.groups:
            if members := [case for case in self.cases if is_in_group(case.record, group)]:
                choices[group] = members
        return dict(choices)

    @cached_property
    def methods(self) -> dict[str, Case]:
        return {name: fastest(cases) for name, cases in self.choices.items()}

    @cached_property
    def setbacks(self) -> dict[str, str]:
        """Whether each method with a case that is not ok has failed, or has only declined."""
        setbacks: dict[str, str] = {}
        for record in self.attempts:
            if record["status"] == "ok" or is_unclaimed(record):
                continue
            groups = (group for group in self.selection.groups if is_in_group(record, group))
            for name in (self.selection.method_of(record), *groups):
                if setbacks.get(name) != "failed":
                    setbacks[name] = "declined" if record["status"] == "unsupported" else "failed"
        return setbacks

    def outcome(self, method: str) -> str:
        """One of OUTCOMES."""
        return "verified" if method in self.methods else self.setbacks.get(method, "not run")

    def speed_up(self, method: str, baseline: str | None) -> float | None:
        if method not in self.methods or baseline not in self.methods:
            return None
        return self.methods[baseline].time_us / self.methods[method].time_us

    def speed_up_range(self, method: str, baseline: str) -> tuple[float, float]:
        """The least and the greatest speed-up that any pair of runs gives."""
        (least, most), (least_base, most_base) = (
            self.methods[name].time_range_us for name in (method, baseline)
        )
        return (least_base / most, most_base / least) if method != baseline else (1, 1)

    def energy_gain(self, method: str, baseline: str | None) -> float | None:
        if method not in self.methods or baseline not in self.methods:
            return None
        joules, base = self.methods[method].joules, self.methods[baseline].joules
        return base / joules if joules and base else None
