"""A survey's weights, strata and clusters or its replicate weights, and the variance of a weighted total.

An estimate's variance is that of the weighted total of its influence values (Wolter 2007, chapter 6).
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse, special

from retest.stats.arrays import ALPHA, Flags, Floats, Integers, divide
from retest.stats.results import Estimate, Numbers, Test

# The share of the largest eigenvalue under which a contrast has no variance of its own.
_RANK_TOLERANCE = 1e-10


@dataclass(frozen=True)
class Design:
    """Row r has `weights[r]`, and lies in `clusters[r]` of `strata[r]`. Clusters are drawn with replacement.

    `sizes` counts each stratum's clusters in the whole sample, so that some of the rows are a domain of it.
    `replicates`, rows × replicates, takes their place: each replicate weight less the weight, scaled so that
    squares add up to a variance. `method` says how those were made.
    """

    weights: Floats
    clusters: Integers
    strata: Integers
    sizes: Integers
    replicates: Floats | None = None
    method: str = ""

    def take(self, rows: Integers | Flags) -> Self:
        return replace(
            self,
            weights=self.weights[rows],
            clusters=self.clusters[rows],
            strata=self.strata[rows],
            replicates=None if self.replicates is None else self.replicates[rows],
        )

    def among(self, rows: Integers | Flags) -> Self:
        """The same, with weights that average 1, so that they can stand for counts of people."""
        own = self.take(rows)
        unit = own.weights.sum() / len(own.weights) if len(own.weights) else 1
        return replace(
            own,
            weights=own.weights / unit,
            replicates=None if own.replicates is None else own.replicates / unit,
        )

    @cached_property
    def _members(self) -> tuple[Any, Integers]:
        """The weights as a matrix of clusters × rows, and the stratum of each of those clusters."""
        _, first, cluster = np.unique(self.clusters, return_index=True, return_inverse=True)
        rows = np.arange(len(cluster))
        return sparse.csr_array((self.weights, (cluster, rows)), (len(first), len(rows))), self.strata[first]

    @property
    def cluster_count(self) -> int:
        return len(self._members[1])

    def deviations(self, scores: Floats) -> Floats:
        """D, such that D'D is the covariance of the weighted totals of `scores`, which is rows × columns.

        The one cluster of a stratum is compared with the
        whole sample's mean, which is 0 for influence values. That errs on the side of too much variance.
        """
        members, stratum = (self.replicates.T, None) if self.replicates is not None else self._members
        sums = members @ scores
        if stratum is None:
            return np.asarray(sums)
        held, drawn = np.bincount(stratum, minlength=len(self.sizes)), self.sizes[:, None]
        by_stratum = sparse.csr_array(
            (np.ones(len(stratum)), (stratum, np.arange(len(stratum)))), (len(held), len(stratum))
        )
        means = np.asarray(by_stratum @ sums) / drawn * (drawn > 1)
        scale = np.sqrt(drawn / np.maximum(drawn - 1, 1))
        # A cluster with none of these rows has a sum of 0, and still differs from its stratum's mean.
        absent = means * scale * np.sqrt(drawn - held[:, None])
        return np.vstack([(sums - means[stratum]) * scale[stratum], absent[held < self.sizes]])

    def variances(self, scores: Floats) -> Floats:
        deviations = self.deviations(scores)
        return np.asarray(np.einsum("rc,rc->c", deviations, deviations))

    def df(self, among: Flags) -> Integers:
        """Clusters less strata, of those that hold any row flagged in a column (Korn and Graubard).

        A stratum's one cluster is compared with the whole sample, so such strata count as one.
        """
        if self.replicates is not None:
            return np.asarray(np.clip(among.sum(axis=0) - 1, 0, self.replicates.shape[1] - 1))
        members, stratum = self._members
        held = (members @ among) > 0
        stratum = np.where(self.sizes[stratum] > 1, stratum, len(self.sizes))
        by_stratum = sparse.csr_array((np.ones(len(stratum)), (stratum, np.arange(len(stratum)))))
        return np.asarray(held.sum(axis=0) - ((by_stratum @ held) > 0).sum(axis=0))

    def working_df(self, among: Flags | Floats) -> Floats:
        """Those of t and F: fewer than `df`, as a few heavy clusters come to decide a variance."""
        df = self.df(among > 0).astype(float)
        if self.replicates is not None:
            return df
        squares = (self._members[0] @ among) ** 2
        evenness = divide(squares.sum(axis=0) ** 2, (squares**2).sum(axis=0) * (squares > 0).sum(axis=0))
        return np.where(df > 0, np.maximum(df * evenness, 1).round(1), 0)

    def kish_size(self, among: Flags) -> Floats:
        """How many equal weights are worth as much as those of the flagged rows (Kish 1965)."""
        return divide((self.weights @ among) ** 2, self.weights**2 @ among)

    def means(self, values: Floats) -> tuple[Floats, Floats]:
        """The weighted mean of each column where it is not NaN, and its influence values."""
        known = ~np.isnan(values)
        totals = self.weights @ known
        means = divide(self.weights @ np.where(known, values, 0), totals)
        return means, np.where(known, (values - means) / np.where(totals > 0, totals, 1), 0)

    def mean(self, values: Floats) -> Estimate:
        """Of each column, with its t test against 0."""
        known, (means, influence) = ~np.isnan(values), self.means(values)
        return t_estimate(means, self.variances(influence), self.working_df(known), known.sum(axis=0))


# How many people each row stands for, or the design that they were drawn by.
Weighting = NDArray[Any] | Design


def weights_of(weighting: Weighting) -> NDArray[Any]:
    return weighting.weights if isinstance(weighting, Design) else weighting


def t_quantile(df: Numbers) -> Numbers:
    return special.stdtrit(np.where(df > 0, df, np.nan), 1 - ALPHA / 2)


def t_estimate(estimate: Numbers, variance: Numbers, df: Numbers, n: Numbers) -> Estimate:
    """Without variance, or without degrees of freedom, there is no interval and no test."""
    se = np.sqrt(np.where((variance > 1e-24 * estimate**2) & (df > 0), variance, np.nan))
    t, margin = estimate / se, t_quantile(df) * se
    return Estimate(
        n=n,
        estimate=estimate,
        se=se,
        ci_low=estimate - margin,
        ci_high=estimate + margin,
        statistic=t**2,
        df=np.ones_like(df),
        df2=df,
        p_value=2 * special.stdtr(df, -np.abs(t)),
    )


def wald_test(contrasts: Floats, deviations: Floats, df: float) -> Test:
    """That all are 0. `statistic` is Wald's chi-square, and p comes from Hotelling's F on the design's df."""
    variances, axes = np.linalg.eigh(deviations.T @ deviations)
    kept = variances > max(_RANK_TOLERANCE * variances.max(initial=0), 1e-24 * (contrasts @ contrasts))
    rank, statistic = int(kept.sum()), float(((contrasts @ axes[:, kept]) ** 2 / variances[kept]).sum())
    if not 0 < rank <= df:
        return Test(statistic=np.nan, df=rank, df2=np.nan, p_value=np.nan)
    df2 = df - rank + 1
    return Test(
        statistic=statistic, df=rank, df2=df2, p_value=special.fdtrc(rank, df2, statistic * df2 / df / rank)
    )


def same_means_p_value(design: Design, values: Floats, first: Flags, second: Flags) -> float:
    """That the columns have the same means in two domains."""
    (a, of_a), (b, of_b) = (design.means(np.where(each[:, None], values, np.nan)) for each in (first, second))
    if not values.shape[1]:
        return np.nan
    known = ~np.isnan(values[:, :1])
    df = min(design.working_df(known & each[:, None])[0] for each in (first, second))
    return float(wald_test(a - b, design.deviations(of_a - of_b), df).p_value) if df > 0 else np.nan
