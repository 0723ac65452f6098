"""The plots of speed-ups. Each returns None if the study lacks its data."""

from collections.abc import Callable, Iterator

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from .axes import (
    MOST_NAMED,
    add_axes,
    add_error_bars,
    add_legend,
    line_height,
    make_log_log,
    method_label,
    new_axes,
    new_figure,
    point_style,
    style_of,
    wrapped,
)
from .bars import Series, bars_by_matrix, name_rows
from .problems import Problem
from .records import Record
from .studies import Study
from .summary import CONFIDENCE_PERCENT, Summary, bootstrap_interval, mean_of

BASELINE_COLOURS = ("#9db8d9", "#1b4f8f")
MOST_NRHS_TICKS = 16


def baseline_series(study: Study, method: str) -> Iterator[tuple[str, str, str]]:
    """Each baseline that shares a matrix with the method, with its label and colour."""
    for baseline, colour in zip(study.baselines[::-1], BASELINE_COLOURS[::-1], strict=False):
        summary = Summary(study, method, baseline)
        if summary.mean:
            label = f"over {method_label(study, baseline)}"
            yield baseline, f"{label}: geomean {summary.mean:.2f} on {summary.coverage}", colour


def plot_speed_ups(
    axes: Axes,
    problems: list[Problem],
    pair: tuple[str, str],
    position: Callable[[Problem], float | None],
    **style: object,
) -> None:
    """Plots a method over a baseline, with the range of repeated runs."""
    shown = [(p, x, y) for p in problems if (x := position(p)) and (y := p.speed_up(*pair))]
    if shown:
        (line,) = axes.plot([x for _, x, _ in shown], [y for _, _, y in shown])
        line.set(**style)
        add_error_bars(
            axes, [(x, *p.speed_up_range(*pair)) for p, x, _ in shown], str(style["color"])
        )


def speed_up_series(method: str, baseline: str, label: str, colour: str) -> Series:
    return Series(
        label,
        colour,
        lambda problem: problem.speed_up(method, baseline),
        lambda problem: problem.speed_up_range(method, baseline),
    )


def speed_up_bars(study: Study, x_label: str, series: list[Series]) -> Figure | None:
    if figure := bars_by_matrix(study, x_label, series):
        figure.axes[0].axvline(1, color="black", linewidth=1)
    return figure


def speed_up_by_name(study: Study, method: str) -> Figure | None:
    series = [speed_up_series(method, *baseline) for baseline in baseline_series(study, method)]
    figure = speed_up_bars(study, f"Speed-up of {method_label(study, method)}", series)
    for row, problem in enumerate(study.problems):
        if figure and method not in problem.methods:
            figure.axes[0].text(0, row, f" {problem.outcome(method)}", va="center", color="#9c1c1c")
    return figure


def speed_up_by_entries(study: Study, method: str) -> Figure | None:
    figure, axes = new_axes(study, "Entries", f"Speed-up of {method_label(study, method)}")
    for baseline, label, colour in baseline_series(study, method):
        style = {"linestyle": "", "marker": ".", "markersize": 3, "color": colour, "label": label}
        plot_speed_ups(axes, study.problems, (method, baseline), lambda p: p.entries, **style)
    if not axes.lines:
        return None
    axes.axhline(1, color="black", linewidth=1)
    make_log_log(axes)
    add_legend(axes)
    return figure


def speed_up(study: Study, method: str | None) -> Figure | None:
    if not method or not any(baseline_series(study, method)):
        return None
    draw = speed_up_by_name if len(study.problems) <= MOST_NAMED else speed_up_by_entries
    return draw(study, method)


def over_baseline(study: Study) -> str:
    return f"Speed-up over {method_label(study, study.baseline or '')}"


def grouped(study: Study) -> Figure | None:
    methods = [method for method in study.leading if method != study.baseline]
    if len(methods) < 2 or len(study.problems) > MOST_NAMED or not study.baseline:
        return None
    styles = {method: style_of(study, method) for method in methods}
    series = [speed_up_series(m, study.baseline, s["label"], s["color"]) for m, s in styles.items()]
    return speed_up_bars(study, over_baseline(study), series)


