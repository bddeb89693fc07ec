"""The design of a model on people × cells, without its long matrix.

A cell is one item on one occasion. Each block of columns is a matrix over the people or over the cells,
times one multiplier per answer. A model of main effects is two blocks with no multiplier. People are the
last axis of every array, so that NumPy's inner loops stay long when a person has few answers.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, combinations_with_replacement, pairwise, product
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from retest.stats.arrays import Flags, Floats, Integers
from retest.stats.newton import Surface
from retest.stats.survey.design import Design as Survey

# The arrays of one chunk of people stay in the processor's cache.
_CHUNK_VALUES = 2**16
# Beyond this many columns, the indicators of items multiply faster as a sparse matrix.
_WIDEST_DENSE = 100


@dataclass(frozen=True)
class Block:
    """`matrix` is columns × people if `on_people`, else columns × cells.

    `multiplier` broadcasts to items × occasions × people in a design, and to cells × people in a chunk.
    """

    matrix: Floats
    on_people: bool
    multiplier: Floats | None = None
    sparse: Any = None

    @classmethod
    def of_cells(cls, matrix: Floats, multiplier: Floats | None = None) -> Self:
        if len(matrix) <= _WIDEST_DENSE:
            return cls(matrix, False, multiplier)
        from scipy.sparse import csr_array

        return cls(matrix, False, multiplier, csr_array(matrix))

    @property
    def operator(self) -> Any:
        """The matrix in the form that multiplies fastest."""
        return self.matrix if self.sparse is None else self.sparse

    def take(self, rows: slice | Integers) -> "Block":
        matrix = self.matrix[:, rows] if self.on_people else self.matrix
        multiplier = self.multiplier
        if multiplier is not None and multiplier.shape[-1] > 1:
            multiplier = multiplier[..., rows]
        return Block(matrix, self.on_people, multiplier, self.sparse)

    def flattened(self, items: int, occasions: int) -> "Block":
        if self.multiplier is None:
            return self
        cells = np.broadcast_to(self.multiplier, (items, occasions, self.multiplier.shape[-1]))
        return replace(self, multiplier=cells.reshape(items * occasions, -1))

    def reordered(self, cells: Integers) -> "Block":
        matrix = self.matrix if self.on_people else self.matrix[:, cells]
        return Block(matrix, self.on_people, None if self.multiplier is None else self.multiplier[cells])

    def times(self, values: Floats) -> Floats:
        if self.multiplier is None:
            return values
        return values * (self.multiplier if values.ndim == 2 else self.multiplier[:, None])


@dataclass(frozen=True)
class Chunk:
    """Some of the people. `used` is 0 or 1, in cells × people, and so is `events` unless it holds scores.

    x is a row of the design.
    """

    rows: slice
    events: Floats
    used: Floats
    counts: Floats
    blocks: tuple[tuple[slice, Block], ...]

    @property
    def width(self) -> int:
        return int(self.blocks[-1][0].stop)

    def with_blocks(self, *blocks: Block) -> Self:
        return replace(self, blocks=(*self.blocks, *_placed(blocks, self.width)))

    def whole(self, values: Floats) -> Floats:
        """For each answer, the sum over its cells. Only an ordinal answer has more than one."""
        return values

    def with_spacing(self, residuals: Floats, coefficients: Floats) -> Floats:
        """The residuals with what the spacing of any cuts adds, so that Σ residual · x is the score."""
        return residuals

    def linear(self, coefficients: Floats) -> Floats:
        """x'b for each answer. `coefficients` is one vector, or a column for each person."""
        total = np.zeros(self.used.shape)
        for columns, block in self.blocks:
            own = coefficients[columns].reshape(len(block.matrix), -1)
            part = (own * block.matrix).sum(0, keepdims=True) if block.on_people else block.operator.T @ own
            total += block.times(part)
        return total

    def by_person(self, values: Floats) -> Floats:
        """Σ value · x over each person's answers: cells × ... × people gives columns × ... × people."""
        sums = np.empty((self.width, *values.shape[1:]))
        for columns, block in self.blocks:
            scaled = block.times(values)
            if block.on_people:
                matrix = block.matrix if values.ndim == 2 else block.matrix[:, None]
                np.multiply(matrix, scaled.sum(0), out=sums[columns])
            else:
                flat = block.operator @ scaled.reshape(len(scaled), -1)
                sums[columns] = flat.reshape(-1, *values.shape[1:])
        return sums

    def by_cell(self, values: Floats) -> Floats:
        """Σ value · x over the people of each cell: columns × cells."""
        return np.concatenate(
            [
                (block.matrix * self.counts) @ block.times(values).T
                if block.on_people
                else block.matrix * (block.times(values) @ self.counts)
                for _, block in self.blocks
            ]
        )

    def total(self, values: Floats) -> Floats:
        """Σ value · x over all answers."""
        return np.concatenate(
            [
                block.matrix @ (block.times(values).sum(0) * self.counts)
                if block.on_people
                else block.matrix @ (block.times(values) @ self.counts)
                for _, block in self.blocks
            ]
        )

    def gram(self, weights: Floats, partners: Integers | None = None) -> Floats:
        """Σ weight · x x' over all answers. With `partners`, the second x is that of the partner cell."""
        gram = np.empty((self.width, self.width))
        for rows, left, columns, right, paired in self._pairs(weights * self.counts, partners):
            if left.on_people == right.on_people:
                part = left.operator @ (right.matrix * paired.sum(0 if left.on_people else 1)).T
            elif left.on_people:
                part = (right.operator @ (paired @ left.matrix.T)).T
            else:
                part = left.operator @ (paired @ right.matrix.T)
            gram[rows, columns] = part
            if partners is None:
                gram[columns, rows] = part.T
        return gram

    def squares(self, weights: Floats, directions: Floats, partners: Integers | None = None) -> Floats:
        """Σ weight · (x'd)² over each person's answers, for each row d: directions × people."""
        total = np.zeros((len(directions), len(self.counts)))
        for rows, left, columns, right, paired in self._pairs(weights, partners):
            first, second = directions[:, rows] @ left.operator, directions[:, columns] @ right.operator
            if left.on_people == right.on_people:
                part = first * second * paired.sum(0) if left.on_people else (first * second) @ paired
            else:
                part = first * (second @ paired) if left.on_people else second * (first @ paired)
            total += 2 * part if partners is None and rows != columns else part
        return total

    def _pairs(
        self, weights: Floats, partners: Integers | None
    ) -> Iterator[tuple[slice, Block, slice, Block, Floats]]:
        """Without partners the products are symmetric, and each pair of blocks comes once."""
        pairs = (
            combinations_with_replacement(self.blocks, 2)
            if partners is None
            else product(self.blocks, [(at, block.reordered(partners)) for at, block in self.blocks])
        )
        for (rows, left), (columns, right) in pairs:
            yield rows, left, columns, right, right.times(left.times(weights))


