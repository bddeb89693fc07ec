"""Rows of `marginal_homogeneity` from stacks of numbers, and its margins."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain

import numpy as np

from retest.analyses.pairs import Stack
from retest.analyses.privacy import FEWEST_DESCRIBED
from retest.analyses.rows import Cells, by_column, selected
from retest.data.panel import Measure
from retest.results.tables import Row
from retest.stats.arrays import Flags, Floats, Integers, divide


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
    return selected({**keys, **_margin_cells(measure, margins, weighted)}, used)


def _margin_cells(measure: Measure, margins: Integers, weighted: Floats) -> Cells:
    total = weighted.sum(-1, keepdims=True)
    cumulative = divide(weighted.cumsum(-1), total) if measure.level == "ordinal" else np.nan
    return {"count": margins, "share": divide(weighted, total), "cumulative": cumulative}


def by_item(keys: Cells, tests: Mapping[str, Cells], leading: str) -> Iterator[Row]:
    rows = (by_column(**keys, **cells, test=name, leads=name == leading) for name, cells in tests.items())
    return chain.from_iterable(zip(*rows, strict=True))


def by_category(stack: Stack, cells: Cells, shown: Flags) -> Iterable[Row]:
    return selected(stack.category_keys | cells, shown)
