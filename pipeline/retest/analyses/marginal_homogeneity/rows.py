"""Rows of `marginal_homogeneity` from stacks of numbers, and its margins."""

from collections.abc import Iterator, Mapping
from itertools import chain

import numpy as np

from retest.analyses.pairs import Pair
from retest.analyses.privacy import FEWEST_DESCRIBED
from retest.analyses.rows import Cells, as_rows
from retest.data.panel import Measure
from retest.results.tables import Row
from retest.stats.arrays import Flags, Floats, Integers, divide


def margin_rows(pair: Pair) -> list[Row]:
    cells: Cells = {"n": pair.tables.sum((1, 2))[:, None]}
    for occasion, axis in (("first", 2), ("second", 1)):
        own = _margin_cells(pair.measure, pair.tables.sum(axis), pair.weighted.sum(axis))
        cells |= {f"{name}_{occasion}": cell for name, cell in own.items()}
    return by_category(pair, cells, used_in(pair))


def overall_margin_rows(measure: Measure, margins: Integers, weighted: Floats, people: Integers) -> list[Row]:
    """`margins` is items × occasions × categories, and each item has so many `people`."""
    n = margins.sum(-1, keepdims=True)
    keys = {
        "measure": measure.name,
        "item": np.array(measure.items, object)[:, None, None],
        "occasion": np.array(measure.occasions, object)[:, None],
        "category": np.array(measure.categories, object),
        "n": n,
    }
    used = margins.any(1, keepdims=True) & (n >= np.minimum(FEWEST_DESCRIBED, people)[:, None, None])
    return _selected({**keys, **_margin_cells(measure, margins, weighted)}, used)


def _margin_cells(measure: Measure, margins: Integers, weighted: Floats) -> Cells:
    total = weighted.sum(-1, keepdims=True)
    cumulative = divide(weighted.cumsum(-1), total) if measure.level == "ordinal" else np.nan
    return {"count": margins, "share": divide(weighted, total), "cumulative": cumulative}


def used_in(pair: Pair) -> Flags:
    used: Flags = pair.tables.sum(1) + pair.tables.sum(2) > 0
    return used


def item_keys(pair: Pair) -> Row:
    return pair.keys(None) | {"item": np.array(pair.measure.items, object)}


def by_item(keys: Cells, tests: Mapping[str, Cells], leading: str) -> Iterator[Row]:
    rows = (as_rows(**keys, **cells, test=name, leads=name == leading) for name, cells in tests.items())
    return chain.from_iterable(zip(*rows, strict=True))


def by_category(pair: Pair, cells: Cells, shown: Flags) -> list[Row]:
    keys = item_keys(pair)
    keys |= {"item": keys["item"][:, None], "category": np.array(pair.measure.categories, object)}
    return _selected({**keys, **cells}, shown)


def _selected(cells: Cells, shown: Flags) -> list[Row]:
    return as_rows(**{name: np.broadcast_to(cell, shown.shape)[shown] for name, cell in cells.items()})
