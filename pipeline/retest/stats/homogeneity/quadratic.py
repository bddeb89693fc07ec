"""Chi-square tests on a whole square table, or on a stack of them."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtrc

from retest.stats.arrays import Flags, Floats, Integers, divide
from retest.stats.frequencies import square_tables
from retest.stats.homogeneity.changes import LEAST_CHANGERS, category_changes
from retest.stats.results import Test


def margins_test(n: Integers, statistic: Floats, df: Integers, sparse: Flags) -> Test:
    """`sparse` says that too few people changed. p is 1 where nobody did, and NaN without people."""
    statistic = np.where(n > 0, statistic, np.nan)[()]
    return Test(n=n, statistic=statistic, df=df, p_value=chdtrc(np.maximum(df, 1), statistic), sparse=sparse)


def stuart_maxwell(tables: ArrayLike) -> Test:
    """Q = dᵀV⁻d for the differences d between the margins (Stuart 1955; Maxwell 1970).

    V⁻ is a generalized inverse and df the rank of V, so categories that are unused, or that exchange
    nobody with the rest, cost no degree of freedom.
    """
    counts, changes = square_tables(tables), category_changes(tables)
    n, scaling = counts.sum((-2, -1)), whitening(counts)
    statistic = (np.matvec(scaling, changes.gained - changes.lost) ** 2).sum(-1)
    return margins_test(n, statistic, scaling.any(-1).sum(-1), np.asarray(changes.sparse.any(-1)))


def bhapkar(tables: ArrayLike | Test) -> Test:
    """Bhapkar's (1966) Q / (1 − Q/n), from the Stuart-Maxwell test. NaN where Q is n.

    It is also the Wald statistic on the covariance of the differences over all bootstrap resamples.
    """
    test = tables if isinstance(tables, Test) else stuart_maxwell(tables)
    unexplained = 1 - divide(test.statistic, test.n)
    statistic = test.statistic / np.where(unexplained > 1e-11, unexplained, np.nan)
    return margins_test(test.n, statistic, test.df, test.sparse)


def bowker(tables: ArrayLike) -> Test:
    """Bowker's (1948) test of symmetry, Σ (nᵢⱼ − nⱼᵢ)² / (nᵢⱼ + nⱼᵢ), over the pairs that are not empty.

    Each gives a df. It is sparse by Cochran's rule: more than a fifth of their cells expect under 5.
    """
    counts = square_tables(tables)
    n = counts.sum((-2, -1))
    rows, columns = np.triu_indices(counts.shape[-1], 1)
    up, down = counts[..., rows, columns], counts[..., columns, rows]
    exchanged = up + down
    statistic = ((up - down).astype(float) ** 2 / np.maximum(exchanged, 1)).sum(-1)
    df = (exchanged > 0).sum(-1)
    thin = df - (exchanged >= LEAST_CHANGERS).sum(-1)
    return margins_test(n, statistic, df, 5 * thin > df)


def whitening(counts: Integers) -> Floats:
    """W with WᵀW = V⁻, where V is the null covariance of the differences. Rows past the rank are 0."""
    identity = np.eye(counts.shape[-1])
    exchanged = (counts + counts.mT) * (1 - identity)
    variances, axes = np.linalg.eigh(exchanged.sum(-1)[..., None] * identity - exchanged)
    noise = 8 * len(identity) * np.finfo(float).eps * variances[..., -1:]
    scaling: Floats = axes.mT / np.sqrt(np.where(variances > noise, variances, np.inf))[..., None]
    return scaling
