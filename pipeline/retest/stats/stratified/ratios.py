"""Odds ratios and relative risks of 2 × 2 tables, each alone and pooled over strata.

The second row is exposed and the second column is the event, so a table reads [[d, c], [b, a]].
A ratio may be 0 or infinite, and is NaN without information. Its `method` names the interval: `wald` on the
log scale, or with an empty cell `exact` or `score`.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from retest.stats.arrays import ALPHA, Z_95, Floats
from retest.stats.results import Estimate
from retest.stats.stratified.association import checked_strata, informative

# At an exact limit, a table lies 3.7 steps from its extreme on average, and as good as never 50.
_STEPS = 50


def odds_ratio(tables: ArrayLike) -> Estimate:
    """Mantel and Haenszel's (1959), with the variance of Robins, Breslow and Greenland (1986).

    For one stratum these are ad / bc and Woolf's interval. An estimate of 0 or infinity gets the exact
    conditional interval.
    """
    counts = checked_two_by_two(tables)
    counts = counts[informative(counts)]
    if not len(counts):
        return Estimate(n=0)
    d, c, b, a = counts.reshape(-1, 4).T
    n = a + b + c + d
    r, s, p = a * d / n, b * c / n, (a + d) / n
    if not (r.any() and s.any()):
        return _at_empty_cell(counts, r.sum(), s.sum(), _exact_lower_limit, "exact")
    shares = r / r.sum() + s / s.sum()
    return _wald(n.sum(), r.sum() / s.sum(), (p @ shares / r.sum() + (1 - p) @ shares / s.sum()) / 2)


def relative_risk(tables: ArrayLike) -> Estimate:
    """Mantel and Haenszel's, with the variance of Greenland and Robins (1985); Katz's for one stratum.

    Where that interval does not exist, and for a single table with an empty cell, the interval inverts the
    score test (Koopman 1984).
    """
    counts = checked_two_by_two(tables)
    counts = counts[counts.sum(2).all(1) & counts[:, :, 1].any(1)]
    if not len(counts):
        return Estimate(n=0)
    d, c, b, a = counts.reshape(-1, 4).T
    exposed, unexposed, n = a + b, c + d, a + b + c + d
    r, s = (a * unexposed / n).sum(), (c * exposed / n).sum()
    if a.any() and c.any() and (counts.all() if len(counts) == 1 else (b + d).any()):
        return _wald(n.sum(), r / s, ((exposed * unexposed * (a + c) - a * c * n) / n**2).sum() / (r * s))
    return _at_empty_cell(counts, r, s, _score_lower_limit, "score")


def checked_two_by_two(tables: ArrayLike) -> Floats:
    counts = checked_strata(tables)
    if counts.shape[1:] != (2, 2):
        raise ValueError(f"tables has shape {np.shape(tables)}; each table must be 2 × 2")
    return counts


def _wald(n: float, estimate: float, log_variance: float) -> Estimate:
    factor = math.exp(Z_95 * math.sqrt(log_variance))
    low, high = float(estimate / factor), float(estimate * factor)
    return Estimate(n=int(n), estimate=float(estimate), ci_low=low, ci_high=high, method="wald")


def _at_empty_cell(
    counts: Floats, r: float, s: float, lower: Callable[[Floats], float], method: str
) -> Estimate:
    """The ratio r / s. Its upper limit is 1 over the `lower` one with the exposures swapped."""
    low = lower(counts) if r else 0.0
    estimate, high = (float(r / s), 1 / lower(counts[:, ::-1])) if s else (math.inf, math.inf)
    return Estimate(n=int(counts.sum()), estimate=estimate, ci_low=low, ci_high=high, method=method)


def _exact_lower_limit(counts: Floats) -> float:
    """The odds ratio at which all strata together have a 2.5% chance of being as extreme as they can be."""
    distinct, repeats = np.unique(counts.reshape(-1, 4), axis=0, return_counts=True)
    d, c, b, a = distinct.T[:, :, None]
    step = np.arange(1, _STEPS)
    factors = np.maximum(a - step + 1, 0) * np.maximum(d - step + 1, 0) / ((b + step) * (c + step))
    log_weights = np.log(factors, out=np.full(factors.shape, -np.inf), where=factors > 0).cumsum(1)

    def excess(ratio: float) -> float:
        surprise = np.logaddexp(0, np.logaddexp.reduce(log_weights - step * math.log(ratio), axis=1))
        return float(repeats @ surprise + math.log(ALPHA / 2))

    return _root(excess)


def _score_lower_limit(counts: Floats) -> float:
    distinct, repeats = np.unique(counts.reshape(-1, 4), axis=0, return_counts=True)
    d, c, b, a = distinct.T
    exposed, unexposed, n = a + b, c + d, a + b + c + d

    def excess(ratio: float) -> float:
        # The risk of the unexposed, by maximum likelihood under this ratio.
        linear = ratio * (exposed + c) + a + unexposed
        risk = 2 * (a + c) / (linear + np.sqrt(np.maximum(linear**2 - 4 * ratio * n * (a + c), 0)))
        variance = (1 - ratio * risk) / (exposed * ratio * risk) + (1 - risk) / (unexposed * risk)
        weights = repeats / np.maximum(variance, 1e-30)
        difference = a / (exposed * ratio * risk) - c / (unexposed * risk)
        return float(weights @ difference / math.sqrt(weights.sum()) - Z_95)

    return _root(excess)


def _root(excess: Callable[[float], float]) -> float:
    """The ratio at which `excess` is 0. Only empty cells need it, so other runs are spared the import."""
    from scipy.optimize import bisect

    # Where everyone has the event, rounding makes false roots next to 1, which faster methods fall into.
    return math.exp(bisect(lambda log: excess(math.exp(log)), -50, 50, xtol=1e-10))
