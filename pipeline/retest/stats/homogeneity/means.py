"""Whether the mean score is the same on every occasion."""

import numpy as np
from scipy import special

from retest.stats.anova import Anova
from retest.stats.arrays import ALPHA, Floats, Integers, divide
from retest.stats.results import Estimate, Test


def mean_change(changes: Floats, counts: Floats | Integers) -> Estimate:
    """The paired t test and interval, along the last axis. So many `counts` of people made each change.

    A few who change alike leave t almost no variance, so p is never below the chance that all of them
    would move the same way. If everyone made the same change there is no interval.
    """
    n, changers = counts.sum(-1), (counts * (changes != 0)).sum(-1)
    mean = divide((counts * changes).sum(-1), n)
    variance = divide((counts * (changes - mean[..., None]) ** 2).sum(-1), np.maximum(n - 1, 0))
    se = np.where(variance > 1e-20 * mean**2, np.sqrt(divide(variance, n)), np.nan)
    t, margin = mean / se, special.stdtrit(n - 1, 1 - ALPHA / 2) * se
    p_value = np.where(n > 0, np.fmax(2 * special.stdtr(n - 1, -np.abs(t)), least_p(changers)), np.nan)
    limits = {"ci_low": mean - margin, "ci_high": mean + margin}
    return Estimate(
        n=n, estimate=mean, se=se, statistic=t, df=np.maximum(n - 1, 0), p_value=p_value, **limits
    )


def equal_means(anova: Anova) -> Test:
    """The repeated-measures F test, with Huynh and Feldt's (1976) df. On two occasions it is t squared."""
    n, df = anova.n, anova.occasions - 1
    if n < 2:
        return Test(n=n)
    products = (anova.residuals.T * anova.counts) @ anova.residuals
    sphericity = divide(np.trace(products) ** 2, (products**2).sum())
    df1 = float(np.clip(np.nan_to_num((n * sphericity - 2) / max(n - 1 - sphericity, 1e-9), nan=1), 1, df))
    f = float(divide(anova.occasion, anova.error))
    changers = anova.counts @ (
        np.ptp(anova.deviations + anova.means, axis=1) > 1e-12 * np.abs(anova.means).max()
    )
    p_value = np.fmax(special.fdtrc(df1, df1 * (n - 1), f), least_p(changers * df)) if anova.occasion else 1
    return Test(n=n, statistic=f, df=df1, df2=df1 * (n - 1), p_value=float(p_value))


def least_p(changers: Floats | Integers) -> Floats:
    return np.asarray(0.5 ** np.clip(changers - 1.0, 0, 1000))
