"""The square tables of a measure, for every item and each pair of occasions or raters worth showing."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from math import comb
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from retest.data.panel import Measure, Sample
from retest.errors import NotApplicableError
from retest.results.figures import HeatMap
from retest.results.formatting import count
from retest.results.tables import Row
from retest.results.words import words
from retest.stats.arrays import Flags, Integers, divide
from retest.stats.crosstab import crosstab

WhichPairs = Literal["chosen", "all"]

MOST_FULLY_PAIRED = 6
_MOST_RATER_PAIRS = 10
_LEAST_SHARED = 20
# Only so many of the busiest raters are searched for pairs, which bounds the cost.
_MOST_SEARCHED = 200


@dataclass(frozen=True)
class Pair:
    """Two occasions of a categorical measure.

    `tables` is items × categories × categories, the first occasion down the rows, on the people who
    answered the item both times. `weighted` has their survey weights instead, scaled to the same total.
    """

    measure: Measure
    first: str
    second: str
    tables: Integers
    positions: tuple[int, int]
    weighted: NDArray[Any]

    def keys(self, item: str | None) -> Row:
        return {"measure": self.measure.name, "item": item, "first": self.first, "second": self.second}

    def each_item(self) -> Iterator[tuple[Row, Integers]]:
        """Each item's keys and table."""
        return ((self.keys(item), table) for item, table in zip(self.measure.items, self.tables, strict=True))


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


def _busiest_pairs(present: Flags, counts: Integers) -> list[tuple[int, int]]:
    loads = np.einsum("p,pr->r", counts, present)
    raters = np.sort(np.argsort(-loads, kind="stable")[:_MOST_SEARCHED])
    rated = present[:, raters].astype(np.float32)
    shared = np.triu(rated.T * counts.astype(np.float32) @ rated, 1).ravel()
    most = np.sort(np.argsort(-shared, kind="stable")[:_MOST_RATER_PAIRS])
    first, second = np.divmod(most[shared[most] >= _LEAST_SHARED], len(raters))
    return list(zip(raters[first].tolist(), raters[second].tolist(), strict=True))


def pairs_shown(measure: Measure, shown: int) -> str:
    """Which pairs a report has, with {} for the measure's name. Empty unless they were chosen among many."""
    size = len(measure.occasions)
    if size <= MOST_FULLY_PAIRED or measure.across == "repeat" or shown == comb(size, 2):
        return ""
    if not shown and measure.across == "rater":
        return f"For {{}}, no pair of raters is shown, since none shares {_LEAST_SHARED} {words().people}."
    rule = f"those that share most {words().people}"
    rule = rule if measure.across == "rater" else "each occasion with the next and with the first"
    return (
        f"For {{}}, only {count(shown)} of the {count(comb(size, 2))} pairs of {measure.across}s "
        f"{'is' if shown == 1 else 'are'} shown: {rule}."
    )


def pairs(measure: Measure, sample: Sample, which: WhichPairs | None = None) -> Iterator[Pair]:
    """An analysis that does not say `which` has only pairs to go on. It gets all pairs of occasions."""
    size, names, counts = len(measure.categories), measure.occasions, sample.counts
    chosen = chosen_pairs(measure, counts, which or ("all" if measure.across == "occasion" else "chosen"))
    if not chosen and not which:
        few = f"no two raters share {_LEAST_SHARED} {words().people}"
        reason = "the repeats are in no order" if measure.across == "repeat" else few
        raise NotApplicableError(
            f"This analysis compares pairs, but for {measure.label} {reason}. Use kappa."
        )
    for i, j in chosen:
        answers = measure.values[:, :, i], measure.values[:, :, j]
        tables = weighted = crosstab(answers, (size, size), counts)
        if sample.design:
            weighted = crosstab(answers, (size, size), sample.design.weights)
            weighted *= np.nan_to_num(divide(tables.sum((1, 2)), weighted.sum((1, 2))))[:, None, None]
        yield Pair(measure, names[i], names[j], tables, (i, j), weighted)


def well_shared(rows: Sequence[Row]) -> list[Row]:
    """Without the pairs that so few have, beside fuller ones, that they would be extreme by chance."""
    least = min(_LEAST_SHARED, max((row["n"] for row in rows), default=0) / 2)
    return [row for row in rows if row["n"] >= least]


def heat_map(among: Iterable[Pair], row: Row) -> HeatMap:
    """The table that a row is about, without the categories that nobody used."""
    pair = next(pair for pair in among if (pair.first, pair.second) == (row["first"], row["second"]))
    table = pair.tables[pair.measure.items.index(row["item"])]
    used = np.flatnonzero((table + table.T).any(0))
    names = [pair.measure.categories[position] for position in used]
    return HeatMap(names, table[np.ix_(used, used)].tolist(), pair.first, pair.second)
