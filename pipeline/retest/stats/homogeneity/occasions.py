"""Marginal homogeneity over any number of occasions, on the people who answered on all of them."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike

from retest.stats.arrays import Floats, Integers
from retest.stats.crosstab import crosstab
from retest.stats.homogeneity.changes import LEAST_CHANGERS
from retest.stats.homogeneity.permutation import MOST_DRAWS
from retest.stats.homogeneity.quadratic import margins_test, whitening
from retest.stats.results import Test
from retest.stats.simulation import simulated_p


@dataclass(frozen=True, kw_only=True)
class OverallTest(Test):
    """`margins` is items × occasions × categories. `permutation_p` is NaN unless the item is sparse."""

    margins: Integers
    permutation_p: Floats


def madansky(answers: ArrayLike, *, categories: int, counts: Integers | None = None) -> OverallTest:
    """Madansky's (1963) test for each item: the generalized CMH test with people as strata.

    It is Cochran's (1950) Q for two categories and the Stuart-Maxwell test for two occasions. `answers` is
    people × occasions or people × items × occasions, coded from 0 and negative for no answer. Row r stands
    for `counts[r]` people.
    With T occasions Q = T (T − 1) Σₜ (mₜ − m̄)ᵀ V⁻ (mₜ − m̄), where V sums the Stuart-Maxwell covariances of
    all pairs of occasions. A sparse item also gets the p-value of shuffling each person's answers.
    """
    given = np.asarray(answers)
    if given.ndim == 2:
        return madansky(given[:, None], categories=categories, counts=counts).at(0)
    if given.ndim != 3 or given.shape[2] < 2 or given.dtype.kind != "i" or (given >= categories).any():
        raise ValueError(
            "answers must be people × items × two or more occasions, in integers below categories"
        )
    counts = np.ones(len(given), np.int64) if counts is None else counts
    by_occasion = np.moveaxis(given, 2, 0).copy()
    by_occasion |= -(by_occasion < 0).any(0).astype(given.dtype)
    changed = (by_occasion != by_occasion[0]).any(0) & (counts > 0)[:, None]

    size = (categories, categories)
    scaling = whitening(np.sum([crosstab(pair, size, counts) for pair in combinations(by_occasion, 2)], 0))
    margins = np.stack([crosstab([codes], size[:1], counts) for codes in by_occasion], axis=1)
    n, rank, statistic = margins[:, 0].sum(-1), scaling.any(-1).sum(-1), _statistic(margins, scaling)
    sparse = (rank > 0) & (np.einsum("p,pi->i", counts, changed) < LEAST_CHANGERS * (rank + 1))

    permutation_p = np.full(len(n), np.nan)
    for item in np.flatnonzero(sparse):
        changers = np.repeat(given[changed[:, item], item], counts[changed[:, item]], axis=0)
        permutation_p[item] = _shuffled_p(changers, scaling[item], statistic[item])
    test = margins_test(n, statistic, rank * (len(by_occasion) - 1), sparse)
    return OverallTest(**test.cells(), margins=margins, permutation_p=permutation_p)


def _statistic(margins: Integers, scaling: Floats) -> Floats:
    occasions = margins.shape[-2]
    deviations = (margins - margins.mean(-2, keepdims=True)) @ scaling.mT
    statistic: Floats = occasions * (occasions - 1) * (deviations**2).sum((-2, -1))
    return statistic


def _shuffled_p(changers: Integers, scaling: Floats, observed: float) -> float:
    """Those who always gave one answer add the same to every margin, so only the others are shuffled."""
    ordered = np.sort(changers, axis=1)
    ordered = ordered[np.lexsort(ordered.T)]
    occasions, categories = ordered.shape[1], len(scaling)

    def draw(random: np.random.Generator, draws: int) -> Floats:
        shuffled = random.permuted(np.broadcast_to(ordered, (draws, *ordered.shape)), axis=2)
        margin = np.arange(draws * occasions).reshape(draws, 1, occasions)
        margins = np.bincount((margin * categories + shuffled).ravel(), minlength=margin.size * categories)
        return _statistic(margins.reshape(draws, occasions, categories), scaling)

    stages = [(1_000, 100), (10_000, 20), (MOST_DRAWS, 0)]
    return simulated_p(observed, draw, stages, ordered.size)
