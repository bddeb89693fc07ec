"""Rows of `marginal_homogeneity` from stacks of numbers, and its margins."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain

import numpy as np

from retest.analyses.pairs import Pair
from retest.analyses.privacy import FEWEST_DESCRIBED
from retest.analyses.rows import Cells, by_column
from retest.data.panel import Measure
from retest.results.tables import Row
from retest.stats.arrays import Flags, Floats, Integers, divide


class Stack:
    """The square tables of every item in some pairs, one after another. `keys` name each table."""

    def __init__(self, pairs: Sequence[Pair]) -> None:
        self.measure = pairs[0].measure
        self.tables, self.weighted, self.categories = (
            np.concatenate([getattr(pair, name) for pair in pairs])
            for name in ("tables", "weighted", "categories")
        )
        keys = [pair.keys(item) for pair in pairs for item in self.measure.items]
        self.keys = {name: np.array([each[name] for each in keys], object) for name in keys[0]}
        self.used: Flags = self.tables.sum(1) + self.tables.sum(2) > 0
        self.below_top: Flags = self.used & (self.used.cumsum(1) < self.used.sum(1, keepdims=True))


def margin_rows(stack: Stack) -> Iterable[Row]:
    cells: Cells = {"n": stack.tables.sum((1, 2))[:, None]}
    for occasion, axis in (("first", 2), ("second", 1)):
        own = _margin_cells(stack.measure, stack.tables.sum(axis), stack.weighted.sum(axis))
        cells |= {f"{name}_{occasion}": cell for name, cell in own.items()}
    return by_category(stack, cells, stack.used)


def overall_margin_rows(
    measure: Measure, margins: Integers, weighted: Floats, people: Integers
) -> Iterable[Row]:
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


def by_item(keys: Cells, tests: Mapping[str, Cells], leading: str) -> Iterator[Row]:
    rows = (by_column(**keys, **cells, test=name, leads=name == leading) for name, cells in tests.items())
    return chain.from_iterable(zip(*rows, strict=True))


def by_category(stack: Stack, cells: Cells, shown: Flags) -> Iterable[Row]:
    keys = {name: key[:, None] for name, key in stack.keys.items()}
    return _selected({**keys, "category": stack.categories, **cells}, shown)


def _selected(cells: Cells, shown: Flags) -> Iterable[Row]:
    return by_column(**{name: np.broadcast_to(cell, shown.shape)[shown] for name, cell in cells.items()})
