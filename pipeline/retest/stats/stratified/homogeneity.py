"""Whether 2 × 2 strata, each read as [[d, c], [b, a]], share one odds ratio."""

import math
from collections.abc import Callable
from itertools import accumulate

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln, softmax

from retest.stats.arrays import Floats, Integers
from retest.stats.goodness import LARGEST_BIAS, LEAST_MEAN_COUNT
from retest.stats.simulation import conditional_p_value
from retest.stats.stratified.association import UNTESTABLE, StratifiedTest, informative, stratified_test
from retest.stats.stratified.ratios import checked_two_by_two, odds_ratio

# Over all strata, of the tables that their margins allow and that have a chance worth counting.
MOST_TABLES_SIMULATED = 5_000
# Moving a person from each of b and c to a and d keeps a stratum's margins.
_MOVE = np.array([1, -1, -1, 1])


def breslow_day(tables: ArrayLike) -> tuple[StratifiedTest, StratifiedTest]:
    """Breslow and Day's (1980) test that the strata share one odds ratio, and Tarone's (1985) correction.

    A stratum of n people adds about 1 / (n − 1) too much, so many small strata make the test `sparse`.
    Then, and where over a fifth of the fitted counts are under 5, the p-value is also simulated from the
    exact conditional distribution.
    """
    counts = checked_two_by_two(tables)
    counts = counts[informative(counts)]
    common, df, cells = odds_ratio(counts).estimate, len(counts) - 1, counts.reshape(-1, 4)
    if df < 1 or not 0 < common < math.inf:
        return UNTESTABLE, UNTESTABLE
    sparse = bool((1 / (cells.sum(1) - 1)).sum() > LARGEST_BIAS * math.sqrt(2 * df))
    in_doubt = sparse or (_fitted(cells) < LEAST_MEAN_COUNT).mean() > 0.2
    moves = _likely_moves(cells, common) if in_doubt and len(cells) <= MOST_TABLES_SIMULATED / 2 else []
    size = sum(len(steps) for steps, _ in moves)

    def test(statistic: Callable[[Floats], Floats]) -> StratifiedTest:
        def draw(random: np.random.Generator, draws: int) -> Floats:
            return statistic(cells + _random_moves(moves, random, draws)[..., None] * _MOVE)

        observed, simulate = float(statistic(cells)), 0 < size <= MOST_TABLES_SIMULATED
        return stratified_test(
            observed, df, sparse, conditional_p_value(observed, draw, size) if simulate else None
        )

    return test(lambda each: _statistics(each)[0]), test(lambda each: _statistics(each)[1])


def _fitted(cells: Floats) -> Floats:
    """For ... × strata × 4 cells, those with the same margins and the Mantel-Haenszel odds ratio."""
    d, c, b, a = np.moveaxis(cells, -1, 0)
    n = cells.sum(-1)
    common = (a * d / n).sum(-1, keepdims=True) / (b * c / n).sum(-1, keepdims=True)
    # This form of the quadratic's root is stable where the common odds ratio is 1.
    linear, constant = a + d + common * (b + c), common * b * c - a * d
    moved = 2 * constant / (linear + np.sqrt(linear**2 + 4 * (1 - common) * constant))
    return np.asarray(cells + moved[..., None] * _MOVE)


def _statistics(cells: Floats) -> tuple[Floats, Floats]:
    """Without and with Tarone's correction."""
    fitted = _fitted(cells)
    departure, variance = (cells - fitted)[..., 0], 1 / (1 / fitted).sum(-1)
    statistic = (departure**2 / variance).sum(-1)
    return statistic, np.maximum(statistic - departure.sum(-1) ** 2 / variance.sum(-1), 0)


def _likely_moves(cells: Floats, common: float) -> list[tuple[Integers, Floats]]:
    """For each stratum, how many moves its margins allow either way, and the chance of each number."""
    moves = []
    for d, c, b, a in cells:
        reach = MOST_TABLES_SIMULATED
        steps = np.arange(-min(a, d, reach), min(b, c, reach) + 1, dtype=int)
        chances = softmax(
            steps * math.log(common) - gammaln([d, c, b, a] + steps[:, None] * _MOVE + 1).sum(1)
        )
        likely = steps[(chances > 1e-12) | (steps == 0)]
        kept = (steps >= likely[0]) & (steps <= likely[-1])
        moves.append((steps[kept], chances[kept]))
    return moves


def _random_moves(moves: list[tuple[Integers, Floats]], random: np.random.Generator, draws: int) -> Integers:
    """Draws × strata of moves that sum to 0. Given that sum, their chances hold for any common odds ratio."""
    earlier = list(accumulate((chances for _, chances in moves[:-1]), np.convolve, initial=np.ones(1)))
    left, drawn = np.full(draws, -sum(steps[0] for steps, _ in moves)), []
    for (steps, chances), sums in zip(moves[::-1], earlier[::-1], strict=True):
        rest = left[:, None] - np.arange(len(steps))
        weights = (chances * np.pad(sums, 1).take(rest + 1, mode="clip")).cumsum(1)
        chosen = (weights < (1 - random.random((draws, 1))) * weights[:, -1:]).sum(1)
        left = left - chosen
        drawn.append(steps[chosen])
    return np.column_stack(drawn[::-1])
