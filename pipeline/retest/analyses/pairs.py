"""The square tables of a measure, for every item and each pair of occasions or raters worth showing."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from math import comb
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from retest.data.panel import Measure, Sample
from retest.results.figures import HeatMap
from retest.results.formatting import count
from retest.results.tables import Row
from retest.results.words import Across, words
from retest.stats.arrays import Flags, Integers, divide
from retest.stats.crosstab import crosstab

WhichPairs = Literal["chosen", "all"]

MOST_FULLY_PAIRED = 6
_MOST_RATER_PAIRS = 10
LEAST_SHARED = 20
# Only so many of the busiest raters are searched for pairs, which bounds the cost.
_MOST_SEARCHED = 200
_MOST_UNTRIMMED = 30


@dataclass(frozen=True)
class Pair:
    """Two occasions of a categorical measure.

    `tables` is items × categories × categories, the first occasion down the rows, on the people who
    answered the item both times. `weighted` has their survey weights instead, scaled to the same total.
    `categories` names the rows of each item's table.
    """

    measure: Measure
    first: str
    second: str
    tables: Integers
    positions: tuple[int, int]
    weighted: NDArray[Any]
    categories: NDArray[np.object_]

    def keys(self, item: str | None) -> Row:
        return {"measure": self.measure.name, "item": item, "first": self.first, "second": self.second}

    def each_item(self) -> Iterator[tuple[Row, Integers]]:
        """Each item's keys and table."""
        return ((self.keys(item), table) for item, table in zip(self.measure.items, self.tables, strict=True))


class Stack:
    """The square tables of every item in some pairs, one after another. `keys` name each table."""

    def __init__(self, pairs: Sequence[Pair]) -> None:
        self.pairs, self.measure = pairs, pairs[0].measure
        self.tables, self.weighted, self.categories = (
            np.concatenate([getattr(pair, name) for pair in pairs])
            for name in ("tables", "weighted", "categories")
        )
        keys = [pair.keys(item) for pair in pairs for item in self.measure.items]
        self.keys = {name: np.array([each[name] for each in keys], object) for name in keys[0]}
        self.category_keys = {name: key[:, None] for name, key in self.keys.items()}
        self.category_keys["category"] = self.categories
        self.used: Flags = self.tables.sum(1) + self.tables.sum(2) > 0
        self.below_top: Flags = self.used & (self.used.cumsum(1) < self.used.sum(1, keepdims=True))


def chosen_pairs(measure: Measure, counts: Integers, which: WhichPairs = "chosen") -> list[tuple[int, int]]:
    """Positions on the third axis, in order. Repeats have no pairs, and nor may many raters who seldom meet.

    Of a few occasions or raters, all the pairs that anyone has. Of many occasions, each with the next and
    with the first. Of many raters, those who share most subjects.
    """
    size = len(measure.occasions)
    if measure.across == "repeat":
        return []
    if size == 2:
        return [(0, 1)]
    present = measure.present
    if size <= MOST_FULLY_PAIRED or which == "all":
        wanted = list(combinations(range(size), 2))
    elif measure.across == "rater":
        return _busiest_pairs(present, counts)
    else:
        wanted = sorted({(earlier, later) for later in range(1, size) for earlier in (0, later - 1)})
    # An empty pair is kept if it is all there is, so that its rows can give the reason.
    return [(i, j) for i, j in wanted if counts @ (present[:, i] & present[:, j])] or wanted[:1]


def most_pairs(size: int, across: Across, which: WhichPairs) -> int:
    """A bound on the `chosen_pairs` of so many occasions or raters, for when they may be too many to list."""
    if size <= MOST_FULLY_PAIRED or which == "all":
        return comb(size, 2)
    return _MOST_RATER_PAIRS if across == "rater" else 2 * size - 3


