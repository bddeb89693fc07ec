"""Estimates with their intervals: down the page, or from run to run."""

import textwrap

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import offset_copy

from retest.render.figures import canvas
from retest.render.figures.forest import forest, numbers
from retest.render.text import shortened
from retest.results.figures import Intervals, Trends

_ROW_HEIGHT = 0.175
_MOST_PANELS = 12


def draw_intervals(plot: Intervals, width: float) -> Axes:
    placed = forest(plot, canvas.LABEL_WIDTH)
    labels = [point.label for point in placed.points]
    summaries = [row for row, point in enumerate(placed.points) if point.summary]
    height = max(0.3 * min(len(labels), 8), _ROW_HEIGHT * len(labels))
    top = 0.28 if plot.reference_label else 0.1
    axes = canvas.framed(width, height, left=canvas.inches(labels) + 0.15, top=top)
    axes.set_xticks(list(placed.ticks.values()), list(placed.ticks))
    axes.set(xlim=(0, 100), xlabel=shortened(plot.axis, 50))
    axes.grid(axis="x")
    axes.spines["left"].set_visible(False)
    estimates, lows, highs = numbers(placed.points)
    rows = np.arange(len(labels))
    axes.hlines(rows, lows, highs, color=canvas.BLUE, linewidth=1.3, zorder=1.5)
    axes.plot(estimates, rows, "o", color=canvas.BLUE, markersize=4.5)
    axes.plot(estimates[summaries], summaries, "D", color=canvas.INK, markersize=6.5, clip_on=False)
    for row in rows[np.isnan(estimates) & np.isnan(lows)]:
        axes.text(1, row, "no estimate", va="center", size=8, color=canvas.MUTED)
    if placed.reference is not None:
        axes.axvline(placed.reference, color=canvas.RED, linestyle=(0, (4, 3)), linewidth=1)
        above = offset_copy(axes.get_xaxis_transform(), axes.get_figure(root=True), y=4, units="points")
        side = "right" if placed.reference > 90 else "center"
        axes.text(placed.reference, 1, plot.reference_label, transform=above, ha=side, color=canvas.RED)
    canvas.label_rows(axes, labels, bold=summaries)
    return axes


def draw_trends(plot: Trends, width: float) -> Axes:
    series = list(plot.series.items())[:_MOST_PANELS]
    columns = min(2 if width >= canvas.WIDTH else 1, len(series))
    rows = -(-len(series) // columns)
    figure = Figure(figsize=(width, 1.4 * rows))
    for index, (name, points) in enumerate(series):
        row, column = divmod(index, columns)
        box = (
            column / columns + 0.55 / width,
            1 - (row + 0.8) / rows,
            1 / columns - 0.8 / width,
            0.52 / rows,
        )
        axes = figure.add_axes(box)
        estimates, lows, highs = numbers(points)
        runs = np.arange(len(points))
        axes.vlines(runs, lows, highs, color=canvas.BLUE, linewidth=1, alpha=0.5)
        axes.plot(runs, estimates, "o-", color=canvas.BLUE, markersize=3.5, linewidth=1)
        named = np.unique(np.linspace(0, len(points) - 1, 3 if len(points) % 2 else 2).astype(int))
        axes.set_xticks(named, canvas.short_labels((points[run].label for run in named), 14), size=9)
        axes.set_xlim(-0.25 * len(points), 1.25 * len(points) - 1)
        axes.yaxis.set_major_locator(MaxNLocator(3))
        axes.grid(axis="y")
        letters = int(12 * width / columns)
        title = textwrap.fill(shortened(name, 2 * letters - 10), letters)
        axes.set_title(title, loc="left", size=9, y=1)
    return axes
