"""Figures, described as data. The renderer draws them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Point:
    """An estimate with its interval. `summary` marks one that pools the others."""

    label: str
    estimate: float | None
    low: float | None = None
    high: float | None = None
    summary: bool = False


@dataclass(frozen=True)
class Intervals:
    """A forest plot, top to bottom. Any number of points: past a page's worth, the labels thin out."""

    points: Sequence[Point]
    axis: str
    reference: float | None = None
    reference_label: str = ""
    log: bool = False
    percent: bool = False


@dataclass(frozen=True)
class HeatMap:
    """A square table of counts, with its diagonal marked."""

    categories: Sequence[str]
    counts: Sequence[Sequence[int]]
    row_axis: str
    column_axis: str


@dataclass(frozen=True)
class Margins:
    """The share of each category, a series per occasion. `cumulative` stacks them along the scale."""

    categories: Sequence[str]
    shares: Mapping[str, Sequence[float]]
    cumulative: bool = False


@dataclass(frozen=True)
class Limits:
    """Limits of agreement. They hold for means `up_to` this one, from where the limits before them end."""

    lower: float
    upper: float
    up_to: float | None = None


@dataclass(frozen=True)
class BlandAltman:
    """Distinct (mean, difference) points, each with the number of people on it."""

    means: Sequence[float]
    differences: Sequence[float]
    counts: Sequence[int]
    bias: float
    limits: Sequence[Limits]
    mean_axis: str
    difference_axis: str


@dataclass(frozen=True)
class Graph:
    nodes: Sequence[str]
    edges: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Trends:
    """A small panel per estimate, with a point per run. A point's label names its run."""

    series: Mapping[str, Sequence[Point]]


@dataclass(frozen=True)
class Lines:
    """Series of (x, y) points, with whole numbers for x. The y axis reaches 0.

    `reference` is a level line, and `ringed` a point to pick out, which the figure's description explains.
    """

    series: Mapping[str, Sequence[tuple[int, float]]]
    x_axis: str
    y_axis: str
    reference: float | None = None
    reference_label: str = ""
    ringed: tuple[int, float] | None = None


Plot = Intervals | HeatMap | Margins | BlandAltman | Graph | Trends | Lines


@dataclass(frozen=True)
class Figure:
    """`description` says what the figure shows. It is the caption and the alternative text."""

    title: str
    description: str
    plot: Plot
