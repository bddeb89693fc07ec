"""One kappa for a battery of items."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike

from retest.stats.agreement import coefficient
from retest.stats.agreement.coefficient import Coefficient, Weights, cohen_chance, distance_matrix
from retest.stats.agreement.interval import Contributions, Interval, PseudoPeople
from retest.stats.agreement.ratings import Ratings, coded_answers
from retest.stats.arrays import Floats, Integers, divide
from retest.stats.crosstab import crosstab
from retest.stats.frequencies import row_counts

_BLOCK_CELLS = 2**18


@dataclass(frozen=True, kw_only=True)
class PooledKappa(Coefficient):
    """`without_each` has the estimate without one person of each row."""

    without_each: Floats


def pooled_kappa(
    answers: ArrayLike,
    *,
    categories: int,
    weights: Weights = "none",
    scores: ArrayLike | None = None,
    counts: ArrayLike | None = None,
    interval: Interval = "small_sample",
) -> PooledKappa:
    """Kappa from mean observed and mean chance agreement over the items (de Vries et al. 2008).

    `answers` is people × items × occasions, with categories numbered from 0 and −1 for no answer. Row r
    stands for `counts[r]` people. The means run over every item and pair of occasions that two or more
    people answered.

    One person's answers are not independent, so the standard error and the interval come from the
    jackknife over people. It also removes the bias of chance agreement, which more items do not shrink.
    """
    codes = coded_answers(answers, categories)
    frequencies = row_counts(counts, len(codes))
    distances = distance_matrix(categories, weights, scores)
    stacks, drops = [], np.zeros((3, len(codes)))
    for first, second in combinations(np.moveaxis(codes, 2, 0), 2):
        stack = crosstab((first, second), (categories, categories), frequencies).astype(float)
        drops += _sum_over_items(_drops(stack, distances), first, second)
        stacks.append(stack[stack.sum(axis=(1, 2)) >= 2])
    tables = np.concatenate(stacks)
    observed, chance = (_mean(each) for each in _disagreements(tables, distances)[:2])

    present = np.where(drops[2:] > 0, frequencies, 0.0)
    n = present.sum(axis=1)
    # Tukey's pseudo-values of the two mean disagreements.
    shifts = (n - 1) * divide(drops, len(tables))
    people = Contributions(present, observed + shifts[:1], chance + shifts[1:2])
    se = people.standard_error() * np.sqrt(divide(n, n - 1))
    found = coefficient.summarise(
        observed, chance, se, people, _pseudo_people(tables, distances, n), interval
    )
    left = np.array([observed, chance]) - divide(drops[:2], len(tables))
    without_each = 1 - divide(left[0], left[1].round(coefficient.EXACT_DECIMALS))
    return PooledKappa(**found.reshaped(()).cells(), without_each=np.where(present[0], without_each, np.nan))


def _mean(values: Floats) -> Floats:
    return divide(values.sum(), values.size).reshape(1)


def _pseudo_people(tables: Floats, distances: Floats, n: Floats) -> PseudoPeople:
    """Those of the average table, for people who are in as many tables as the real ones."""
    ratings = Ratings.from_tables(tables)
    chance = cohen_chance(ratings, distances).mean(axis=0)
    each = coefficient.pseudo_people(ratings.margins.sum(axis=0), distances, chance, divide(tables.sum(), n))
    return PseudoPeople(_mean(each.disagreeing), _mean(each.slope), _mean(each.agreeing))


def _disagreements(stack: Floats, distances: Floats) -> tuple[Floats, Floats, Floats]:
    """Each table's observed and chance disagreement, and each cell's mean distance from the two margins."""
    n = stack.sum(axis=(1, 2), keepdims=True)
    first, second = divide(stack.sum(axis=2, keepdims=True), n), divide(stack.sum(axis=1, keepdims=True), n)
    observed = divide((stack * distances).sum(axis=(1, 2), keepdims=True), n)
    from_second, from_first = distances @ second.swapaxes(1, 2), first.swapaxes(1, 2) @ distances
    return observed, (first * from_second).sum(axis=1, keepdims=True), from_first + from_second


def _drops(stack: Floats, distances: Floats) -> Floats:
    """How far observed and chance disagreement fall when one person leaves a cell, and 1 if it counts."""
    n = stack.sum(axis=(1, 2), keepdims=True)
    observed, chance, far = _disagreements(stack, distances)
    chance_without = divide(n**2 * chance - n * far + distances, (n - 1) ** 2)
    drops = [divide(distances - observed, n - 1), chance - chance_without, np.ones(stack.shape)]
    return np.where(n >= 2, drops, 0)


def _sum_over_items(by_cell: Floats, first: Integers, second: Integers) -> Floats:
    """For each quantity and person, the sum of the values of their cells."""
    quantities, items, size, _ = by_cell.shape
    padded = np.pad(by_cell, ((0, 0), (0, 0), (1, 0), (1, 0))).reshape(quantities, -1)
    width = np.intp(size + 1)
    origins = np.arange(items) * width**2 + width + 1
    sums = np.empty((quantities, len(first)))
    step = max(1, _BLOCK_CELLS // items)
    for start in range(0, len(first), step):
        block = slice(start, start + step)
        sums[:, block] = padded.take(origins + first[block] * width + second[block], axis=1).sum(axis=2)
    return sums
