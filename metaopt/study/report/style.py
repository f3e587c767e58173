"""The look of every figure, and its way to bytes."""

import io
import math
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Literal, NamedTuple

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from metaopt.core.arrays import Floats

WIDTH = 7.2  # inches: the text of a journal page
COLOURS = (  # Okabe and Ito's, then Tol's: told apart with any colour vision
    "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9",
    "#332288", "#882255", "#999933", "#222222", "#A6611A", "#8C8C8C",
)  # fmt: skip
MARKERS = "osD^vPX<>*hp"
GREY = "#8C8C8C"
STYLE: Any = {
    "font.size": 8.5,
    "axes.titlesize": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.axisbelow": True,
    "grid.color": "#E6E6E6",
    "grid.linewidth": 0.6,
    "lines.linewidth": 1.3,
    "lines.markersize": 4,
    "legend.frameon": False,
    "text.parse_math": False,  # a label with dollar signs is text
    "svg.fonttype": "none",
    "svg.hashsalt": "metaopt",
    "pdf.fonttype": 42,  # publishers refuse Type 3
}
SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


class Rendered(NamedTuple):
    """A figure for a page, and for a paper."""

    svg: bytes
    pdf: bytes


@contextmanager
def house_style() -> Iterator[None]:
    """Make and render figures inside it; the user's own settings of matplotlib come back afterwards."""
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|constrained_layout not applied")
        yield


def render(figure: Figure) -> Rendered:
    """Without dates, so that the same data gives the same bytes."""
    svg = io.BytesIO()
    figure.savefig(svg, format="svg", metadata={"Date": None})
    figure.set_layout_engine("none")  # laying it out is half the work
    pdf = io.BytesIO()
    figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    return Rendered(svg.getvalue(), pdf.getvalue())


def render_job(shared: object, name: str, draw: Callable[[], Figure]) -> Rendered:
    """A job for a pool, which hands `name` back with the outcome."""
    with house_style():
        return render(draw())


def new_figure(height: float) -> Figure:
    """An empty figure as wide as a page's text."""
    return Figure((WIDTH, height), layout="constrained")


def look(index: int) -> dict[str, Any]:
    """An optimizer's colour and marker, the same in every figure."""
    count = len(COLOURS)
    return {"color": COLOURS[index % count], "marker": MARKERS[(index + index // count) % count]}


def short(label: str, most: int = 48) -> str:
    """On one line, and without its middle if it is long."""
    label = " ".join(label.split())
    return label if len(label) <= most else f"{label[: most // 2 - 1]}…{label[-most // 2 :]}"


def _power_of_ten(number: float, _: object) -> str:
    return f"10{str(round(math.log10(number))).translate(SUPERSCRIPTS)}" if number > 0 else "0"


def fit_linear(axis: Axis, shown: Floats) -> None:
    """Give a linear axis a few round ticks, with thousands marks if the numbers `shown` are large."""
    axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))
    if len(shown) and shown.max() >= 1000 and np.ptp(shown) > 100:
        axis.set_major_formatter("{x:,.0f}" if shown.max() < 1e7 else "{x:.3g}")


def fit_scale(axes: Axes, which: Literal["x", "y"], shown: Floats, least_ratio: float = 50) -> None:
    """Give an axis the scale that suits the numbers `shown`: logarithmic if they span decades, with room for 0."""
    axis: Axis = getattr(axes, f"{which}axis")
    shown = shown[np.isfinite(shown)]
    positive = shown[shown > 0]
    if not len(positive) or shown.min() < 0 or positive.max() < least_ratio * positive.min():
        fit_linear(axis, shown)
        return
    low = math.floor(math.log10(positive.min()))
    high = math.ceil(math.log10(positive.max()))
    if shown.min() > 0:
        axes.set(**{f"{which}scale": "log"})
        axis.set_major_locator(LogLocator(numticks=8))
    else:
        stride = math.ceil((high - low) / 6)  # decades between ticks
        getattr(axes, f"set_{which}scale")("symlog", linthresh=10.0**low, linscale=0.6 * stride)
        axis.set_ticks([0, *10.0 ** np.arange(low, high + 1, stride)])
        getattr(axes, f"set_{which}lim")(-(10.0**low) / 3, positive.max() * 1.5**stride)
    axis.set_major_formatter("{x:,g}" if low >= -3 and high <= 4 else _power_of_ten)
    axis.set_minor_locator(NullLocator())
