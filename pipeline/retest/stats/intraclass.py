"""Intraclass correlations and measurement error, from the two-way table of people × occasions."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from retest.stats.arrays import ALPHA, Z_95, Floats, Integers
from retest.stats.frequencies import row_counts
from retest.stats.results import Estimate

# Deviations smaller than this share of the largest score are rounding error.
_NOISE = 1e-14
_TAILS = np.array([1 - ALPHA / 2, ALPHA / 2])


@dataclass(frozen=True)
class Anova:
    """The mean squares of the complete cases, which are NaN for fewer than two."""

    n: int
    occasions: int
    subject: float
    occasion: float
    error: float
    means: tuple[float, ...]

    @property
    def within(self) -> float:
        """The mean square within people, occasions and error together."""
        return self.error + _quotient(self.occasion - self.error, self.n)

    @property
    def components(self) -> tuple[float, float, float]:
        """The variances due to subject, occasion and error. The first two can come out negative."""
        subject = (self.subject - self.error) / self.occasions
        return subject, _quotient(self.occasion - self.error, self.n), self.error

    def with_people(self, n: int) -> "Anova":
        """The mean squares expected of another number of people, with the same variances."""
        occasion = self.error + n * max(self.components[1], 0)
        return Anova(n, self.occasions, self.subject, occasion, self.error, self.means)


def complete_cases(scores: ArrayLike, counts: ArrayLike | None) -> tuple[Floats, Integers]:
    """The rows of a table of scores that have no NaN, and how many people each stands for."""
    # A DataFrame's NA is no float.
    values = np.asarray(scores.astype(float) if hasattr(scores, "iloc") else scores, dtype=float)  # type: ignore[union-attr]
    if values.ndim != 2 or values.shape[1] < 2:
        raise ValueError(
            f"scores has shape {values.shape}; it needs a row per person and two or more columns"
        )
    if np.isinf(values).any():
        raise ValueError("scores must be finite, with NaN for no answer")
    frequencies = row_counts(counts, len(values))
    kept = ~np.isnan(values).any(axis=1) & (frequencies > 0)
    return values[kept], frequencies[kept]


def two_way_anova(scores: ArrayLike, *, counts: ArrayLike | None = None) -> Anova:
    """`scores` is people × occasions, with NaN for no answer. Row r stands for `counts[r]` people."""
    values, frequencies = complete_cases(scores, counts)
    n, k = int(frequencies.sum()), values.shape[1]
    if n < 2:
        return Anova(n, k, math.nan, math.nan, math.nan, (math.nan,) * k)
    # Taking one person from all makes a constant column exactly 0, however many people there are.
    shifted = values - values[0]
    shifts = frequencies @ shifted / n
    means, deviations = values[0] + shifts, shifted - shifts
    people = deviations.mean(axis=1)
    sums = np.array(
        [
            k * frequencies @ people**2,
            n * k * means.var(),
            (frequencies @ (deviations - people[:, None]) ** 2).sum(),
        ]
    )
    sums[sums <= n * k * (_NOISE * np.abs(values).max()) ** 2] = 0
    subject, occasion, error = (sums / [n - 1, k - 1, (n - 1) * (k - 1)]).tolist()
    # Small whole scores often give a variance component of exactly 0, which rounding must not give a sign.
    subject, occasion = (error if math.isclose(square, error) else square for square in (subject, occasion))
    return Anova(n, k, subject, occasion, error, tuple(means.tolist()))


def intraclass_correlations(scores: ArrayLike | Anova) -> dict[str, Estimate]:
    """The six forms of McGraw and Wong (1996) by name, from "ICC(1,1)" to "ICC(C,k)", with F limits.

    `statistic` is F, for the test that the ICC is 0. It is infinite when there is no error variance.
    """
    anova = scores if isinstance(scores, Anova) else two_way_anova(scores)
    n, k = anova.n, anova.occasions
    single = {
        "1": _from_f_ratio(anova, anova.within, n * (k - 1)),
        "A": absolute_agreement(anova),
        "C": _from_f_ratio(anova, anova.error, (n - 1) * (k - 1)),
    }
    averaged = {f"ICC({model},k)": _averaged(icc, k) for model, icc in single.items()}
    return {f"ICC({model},1)": icc for model, icc in single.items()} | averaged


def absolute_agreement(anova: Anova) -> Estimate:
    """ICC(A,1), whose limits use Satterthwaite's degrees of freedom."""
    n, k = anova.n, anova.occasions
    test = _from_f_ratio(anova, anova.error, (n - 1) * (k - 1))
    estimate = _quotient(anova.components[0], sum(anova.components))
    low = high = estimate
    if estimate < 1:
        occasion = k * estimate * anova.occasion
        error = (n * (1 - estimate) + k * estimate * (n - 1)) * anova.error
        df = _quotient((occasion + error) ** 2, occasion**2 / (k - 1) + error**2 / test.df2)
        spread = k * anova.occasion + (k * n - k - n) * anova.error
        subject = (_quotient(anova.subject, f) for f in special.fdtri(n - 1, df, _TAILS).tolist())
        low, high = (_quotient(n * (each - anova.error), spread + n * each) for each in subject)
    if not low <= estimate <= high or anova.subject == 0:
        low = high = math.nan
    return replace(test, estimate=estimate, ci_low=low, ci_high=high)


