"""How one method did over the matrices of a study."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import geometric_mean, median

import numpy as np

from .problems import Problem
from .studies import Study

RESAMPLES = 2000
CONFIDENCE_PERCENT = 95
DRAWS_AT_A_TIME = 1 << 16


def bootstrap_interval(ratios: Sequence[float]) -> tuple[float, float] | None:
    """Percentiles of the geometric mean of resampled matrices. The seed is fixed."""
    if len(ratios) < 2:
        return None
    logs, generator = np.log(sorted(ratios)), np.random.default_rng(0)
    count = len(logs)
    batch = max(1, DRAWS_AT_A_TIME // count)
    means = [
        logs.take(generator.integers(count, size=(min(batch, RESAMPLES - done), count))).mean(
            axis=1
        )
        for done in range(0, RESAMPLES, batch)
    ]
    tail = (100 - CONFIDENCE_PERCENT) / 2
    low, high = np.exp(np.percentile(np.concatenate(means), (tail, 100 - tail)))
    return float(low), float(high)


def mean_of(figures: Iterable[float | None]) -> float | None:
    """The geometric mean of the figures that are known."""
    values = [figure for figure in figures if figure]
    return geometric_mean(values) if values else None


def median_of(figures: Iterable[float | None]) -> float | None:
    values = [figure for figure in figures if figure is not None]
    return median(values) if values else None


@dataclass
class Summary:
    """Speed-ups come from the matrices on which the method and the baseline were both verified."""

    study: Study
    method: str
    baseline: str | None

    @property
    def problems(self) -> list[Problem]:
        return self.study.problems

    @cached_property
    def ratios(self) -> list[float]:
        return [ratio for p in self.problems if (ratio := p.speed_up(self.method, self.baseline))]

    @property
    def mean(self) -> float | None:
        return mean_of(self.ratios)

    @cached_property
    def interval(self) -> tuple[float, float] | None:
        return bootstrap_interval(self.ratios) if self.method != self.baseline else None

    @property
    def coverage(self) -> str:
        return f"{len(self.ratios)} of {len(self.problems)}"

    @cached_property
    def outcomes(self) -> Counter[str]:
        return Counter(problem.outcome(self.method) for problem in self.problems)

    @cached_property
    def figures(self) -> dict[str, float | None]:
        """All figures, each by its column's name in the CSV."""
        cases = list(self.study.cases(self.method))
        low, high = self.interval or (None, None)
        gains = [gain for p in self.problems if (gain := p.energy_gain(self.method, self.baseline))]
        return {
            "matrices": len(self.problems),
            "compared": len(self.ratios),
            "geomean": self.mean,
            "geomean_low": low,
            "geomean_high": high,
            "median": median_of(self.ratios),
            "best": max(self.ratios, default=None),
            "worst": min(self.ratios, default=None),
            "wins": sum(ratio > 1 for ratio in self.ratios),
            "losses": sum(ratio < 1 for ratio in self.ratios),
            "declined": self.outcomes["declined"],
            "failed": self.outcomes["failed"],
            "not_run": self.outcomes["not run"],
            "setup_multiplications": median_of(case.setup for case in cases),
            "reorder_multiplications": median_of(c.in_multiplications("reorder_us") for c in cases),
            "gflop_per_joule": mean_of(case.gflop_per_joule for case in cases),
            "energy_gain": mean_of(gains),
            "energy_compared": len(gains),
        }