@dataclass(frozen=True)
class Design:
    """`events` and `used` are items × occasions × people. Row r stands for `counts[r]` people.

    In a `survey` it is one person, and that is their weight.
    """

    events: NDArray[Any]
    used: Flags
    counts: Floats
    blocks: tuple[Block, ...]
    survey: Survey | None = field(default=None, kw_only=True)

    @property
    def width(self) -> int:
        return sum(len(block.matrix) for block in self.blocks)

    @property
    def heads(self) -> Floats:
        """How many people are in each row."""
        return np.ones(len(self.counts)) if self.survey else self.counts

    @property
    def people(self) -> int:
        return int(self.heads.sum())

    @property
    def responses(self) -> float:
        return float(self.plain.used.sum((0, 1)) @ self.counts)

    @property
    def plain(self) -> "Design":
        """The design with one cell for each answer, and the predictors' columns alone."""
        return self

    def spaced(self, surface: Surface) -> Surface:
        """The log-likelihood of the cells, with what the spacing of any cuts adds."""
        return surface

    def changes(self, axes: int | tuple[int, ...]) -> bool:
        """Whether anyone's categories differ along these axes."""
        return bool(((self.used & self.events).any(axes) & (self.used & ~self.events).any(axes)).any())

    def chunks(self, depth: int = 1) -> Iterator[Chunk]:
        """The people, a few at a time. `depth` is how many values the caller holds for each answer."""
        items, occasions, people = self.used.shape
        cells = items * occasions
        # Products of cell blocks cost the same for any number of people, so a wide design takes more at once.
        step = max(_CHUNK_VALUES // (cells * depth), 4 * self.width // depth, 16)
        for start in range(0, people, step):
            rows = slice(start, start + step)
            used = self.used[..., rows]
            blocks = [block.take(rows).flattened(items, occasions) for block in self.blocks]
            yield Chunk(
                rows,
                (self.events[..., rows] * used).astype(float, copy=False).reshape(cells, -1),
                used.astype(float).reshape(cells, -1),
                self.counts[rows],
                _placed(blocks, 0),
            )

    def gram(self) -> Floats:
        """Σ x x' over the answers in use."""
        return sum((chunk.gram(chunk.used) for chunk in self.chunks()), np.zeros((self.width, self.width)))

    def long(self) -> Any:
        """The sparse matrix with a row for each answer, person by person."""
        from scipy import sparse

        people, items, occasions = np.nonzero(np.moveaxis(self.used, 2, 0))
        parts: list[Any] = []
        for block in self.blocks:
            rows = sparse.csr_array(block.matrix.T)[
                people if block.on_people else items * self.used.shape[1] + occasions
            ]
            if block.multiplier is not None:
                rows = (
                    rows * np.broadcast_to(block.multiplier, self.used.shape)[items, occasions, people, None]
                )
            parts.append(rows)
        return sparse.hstack(parts, format="csr")

    def with_items(self, scale: float) -> Self:
        """The design with a further column for each item, which is `scale` in that item's cells."""
        items, occasions, _ = self.plain.used.shape
        indicators = Block.of_cells(np.repeat(np.eye(items), occasions, axis=1) * scale)
        return replace(self, blocks=(*self.blocks, indicators))

    def without(self, answers: Flags) -> Self:
        """The design without these answers, and without the people who are left with none."""
        used = self.used & ~answers
        rows = np.flatnonzero(used.any((0, 1)))
        blocks = tuple(block.take(rows) for block in self.blocks)
        events = self.events.take(rows, -1)
        return replace(
            self,
            events=events,
            used=used.take(rows, -1),
            counts=self.counts[rows],
            blocks=blocks,
            survey=self.survey and self.survey.take(rows),
        )


def _placed(blocks: Sequence[Block], start: int) -> tuple[tuple[slice, Block], ...]:
    edges = pairwise(accumulate((len(block.matrix) for block in blocks), initial=start))
    return tuple((slice(*span), block) for span, block in zip(edges, blocks, strict=True))


def outer_sum(columns: Floats, weights: Floats) -> Floats:
    """Σ weight · v v' over the columns v."""
    return (columns * weights) @ columns.T
