"""Table rows from arrays, and what sentences call those rows."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from retest.data.panel import Measure
from retest.results.formatting import count, counted, listing
from retest.results.tables import Row

# The columns of some rows, each an array or one value for all.
Cells = dict[str, Any]


NOBODY = "Nobody answered on all the occasions compared."


def as_rows(**columns: ArrayLike) -> list[Row]:
    """A row for each element of arrays that broadcast together, the last axis running fastest."""
    cells = (array.ravel().tolist() for array in np.broadcast_arrays(*columns.values()))
    return [dict(zip(columns, row, strict=True)) for row in zip(*cells, strict=True)]


def first_reason(*reasons: tuple[ArrayLike, str]) -> ArrayLike:
    """For each element, the text of the first condition that holds, or None."""
    conditions = [np.asarray(condition) for condition, _ in reasons]
    return np.select(conditions, [np.array(text, object) for _, text in reasons], np.array(None))


def join_notes(*notes: str | None) -> str | None:
    return " ".join(filter(None, notes)) or None


def item_phrase(measure: Measure, item: str | None) -> str:
    """An item's name inside a sentence, where a label needs quotes to stand out."""
    name = measure.item_name(item)
    return f"“{name}”" if item in measure.item_labels else name


def row_name(measure: Measure, row: Mapping[str, Any], *, quoted: bool = True) -> str:
    """'item 7'. With more than two occasions 'item 7 (T1 to T2)', or 'T1 to T2' for a single question."""
    name = item_phrase(measure, row["item"]) if quoted else measure.item_name(row["item"])
    if "first" not in row or len(measure.occasions) == 2:
        return name
    occasions = f"{row['first']} to {row['second']}"
    return f"{name} ({occasions})" if len(measure.items) > 1 else occasions


def items_named(measure: Measure, rows: Iterable[Row]) -> str:
    """'mood (item 2 and item 7)' or 'pain': where these rows are. Empty if there are none."""
    names = [item_phrase(measure, item) for item in dict.fromkeys(row["item"] for row in rows)]
    if len(measure.items) == 1 or not names:
        return measure.label if names else ""
    return f"{measure.label} ({'every item' if len(names) == len(measure.items) > 2 else listing(names)})"


def span(numbers: Iterable[int]) -> str:
    """'60 people', '58 to 60 people' or 'up to 2 people'."""
    least, *_, most = sorted([*numbers] * 2)
    return counted(most) if least == most else f"{count(least) if least else 'up'} to {counted(most)}"
