"""Do two independent groups of people differ on a variable?"""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, stdtr

from retest.stats.arrays import Floats, Integers, divide
from retest.stats.simulation import simulated_p

_DRAWS = 3999
# NumPy's hypergeometric sampler stops here, far above any sample for which chi-square fails.
_MOST_PEOPLE_DRAWN = 10**9 - 1


@dataclass(frozen=True)
class Summary:
    n: int
    mean: float
    sd: float


def summarise(values: Floats, counts: Integers, weights: Floats | None = None) -> Summary:
    """Of the values that are not NaN, each held by `counts` people, who may have survey `weights`."""
    known = ~np.isnan(values)
    n = int(counts[known].sum())
    values, shares = values[known], (counts if weights is None else counts * weights)[known]
    mean = float(divide(shares @ values, shares.sum()))
    variance = divide(shares @ (values - mean) ** 2, shares.sum()) * divide(n, max(n - 1, 0))
    return Summary(n, mean, float(np.sqrt(variance)))


def welch_p_value(first: Summary, second: Summary) -> float:
    """Two-sided, for equal means without assuming equal variances. NaN if there is no variance."""
    sizes = np.array([first.n, second.n])
    variances = divide(np.array([first.sd, second.sd]) ** 2, sizes)
    df = divide(variances.sum() ** 2, divide(variances**2, sizes - 1).sum())
    return float(2 * stdtr(df, -np.abs(divide(first.mean - second.mean, np.sqrt(variances.sum())))))


def same_shares_p_value(first: Integers, second: Integers) -> float:
    """Pearson's test on the counts in each category; by permutation if an expected count is under 5."""
    totals = first + second
    first, totals = first[totals > 0], totals[totals > 0]
    size, people = int(first.sum()), int(totals.sum())
    if len(totals) < 2 or size in (0, people):
        return np.nan
    expected = totals * (size / people)

    def pearson(counts: Integers) -> Floats:
        return np.asarray(((counts - expected) ** 2 / expected).sum(axis=-1) * people / (people - size))

    if min(expected.min(), (totals - expected).min()) >= 5 or people > _MOST_PEOPLE_DRAWN:
        return float(chdtrc(len(totals) - 1, pearson(first)))

    def draw(random: np.random.Generator, draws: int) -> Floats:
        return pearson(random.multivariate_hypergeometric(totals, size, draws))

    return simulated_p(float(pearson(first)), draw, [(_DRAWS, 0)], len(totals))
