"""The plots of a study. Each function draws one, or returns None if the study lacks its data."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from math import nan
from operator import itemgetter
from statistics import median
from typing import Any

from matplotlib.figure import Figure

from .axes import (
    LONGEST_LABEL,
    MOST_NAMED,
    add_error_bars,
    add_legend,
    label_log_axis,
    make_log_log,
    new_axes,
    new_figure,
    point_style,
    style_of,
)
from .bars import Series, bars_by_matrix
from .problems import Case, Problem, fastest
from .records import Record
from .speedup_figures import against_nrhs, against_structure, grouped, means, speed_up
from .studies import Study

MOST_BLOCK_CURVES = 8
LOG_SCALE_RATIO = 8  # A bar this many times the median one would dwarf the others.

Measure = Callable[[Record], float | None]
ENTRIES, GFLOPS = itemgetter("nnz"), itemgetter("gflops")


def scatter(study: Study, x_label: str, x: Measure, y_label: str, y: Measure) -> Figure | None:
    """A point for each matrix and method, with the range of repeated runs."""
    figure, axes = new_axes(study, x_label, y_label)
    for method in study.plotted:
        points = [
            (x_value, y_value, [height for run in case.runs if (height := y(run))])
            for case in study.cases(method)
            if (x_value := x(case.record)) and (y_value := y(case.record))
        ]
        if points:
            style = point_style(study, method)
            axes.plot([point[0] for point in points], [point[1] for point in points], **style)
            add_error_bars(axes, [(at, min(ys), max(ys)) for at, _, ys in points], style["color"])
    return figure if axes.lines else None


def against_entries(study: Study, label: str, measure: Measure) -> Figure | None:
    if figure := scatter(study, "Entries", ENTRIES, label, measure):
        make_log_log(figure.axes[0])
        add_legend(figure.axes[0])
    return figure


def cost(study: Study, label: str, measure: Measure) -> Figure | None:
    """Draws bars for few matrices, and points against their entries for many."""

    def value(method: str, problem: Problem) -> float | None:
        return measure(problem.methods[method].record) if method in problem.methods else None

    if len(study.problems) > MOST_NAMED:
        return against_entries(study, label, measure)
    styles = {method: style_of(study, method) for method in study.leading}
    series = [Series(s["label"], s["color"], partial(value, m)) for m, s in styles.items()]
    if figure := bars_by_matrix(study, label, series):
        axes = figure.axes[0]
        lengths = [bar.get_width() for bars in axes.containers for bar in bars]
        if max(lengths) > LOG_SCALE_RATIO * median(lengths):
            axes.set_xscale("log")
            label_log_axis(axes.xaxis)
    return figure


def setup(study: Study) -> Figure | None:
    return cost(study, "Set-up time over one call's", lambda record: Case([record]).setup)


def memory(study: Study) -> Figure | None:
    if any(problem.figure("c_nnz") for problem in study.problems):
        return cost(study, "Workspace, MB", lambda r: r["workspace"] and r["workspace"] / 1e6)
    return cost(
        study,
        "Bytes of the matrix for each entry",
        lambda record: record["bytes"] and record["nnz"] and record["bytes"] / record["nnz"],
    )


def bandwidth(study: Study) -> Figure | None:
    def share(record: Record) -> float | None:
        """As in the command's table, only a case that read memory has a share of its bandwidth."""
        gbps, peak = record["gbps"], record["peak_gbps"]
        is_share = gbps and peak and gbps <= peak and not record["cached"]
        return float(100 * gbps / peak) if is_share else None

    if figure := scatter(study, "Entries", ENTRIES, "Share of the measured bandwidth, %", share):
        axes = figure.axes[0]
        axes.set_xscale("log")
        label_log_axis(axes.xaxis)
        axes.axhline(100, color="grey", linewidth=1)
        axes.set_ylim(bottom=0)
        add_legend(axes)
    return figure


def roofs(study: Study) -> dict[str, float]:
    """The measured GB/s of the GPU, and of the CPU on the most threads that a case had."""
    peaks: dict[str, list[float]] = defaultdict(list)
    for record in (case.record for method in study.plotted for case in study.cases(method)):
        if record["peak_gbps"]:
            peaks["GPU" if "device" in record else "CPU"].append(record["peak_gbps"])
    return {name: (median if name == "GPU" else max)(gbps) for name, gbps in sorted(peaks.items())}


def roofline(study: Study) -> Figure | None:
    def intensity(record: Record) -> float | None:
        return record["gflops"] / record["gbps"] if record["gflops"] and record["gbps"] else None

    bandwidths = roofs(study)
    figure = scatter(study, "Flops for each byte moved", intensity, "GFlop/s", GFLOPS)
    if not figure or not bandwidths:
        return None
    axes = figure.axes[0]
    ends = axes.dataLim.xmin / 1.3, axes.dataLim.xmax * 1.3
    for name, gbps in bandwidths.items():
        line, label = "-" if name == "GPU" else "--", f"{name} memory, {gbps:,.0f} GB/s"
        axes.plot(ends, [gbps * end for end in ends], line, color="black", lw=1, label=label)
    axes.set_xlim(ends)
    make_log_log(axes)
    add_legend(axes)
    return figure


