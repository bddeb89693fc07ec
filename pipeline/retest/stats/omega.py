"""McDonald's omega, from one factor fitted by maximum likelihood."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from retest.stats.arrays import Floats
from retest.stats.dimensions import Correlations
from retest.stats.jackknife import ratio_limits
from retest.stats.newton import ConvergenceError, Step, Surface, climb
from retest.stats.results import Estimate

# An item with less of its variance than this to itself is on its way to none: a Heywood case.
_LEAST_UNIQUENESS = 1e-4
# With less curvature than this in some direction, the peak is a ridge of fits that are all equally good.
_FLAT = 1e-4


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
    absent = partial(Omega, n=n, estimate=np.nan, loadings=np.full(k, np.nan))
    fits = [fit for start in _starts(items) if (fit := _fit(items.matrix, start))]
    if not fits:
        return absent(failure="unsettled")
    step = max(fits, key=lambda fit: round(fit.surface.value, 9))
    if _is_improper(step):
        return absent(failure="improper")
    point = step.surface.point + step.move
    loadings, uniqueness = point[:k], np.exp(point[k:])
    units = np.r_[np.ones(k), uniqueness]
    if np.linalg.eigvalsh(step.surface.information / np.outer(units, units))[0] < _FLAT:
        return absent(failure="unsettled")
    common, unique = items.sd @ loadings, items.sd**2 * uniqueness
    total = common**2 + unique.sum()

    # The slope of log(total / unique), and through the information its answer to a change in the data.
    slope = np.r_[2 * common * items.sd / total, unique / total - unique / unique.sum()]
    move, precision = np.linalg.solve(step.surface.information, slope), _precision(loadings, uniqueness)
    form = precision @ (np.outer(move[:k], loadings) + np.diag(move[k:] * uniqueness / 2)) @ precision
    effects = np.einsum("ij,ij->i", items.scores @ form, items.scores)
    moves = np.r_[0, items.counts @ effects / n - effects] / (n - 1)
    ratios = total / unique.sum() * np.exp(np.clip(moves, -10, 10))
    sums = (items.scores @ items.sd) ** 2
    kurtosis = n * (items.counts @ sums**2) / np.maximum(items.counts @ sums, 1e-100) ** 2
    low, high = 1 - 1 / ratio_limits(ratios, np.ones(len(ratios)), items.weighting, k, kurtosis)
    return Omega(
        n=n,
        estimate=common**2 / total,
        ci_low=max(low, 0),
        ci_high=high,
        loadings=loadings * (-1 if common < 0 else 1),
    )


def _starts(items: Correlations) -> Iterator[Floats]:
    """Where a second component rivals the first, the likelihood can have a peak for each group of items."""
    (values, vectors), first = items.components, items.shared
    yield first
    if values[1] > values[0] / 3:
        second = vectors[:, 1] * np.sqrt(values[1] / 2)
        yield from (second, (first + second) / np.sqrt(2), (first - second) / np.sqrt(2))


def _fit(correlations: Floats, loadings: Floats) -> Step | None:
    loadings = np.clip(loadings, -0.95, 0.95)
    start = np.r_[loadings, np.log1p(-(loadings**2))]
    steps = climb(partial(_likelihood, correlations), start, np.eye(len(start)))
    try:
        return next(step for step in steps if _is_improper(step) or (step.concave and step.gain < 1e-12))
    except ConvergenceError:
        return None


def _is_improper(step: Step) -> bool:
    return bool(np.split(step.surface.point, 2)[1].min() < np.log(_LEAST_UNIQUENESS))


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
