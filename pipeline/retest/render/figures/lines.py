"""Lines over a count, such as the number of items."""

from itertools import cycle

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from retest.render.figures import canvas
from retest.render.text import shortened
from retest.results.figures import Lines


def draw_lines(plot: Lines, width: float) -> Axes:
    names = canvas.short_labels(plot.series, 20)
    columns = max(1, min(len(names), int((width - 0.7) / (canvas.inches(names) + 0.5))))
    legend_rows = -(-len(names) // columns) if len(names) > 1 else 0
    right = max(0.25, canvas.inches([plot.reference_label]))
    axes = canvas.framed(width, 2.4, left=0.7, top=0.15 + 0.21 * legend_rows, right=right)
    lines = [
        axes.plot(*zip(*points, strict=True), color=colour, marker=marker, markersize=3.5, linewidth=1.2)[0]
        for points, colour, marker in zip(plot.series.values(), cycle(canvas.SERIES), cycle("os^Dv"))
    ]
    if plot.ringed:
        axes.plot(*plot.ringed, "o", color=canvas.INK, markersize=10, fillstyle="none")
    if plot.reference is not None:
        axes.axhline(plot.reference, color=canvas.RED, linestyle=(0, (4, 3)), linewidth=1)
        beside = axes.get_yaxis_transform()
        axes.text(1.015, plot.reference, plot.reference_label, transform=beside, va="center", c=canvas.RED)
    axes.set_ylim(bottom=min(0, axes.dataLim.ymin))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    axes.grid(axis="y")
    axes.set(xlabel=shortened(plot.x_axis, int(width * 11)), ylabel=shortened(plot.y_axis, 36))
    if legend_rows:
        axes.legend(lines, names, loc="lower left", bbox_to_anchor=(0, 1), ncols=columns, borderpad=0)
    return axes
