"""Tests and intervals from the chi-square and normal approximations."""

from collections.abc import Callable

import numpy as np
from scipy.special import chdtrc

from retest.stats.arrays import Z_95
from retest.stats.results import Estimate, Numbers, Test


def chi_square_test(statistic: float, df: int, *, n: int, sparse: bool) -> Test:
    """It has no p-value without df, or on `sparse` counts."""
    p_value, method = (np.nan, None) if sparse or df <= 0 else (float(chdtrc(df, statistic)), "chi_square")
    return Test(n=n, statistic=statistic, df=df, p_value=p_value, method=method, sparse=sparse)


def wald_estimate(estimate: Numbers, se: Numbers) -> Estimate:
    return Estimate(estimate=estimate, se=se, ci_low=estimate - Z_95 * se, ci_high=estimate + Z_95 * se)


def rescaled(value: Estimate, rising: Callable[[Numbers], Numbers]) -> Estimate:
    """The estimate and its limits on another scale, such as a ratio from its log."""
    with np.errstate(over="ignore"):
        return Estimate(
            estimate=rising(value.estimate), ci_low=rising(value.ci_low), ci_high=rising(value.ci_high)
        )
