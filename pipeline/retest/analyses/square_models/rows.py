"""Fits the models to each table, and turns the fits into rows."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from retest.analyses.cell_tables import UNDETERMINED, cell_row, estimate_rows, ratio_rows
from retest.analyses.drift import NOBODY_CHANGED
from retest.analyses.fit_tables import NOT_CONVERGED, comparison_row, fit_row
from retest.analyses.pairs import Pair
from retest.analyses.rows import NOBODY, join_notes
from retest.analyses.square_models import tables
from retest.data.panel import Measure
from retest.results.tables import Row, Table
from retest.stats.arrays import Integers
from retest.stats.goodness import Goodness
from retest.stats.square.family import NOMINAL_MODELS, ORDINAL_MODELS, MarginTest, SquareFamily, square_family
from retest.stats.square.marginal import category_homogeneity, homogeneous_margins

MOST_CATEGORIES_IN_FULL = 10
MOST_TABLES_IN_FULL = 40
POOR_GENERAL = "The general model fits too poorly for this difference to test the margins."


# The table that a row belongs to, and the row without the keys of its pair.
Placed = tuple[Table, Row]


@dataclass(frozen=True)
class _Fitted:
    """A table cut down to the categories that somebody used, and its models."""

    counts: Integers
    names: list[str]
    family: SquareFamily


def _pair_rows(pair: Pair, chosen: Sequence[str]) -> Iterator[tuple[Table, list[Row]]]:
    # Items of a large battery often have the very same table.
    known: dict[bytes, list[Placed]] = {}
    for keys, counts in pair.each_item():
        if (content := counts.tobytes()) not in known:
            known[content] = list(_rows(pair.measure, counts, chosen))
        yield from ((table, [keys | row]) for table, row in known[content])


def _rows(measure: Measure, table: Integers, chosen: Sequence[str]) -> Iterator[Placed]:
    ordinal = measure.level == "ordinal"
    used = np.flatnonzero((table + table.T).any(0))
    if not len(used):
        for model in (*NOMINAL_MODELS, *(ORDINAL_MODELS if ordinal else ())):
            yield tables.FIT, {"model": model, "n": 0, "note": NOBODY}
        yield (
            tables.COMPARISONS,
            {"restricted": "symmetry", "general": "quasi_symmetry", "n": 0, "leads": True, "note": NOBODY},
        )
        return
    counts = table[np.ix_(used, used)]
    family = square_family(counts, scores=np.take(measure.scores, used) if ordinal else None)
    fitted = _Fitted(counts, [measure.categories[position] for position in used], family)
    for model, fit in family.fits.items():
        yield tables.FIT, {"model": model} | fit_row(fit.goodness)
    yield from ((tables.COMPARISONS, _test_row(test, family)) for test in family.tests)
    yield from _parameter_rows(fitted)
    yield from _odds_rows(fitted)
    yield from _cell_rows(
        fitted, len(measure.items) * math.comb(len(measure.occasions), 2) <= MOST_TABLES_IN_FULL
    )
    if len(measure.categories) > 2:
        for name, goodness in zip(fitted.names, category_homogeneity(counts), strict=True):
            yield tables.CATEGORIES, {"category": name} | _homogeneity_row(goodness)
    if chosen:
        positions = [
            position for position in dict.fromkeys(map(measure.position, chosen)) if position is not None
        ]
        goodness = homogeneous_margins(
            counts, categories=np.flatnonzero(np.isin(used, positions)).tolist()
        ).goodness
        names = ", ".join(measure.categories[position] for position in positions)
        yield tables.CATEGORY_SET, {"categories": names} | _homogeneity_row(goodness)


def _homogeneity_row(goodness: Goodness) -> Row:
    row = comparison_row(goodness.as_comparison())
    return row if goodness.df else row | {"note": "Nobody moved in or out."}


def _test_row(test: MarginTest, family: SquareFamily) -> Row:
    row = comparison_row(test.comparison)
    if not test.comparison.df:
        row["note"] = NOBODY_CHANGED
    elif not test.general_fits and "statistic" in row:
        row["note"] = join_notes(POOR_GENERAL, row.get("note"))
    return row | {"restricted": test.restricted, "general": test.general, "leads": test is family.leading}


def _parameter_rows(fitted: _Fitted) -> Iterator[Placed]:
    for model, fit in fitted.family.fits.items():
        for term, estimates in fit.parameters.items():
            levels: Sequence[str | None] = fitted.names if np.ndim(estimates.estimate) else [None]
            for level, row in zip(
                levels, estimate_rows(estimates, _why_undetermined(fitted, model, term)), strict=True
            ):
                yield tables.PARAMETERS, {"model": model, "term": term, "level": level} | row


def _why_undetermined(fitted: _Fitted, model: str, term: str) -> str:
    fit = fitted.family.fits[model]
    if math.isnan(fit.goodness.g2):
        return NOT_CONVERGED
    if term != "shift":
        confounded = len(fitted.names) < 3 and "agreement" in fit.parameters
        return "This needs three categories. See the odds of agreement." if confounded else UNDETERMINED
    if fitted.counts.trace() == fitted.counts.sum():
        return NOBODY_CHANGED
    if np.isnan(fit.parameters[term].estimate):
        return "Everyone who changed moved the same way, so the shift is infinite."
    return "Too few people crossed the thresholds of the scale for a standard error."


def _odds_rows(fitted: _Fitted) -> Iterator[Placed]:
    in_full = len(fitted.names) <= MOST_CATEGORIES_IN_FULL
    for model, fit in fitted.family.fits.items():
        if fit.agreement_odds is not None:
            for (category, other), row in zip(
                combinations(fitted.names, 2), ratio_rows(fit.agreement_odds), strict=True
            ):
                if in_full or row["note"] is None:
                    yield tables.AGREEMENT_ODDS, {"model": model, "category": category, "other": other} | row


def _cell_rows(fitted: _Fitted, every_model: bool) -> Iterator[Placed]:
    fits = {
        model: fit for model, fit in fitted.family.fits.items() if fit.goodness.df and fit.goodness.g2 >= 0
    }
    least = 0 if len(fitted.names) <= MOST_CATEGORIES_IN_FULL else 0.5
    for model in fits if every_model else sorted(fits, key=lambda model: fits[model].goodness.aic)[:1]:
        means, residuals = fits[model].fitted, fits[model].residuals
        for i, j in np.argwhere((fitted.counts > 0) | (means > least)).tolist():
            keys = {"model": model, "row": fitted.names[i], "column": fitted.names[j]}
            yield tables.CELLS, keys | cell_row(fitted.counts[i, j], means[i, j], residuals[i, j])
