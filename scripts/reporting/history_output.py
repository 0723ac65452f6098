"""The figure and the tables of a history."""

from math import ceil, nan

from matplotlib.figure import Figure

from . import latex
from .axes import add_legend, label_log_axis, letters_in, new_axes, style_of
from .csv_tables import as_csv
from .history import History

LETTERS_BETWEEN_TICKS = 4
LONGEST_TICK = 20


def history_figure(history: History) -> Figure:
    study, steps = history.study, history.steps
    figure, axes = new_axes(study, history.key, "Time, µs (geometric mean)")
    for method in history.series:
        times, style = history.times_us(method), style_of(study, method)
        axes.plot([times.get(step, nan) for step in steps], markersize=4, linewidth=1, **style)
        for change in history.changes:
            if change.method == method and not change.matrix:
                point = steps.index(change.step), times[change.step]
                axes.plot(*point, "o", color=style["color"], markersize=11, mfc="none")
                text = f"{change.ratio - 1:+.0%} at {change.step[:LONGEST_TICK]}"
                offset = 0, 8 if change.ratio > 1 else -14
                axes.annotate(text, point, offset, textcoords="offset points", ha="center")
    ticks = range(0, len(steps), ceil(len(steps) * LETTERS_BETWEEN_TICKS / letters_in(0.9)))
    names = [steps[at][:LONGEST_TICK] for at in ticks]
    axes.set_xticks(ticks, names, rotation=45, ha="right", rotation_mode="anchor")
    axes.set(yscale="log", xlim=(-0.5, len(steps) - 0.5))
    # A narrower range would magnify the noise, and leave no room for the names of the changes.
    axes.set_ylim(axes.get_ylim()[0] / 1.2, axes.get_ylim()[1] * 1.2)
    label_log_axis(axes.yaxis)
    add_legend(axes)
    return figure


def history_tables(history: History) -> dict[str, str]:
    label = history.study.label
    times = (
        [label(method), step, time_us, len(series[step])]
        for method, series in history.series.items()
        for step, time_us in history.times_us(method).items()
    )
    changes = [(label(c.method), c.step, c.previous, c.ratio, c.matrix) for c in history.changes]
    rows = [
        list(map(latex.escape, (label(c.method), c.step, c.previous, f"{c.ratio:.2f}", c.scope)))
        for c in history.changes
    ]
    head = [latex.row(["Method", "Changed at", "Since", "Time over the earlier", "On"])]
    table = latex.table(head, rows, "") if rows else "No time changed beyond the noise.\n"
    return {
        "history.csv": as_csv(["method", "step", "time_us", "matrices"], times),
        "changes.csv": as_csv(["method", "step", "previous", "ratio", "matrix"], changes),
        "changes.tex": f"% This table was made with spbench.\n{table}",
    }
