"""The permutation test of marginal homogeneity: each person's two answers are swapped at random."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln

from retest.stats.arrays import Floats, Integers
from retest.stats.frequencies import square_tables
from retest.stats.homogeneity.quadratic import whitening
from retest.stats.results import Test
from retest.stats.simulation import reaches, simulated_p

MOST_DRAWS = 100_000
_MOST_ENUMERATED = 10_000
LEAST_P = float(np.finfo(float).tiny)


def permutation_test(table: ArrayLike) -> Test:
    """The chance of a Stuart-Maxwell Q at least as large, if the order of each person's answers is random.

    Of the m people who moved between two categories, a binomial(m, ½) number move up, and the covariance
    in Q stays as it is. The outcomes are listed when they are few, and drawn otherwise. `method` is exact,
    simulated, or bound where an upper bound stands for a p-value too small to simulate.
    """
    counts = square_tables(table)
    if counts.ndim != 2:
        raise ValueError(f"table has shape {counts.shape}; it must be one square table")
    swaps = _Swaps(counts)
    observed = float(swaps.statistic(counts[swaps.lower, swaps.higher, None])[0])
    if np.log1p(swaps.exchanged).sum() <= math.log(_MOST_ENUMERATED):
        return Test(statistic=observed, p_value=swaps.exact_tail(observed), method="exact")
    if (bound := _tail_bound(observed, len(swaps.scaling))) < 1 / MOST_DRAWS:
        return Test(statistic=observed, p_value=bound, method="bound")
    stages = [(10_000 if len(swaps.exchanged) <= 200 else 2_000, 20), (MOST_DRAWS, 0)]
    return Test(
        statistic=observed, p_value=simulated_p(observed, swaps.draw, stages, len(counts)), method="simulated"
    )


def _tail_bound(statistic: float, df: int) -> float:
    """Chernoff's bound for chi-square. It holds for Q because random signs are sub-Gaussian."""
    ratio = max(statistic / df, 1)
    return max(math.exp(df / 2 * (math.log(ratio) + 1 - ratio)), LEAST_P)


class _Swaps:
    """The pairs of categories between which anyone moved, and Q for any number of moves up in each."""

    def __init__(self, counts: Integers) -> None:
        exchanged = np.triu(counts + counts.T, 1)
        self.lower, self.higher = np.nonzero(exchanged)
        self.exchanged = exchanged[self.lower, self.higher]
        scaling = whitening(counts)
        self.scaling = scaling[scaling.any(1)]

    def statistic(self, moves_up: Integers) -> Floats:
        """`moves_up` is pairs × outcomes."""
        return self._statistic(lambda pair: moves_up[pair], moves_up.shape[1])

    def draw(self, random: np.random.Generator, draws: int) -> Floats:
        return self._statistic(lambda pair: _heads(random, int(self.exchanged[pair]), draws), draws)

    def exact_tail(self, observed: float) -> float:
        outcomes = self.exchanged + 1
        up = np.indices(outcomes.tolist()).reshape(len(outcomes), outcomes.prod())
        people = self.exchanged[:, None]
        log_chance = gammaln(people + 1) - gammaln(up + 1) - gammaln(people - up + 1) - people * math.log(2)
        chance = np.exp(log_chance.sum(0))
        tail = chance[reaches(self.statistic(up), observed)].sum() / chance.sum()
        return max(float(tail), LEAST_P)

    def _statistic(self, moves_up: Callable[[int], Integers], outcomes: int) -> Floats:
        differences = np.zeros((self.scaling.shape[1], outcomes))
        for pair, people in enumerate(self.exchanged):
            net = 2.0 * moves_up(pair) - people
            differences[self.higher[pair]] += net
            differences[self.lower[pair]] -= net
        statistic: Floats = ((self.scaling @ differences) ** 2).sum(0)
        return statistic


def _heads(random: np.random.Generator, tosses: int, draws: int) -> Integers:
    """Binomial(tosses, ½). Counting random bits is ten times as quick as the general sampler."""
    if tosses > 64:
        return random.binomial(tosses, 0.5, draws)
    heads: Integers = np.bitwise_count(random.bit_generator.random_raw(draws) >> np.uint64(64 - tosses))
    return heads
