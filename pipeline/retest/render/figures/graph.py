"""The association graph: variables on a ring, joined where they are associated."""

import numpy as np
from matplotlib.axes import Axes

from retest.render.figures import canvas
from retest.render.text import shortened
from retest.results.figures import Graph


def draw_graph(plot: Graph, width: float) -> Axes:
    axes = canvas.framed(
        width, 1.9 if len(plot.nodes) < 5 else 3, left=width / 4, right=width / 4, bottom=0.3, top=0.3
    )
    angles = np.pi / 2 + 2 * np.pi * np.arange(len(plot.nodes)) / len(plot.nodes)
    places = dict(zip(plot.nodes, np.column_stack([np.cos(angles), np.sin(angles)]), strict=True))
    for start, end in plot.edges:
        axes.plot(*np.column_stack([places[start], places[end]]), color=canvas.BLUE, linewidth=1.6)
    box = {"boxstyle": "round,pad=0.55", "facecolor": "#eaf3f9", "edgecolor": canvas.BLUE}
    for node, (x, y) in places.items():
        axes.text(x, y, shortened(node, 24), ha="center", va="center", bbox=box)
    lowest = min(np.sin(angles).min(), 0)
    axes.set(xlim=(-1.05, 1.05), ylim=(lowest - 0.05, 1.05))
    axes.set_axis_off()
    return axes
