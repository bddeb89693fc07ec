"""Marginal homogeneity over any number of occasions or raters, on everyone with two or more answers."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from retest.stats.agreement.ratings import Ratings
from retest.stats.arrays import Floats, Integers, divide, generator
from retest.stats.homogeneity.changes import LEAST_CHANGERS
from retest.stats.homogeneity.permutation import LEAST_P, MOST_DRAWS
from retest.stats.homogeneity.quadratic import margins_test
from retest.stats.results import Test
from retest.stats.simulation import Draw, simulated_p

# Past these, the covariance of the margins costs too much to invert.
_MOST_OCCASIONS, _MOST_MARGINS = 100, 2_000
_BLOCK_CELLS = 2**20
# Digits past these depend on the order of the rows.
_DECIMALS = 10


@dataclass(frozen=True, kw_only=True)
class OverallTest(Test):
    """`margins` is items × occasions × categories. `permutation_p` is NaN unless the item is sparse.

    `method` says where that came from: simulated, or fitted to the simulation.
    """

    margins: Floats
    permutation_p: Floats


def madansky(
    answers: ArrayLike, *, categories: int, counts: Integers | None = None, scores: Floats | None = None
) -> OverallTest:
    """Madansky's (1963) test for each item: the generalized CMH test with people as strata.

    It is Cochran's (1950) Q for two categories and the Stuart-Maxwell test for two occasions. `answers` is
    people × occasions or people × items × occasions, coded from 0 and negative for no answer. Row r stands
    for `counts[r]` people. With `scores` for the categories it compares mean scores (Landis et al. 1978).

    Q = UᵀV⁻U, where U is the margins less their means, and V their covariance, when each person's answers
    are shuffled over that person's own occasions. A sparse item also gets the p-value of such shuffling.
    With over 100 occasions or raters there is only that, and Q is NaN.
    """
    given = np.asarray(answers)
    if given.ndim == 2:
        return madansky(given[:, None], categories=categories, counts=counts, scores=scores).at(0)
    if given.ndim != 3 or given.shape[2] < 2 or given.dtype.kind != "i" or (given >= categories).any():
        raise ValueError(
            "answers must be people × items × two or more occasions, in integers below categories"
        )
    counts = np.ones(len(given), np.int64) if counts is None else counts
    found = [
        _one_item(Ratings.from_answers(np.maximum(item[:, None], -1), categories, counts), scores)
        for item in given.swapaxes(0, 1)
    ]
    n, margins, statistic, df, permutation_p, method = map(np.array, zip(*found, strict=True))
    test = margins_test(n, statistic, df, ~np.isnan(permutation_p))
    return OverallTest(**test.cells(), margins=margins, permutation_p=permutation_p, method=method)


def _one_item(ratings: Ratings, scores: Floats | None) -> tuple[int, Floats, float, float, float, str]:
    head = int(ratings.counts.sum()), ratings.margins_of(np.ones(len(ratings.pattern)))[:, 0]
    changers = _Changers(ratings, scores)
    if not changers.people:
        return *head, 0, 0, np.nan, "chi_square"
    if changers.occasions > _MOST_OCCASIONS or changers.expected.size > _MOST_MARGINS:
        return *head, np.nan, np.nan, _fitted_p(changers), "fitted"

    variances, axes = np.linalg.eigh(changers.covariance())
    kept = variances > 8 * len(axes) * np.finfo(float).eps * variances[-1]
    scaling, df = axes[:, kept] / np.sqrt(variances[kept]), int(kept.sum())
    observed = round(float(((changers.deviations @ scaling) ** 2).sum()), _DECIMALS)
    needed = LEAST_CHANGERS * (df / (changers.occasions - 1) + 1)
    if changers.answers / changers.occasions >= needed:
        return *head, observed, df, np.nan, "chi_square"
    if changers.people >= needed:
        return *head, observed, df, _fitted_p(changers), "fitted"
    draw = changers.shuffler(lambda deviations: ((deviations @ scaling) ** 2).sum(axis=-1))
    stages = [(1_000, 100), (10_000, 20), (MOST_DRAWS, 0)]
    return *head, observed, df, simulated_p(observed, draw, stages, changers.answers), "simulated"


class _Changers:
    """The people whose answers differ, since the others add nothing to U or V.

    An answer adds its value to a column of its occasion's margin: 1 to its category, or its score to the sum.
    """

    def __init__(self, ratings: Ratings, scores: Floats | None) -> None:
        mean = ratings.each_answer(ratings.summed(ratings.category.astype(float)) / ratings.answers)
        kept = ratings.each_answer(ratings.summed(np.abs(ratings.category - mean))) > 0
        patterns, self.row = np.unique(ratings.pattern[kept], return_inverse=True)
        occasions, self.occasion = np.unique(ratings.occasion[kept], return_inverse=True)
        used, self.code = np.unique(ratings.category[kept], return_inverse=True)
        self.counts, self.sizes = ratings.counts[0, patterns], np.bincount(self.row)
        self.people, self.answers = self.counts.sum(), int(self.counts @ self.sizes)
        self.occasions, self.columns = len(occasions), len(used) if scores is None else 1
        self.column = np.arange(len(used)) * (scores is None)
        self.value = np.ones(len(used)) if scores is None else scores[used] - scores.mean()
        value, cell = self.value[self.code], self.row * self.columns + self.column[self.code]
        shape = (len(patterns), self.columns)
        self.sums, self.squares = (np.bincount(cell, value**k, np.prod(shape)).reshape(shape) for k in (1, 2))
        means = self.sums * (self.counts / self.sizes)[:, None]
        self.expected = np.ravel([np.bincount(self.occasion, each[self.row]) for each in means.T], order="F")
        totals = np.bincount(
            self._cell(self.occasion, self.code), value * self.counts[self.row], self.expected.size
        )
        self.deviations = totals - self.expected

    def _cell(self, occasion: Integers, code: Integers) -> Integers:
        return occasion * self.columns + self.column[code]

    def spread(self) -> Floats:
        """For each occasion, the variances of its margins added up."""
        own = (self.squares - self.sums**2 / self.sizes[:, None]).sum(axis=1) * self.counts / self.sizes
        return np.bincount(self.occasion, own[self.row]).astype(float)

    def covariance(self) -> Floats:
        size, weights = self.expected.size, self.counts / (self.sizes * (self.sizes - 1))
        present = np.zeros((len(self.counts), self.occasions), bool)
        present[self.row, self.occasion] = True
        between = np.zeros((self.occasions, self.columns) * 2)
        step, columns = max(1, _BLOCK_CELLS // size), np.arange(self.columns)
        for block in (slice(start, start + step) for start in range(0, len(present), step)):
            sums, squares = (
                (present[block, :, None] * each[block, None]).reshape(-1, size)
                for each in (self.sums, self.squares)
            )
            between += (sums.T * (weights / self.sizes)[block] @ sums).reshape(between.shape)
            alike = (squares.T * weights[block] @ present[block]).reshape(self.occasions, self.columns, -1)
            between[:, columns, :, columns] -= alike.swapaxes(0, 1)
        # A margin's total over the occasions is fixed, which settles the blocks on the diagonal.
        occasions = np.arange(self.occasions)
        between[occasions, :, occasions] -= between.sum(axis=2)
        return between.reshape(size, size)

    def shuffler(self, statistic: Callable[[Floats], Floats]) -> Draw:
        """People with as many answers are shuffled together, in an order that the file's cannot touch."""
        groups = []
        for size in np.unique(self.sizes):
            own = self.sizes[self.row] == size
            codes, occasions = np.sort(self.code[own].reshape(-1, size)), self.occasion[own].reshape(-1, size)
            order = np.lexsort([*occasions.T, *codes.T])
            order = np.repeat(order, self.counts[self.sizes == size][order].astype(int))
            groups.append((codes[order], occasions[order]))

        def draw(random: np.random.Generator, draws: int) -> Floats:
            totals = np.zeros(draws * self.expected.size)
            origins = np.arange(draws)[:, None, None] * self.expected.size
            for codes, occasions in groups:
                shuffled = random.permuted(np.broadcast_to(codes, (draws, *codes.shape)), axis=2)
                cells = origins + self._cell(occasions, shuffled)
                totals += np.bincount(cells.ravel(), self.value[shuffled].ravel(), totals.size)
            return statistic(totals.reshape(draws, -1) - self.expected)

        return draw


def _fitted_p(changers: _Changers) -> float:
    """Where each occasion or rater has few answers, Q hardly varies, so U is scaled by V's diagonal alone.

    p is from the gamma distribution with the mean and variance of some shuffles, which reaches far tails.
    """
    spread, answers = np.repeat(changers.spread(), changers.columns), changers.answers
    observed = (changers.deviations**2 / spread).sum()
    draw = changers.shuffler(lambda deviations: (deviations**2 / spread).sum(axis=-1))
    random, draws = generator(), int(np.clip(2 * _BLOCK_CELLS // answers, 200, 2_000))
    step = max(1, _BLOCK_CELLS // 4 // answers)
    shuffled = np.concatenate([draw(random, min(step, draws - start)) for start in range(0, draws, step)])
    if np.ptp(shuffled) <= 1e-9 * shuffled.mean():
        return 1.0
    rate = divide(shuffled.mean(), shuffled.var(ddof=1))
    shape, at = np.round([shuffled.mean() * rate, observed * rate], _DECIMALS - 2)
    return max(float(special.gammaincc(shape, at)), LEAST_P)
