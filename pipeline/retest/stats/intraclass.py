"""Intraclass correlations, from the two-way table of people × occasions."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from retest.stats.anova import Anova, MeanSquares, two_way_anova
from retest.stats.arrays import ALPHA, Floats, divide
from retest.stats.jackknife import Interval, check_interval, design_effect, ratio_limits
from retest.stats.results import Estimate, Numbers

_NO_VALUE = 1e-9
_TAILS = np.array([1 - ALPHA / 2, ALPHA / 2])


def intraclass_correlations(
    scores: ArrayLike | Anova, *, interval: Interval = "robust", sampled: bool = False
) -> dict[str, Estimate]:
    """The six forms of McGraw and Wong (1996) by name, from "ICC(1,1)" to "ICC(C,k)".

    `robust` limits come from the jackknife over people on Fisher's z, and `normal` ones from F. Without
    error variance there are none. `statistic` is F, for the test that the ICC is 0. If the columns are
    `sampled`, the robust limits of absolute agreement allow for others like them, as the normal ones do.
    """
    check_interval(interval)
    anova = scores if isinstance(scores, Anova) else two_way_anova(scores)
    single = {
        f"ICC({model},1)": _single(anova.one_way if model == "1" else anova, model, interval, sampled)
        for model in "1AC"
    }
    return single | {
        form.replace(",1", ",k"): _averaged(icc, anova.occasions) for form, icc in single.items()
    }


def icc_of(squares: MeanSquares, form: str) -> Numbers:
    """The estimate alone, which for `Anova.jackknifed` is an array."""
    signal, error = _signal_and_error(squares, form[4])
    size = squares.occasions if form.endswith("1)") else 1
    return divide(signal - error, signal + (size - 1) * error)[()]


def _signal_and_error(squares: MeanSquares, model: str) -> tuple[Numbers, Numbers]:
    """Every single form is (signal − error) / (signal + (k − 1) error)."""
    if model == "C":
        return squares.subject, squares.error
    return squares.subject + squares.components[1] * (model == "A"), squares.within


def _single(anova: Anova, model: str, interval: Interval, sampled: bool) -> Estimate:
    n, k = anova.n, anova.occasions
    residual, df2 = (anova.within, anova.within_df) if model == "1" else (anova.error, anova.error_df)
    f = math.inf if residual == 0 and anova.subject > 0 else float(divide(anova.subject, residual))
    signal, error = _signal_and_error(anova, model)
    estimate, limits = float(icc_of(anova, f"ICC({model},1)")), np.full(2, np.nan)
    if anova.subject > 0 and error > 0 and interval == "normal" and model == "A" and type(anova) is Anova:
        limits = _satterthwaite_limits(anova, estimate)
    elif anova.subject > 0 and error > 0 and (interval == "normal" or (signal > _NO_VALUE * error and n > 2)):
        if interval == "normal":
            ratios = signal / error / special.fdtri(n - 1, df2, _TAILS)
        else:
            ratios = ratio_limits(
                *_signal_and_error(anova.jackknifed, model), anova.weighting, k, anova.kurtosis
            )
        if model == "A" and (sampled or interval == "normal"):
            ratios = _with_other_columns(ratios, signal, error, anova.occasion_reach)
        limits = 1 - k / (ratios + k - 1)
    low, high = (
        limits.tolist() if model != "A" or limits[0] <= estimate <= limits[1] else (math.nan, math.nan)
    )
    if anova.design:  # F takes the people as independent.
        effect = (
            design_effect(icc_of(anova.jackknifed, f"ICC({model},1)")[1:], anova.design)
            if low < high
            else math.nan
        )
        return Estimate(n=n, estimate=estimate, ci_low=low, ci_high=high, design_effect=effect)
    test = Estimate(n=n, statistic=f, df=n - 1, df2=df2, p_value=float(special.fdtrc(n - 1, df2, f)))
    return replace(test, estimate=estimate, ci_low=low, ci_high=high)


def _with_other_columns(ratios: Floats, signal: float, error: float, reach: Floats) -> Floats:
    """Joins the doubts from subjects and from columns, side by side on the log scale (Zou 2013)."""
    shifts = np.log1p(reach[::-1] / error) - np.log1p(np.maximum(reach[::-1] / signal, -0.99))
    return np.asarray(signal / error * np.exp(np.hypot(np.log(ratios * error / signal), shifts) * [-1, 1]))


def _satterthwaite_limits(anova: Anova, estimate: float) -> Floats:
    """Those of ICC(A,1), which take the occasions as a sample of possible ones."""
    n, k = anova.n, anova.occasions
    occasion = k * estimate * anova.occasion
    error = (n * (1 - estimate) + k * estimate * (n - 1)) * anova.error
    df = divide((occasion + error) ** 2, (occasion**2 + error**2 / (n - 1)) / (k - 1))
    subject = divide(anova.subject, special.fdtri(n - 1, df, _TAILS))
    rest = k * anova.occasion + (k * n - k - n) * anova.error
    return divide(n * (subject - anova.error), rest + n * subject)


def _averaged(icc: Estimate, k: float) -> Estimate:
    """Spearman and Brown's formula, which has no value at or below −1 / (k − 1)."""
    estimate, low, high = (
        k * r / (1 + (k - 1) * r) if 1 + (k - 1) * r > _NO_VALUE else math.nan
        for r in (icc.estimate, icc.ci_low, icc.ci_high)
    )
    return replace(icc, estimate=estimate, ci_low=low, ci_high=math.nan if math.isnan(estimate) else high)
