"""The look that all figures share, and a figure whose margins are set from its labels."""

from collections.abc import Iterable, Sequence
from itertools import takewhile
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

from retest.render.text import display_width, shortened

# In inches. Across a phone of 390 px, the narrow one sets 9 point type at 11 px.
WIDTH, NARROW = 5.6, 4.3
LABEL_WIDTH = 32
INK, MUTED, RULE = "#1c2530", "#5b6673", "#dde2e7"
# Okabe and Ito's colours, ordered so that neighbours differ in lightness too and survive grey print.
BLUE, ORANGE, RED = "#0072b2", "#e69f00", "#b84a00"
SERIES = (BLUE, ORANGE, "#1c2530", "#56b4e9", "#009e73", "#f0e442", "#cc79a7")
SHARE = FuncFormatter(lambda share, _: f"{100 * share:z.4g}%".replace("-", "−"))

STYLE: dict[Any, Any] = {
    "font.size": 9,
    "text.color": INK,
    "text.parse_math": False,
    "text.usetex": False,
    "axes.edgecolor": MUTED,
    "axes.labelcolor": INK,
    "axes.linewidth": 0.6,
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "grid.color": RULE,
    "grid.linewidth": 0.6,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "retest",
}


def inches(labels: Iterable[str], size: float = 9) -> float:
    """Room for the widest label. It is estimated, because the reader's browser chooses the font."""
    return max(map(display_width, labels), default=0) * size * 0.58 / 72 + 0.12


def short_labels(labels: Iterable[str], width: int = LABEL_WIDTH) -> list[str]:
    """A question's stem that opens every long label goes first, so that what tells them apart stays."""
    whole = list(labels)
    long = {label for label in whole if display_width(label) > width}
    words = zip(*(label.split(" ")[:-1] for label in long), strict=False) if len(long) > 1 else ()
    stem = "".join(f"{same[0]} " for same in takewhile(lambda alike: len(set(alike)) == 1, words))
    return [
        shortened(f"…{label[len(stem) :]}" if stem and label in long else label, width) for label in whole
    ]


def framed(
    width: float, height: float, *, left: float, bottom: float = 0.5, top: float = 0.15, right: float = 0.25
) -> Axes:
    """Axes of this height, with margins in inches. A layout engine would double the time to draw."""
    whole = height + bottom + top
    figure = Figure(figsize=(width, whole))
    return figure.add_axes((left / width, bottom / whole, 1 - (left + right) / width, height / whole))


def label_rows(axes: Axes, labels: Sequence[str], *, size: float = 9, bold: Iterable[int] = ()) -> None:
    """Names the rows 0, 1, ... from the top. Plain text is several times faster than ticks."""
    axes.set(yticks=[], ylim=(len(labels) - 0.5, -0.5))
    beside, strong = axes.get_yaxis_transform(), set(bold)
    for row, label in enumerate(labels):
        if label:
            weight = "bold" if row in strong else "normal"
            axes.text(-0.015, row, label, transform=beside, ha="right", va="center", size=size, weight=weight)


def thinned(labels: Sequence[str], most: int) -> list[str]:
    """At most this many labels, evenly spaced, with blanks between."""
    step = -(-len(labels) // most)
    return [label if index % step == 0 else "" for index, label in enumerate(labels)]
