"""Numbers from cells, with a decimal point or a decimal comma."""

import math
import re
from collections.abc import Container, Sequence

import numpy as np
from numpy.typing import NDArray

from retest.data.cells import Cell, cell_key, cell_text, folded
from retest.data.spec import DecimalMark

TWO_READINGS = "could have decimals or thousands. Under 'data', add 'decimal: comma' or 'decimal: point'."

_NUMBER = r"[+-]?(?:(?:\d+|[1-9]\d{0,2}(?:[ 'G]\d{3})+)(?:D\d*)?|D\d+)(?:[eE][+-]?\d+)?"
_WITH_POINT = re.compile(_NUMBER.replace("G", ",").replace("D", r"\."))
_WITH_COMMA = re.compile(_NUMBER.replace("G", ".").replace("D", ","))
_FROM_POINT = str.maketrans("", "", " ',")
_FROM_COMMA = str.maketrans(",", ".", " '.")
_MISSING_CODE = re.compile(r"-[1-9]|-?(?:9*[789]|66+|77+|88+)")


def plain_number(cell: Cell) -> float:
    """The number in a cell that has no comma or grouped digits; otherwise NaN."""
    try:
        number = float(cell)
    except ValueError:
        return math.nan
    return number if math.isfinite(number) and not (isinstance(cell, str) and "_" in cell) else math.nan


def is_number(cell: Cell) -> bool:
    return not all(map(math.isnan, _readings(cell)))


def marks_of(cells: Sequence[Cell], ignored: Container[str]) -> dict[DecimalMark | None, int]:
    """The first cell that proves each mark, as 13,4 does. Under None, the first such as 1,234."""
    texts = "".join(cell for cell in cells if isinstance(cell, str))
    has_comma = "," in texts
    found: dict[DecimalMark | None, int] = {}
    for position, cell in enumerate(cells if has_comma or "." in texts else ()):
        if isinstance(cell, str) and ("," in cell or "." in cell) and cell_key(cell) not in ignored:
            point, comma = (not math.isnan(number) for number in _readings(cell))
            if point or comma:
                found.setdefault(None if point and comma else "point" if point else "comma", position)
            if "point" in found and not has_comma:
                break
    return found


def read_numbers(
    cells: Sequence[Cell], mark: DecimalMark | None = None
) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """The number in each cell or NaN, and which cells could be read in two ways.

    A cell that contradicts the `mark` is no number. Without one, 1,234 follows what the other cells prove.
    """
    if mark != "comma":
        numbers = _plain_numbers(cells)
        others = (cells[position] for position in np.flatnonzero(np.isnan(numbers)).tolist())
        if not any(map(is_number, others)) and (mark or not _may_be_grouped(cells, numbers)):
            return numbers, np.zeros(len(cells), bool)
    readings = np.array([_readings(cell) for cell in cells], dtype=np.float64).reshape(-1, 2)
    point, comma = readings.T
    if mark:
        return (comma if mark == "comma" else point), np.zeros(len(cells), bool)
    mark = _proven_mark(readings)
    first, second = (comma, point) if mark == "comma" else (point, comma)
    return np.where(np.isnan(first), second, first), (np.abs(point - comma) > 0) & (mark is None)


def likely_missing_codes(numbers: NDArray[np.float64]) -> list[float]:
    """Values such as 9, 99 or -1 that stand apart from all the others, at either end."""
    values = np.unique(numbers[~np.isnan(numbers)])
    ends = {*values[:4].tolist(), *values[-4:].tolist()}
    suspects = sorted(value for value in ends if _MISSING_CODE.fullmatch(cell_text(value)))
    others = values[~np.isin(values, suspects)]
    if len(others) < 2:
        return []
    low, high = others[0], others[-1]
    gap = max(high - low - 1, 1)
    # Below 0, a change of −1 or −2 may be real, but not one that is many times the lowest of the others.
    floor = 0 if low > 0 else max(low - gap, min(4 * low, -6))
    return [value for value in suspects if value > high + gap or value < floor]


def _plain_numbers(cells: Sequence[Cell]) -> NDArray[np.float64]:
    """`plain_number` of each cell, with a step in Python only for those that are none."""
    found: list[float] = []
    rest = iter(cells)
    while len(found) < len(cells):
        try:
            found.extend(map(float, rest))
        except ValueError:
            found.append(math.nan)
    numbers = np.array(found)
    numbers[[p for p, cell in enumerate(cells) if isinstance(cell, str) and "_" in cell]] = math.nan
    numbers[np.isinf(numbers)] = math.nan
    return numbers


def _may_be_grouped(cells: Sequence[Cell], numbers: NDArray[np.float64]) -> bool:
    """Whether cells such as 1.234 stand only beside larger ones such as 987, as thousands would."""
    dotted = []
    for position, cell in enumerate(cells):
        if isinstance(cell, str) and "." in cell and not math.isnan(numbers[position]):
            if math.isnan(_readings(cell)[1]):
                return False
            dotted.append(position)
    return bool(dotted) and bool(np.nanmax(numbers) > max(numbers[dotted].max(), 99))


def _readings(cell: Cell) -> tuple[float, float]:
    """The number if the point is the decimal mark, and if the comma is."""
    if not isinstance(cell, str):
        return cell, cell
    text = folded(cell)
    return (
        plain_number(text.translate(_FROM_POINT)) if _WITH_POINT.fullmatch(text) else math.nan,
        plain_number(text.translate(_FROM_COMMA)) if _WITH_COMMA.fullmatch(text) else math.nan,
    )


def _proven_mark(readings: NDArray[np.float64]) -> DecimalMark | None:
    point, comma = ~np.isnan(readings.T)
    only_point, only_comma = (point & ~comma).any(), (comma & ~point).any()
    if only_point == only_comma:
        return None
    return "point" if only_point else "comma"
