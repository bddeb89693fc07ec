"""Draws the figures that analyses describe."""

import io
import warnings
from collections.abc import Callable, Iterator
from typing import Any, Literal

import matplotlib
from matplotlib import font_manager
from matplotlib.axes import Axes

from retest.render.figures.bland_altman import draw_bland_altman
from retest.render.figures.canvas import STYLE, WIDTH
from retest.render.figures.categories import draw_heat_map, draw_margins
from retest.render.figures.graph import draw_graph
from retest.render.figures.intervals import draw_intervals, draw_trends
from retest.render.figures.lines import draw_lines
from retest.results.figures import BlandAltman, Graph, HeatMap, Intervals, Lines, Margins, Plot, Trends

_DRAWERS: dict[type, Callable[[Any, float], Axes]] = {
    Intervals: draw_intervals,
    HeatMap: draw_heat_map,
    Margins: draw_margins,
    BlandAltman: draw_bland_altman,
    Graph: draw_graph,
    Trends: draw_trends,
    Lines: draw_lines,
}
_FONT = "DejaVu Sans"
_BROWSER_FONTS = "'Segoe UI', 'Helvetica Neue', Arial, sans-serif"


def draw(plot: Plot, kind: Literal["svg", "png"], width: float = WIDTH) -> bytes:
    """In SVG text stays text, which the reader's browser sets in any script."""
    fonts = [_FONT, *_fonts_for(repr(plot))] if kind == "png" else [_FONT]
    image = io.BytesIO()
    with matplotlib.rc_context({**STYLE, "font.family": fonts}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure = _DRAWERS[type(plot)](plot, width).get_figure(root=True)
        assert figure is not None
        metadata = {"Date": None, "Creator": None, "Type": None, "Format": None} if kind == "svg" else None
        figure.savefig(image, format=kind, dpi=200, metadata=metadata)
    if kind == "svg":
        return image.getvalue().replace(f"'{_FONT}'".encode(), _BROWSER_FONTS.encode())
    return image.getvalue()


def _fonts_for(text: str) -> Iterator[str]:
    """Installed fonts that have the letters which the bundled font lacks, such as Hangul."""
    regular = [f for f in font_manager.fontManager.ttflist if (f.weight, f.style) == (400, "normal")]
    lacking = {ord(letter) for letter in text if not letter.isascii()}
    for font in sorted(regular, key=lambda font: (font.name != _FONT, "Sans" not in font.name, font.name)):
        if not lacking:
            return
        if font.name.startswith("Last Resort"):
            continue
        try:
            face = font_manager.get_font(font.fname)
        except (OSError, RuntimeError):  # matplotlib's list of fonts outlives their files.
            continue
        if covered := {letter for letter in lacking if face.get_char_index(letter)}:
            lacking -= covered
            yield font.name
