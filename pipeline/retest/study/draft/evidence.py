"""What the answers themselves show, from a bounded sample of the rows."""

import numpy as np
from numpy.typing import NDArray

from retest.data.raw import Index, RawColumn
from retest.stats.arrays import divide

Numbers = NDArray[np.float64]
MOST_ROWS = 3_000


class Likeness:
    """Of each row of one array with each row of another, over the `n` places where both have a number.

    Lin's `concordance` is high only if the two also share a scale.
    """

    def __init__(self, first: Numbers, second: Numbers) -> None:
        has_x, has_y = 1.0 - np.isnan(first), 1.0 - np.isnan(second.T)
        x, y, n = np.nan_to_num(first), np.nan_to_num(second.T), has_x @ has_y
        mean_x, mean_y = divide(x @ has_y, n), divide(has_x @ y, n)
        var_x, var_y = divide(x**2 @ has_y, n) - mean_x**2, divide(has_x @ y**2, n) - mean_y**2
        both_vary = (var_x > 1e-12 * mean_x**2) & (var_y > 1e-12 * mean_y**2)
        covariance = np.where(both_vary, divide(x @ y, n) - mean_x * mean_y, 0)
        self.n = n * both_vary
        self.correlation = np.nan_to_num(divide(covariance, np.sqrt(np.abs(var_x * var_y))))
        self.concordance = np.nan_to_num(divide(2 * covariance, var_x + var_y + (mean_x - mean_y) ** 2))

    def mean(self, chosen: Numbers) -> float:
        """The mean correlation of the pairs that are marked 1."""
        return float((self.correlation * self.n * chosen).sum() / max((self.n * chosen).sum(), 1))


def correlation(first: Numbers, second: Numbers) -> float:
    return float(Likeness(first[None], second[None]).correlation[0, 0])


def level_means(values: Numbers, level: Index) -> Numbers:
    """For each value, the mean of all at its level."""
    return divide(np.bincount(level, np.nan_to_num(values)), np.bincount(level, ~np.isnan(values)))[level]


def sample_rows(counts: NDArray[np.int64]) -> Index:
    """A row of a frequency table is drawn as its count says. Even steps could fall into a cycle of visits."""
    ends = counts.cumsum()
    drawn = np.random.default_rng(0).choice(ends[-1], min(ends[-1], MOST_ROWS), replace=False)
    return np.searchsorted(ends, np.sort(drawn), "right")


def is_counter(column: RawColumn) -> bool:
    """Row numbers and serial numbers: whole, and too close together to be all different by chance."""
    rows = len(column.index)
    if len(column.cells) < rows or ((numbers := column.readings[0]) % 1 != 0).any():
        return False
    return rows > 2 and bool((np.diff(numbers) == 1).all() or rows**2 > 8 * np.ptp(numbers) + 100)
