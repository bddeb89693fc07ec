"""The solution of a mixed model, and the profile-likelihood interval and test of an SD."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from retest.stats.arrays import Z_95, Floats, Integers
from retest.stats.models.laplace import Laplace
from retest.stats.models.quadrature import Quadrature
from retest.stats.models.robust import Crossed
from retest.stats.models.sandwich import Sandwich
from retest.stats.models.sd_steps import holding, is_small, summit
from retest.stats.newton import ConvergenceError, Surface, profile_distance
from retest.stats.results import Estimate
from retest.stats.subspaces import inverse, solve_along

MixedLikelihood = Quadrature | Laplace

LOGISTIC_VARIANCE = np.pi**2 / 3
# Within this share of an SD, Wald's limits on its log are the profile's to about four digits.
_NARROW = 0.02


@dataclass(frozen=True)
class Solution:
    """As in `GlmmFit`. `likelihood_ratio` gives the chi-square for some contrasts of the coefficients."""

    point: Floats
    covariance: Floats
    corrected: Floats
    working: Sandwich
    items: Crossed | None
    log_likelihood: float
    likelihood_ratio: Callable[[Floats], float]
    nodes: int
    sds: dict[str, Estimate]
    icc: Estimate
    retest: Estimate | None


def standard_error(top: Surface, basis: Floats, index: int) -> float:
    return float(np.sqrt(inverse(top.information, basis)[index, index]))


def is_narrow(sd: float, se: float) -> bool:
    """Whether the SD is known so closely that it needs neither a profile nor a fit without it."""
    return bool(Z_95 * se < _NARROW * sd)


def is_near(sd: float, estimate: float) -> bool:
    """Whether the nodes that served for the estimate serve for this SD too."""
    return abs(sd - estimate) < 0.2 * max(estimate, 1)


def profile_sd(likelihood: MixedLikelihood, top: Surface, basis: Floats, index: int, null: float) -> Estimate:
    """The SD at `index` of the maximum `top`. `null` is the log-likelihood with that SD at 0, or −inf.

    A limit is NaN if the data do not fix it. The likelihood ratio against 0 follows the even mixture of 0 and
    chi-square on 1 df (Self and Liang 1987).
    """
    sd = float(top.point[index])
    statistic = max(2 * (top.value - null), 0.0) if sd else 0.0
    low = _limit(likelihood, top, basis, index, -1) if statistic > Z_95**2 else 0.0
    high = _limit(likelihood, top, basis, index, 1)
    p_value = float(special.chdtrc(1, statistic)) / 2 if sd else 1.0
    return Estimate(estimate=sd, ci_low=low, ci_high=high, statistic=statistic, p_value=p_value)


def _limit(likelihood: MixedLikelihood, top: Surface, basis: Floats, index: int, side: int) -> float:
    estimate, others, last = float(top.point[index]), holding(basis, index), top

    def profile(_: Integers, distance: Floats) -> tuple[float, float]:
        nonlocal last
        sd, before = estimate + side * distance.item(), last.point[index]
        drift = solve_along(last.information, others, last.information[index])
        start = last.point - drift * (sd - before) * ((sd + before) / 2 / before if is_small(before) else 1)
        start[index] = sd
        try:
            last = (
                summit(likelihood, start, others, likelihood.design.width, 1e-2)
                if is_near(sd, estimate)
                else likelihood.maximum(start, others)[0]
            )
        except ConvergenceError:
            return np.nan, np.nan
        return top.value - last.value, -side * last.gradient[index]

    # Near 0 the variance has the usual error, so an SD's limit falls as the fourth root of the people.
    at_zero = 0.2 * min(100 / likelihood.design.people, 1) ** 0.25
    se = standard_error(top, basis, index) if estimate else at_zero
    close = Z_95 * se < 0.2 * estimate
    first = abs(estimate * np.expm1(side * Z_95 * se / estimate)) if close else Z_95 * se
    if is_narrow(estimate, se):
        return float(estimate + side * first)
    if is_small(estimate):
        first = abs(np.sqrt(max(estimate * (estimate + 2 * side * Z_95 * se), 0)) - estimate)
    farthest = estimate if side < 0 else np.inf
    first = min(first, max(estimate / 2, 0.4), farthest / 2)
    distance = profile_distance(profile, [first], tolerance=0.05 if close else 0.005, farthest=farthest)
    return estimate + side * float(distance[0])
