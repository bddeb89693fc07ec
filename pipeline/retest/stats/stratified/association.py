"""Tests of association within strata, one stratum at a time and over all of them."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtrc

from retest.stats.arrays import Flags, Floats
from retest.stats.frequencies import checked_counts, checked_scores
from retest.stats.goodness import LEAST_MEAN_COUNT, pearson, too_sparse
from retest.stats.results import Test
from retest.stats.simulation import conditional_p_value, tables_with_margins

MOST_CELLS_SIMULATED = 100_000


@dataclass(frozen=True, kw_only=True)
class StratifiedTest(Test):
    """`p_value` is from chi-square even if `sparse`. Where that is in doubt there may be a `p_simulated`."""

    p_simulated: float | None = None


UNTESTABLE = StratifiedTest(df=0)


def stratified_test(
    statistic: float, df: int, sparse: bool, p_simulated: float | None = None
) -> StratifiedTest:
    p_value = float(chdtrc(df, statistic)) if df else math.nan
    return StratifiedTest(statistic=statistic, df=df, p_value=p_value, sparse=sparse, p_simulated=p_simulated)


def checked_strata(tables: ArrayLike) -> Floats:
    """A single table is one stratum."""
    counts = checked_counts(tables, "tables")
    if counts.ndim not in (2, 3):
        raise ValueError(
            f"tables has shape {counts.shape}; it must be exposures × outcomes, or strata of such"
        )
    return counts if counts.ndim == 3 else counts[None]


def informative(tables: Floats) -> Flags:
    """The strata in which both the exposure and the outcome vary."""
    varied: Flags = (np.count_nonzero(tables.sum(2), axis=1) > 1) & (
        np.count_nonzero(tables.sum(1), axis=1) > 1
    )
    return varied


def expected_counts(tables: Floats) -> Floats:
    """Under independence within each stratum."""
    totals = np.maximum(tables.sum((1, 2), keepdims=True), 1)
    expected: Floats = tables.sum(2, keepdims=True) * tables.sum(1, keepdims=True) / totals
    return expected


def pearson_test(table: ArrayLike) -> StratifiedTest:
    """Pearson's test of one table, on the categories that occur in it, with no continuity correction."""
    counts = checked_strata(np.asarray(table)[None])
    if not informative(counts).all():
        return UNTESTABLE
    expected = expected_counts(counts)
    df = int((np.count_nonzero(counts.sum(2)) - 1) * (np.count_nonzero(counts.sum(1)) - 1))
    return stratified_test(float(pearson(counts, expected)), df, too_sparse(expected[expected > 0], df))


def cochran_mantel_haenszel(
    tables: ArrayLike, *, exposure_scores: ArrayLike | None = None, outcome_scores: ArrayLike | None = None
) -> StratifiedTest:
    """The generalized test of Landis, Heyman and Koch (1978), with no continuity correction.

    Without scores it tests general association, with one side's the mean scores, and with both the
    correlation. The df are the rank of the covariance. Where a cell fails the rule of Mantel and Fleiss
    (1980), the p-value is also simulated, from tables with each stratum's margins.
    """
    counts = checked_strata(tables)
    counts = counts[informative(counts)]
    if not len(counts):
        return UNTESTABLE
    rows, columns, n = counts.sum(2), counts.sum(1), counts.sum((1, 2))
    left = _coding(exposure_scores, rows.shape[1], "exposure_scores")
    right = _coding(outcome_scores, columns.shape[1], "outcome_scores")
    covariance = np.tensordot(_scatter(rows, left) / (n - 1)[:, None, None], _scatter(columns, right), (0, 0))
    variances, directions = np.linalg.eigh(covariance.swapaxes(1, 2).reshape(len(left) * len(right), -1))
    varying = variances > 1e-12 * variances[-1]
    whitening, expected = directions[:, varying] / np.sqrt(variances[varying]), expected_counts(counts).sum(0)

    def statistics(pooled: Floats) -> Floats:
        departures = (left @ (pooled - expected) @ right.T).reshape(len(pooled), -1)
        return np.asarray(((departures @ whitening) ** 2).sum(1))

    observed = float(statistics(counts.sum(0, keepdims=True))[0])
    df, sparse = int(varying.sum()), not _has_room(rows, columns, expected)

    def draw(random: np.random.Generator, draws: int) -> Floats:
        return statistics(tables_with_margins(np.tile(rows, (draws, 1, 1)), columns, random).sum(1))

    simulate = sparse and counts.size <= MOST_CELLS_SIMULATED
    return stratified_test(
        observed, df, sparse, conditional_p_value(observed, draw, counts.size) if simulate else None
    )


def _coding(scores: ArrayLike | None, size: int, name: str) -> Floats:
    """What is tested of a variable: its scores, or an indicator of each category but the first."""
    return np.eye(size)[1:] if scores is None else checked_scores(scores, size, name)[None]


def _scatter(margins: Floats, coding: Floats) -> Floats:
    """Each stratum's sums of squares and products of the coded variable, about its means."""
    centred = coding - (margins @ coding.T / margins.sum(1, keepdims=True))[:, :, None]
    return np.asarray((centred * margins[:, None, :]) @ centred.swapaxes(1, 2))


def _has_room(rows: Floats, columns: Floats, expected: Floats) -> bool:
    """Whether each cell's total over the strata can fall 5 below its expectation, and rise 5 above it."""
    least = np.maximum(rows[:, :, None] + (columns - columns.sum(1, keepdims=True))[:, None, :], 0).sum(0)
    most = np.minimum(rows[:, :, None], columns[:, None, :]).sum(0)
    return bool((np.minimum(expected - least, most - expected)[most > least] >= LEAST_MEAN_COUNT).all())
