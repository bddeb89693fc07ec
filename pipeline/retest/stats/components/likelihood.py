"""The likelihood at one set of variances, from Henderson's equations with the subjects eliminated.

In units of the error variance, R is the covariance of the answers that each subject's own effects and the
error give, W the shared columns, and P = R⁻¹ − R⁻¹ W C⁻¹ W' R⁻¹ takes all the effects out of a vector.
"""

from functools import cached_property

import numpy as np
from scipy import linalg, sparse

from retest.stats.arrays import Floats, divide
from retest.stats.components.layout import Layout, Matrix, dense


class Likelihood:
    """`variances` are those of the layout's terms, and then the error's."""

    def __init__(self, layout: Layout, values: Floats, variances: Floats, restricted: bool) -> None:
        self.layout, self.variances, self.error = layout, variances, variances[-1]
        self._values, self._restricted = values, restricted
        self.ratios, counts = variances[:-1] / self.error, layout.answers.counts

        self._left = 1 / (1 + self.ratios[layout.first_term] * layout.sizes)
        self._shrunk = self.ratios[layout.first_term] * self._left
        blocks, mixed, shared = layout.through_first(self._shrunk)
        self._blocks, self._mixed = layout.blocks - blocks, layout.second_shared.reshape(mixed.shape) - mixed

        sds = np.sqrt(self.ratios[layout.second_terms])
        own = self._blocks * np.outer(sds, sds) + np.eye(layout.width)
        # Products with the root keep twice the digits that products with the inverse would.
        self._own_root = np.linalg.inv(np.linalg.cholesky(own)) * sds
        half = self._own_root @ self._mixed
        # The same array on both sides halves the work of the product.
        counted = _stacked(half * np.sqrt(counts)[:, None, None])
        self.gram = layout.shared_shared - shared - dense(counted.T @ counted)

        crossed = len(layout.crossed_terms)
        self._sds = np.append(np.sqrt(self.ratios[layout.crossed_terms]), np.ones(layout.fixed))
        equations = self.gram * np.outer(self._sds, self._sds) + np.diag(np.arange(len(shared)) < crossed)
        self._root = np.linalg.cholesky(equations)
        # Maximum likelihood integrates over the crossed effects alone, and REML over the fixed ones too.
        self._integrated = len(shared) if restricted else crossed
        self._df = layout.answers.weights.sum() - layout.fixed * restricted

        effects, residuals = self._project(values[:, None])
        self.effects, self.residuals = effects[:, 0], residuals[:, 0]
        determinant = counts @ np.linalg.slogdet(own)[1] - counts[layout.owners] @ np.log(self._left)
        determinant += 2 * np.log(np.diag(self._root)[: self._integrated]).sum()
        squares = (layout.answers.weights * values) @ self.residuals / self.error
        self.value = -float(determinant + squares + self._df * np.log(2 * np.pi * self.error)) / 2

    def at(self, variances: Floats) -> "Likelihood":
        return Likelihood(self.layout, self._values, variances, self._restricted)

    @cached_property
    def inverse(self) -> Floats:
        """C⁻¹. Times the error variance, it is the covariance of the shared effects' errors."""
        return np.asarray(self._leading_inverse(len(self._root)) * np.outer(self._sds, self._sds))

    @cached_property
    def traces(self) -> Floats:
        """For each term and the error, tr(Z' P Z): what its `squares` are expected to be."""
        layout, counts = self.layout, self.layout.answers.counts
        scaled = self._leading_inverse(self._integrated)
        inverse = scaled * np.outer(self._sds, self._sds)
        traces = counts @ self._own_traces[:, :-1]

        # What follows is linear in `mixed` within a subject, so one large product with the inverse serves.
        carried = (_stacked(self._mixed) @ inverse).reshape(self._mixed.shape)
        solved, solved_carried = (
            self._own_root.mT @ (self._own_root @ each) for each in (self._mixed, carried)
        )
        left = self._mixed - self._blocks @ solved
        taken = counts @ np.vecdot(carried - self._blocks @ solved_carried, left)
        traces -= np.bincount(layout.second_terms, taken, len(traces))
        blocks, mixed, shared = self._twice_left
        taken = counts @ np.vecdot(blocks @ solved - 2 * mixed, solved_carried)
        traces[layout.first_term] -= (inverse * shared).sum() + taken.sum()

        # Two forms of one quantity. Each loses its digits where the other keeps them.
        ratios = self.ratios[layout.crossed_terms]
        diagonal = divide(1 - np.diag(scaled)[: len(ratios)], ratios)
        small = np.flatnonzero(ratios * np.diag(self.gram)[: len(ratios)] < 1e-3)
        diagonal[small] = self.gram[small, small] - (self.gram[small] @ inverse * self.gram[small]).sum(1)
        traces += np.bincount(layout.crossed_terms, diagonal, len(traces))
        return np.maximum(np.append(traces, self._df - self.ratios @ traces), 0)

    @cached_property
    def squares(self) -> Floats:
        """For each term and the error, the squared sums of the residuals over its levels."""
        return np.asarray((self.layout.answers.weights * self.residuals) @ self._level_sums / self.error)

    @property
    def gradient(self) -> Floats:
        return np.asarray((self.squares - self.traces) / (2 * self.error))

    @cached_property
    def information(self) -> Floats:
        """The average information (Gilmour et al. 1995), with each term scaled to its expected size.

        The scaling is 1 at a maximum. Elsewhere it makes a step nearly Fisher's, which is exact if balanced.
        """
        silent = self.squares <= 1e-14 * self.traces
        scale = np.sqrt(np.nan_to_num(divide(self.traces, self.squares * ~silent)))
        average = (self._level_sums.T * self.layout.answers.weights) @ self._projected_sums[1] / self.error
        np.fill_diagonal(average, np.abs(np.diag(average)))
        scaled = (average + average.T) / 2 * np.outer(scale, scale) + np.diag(silent * self.traces**2)
        return np.asarray(scaled / (2 * self.error**2))

    def subject_gradients(self) -> Floats:
        """What one subject of each row adds to the gradient, if the crossed effects are not drawn anew."""
        layout, answers = self.layout, self.layout.answers
        parts = self._level_sums.copy()
        for term in np.unique(layout.crossed_terms):
            parts[:, term] = 2 * (parts[:, term] - layout.shared @ self._projected_sums[0][:, term])
        squares = (
            np.column_stack([answers.by_subject(part * self.residuals) for part in parts.T]) / self.error
        )
        shares = np.nan_to_num(divide(self._own_traces, answers.counts @ self._own_traces))
        return np.asarray((squares - shares * (answers.counts @ squares)) / (2 * self.error))

    @cached_property
    def _own_traces(self) -> Floats:
        """tr(Z' R⁻¹ Z) of each subject, for its own terms and the error."""
        layout = self.layout
        root = self._own_root
        diagonal = np.einsum("sbb->sb", self._blocks) - ((root @ self._blocks) ** 2).sum(1)
        traces = diagonal @ np.eye(len(self.ratios))[layout.second_terms]
        first = np.bincount(layout.owners, self._left * layout.sizes, len(traces))
        traces[:, layout.first_term] = first - (root @ self._twice_left[0] * root).sum((1, 2))
        sizes = np.bincount(layout.owners, layout.sizes, len(traces))
        return np.column_stack([traces, sizes - traces @ self.ratios])

    @cached_property
    def _twice_left(self) -> tuple[Floats, Floats, Floats]:
        return self.layout.through_first(self._left**2)

    @cached_property
    def _level_sums(self) -> Floats:
        """Z Z' P y of each term and the error, as columns. A crossed level sums over all who share it."""
        counted = self.layout.answers.weights * self.residuals
        sums = [
            np.bincount(levels, counted if term in self.layout.crossed_terms else self.residuals)[levels]
            for term, levels in enumerate(self.layout.levels)
        ]
        return np.column_stack([*sums, self.residuals])

    @cached_property
    def _projected_sums(self) -> tuple[Floats, Floats]:
        return self._project(self._level_sums)

    def _project(self, columns: Floats) -> tuple[Floats, Floats]:
        """The shared effects that fit each column, and P times it."""
        totals = self.layout.shared.T @ (self.layout.answers.weights[:, None] * self._whitened(columns))
        effects = self._sds[:, None] * linalg.cho_solve((self._root, True), self._sds[:, None] * totals)
        return effects, self._whitened(columns - self.layout.shared @ effects)

    def _whitened(self, columns: Floats) -> Floats:
        """R⁻¹ times the columns."""
        layout = self.layout
        sums = layout.first.T @ columns
        if layout.width:
            totals = layout.second.T @ columns - layout.second_first @ (self._shrunk[:, None] * sums)
            half = self._own_root @ totals.reshape(*self._blocks.shape[:2], -1)
            effects = (self._own_root.mT @ half).reshape(totals.shape)
            columns, sums = columns - layout.second @ effects, sums - layout.second_first.T @ effects
        return np.asarray(columns - layout.first @ (self._shrunk[:, None] * sums))

    def _leading_inverse(self, size: int) -> Floats:
        inverse = np.zeros_like(self._root)
        if size:
            lower = linalg.lapack.dpotri(self._root[:size, :size], lower=True)[0]
            inverse[:size, :size] = lower + np.tril(lower, -1).T
        return inverse


def _stacked(blocks: Floats) -> Matrix:
    """The subjects' blocks, one under another. They are sparse where each meets few of many raters."""
    rows = blocks.reshape(len(blocks) * blocks.shape[1], blocks.shape[2])
    return sparse.csr_array(rows) if 20 * np.count_nonzero(rows) < rows.size else rows
