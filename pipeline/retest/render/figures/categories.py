"""Answers by category: the agreement table and the margins."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, PowerNorm
from matplotlib.patches import Patch

from retest.render.figures import canvas
from retest.render.text import shortened
from retest.results.figures import HeatMap, Margins
from retest.results.formatting import count, percent
from retest.results.words import worded

_BLUES = LinearSegmentedColormap.from_list("blues", ["#ffffff", "#8fc1e3", "#08467a"])
_MOST_LABELS = 40


def draw_heat_map(plot: HeatMap, width: float) -> Axes:
    counts = np.asarray(plot.counts)
    size = len(counts)
    font = 9 if size <= 12 else 6.5
    labels = canvas.thinned(canvas.short_labels(plot.categories, 22), _MOST_LABELS)
    room = canvas.inches(labels, font)
    # It grows before its type shrinks, since a phone can scroll.
    cell = font / 72 * max(1.5, 0.65 * len(count(counts.max())))
    width = max(width, min(canvas.WIDTH, room + 0.55 + size * cell))
    side = min(width - room - 0.55, max(0.62, room / 2) * size)
    upright = room - 0.1 > side / min(size, _MOST_LABELS)
    spare = (width - side - room - 0.35) / 2
    below = (room if upright else 0.25) + 0.3
    axes = canvas.framed(width, side, left=room + 0.35 + spare, right=spare, bottom=below)
    shade = PowerNorm(0.6, 0, max(1, counts.max()))
    axes.imshow(counts, cmap=_BLUES, norm=shade, interpolation="none", aspect="auto")
    edges = np.arange(size + 1) - 0.5
    if size <= _MOST_LABELS:
        axes.hlines(edges, edges[0], edges[-1], color=canvas.RULE, linewidth=0.4)
        axes.vlines(edges, edges[0], edges[-1], color=canvas.RULE, linewidth=0.4)
        fitting = min(font, side / size * 72 / (0.65 * len(count(counts.max()))))
        for row, column in np.argwhere(counts if fitting >= 5 else []):
            ink = "white" if shade(counts[row, column]) > 0.68 else canvas.INK
            axes.text(
                column, row, count(counts[row, column]), ha="center", va="center", size=fitting, color=ink
            )
    steps = np.repeat(edges, 2)
    axes.plot(steps[1:], steps[:-1], steps[:-1], steps[1:], color=canvas.INK, linewidth=0.7, clip_on=False)
    canvas.label_rows(axes, labels, size=font)
    under = axes.get_xaxis_transform()
    for column, label in enumerate(labels):
        turn, anchor = (90, "right") if upright else (0, "center")
        place = {
            "rotation": turn,
            "rotation_mode": "anchor",
            "ha": anchor,
            "va": "center" if upright else "top",
        }
        axes.text(column, -0.06 / side, label, place, transform=under, size=font)
    axes.set(xticks=[], xlim=(edges[0], edges[-1]), frame_on=False)
    axes.set_xlabel(shortened(plot.column_axis, int(width * 10)), weight="bold")
    axes.set_ylabel(shortened(plot.row_axis, int(side * 12) + 6), weight="bold")
    axes.xaxis.set_label_coords(0.5, -(below - 0.22) / side)
    axes.yaxis.set_label_coords(-(room + 0.1) / side, 0.5)
    return axes


def draw_margins(plot: Margins, width: float) -> Axes:
    axes = _stacked(plot, width) if plot.cumulative else _side_by_side(plot, width)
    axes.xaxis.set_major_formatter(canvas.SHARE)
    return axes


def _side_by_side(plot: Margins, width: float) -> Axes:
    labels = canvas.thinned(canvas.short_labels(plot.categories, int(width * 6)), _MOST_LABELS)
    rows, bars = np.arange(len(labels)), len(plot.shares)
    height = min(7.5, len(labels) * bars * (0.19 if len(labels) < 10 else 0.1))
    names = [shortened(name, 16) for name in plot.shares]
    axes = canvas.framed(width, height, left=canvas.inches(labels) + 0.15, top=_key_height(names, width))
    thickness = 0.8 / bars
    keys = []
    for index, shares in enumerate(plot.shares.values()):
        colour = canvas.SERIES[index % len(canvas.SERIES)]
        # One outline for the series: a patch for each bar is slow with many categories.
        tops = rows - 0.4 + index * thickness
        edges = np.column_stack([tops, tops + thickness]).ravel()
        lengths = np.column_stack([np.nan_to_num(shares), np.zeros(len(rows))]).ravel()[:-1]
        axes.stairs(lengths, edges, orientation="horizontal", fill=True, color=colour, linewidth=0)
        keys.append(Patch(color=colour))
    _add_key(axes, keys, names, width)
    axes.grid(axis="x")
    axes.set_xlabel(worded("Share of $people"))
    canvas.label_rows(axes, labels)
    return axes


def _stacked(plot: Margins, width: float) -> Axes:
    labels, categories = canvas.short_labels(plot.shares, int(width * 6)), len(plot.categories)
    named = canvas.thinned(canvas.short_labels(plot.categories, 18), 12)
    top = _key_height(list(filter(None, named)), width)
    axes = canvas.framed(width, 0.5 * len(labels), left=canvas.inches(labels) + 0.15, top=top)
    shares = np.nan_to_num(np.array(list(plot.shares.values()), float))
    starts = shares.cumsum(axis=1) - shares
    keys = {}
    for index, depth in enumerate(np.linspace(0.15, 1, categories)):
        bars = axes.barh(
            range(len(labels)),
            shares[:, index],
            0.62,
            starts[:, index],
            color=_BLUES(depth),
            edgecolor="white",
        )
        if named[index]:
            keys[bars] = named[index]
        for row in np.flatnonzero(shares[:, index] * axes.get_position().width * width > 0.32).tolist():
            middle, ink = starts[row, index] + shares[row, index] / 2, "white" if depth > 0.68 else canvas.INK
            axes.text(middle, row, percent(shares[row, index]), ha="center", va="center", color=ink)
    _add_key(axes, list(keys), list(keys.values()), width)
    axes.set(xlim=(0, 1), xlabel="Cumulative share")
    axes.spines["left"].set_visible(False)
    canvas.label_rows(axes, labels)
    return axes


def _key_columns(names: Sequence[str], width: float) -> int:
    return max(1, int(width / (canvas.inches(names) + 0.5)))


def _key_height(names: Sequence[str], width: float) -> float:
    return 0.2 + 0.2 * -(-len(names) // _key_columns(names, width))


def _add_key(axes: Axes, keys: Sequence[Any], names: Sequence[str], width: float) -> None:
    """Across the whole figure, since long labels leave little room above the axes."""
    axes.figure.legend(keys, names, loc="upper center", ncols=_key_columns(names, width), handlelength=1.2)
