"""Predictors, and the standardised columns that their terms give the design."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import combinations, product
from typing import Any

import numpy as np

from retest.stats.arrays import Flags, Floats, Integers
from retest.stats.models.design import Block

# The names of the predictors that a term multiplies. The intercept has none.
Term = tuple[str, ...]
# One column of a term: each of its predictors with a level, or with None if it is continuous.
Key = tuple[tuple[str, int | None], ...]


@dataclass(frozen=True)
class Predictor:
    """`values` has one for each person, or three axes that broadcast to people × items × occasions.

    A factor has `levels`, and integer codes below that number, negative where it is missing.
    A continuous predictor has none, and NaN where it is missing.
    """

    values: Any
    levels: int | None = None


@dataclass(frozen=True)
class CodedFactor:
    """A factor as the model uses it. `values` broadcasts to items × occasions × people.

    `people` counts those with an answer at each level. `means` are those of their answers, before any is set
    aside, and `unanimous` flags the levels where all lie at one end of the scale. `kept` flags the levels
    that stay in the fit, and `uniform` those set aside for having one outcome.
    """

    values: Integers
    reference: int
    people: Integers
    means: Floats
    unanimous: Flags
    kept: Flags
    uniform: Flags

    @property
    def known(self) -> Flags:
        return np.append(self.kept, False)[self.values]

    @property
    def columns(self) -> list[int | None]:
        return [level for level in np.flatnonzero(self.kept).tolist() if level != self.reference]

    def column(self, level: int | None) -> Floats:
        return np.equal(self.values, level or 0).astype(float)


@dataclass(frozen=True)
class Covariate:
    """A continuous predictor as the model uses it. `values` broadcasts to items × occasions × people."""

    values: Floats
    centre: float
    scale: float

    @property
    def known(self) -> Flags:
        return np.isfinite(self.values)

    @property
    def columns(self) -> list[int | None]:
        return [None]

    def column(self, level: int | None) -> Floats:
        return np.where(self.known, (self.values - self.centre) / self.scale, 0.0)


def hierarchy(terms: Sequence[Term]) -> list[Term]:
    """The terms with all that their interactions contain, each once, the lower orders first."""
    given = {frozenset(term): term for term in reversed(terms)}
    implied = [part for term in terms for size in range(1, len(term)) for part in combinations(term, size)]
    once = {frozenset(term): given.get(frozenset(term), term) for term in (*terms, *implied)}
    return sorted(once.values(), key=len)


@dataclass(frozen=True)
class Coding:
    """Treatment coding of `terms`, with the intercept first. `shape` is items, occasions and people."""

    predictors: Mapping[str, CodedFactor | Covariate]
    terms: Sequence[Term]
    shape: tuple[int, ...]

    def take(self, rows: Integers) -> "Coding":
        """The coding of these people alone."""
        predictors: dict[str, Any] = dict(self.predictors)
        for name, each in predictors.items():
            if each.values.shape[-1] > 1:
                predictors[name] = replace(each, values=each.values.take(rows, -1))
        return Coding(predictors, self.terms, (*self.shape[:2], len(rows)))

    def keys(self, term: Term) -> list[Key]:
        return list(product(*([(name, level) for level in self.predictors[name].columns] for name in term)))

    @cached_property
    def positions(self) -> dict[Key, int]:
        """Where each column stands in the design, in the order of the terms."""
        at = {key: index for index, key in enumerate(key for keys in self._layout.values() for key in keys)}
        return {key: at[key] for term in self.terms for key in self.keys(term)}

    @cached_property
    def uncentring(self) -> Floats:
        """The matrix that turns the design's coefficients into those of the predictors as given."""
        at = {frozenset(key): index for key, index in self.positions.items()}
        matrix = np.zeros((len(at), len(at)))
        for key, index in self.positions.items():
            for raw, weight in self._expansion(key):
                matrix[at[raw], index] = weight
        return matrix

    def holding(self, term: Term) -> list[Term]:
        """The interactions that hold the term."""
        return [other for other in self.terms if set(term) < set(other)]

    def within_people(self, term: Term) -> int:
        """How many of a term's columns one person's answers can tell apart; 0 if it lies between people."""
        varying = [self.predictors[name] for name in term if self._side(name) != "people"]
        return math.prod(len(predictor.columns) for predictor in varying) if varying else 0

    def blocks(self, fixed: Mapping[str, CodedFactor | Covariate] | None = None) -> tuple[Block, ...]:
        """The design's blocks. `fixed` gives some predictors one value for everyone."""
        predictors = {**self.predictors, **(fixed or {})}

        def multiplied(key: Key) -> Floats:
            columns = (predictors[name].column(level) for name, level in key)
            return reduce(np.multiply, columns, np.ones((1, 1, 1)))

        blocks = []
        for (on_people, shared), keys in self._layout.items():
            matrix = np.empty((len(keys), *((1, 1, self.shape[2]) if on_people else (*self.shape[:2], 1))))
            for column, key in zip(matrix, keys, strict=True):
                column[...] = multiplied(tuple(part for part in key if part not in shared))
            flat, multiplier = matrix.reshape(len(keys), -1), multiplied(shared) if shared else None
            blocks.append(Block(flat, True, multiplier) if on_people else Block.of_cells(flat, multiplier))
        return tuple(blocks)

    @cached_property
    def _layout(self) -> dict[tuple[bool, Key], list[Key]]:
        """The columns of each block. A term's wider side is the matrix, and the rest of it the multiplier."""
        layout: dict[tuple[bool, Key], list[Key]] = {}
        for term in self.terms:
            people, cells = ([name for name in term if self._side(name) == s] for s in ("people", "cells"))
            on_people = bool(people) and len(self.keys(tuple(people))) >= len(self.keys(tuple(cells)))
            for key in self.keys(term):
                shared = tuple(part for part in key if part[0] not in (people if on_people else cells))
                layout.setdefault((on_people, shared), []).append(key)
        return layout

    def _side(self, name: str) -> str:
        items, occasions, people = self.predictors[name].values.shape
        return "people" if items == occasions == 1 else "cells" if people == 1 else "answers"

    def _expansion(self, key: Key) -> Iterator[tuple[frozenset[tuple[str, int | None]], float]]:
        """Multiplies out the (value − centre) / scale of a column's covariates."""
        choices: list[list[tuple[Key, float]]] = []
        for part in key:
            predictor = self.predictors[part[0]]
            if isinstance(predictor, Covariate):
                choices.append([((part,), 1 / predictor.scale), ((), -predictor.centre / predictor.scale)])
            else:
                choices.append([((part,), 1.0)])
        for chosen in product(*choices):
            yield frozenset(p for parts, _ in chosen for p in parts), math.prod(w for _, w in chosen)
