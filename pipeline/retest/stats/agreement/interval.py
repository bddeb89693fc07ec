"""The standard error and the intervals of a coefficient 1 − Σd / Σe.

Each person has a disagreement d and a linearised share e of the chance disagreement. The small-sample
interval writes Σe / Σd = slope + Y / X, where X = Σd is the evidence of disagreement and
Y = Σ(e − slope · d) that of agreement. Both are taken as gamma variables with their observed means and
variances, so their ratio is a scaled F. For a plain proportion this is a beta interval close to the mid-p.
"""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
from scipy import special

from retest.stats.agreement.ratings import Surveyed
from retest.stats.arrays import ALPHA, Z_95, Floats, divide
from retest.stats.survey.design import t_quantile
from retest.stats.survey.domain import effect_of

Interval = Literal["small_sample", "wald"]

# These constants were chosen by simulation: benchmarks/kappa_coverage.py.
# The fractions of a (disagreeing, agreeing) pseudo-person that are added for each limit.
_ADDED_FOR_LOWER = (0.65, 0.6)
_ADDED_FOR_UPPER = (0.2, 0.65)
# A pseudo-person resembles the people seen. With so many of them, their size and that expected by chance
# count equally.
_PRIOR_DISAGREEING = 8
_PRIOR_AGREEING = 4
# (t / z)² · n / (n − 1) is about 1 + 4 / n.
_STUDENT = 4


@dataclass(frozen=True)
class PseudoPeople:
    """For each item, the d of a person who disagrees by chance, their e / d, and the e of one who agrees."""

    disagreeing: Floats
    slope: Floats
    agreeing: Floats


@dataclass(frozen=True)
class Contributions:
    """Arrays of items × kinds of person: how many people there are of each kind, their d and their e."""

    counts: Floats
    observed: Floats
    chance: Floats
    surveyed: Surveyed | None = None

    def total(self, values: Floats | float) -> Floats:
        totals: Floats = (self.counts * values).sum(axis=-1)
        return totals

    def standard_error(self) -> Floats:
        """By the delta method. For kappa it is that of Fleiss, Cohen and Everitt (1969)."""
        return np.sqrt(self.total(self._influence() ** 2))

    def by_design(self) -> tuple[Floats, Floats, Self]:
        """The standard error, the design effect, and as many such people as would say as much at random."""
        assert self.surveyed
        influence = np.round(self._influence(), 13)
        variance, at_random = self.surveyed.variance(influence), self.total(influence**2)
        effect = effect_of(variance, at_random)
        size = self.surveyed.effective_size(effect, divide(at_random**2, self.total(influence**4)))
        return (
            np.sqrt(variance),
            effect,
            replace(self, counts=self.counts * divide(size, self.total(1))[:, None]),
        )

    def _influence(self) -> Floats:
        chance = self.total(self.chance)[:, None]
        return divide(
            self.observed - divide(self.total(self.observed)[:, None], chance) * self.chance, chance
        )


def confidence_limits(
    estimate: Floats, se: Floats, people: Contributions, pseudo: PseudoPeople, interval: Interval
) -> tuple[Floats, Floats]:
    """95% limits that hold the estimate, cut to [−1, 1] unless the estimate itself is below −1."""
    if interval == "wald":
        margin = se * (t_quantile(people.surveyed.df) if people.surveyed else Z_95)
        low, high = estimate - margin, estimate + margin
    elif interval == "small_sample":
        low, high = _gamma_ratio_limits(people, pseudo)
    else:
        raise ValueError(f"interval is {interval!r}; it must be small_sample or wald")
    return np.minimum(np.maximum(low, -1), estimate), np.maximum(np.minimum(high, 1), estimate)


def _gamma_ratio_limits(people: Contributions, pseudo: PseudoPeople) -> tuple[Floats, Floats]:
    d = people.observed
    x, chance = people.total(d), people.total(people.chance)
    # A steeper slope than Σe / Σd would make Y negative.
    slope = np.maximum(np.fmin(pseudo.slope, divide(chance, x)), 0)
    agreement = people.chance - slope[:, None] * d
    y = np.maximum(chance - slope * x, 0)
    xx, xy, yy = people.total(d**2), people.total(d * agreement), people.total(agreement**2)

    # From the size expected by chance towards the size seen, as more people disagree.
    disagreeing = np.nan_to_num(divide(x**2, xx))
    trust = disagreeing**2 / (disagreeing**2 + _PRIOR_DISAGREEING**2)
    x_step = pseudo.disagreeing ** (1 - trust) * divide(xx, x) ** trust
    # Weighted by size, since many who agree on a common answer say little of agreement on a rare one.
    y_step = divide(yy + _PRIOR_AGREEING * pseudo.agreeing**2, y + _PRIOR_AGREEING * pseudo.agreeing)

    def limit(added_x: float, added_y: float, tail: float) -> Floats:
        x_mean, y_mean = x + added_x * x_step, y + added_y * y_step
        x_spread = divide(xx + added_x * x_step**2, x_mean**2)
        y_spread = divide(yy + added_y * y_step**2, y_mean**2)
        # What X and Y have in common cancels in their ratio. The variance that is left is then
        # estimated from differences between people, and gets Student's allowance.
        common = 2 * divide(xy, x_mean * y_mean) / (x_spread + y_spread)
        left = (1 - common) * (1 + _STUDENT * divide(np.maximum(common, 0), people.total(1)))
        x_shape = np.maximum(divide(1, left * x_spread), added_x)
        y_shape = np.maximum(divide(1, left * y_spread), added_y)
        x_limit = x_mean * special.fdtri(2 * x_shape, 2 * y_shape, tail)
        return 1 - divide(x_limit, slope * x_limit + y_mean)

    return limit(*_ADDED_FOR_LOWER, 1 - ALPHA / 2), limit(*_ADDED_FOR_UPPER, ALPHA / 2)
