"""The tetrachoric and polychoric correlation, with thresholds that are free on each occasion."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from retest.stats.arrays import Z_95, Floats, Integers
from retest.stats.frequencies import square_tables
from retest.stats.goodness import Goodness
from retest.stats.large_sample import rescaled
from retest.stats.latent import stacks
from retest.stats.latent.likelihood import log_likelihood
from retest.stats.latent.newton import covariance, maximise, profile_interval, profile_limit
from retest.stats.latent.normal import log_density
from retest.stats.latent.stacks import marginal_thresholds
from retest.stats.results import Estimate

# tanh of it is 1 in floating point.
_PERFECT_Z = 20.0


@dataclass(frozen=True, kw_only=True)
class Polychoric(Estimate):
    """The correlation, with its profile-likelihood interval.

    `thresholds` are the upper limits of the categories: all the first occasion's, then all the second's.
    A threshold with everyone on one side is NaN. `covariance` is theirs. `fit` is None, and the rest NaN,
    if the maximum was not found.
    """

    thresholds: Floats
    covariance: Floats
    fit: Goodness | None


def polychoric(tables: ArrayLike) -> Polychoric:
    """The correlation of the traits behind a square table, by full maximum likelihood (Olsson 1979).

    Empty rows and columns are left out. Where no two people change order the estimate is ±1 and the
    interval is one-sided. With a single row or column there is no correlation. A stack gives arrays.
    """
    counts = square_tables(tables)
    stack = counts.reshape(-1, *counts.shape[-2:])
    fits = stacks.by_shape([table[np.ix_(table.any(1), table.any(0))] for table in stack], _fit)
    fits = [_on_all_categories(fit, table) for fit, table in zip(fits, stack, strict=True)]
    names = ("estimate", "se", "ci_low", "ci_high", "thresholds", "covariance", "fit")
    fields: dict[str, Any] = {name: np.array([getattr(fit, name) for fit in fits]) for name in names}
    places = np.arange(len(stack)).reshape(counts.shape[:-2])
    return Polychoric(n=stack.sum((1, 2)), **fields).at(places)


def _fit(tables: Floats) -> list[Polychoric]:
    concordant, discordant = stacks.concordance(tables)
    interior, perfect = (concordant > 0) & (discordant > 0), (concordant > 0) != (discordant > 0)
    fits = dict(zip(np.flatnonzero(interior).tolist(), _interior(tables[interior]), strict=True))
    ones = _perfect(tables[perfect], np.sign(concordant - discordant)[perfect])
    correlations = dict(zip(np.flatnonzero(perfect).tolist(), ones, strict=True))
    return [
        fits.get(i) or _from_margins(table, correlations.get(i, Estimate())) for i, table in enumerate(tables)
    ]


def _interior(tables: Floats) -> list[Polychoric]:
    if not len(tables):
        return []
    start = np.column_stack([_thresholds(tables), stacks.starting_z(tables)])
    design = np.eye(start.shape[1])
    fit = maximise(tables, design, start)
    variances = np.where(fit.converged[:, None, None], covariance(fit.information), np.nan)
    thresholds = np.where(fit.converged[:, None], fit.values[:, :-1], np.nan)
    se = np.sqrt(variances[:, -1, -1])
    z = profile_interval(tables, design, fit, index=-1, reach=np.minimum(Z_95 * se, 1))
    rho = replace(rescaled(z, np.tanh), se=se / np.cosh(z.estimate) ** 2)
    return [
        Polychoric(
            **rho.at(i).cells(), thresholds=thresholds[i], covariance=variances[i, :-1, :-1], fit=quality
        )
        for i, quality in enumerate(stacks.goodness(tables, fit))
    ]


def _perfect(tables: Floats, sign: Floats) -> list[Estimate]:
    """At ρ = ±1 the model reproduces these tables, so the saturated likelihood is the maximum."""
    if not len(tables):
        return []
    top = log_likelihood(tables, np.log(np.maximum(tables, 1) / tables.sum((1, 2), keepdims=True)))
    values = np.column_stack([_thresholds(tables), sign * _PERFECT_Z])
    limit = profile_limit(
        tables, np.eye(values.shape[1]), top, values, index=-1, side=-sign, reach=_PERFECT_Z - 1
    )
    low, high = np.where(sign > 0, [np.tanh(limit), sign], [sign, np.tanh(limit)])
    return [Estimate(estimate=sign[i], ci_low=low[i], ci_high=high[i]) for i in range(len(tables))]


def _thresholds(tables: Floats) -> Floats:
    return np.concatenate([marginal_thresholds(tables.sum(-1)), marginal_thresholds(tables.sum(-2))], -1)


def _from_margins(table: Floats, correlation: Estimate) -> Polychoric:
    """The information is singular at ρ = ±1, so the covariance comes from the margins (delta method)."""
    thresholds = _thresholds(table)
    rows, columns = np.indices(table.shape).reshape(2, 1, -1)
    below = np.vstack(
        [rows <= np.arange(table.shape[0] - 1)[:, None], columns <= np.arange(table.shape[1] - 1)[:, None]]
    )
    shares = table.ravel() / max(table.sum(), 1)
    influence = (below - (below @ shares)[:, None]) / np.exp(log_density(thresholds))[:, None]
    variances = influence * shares @ influence.T / max(table.sum(), 1)
    return Polychoric(
        **correlation.cells(), thresholds=thresholds, covariance=variances, fit=stacks.reproduced(table)
    )


def _on_all_categories(fit: Polychoric, table: Integers) -> Polychoric:
    """An empty category shares the threshold below it. Place −1 is a NaN, for those that do not exist."""
    places, offset = [], 0
    for used in (table.any(1), table.any(0)):
        rank = used.cumsum()
        places.append(np.where((rank > 0) & (rank < rank[-1]), offset + rank - 1, -1))
        offset = rank[-1] - 1
    place = np.concatenate(places)
    variances = np.full((len(fit.thresholds) + 1,) * 2, np.nan)
    variances[:-1, :-1] = fit.covariance
    return replace(
        fit, thresholds=np.append(fit.thresholds, np.nan)[place], covariance=variances[np.ix_(place, place)]
    )
