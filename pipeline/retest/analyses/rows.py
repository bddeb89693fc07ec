"""Table rows from arrays, and what sentences call those rows."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from retest.data.panel import Measure
from retest.results.formatting import count, counted, listing
from retest.results.tables import ByColumn, Row
from retest.results.words import words
from retest.stats.arrays import Flags

# The columns of some rows, each an array or one value for all.
Cells = dict[str, Any]


FEW_PEOPLE = 30
# The share of the people from which a part of a study speaks for the whole.
MOST_OF = 0.8
_MOST_LABELS, _LONGEST_LABELS, MOST_NUMBERS = 4, 120, 30
NOBODY = "$Nobody answered on all the $occasions compared."


def by_column(**columns: ArrayLike) -> ByColumn:
    """A row for each element of arrays that broadcast together, the last axis running fastest."""
    cells = (array.ravel().tolist() for array in np.broadcast_arrays(*columns.values()))
    return ByColumn(dict(zip(columns, cells, strict=True)))


def as_rows(**columns: ArrayLike) -> list[Row]:
    return list(by_column(**columns))


def selected(cells: Cells, shown: Flags | bool) -> ByColumn:
    """The rows at the places that are `shown`."""
    kept, *arrays = np.broadcast_arrays(shown, *cells.values())
    return by_column(**{name: array[kept] for name, array in zip(cells, arrays, strict=True)})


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


def items_listed(measure: Measure, items: Sequence[str], limit: int | None = None) -> str:
    """A few short ones by their labels, and more by their numbers: 'items 2, 3, 7, 9 and 11'."""
    labelled = listing([item_phrase(measure, item) for item in items])
    if len(items) == 1 or (len(items) <= _MOST_LABELS and len(labelled) <= _LONGEST_LABELS):
        return labelled
    return f"items {listing(items, limit or len(items))}"


def row_name(measure: Measure, row: Mapping[str, Any], *, quoted: bool = True) -> str:
    """'item 7'. With more than two occasions 'item 7 (T1 to T2)', or 'T1 to T2' for a single question."""
    name = item_phrase(measure, row["item"]) if quoted else measure.item_name(row["item"])
    if "first" not in row or len(measure.occasions) == 2:
        return name
    occasions = f"{row['first']} {'and' if words().rated else 'to'} {row['second']}"
    return f"{name} ({occasions})" if len(measure.items) > 1 else occasions


def items_named(measure: Measure, rows: Iterable[Row]) -> str:
    """'mood (item 2 and item 7 at T2)' or 'pain': where these rows are. Empty if there are none."""
    times: dict[str | None, dict[str, None]] = {}
    for row in rows:
        times.setdefault(row["item"], {})[_when(measure, row)] = None
    whens = {item: _at(measure, list(own)) for item, own in times.items()}
    if len(measure.items) == 1 or not whens:
        return "".join(measure.label + when for when in whens.values())
    if len(shared := set(whens.values())) > 1:
        return (
            f"{measure.label} "
            f"({listing([item_phrase(measure, item) + when for item, when in whens.items()])})"
        )
    items = [item for item in measure.items if item and item in whens]
    names = (
        "every item" if len(items) == len(measure.items) > 2 else items_listed(measure, items, MOST_NUMBERS)
    )
    return f"{measure.label} ({names}{shared.pop()})"


def _when(measure: Measure, row: Row) -> str:
    """The row's occasion or pair of them, if the measure has another."""
    if "first" in row and len(measure.occasions) > 2:
        return ("between {first} and {second}" if words().rated else "from {first} to {second}").format(**row)
    return _at_one(row["occasion"]) if "occasion" in row and len(measure.occasions) > 1 else ""


def _at_one(occasion: str) -> str:
    return f"{'from' if words().rated else 'at'} {occasion}"


def _at(measure: Measure, whens: list[str]) -> str:
    if whens == list(map(_at_one, measure.occasions)):
        return f" {words().on} every {words().occasion}"
    return "" if "" in whens else f" {listing(whens, 3)}"


def well_founded(flagged: Iterable[Row], among: Iterable[Row], is_clear: Callable[[Row], bool]) -> list[Row]:
    """The flagged rows, without those of an occasion with few of the people, unless it is beyond doubt."""
    most = max(row["n"] for row in among)
    return [
        row for row in flagged if row["n"] >= MOST_OF * most or (row["n"] >= FEW_PEOPLE and is_clear(row))
    ]


def span(numbers: Iterable[int]) -> str:
    """'60 people', '58 to 60 people' or 'up to 2 people'."""
    least, *_, most = sorted([*numbers] * 2)
    return counted(most) if least == most else f"{count(least) if least else 'up'} to {counted(most)}"
