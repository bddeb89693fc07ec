"""The one table of items: how often each is endorsed, how well it repeats, and how it moved."""

from collections.abc import Iterator, Sequence

import numpy as np

from retest.analyses.kappa.tables import COEFFICIENT
from retest.analyses.pairs import Pair
from retest.results.columns import CRITERION, ITEM, MEASURE, NOTE, VERDICT, N, limits
from retest.results.tables import Column, Kind, Row, Table
from retest.stats.arrays import divide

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


def item_rows(
    first_to_last: Pair, leading: Sequence[Row], observed: Sequence[Row], ac1: Sequence[Row]
) -> Iterator[Row]:
    measure, tables, moves = first_to_last.measure, first_to_last.tables, {}
    if measure.level in _LEVELS:
        start, end = (
            divide(tables.sum(axis) @ measure.category_points, tables.sum((1, 2))) for axis in (2, 1)
        )
        moves = dict(zip(_LEVELS[measure.level], np.array([start, end - start]), strict=True))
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
