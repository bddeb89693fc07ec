"""The change in a paired proportion: McNemar's test, Tango's interval and the bootstrap."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betainc, chdtrc, ndtr

from retest.stats.arrays import Z_95, Floats, Integers, divide
from retest.stats.homogeneity.changes import Changes, direction_changes
from retest.stats.results import Estimate

McNemarVariant = Literal["exact", "mid_p", "asymptotic", "corrected"]


def mcnemar(table: ArrayLike | Changes, *, variant: McNemarVariant = "exact") -> Estimate:
    """The change in a share, second minus first, with McNemar's (1947) test and Tango's (1998) interval.

    `statistic` is (gained − lost)² / (gained + lost) in every variant. If nobody changed it is 0 and p
    is 1. Without people everything is NaN.
    """
    changes = _changes_in(table)
    estimate, se = _estimate_and_se(changes)
    low, high = _score_limits(changes, estimate)
    statistic = (changes.gained - changes.lost).astype(float) ** 2 / np.maximum(changes.changers, 1)
    statistic = np.where(changes.n > 0, statistic, np.nan)
    p_value = np.where(changes.n > 0, _p_value(changes, statistic, variant), np.nan)
    return Estimate(
        n=changes.n, estimate=estimate, se=se, ci_low=low, ci_high=high, statistic=statistic, p_value=p_value
    )


def bootstrap_change(table: ArrayLike | Changes) -> Estimate:
    """The change over its bootstrap SD, as z, with the normal interval.

    A resampled person adds +1, −1 or 0, so the SD over all possible resamples is known and nothing is
    drawn. Where it is 0 there is no test and no interval.
    """
    changes = _changes_in(table)
    estimate, se = _estimate_and_se(changes)
    z = divide(estimate, se)
    reach = np.where(se > 0, Z_95 * se, np.nan)
    low, high = np.clip([estimate - reach, estimate + reach], -1, 1)
    p_value = 2 * ndtr(-np.abs(z))
    return Estimate(
        n=changes.n, estimate=estimate, se=se, ci_low=low, ci_high=high, statistic=z, p_value=p_value
    )


def _changes_in(table: ArrayLike | Changes) -> Changes:
    if isinstance(table, Changes):
        return table
    if np.shape(table)[-2:] != (2, 2):
        raise ValueError(f"table has shape {np.shape(table)}; it must be 2 × 2. For more, use stuart_maxwell")
    return direction_changes(table)


def _estimate_and_se(changes: Changes) -> tuple[Floats, Floats]:
    estimate = divide(changes.gained - changes.lost, changes.n)
    return estimate, np.sqrt(divide(divide(changes.changers, changes.n) - estimate**2, changes.n))


def _p_value(changes: Changes, statistic: Floats, variant: McNemarVariant) -> Floats:
    fewer, changers = np.minimum(changes.gained, changes.lost), changes.changers
    match variant:
        case "exact":
            p_value = 2 * _at_most(fewer, changers)
        case "mid_p":
            p_value = _at_most(fewer, changers) + _at_most(fewer - 1, changers)
        case "asymptotic":
            p_value = chdtrc(1, statistic)
        case "corrected":
            p_value = chdtrc(1, np.maximum(changers - 2.0 * fewer - 1, 0) ** 2 / np.maximum(changers, 1))
        case unknown:
            raise ValueError(f"variant is {unknown!r}; it must be exact, mid_p, asymptotic or corrected")
    return np.where(changes.gained == changes.lost, 1.0, np.minimum(p_value, 1))


def _at_most(heads: Integers, tosses: Integers) -> Floats:
    return np.where(heads < 0, 0.0, betainc(tosses - heads, heads + 1, 0.5))


def _score_limits(changes: Changes, estimate: Floats) -> Floats:
    """Both limits by bisection: the score statistic grows steadily away from the estimate."""
    gained, lost, n = divide(changes.gained, changes.n), divide(changes.lost, changes.n), changes.n
    inside = np.stack([estimate, estimate])
    outside = np.stack([np.full_like(estimate, -1), np.ones_like(estimate)])
    for _ in range(50):
        change = (inside + outside) / 2
        # The share who lost, by maximum likelihood given the change, is the root of a quadratic.
        linear = (2 - estimate) * change - gained - lost
        root = np.sqrt(np.maximum(linear**2 + 8 * lost * change * (1 - change), 0))
        variance = (root - linear) / 2 + change * (1 - change)
        accepted = n * (estimate - change) ** 2 <= Z_95**2 * variance
        inside, outside = np.where(accepted, change, inside), np.where(accepted, outside, change)
    return inside
