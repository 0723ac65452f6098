"""What all figures share: their axes, styles and files."""

import io
import textwrap
import warnings
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.axis import Axis, YAxis
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, FuncFormatter, LogLocator, NullFormatter

from .methods import BEST_CUSPARSE
from .studies import Study

MOST_NAMED = 50  # Beyond this many matrices, their names would not be legible.
LONGEST_LABEL, NARROWEST_LEGEND_COLUMN = 48, 15  # in letters
PAGE_WIDTH, COLUMN_WIDTH = 8.0, 3.33  # All lengths are in inches.
TALLEST = 8.0  # A taller figure would leave a page no room for its caption.
LETTER_WIDTH = 0.56 / 72  # This is the mean for each point of the font's size.
MARKERS = "osD^vP<X>*hp"

matplotlib.rcParams["text.parse_math"] = False  # A file's name may hold dollar signs.
matplotlib.rcParams["pdf.fonttype"] = 42  # Publishers refuse Type 3 fonts.
matplotlib.rcParams["svg.hashsalt"] = "spbench"  # The same records then give the same file.
matplotlib.rc("legend", frameon=False, borderaxespad=0, borderpad=0.2, columnspacing=1)
matplotlib.rc("legend", handlelength=1.5, handletextpad=0.4, labelspacing=0.3)
warnings.filterwarnings("ignore", "Glyph .* missing")  # The figure shows a box for such a glyph.


def figures_of_width(width: float) -> AbstractContextManager[None]:
    """Within this, figures are drawn at their size in print, with all text of one size."""
    size = 7 if width < 5 else 9
    height = min(0.7 * width, 4.2, 1.4 + 0.35 * width)
    return matplotlib.rc_context(
        {
            "figure.figsize": (width, height),
            "font.size": size,
            "figure.titlesize": size,
            "lines.markersize": 0.55 * size,
            "lines.linewidth": 1,
        }
    )


def line_height() -> float:
    return 1.35 * float(matplotlib.rcParams["font.size"]) / 72


def letters_in(share_of_width: float) -> int:
    width, size = matplotlib.rcParams["figure.figsize"][0], matplotlib.rcParams["font.size"]
    return int(share_of_width * width / (size * LETTER_WIDTH))


def wrapped(text: str, share_of_width: float) -> str:
    return textwrap.fill(text, letters_in(share_of_width), break_on_hyphens=False)


def new_figure(title: str, height: float | None = None) -> Figure:
    figure = Figure(layout="constrained")
    figure.set_figheight(min(height or figure.get_figheight(), TALLEST))
    figure.suptitle(wrapped(title, 0.95))
    return figure


def drop_title(figure: Figure) -> None:
    figure.suptitle("")


def add_axes(figure: Figure, x_label: str, y_label: str, place: int = 111) -> Axes:
    rows, columns = place // 100, place // 10 % 10
    axes = figure.add_subplot(place, axisbelow=True)
    axes.set_xlabel(wrapped(x_label, 0.6 / columns))
    axes.set_ylabel(wrapped(y_label, 0.7 / rows * figure.get_figheight() / figure.get_figwidth()))
    axes.grid(alpha=0.3)
    return axes


def new_axes(
    study: Study, x_label: str, y_label: str, height: float | None = None
) -> tuple[Figure, Axes]:
    figure = new_figure(study.title, height)
    return figure, add_axes(figure, x_label, y_label)


def label_log_axis(axis: Axis) -> None:
    low, high = axis.get_view_interval()
    steps: tuple[float, ...] = (1,)
    has_room = isinstance(axis, YAxis) or letters_in(1) > 90
    if high < 5 * low and not has_room:
        steps = (1, 1.2, 1.5, 2, 3, 4, 6, 8)
    elif high < 5 * low:
        steps = (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 7, 8, 9)
    elif high < 100 * low:
        steps = (1, 2, 5)
    axis.set_major_locator(LogLocator(subs=steps, numticks=9 if has_room else 5))
    axis.set_major_formatter(
        FuncFormatter(lambda value, _: EngFormatter()(value) if value >= 1e4 else f"{value:g}")
    )
    axis.set_minor_formatter(NullFormatter())


def make_log_log(axes: Axes) -> None:
    axes.set(xscale="log", yscale="log")
    label_log_axis(axes.xaxis)
    label_log_axis(axes.yaxis)


def add_legend(axes: Axes) -> None:
    """The figure grows to hold the legend below it, in as many columns as fit."""
    figure = axes.figure
    assert isinstance(figure, Figure)
    handles, labels = axes.get_legend_handles_labels()
    labels = [wrapped(label, 0.85) for label in labels]
    for columns in range(min(len(labels), letters_in(1) // NARROWEST_LEGEND_COLUMN), 0, -1):
        legend = figure.legend(handles, labels, loc="lower center", ncols=columns)
        if columns == 1 or legend.get_window_extent().width <= figure.bbox.width:
            break
        legend.remove()
    extra = legend.get_window_extent().height / figure.dpi
    figure.set_figheight(figure.get_figheight() + extra)
    share = extra / figure.get_figheight()
    figure.set_layout_engine("constrained", rect=(0, share, 1, 1 - share))


def short(name: str, longest: int = LONGEST_LABEL) -> str:
    """Names often differ only at their ends, so the middle goes."""
    kept = (longest - 1) // 2
    return name if len(name) <= longest else f"{name[:kept]}\N{HORIZONTAL ELLIPSIS}{name[-kept:]}"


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
    size = {} if len(study.problems) <= MOST_NAMED else {"markersize": 2}
    return style_of(study, method) | {"linestyle": "", "mfc": "none", "mew": 0.7} | size


def add_error_bars(
    axes: Axes, bars: Sequence[tuple[float, float, float]], colour: str, across: bool = False
) -> None:
    """A bar is a position and two ends. One without a length is left out."""
    if bars := [(at, low, high) for at, low, high in bars if high > low]:
        at, low, high = zip(*bars, strict=True)
        draw = axes.hlines if across else axes.vlines
        draw(at, low, high, color=colour, linewidth=1, gid="error-bars", zorder=3)


def render(figure: Figure, file_format: str, dpi: int = 300) -> bytes:
    undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
    content = io.BytesIO()
    figure.savefig(content, format=file_format, dpi=dpi, metadata=undated.get(file_format))
    return content.getvalue()
