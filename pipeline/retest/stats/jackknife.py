"""Intervals for a variance, or a ratio of two, that hold whatever the shape of the scores.

Each comes from the values that the estimate takes without one row of people at a time, on the log scale.
"""

from typing import Literal

import numpy as np
from scipy import special

from retest.stats.arrays import ALPHA, Z_95, Floats, divide
from retest.stats.survey.design import Design, Weighting, weights_of
from retest.stats.survey.domain import Domain, effect_of

Interval = Literal["robust", "normal"]

# One person may hold all of a variance, and the log of what is left without them would be infinite.
_LEAST_ERROR_LEFT = 1 / 4
_LEAST_SIGNAL_LEFT = 1e-6
_LEAST_DF = 3
_LEAST_SHARE = 0.85
# Fewer raters say too little of other raters for an interval to be of use.
FEWEST_SAMPLED = 5


def check_interval(interval: str) -> None:
    if interval not in ("robust", "normal"):
        raise ValueError(f"interval is {interval!r}; it must be robust or normal")


def ratio_limits(signal: Floats, error: Floats, counts: Weighting, columns: float, kurtosis: float) -> Floats:
    """For the mean square of people over that of error. Each has its estimate, then that without each row.

    Scores with a `kurtosis` above 3 widen log F, and a small sample may show the jackknife nothing of that.
    """
    normal_variance = 2 * columns / ((weights_of(counts).sum() - 1) * (columns - 1))
    reach = ratio_reach(signal, error, counts, normal_variance, kurtosis)
    return np.asarray(signal[0] / error[0] * np.exp([-reach, reach]))


def ratio_reach(
    signal: Floats, error: Floats, counts: Weighting, normal_variance: float, kurtosis: float
) -> float:
    """Half the width of that interval on the log scale, given the variance of the log on normal scores."""
    normal_se = np.sqrt(normal_variance * max(kurtosis / 3, 1) ** min(20 / weights_of(counts).sum(), 1))
    logs = _log_shares(signal, _LEAST_SIGNAL_LEFT) - _log_shares(error, _LEAST_ERROR_LEFT)
    return min(_half_width(logs, counts, normal_se), 30)


def variance_limits(variance: Floats, counts: Weighting, most_df: float) -> Floats:
    """Chi-square limits on as many df as give the jackknife's width, so that they reach further upwards."""
    reach = _half_width(_log_shares(variance, _LEAST_ERROR_LEFT), counts, np.sqrt(2 / most_df))
    df = np.maximum(2 * (Z_95 / reach) ** 2, 1)
    return np.asarray(variance[0] * df / special.chdtri(df, [ALPHA / 2, 1 - ALPHA / 2]))


def _log_shares(values: Floats, least: float) -> Floats:
    return np.asarray(np.log(np.fmax(values[1:] / values[0], least)))


def _half_width(left_out: Floats, weighting: Weighting, normal_se: float) -> float:
    """Tukey's standard error times t, on df that fall as a few people come to decide it (Satterthwaite).

    A small sample may hold none of those few, so it is never much narrower than on normal scores.
    Under a survey's design it is that of the effective sample size.
    """
    counts = weights_of(weighting)
    n = round(counts.sum())
    squares = (left_out - counts @ left_out / n) ** 2
    variance = counts @ squares / n
    kurtosis = counts @ squares**2 / n / variance**2 if variance > 1e-30 else 1
    df = min(max(2 * n / (kurtosis - (n - 3) / (n - 1)), _LEAST_DF), n - 1)
    reach = max(
        special.stdtrit(df, 1 - ALPHA / 2) * np.sqrt((n - 1) * variance), Z_95 * _LEAST_SHARE * normal_se
    )
    if isinstance(weighting, Design):
        by_cluster = weighting.deviations(_moves(left_out, weighting))[:, 0] ** 2
        peaked = divide(len(by_cluster) * by_cluster @ by_cluster, by_cluster.sum() ** 2)
        most_df = np.fmax(divide(2 * len(by_cluster), peaked - 1), _LEAST_DF) if peaked > 1 else np.inf
        seen = np.array([[design_effect(left_out, weighting)], [n / kurtosis]])
        reach *= np.sqrt(
            n / Domain(weighting, np.ones((n, 1), bool)).effective_size(seen[0], seen[1], float(most_df))[0]
        )
    return float(reach)


def design_effect(left_out: Floats, design: Design) -> float:
    """That of an estimate, from its values without one average weight of each row."""
    moves = _moves(left_out, design)
    return float(effect_of(design.variances(moves), design.weights @ moves**2)[0])


def _moves(left_out: Floats, design: Design) -> Floats:
    """Of a coefficient or a log. Rounding error alone must not show a design effect."""
    moves = left_out - np.average(left_out, weights=design.weights)
    return np.asarray(moves * (np.abs(moves) > 1e-14).any())[:, None]
