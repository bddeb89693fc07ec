"""A figure in parts that each fit a page."""

import math
from dataclasses import replace

from retest.results.figures import Figure, Intervals, Point
from retest.results.formatting import count

_POINTS_ON_A_PAGE = 36
_MOST_POINTS = 6 * _POINTS_ON_A_PAGE
_POINTS_AT_AN_END = 30


def in_parts(figure: Figure) -> list[Figure]:
    """A long plot of intervals in equal shares, all on one axis range."""
    plot = figure.plot
    if not isinstance(plot, Intervals) or len(plot.points) <= _POINTS_ON_A_PAGE:
        return [figure]
    points, description = plot.points, figure.description
    if len(points) > _MOST_POINTS:
        # Where rows go by size, the best are at one end and the worst at the other.
        middle = range(_POINTS_AT_AN_END, len(points) - _POINTS_AT_AN_END)
        points = [point for row, point in enumerate(points) if point.summary or row not in middle]
        description += (
            f" Of {count(len(plot.points))} rows, {count(len(plot.points) - len(points))} in the middle "
            "are left out. The workbook and results.json hold them all."
        )
    pages = math.ceil(len(points) / _POINTS_ON_A_PAGE)
    size, ends = math.ceil(len(points) / pages), _axis_ends(plot)
    return [
        Figure(
            f"{figure.title} (part {page + 1} of {pages})",
            description,
            replace(plot, points=[*ends[:1], *points[page * size : (page + 1) * size], *ends[1:]]),
        )
        for page in range(pages)
    ]


def _axis_ends(plot: Intervals) -> list[Point]:
    """Blank rows. An interval of no length draws nothing, but stretches the axis to reach it."""
    numbers = [
        number
        for point in plot.points
        for number in (point.estimate, point.low, point.high)
        if number is not None and math.isfinite(number) and (number > 0 or not plot.log)
    ]
    return [Point("", None, end, end) for end in (min(numbers), max(numbers))] if numbers else []
