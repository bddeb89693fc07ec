"""Where the rows of a forest plot lie. The page sets them as text that wraps, and matplotlib as a picture."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.ticker import LogLocator, MaxNLocator
from numpy.typing import NDArray

from retest.render.figures import canvas
from retest.results.figures import Figure, Intervals, Point

MOST_POINTS = 200
_MOST_TICKS = 6
_MARGIN = 0.05


@dataclass(frozen=True)
class Forest:
    """Places run from 0 at the left to 100 at the right. A point's are None where nothing is drawn."""

    points: list[Point]
    ticks: dict[str, float]
    reference: float | None


def forest(plot: Intervals, label_width: int) -> Forest:
    points = _kept(plot.points)
    values = numbers(points, positive=plot.log)
    references = [] if plot.reference is None else [plot.reference]
    scaled = np.log10 if plot.log else np.asarray
    known = scaled([*values[~np.isnan(values)], *references] or [1.0])
    margin = _MARGIN * (np.ptp(known) or 1)
    left, right = known.min() - margin, known.max() + margin

    def place(value: float) -> float | None:
        return None if math.isnan(value) else round(float(100 * (scaled(value) - left) / (right - left)), 1)

    placed = []
    labels = canvas.short_labels((point.label for point in points), label_width)
    for point, label, own in zip(points, labels, values.T, strict=True):
        estimate, low, high = map(place, own)
        if low is not None or high is not None:  # An interval with one limit runs to the edge.
            low, high = low or 0, high or 100
        placed.append(Point(label, estimate, low, high, point.summary))
    ticks = {_tick_label(tick, plot): place(tick) or 0 for tick in _ticks(left, right, log=plot.log)}
    return Forest(placed, ticks, place(references[0]) if references else None)


def caption(figure: Figure) -> str:
    """The description, and what a plot with too many rows leaves out."""
    points = figure.plot.points if isinstance(figure.plot, Intervals) else ()
    if not (left_out := len(points) - len(_kept(points))):
        return figure.description
    return (
        f"{figure.description} Of {len(points):,} rows, {left_out:,} in the middle are left out. "
        "The workbook and results.json hold them all."
    )


def numbers(points: Sequence[Point], *, positive: bool = False) -> NDArray[np.float64]:
    """Estimates, lower and upper limits, with NaN for what cannot be drawn."""
    values = np.array([(point.estimate, point.low, point.high) for point in points], float).reshape(-1, 3).T
    return np.where(np.isfinite(values) & ((values > 0) | (not positive)), values, np.nan)


def _kept(points: Sequence[Point]) -> list[Point]:
    """Both ends stay, since rows in order of size have the best at one and the worst at the other."""
    middle = range(MOST_POINTS // 2, len(points) - MOST_POINTS // 2)
    return [point for row, point in enumerate(points) if point.summary or row not in middle]


def _ticks(left: float, right: float, *, log: bool) -> list[float]:
    """As many as a phone has room for."""
    even = MaxNLocator(_MOST_TICKS, steps=[1, 2, 5, 10])
    wide = [LogLocator(subs=(1, 2, 5)), LogLocator(subs=(1, 3)), LogLocator(numticks=4)]
    locators = wide if log and right - left > 0.8 else [even]
    if log:
        left, right = 10.0 ** np.clip([left, right], -100, 100)
    if left == right:  # Wholly beyond the powers that a locator can step through.
        return []
    choices = [[tick for tick in each.tick_values(left, right) if left <= tick <= right] for each in locators]
    return next((ticks for ticks in choices if 1 < len(ticks) <= _MOST_TICKS), choices[-1])


def _tick_label(tick: float, plot: Intervals) -> str:
    value = tick if plot.log else round(float(tick), 12)
    return canvas.SHARE(value) if plot.percent else f"{value:zg}".replace("-", "−")
