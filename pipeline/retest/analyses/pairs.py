"""The square tables of a measure, for every item and pair of occasions."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from retest.data.panel import Measure
from retest.results.figures import HeatMap
from retest.results.tables import Row
from retest.stats.arrays import Integers
from retest.stats.crosstab import crosstab


@dataclass(frozen=True)
class Pair:
    """Two occasions of a categorical measure.

    `tables` is items × categories × categories, the first occasion down the rows, on the people who
    answered the item both times.
    """

    measure: Measure
    first: str
    second: str
    tables: Integers

    def keys(self, item: str | None) -> Row:
        return {"measure": self.measure.name, "item": item, "first": self.first, "second": self.second}

    def each_item(self) -> Iterator[tuple[Row, Integers]]:
        """Each item's keys and table."""
        return ((self.keys(item), table) for item, table in zip(self.measure.items, self.tables, strict=True))


def pairs(measure: Measure, counts: Integers) -> Iterator[Pair]:
    size = len(measure.categories)
    for (i, first), (j, second) in combinations(enumerate(measure.occasions), 2):
        answers = measure.values[:, :, i], measure.values[:, :, j]
        yield Pair(measure, first, second, crosstab(answers, (size, size), counts))


def heat_map(among: Iterable[Pair], row: Row) -> HeatMap:
    """The table that a row is about, without the categories that nobody used."""
    pair = next(pair for pair in among if (pair.first, pair.second) == (row["first"], row["second"]))
    table = pair.tables[pair.measure.items.index(row["item"])]
    used = np.flatnonzero((table + table.T).any(0))
    names = [pair.measure.categories[position] for position in used]
    return HeatMap(names, table[np.ix_(used, used)].tolist(), pair.first, pair.second)
