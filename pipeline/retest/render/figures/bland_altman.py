"""Each person's difference against their mean, with the limits of agreement."""

import numpy as np
from matplotlib.axes import Axes

from retest.render.figures import canvas
from retest.render.text import shortened
from retest.results.figures import BlandAltman
from retest.results.formatting import number


def draw_bland_altman(plot: BlandAltman, width: float) -> Axes:
    last = plot.limits[-1]
    lines = {"Upper limit": last.upper, "Bias": plot.bias, "Lower limit": last.lower}
    if last.upper == last.lower:
        lines = {"Bias": plot.bias}
    labels = {f"{name}\n{number(value)}": value for name, value in lines.items()}
    axes = canvas.framed(width, 2.9, left=0.7, right=canvas.inches(lines) + 0.05)
    counts = np.asarray(plot.counts, float)
    areas = np.maximum(3, counts * min(18, 110 / counts.max()))
    crowded = len(counts) > 500
    axes.scatter(
        plot.means,
        plot.differences,
        areas,
        canvas.BLUE,
        alpha=0.6,
        linewidths=0,
        rasterized=crowded,
        zorder=3,
    )
    axes.axhline(0, color=canvas.RULE, linewidth=0.8)
    axes.axhline(plot.bias, color=canvas.INK, linewidth=1)
    left, right = axes.get_xlim()
    edges = [left, *(each.up_to for each in plot.limits if each.up_to is not None), right]
    for side in ([each.lower for each in plot.limits], [each.upper for each in plot.limits]):
        axes.stairs(side, edges, baseline=None, color=canvas.RED, linestyle="--", linewidth=1)
    axes.set_xlim(left, right)
    for label, value in labels.items():
        colour = canvas.INK if value == plot.bias else canvas.RED
        axes.text(1.015, value, label, transform=axes.get_yaxis_transform(), va="center", color=colour)
    axes.set(xlabel=shortened(plot.mean_axis, int(width * 11)), ylabel=shortened(plot.difference_axis, 42))
    return axes
