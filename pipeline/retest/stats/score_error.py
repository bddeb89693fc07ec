"""How far a score moves by error alone, and whether that depends on the score."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from retest.stats.anova import Anova, MeanSquares, two_way_anova
from retest.stats.arrays import ALPHA, Z_95, Floats, Integers, divide
from retest.stats.jackknife import Interval, check_interval, variance_limits
from retest.stats.results import Estimate, Numbers
from retest.stats.survey.design import t_estimate

_FEWEST_AT_A_LEVEL = 8


def measurement_error(
    scores: ArrayLike | Anova, *, interval: Interval = "robust", sampled: bool = False
) -> dict[str, Estimate]:
    """`sem` and `sdc` (de Vet et al. 2006), and for two occasions `bias`, `lower_limit` and `upper_limit`.

    SEM is the agreement form, √(occasion + error variance), with a negative occasion variance taken as 0.
    SDC is 1.96 · √2 · SEM. The rest are Bland and Altman's (1986). `robust` intervals come from the
    jackknife over people, and `normal` ones assume normal errors. Without error variance there are none.
    If the columns are `sampled`, those of the SEM and SDC allow for others like them.
    """
    check_interval(interval)
    anova = scores if isinstance(scores, Anova) else two_way_anova(scores)
    sem = np.sqrt([_agreement_variance(anova), *_variance_limits(anova, interval, sampled)])
    found = {"sem": sem, "sdc": Z_95 * math.sqrt(2) * sem}
    bias = _mean_difference(anova) if anova.paired else None
    found |= _limits_of_agreement(anova, bias, interval) if bias else {}
    estimates = {
        name: Estimate(n=anova.n, estimate=estimate, ci_low=low, ci_high=high)
        for name, (estimate, low, high) in found.items()
    }
    return estimates | ({"bias": replace(estimates["bias"], se=bias.se)} if bias else {})


def _mean_difference(anova: Anova) -> Estimate:
    bias = anova.means[1] - anova.means[0]
    if anova.design and anova.error > 0:
        return anova.design.mean(np.diff(anova.deviations) + bias).at(0)
    return t_estimate(bias, divide(2 * anova.error, anova.n), anova.n - 1, anova.n)


def _agreement_variance(squares: MeanSquares) -> Numbers:
    return squares.error + np.maximum(squares.components[1], 0)


def _variance_limits(anova: Anova, interval: Interval, sampled: bool) -> Floats:
    variance, df = _agreement_variance(anova), float(anova.error_df)
    if not anova.error > 0 or (interval == "robust" and anova.n < 3):
        return np.full(2, np.nan)
    if interval == "robust":
        limits = variance_limits(_agreement_variance(anova.jackknifed), anova.weighting, df)
        if sampled:
            limits = np.maximum(variance + np.hypot(limits - variance, anova.occasion_reach) * [-1, 1], 0)
        return limits
    if variance > anova.error:  # Satterthwaite's df, with the occasions as a sample of possible ones.
        square, own_df = anova.occasion_square
        df = min(df, variance**2 / (square**2 / own_df + (variance - square) ** 2 / df))
    return np.asarray(variance * df / special.chdtri(df, [ALPHA / 2, 1 - ALPHA / 2]))


def _limits_of_agreement(anova: Anova, mean: Estimate, interval: Interval) -> dict[str, Floats]:
    """Robust limits join the interval of the mean to that of the SD, side by side (Zou 2013)."""
    n, bias, sd = anova.n, anova.means[1] - anova.means[0], math.sqrt(2 * anova.error)
    t = special.stdtrit(n - 1, 1 - ALPHA / 2) if sd > 0 else math.nan
    margin = float(mean.ci_high - mean.estimate)
    inward = outward = (
        Z_95 * t * sd * np.sqrt(divide(1, 2 * max(n - 1, 0))) if interval == "normal" else math.nan
    )
    if interval == "robust" and sd > 0 and n > 2:
        limits = np.sqrt(2 * variance_limits(anova.jackknifed.error, anova.weighting, n - 1))
        inward, outward = Z_95 * np.abs(limits - sd)
    upper = Z_95 * sd + np.array([0, -math.hypot(margin, inward), math.hypot(margin, outward)])
    return {
        "bias": bias + np.array([0, -margin, margin]),
        "lower_limit": bias - upper[[0, 2, 1]],
        "upper_limit": bias + upper,
    }


def error_trend(anova: Anova) -> Estimate:
    """Spearman's correlation of a person's mean score with the size of their error, and its t test."""
    means, sizes = person_means(anova), np.nanstd(anova.residuals, axis=1, ddof=1)
    level, size = (centred_ranks(each, anova.counts) for each in (means, rounded(sizes)))
    r = divide(anova.counts @ (level * size), np.sqrt((anova.counts @ level**2) * (anova.counts @ size**2)))
    if anova.design:
        return replace(anova.design.mean((level * size)[:, None]).at(0), estimate=float(r))
    t = r * np.sqrt(divide(max(anova.n - 2, 0), np.maximum(1 - r**2, 1e-300)))
    return Estimate(n=anova.n, estimate=float(r), p_value=float(2 * special.stdtr(anova.n - 2, -abs(t))))


def person_means(anova: Anova) -> Floats:
    return rounded(np.nanmean(anova.deviations, axis=1) + anova.means.mean())


def level_cuts(anova: Anova) -> list[float]:
    """The highest mean score of each level but the last: up to three levels of about equal size.

    People at a floor or a ceiling cannot have erred, so they join the level beside them and set no cut.
    """
    values, position = np.unique(person_means(anova), return_inverse=True)
    below = np.bincount(position, anova.counts)[1:-1].cumsum()
    cuts, taken = [], 0.0
    for share in (1 / 3, 2 / 3) if len(below) else ():
        at = int(np.abs(below - share * below[-1]).argmin())
        if min(below[at] - taken, below[-1] - below[at]) >= _FEWEST_AT_A_LEVEL:
            cuts.append(float(values[at + 1]))
            taken = below[at]
    return cuts


def rounded(values: Floats) -> Floats:
    """Rounding error must not break a tie."""
    largest = np.abs(values).max(initial=0)
    return np.round(values, 10 - math.ceil(math.log10(largest))) if largest > 0 else values


def centred_ranks(values: Floats, counts: Floats | Integers) -> Floats:
    position = np.unique(values, return_inverse=True)[1]
    ties = np.bincount(position, counts)
    return np.asarray((ties.cumsum() - ties / 2 - ties.sum() / 2)[position])
