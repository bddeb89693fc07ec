"""The design of a cumulative-logit model, which lets the binary fitters serve it.

With F the logistic function, the chance of a category between the cuts a < b is

    F(η − a) − F(η − b) = F(η − a) · (1 − F(η − b)) · (1 − exp(a − b)).

So an answer is two binary halves, an event at the cut below it and none at the cut above, times a factor for
the spacing of the cuts that holds neither predictors nor random effects. The first cut is at 0, and each
other has a column that is −1 in its halves.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from retest.stats.arrays import Flags, Floats, Integers
from retest.stats.models.design import Block, Chunk, Design
from retest.stats.newton import Surface

# Below this gap between two cuts the likelihood goes on as a parabola, which leads a stray step back.
_LEAST_GAP = 1e-7


@dataclass(frozen=True)
class Spacing:
    """The cuts' columns, and how many answers lie between each two neighbours."""

    columns: slice
    between: Floats
    responses: float

    def terms(self, point: Floats) -> tuple[Floats, Floats, Floats]:
        """For each gap: log(1 − exp(−gap)), its slope, and minus its second derivative."""
        gaps = np.diff(point[self.columns], prepend=0)
        held = gaps.clip(_LEAST_GAP, 300)
        slopes, short = 1 / np.expm1(held), np.maximum(held - gaps, 0)
        bends = slopes * (1 + slopes)
        return -np.log1p(slopes) - short * (slopes + bends * short / 2), slopes + bends * short, bends

    def surface(self, point: Floats) -> Surface:
        values, slopes, bends = (self.between * each for each in self.terms(point))
        gaps = np.zeros((len(values), len(point)))
        gaps[:, self.columns] = np.eye(len(values)) - np.eye(len(values), k=-1)
        return Surface(point, float(values.sum()), slopes @ gaps, (gaps.T * bends) @ gaps)


@dataclass(frozen=True)
class OrdinalChunk(Chunk):
    """The cells are halves, as items × 2 × occasions. `plain` has the whole answers and the other columns."""

    plain: Chunk
    cuts: Integers
    occasions: int
    spacing: Spacing

    @property
    def width(self) -> int:
        return self.plain.width + len(self.spacing.between)

    @property
    def portions(self) -> Floats:
        """The part of its answer that each half is."""
        return self.used / np.maximum(self.whole(self.used), 1)[self._answers]

    def with_blocks(self, *blocks: Block) -> Self:
        return replace(self, plain=self.plain.with_blocks(*blocks))

    def whole(self, values: Floats) -> Floats:
        halves = self._halves(values)
        return np.asarray(halves[:, 0] + halves[:, 1]).reshape(-1, *values.shape[1:])

    def with_spacing(self, residuals: Floats, coefficients: Floats) -> Floats:
        slopes, used = np.append(self.spacing.terms(coefficients)[1], 0), self._halves(self.used)
        slopes = slopes.take(self._halves(self.cuts)[:, 0]) * used[:, 0] * used[:, 1]
        return np.asarray(residuals + np.stack([slopes, -slopes], axis=1).reshape(residuals.shape))

    def linear(self, coefficients: Floats) -> Floats:
        own = coefficients[self.spacing.columns]
        places = np.concatenate([np.zeros((1, *own.shape[1:])), own])
        at_cuts = places.take(self.cuts if own.ndim == 1 else self._person_cuts)
        plain = self.plain.linear(coefficients[self._others]).reshape(-1, 1, self.occasions, len(self.counts))
        return np.asarray(plain - self._halves(at_cuts)).reshape(self.used.shape)

    def by_person(self, values: Floats) -> Floats:
        if values.ndim == 2:
            own = self._by_person_and_cut(values)
        else:
            own = np.stack([self._by_person_and_cut(each) for each in values.swapaxes(0, 1)], axis=1)
        return self._joined(self.plain.by_person(self.whole(values)), -own)

    def by_cell(self, values: Floats) -> Floats:
        own = self._by_cell_and_cut(values * self.counts, self.cuts)
        return self._joined(self.plain.by_cell(self.whole(values)), -own)

    def total(self, values: Floats) -> Floats:
        own = self._by_person_and_cut(values) @ self.counts
        return self._joined(self.plain.total(self.whole(values)), -own)

    def gram(self, weights: Floats, partners: Integers | None = None) -> Floats:
        """The two halves of an answer must have the halves of one answer as their partners."""
        counted, size = weights * self.counts, len(self.spacing.between) + 1
        if partners is None:
            plain = self.plain.gram(self.whole(weights))
            right = left = self._crossed(counted, self.cuts)
            own = np.diag(np.bincount(self.cuts.ravel(), counted.ravel(), size))
        else:
            plain = self.plain.gram(self.whole(weights), self._halves(self._answers[partners])[:, 0].ravel())
            back, theirs = np.argsort(partners), self.cuts[partners]
            right, left = self._crossed(counted, theirs), self._crossed(counted[back], self.cuts[back])
            own = np.bincount((self.cuts * size + theirs).ravel(), counted.ravel(), size**2).reshape(size, -1)
        return self._joined(
            self._joined(plain.T, -right.T).T, self._joined(-left, own[1:, 1:].T.astype(float)).T
        )

    def squares(self, weights: Floats, directions: Floats, partners: Integers | None = None) -> Floats:
        if partners is not None:
            raise ValueError("an ordinal model has no working correlation")
        others, own = directions[:, self._others], directions[:, self.spacing.columns]
        total = self.plain.squares(self.whole(weights), others) + own**2 @ self._by_person_and_cut(weights)
        for cut, along in enumerate(own.T, 1):
            sums = self.plain.by_person(self.whole(weights * (self.cuts == cut)))
            total -= (2 * along[:, None] * others) @ sums
        return np.asarray(total)

    def _halves(self, values: NDArray[Any]) -> NDArray[Any]:
        return values.reshape(-1, 2, self.occasions, *values.shape[1:])

    def _joined(self, plain: Floats, own: Floats) -> Floats:
        at = self.spacing.columns.start
        return np.concatenate([plain[:at], own, plain[at:]])

    @cached_property
    def _others(self) -> Integers:
        return np.delete(np.arange(self.width), self.spacing.columns)

    @cached_property
    def _answers(self) -> Integers:
        """The cell of `plain` that each half belongs to."""
        return np.arange(len(self.plain.used)).reshape(-1, self.occasions).repeat(2, 0).ravel()

    @cached_property
    def _person_cuts(self) -> Integers:
        return self.cuts * len(self.counts) + np.arange(len(self.counts))

    def _sums(self, places: Integers, values: Floats, length: int) -> Floats:
        sums = np.bincount(places.ravel(), values.ravel(), (len(self.spacing.between) + 1) * length)
        return np.asarray(sums, float).reshape(-1, length)[1:]

    def _by_person_and_cut(self, values: Floats, cuts: Integers | None = None) -> Floats:
        people = len(self.counts)
        places = self._person_cuts if cuts is None or cuts is self.cuts else cuts * people + np.arange(people)
        return self._sums(places, values, people)

    def _by_cell_and_cut(self, values: Floats, cuts: Integers) -> Floats:
        cells = len(self.plain.used)
        return self._sums(cuts * cells + self._answers[:, None], values, cells)

    def _crossed(self, weights: Floats, cuts: Integers) -> Floats:
        """Σ weight · x over the halves at each of these cuts: the other columns × cuts."""
        parts = []
        for _, block in self.plain.blocks:
            scaled = weights if block.multiplier is None else weights * block.multiplier[self._answers]
            sums = self._by_person_and_cut if block.on_people else self._by_cell_and_cut
            parts.append(block.operator @ sums(scaled, cuts).T)
        return np.concatenate(parts)


