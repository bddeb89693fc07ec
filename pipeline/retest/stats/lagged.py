"""The intraclass correlation of scores that lie so many occasions apart."""

import numpy as np

from retest.stats.anova import NOISE, Anova
from retest.stats.arrays import Floats, divide
from retest.stats.jackknife import ratio_reach
from retest.stats.results import Estimate
from retest.stats.survey.design import weights_of


def lagged_icc(anova: Anova, lag: int, *, absolute: bool) -> Estimate:
    """ICC(A,1) or ICC(C,1), from the mean squares of all such pairs of occasions, averaged by their people.

    The limits come from the jackknife over people.
    """
    scores = anova.deviations + anova.means
    first, second = scores[:, :-lag], scores[:, lag:]
    heads, both = np.ones(len(scores)) if anova.design else anova.counts, np.isfinite(first + second)
    both &= heads @ both > 1
    rows = np.asarray(both.any(axis=1))
    n = int(heads[rows].sum())
    if n < 3:
        return Estimate(n=n)
    weighting = anova.design.among(rows) if anova.design else heads[rows]
    both, counts, people = both[rows], weights_of(weighting), np.maximum(heads @ both, 2)
    sums, changes = (np.where(both, each[rows], 0) for each in (first + second, second - first))

    def squares(values: Floats) -> Floats:
        """Each person's part in the variances of the columns."""
        deviations = values - np.nan_to_num(divide(counts @ values, counts @ both))
        return np.asarray((deviations**2 * both) @ (people / (people - 1)))

    residual = squares(changes)
    error = (changes**2).sum(axis=1) if absolute else residual
    signal = squares(sums) + (error - residual)
    signal, error = (counts @ each - np.append(0, each) for each in (signal, error))
    pairs = counts @ both.sum(axis=1)
    if signal[0] + error[0] <= pairs * (100 * NOISE * np.nanmax(np.abs(scores))) ** 2:
        return Estimate(n=n)
    estimate = float((signal[0] - error[0]) / (signal[0] + error[0]))
    if not abs(estimate) < 1 - 1e-9:
        return Estimate(n=n, estimate=estimate)
    # On normal scores log F varies by the number of pairs, and its lasting part by the number of people.
    lasting = np.clip(4 * anova.components[0] * pairs / signal[0], 0, 1)
    reach = ratio_reach(signal, error, weighting, 2 * lasting / (n - 1) + 2 / (pairs - 1), anova.kurtosis)
    low, high = np.tanh(np.arctanh(estimate) + np.array([-reach, reach]) / 2).tolist()
    return Estimate(n=n, estimate=estimate, ci_low=low, ci_high=high)
