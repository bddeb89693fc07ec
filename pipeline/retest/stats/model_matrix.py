"""Model matrices of log-linear models: their rank, and the cells that they can fit."""

from collections.abc import Sequence
from typing import cast

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse import csr_array, hstack

from retest.stats.arrays import Flags, Floats, Integers

ModelMatrix = Floats | csr_array
# Below this many entries, dense arithmetic is the quicker.
_SMALL = 50_000


def indicator_design(factors: Sequence[tuple[Integers, int]]) -> csr_array:
    """A column for each level of each factor, given as (codes, levels). A negative code has none."""
    starts = np.cumsum([0, *(levels for _, levels in factors)])
    codes = np.column_stack([codes for codes, _ in factors])
    held = codes >= 0
    ends = np.concatenate([[0], held.sum(1).cumsum()])
    return csr_array((np.ones(ends[-1]), (codes + starts[:-1])[held], ends), (len(codes), starts[-1]))


def compact(design: csr_array) -> ModelMatrix:
    return design.toarray() if design.shape[0] * design.shape[1] < _SMALL else design


def columns_of(design: ModelMatrix, chosen: Integers) -> ModelMatrix:
    return cast(ModelMatrix, design[:, chosen])


def cross_product(design: ModelMatrix, weights: Floats | None = None) -> Floats:
    """XᵀWX, dense."""
    product = design.T @ (design if weights is None else design * weights[:, None])
    return product if isinstance(product, np.ndarray) else product.toarray()


def independent_columns(design: ModelMatrix) -> Integers:
    """Columns that span the design, by Cholesky's method with pivoting.

    Where it matters which columns are kept, `subspaces.dependencies` takes them in order, far more slowly.
    """
    gram = cross_product(design)
    used = np.flatnonzero(gram.diagonal())
    if not len(used):
        return used
    scale = np.sqrt(gram.diagonal()[used])
    _, order, rank, _ = lapack.dpstrf(gram[np.ix_(used, used)] / np.outer(scale, scale), tol=1e-10)
    return np.sort(used[order[:rank] - 1])


def null_space(design: ModelMatrix, basis: Integers) -> Floats:
    """Columns that span the changes in β which leave design @ β as it is."""
    gram = cross_product(design)
    directions = np.delete(np.eye(len(gram)), basis, axis=1)
    directions[basis] = -np.linalg.solve(gram[np.ix_(basis, basis)], np.delete(gram[basis], basis, axis=1))
    return directions


def facial_set(design: ModelMatrix, occupied: Flags, possible: Flags) -> Flags:
    """The cells whose maximum-likelihood count is above 0 (Fienberg and Rinaldo 2012).

    An empty cell is fitted at 0 when some change in β lowers it, raises no cell, and leaves every occupied
    cell alone. An empty margin is the plain case, and a linear program finds the others.
    """
    if occupied[possible].all():
        return possible
    empty_margins = ((design < 0).sum(0) == 0) & (design.T @ occupied.astype(float) == 0)
    support: Flags = possible & (design @ empty_margins.astype(float) == 0)
    if len(independent_columns(design[occupied])) < len(basis := independent_columns(design[support])):
        support[support] = ~_can_vanish(csr_array(design[support][:, basis]), occupied[support])
    return support


def _can_vanish(design: csr_array, occupied: Flags) -> Flags:
    """Maximises Σt, with 0 ≤ t ≤ 1, subject to design @ c = 0 in occupied cells and ≥ t in empty ones."""
    is_t = np.arange(design.shape[1] + np.count_nonzero(~occupied)) >= design.shape[1]
    empty_index = np.where(occupied, -1, np.cumsum(~occupied) - 1)
    rows = hstack([design, -indicator_design([(empty_index, int(is_t.sum()))])])
    solution = milp(
        -1.0 * is_t,
        constraints=LinearConstraint(rows, 0, np.where(occupied, 0, np.inf)),
        bounds=Bounds(np.where(is_t, 0, -np.inf), np.where(is_t, 1, np.inf)),
    )
    if solution.x is None:
        raise ArithmeticError("the cells that the model can fit could not be determined")
    vanishing = ~occupied
    vanishing[~occupied] = solution.x[is_t] > 0.5
    return vanishing
