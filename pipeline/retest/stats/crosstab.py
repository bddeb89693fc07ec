"""Contingency tables from integer codes, in which a negative code means no answer."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from retest.stats.arrays import Integers

_BLOCK_CELLS = 2**20


def crosstab(
    codes: Sequence[Integers], sizes: Sequence[int], counts: NDArray[Any] | None = None, *, gaps: bool = False
) -> NDArray[Any]:
    """One table per item, over the people who gave all the answers.

    Each array of `codes` is people × items, or broadcasts to it, and makes one axis of the table, with
    `sizes` categories whether they are used or not. Row r stands for `counts[r]` people, or has that weight.
    The result is items × sizes[0] × sizes[1] × ... With `gaps`, each axis begins with a place for no answer.
    """
    people, items = np.broadcast_shapes(*(axis.shape for axis in codes))
    # No answer is counted as a category of its own and cut off afterwards, which needs no mask.
    shape = (items, *(size + 1 for size in sizes))
    totals = np.zeros(math.prod(shape), np.int64 if counts is None else np.result_type(counts, np.int64))
    weighted = counts is not None and bool((counts != 1).any())
    step = max(1, max(_BLOCK_CELLS, totals.size) // items)
    for start in range(0, people, step):
        block = slice(start, start + step)
        cell = np.arange(items)[None, :]
        for axis, size in zip(codes, sizes, strict=True):
            cell = cell * (size + 1) + 1 + axis[block]
        weights = np.repeat(counts[block], items) if weighted and counts is not None else None
        totals += np.bincount(cell.ravel(), weights, totals.size).astype(totals.dtype)
    return totals.reshape(shape)[(slice(None), *[slice(0 if gaps else 1, None)] * len(sizes))]
