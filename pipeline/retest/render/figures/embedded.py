"""A figure as a picture inside the page."""

import math
import re
from base64 import b64encode
from dataclasses import dataclass

from retest.render.figures import canvas, draw
from retest.results.figures import Figure, Intervals

_LEAST_TYPE_PX = 11


@dataclass(frozen=True)
class Picture:
    """Below its `legible_width`, in px, the smallest type in it could not be read."""

    address: str
    legible_width: int


def picture(figure: Figure) -> Picture:
    # The page sets a forest plot itself, so that picture is only to download.
    svg = draw(figure.plot, "svg", canvas.WIDTH if isinstance(figure.plot, Intervals) else canvas.NARROW)
    width = float(re.findall(rb'viewBox="0 0 ([\d.]+)', svg)[0])
    sizes = re.findall(rb'<text style="[^"]*?([\d.]+)px', svg)
    smallest = min(map(float, sizes), default=_LEAST_TYPE_PX)
    address = f"data:image/svg+xml;base64,{b64encode(svg).decode()}"
    return Picture(address, math.ceil(width * _LEAST_TYPE_PX / smallest))
