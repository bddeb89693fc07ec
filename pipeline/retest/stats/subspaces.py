"""The linear algebra of what a design can and cannot tell."""

from collections.abc import Sequence

import numpy as np

from retest.stats.arrays import Flags, Floats, divide

# What is left of a column is rounding error below this share of the squared size of all that cancelled.
_ROUNDING = 1e-12
# The cosine under which two directions count as perpendicular.
_PERPENDICULAR = 1e-7


def dependencies(gram: Floats, order: Sequence[int]) -> tuple[list[int], dict[int, Floats]]:
    """The columns that earlier ones do not explain, and for each other a direction that changes nothing."""
    lengths = np.sqrt(np.abs(np.diag(gram)))
    # Combinations of the columns kept so far that are orthonormal on the data.
    units = np.zeros((len(order), len(gram)))
    kept: list[int] = []
    free = {}
    for column in order:
        earlier = units[: len(kept)]
        overlaps = earlier @ gram[column]
        direction = -overlaps @ earlier
        direction[column] = 1
        rest = gram[column, column] - overlaps @ overlaps
        if rest > max(_ROUNDING * (np.abs(direction) @ lengths) ** 2, 1e-20):
            units[len(kept)] = direction / np.sqrt(rest)
            kept.append(column)
        else:
            free[column] = direction
    return kept, free


def unit_rows(matrix: Floats) -> Floats:
    return np.nan_to_num(divide(matrix, np.linalg.norm(matrix, axis=1, keepdims=True)))


def touches(contrasts: Floats, directions: Floats) -> Flags:
    """Which contrasts change along any of the directions."""
    cosines = unit_rows(contrasts) @ unit_rows(directions).T
    return np.asarray((np.abs(cosines) > _PERPENDICULAR).any(1))


def perpendicular(rows: Floats, directions: Floats) -> Floats:
    """Orthonormal combinations of the independent `rows` that do not change along any of the directions."""
    span = np.linalg.qr(unit_rows(rows).T)[0].T
    if not (len(span) and len(directions)):
        return span
    left, cosines, _ = np.linalg.svd(span @ unit_rows(directions).T)
    return np.asarray(left[:, np.count_nonzero(cosines > _PERPENDICULAR) :].T @ span)


def along(matrix: Floats, basis: Floats) -> Floats:
    """The matrix in the coordinates of the orthonormal rows of `basis`, which mostly just pick parameters."""
    picked = np.flatnonzero(basis.ravel() == 1) % basis.shape[1]
    return matrix[np.ix_(picked, picked)] if len(picked) == len(basis) else basis @ matrix @ basis.T


def solve_along(information: Floats, basis: Floats, gradient: Floats) -> Floats:
    """The Newton step of parameters that move only along the rows of `basis`."""
    return np.asarray(basis.T @ np.linalg.solve(along(information, basis), basis @ gradient))


def inverse(information: Floats, basis: Floats) -> Floats:
    """The covariance of parameters that move only along the rows of `basis`."""
    return basis.T @ np.linalg.solve(along(information, basis), basis)
