"""Models that constrain only the margins of a square table."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from retest.stats.arrays import Floats
from retest.stats.goodness import Goodness, goodness_of_fit, too_sparse
from retest.stats.large_sample import wald_estimate
from retest.stats.model_matrix import independent_columns
from retest.stats.poisson import standardize
from retest.stats.square import constrained
from retest.stats.square.constrained import Linearized, margin_covariance, margins_of, without_barrier
from retest.stats.square.fit import UNDETERMINED, SquareFit, changes, checked_square
from retest.stats.square.symmetry import symmetry


def homogeneous_margins(table: ArrayLike, *, categories: Sequence[int] | None = None) -> SquareFit:
    """m_i+ = m_+i for the `categories` at these positions, or for all (Madansky 1963).

    The df count the constraints that the observed changes leave independent.
    """
    counts = checked_square(table)
    size = len(counts)
    chosen = np.arange(size) if categories is None else np.unique(np.asarray(categories, int))
    if not set(chosen) <= set(range(size)):
        raise ValueError(f"categories is {categories}; each must be a position from 0 to {size - 1}")
    if size == 2 and len(chosen):
        return symmetry(counts)
    # When all the other categories keep their share, so does the last.
    selector = np.eye(size)[chosen[: size - 1]]
    jacobian, flat = np.hstack([selector, -selector]), np.zeros((2 * size, 2 * size))
    fitted = constrained.fit_constrained(
        counts, lambda margins, _: Linearized(jacobian @ margins, jacobian, flat), len(jacobian)
    )
    i, j = np.nonzero(np.triu(counts + counts.T, 1))
    df = len(independent_columns(selector.T[i] - selector.T[j]))
    flows = margins_of(changes(without_barrier(counts, fitted))).reshape(2, size)[:, chosen]
    return _result(counts, fitted, jacobian, df, flows[flows > 0])


def category_homogeneity(table: ArrayLike) -> list[Goodness]:
    """For each category, the test that it keeps its share: symmetry of the category against the rest."""
    counts = checked_square(table)
    stayed, left, joined = counts.diagonal(), changes(counts).sum(1), changes(counts).sum(0)
    collapsed = np.array([[stayed, left], [joined, counts.sum() - stayed - left - joined]])
    return [symmetry(each).goodness for each in np.moveaxis(collapsed, -1, 0)]


def cumulative_logit(table: ArrayLike) -> SquareFit:
    """logit P(first ≤ j) − logit P(second ≤ j) = β at every threshold j (Agresti 2002).

    The `shift` β is positive when the second answer is the higher. Every category must have been used.
    """
    counts = checked_square(table)
    size, margins = len(counts), margins_of(counts)
    if not (margins[:size] + margins[size:]).all():
        raise ValueError("table has a category that nobody used; leave it out")
    first, second = np.flatnonzero(margins[:size]), np.flatnonzero(margins[size:])
    if first[-1] <= second[0] or second[-1] <= first[0] or not changes(counts).any():
        # Margins that do not overlap are reproduced by an infinite shift, and identical ones by none.
        exact = _result(counts, counts, np.zeros((0, 2 * size)), 0, counts.ravel())
        return replace(exact, parameters={"shift": UNDETERMINED})
    steps = np.diff(np.eye(size - 1), axis=0)

    def equal_shifts(margins: Floats, multipliers: Floats) -> Linearized:
        shifts = _shifts(margins, steps.T @ multipliers)
        return Linearized(steps @ shifts.values, steps @ shifts.jacobian, shifts.curvature)

    fitted = constrained.fit_constrained(counts, equal_shifts, size - 2)
    shifts, cleaned = _shifts(margins_of(fitted), np.zeros(size - 1)), without_barrier(counts, fitted)
    result = _result(counts, fitted, steps @ shifts.jacobian, size - 2, _crossings(cleaned).ravel())
    se = _shift_se(shifts.jacobian @ margin_covariance(cleaned) @ shifts.jacobian.T, counts.sum())
    return replace(result, parameters={"shift": wald_estimate(shifts.values.mean(), se)})


def _shift_se(covariance: Floats, n: float) -> float:
    """A threshold that nobody crosses pins the shift at 0, where a Wald interval would have no width."""
    if np.isnan(covariance).any() or np.linalg.eigvalsh(covariance)[0] < 1e-9 / n:
        return np.nan
    return float(np.linalg.solve(covariance, np.ones(len(covariance))).sum() ** -0.5)


def _shifts(margins: Floats, weights: Floats) -> Linearized:
    """The difference in cumulative logits at each threshold: a signed sum of the logs of four totals."""
    size = len(margins) // 2
    below = np.tri(size - 1, size)
    sums = np.zeros((4, size - 1, 2 * size))
    sums[:2, :, :size] = sums[2:, :, size:] = below, 1 - below
    signs, totals = np.array([[1], [-1], [-1], [1]]), sums @ margins
    # An observed margin may end in empty categories, and then it does not satisfy the model.
    totals = np.where(totals > 0, totals, np.nan)
    slopes = sums / totals[..., None]
    curvature = -np.tensordot(slopes * (signs * weights)[..., None], slopes, ((0, 1), (0, 1)))
    return Linearized((signs * np.log(totals)).sum(0), (signs[..., None] * slopes).sum(0), curvature)


def _crossings(table: Floats) -> Floats:
    """How many people crossed each threshold upwards, and how many downwards."""
    return np.array([[each[:cut, cut:].sum() for cut in range(1, len(table))] for each in (table, table.T)])


def _result(counts: Floats, fitted: Floats, jacobian: Floats, df: int, flows: Floats) -> SquareFit:
    """`flows` are the fitted numbers of changes that the constraints rest on."""
    goodness = goodness_of_fit(counts, fitted, df=df, sparse=too_sparse(flows, df))
    if np.isnan(fitted).any():
        return SquareFit(replace(goodness, x2=np.nan), fitted, fitted)
    size, fitted = len(counts), without_barrier(counts, fitted)
    # Residuals have covariance M Jᵀ (J M Jᵀ)⁻ J M, for the constraints' derivatives J by cell.
    inner = (
        jacobian.T @ np.linalg.pinv(jacobian @ margin_covariance(fitted) @ jacobian.T, 1e-11, True) @ jacobian
    )
    variance = np.add.outer(inner.diagonal()[:size], inner.diagonal()[size:]) + 2 * inner[:size, size:]
    return SquareFit(goodness, fitted, standardize(counts, fitted, fitted * variance))
