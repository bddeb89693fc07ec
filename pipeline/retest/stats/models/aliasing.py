"""Predictors that others explain. As in R, the later one is dropped."""

from collections.abc import Mapping

import numpy as np

from retest.stats.arrays import Floats
from retest.stats.models.coding import Coding, Key, Term
from retest.stats.subspaces import dependencies, unit_rows


def redundant_columns(coding: Coding, gram: Floats) -> dict[Key, Floats]:
    """The main effects that earlier ones explain, and those of their interactions that other columns explain.

    Each comes with the direction along which it cancels against them.
    """
    at = coding.positions
    main = dependencies(gram, [column for key, column in at.items() if len(key) <= 1])[1]
    if not main:
        return {}
    parts = {key[0] for key, column in at.items() if column in main}
    suspects = [key for key in at if parts & set(key)]
    order = sorted(at, key=lambda key: (len(key), key in suspects and len(key) > 1))
    free = dependencies(gram, [at[key] for key in order])[1]
    return {key: free[at[key]] for key in suspects if at[key] in free}


def explaining_terms(coding: Coding, key: Key, direction: Floats) -> list[Term]:
    involved = (other for other, column in coding.positions.items() if abs(direction[column]) > 1e-6)
    return list(
        dict.fromkeys(tuple(name for name, _ in other) for other in involved if other not in ((), key))
    )


def reported_coding(coding: Coding, redundant: Mapping[Key, Floats], width: int) -> Floats:
    """The uncentring matrix, with what it would give a redundant column passed to those that explain it."""
    plain = np.pad(coding.uncentring, ((0, 0), (0, width - len(coding.positions))))
    if not redundant:
        return plain
    rows, directions = (
        plain[[coding.positions[key] for key in redundant]],
        np.array(list(redundant.values())).T,
    )
    rows = unit_rows(rows)
    return np.asarray(plain - plain @ directions @ np.linalg.pinv(rows @ directions) @ rows)
