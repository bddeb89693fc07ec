"""The two-way table of people × occasions, as mean squares."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

from retest.stats.arrays import ALPHA, Flags, Floats, Integers, divide
from retest.stats.frequencies import row_counts
from retest.stats.results import Numbers
from retest.stats.survey.design import Design, Weighting, weights_of

# Deviations smaller than this share of the largest score are rounding error.
NOISE = 1e-14


@dataclass(frozen=True)
class MeanSquares:
    """Of `n` people on so many `occasions`. They are NaN for fewer than two people."""

    n: Numbers
    occasions: float
    subject: Numbers
    occasion: Numbers
    error: Numbers

    @property
    def components(self) -> tuple[Numbers, Numbers, Numbers]:
        """The variances due to subject, occasion and error. The first two can come out negative."""
        subject = (self.subject - self.error) / self.occasions
        return subject, divide(self.occasion - self.error, self.n)[()], self.error

    @property
    def within(self) -> Numbers:
        """The mean square within people, occasions and error together."""
        return self.error + self.components[1]


@dataclass(frozen=True)
class Anova(MeanSquares):
    """`deviations` are the complete rows less the occasions' `means`. `rows` are their places in the data."""

    means: Floats
    deviations: Floats = field(repr=False)
    weighting: Weighting = field(repr=False)
    rows: Integers = field(repr=False)

    @property
    def counts(self) -> NDArray[Any]:
        return weights_of(self.weighting)

    @property
    def design(self) -> Design | None:
        return self.weighting if isinstance(self.weighting, Design) else None

    def weighting_of(self, kept: Flags) -> Weighting:
        return self.design.take(kept) if self.design else self.counts[kept]

    @property
    def paired(self) -> bool:
        """Whether there is one first score and one second, and so a difference."""
        return self.occasions == 2

    @property
    def two_way(self) -> bool:
        return True

    @property
    def one_way(self) -> "Anova":
        """The table whose `subject` and `within` give the one-way forms."""
        return self

    @property
    def error_df(self) -> float:
        return (self.n - 1) * (self.occasions - 1)  # type: ignore[no-any-return]

    @property
    def within_df(self) -> float:
        return self.n * (self.occasions - 1)  # type: ignore[no-any-return]

    @property
    def occasion_square(self) -> tuple[float, float]:
        """The variance of the occasions' means, and its df."""
        return self.occasion / self.n, self.occasions - 1

    @property
    def occasion_reach(self) -> Floats:
        """How far below and above its estimate the variance of all the occasions of this kind may lie."""
        square, df = self.occasion_square
        moves = square * (df / special.chdtri(df, [ALPHA / 2, 1 - ALPHA / 2]) - 1)
        return np.asarray(np.maximum(moves, -max(self.components[1], 0)))

    def among(self, kept: Flags) -> "Anova":
        return two_way_anova((self.deviations + self.means)[kept], counts=self.weighting_of(kept))

    @cached_property
    def residuals(self) -> Floats:
        return np.asarray(self.deviations - np.nanmean(self.deviations, axis=1, keepdims=True))

    @cached_property
    def jackknifed(self) -> MeanSquares:
        """Arrays: the mean squares of everyone, and then without one person of each row."""
        n, k = self.n, self.occasions
        subject = self.subject * (n - 1) - n / (n - 1) * k * self.deviations.mean(axis=1) ** 2
        error = self.error * (n - 1) * (k - 1) - n / (n - 1) * np.einsum("pk,pk->p", *[self.residuals] * 2)
        occasion = (n - 1) * (self.means - self.deviations / (n - 1)).var(axis=1, ddof=1)
        # Without a person who held all the variation, what is left is rounding error.
        least = NOISE * n * k * (self.subject + self.error)
        subject, occasion, error = (np.where(each > least, each, 0) for each in (subject, occasion, error))
        return MeanSquares(
            np.append(n, np.full(len(subject), n - 1)),
            k,
            np.append(self.subject, divide(subject, n - 2)),
            np.append(self.occasion, occasion),
            np.append(self.error, divide(error, (n - 2) * (k - 1))),
        )

    @cached_property
    def kurtosis(self) -> float:
        """That of the scores, which is 3 if they are normal."""
        squares = self.deviations**2
        second, fourth = (self.counts @ np.nanmean(each, axis=1) / self.n for each in (squares, squares**2))
        return float(divide(fourth, second**2))


def complete_cases(
    scores: ArrayLike, counts: ArrayLike | Design | None
) -> tuple[Floats, Weighting, Integers]:
    """The rows of a table of scores that have no NaN, how many people each stands for, and their places."""
    return scored_rows(scores, counts, None)


def scored_rows(
    scores: ArrayLike, counts: ArrayLike | Design | None, least: int | None
) -> tuple[Floats, Weighting, Integers]:
    """The same for the rows with at `least` so many scores, or with all."""
    # A DataFrame's NA is no float.
    values = np.asarray(scores.astype(float) if hasattr(scores, "iloc") else scores, dtype=float)  # type: ignore[union-attr]
    if values.ndim != 2 or values.shape[1] < 2:
        raise ValueError(
            f"scores has shape {values.shape}; it needs a row per person and two or more columns"
        )
    if np.isinf(values).any():
        raise ValueError("scores must be finite, with NaN for no answer")
    frequencies = row_counts(counts, len(values))
    rows = np.flatnonzero((np.isfinite(values).sum(axis=1) >= (least or values.shape[1])) & (frequencies > 0))
    return values[rows], counts.among(rows) if isinstance(counts, Design) else frequencies[rows], rows


def two_way_anova(scores: ArrayLike, *, counts: ArrayLike | Design | None = None) -> Anova:
    """`scores` is people × occasions, with NaN for no answer. Row r stands for `counts[r]` people."""
    values, weighting, rows = complete_cases(scores, counts)
    frequencies = weights_of(weighting)
    n, k = round(frequencies.sum()), values.shape[1]
    if n < 2:
        return Anova(n, k, math.nan, math.nan, math.nan, np.full(k, np.nan), 0 * values, weighting, rows)
    # Taking one person from all makes a constant column exactly 0, however many people there are.
    shifted = values - values[0]
    shifts = frequencies @ shifted / n
    means, deviations = values[0] + shifts, shifted - shifts
    people = deviations.mean(axis=1)
    within = (frequencies @ (deviations - people[:, None]) ** 2).sum()
    sums = np.array([k * frequencies @ people**2, n * k * means.var(), within])
    sums[sums <= n * k * (NOISE * np.abs(values).max()) ** 2] = 0
    subject, occasion, error = (sums / [n - 1, k - 1, (n - 1) * (k - 1)]).tolist()
    # Small whole scores often give a variance component of exactly 0, which rounding must not give a sign.
    subject, occasion = (error if math.isclose(square, error) else square for square in (subject, occasion))
    return Anova(n, k, subject, occasion, error, means, deviations, weighting, rows)