def means(study: Study) -> Figure | None:
    summaries = [Summary(study, m, study.baseline) for m in study.plotted if m != study.baseline]
    summaries = [summary for summary in summaries if summary.ratios]
    if len(summaries) < 2 or len(study.problems) < 2:
        return None
    title = f"{over_baseline(study)}: geometric mean and {CONFIDENCE_PERCENT}% interval"
    labels = [wrapped(f"{method_label(study, s.method)}, on {s.coverage}", 0.5) for s in summaries]
    lines = 1.4 + max(label.count("\n") for label in labels)
    figure, axes = new_axes(study, "", "", (8 + lines * len(summaries)) * line_height())
    axes.set_xlabel(wrapped(title, 0.45))
    axes.barh(range(len(summaries)), [s.mean or 0 for s in summaries], color=BASELINE_COLOURS[0])
    intervals = [(row, *s.interval) for row, s in enumerate(summaries) if s.interval]
    add_error_bars(axes, intervals, "black", across=True)
    name_rows(axes, labels)
    axes.axvline(1, color="black", linewidth=1)
    return figure


def against_structure(study: Study) -> Figure | None:
    measures: dict[str, Callable[[Problem], float | None]] = {
        "Mean row length": lambda problem: problem.row_length,
        "Imbalance: longest row over the mean": lambda problem: problem.imbalance,
    }
    baseline = study.baseline
    methods = [method for method in study.featured if method in study.plotted]
    compared = [p for p in study.problems if any(p.speed_up(m, baseline) for m in methods)]
    measures = {
        title: measure for title, measure in measures.items() if any(map(measure, compared))
    }
    if not baseline or not measures or len(compared) < 2:
        return None
    figure = new_figure(study.title)
    for at, (title, measure) in enumerate(measures.items(), 1):
        y_label = over_baseline(study) if at == 1 else ""
        axes = add_axes(figure, title, y_label, place=100 + 10 * len(measures) + at)
        for method in methods:
            plot_speed_ups(
                axes, compared, (method, baseline), measure, **point_style(study, method)
            )
        axes.axhline(1, color="black", linewidth=1)
        make_log_log(axes)
    add_legend(figure.axes[0])
    return figure


def nrhs_curve(series: list[Study], method: str, baseline: str) -> dict[int, list[float]]:
    """The speed-ups at each nrhs, on the matrices that have one at all of them."""
    speed_ups = {
        study.setting["nrhs"]: ratios
        for study in series
        if (ratios := {p.key: r for p in study.problems if (r := p.speed_up(method, baseline))})
    }
    shared = set.intersection(*map(set, speed_ups.values())) if speed_ups else set()
    return {nrhs: [ratios[key] for key in shared] for nrhs, ratios in speed_ups.items() if shared}


def against_nrhs(study: Study) -> Figure | None:
    if len(study.nrhs_series) < 2 or not study.baseline:
        return None
    figure = new_figure(study.titled(Record(study.setting | {"nrhs": None})))
    axes = add_axes(figure, "Columns of the dense operand, nrhs", over_baseline(study))
    for method in (method for method in study.featured if method in study.plotted):
        curve = nrhs_curve(study.nrhs_series, method, study.baseline)
        if len(curve) < 2:
            continue
        style = style_of(study, method)
        style["label"] += f", on {len(next(iter(curve.values())))}"
        axes.plot(list(curve), [mean_of(ratios) or 0 for ratios in curve.values()], **style)
        intervals = {nrhs: bootstrap_interval(ratios) for nrhs, ratios in curve.items()}
        add_error_bars(axes, [(n, *ends) for n, ends in intervals.items() if ends], style["color"])
    if not axes.lines:
        return None
    axes.axhline(1, color="black", linewidth=1)
    axes.set_xscale("log", base=2)
    counts = [sibling.setting["nrhs"] for sibling in study.nrhs_series]
    ticks = counts if len(counts) <= MOST_NRHS_TICKS else [n for n in counts if n & (n - 1) == 0]
    axes.set_xticks(ticks, list(map(str, ticks)))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set_ylim(bottom=0)
    add_legend(axes)
    return figure
