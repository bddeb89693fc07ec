"""The tables of `latent_trait`, and their rows."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.special import ndtr

from retest.analyses import fit_tables
from retest.analyses.drift import LEADS
from retest.analyses.fit_tables import COMPARISON_COLUMNS, NOT_CONVERGED, comparison_row, fit_row
from retest.analyses.pairs import Pair
from retest.analyses.rows import NOBODY, as_rows, first_reason, join_notes
from retest.data.panel import Measure
from retest.results import columns
from retest.results.columns import CATEGORY, ITEM, MEASURE, NOTE, P_ADJUSTED, P_VALUE, PAIR, SE, N, estimate
from retest.results.formatting import count
from retest.results.tables import Column, Kind, Row, Table
from retest.stats.arrays import Integers
from retest.stats.goodness import Goodness, compare_fits
from retest.stats.homogeneity.changes import direction_changes, threshold_changes, too_few_changers
from retest.stats.homogeneity.mcnemar import mcnemar
from retest.stats.large_sample import wald_estimate
from retest.stats.latent.common_trait import MOST_PATTERNS, common_trait_test
from retest.stats.latent.polychoric import Polychoric, polychoric
from retest.stats.latent.tied import TiedThresholds, tied_thresholds
from retest.stats.results import Estimate

MODEL, RESTRICTED, GENERAL = fit_tables.model_columns(
    {"free": "Free thresholds", "shifted": "Shifted thresholds", "equal": "Equal thresholds"}
)

CORRELATION = Table(
    "correlation",
    "Correlation of the underlying trait",
    PAIR,
    (N, *estimate("Correlation", Kind.COEFFICIENT), SE, columns.METHOD.titled("Kind"), NOTE),
    "By full maximum likelihood, with the profile-likelihood interval.",
)
THRESHOLDS = Table(
    "thresholds",
    "Thresholds",
    (*PAIR, CATEGORY),
    (
        N,
        Column("threshold_first", "First", Kind.NUMBER),
        Column("se_first", "SE, first", Kind.NUMBER),
        Column("threshold_second", "Second", Kind.NUMBER),
        Column("se_second", "SE, second", Kind.NUMBER),
        *estimate("Difference"),
        SE,
        columns.STATISTIC.titled("z"),
        P_VALUE,
        P_ADJUSTED,
        NOTE,
    ),
    "The upper limit of each category on the trait, in SDs. A lower second threshold means higher answers.",
)
FIT = Table("fit", "Fit of the models", (*PAIR, MODEL), fit_tables.FIT_COLUMNS, fit_tables.FIT_CAPTION)
COMPARISONS = Table(
    "comparisons",
    "Comparisons of the models",
    (*PAIR, RESTRICTED, GENERAL),
    (*COMPARISON_COLUMNS, *estimate("Shift, SDs"), LEADS, NOTE),
    "A small p favours the general model. The shift is positive when the second $occasion is higher.",
)
OVERALL = Table(
    "overall",
    "Equal thresholds $on all $occasions",
    (MEASURE, ITEM),
    (*COMPARISON_COLUMNS, LEADS, NOTE),
    "Equal against free thresholds under a single trait, on the $people $who answered $on every $occasion.",
)


_NO_LIMIT = "The search for a limit of the interval did not converge."
_CONSTANT = "$Everyone gave the same answer $on one of the $occasions."
_AT_LIMIT = "Empty cells put the estimate at its limit, so it has no SE and the interval is one-sided."
_APART = "The $occasions share one category at most, so the size of the shift cannot be estimated."


def pair_rows(pair: Pair) -> Iterator[tuple[Table, Row]]:
    # On a 2 × 2 table every comparison asks what McNemar's exact test answers.
    exact = mcnemar(direction_changes(pair.tables)).p_value.tolist()
    correlations = polychoric(pair.tables)
    kind = "tetrachoric" if pair.measure.level == "binary" else "polychoric"
    fits = zip(pair.each_item(), tied_thresholds(pair.tables), exact, strict=True)
    for position, ((keys, table), tied, exact_p) in enumerate(fits):
        free = correlations.at(position)
        keys |= {"n": free.n}
        yield CORRELATION, keys | free.cells() | {"method": kind, "note": _correlation_note(free)}
        if not table.any():
            continue
        models = {"free": free.fit, "shifted": free.fit if tied.apart else tied.shifted, "equal": tied.equal}
        for name, fit in models.items():
            yield FIT, keys | {"model": name} | (fit_row(fit) if fit else {"note": NOT_CONVERGED})
        yield from ((COMPARISONS, keys | row) for row in _comparisons(table, models, tied, exact_p))
        yield from ((THRESHOLDS, keys | row) for row in _thresholds(table, free, pair.measure))


def overall_rows(measure: Measure, counts: Integers) -> Iterator[tuple[Table, Row]]:
    for position, item in enumerate(measure.items):
        test = common_trait_test(measure.values[:, position], counts=counts)
        row: Row = {"measure": measure.name, "item": item, "n": test.n}
        if not test.n:
            row["note"] = NOBODY
        elif test.patterns > MOST_PATTERNS:
            row["note"] = (
                f"There are more than {count(MOST_PATTERNS)} patterns of answers. Use fewer $occasions."
            )
        else:
            row |= comparison_row(test)
        yield OVERALL, row


def _correlation_note(free: Polychoric) -> str | None:
    if free.fit is None:
        return NOT_CONVERGED
    if math.isnan(free.estimate):
        return _CONSTANT if free.fit.n else NOBODY
    return _limit_note(free) or (_AT_LIMIT if abs(free.estimate) == 1 else None)


def _limit_note(value: Estimate) -> str | None:
    return _NO_LIMIT if math.isnan(value.ci_low + value.ci_high) else None


def _comparisons(
    table: Integers, models: dict[str, Goodness | None], tied: TiedThresholds, exact_p: float
) -> Iterator[Row]:
    cuts, changers = int((table.any(0) | table.any(1)).sum()) - 1, int(table.sum() - table.trace())
    for restricted, general, df in (
        ("equal", "free", cuts),
        ("equal", "shifted", min(cuts, 1)),
        ("shifted", "free", 0 if tied.apart else max(cuts - 1, 0)),
    ):
        row: Row = {"restricted": restricted, "general": general}
        narrow, wide = models[restricted], models[general]
        if narrow is None or wide is None:
            yield row | {"note": NOT_CONVERGED}
            continue
        comparison = compare_fits(narrow, wide, df=df, sparse=too_few_changers(changers, df))
        if comparison.sparse and (cuts == 1 or not changers):
            comparison = replace(comparison, p_value=exact_p, method="exact")
        row |= comparison_row(comparison)
        if general == "shifted" and df:
            row |= tied.shift.cells()
            row["note"] = join_notes(row["note"], _APART if tied.apart else _limit_note(tied.shift))
        yield row


def _thresholds(table: Integers, free: Polychoric, measure: Measure) -> list[Row]:
    first, second = free.thresholds.reshape(2, -1)
    first_variance, second_variance = free.covariance.diagonal().reshape(2, -1)
    variance = first_variance + second_variance - 2 * free.covariance.diagonal(len(first))
    few = too_few_changers(threshold_changes(table).changers, 1)
    difference, se = second - first, np.sqrt(np.where(few, np.nan, variance))
    note = first_reason(
        (np.full(len(first), free.fit is None), NOT_CONVERGED),
        (np.isnan(difference), "On one of the $occasions $everyone was on the same side of this threshold."),
        (few, "Too few $people crossed this threshold for a test or an interval."),
    )
    rows = as_rows(
        category=np.array(measure.categories, object),
        threshold_first=first,
        se_first=np.sqrt(first_variance),
        threshold_second=second,
        se_second=np.sqrt(second_variance),
        **wald_estimate(difference, se).cells(),
        statistic=difference / se,
        p_value=2 * ndtr(-np.abs(difference / se)),
        note=note,
    )
    return [rows[category] for category in np.flatnonzero(table.any(0) | table.any(1))[:-1]]