def profile(study: Study) -> Figure | None:
    """A value-dependent method would set the mark for the others, so it must be asked for."""
    methods = [m for m in study.plotted if m in study.chosen or m not in study.dependent_on_values]
    if len(methods) < 2:
        return None
    widest = 4
    figure, axes = new_axes(study, "Time over the fastest method's", "Matrices within that, %")
    times = [{m: p.methods[m].time_us for m in methods if m in p.methods} for p in study.problems]
    for method in methods:
        ratios = sorted(row[method] / min(row.values()) for row in times if method in row)
        shares = [100 * count / len(study.problems) for count in range(len(ratios) + 1)]
        x, y = [1, *ratios, max(widest, ratios[-1])], [*shares, shares[-1]]
        axes.step(x, y, where="post", markevery=0.15, markersize=4, **style_of(study, method))
    axes.set(xscale="log", xlim=(1, widest), ylim=(0, 102))
    label_log_axis(axes.xaxis)
    add_legend(axes)
    return figure


def block_curves(study: Study) -> dict[str, list[Record]]:
    """The fastest record of each block size, for each matrix and back end."""
    groups: dict[str, dict[int, list[Case]]] = defaultdict(lambda: defaultdict(list))
    for problem in study.problems:
        for case in problem.cases:
            record = case.record
            if record["block"] and record["gflops"] and record["fill"]:
                groups[f"{record['backend']}: {problem.name}"][record["block"]].append(case)
    return {
        name: [fastest(sizes[n]).record for n in sorted(sizes)] for name, sizes in groups.items()
    }


def blocks(study: Study) -> Figure | None:
    curves = block_curves(study)
    if len({record["block"] for curve in curves.values() for record in curve}) < 2:
        return None
    figure = new_figure(study.title)
    figure.set_figheight(1.25 * figure.get_figheight())
    speed = figure.add_subplot(211, ylabel="GFlop/s")
    fill = figure.add_subplot(212, xlabel="BSR block size", ylabel="Fill", sharex=speed)
    has_few_curves = len(curves) <= MOST_BLOCK_CURVES
    lines: dict[str, list[Record]] = defaultdict(list)
    for name, curve in curves.items():
        # An empty record breaks the line, so that one line can draw all curves of a back end.
        lines[name[:LONGEST_LABEL] if has_few_curves else curve[0]["backend"]] += [*curve, Record()]
    for at, (label, records) in enumerate(lines.items()):
        style: dict[str, Any] = {"marker": "o", "markersize": 4, "mfc": "none", "linewidth": 1}
        sizes, rates, fills = (
            [r.get(n, nan) for r in records] for n in ("block", "gflops", "fill")
        )
        speed.plot(sizes, rates, label=label, color=f"C{at}", **style)
        fill.plot(sizes, fills, color=f"C{at}", **style)
    fill.locator_params(axis="x", integer=True)
    for axes in (speed, fill):
        axes.grid(alpha=0.3)
        axes.set_ylim(bottom=0)
    add_legend(speed)
    return figure


# Each plot has its file's name, and the function that draws it with its caption.
Plots = dict[str, tuple[Callable[[Study], Figure | None], str]]
PLOTS: Plots = {
    "speedup": (
        lambda study: speed_up(study, study.subject),
        "Speed-up over each baseline, smallest matrix first.",
    ),
    "speedup-packed": (
        lambda study: speed_up(study, study.packed_subject),
        "Speed-up of packed, which depends on each matrix's values.",
    ),
    "grouped": (grouped, "Speed-up of several methods on each matrix."),
    "means": (means, "Each method's mean speed-up, with its bootstrap interval."),
    "structure": (against_structure, "Speed-up against the lengths of the rows."),
    "nrhs": (
        against_nrhs,
        "Mean speed-up against nrhs, with its bootstrap interval, on the matrices that have all.",
    ),
    "roofline": (roofline, "Roofline. A matrix in the cache can lie above the memory's roof."),
    "gflops": (
        lambda study: against_entries(study, "GFlop/s", GFLOPS),
        "GFlop/s against entries. Padding is not counted as work.",
    ),
    "profile": (profile, "Performance profile. A method that fails a matrix stays below 100%."),
    "bandwidth": (bandwidth, "Share of the bandwidth, for the cases that read memory."),
    "setup": (setup, "The cost of conversion and analysis."),
    "memory": (memory, "What a call reads of the matrix, or the workspace of a sparse product."),
    "blocks": (blocks, "BSR block size against speed and fill (stored values over entries)."),
}