def _busiest_pairs(present: Flags, counts: Integers) -> list[tuple[int, int]]:
    loads = np.einsum("p,pr->r", counts, present)
    raters = np.sort(np.argsort(-loads, kind="stable")[:_MOST_SEARCHED])
    rated = present[:, raters].astype(np.float32)
    shared = np.triu(rated.T * counts.astype(np.float32) @ rated, 1).ravel()
    most = np.sort(np.argsort(-shared, kind="stable")[:_MOST_RATER_PAIRS])
    first, second = np.divmod(most[shared[most] >= LEAST_SHARED], len(raters))
    return list(zip(raters[first].tolist(), raters[second].tolist(), strict=True))


def pairs_shown(measure: Measure, shown: int) -> str:
    """Which pairs a report has, with {} for the measure's name. Empty unless they were chosen among many."""
    size = len(measure.occasions)
    if size <= MOST_FULLY_PAIRED or measure.across == "repeat" or shown == comb(size, 2):
        return ""
    if not shown and measure.across == "rater":
        return f"For {{}}, no pair of raters is shown, since none shares {LEAST_SHARED} {words().people}."
    rule = f"those that share most {words().people}"
    rule = rule if measure.across == "rater" else "each occasion with the next and with the first"
    return (
        f"For {{}}, only {count(shown)} of the {count(comb(size, 2))} pairs of {measure.across}s "
        f"{'is' if shown == 1 else 'are'} shown: {rule}."
    )


def own_categories(measure: Measure, sample: Sample) -> Integers | None:
    """Of many unordered categories, those in each item's table: all that it uses, filled up with others."""
    size = len(measure.categories)
    if measure.level != "nominal" or size <= _MOST_UNTRIMMED or sample.design:
        return None
    used = np.any([crosstab([each], [size]) for each in np.moveaxis(measure.values, 2, 0)], axis=0)
    width = max(used.sum(axis=1).max(), _MOST_UNTRIMMED)
    return np.sort(np.argsort(~used, axis=1, kind="stable")[:, :width], axis=1)


def pairs(
    measure: Measure, sample: Sample, positions: Sequence[tuple[int, int]], *, trim: bool
) -> Iterator[Pair]:
    values, occasions, items = measure.values, measure.occasions, len(measure.items)
    names = np.broadcast_to(np.array(measure.categories, object), (items, len(measure.categories)))
    if trim and (kept := own_categories(measure, sample)) is not None:
        places = np.full((items, len(measure.categories) + 1), -1, values.dtype)
        np.put_along_axis(places, kept, np.arange(kept.shape[1]), axis=1)
        values, names = places[np.arange(items)[:, None], values], np.take_along_axis(names, kept, axis=1)
    for i, j in positions:
        answers, shape = (values[:, :, i], values[:, :, j]), names.shape[1:] * 2
        tables = weighted = crosstab(answers, shape, sample.counts)
        if sample.design:
            weighted = crosstab(answers, shape, sample.design.weights)
            weighted *= np.nan_to_num(divide(tables.sum((1, 2)), weighted.sum((1, 2))))[:, None, None]
        yield Pair(measure, occasions[i], occasions[j], tables, (i, j), weighted, names)


def well_shared(rows: Sequence[Row]) -> list[Row]:
    """Without the pairs that so few have, beside fuller ones, that they would be extreme by chance."""
    least = min(LEAST_SHARED, max((row["n"] for row in rows), default=0) / 2)
    return [row for row in rows if row["n"] >= least]


def heat_map(among: Iterable[Pair], row: Row) -> HeatMap:
    """The table that a row is about, without the categories that nobody used."""
    pair = next(pair for pair in among if (pair.first, pair.second) == (row["first"], row["second"]))
    table = pair.tables[at := pair.measure.items.index(row["item"])]
    used = np.flatnonzero((table + table.T).any(0))
    names = pair.categories[at, used].tolist()
    return HeatMap(names, table[np.ix_(used, used)].tolist(), pair.first, pair.second)
