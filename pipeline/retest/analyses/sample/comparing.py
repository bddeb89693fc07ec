"""Whether two sets of people differ on something, by the test that suits it and the sample."""

import numpy as np

from retest.data.panel import Sample
from retest.stats.arrays import Flags, Floats, Integers
from retest.stats.crosstab import crosstab
from retest.stats.survey.design import same_means_p_value
from retest.stats.two_groups import same_shares_p_value, summarise, welch_p_value

WELCH, PEARSON, WALD = (
    "Welch's t test",
    "Pearson's chi-square, by permutation if sparse",
    "design-based Wald test",
)
IN_A_PAPER = {
    WELCH: WELCH,
    PEARSON: "Pearson's chi-square test (by permutation where an expected count was below 5)",
    WALD: "design-based Wald tests",
}


def compare_means(values: Floats, sample: Sample, first: Flags, second: Flags) -> tuple[str, float]:
    if sample.design:
        return WALD, same_means_p_value(sample.design, values[:, None], first, second)
    return WELCH, welch_p_value(*(summarise(values, sample.counts * each) for each in (first, second)))


def compare_shares(
    codes: Integers, size: int, sample: Sample, first: Flags, second: Flags
) -> tuple[str, list[float]]:
    """A p-value for each column of `codes`, which have `size` categories."""
    if design := sample.design:
        return WALD, [
            same_means_p_value(design, _common(own, size, first, second), first, second) for own in codes.T
        ]
    tallies = (crosstab([codes], [size], sample.counts * each) for each in (first, second))
    return PEARSON, [same_shares_p_value(*pair) for pair in zip(*tallies, strict=True)]


def _common(codes: Integers, size: int, *groups: Flags) -> Floats:
    """Indicators of the categories that are common enough for Wald's test: five expected in each group."""
    known = codes >= 0
    held = np.bincount(codes[known], minlength=size)
    common = np.flatnonzero(held * min((known & each).sum() for each in groups) >= 5 * max(known.sum(), 1))
    return np.where(known[:, None], codes[:, None] == common, np.nan)
