"""The one table of items: how often each is endorsed, how well it repeats, and how it moved."""

from collections.abc import Iterator, Sequence

import numpy as np

from retest.analyses.kappa.tables import COEFFICIENT
from retest.analyses.pairs import Pair
from retest.analyses.rows import Cells
from retest.data.panel import Measure, Sample
from retest.results.columns import CRITERION, ITEM, MEASURE, NOTE, VERDICT, N, limits
from retest.results.tables import Column, Kind, Row, Table
from retest.stats.arrays import Floats, Integers, divide
from retest.stats.crosstab import crosstab

# No column is named `estimate`, since these are followed from run to run in the tables that they come from.
ITEMS = Table(
    "items",
    "Item by item",
    (MEASURE, ITEM, COEFFICIENT),
    (
        N,
        Column("endorsed", "Endorsed", Kind.PERCENT),
        Column("mean", "Mean", Kind.NUMBER),
        Column("observed", "Same answer", Kind.PERCENT),
        Column("kappa", "Kappa", Kind.COEFFICIENT),
        *limits(Kind.COEFFICIENT, "kappa"),
        Column("ac1", "AC1", Kind.COEFFICIENT),
        Column("change", "Change, percentage points", Kind.POINTS),
        Column("mean_change", "Change in mean", Kind.NUMBER),
        Column("drifted", "Drifted", Kind.FLAG),
        CRITERION,
        VERDICT,
        NOTE,
    ),
    "A share endorsed or a mean is that of the first occasion. A change is from there to the last.",
)
_LEVELS = {"binary": ("endorsed", "change"), "ordinal": ("mean", "mean_change")}


UNORDERED = "A share endorsed or a mean is over all the $occasions."
FOR_RATERS = {"Same answer": "Same rating", "Drifted": "Rater bias"}


def levels(measure: Measure, pairs: Sequence[Pair], sample: Sample) -> Cells:
    """Each item's share or mean at first, and its change by the last occasion. Raters have only the mean."""
    if measure.level not in _LEVELS:
        return {}
    if measure.across == "occasion":
        tables = max(pairs, key=lambda pair: (-pair.positions[0], pair.positions[1])).weighted
        start, end = (_mean(measure, tables.sum(axis)) for axis in (2, 1))
        return dict(zip(_LEVELS[measure.level], (start, end - start), strict=True))
    size, counts = len(measure.categories), sample.counts if sample.weights is None else sample.weights
    margins = np.sum([crosstab([each], [size], counts) for each in np.moveaxis(measure.values, 2, 0)], axis=0)
    return {_LEVELS[measure.level][0]: _mean(measure, margins)}


def _mean(measure: Measure, margins: Integers) -> Floats:
    return divide(margins @ measure.category_points, margins.sum(1))


def item_rows(
    moves: Cells, leading: Sequence[Row], observed: Sequence[Row], ac1: Sequence[Row]
) -> Iterator[Row]:
    for at, row in enumerate(leading):
        yield {
            **row,
            **{name: values[at] for name, values in moves.items()},
            "kappa": row["estimate"],
            "kappa_low": row["ci_low"],
            "kappa_high": row["ci_high"],
            "observed": observed[at]["estimate"],
            "ac1": ac1[at]["estimate"],
        }
