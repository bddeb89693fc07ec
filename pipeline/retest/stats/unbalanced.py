"""Scores with gaps, or in no order, as the mean squares of a complete table with the same variances."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from retest.stats.anova import NOISE, Anova, MeanSquares, scored_rows
from retest.stats.arrays import Flags, Floats, divide
from retest.stats.components.fit import Components, fit_components
from retest.stats.components.separation import MOST_LEVELS
from retest.stats.results import Numbers
from retest.stats.survey.design import Design, Weighting, weights_of


@dataclass(frozen=True)
class Unbalanced(Anova):
    """`occasions` is the harmonic mean of the subjects' numbers of scores, and `deviations` keep the gaps.

    `fit` is the two-way one. Without it the columns are not told apart, and their variance is in the error.
    """

    left_out: MeanSquares = field(repr=False)
    fit: Components | None = None
    unordered: Anova | None = None

    @property
    def paired(self) -> bool:
        return False

    @property
    def two_way(self) -> bool:
        return self.fit is not None

    @property
    def one_way(self) -> Anova:
        return self.unordered or self

    @property
    def error_df(self) -> float:
        within = self.counts @ (np.isfinite(self.deviations).sum(axis=1) - 1)
        return float(max(within - (self.occasion_square[1] if self.fit else 0), 1))

    @property
    def within_df(self) -> float:
        return self.error_df

    @property
    def occasion_square(self) -> tuple[float, float]:
        squares, df = self.fit.mean_squares if self.fit else np.array([[0, 0], [1, 1]])
        return float(squares[1]), float(df[1])

    @cached_property
    def jackknifed(self) -> MeanSquares:
        return self.left_out

    def among(self, kept: Flags) -> Anova:
        # Subjects chosen by their level differ too little, which REML would take out of the error.
        return one_way_anova((self.deviations + self.means)[kept], counts=self.weighting_of(kept))


def one_way_anova(scores: ArrayLike, *, counts: ArrayLike | Design | None = None) -> Unbalanced:
    """By unweighted means, on the rows with two or more scores in any columns."""
    values, weighting, rows = scored_rows(scores, counts, 2)
    frequencies = weights_of(weighting)
    n, sizes, means = round(frequencies.sum()), np.isfinite(values).sum(axis=1), np.nanmean(values, axis=1)
    mean, k = float(divide(frequencies @ means, n)), float(divide(n, frequencies @ (1 / sizes)))
    squares = np.array([(means - mean) ** 2, np.nansum((values - means[:, None]) ** 2, axis=1)])
    squares[squares <= (10 * NOISE * np.nanmax(np.abs(values), initial=0)) ** 2] = 0
    (between, within), df = squares @ frequencies, frequencies @ (sizes - 1) * (n > 1)
    left = np.maximum(between - squares[0] * divide(n, n - 1), 0)
    subject = k * np.append(divide(between, n - 1), divide(left, n - 2))
    error = np.append(divide(within, df), divide(within - squares[1], df - sizes + 1))
    whole = n, k, subject[0], error[0], error[0], np.full(values.shape[1], mean), values - mean
    return Unbalanced(*whole, weighting, rows, MeanSquares(n, k, subject, error, error))


def reml_anova(
    scores: ArrayLike, *, counts: ArrayLike | Design | None = None, two_way: bool = True
) -> Unbalanced:
    """From the REML variances of the rows with two or more scores.

    It is one-way too if no column has two subjects, or if the columns are too many to fit.
    """
    plain = one_way_anova(scores, counts=counts)
    if not plain.subject + plain.error > 0:
        return plain
    values = np.asarray(scores, float)[plain.rows]
    unordered = _from_fit(plain, fit_components(values, {}, ["subject"], counts=plain.weighting))
    loads = plain.counts @ np.isfinite(values)
    if not two_way or loads.max() < 2 or np.count_nonzero(loads) > MOST_LEVELS:
        return unordered
    fit = fit_columns(values, plain.weighting)
    means = np.full(len(loads), fit.coefficients[0])
    means[loads > 0] += fit.top.effects[:-1]
    return replace(
        _from_fit(plain, fit), means=means, deviations=values - means, fit=fit, unordered=unordered
    )


def fit_columns(scores: Floats, counts: Weighting) -> Components:
    return fit_components(scores, {"column": range(scores.shape[1])}, ["subject", "column"], counts=counts)


def _from_fit(plain: Unbalanced, fit: Components) -> Unbalanced:
    def squares(subject: Numbers, *rest: Numbers) -> MeanSquares:
        *column, error = rest
        n, k = plain.n, plain.occasions
        return MeanSquares(n, k, k * subject + error, n * sum(column) + error, error)

    return replace(plain, **vars(squares(*fit.variances.values())), left_out=squares(*fit.jackknifed))
