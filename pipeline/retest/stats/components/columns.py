"""The means of the occasions or raters, allowing for which subjects each one had."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse, special

from retest.stats.arrays import ALPHA, Floats, Integers, divide
from retest.stats.components.fit import Components
from retest.stats.homogeneity.means import least_p
from retest.stats.results import Estimate, Test
from retest.stats.score_error import centred_ranks, rounded


@dataclass(frozen=True)
class Columns:
    """Generalized least squares under a `fit` of subjects and columns, for the columns that have a score.

    `shifts` are from the average column, and `loads` count each one's subjects.
    """

    fit: Components
    places: Integers
    loads: Floats
    shifts: Floats
    covariance: Floats

    @classmethod
    def of(cls, fit: Components) -> Self:
        top, answers, levels = fit.top, fit.top.layout.answers, fit.top.layout.levels[1]
        inverse = np.linalg.inv(top.gram[:-1, :-1])
        means = top.effects[:-1] + inverse @ np.bincount(levels, answers.weights * top.residuals)
        centred = inverse - inverse.mean(axis=0) - inverse.mean(axis=1)[:, None] + inverse.mean()
        loads = np.bincount(levels, answers.weights).astype(float)
        return cls(fit, np.unique(answers.cells), loads, means - means.mean(), top.error * centred)

    @property
    def error_df(self) -> float:
        return float(max(self.loads.sum() - self.fit.n - len(self.loads) + 1, 1))

    def equal_means(self) -> Test:
        """Wald's F, which on complete scores is the repeated-measures F.

        As in Huynh and Feldt's correction, its df fall as the subjects' residuals depart from the model's
        covariances (Rao and Scott 1984). It is also scaled down where they vary more than the model says.
        """
        top, answers, df = self.fit.top, self.fit.top.layout.answers, len(self.shifts) - 1
        values = rounded(answers.values)
        moves = answers.weights @ (values != values[np.searchsorted(answers.subjects, answers.subjects)])
        if not self.fit.variances["error"]:
            return Test(n=self.fit.n, p_value=float(least_p(moves)))
        gram = top.gram[:-1, :-1]
        wald = self.shifts @ gram @ self.shifts - (gram.sum(0) @ self.shifts) ** 2 / gram.sum()
        scores = sparse.csr_array((top.residuals, (answers.subjects, top.layout.levels[1])))
        counts, contrasts = (
            answers.counts[: scores.shape[0]],
            (np.linalg.inv(gram) - 1 / gram.sum()) / top.error,
        )
        effects = contrasts @ (scores.T @ scores.multiply(counts[:, None])).toarray()
        # A subject's product with itself is left out of both sums, which would bias them.
        own = counts @ scores.multiply(scores @ contrasts).sum(axis=1) ** 2
        sphericity = divide(np.trace(effects) ** 2 - own, max((effects * effects.T).sum() - own, 0))
        df1 = float(np.clip(np.nan_to_num(sphericity, nan=df), 1, df))
        f, df2 = max(wald, 0) / top.error / max(df, np.trace(effects)), self.error_df * df1 / df
        p_value = float(max(special.fdtrc(df1, df2, f), least_p(moves)))
        return Test(n=self.fit.n, statistic=f, df=df1, df2=df2, p_value=p_value)

    def compared(self) -> tuple[Estimate, Floats, Estimate]:
        """Each column's shift; its correlation with the others; and the SD of its differences from them.

        The others are the mean of the same subject's other scores, less their shifts. The test of the SD is
        by ranks, and one-sided: that the column's differences are larger than the rest's.
        """
        answers, levels = self.fit.top.layout.answers, self.fit.top.layout.levels[1]

        def mean(values: Floats) -> Floats:
            return np.asarray(np.bincount(levels, answers.weights * values) / self.loads)

        rest = np.bincount(answers.subjects)[answers.subjects] - 1

        def beside_others(shifts: Floats) -> tuple[Floats, Floats]:
            own = answers.values - shifts[levels]
            return own, (answers.by_subject(own)[answers.subjects] - own) / rest

        own, others = (rounded(each - mean(each)[levels]) for each in beside_others(self.shifts))
        correlation = divide(mean(own * others), np.sqrt(mean(own**2) * mean(others**2)))
        unbiased, total = divide(self.loads, self.loads - 1), self.loads.sum()
        squares = (own - others) ** 2 * rest / (rest + 1) * np.nan_to_num(unbiased)[levels]
        # About shrunken shifts, since one wild score moves a mean and makes all the rest seem far off.
        sizes = np.abs(np.subtract(*beside_others(self.fit.top.effects[:-1]))) * np.sqrt(rest / (rest + 1))
        ranks = centred_ranks(rounded(sizes), answers.weights)
        variance = np.average(ranks**2, weights=answers.weights) * (1 / self.loads - 1 / total)
        p_larger = special.ndtr(-divide(mean(ranks), np.sqrt(variance)))
        scatter = Estimate(
            n=self.loads, estimate=np.sqrt(mean((own - others) ** 2) * unbiased), p_value=p_larger
        )

        # One wild score must not make a column seem sure to be off.
        se = np.sqrt(np.diag(self.covariance) * np.maximum(mean(squares) / self.fit.top.error, 1))
        margin = special.stdtrit(self.error_df, 1 - ALPHA / 2) * se
        shift = Estimate(
            n=self.loads,
            estimate=self.shifts,
            ci_low=self.shifts - margin,
            ci_high=self.shifts + margin,
            p_value=2 * special.stdtr(self.error_df, -np.abs(self.shifts) / se),
        )
        return shift, correlation, scatter
