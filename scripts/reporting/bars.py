"""Bars for each matrix, in groups of several series."""

from collections.abc import Callable
from dataclasses import dataclass

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .axes import add_error_bars, add_legend, letters_in, line_height, new_axes, short
from .problems import Problem
from .studies import Study

BAR_HEIGHT = 0.05  # in inches


@dataclass
class Series:
    label: str
    colour: str
    value: Callable[[Problem], float | None]
    extent: Callable[[Problem], tuple[float, float]] | None = None  # The range of repeated runs.


def name_rows(axes: Axes, names: list[str]) -> None:
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.grid(visible=False, axis="y")


def bars_by_matrix(study: Study, x_label: str, series: list[Series]) -> Figure | None:
    series = [one for one in series if any(map(one.value, study.problems))]
    if not series:
        return None
    row_height = max(line_height(), BAR_HEIGHT * (len(series) + 1))
    figure, axes = new_axes(
        study, x_label, "", 6 * line_height() + row_height * len(study.problems)
    )
    width = 0.8 / len(series)
    for at, one in enumerate(series):
        bars = [
            (row + width * (at + 0.5) - 0.4, value, problem)
            for row, problem in enumerate(study.problems)
            if (value := one.value(problem))
        ]
        places, values, _ = zip(*bars, strict=True)
        axes.barh(places, values, width, color=one.colour, label=one.label)
        if one.extent:
            extents = [(place, *one.extent(problem)) for place, _, problem in bars]
            add_error_bars(axes, extents, "#e07b00", across=True)
    name_rows(axes, [short(name, letters_in(0.4)) for name in study.short_names])
    add_legend(axes)
    return figure
