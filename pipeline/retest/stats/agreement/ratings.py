"""Answers as patterns with frequencies, so that a table and a list of people are one kind of thing."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from retest.stats.arrays import Floats, Integers, divide
from retest.stats.crosstab import crosstab
from retest.stats.frequencies import square_tables
from retest.stats.survey.design import Design, Weighting
from retest.stats.survey.domain import Domain

_BLOCK_CELLS = 2**20


@dataclass(frozen=True)
class Surveyed(Domain):
    """`patterns`, rows × items, has each row's place in an array of items × patterns, flattened."""

    patterns: Integers

    def variance(self, values: Floats) -> Floats:
        """Of each item's weighted total of a value for each pattern."""
        scores = np.append(np.nan_to_num(values) * self.scale[:, None], 0).take(self._places)
        return np.where(self.df > 0, self.design.variances(scores), np.nan)

    @cached_property
    def _places(self) -> Integers:
        return np.where(self.among, self.patterns, -1)


@dataclass(frozen=True)
class Ratings:
    """`counts` is items × patterns. The other arrays list the answers, so a gap costs nothing.

    An answer has its `pattern`, a position in the flattened `counts`, its `occasion` and its `category`.
    Only patterns of two or more answers count. All people weigh the same, or else `by_answer` all answers.
    If they were `surveyed`, an item's `counts` are weights that add up to its number of people.
    """

    counts: Floats
    pattern: Integers
    occasion: Integers
    category: Integers
    occasions: int
    categories: int
    by_answer: bool = False
    surveyed: Surveyed | None = None

    @classmethod
    def from_patterns(cls, patterns: Integers, counts: Floats, categories: int) -> Self:
        """`patterns` broadcasts to items × patterns × occasions, with −1 for no answer."""
        answered = patterns >= 0
        counts = counts * (answered.sum(axis=-1) >= 2)
        shape = (*counts.shape, patterns.shape[-1])
        given = np.logical_and(answered, counts[..., None] > 0, order="C")
        pattern, occasion = np.divmod(np.flatnonzero(given), shape[-1])
        category = np.broadcast_to(patterns, shape)[given].astype(np.intp)
        return cls(counts, pattern, occasion, category, shape[-1], categories)

    @classmethod
    def from_tables(cls, tables: Floats) -> Self:
        """The cells of an items × categories × categories stack."""
        items, size, _ = tables.shape
        return cls.from_patterns(_all_patterns(size, 2), tables.reshape(items, size**2), size)

    @classmethod
    def from_rows(cls, answers: Integers, categories: int, counts: Weighting) -> Self:
        """People × items × occasions, with a pattern for each row."""
        if isinstance(counts, Design):
            rows = np.arange(answers[:, :, 0].size).reshape(answers.shape[1::-1]).T
            return cls.from_rows(answers, categories, counts.weights)._under(counts, answers, rows)
        return cls.from_patterns(answers.swapaxes(0, 1), counts.astype(float), categories)

    @classmethod
    def from_answers(cls, answers: Integers, categories: int, counts: Weighting) -> Self:
        """The same, but tabulated when there are fewer possible patterns than rows."""
        rows, items, occasions = answers.shape
        if (categories + 1) ** occasions >= rows:
            return cls.from_rows(answers, categories, counts)
        if isinstance(counts, Design):
            places = _places(answers, categories)
            return cls.from_answers(answers, categories, counts.weights)._under(counts, answers, places)
        tables = crosstab(list(np.moveaxis(answers, 2, 0)), (categories,) * occasions, counts, gaps=True)
        patterns = _all_patterns(categories + 1, occasions) - 1
        return cls.from_patterns(patterns, tables.reshape(items, -1).astype(float), categories)

    def _under(self, design: Design, answers: Integers, patterns: Integers) -> Self:
        surveyed = Surveyed(design, np.einsum("rio->ri", answers >= 0, dtype=np.int16) > 1, patterns)
        return replace(self, counts=self.counts * surveyed.scale[:, None], surveyed=surveyed)

    def by_row(self, values: Floats, answers: Integers) -> Floats:
        """For each row of the `answers` that these came from, its patterns' values summed over the items."""
        rows, items, _ = answers.shape
        if self.counts.shape[1] == rows:
            return np.asarray(values.sum(axis=-2))
        flat, sums = values.reshape(len(values), -1), np.empty((len(values), rows))
        step = max(1, _BLOCK_CELLS // 4 // items)
        for start in range(0, rows, step):
            cell = _places(answers[start : start + step], self.categories)
            sums[:, start : start + step] = flat.take(cell, axis=1).sum(axis=2)
        return sums

    @cached_property
    def item(self) -> Integers:
        return self.pattern // max(self.counts.shape[1], 1)

    @cached_property
    def answers(self) -> Floats:
        """How many answers each pattern holds. One that does not count passes for a pair."""
        return np.maximum(self.summed(np.ones(len(self.pattern))), 2)

    @cached_property
    def answers_per_person(self) -> Floats:
        return self.average(self.answers)

    @cached_property
    def comparisons(self) -> Floats:
        """The harmonic mean of the people's numbers of pairs of answers."""
        return divide(1, self.average(2 / (self.answers * (self.answers - 1))))

    @cached_property
    def weights(self) -> Floats:
        """What one answer of each pattern counts for. A person's answers add up to 1, on average."""
        each = self.answers_per_person[:, None] if self.by_answer else self.answers
        return np.broadcast_to(np.nan_to_num(1 / each), self.counts.shape)

    @cached_property
    def margins(self) -> Floats:
        """Occasions × items × categories: the weight of the answers of each kind."""
        return self.margins_of(self.each_answer(self.weights))

    @property
    def shares(self) -> Floats:
        """Items × categories: each category's share of all answers."""
        return proportions(self.margins.sum(axis=0))

    def weighing_answers(self) -> Self:
        return replace(self, by_answer=True)

    def average(self, values: Floats) -> Floats:
        """Each item's mean over its people, from a value for each pattern."""
        return divide((self.counts * values).sum(axis=1), self.counts.sum(axis=1))

    def summed(self, values: Floats) -> Floats:
        """Each pattern's sum, from a value for each answer."""
        return np.bincount(self.pattern, values, self.counts.size).astype(float).reshape(self.counts.shape)

    def each_answer(self, values: Floats) -> Floats:
        """From a value for each pattern."""
        return values.take(self.pattern)

    def looked_up(self, values: Floats) -> Floats:
        """Each answer's entry in `values`, which broadcasts to `margins`."""
        return np.broadcast_to(values, self.margins.shape).take(self._cell)

    def margins_of(self, values: Floats) -> Floats:
        """The sums over all people of a value for each answer."""
        shape = (self.occasions, len(self.counts), self.categories)
        totals = np.bincount(self._cell, values * self.each_answer(self.counts), int(np.prod(shape)))
        return totals.astype(float).reshape(shape)

    def apart(self, distances: Floats) -> Floats:
        """Each answer's mean distance from the others of its pattern.

        `distances` is categories × categories, or one such matrix for each item.
        """
        pattern, category, alike, position = self._tallies
        distances = np.broadcast_to(distances, (len(self.counts), *distances.shape[-2:]))
        total, at = np.zeros(len(pattern)), np.arange(len(pattern))
        for lag in range(1, self.categories):
            at = at[at + lag < len(pattern)]
            at = at[pattern[at] == pattern[at + lag]]
            if not at.size:
                break
            distance = distances[pattern[at] // self.counts.shape[1], category[at], category[at + lag]]
            total[at] += distance * alike[at + lag]
            total[at + lag] += distance * alike[at]
        return total[position] / (self.each_answer(self.answers) - 1)

    def disagreement(self, distances: Floats) -> Floats:
        """Each pattern's mean distance between two answers, times its weight."""
        return self.summed(self.apart(distances)) * self.weights

    def mean_of(self, values: Floats) -> Floats:
        """Each pattern's mean of its answers' values, weighted likewise. `values` broadcasts to `margins`."""
        return self.summed(self.looked_up(values)) * self.weights

    @cached_property
    def _cell(self) -> Integers:
        return (self.occasion * len(self.counts) + self.item) * self.categories + self.category

    @cached_property
    def _tallies(self) -> tuple[Integers, ...]:
        """The distinct answers of each pattern, how often each is given, and which each answer is."""
        keys = self.pattern * self.categories + self.category
        distinct, position, alike = np.unique(keys, return_inverse=True, return_counts=True)
        return *np.divmod(distinct, max(self.categories, 1)), alike, position


def item_blocks(answers: Integers, categories: int, *, by_row: bool = False) -> Iterator[slice]:
    """As many items at a time as keep their `Ratings` small."""
    rows, items, occasions = answers.shape
    # A block by row is wider, since each one has to pass over all of a survey's replicate weights.
    patterns = rows // 4 if by_row else min(rows, (categories + 1) ** occasions)
    step = max(1, _BLOCK_CELLS // max(patterns * occasions, 1))
    return (slice(start, start + step) for start in range(0, items, step))


def _places(answers: Integers, categories: int) -> Integers:
    """Rows × items: where each one's pattern stands in the flattened table of all patterns."""
    cell = np.arange(answers.shape[1])
    for codes in np.moveaxis(answers, 2, 0):
        cell = cell * (categories + 1) + 1 + codes
    return cell


def _all_patterns(size: int, occasions: int) -> Integers:
    return np.indices((size,) * occasions).reshape(occasions, size**occasions).T


def proportions(counts: Floats) -> Floats:
    return divide(counts, counts.sum(axis=-1, keepdims=True))


def table_stack(tables: ArrayLike) -> tuple[Floats, tuple[int, ...]]:
    """The tables as one stack, and the shape in which they came."""
    counts = square_tables(tables).astype(float)
    shape = counts.shape[:-2]
    return counts.reshape(int(np.prod(shape)), *counts.shape[-2:]), shape


def coded_answers(answers: ArrayLike, categories: int) -> Integers:
    """The answers as people × items × occasions."""
    codes = np.asarray(answers)
    if codes.ndim not in (2, 3) or codes.shape[-1] < 2:
        raise ValueError(
            f"answers has shape {codes.shape}; it must be people × occasions or people × items × occasions, "
            "with two or more occasions"
        )
    if codes.dtype.kind not in "iu" or codes.min(initial=0) < -1 or (codes >= categories).any():
        raise ValueError(f"answers must hold integers from 0 to {categories - 1}, or −1 for no answer")
    return codes if codes.ndim == 3 else codes[:, None]
