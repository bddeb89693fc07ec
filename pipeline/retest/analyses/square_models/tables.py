"""The tables of `square_models`, and their rows from the fits to each square table."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from retest.analyses import fit_tables
from retest.analyses.drift import LEADS, unchanged
from retest.analyses.fit_tables import NOT_CONVERGED, UNDETERMINED, comparison_row, fit_row
from retest.analyses.pairs import Pair
from retest.analyses.rows import NOBODY, join_notes
from retest.data.panel import Measure
from retest.results.columns import CATEGORY, LEVEL, NOTE, PAIR, SE, TERM, estimate
from retest.results.tables import Column, Kind, Row, Table
from retest.stats.arrays import Integers
from retest.stats.goodness import Goodness
from retest.stats.square.family import NOMINAL_MODELS, ORDINAL_MODELS, MarginTest, SquareFamily, square_family
from retest.stats.square.marginal import category_homogeneity, homogeneous_margins

MODEL_NAMES = {
    "independence": "independence",
    "quasi_independence": "quasi-independence",
    "symmetry": "symmetry",
    "quasi_symmetry": "quasi-symmetry",
    "marginal_homogeneity": "marginal homogeneity",
    "ordinal_quasi_symmetry": "ordinal quasi-symmetry",
    "uniform_association": "uniform association",
    "agreement_and_association": "agreement plus association",
    "cumulative_logit": "cumulative logit",
    "saturated": "saturated",
}
MODEL, RESTRICTED, GENERAL = fit_tables.model_columns(MODEL_NAMES)

FIT = Table("fit", "Fit of each model", (*PAIR, MODEL), fit_tables.FIT_COLUMNS, fit_tables.FIT_CAPTION)
COMPARISONS = Table(
    "comparisons",
    "Tests of equal margins",
    (*PAIR, RESTRICTED, GENERAL),
    (*fit_tables.COMPARISON_COLUMNS, LEADS, NOTE),
    "A difference in G² tests the margins if its general model fits. The simplest such test leads. "
    "Holm's adjustment runs over a measure's leading tests, and for the others over tests of one kind.",
)
PARAMETERS = Table(
    "parameters",
    "Parameters",
    (*PAIR, MODEL, TERM, LEVEL),
    (*estimate(), SE, NOTE),
    "On the log scale. A positive shift means that the second answer is the higher.",
)
AGREEMENT_ODDS = Table(
    "agreement_odds",
    "Odds of agreement",
    (*PAIR, MODEL, CATEGORY, Column("other", "Other category")),
    (*estimate("Odds", Kind.RATIO), NOTE),
    "How many times likelier two $people in these categories are both to stay than to swap. With more than "
    "ten categories, only the odds that can be estimated are listed.",
)
CATEGORIES = Table(
    "categories",
    "Does each category keep its share?",
    (*PAIR, CATEGORY),
    (*fit_tables.COMPARISON_COLUMNS, NOTE),
    "G² of the model in which this category has the same share both times.",
)
CATEGORY_SET = Table(
    "category_set",
    "Do the chosen categories keep their shares?",
    PAIR,
    (Column("categories", "Categories"), *fit_tables.COMPARISON_COLUMNS, NOTE),
    "G² of the model in which each of these categories has the same share both times.",
)
CELLS = Table(
    "cells",
    "Fitted counts and residuals",
    (*PAIR, MODEL, Column("row", "First answer"), Column("column", "Second answer")),
    fit_tables.CELL_COLUMNS,
    "A residual beyond ±2 marks a cell that the model misses. Not listed: models without df, empty cells "
    "fitted at 0 (or under a half, with more than ten categories), and, for a measure with more than 40 "
    "tables, all but the model with the lowest AIC.",
    counts_answers=True,
)
STORED = (FIT, COMPARISONS, PARAMETERS, AGREEMENT_ODDS, CATEGORIES, CATEGORY_SET, CELLS)


MOST_CATEGORIES_IN_FULL = 10
MOST_TABLES_IN_FULL = 40
POOR_GENERAL = "The general model fits too poorly for this difference to test the margins."


# The table that a row belongs to, and the row without the keys of its pair.
_TableRow = tuple[Table, Row]


@dataclass(frozen=True)
class _Fitted:
    """A table cut down to the categories that somebody used, and its models."""

    counts: Integers
    names: list[str]
    family: SquareFamily


def pair_rows(pair: Pair, chosen: Sequence[str]) -> Iterator[tuple[Table, list[Row]]]:
    # Items of a large battery often have the very same table.
    known: dict[bytes, list[_TableRow]] = {}
    for keys, counts in pair.each_item():
        if (content := counts.tobytes()) not in known:
            known[content] = list(_rows(pair.measure, counts, chosen))
        yield from ((table, [keys | row]) for table, row in known[content])


def _rows(measure: Measure, table: Integers, chosen: Sequence[str]) -> Iterator[_TableRow]:
    ordinal = measure.level == "ordinal"
    used = np.flatnonzero((table + table.T).any(0))
    if not len(used):
        for model in (*NOMINAL_MODELS, *(ORDINAL_MODELS if ordinal else ())):
            yield FIT, {"model": model, "n": 0, "note": NOBODY}
        test = {"restricted": "symmetry", "general": "quasi_symmetry", "leads": True}
        yield COMPARISONS, test | {"n": 0, "note": NOBODY}
        return
    counts = table[np.ix_(used, used)]
    family = square_family(counts, scores=np.take(measure.scores, used) if ordinal else None)
    fitted = _Fitted(counts, [measure.categories[position] for position in used], family)
    for model, fit in family.fits.items():
        yield FIT, {"model": model} | fit_row(fit.goodness)
    yield from ((COMPARISONS, _test_row(test, family)) for test in family.tests)
    yield from _parameter_rows(fitted)
    yield from _odds_rows(fitted)
    yield from _cell_rows(
        fitted, len(measure.items) * math.comb(len(measure.occasions), 2) <= MOST_TABLES_IN_FULL
    )
    if len(measure.categories) > 2:
        for name, goodness in zip(fitted.names, category_homogeneity(counts), strict=True):
            yield CATEGORIES, {"category": name} | _homogeneity_row(goodness)
    if chosen:
        positions = [at for at in dict.fromkeys(map(measure.position, chosen)) if at is not None]
        among_used = np.flatnonzero(np.isin(used, positions)).tolist()
        goodness = homogeneous_margins(counts, categories=among_used).goodness
        names = ", ".join(measure.categories[position] for position in positions)
        yield CATEGORY_SET, {"categories": names} | _homogeneity_row(goodness)


def _homogeneity_row(goodness: Goodness) -> Row:
    row = comparison_row(goodness.as_comparison())
    return row if goodness.df else row | {"note": "$Nobody moved in or out."}


def _test_row(test: MarginTest, family: SquareFamily) -> Row:
    row = comparison_row(test.comparison)
    if not test.comparison.df:
        row["note"] = unchanged()
    elif not test.general_fits and "statistic" in row:
        row["note"] = join_notes(POOR_GENERAL, row.get("note"))
    return row | {"restricted": test.restricted, "general": test.general, "leads": test is family.leading}


def _parameter_rows(fitted: _Fitted) -> Iterator[_TableRow]:
    for model, fit in fitted.family.fits.items():
        for term, estimates in fit.parameters.items():
            levels: Sequence[str | None] = fitted.names if np.ndim(estimates.estimate) else [None]
            for level, row in zip(
                levels,
                fit_tables.estimate_rows(estimates, _why_undetermined(fitted, model, term)),
                strict=True,
            ):
                yield PARAMETERS, {"model": model, "term": term, "level": level} | row


def _why_undetermined(fitted: _Fitted, model: str, term: str) -> str:
    fit = fitted.family.fits[model]
    if math.isnan(fit.goodness.g2):
        return NOT_CONVERGED
    if term != "shift":
        confounded = len(fitted.names) < 3 and "agreement" in fit.parameters
        return "This needs three categories. See the odds of agreement." if confounded else UNDETERMINED
    if fitted.counts.trace() == fitted.counts.sum():
        return unchanged()
    if np.isnan(fit.parameters[term].estimate):
        return "$Everyone $who changed moved the same way, so the shift is infinite."
    return "Too few $people crossed the thresholds of the scale for a standard error."


def _odds_rows(fitted: _Fitted) -> Iterator[_TableRow]:
    in_full = len(fitted.names) <= MOST_CATEGORIES_IN_FULL
    for model, fit in fitted.family.fits.items():
        if fit.agreement_odds is not None:
            for (category, other), row in zip(
                combinations(fitted.names, 2), fit_tables.ratio_rows(fit.agreement_odds), strict=True
            ):
                if in_full or row["note"] is None:
                    yield AGREEMENT_ODDS, {"model": model, "category": category, "other": other} | row


def _cell_rows(fitted: _Fitted, every_model: bool) -> Iterator[_TableRow]:
    fits = {
        model: fit for model, fit in fitted.family.fits.items() if fit.goodness.df and fit.goodness.g2 >= 0
    }
    least = 0 if len(fitted.names) <= MOST_CATEGORIES_IN_FULL else 0.5
    for model in fits if every_model else sorted(fits, key=lambda model: fits[model].goodness.aic)[:1]:
        means, residuals = fits[model].fitted, fits[model].residuals
        for i, j in np.argwhere((fitted.counts > 0) | (means > least)).tolist():
            keys = {"model": model, "row": fitted.names[i], "column": fitted.names[j]}
            yield CELLS, keys | fit_tables.cell_row(fitted.counts[i, j], means[i, j], residuals[i, j])
