"""A hierarchical model, written as its highest terms. A term is a sorted tuple of a table's axes."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from retest.stats.model_matrix import indicator_design

Term = tuple[int, ...]


@dataclass(frozen=True)
class Model:
    """`generators` are the terms that no other contains, in order. Build one with `of`."""

    generators: tuple[Term, ...]

    @classmethod
    def of(cls, terms: Iterable[Iterable[int]]) -> Self:
        sets = {frozenset(term) for term in terms}
        return cls(
            tuple(sorted(tuple(sorted(term)) for term in sets if not any(term < other for other in sets)))
        )

    @classmethod
    def of_order(cls, order: int, axes: int) -> Self:
        """Every term of `order` variables."""
        return cls(tuple(combinations(range(axes), order)))

    @cached_property
    def terms(self) -> tuple[Term, ...]:
        """All terms, from the intercept () up."""
        found = {
            term
            for highest in self.generators
            for size in range(len(highest) + 1)
            for term in combinations(highest, size)
        }
        return tuple(sorted(found, key=lambda term: (len(term), term)))

    @property
    def edges(self) -> list[Term]:
        """Those of the association graph."""
        return [term for term in self.terms if len(term) == 2]

    def contains(self, other: "Model") -> bool:
        return set(other.generators) <= set(self.terms)

    def without(self, generator: Term) -> Self:
        kept = (term for term in self.generators if term != generator)
        return self.of([*kept, *combinations(generator, len(generator) - 1)])

    def parameters(self, shape: Sequence[int]) -> int:
        return sum(math.prod(shape[axis] - 1 for axis in term) for term in self.terms)

    def design(self, shape: Sequence[int]) -> csr_array:
        """Treatment coding, with a row for each cell in C order."""
        positions = np.indices(shape).reshape(len(shape), -1)
        factors = []
        for term in self.terms:
            codes, levels = np.zeros(positions.shape[1], int), 1
            for axis in term:
                codes, levels = codes * (shape[axis] - 1) + positions[axis] - 1, levels * (shape[axis] - 1)
            factors.append((np.where(positions[list(term)].all(0), codes, -1), levels))
        return indicator_design(factors)

    def decomposition(self) -> list[Term] | None:
        """The generators, ordered so that each meets all the earlier ones within a single one of them.

        Only a decomposable model, which has a closed-form fit, has such an order.
        """
        left, order = [set(term) for term in self.generators], []
        while len(left) > 1:
            leaf = next((term for term in left if _is_leaf(term, [t for t in left if t is not term])), None)
            if leaf is None:
                return None
            left.remove(leaf)
            order.append(leaf)
        return [tuple(sorted(term)) for term in reversed(order + left)]


def three_way_models() -> list[Model]:
    """The nine models of three variables that hold all main effects, from the simplest up."""
    pairs = list(combinations(range(3), 2))
    chosen = (terms for number in range(4) for terms in combinations(pairs, number))
    return [*(Model.of([(0,), (1,), (2,), *terms]) for terms in chosen), Model.of_order(3, 3)]


def _is_leaf(term: set[int], others: list[set[int]]) -> bool:
    shared = term & set().union(*others)
    return any(shared <= other for other in others)