@dataclass(frozen=True)
class OrdinalDesign(Design):
    """`events`, `used` and `cuts` are items × (2 × occasions) × people. `blocks` are of whole answers."""

    cuts: Integers
    cut_columns: slice

    @classmethod
    def of(cls, answers: Design, ranks: Integers, categories: int) -> Self:
        """`ranks` count from 0 among the categories in use."""
        used = np.concatenate([answers.used & (ranks > 0), answers.used & (ranks < categories - 1)], axis=1)
        events = np.concatenate([answers.used, np.zeros_like(answers.used)], axis=1)
        cuts = np.concatenate([ranks - 1, ranks], axis=1).clip(0, categories - 2)
        columns = slice(answers.width, answers.width + categories - 2)
        return cls(events, used, answers.counts, answers.blocks, cuts, columns)

    @property
    def width(self) -> int:
        return super().width + int(self.cut_columns.stop - self.cut_columns.start)

    @cached_property
    def plain(self) -> Design:
        answered = np.logical_or(*np.split(self.used, 2, axis=1))
        return Design(answered, answered, self.counts, self.blocks, survey=self.survey)

    @cached_property
    def spacing(self) -> Spacing:
        inner, gaps = np.logical_and(*np.split(self.used, 2, axis=1)), self.width - self.plain.width
        below = np.split(self.cuts, 2, axis=1)[0][inner]
        between = np.bincount(below, np.broadcast_to(self.counts, inner.shape)[inner], gaps)
        return Spacing(self.cut_columns, between.astype(float), self.responses)

    def spaced(self, surface: Surface) -> Surface:
        return surface + self.spacing.surface(surface.point)

    def changes(self, axes: int | tuple[int, ...]) -> bool:
        passed = np.where(self.used & self.events.astype(bool), self.cuts, -1).max(axes)
        missed = np.where(self.used & ~self.events.astype(bool), self.cuts, self.cuts.max() + 1).min(axes)
        return bool((passed >= missed).any())

    def chunks(self, depth: int = 1) -> Iterator[Chunk]:
        for plain in self.plain.chunks(2 * depth):
            used = self.used[..., plain.rows].reshape(2 * len(plain.used), -1)
            events = self.events[..., plain.rows].reshape(used.shape) * used
            cuts = self.cuts[..., plain.rows].astype(np.int64).reshape(used.shape)
            halves = (plain.rows, events.astype(float), used.astype(float), plain.counts, ())
            yield OrdinalChunk(*halves, plain, cuts, self.used.shape[1] // 2, self.spacing)

    def without(self, answers: Flags) -> Self:
        rows = np.flatnonzero((self.used & ~answers).any((0, 1)))
        return replace(super().without(answers), cuts=self.cuts.take(rows, -1))
