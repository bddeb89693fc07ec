"""Which effects each answer holds, and the cross-products that no variance changes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from retest.stats.arrays import Floats, Integers
from retest.stats.frequencies import row_counts
from retest.stats.survey.design import Design

# A SciPy sparse array, or a dense one where that is faster.
Matrix = Any

ERROR = "error"


def facets_of(term: str) -> list[str]:
    return [name for name in term.split(":") if name != "subject"]


def holds_subject(term: str) -> bool:
    return term == ERROR or "subject" in term.split(":")


@dataclass(frozen=True)
class Answers:
    """The scores that exist, row by row. `facets` number each cell's item, rater and so on."""

    values: Floats
    subjects: Integers
    cells: Integers
    counts: Integers
    facets: Mapping[str, Integers]

    @classmethod
    def of(
        cls, scores: ArrayLike, facets: Mapping[str, ArrayLike], counts: ArrayLike | Design | None
    ) -> Self:
        table = np.asarray(scores, float)
        if table.ndim != 2 or any(np.shape(labels) != table.shape[1:] for labels in facets.values()):
            raise ValueError(
                "scores must be subjects × cells, and each facet must have a label for each cell"
            )
        if np.isinf(table).any():
            raise ValueError("scores must be finite, with NaN for no answer")
        subjects, cells = np.nonzero(~np.isnan(table))
        codes = {name: np.unique(labels, return_inverse=True)[1] for name, labels in facets.items()}
        return cls(table[subjects, cells], subjects, cells, row_counts(counts, len(table)), codes)

    @cached_property
    def weights(self) -> Floats:
        return self.counts[self.subjects].astype(float)

    def levels(self, term: str) -> Integers:
        """Each answer's level of a term, from 0 without gaps. A subject's own levels are consecutive."""
        if term == ERROR:
            return np.arange(len(self.values))
        codes = [self.facets[name] for name in facets_of(term)]
        of_cell = np.unique(codes, axis=1, return_inverse=True)[1].ravel() if codes else None
        key = np.zeros_like(self.cells) if of_cell is None else of_cell[self.cells]
        if holds_subject(term):
            key = key + self.subjects * (key.max() + 1)
        if key.max() > 10 * len(key):
            return np.unique(key, return_inverse=True)[1]
        return np.asarray((np.bincount(key) > 0).cumsum()[key] - 1)

    def by_subject(self, values: Floats) -> Floats:
        return np.asarray(np.bincount(self.subjects, values, len(self.counts)), float)


class Layout:
    """Three tiers of effects, which the likelihood eliminates in turn.

    The `first` is the term with most levels in one subject, whose cross-product is diagonal. The `second`
    are the other terms that hold the subject, in a small block for each. `shared` has the crossed terms,
    and then the fixed effects. A name such as `first_shared` is the cross-product of two tiers.
    """

    def __init__(self, answers: Answers, terms: Sequence[str], design: Matrix) -> None:
        self.answers, self.terms, self.fixed = answers, terms, design.shape[1]
        self.levels = [answers.levels(term) for term in terms]
        subjects, rows = answers.subjects, len(answers.counts)
        within = {j: self._within(self.levels[j]) for j, term in enumerate(terms) if holds_subject(term)}
        self.first_term = max(within, key=lambda j: within[j].max())
        del within[self.first_term]
        crossed = {j: self.levels[j] for j, term in enumerate(terms) if not holds_subject(term)}

        self.first = _indicators([self.levels[self.first_term]], len(subjects))
        self.second_terms, places = _side_by_side(within)
        self.width = len(self.second_terms)
        self.second = _indicators(
            [subjects * self.width + p for p in places], len(subjects), rows * self.width
        )
        self.crossed_terms, columns = _side_by_side(crossed)
        self.shared = sparse.hstack([_indicators(columns, len(subjects)), design], format="csr")

        self.sizes = np.bincount(self.levels[self.first_term])
        self.owners = np.zeros(len(self.sizes), int)
        self.owners[self.levels[self.first_term]] = subjects
        in_block = _indicators(places, len(subjects), self.width)
        self.second_first = (self.second.T @ self.first).tocsr()
        self.first_block = (self.first.T @ in_block).toarray()
        self.blocks = (self.second.T @ in_block).toarray().reshape(rows, self.width, self.width)
        self.second_shared = (self.second.T @ self.shared).toarray()
        self.shared_shared = (self.shared.T @ (sparse.diags_array(answers.weights) @ self.shared)).toarray()
        product = (self.first.T @ self.shared).tocsr()
        self.first_shared = product.toarray() if 5 * product.nnz > np.prod(product.shape) else product

    def through_first(self, weights: Floats) -> tuple[Floats, Floats, Floats]:
        """second × second, second × shared and shared × shared, by way of the first tier's levels."""
        weighted = sparse.diags_array(weights) @ self.first_shared
        counted = sparse.diags_array(self.answers.counts[self.owners].astype(float)) @ weighted
        return (
            (self.second_first @ (weights[:, None] * self.first_block)).reshape(self.blocks.shape),
            dense(self.second_first @ weighted).reshape(*self.blocks.shape[:2], weighted.shape[1]),
            dense(self.first_shared.T @ counted),
        )

    def _within(self, levels: Integers) -> Integers:
        """The levels numbered from 0 in each subject."""
        starts = np.flatnonzero(np.diff(self.answers.subjects, prepend=-1))
        return np.asarray(
            levels - np.minimum.reduceat(levels, starts).repeat(np.diff(starts, append=len(levels)))
        )


def _side_by_side(levels: Mapping[int, Integers]) -> tuple[Integers, list[Integers]]:
    """The term of each column, and for each term the column of each answer."""
    sizes = np.array([each.max() + 1 for each in levels.values()], int)
    columns = [each + start for each, start in zip(levels.values(), sizes.cumsum() - sizes, strict=True)]
    return np.array(list(levels), int).repeat(sizes), columns


def _indicators(columns: Sequence[Integers], rows: int, width: int | None = None) -> Matrix:
    ones = np.array(columns, int).T.ravel()
    shape = rows, ones.max(initial=-1) + 1 if width is None else width
    return sparse.csr_array((np.ones(len(ones)), ones, np.arange(rows + 1) * len(columns)), shape)


def dense(matrix: Matrix) -> Floats:
    return np.asarray(matrix if isinstance(matrix, np.ndarray) else matrix.toarray())
