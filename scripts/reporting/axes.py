"""What all figures share: their axes, styles and files."""

import io
import warnings
from collections.abc import Sequence
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, FuncFormatter, LogLocator, NullFormatter

from .methods import BEST_CUSPARSE
from .studies import Study

MOST_NAMED = 50  # Beyond this many matrices, their names would not be legible.
LONGEST_LABEL = 48
MOST_LEGEND_ROWS = 20
MARKERS = "osD^vP<X>*hp"

matplotlib.rcParams["text.parse_math"] = False  # A file's name may hold dollar signs.
matplotlib.rcParams["pdf.fonttype"] = 42  # Publishers refuse Type 3 fonts.
matplotlib.rcParams["svg.hashsalt"] = "spbench"  # The same records then give the same file.
matplotlib.rcParams["font.size"] = 9
warnings.filterwarnings("ignore", "Glyph .* missing")  # The figure shows a box for such a glyph.


def new_figure(title: str, height: float = 4.2) -> Figure:
    figure = Figure(figsize=(8, height), layout="constrained")
    figure.suptitle(title, fontsize=10)
    return figure


def add_axes(figure: Figure, x_label: str, y_label: str, place: int = 111) -> Axes:
    axes = figure.add_subplot(place, xlabel=x_label, ylabel=y_label, axisbelow=True)
    axes.grid(alpha=0.3)
    return axes


def new_axes(study: Study, x_label: str, y_label: str, height: float = 4.2) -> tuple[Figure, Axes]:
    figure = new_figure(study.title, height)
    return figure, add_axes(figure, x_label, y_label)


def label_log_axis(axis: Axis) -> None:
    low, high = axis.get_view_interval()
    steps: tuple[float, ...] = (1,)
    if high < 5 * low:
        steps = (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 7, 8, 9)
    elif high < 100 * low:
        steps = (1, 2, 5)
    axis.set_major_locator(LogLocator(subs=steps))
    axis.set_major_formatter(
        FuncFormatter(lambda value, _: EngFormatter()(value) if value >= 1e4 else f"{value:g}")
    )
    axis.set_minor_formatter(NullFormatter())


def make_log_log(axes: Axes) -> None:
    axes.set(xscale="log", yscale="log")
    label_log_axis(axes.xaxis)
    label_log_axis(axes.yaxis)


def add_legend(axes: Axes) -> None:
    columns = 1 + (len(axes.get_legend_handles_labels()[1]) - 1) // MOST_LEGEND_ROWS
    axes.legend(
        loc="upper left",
        bbox_to_anchor=(1.01, 1),
        frameon=False,
        ncols=columns,
        fontsize=9 if columns == 1 else 6,
    )


def short(name: str) -> str:
    return name if len(name) <= LONGEST_LABEL else "..." + name[3 - LONGEST_LABEL :]


def method_label(study: Study, method: str) -> str:
    """matplotlib would leave a label that starts with an underscore out of the legend."""
    label = short(study.label(method))
    mark = " (value-dependent)" if method in study.dependent_on_values else ""
    return f"{' ' if label.startswith('_') else ''}{label}{mark}"


def style_of(study: Study, method: str) -> dict[str, Any]:
    at = study.plotted.index(method)
    return {
        "color": "black" if method == BEST_CUSPARSE else f"C{at % 10}",
        "label": method_label(study, method),
        "marker": MARKERS[at % len(MARKERS)],
    }


def point_style(study: Study, method: str) -> dict[str, Any]:
    size = 5 if len(study.problems) <= MOST_NAMED else 2
    return style_of(study, method) | {"linestyle": "", "markersize": size, "mfc": "none"}


def add_error_bars(
    axes: Axes, bars: Sequence[tuple[float, float, float]], colour: str, across: bool = False
) -> None:
    """A bar is a position and two ends. One without a length is left out."""
    if bars := [(at, low, high) for at, low, high in bars if high > low]:
        at, low, high = zip(*bars, strict=True)
        draw = axes.hlines if across else axes.vlines
        draw(at, low, high, color=colour, linewidth=1, gid="error-bars", zorder=3)


def render(figure: Figure, file_format: str, dpi: int = 200) -> bytes:
    undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
    content = io.BytesIO()
    figure.savefig(content, format=file_format, dpi=dpi, metadata=undated.get(file_format))
    return content.getvalue()
