"""Who changed their answer, and how, in square tables with the first occasion down the rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from retest.stats.arrays import Flags, Integers
from retest.stats.frequencies import square_tables
from retest.stats.results import Numbers

# Five expected in each direction, the usual condition for chi-square.
LEAST_CHANGERS = 10


@dataclass(frozen=True)
class Changes:
    """Of `n` people, those who `gained` and `lost` an attribute. The arrays broadcast together."""

    gained: NDArray[Any]
    lost: NDArray[Any]
    n: NDArray[Any]

    def __post_init__(self) -> None:
        if np.any((np.minimum(self.gained, self.lost) < 0) | (self.changers > self.n)):
            raise ValueError("gained and lost must not be negative, nor add up to more than n")

    @property
    def changers(self) -> Integers:
        return np.asarray(self.gained + self.lost)

    @property
    def sparse(self) -> Flags:
        """Some changed, but too few for a large-sample test."""
        return (self.changers > 0) & (self.changers < LEAST_CHANGERS)


def too_few_changers(changers: Numbers, df: int) -> Numbers:
    """Whether a likelihood-ratio test that rests on those who changed would reject too often."""
    return df > 0 and changers < LEAST_CHANGERS * (df + 1 if df > 1 else 1)


def category_changes(tables: ArrayLike) -> Changes:
    """Moves into and out of each category, along the last axis."""
    counts = square_tables(tables)
    stayed = counts.diagonal(axis1=-2, axis2=-1)
    return Changes(counts.sum(-2) - stayed, counts.sum(-1) - stayed, counts.sum((-2, -1))[..., None])


def threshold_changes(tables: ArrayLike) -> Changes:
    """Moves into and out of 'this category or a lower one', for each category along the last axis."""
    below = square_tables(tables).cumsum(-2).cumsum(-1)
    stayed = below.diagonal(axis1=-2, axis2=-1)
    first, second = below[..., -1:].sum(-1), below[..., -1:, :].sum(-2)
    return Changes(second - stayed, first - stayed, first[..., -1:])


def direction_changes(tables: ArrayLike) -> Changes:
    """Moves up and down the scale. In a 2 × 2 table, to and from the second category."""
    counts = square_tables(tables)
    cells = (-2, -1)
    return Changes(np.triu(counts, 1).sum(cells), np.tril(counts, -1).sum(cells), counts.sum(cells))
