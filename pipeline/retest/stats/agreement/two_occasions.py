"""Agreement in square tables. `tables` is one table, or a stack with the tables on its last two axes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from retest.stats.agreement import coefficient
from retest.stats.agreement.coefficient import EXACT_DECIMALS, Coefficient, Weights, coefficient_of
from retest.stats.agreement.interval import Interval
from retest.stats.agreement.ratings import Ratings, proportions, table_stack
from retest.stats.arrays import Floats, divide


@dataclass(frozen=True)
class MarginIndices:
    """How the margins bear on kappa. The two indices are NaN unless the table is 2 × 2."""

    maximum_kappa: Floats
    prevalence_index: Floats
    bias_index: Floats


def cohens_kappa(
    tables: ArrayLike,
    *,
    weights: Weights = "none",
    scores: ArrayLike | None = None,
    interval: Interval = "small_sample",
) -> Coefficient:
    """(pₒ − pₑ) / (1 − pₑ) (Cohen 1960, 1968), with the variances of Fleiss, Cohen and Everitt (1969).

    Weights come from `scores`, or else from the categories' positions.
    """
    stack, shape = table_stack(tables)
    ratings = Ratings.from_tables(stack)
    distances = coefficient.distance_matrix(ratings.categories, weights, scores)
    chance = coefficient.cohen_chance(ratings, distances)
    kappa = coefficient_of(ratings, distances, chance, interval)
    first, second = proportions(ratings.margins)
    residuals = np.round(distances - (chance[0, :, :, None] + chance[1, :, None, :]) / 2, EXACT_DECIMALS)
    null_variance = divide(np.einsum("ti,tij,tj->t", first, residuals**2, second), kappa.n)
    return kappa.tested(divide(np.sqrt(null_variance), 1 - kappa.chance)).reshaped(shape)


def gwet_ac(
    tables: ArrayLike,
    *,
    weights: Weights = "none",
    scores: ArrayLike | None = None,
    interval: Interval = "small_sample",
) -> Coefficient:
    """Gwet's (2008) AC1, with pₑ = Σπ(1 − π) / (K − 1), or with weights his AC2. Unused categories count."""
    stack, shape = table_stack(tables)
    ratings = Ratings.from_tables(stack)
    distances = coefficient.distance_matrix(ratings.categories, weights, scores)
    return coefficient_of(ratings, distances, coefficient.gwet_chance(ratings, distances), interval).reshaped(
        shape
    )


def observed_agreement(tables: ArrayLike, *, interval: Interval = "small_sample") -> Coefficient:
    """The share of people on the diagonal."""
    stack, shape = table_stack(tables)
    return _against_fixed_chance(stack, 1, interval).as_proportion().reshaped(shape)


def pabak(tables: ArrayLike, *, interval: Interval = "small_sample") -> Coefficient:
    """Kappa with pₑ = 1 / K (Brennan and Prediger 1981; Byrt, Bishop and Carlin 1993)."""
    stack, shape = table_stack(tables)
    return _against_fixed_chance(stack, 1 - 1 / max(stack.shape[-1], 1), interval).reshaped(shape)


def category_kappa(tables: ArrayLike, *, interval: Interval = "small_sample") -> Coefficient:
    """Kappa for each category against the rest, along a new last axis."""
    return cohens_kappa(against_the_rest(tables), interval=interval)


def specific_agreement(tables: ArrayLike, *, interval: Interval = "small_sample") -> Coefficient:
    """2 nₖₖ / (nₖ₊ + n₊ₖ) for each category, along a new last axis: how often that answer is repeated."""
    stack, shape = table_stack(against_the_rest(tables))
    return specific_of(Ratings.from_tables(stack), interval).reshaped(shape)


def specific_of(ratings: Ratings, interval: Interval) -> Coefficient:
    """That of the second of two categories."""
    return coefficient_of(
        ratings, coefficient.distance_matrix(2), np.array([0.0, 2.0]), interval
    ).as_proportion()


def margin_indices(tables: ArrayLike) -> MarginIndices:
    """The highest kappa that the margins allow (Cohen 1960), and the indices of Byrt et al. (1993).

    The prevalence index is (n₂₂ − n₁₁) / n, and the bias index (n₁₂ − n₂₁) / n: the change in the second
    category's share.
    """
    *outer, size, _ = np.shape(tables)
    stack, shape = np.reshape(tables, (np.prod(outer, dtype=int), size, size)).astype(float), tuple(outer)
    first, second = stack.sum(axis=2), stack.sum(axis=1)
    n = first.sum(axis=1)
    n[n.round() < 2] = np.nan
    chance = (first * second).sum(axis=1) / n
    maximum = divide(np.minimum(first, second).sum(axis=1) - chance, n - chance)
    prevalence = bias = np.full(n.shape, np.nan)
    if stack.shape[-1] == 2:
        prevalence, bias = (stack[:, 1, 1] - stack[:, 0, 0]) / n, (stack[:, 0, 1] - stack[:, 1, 0]) / n
    return MarginIndices(*(index.reshape(shape)[()] for index in (maximum, prevalence, bias)))


def _against_fixed_chance(stack: Floats, chance_disagreement: float, interval: Interval) -> Coefficient:
    same = np.trace(stack, axis1=1, axis2=2)
    counts = np.stack([same, stack.sum(axis=(1, 2)) - same], axis=1)
    same_or_not = Ratings.from_patterns(np.array([[0, 0], [0, 1]]), counts, 2)
    return coefficient_of(
        same_or_not, coefficient.distance_matrix(2), np.array(chance_disagreement), interval
    )


def against_the_rest(tables: ArrayLike) -> Floats:
    stack, shape = table_stack(tables)
    both = np.diagonal(stack, axis1=1, axis2=2)
    first_only, second_only = stack.sum(axis=2) - both, stack.sum(axis=1) - both
    neither = stack.sum(axis=(1, 2))[:, None] - both - first_only - second_only
    return np.stack([neither, second_only, first_only, both], axis=-1).reshape(*shape, stack.shape[-1], 2, 2)
