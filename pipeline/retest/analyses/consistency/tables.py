"""The stored tables of `consistency`, and their rows for one occasion."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from retest.analyses import verdicts
from retest.analyses.frame import Placed
from retest.analyses.rows import Cells, as_rows, first_reason
from retest.results.columns import DESIGN_EFFECT, ITEM, MEASURE, NOTE, OCCASION, N, estimate
from retest.results.formatting import counted
from retest.results.tables import Column, Kind, Table
from retest.stats.arrays import Integers
from retest.stats.cronbach import Consistency
from retest.stats.dimensions import Correlations, Dimensions, parallel_analysis
from retest.stats.omega import mcdonald_omega
from retest.stats.survey.design import Design

ALPHA = Table(
    "alpha",
    "Cronbach's alpha",
    (MEASURE, OCCASION),
    (
        N,
        Column("items", "Items", Kind.COUNT),
        *estimate("Alpha", Kind.COEFFICIENT),
        *DESIGN_EFFECT,
        *verdicts.COLUMNS,
        NOTE,
    ),
    "On the $people $who answered every item.",
)
ITEMS = Table(
    "items",
    "Each item and the rest",
    (MEASURE, OCCASION, ITEM),
    (
        N,
        Column("mean", "Mean", Kind.NUMBER),
        Column("sd", "SD", Kind.NUMBER),
        Column("item_total", "Corrected item-total r", Kind.COEFFICIENT),
        Column("alpha_if_dropped", "Alpha if dropped", Kind.COEFFICIENT),
        Column("reversed", "Was reversed", Kind.FLAG),
        Column("looks_reversed", "Looks reversed", Kind.FLAG),
        NOTE,
    ),
    "The correlation is with the sum of the other items. Means are of the answers as given.",
)
_DIMENSIONS = Column("dimensions", "Dimensions", Kind.COUNT)
BESIDE_ALPHA = Column("omega", "Omega", Kind.COEFFICIENT), _DIMENSIONS
OMEGA = Table(
    "omega",
    "McDonald's omega",
    (MEASURE, OCCASION),
    (N, *estimate("Omega", Kind.COEFFICIENT), _DIMENSIONS, NOTE),
    "From one factor. Dimensions are the eigenvalues that pass the level of chance.",
)
LOADINGS = Table(
    "loadings",
    "Loadings",
    (MEASURE, OCCASION, ITEM),
    (Column("estimate", "Loading", Kind.COEFFICIENT), Column("dimension", "Dimension", Kind.COUNT), NOTE),
    "Standardised, on one factor, after reversing. Where several dimensions show, items with the same number "
    "go together.",
)
EIGENVALUES = Table(
    "eigenvalues",
    "Eigenvalues",
    (MEASURE, OCCASION, Column("component", "Component")),
    (Column("estimate", "Eigenvalue", Kind.NUMBER), Column("chance", "Level of chance", Kind.NUMBER), NOTE),
    "Of the items' correlations. The level of chance is from a parallel analysis.",
)
_TOO_FEW = "Fewer than two $people answered every item."
_SAME = "$Everyone gave the same answer."
_FEWEST_FOR_A_FACTOR = 10
_FAILURES = {
    "improper": "The one-factor fit is improper: it leaves an item no variance of its own.",
    "unsettled": "The one-factor fit did not settle on a single solution.",
}


def alpha_rows(
    keys: Cells, items: Sequence[str | None], signs: Integers, found: Consistency
) -> Iterator[Placed]:
    cells = found.cells() | keys
    del cells["without_each"], cells["rows"]
    yield ALPHA, [cells | {"items": len(items), "note": _alpha_note(found)}]
    note = first_reason(
        (found.n < 2, _TOO_FEW),
        (found.sd == 0, _SAME),
        (np.isnan(found.item_total), "The sum of the other items is the same for $everyone."),
        (np.isnan(found.alpha_if_dropped), "The one item left would have no alpha."),
    )
    cells |= {"item": np.array(items, object), "mean": found.mean * signs}
    yield ITEMS, as_rows(**cells, reversed=signs < 0, note=note)


def structure_rows(keys: Cells, items: Sequence[str | None], answers: Correlations) -> Iterator[Placed]:
    """An item that does not vary has no correlations, and adds nothing to omega."""
    varying, needed = len(answers.sd), max(len(answers.sd) + 1, _FEWEST_FOR_A_FACTOR)
    if answers.n < needed or varying < 3:
        lack = (
            f"{counted(needed)} $who answered every item" if answers.n < needed else "three items that vary"
        )
        yield OMEGA, [keys | {"n": answers.n, "note": f"A factor takes at least {lack}."}]
        return
    omega = mcdonald_omega(answers)
    if isinstance(answers.weighting, Design):
        found = Dimensions(answers.components[0], np.full(varying, np.nan), None, np.zeros(varying, int))
    else:
        found = parallel_analysis(answers)
    note = omega.failure and _FAILURES[omega.failure]
    yield OMEGA, [keys | omega.cells() | {"dimensions": found.count, "note": note}]
    names, groups = np.array(items, object)[answers.varies], np.where(found.groups, found.groups, np.nan)
    yield (
        LOADINGS,
        as_rows(**keys, item=names, estimate=omega.loadings, dimension=groups, note=np.array(note)),
    )
    components = np.arange(varying) + 1
    yield EIGENVALUES, as_rows(**keys, component=components, estimate=found.eigenvalues, chance=found.chance)


def _alpha_note(found: Consistency) -> str | None:
    if found.n < 2:
        return _TOO_FEW
    if math.isnan(found.estimate):
        return "The sum of the items is the same for $everyone."
    if math.isnan(found.ci_low):
        return (
            "Too few $people differ in their total, or the items are exact copies, so there is no interval."
        )
    return "Alpha is negative: on average the items run against each other." if found.estimate < 0 else None
