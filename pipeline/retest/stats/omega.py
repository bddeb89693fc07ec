"""McDonald's omega, from one factor fitted by maximum likelihood."""

from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from retest.stats.arrays import Floats
from retest.stats.dimensions import Correlations
from retest.stats.jackknife import ratio_limits
from retest.stats.newton import ConvergenceError, Surface, climb
from retest.stats.results import Estimate

# An item with less of its variance than this to itself is on its way to none: a Heywood case.
_LEAST_UNIQUENESS = 1e-4
# One person moves log(1 − omega) this far only on a ridge of fits that are all equally good.
_LONGEST_MOVE = 10


@dataclass(frozen=True, kw_only=True)
class Omega(Estimate):
    """`loadings` are standardised. After a `failure`, they and the estimate are NaN."""

    loadings: Floats
    failure: Literal["improper", "unsettled"] | None = None


def mcdonald_omega(items: Correlations) -> Omega:
    """(Σλ)² / ((Σλ)² + Σψ), in the items' own units (McDonald 1999). It takes three or more items.

    The interval is that of alpha, on log(1 − omega). Each person's effect is taken to first order, which
    spares a fit without each of them.
    """
    k, n = len(items.sd), items.n
    start = np.clip(items.shared, -0.95, 0.95)
    absent = partial(Omega, n=n, estimate=np.nan, loadings=np.full(k, np.nan))
    try:
        for step in climb(
            partial(_likelihood, items.matrix), np.r_[start, np.log1p(-(start**2))], np.eye(2 * k)
        ):
            if (step.surface.point[k:] < np.log(_LEAST_UNIQUENESS)).any():
                return absent(failure="improper")
            if step.concave and step.gain < 1e-12:
                break
    except ConvergenceError:
        return absent(failure="unsettled")
    point = step.surface.point + step.move
    loadings, uniqueness = point[:k], np.exp(point[k:])
    common, unique = items.sd @ loadings, items.sd**2 * uniqueness
    total = common**2 + unique.sum()

    # The slope of log(total / unique), and through the information its answer to a change in the data.
    slope = np.r_[2 * common * items.sd / total, unique / total - unique / unique.sum()]
    move, precision = np.linalg.solve(step.surface.information, slope), _precision(loadings, uniqueness)
    form = precision @ (np.outer(move[:k], loadings) + np.diag(move[k:] * uniqueness / 2)) @ precision
    effects = np.einsum("ij,ij->i", items.scores @ form, items.scores)
    moves = np.r_[0, items.counts @ effects / n - effects] / (n - 1)
    if np.abs(moves).max() > _LONGEST_MOVE:
        return absent(failure="unsettled")
    ratios = total / unique.sum() * np.exp(moves)
    sums = (items.scores @ items.sd) ** 2
    kurtosis = n * (items.counts @ sums**2) / np.maximum(items.counts @ sums, 1e-100) ** 2
    low, high = 1 - 1 / ratio_limits(ratios, np.ones(len(ratios)), items.counts, k, kurtosis)
    return Omega(
        n=n,
        estimate=common**2 / total,
        ci_low=max(low, 0),
        ci_high=high,
        loadings=loadings * (-1 if common < 0 else 1),
    )


def _precision(loadings: Floats, uniqueness: Floats) -> Floats:
    """The inverse of λλᵀ + Ψ, by Sherman and Morrison's formula."""
    weights = loadings / uniqueness
    return np.asarray(np.diag(1 / uniqueness) - np.outer(weights, weights) / (1 + weights @ loadings))


def _likelihood(correlations: Floats, point: Floats) -> Surface:
    """For one person, −(log |Σ| + tr Σ⁻¹R) / 2 with Σ = λλᵀ + Ψ. The `point` is λ and then log ψ."""
    loadings, logs = np.split(point, 2)
    uniqueness = np.exp(logs)
    precision = _precision(loadings, uniqueness)
    misfit = precision @ correlations @ precision - precision
    observed = precision + 2 * misfit
    a, b = precision @ loadings, observed @ loadings
    own = (b @ loadings * precision + a @ loadings * observed + np.outer(a, b) + np.outer(b, a)) / 2 - misfit
    across = (precision * b + observed * a) * uniqueness / 2
    unique_slope = misfit.diagonal() * uniqueness / 2
    unique = precision * observed * np.outer(uniqueness, uniqueness) / 2 - np.diag(unique_slope)
    log_determinant = logs.sum() + np.log1p(loadings**2 @ (1 / uniqueness))
    return Surface(
        point,
        -(log_determinant + (precision * correlations).sum()) / 2,
        np.r_[misfit @ loadings, unique_slope],
        np.block([[own, across], [across.T, unique]]),
    )
