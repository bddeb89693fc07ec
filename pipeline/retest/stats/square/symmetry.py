"""Symmetry and quasi-symmetry, in logit form.

These models reproduce the diagonal and each sum n_ij + n_ji. What is left to fit is the direction of each
change: log(m_ij / m_ji) is 0, β (u_j − u_i), or a_j − a_i as in the Bradley-Terry model.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import bdtr, expit

from retest.stats.arrays import Flags, Floats, Integers
from retest.stats.frequencies import checked_scores
from retest.stats.goodness import deviance, goodness_of_fit, simulated_if_sparse
from retest.stats.large_sample import wald_estimate
from retest.stats.model_matrix import cross_product, independent_columns
from retest.stats.newton import Surface, maximise
from retest.stats.poisson import standardize
from retest.stats.results import Estimate
from retest.stats.square.fit import UNDETERMINED, SquareFit, changes, checked_square


def symmetry(table: ArrayLike) -> SquareFit:
    """m_ij = m_ji, with a df for each two categories that somebody moved between.

    On a sparse table the p-value comes from reversing each change with probability ½.
    """
    counts = checked_square(table)
    fitted, moved = (counts + counts.T) / 2, changes(counts + counts.T) > 0
    forth, back = counts[np.triu(moved)].astype(int), counts.T[np.triu(moved)].astype(int)
    totals = forth + back

    def draw(random: np.random.Generator, draws: int) -> Floats:
        drawn = random.binomial(totals, 0.5, (draws, len(totals)))
        return deviance([drawn, totals - drawn], totals / 2, (0, 2))

    goodness = goodness_of_fit(counts, fitted, df=len(totals), tested=moved)
    if goodness.sparse and len(totals) == 1:
        tail = float(bdtr(min(forth[0], back[0]), totals[0], 0.5))
        goodness = replace(goodness, p_value=min(1.0, 2 * tail), method="exact")
    else:
        goodness = simulated_if_sparse(goodness, draw, len(totals))
    return SquareFit(goodness, fitted, standardize(counts, fitted, moved / 2))


def quasi_symmetry(table: ArrayLike) -> SquareFit:
    """Symmetric association with free margins.

    Where people moved from i to j and no chain of changes leads back, m_ji is 0.
    """
    counts = checked_square(table)
    size, both = len(counts), counts + counts.T
    i, j = np.nonzero(np.triu(both, 1) * _mutually_reachable(counts))
    design = np.eye(size)[j] - np.eye(size)[i]
    fit, _, logit_variance = _fit_directions(counts, i, j, design[:, independent_columns(design)])
    return replace(fit, agreement_odds=_agreement_odds(fit.fitted, logit_variance))


def ordinal_quasi_symmetry(table: ArrayLike, *, scores: ArrayLike | None = None) -> SquareFit:
    """log(m_ij / m_ji) = β (u_j − u_i). The `shift` β is positive when the second answer is the higher."""
    counts = checked_square(table)
    u = checked_scores(scores, len(counts))
    rise = u[None, :] - u[:, None]
    both_ways = counts[rise > 0].any() and counts[rise < 0].any()
    i, j = np.nonzero(np.triu(counts + counts.T, 1) * (both_ways | (rise == 0)))
    fit, shift, _ = _fit_directions(counts, i, j, rise[i, j, None] if both_ways else np.zeros((len(i), 0)))
    return replace(fit, parameters={"shift": shift.at(0) if both_ways else UNDETERMINED})


def _mutually_reachable(counts: Floats) -> Flags:
    reached: Flags = np.linalg.matrix_power((counts > 0) | np.eye(len(counts), dtype=bool), len(counts))
    return reached & reached.T


def _fit_directions(
    counts: Floats, i: Integers, j: Integers, design: Floats
) -> tuple[SquareFit, Estimate, Floats]:
    """Logistic regression of n_ij against n_ji in the pairs (i, j). Other cells are fitted as observed.

    Also gives the coefficients, and the variance of log(m_ij / m_ji) in every cell.
    """
    observed = np.array([counts[i, j], counts[j, i]])
    totals = observed.sum(0)

    def expected(coefficients: Floats) -> Floats:
        return np.asarray(totals * expit(np.outer([1, -1], design @ coefficients)))

    def likelihood(coefficients: Floats) -> Surface:
        forth, back = means = expected(coefficients)
        score, information = design.T @ (observed[0] - forth), cross_product(design, forth * back / totals)
        return Surface(coefficients, -float(deviance(observed, means)) / 2, score, information)

    coefficients = maximise(likelihood, np.zeros(design.shape[1])).point
    covariance = np.linalg.inv(likelihood(coefficients).information)
    fitted, free_share, variance = counts.copy(), np.zeros(counts.shape), np.zeros(counts.shape)
    df = len(totals) - design.shape[1]
    if df:
        fitted[i, j], fitted[j, i] = expected(coefficients)
    variance[i, j] = variance[j, i] = ((design @ covariance) * design).sum(1)
    unexplained = 1 - variance[i, j] * fitted[i, j] * fitted[j, i] / totals
    free_share[i, j], free_share[j, i] = unexplained * np.array([fitted[j, i], fitted[i, j]]) / totals
    residuals = standardize(counts, fitted, free_share)
    fit = SquareFit(goodness_of_fit(counts, fitted, df=df, tested=~np.isnan(residuals)), fitted, residuals)
    return fit, wald_estimate(coefficients, np.sqrt(covariance.diagonal())), variance


def _agreement_odds(fitted: Floats, logit_variance: Floats) -> Estimate:
    """The diagonal, the sum of a pair and its logit are independent, so their variances add."""
    fitted = np.where(fitted > 0, fitted, np.nan)
    a, b = np.triu_indices(len(fitted), 1)
    same_a, same_b, forth, back = fitted[a, a], fitted[b, b], fitted[a, b], fitted[b, a]
    tilt = (forth - back) / (forth + back)
    variance = 1 / same_a + 1 / same_b + 4 / (forth + back) + tilt**2 * logit_variance[a, b]
    return wald_estimate(np.log(same_a * same_b / (forth * back)), np.sqrt(variance))