def _from_f_ratio(anova: Anova, error: float, df2: int) -> Estimate:
    """ICC(1,1) or ICC(C,1), each of which is (F − 1) / (F + k − 1)."""
    k, df = anova.occasions, anova.n - 1
    f = math.inf if error == 0 and anova.subject > 0 else _quotient(anova.subject, error)
    quantiles = special.fdtri(df, df2, _TAILS).tolist() if f > 0 else [math.nan] * 2
    estimate, low, high = (1 - k / (f / quantile + k - 1) for quantile in (1, *quantiles))
    test = Estimate(n=anova.n, statistic=f, df=df, df2=df2, p_value=float(special.fdtrc(df, df2, f)))
    return replace(test, estimate=estimate, ci_low=low, ci_high=high)


def _averaged(icc: Estimate, k: int) -> Estimate:
    """Spearman and Brown's formula, which has no value at or below −1 / (k − 1)."""
    estimate, low, high = (
        k * r / (1 + (k - 1) * r) if 1 + (k - 1) * r > _NOISE else math.nan
        for r in (icc.estimate, icc.ci_low, icc.ci_high)
    )
    return replace(icc, estimate=estimate, ci_low=low, ci_high=math.nan if math.isnan(estimate) else high)


def measurement_error(scores: ArrayLike | Anova) -> dict[str, Estimate]:
    """`sem` and `sdc` (de Vet et al. 2006), and for two occasions `bias`, `lower_limit` and `upper_limit`.

    SEM is the agreement form, √(occasion + error variance), with a negative occasion variance taken as 0
    and Satterthwaite's interval. SDC is 1.96 · √2 · SEM. The rest are Bland and Altman's (1986).
    """
    anova = scores if isinstance(scores, Anova) else two_way_anova(scores)
    n, k = anova.n, anova.occasions
    occasion = max(anova.components[1], 0)
    variance, df = anova.error + occasion, float((n - 1) * (k - 1))
    if occasion > 0:
        spread = (anova.occasion / n) ** 2 / (k - 1) + (anova.error * (n - 1) / n) ** 2 / df
        df = min(df, variance**2 / spread)
    sem = np.sqrt(variance * np.array([1, *df / special.chdtri(df, 1 - _TAILS)]))
    found = {
        name: Estimate(n=n, estimate=estimate, ci_low=low, ci_high=high)
        for name, (estimate, low, high) in (("sem", sem), ("sdc", Z_95 * math.sqrt(2) * sem))
    }
    return found | _limits_of_agreement(anova) if k == 2 else found


def _limits_of_agreement(anova: Anova) -> dict[str, Estimate]:
    bias, sd = anova.means[1] - anova.means[0], math.sqrt(2 * anova.error)
    t = float(special.stdtrit(anova.n - 1, 1 - ALPHA / 2))

    def at(z: float) -> Estimate:
        margin = t * sd * math.sqrt(_quotient(1, anova.n) + _quotient(z**2, 2 * (anova.n - 1)))
        at = bias + z * sd
        return Estimate(n=anova.n, estimate=at, ci_low=at - margin, ci_high=at + margin)

    return {"bias": at(0), "lower_limit": at(-Z_95), "upper_limit": at(Z_95)}


def _quotient(numerator: float, denominator: float) -> float:
    return numerator / denominator if denominator > 0 else math.nan
