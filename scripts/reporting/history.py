"""A study's times over the values of a label, and the steps at which they changed."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from math import log, sqrt
from statistics import fmean, geometric_mean, median_low

from .problems import fastest
from .records import Record
from .studies import Study

# These are the allowances of src/report/comparison_times.c, and the default of --drift.
DRIFT, LAUNCH_DRIFT_US, USUAL_PLACEMENT_EFFECT, RARE_PLACEMENT_EFFECT = 0.05, 0.5, 0.1, 0.4
# A change must be this many times the usual move between steps, once there are enough moves.
SCATTER_FACTOR, FEWEST_MOVES = 4, 4

# A series has a method's steps in order, each with a record for each matrix's number.
Series = dict[str, dict[int, Record]]


@dataclass
class Change:
    method: str
    step: str
    previous: str
    ratio: float
    matrix: str | None = None  # Without one, the mean of the matrices changed.

    @property
    def scope(self) -> str:
        return self.matrix or "the mean"


def steps_in_order(records: list[Record]) -> list[str]:
    """A step's first run places it. Runs of the same second keep the order of the files."""
    labelled = sorted((r for r in records if r["step"]), key=lambda record: record["date"] or "")
    return list(dict.fromkeys(record["step"] for record in labelled))


def log_ratios(old: Record, new: Record) -> tuple[float, float, float]:
    """Compares the medians, the fastest samples, and those in units of the core's speed."""

    def log_ratio(name: str, otherwise: float) -> float:
        return log(new[name]) - log(old[name]) if old[name] and new[name] else otherwise

    medians = log_ratio("time_us", 0)
    minima = log_ratio("time_min_us", medians)
    return medians, minima, minima - log_ratio("calibration_us", 0)


def mean_moves(old: dict[int, Record], new: dict[int, Record]) -> list[float]:
    """The means of `log_ratios` on the matrices that both steps have, or no move without any."""
    ratios = [log_ratios(old[matrix], new[matrix]) for matrix in old if matrix in new]
    return [fmean(column) for column in zip(*ratios, strict=True)] or [0]


def lasting_changes(series: Series, drift: float) -> Iterator[tuple[str, str, float]]:
    """Gives the previous step, the step and their ratio, where the time moved and stayed there.

    Two steps on each side must agree, where there are two, so that one disturbed run is no change.
    """
    steps, runs = list(series), list(series.values())
    moves = [mean_moves(old, new)[0] for old, new in pairwise(runs)]
    scatter = median_low(map(abs, moves)) if len(moves) >= FEWEST_MOVES else 0
    level_start = 0
    for at, move in enumerate(moves, 1):
        launch = LAUNCH_DRIFT_US / geometric_mean(r["time_us"] for r in runs[at - 1].values())
        allowance = max(log(1 + drift + launch), SCATTER_FACTOR * scatter)
        before, after = runs[max(level_start, at - 2) : at], runs[at : at + 2]
        evidence = (part for old in before for new in after for part in mean_moves(old, new))
        if all((part if move > 0 else -part) > allowance for part in evidence):
            level_start = at
            yield steps[at - 1], steps[at], time_ratio(runs[at - 1], runs[at])


def time_ratio(old: dict[int, Record], new: dict[int, Record]) -> float:
    ratios = [new[matrix]["time_us"] / old[matrix]["time_us"] for matrix in old if matrix in new]
    return geometric_mean(ratios or [1])


@dataclass
class History:
    study: Study
    key: str
    steps: list[str]

    @cached_property
    def series(self) -> dict[str, Series]:
        """A step at which a method has no verified case is not in its series."""
        series = {}
        for method in self.study.plotted:
            runs: Series = defaultdict(dict)
            for matrix, problem in enumerate(self.study.problems):
                cases = defaultdict(list)
                for case in problem.choices.get(method, []):
                    cases[case.record["step"]].append(case)
                for step, choices in cases.items():
                    runs[step][matrix] = fastest(choices).record
            series[method] = {step: runs[step] for step in self.steps if step in runs}
        return series

    def times_us(self, method: str) -> dict[str, float]:
        """The first step's geometric mean is carried on by ratios, so a new matrix is no jump."""
        series = self.series[method]
        first = next(iter(series))
        times = {first: geometric_mean(record["time_us"] for record in series[first].values())}
        for previous, step in pairwise(series):
            times[step] = times[previous] * time_ratio(series[previous], series[step])
        return times

    def changes_of(self, method: str) -> Iterator[Change]:
        """A matrix is named by itself only where the mean does not show its change."""
        series = self.series[method]
        count = min(map(len, series.values()))
        on_gpu = any("device" in record for run in series.values() for record in run.values())
        drift = DRIFT if on_gpu else max(DRIFT, USUAL_PLACEMENT_EFFECT / sqrt(count))
        named_steps = set()
        for previous, step, ratio in lasting_changes(series, drift):
            named_steps.add(step)
            yield Change(method, step, previous, ratio)
        for matrix, name in enumerate(self.study.short_names):
            alone = {step: {matrix: run[matrix]} for step, run in series.items() if matrix in run}
            for previous, step, ratio in lasting_changes(alone, RARE_PLACEMENT_EFFECT):
                if step not in named_steps:
                    yield Change(method, step, previous, ratio, name)

    @cached_property
    def changes(self) -> list[Change]:
        changes = (change for method in self.series for change in self.changes_of(method))
        return sorted(changes, key=lambda change: self.steps.index(change.step))
