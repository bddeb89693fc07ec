"""Checks on arguments that count people or place categories."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from retest.stats.arrays import Floats, Integers
from retest.stats.survey.design import Design


def checked_counts(counts: ArrayLike, name: str) -> Floats:
    values = np.asarray(counts, float)
    if not (np.isfinite(values) & (values >= 0) & (values == np.floor(values))).all():
        raise ValueError(f"{name} must hold counts: whole numbers, none of them negative")
    return values


def square_tables(tables: ArrayLike) -> Integers:
    """One square table of counts, or a stack of them."""
    counts = checked_counts(tables, "tables")
    if counts.ndim < 2 or counts.shape[-1] != counts.shape[-2]:
        raise ValueError(f"tables has shape {counts.shape}; its last two axes must have the same length")
    return counts.astype(np.int64)


def row_counts(counts: ArrayLike | Design | None, rows: int) -> NDArray[Any]:
    """How many people each row stands for: one, unless `counts` is given. A design gives its weights."""
    if isinstance(counts, Design):
        return counts.weights
    if counts is None:
        return np.ones(rows, np.int64)
    if np.shape(counts) != (rows,):
        raise ValueError(
            f"counts has shape {np.shape(counts)}; it must hold one number for each of {rows} rows"
        )
    return checked_counts(counts, "counts").astype(np.int64)


def checked_scores(scores: ArrayLike | None, size: int, name: str = "scores") -> Floats:
    """The positions unless given. Centred, which keeps scores such as years well conditioned."""
    values = np.arange(size, dtype=float) if scores is None else np.asarray(scores, float)
    if values.shape != (size,) or not np.isfinite(values).all():
        raise ValueError(f"{name} must be {size} finite numbers, one for each category")
    return np.asarray(values - values.sum() / max(size, 1))
