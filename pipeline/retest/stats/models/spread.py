"""The SD of a random effect: its test against 0, and its profile-likelihood interval."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from retest.stats.arrays import Z_95, Floats, Integers
from retest.stats.models.laplace import Laplace
from retest.stats.models.quadrature import Quadrature
from retest.stats.newton import ConvergenceError, Surface, maximise, profile_distance
from retest.stats.subspaces import inverse, solve_along

MixedLikelihood = Quadrature | Laplace

LOGISTIC_VARIANCE = np.pi**2 / 3


@dataclass(frozen=True)
class Spread:
    """A limit is NaN if the data do not fix it. `statistic` is the likelihood ratio against an SD of 0."""

    estimate: float
    low: float
    high: float
    statistic: float

    @property
    def p_value(self) -> float:
        """From the even mixture of 0 and chi-square on 1 df (Self and Liang 1987)."""
        return float(special.chdtrc(1, self.statistic)) / 2 if self.estimate else 1.0


def holding(basis: Floats, index: int) -> Floats:
    """The basis without the row that moves this parameter."""
    return np.asarray(basis[basis[:, index] == 0])


def profile_spread(
    likelihood: MixedLikelihood, top: Surface, basis: Floats, index: int, null: float
) -> Spread:
    """The SD at `index` of the maximum `top`. `null` is the log-likelihood with that SD at 0."""
    estimate, statistic = float(top.point[index]), max(2 * (top.value - null), 0.0)
    low = _limit(likelihood, top, basis, index, -1) if statistic > Z_95**2 else 0.0
    return Spread(estimate, low, _limit(likelihood, top, basis, index, 1), statistic if estimate else 0.0)


def _limit(likelihood: MixedLikelihood, top: Surface, basis: Floats, index: int, side: int) -> float:
    estimate, others, last = float(top.point[index]), holding(basis, index), top
    # This close to the estimate, the nodes that served for it serve too.
    reach = 0.2 * estimate

    def profile(_: Integers, distance: Floats) -> tuple[float, float]:
        nonlocal last
        sd, near = estimate + side * distance.item(), distance.item() < reach
        drift = solve_along(last.information, others, last.information[index])
        start = last.point - drift * (sd - last.point[index])
        start[index] = sd
        try:
            last = maximise(likelihood, start, others, 1e-2) if near else likelihood.maximum(start, others)[0]
        except ConvergenceError:
            return np.nan, np.nan
        return top.value - last.value, -side * last.gradient[index]

    se = np.sqrt(inverse(top.information, basis)[index, index]) if estimate else 0.2
    farthest = estimate if side < 0 else np.inf
    first = min(Z_95 * se, max(estimate / 2, 0.4), farthest / 2)
    distance = profile_distance(
        profile, [first], tolerance=0.05 if first < reach else 0.005, farthest=farthest
    )
    return estimate + side * float(distance[0])
