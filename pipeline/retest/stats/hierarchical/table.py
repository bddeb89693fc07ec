"""A table of counts, the fit of a hierarchical model to it, and the comparison of two such fits."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from retest.stats import goodness
from retest.stats.arrays import Flags, Floats, Integers
from retest.stats.frequencies import checked_counts
from retest.stats.goodness import Goodness, compare_fits, deviance, goodness_of_fit, simulated_if_sparse
from retest.stats.hierarchical.model import Model, Term
from retest.stats.model_matrix import independent_columns
from retest.stats.poisson import PoissonFit, fit_poisson, possible_cells
from retest.stats.results import Test
from retest.stats.simulation import tables_with_margins

_MOST_CYCLES = 200


@dataclass(frozen=True)
class ModelFit:
    model: Model
    fitted: Floats
    goodness: Goodness


class MultiwayTable:
    """Counts with an axis for each variable. Cells that are not `possible` are structural zeros."""

    def __init__(self, counts: ArrayLike, *, possible: Flags | None = None) -> None:
        self.counts = checked_counts(counts, "counts")
        self.shape = self.counts.shape
        self.possible = possible_cells(self.counts, possible)
        if not self.counts.any():
            raise ValueError("counts must hold at least one person")
        self._margin_cells: dict[Term, tuple[Integers, Floats]] = {}
        self._ranks: dict[tuple[Model, bytes], int] = {}

    def fit(self, model: Model) -> ModelFit:
        """Maximum likelihood, with the df counted on the cells that are fitted above 0.

        Scaling to the margins is quick, and converges unless cells vanish that no empty margin explains.
        """
        fitted, converged = self.scale(model, _MOST_CYCLES)
        if not converged:
            fitted = self.poisson_fit(model, fitted).fitted.reshape(self.shape)
        df = int(np.count_nonzero(fitted)) - self._rank(model, fitted > 0)
        return ModelFit(model, fitted, goodness_of_fit(self.counts, fitted if df else self.counts, df=df))

    def poisson_fit(self, model: Model, fitted: Floats) -> PoissonFit:
        """The fit with its coefficients, given counts that are 0 only where the model's are."""
        return fit_poisson(self.counts.ravel(), model.design(self.shape), possible=fitted.ravel() > 0)

    def scale(self, model: Model, cycles: int, tolerance: float = 1e-10) -> tuple[Floats, bool]:
        """Iterative proportional fitting (Deming and Stephan 1940), and whether it converged."""
        if not set().union(*model.generators) <= set(range(len(self.shape))):
            raise ValueError(f"model is {model.generators}; the table has only {len(self.shape)} axes")
        fitted, converged = self.possible.ravel().astype(float), False
        margins = [self._margin(term) for term in model.generators]
        for _ in range(cycles):
            before = fitted
            for cells, observed in margins:
                fitted = fitted * (observed / np.maximum(np.bincount(cells, fitted), 1e-300)).take(cells)
            if converged := bool((np.abs(fitted - before) <= tolerance * fitted).all()):
                break
        return fitted.reshape(self.shape), converged

    def margin(self, values: Floats, term: Term) -> Floats:
        """The sums of `values` over the other axes."""
        sums = np.bincount(self._margin(term)[0], values.ravel())
        return np.asarray(sums, float).reshape([self.shape[axis] for axis in term])

    def compare(self, restricted: ModelFit, general: ModelFit) -> Test:
        """The difference in G², with the df that `general` adds on the cells that `restricted` can fit.

        It follows chi-square if the margins that bear on the added terms are well filled, whatever the cells.
        """
        support = restricted.fitted > 0
        df = self._rank(general.model, support) - self._rank(restricted.model, support)
        if df == restricted.goodness.df:
            return restricted.goodness.as_comparison()
        added = set().union(*(set(general.model.terms) - set(restricted.model.terms)))
        bearing = [term for term in general.model.generators if added.intersection(term)]
        margins = np.concatenate([[], *(self.margin(restricted.fitted, term).ravel() for term in bearing)])
        sparse = goodness.too_sparse(margins[margins > 0], df)
        return compare_fits(restricted.goodness, general.goodness, df=df, sparse=sparse)

    def with_simulated_p(self, fit: ModelFit) -> ModelFit:
        """Where chi-square cannot be trusted, adds the p-value among random tables with the same margins.

        They can be drawn exactly for a decomposable model of all the variables without structural zeros.
        """
        order = fit.model.decomposition() if fit.goodness.sparse and self.possible.all() else None
        if order is None or len(set().union(*order)) < len(self.shape):
            return fit

        def draw(random: np.random.Generator, draws: int) -> Floats:
            return deviance(
                self._random_tables(order, random, draws).reshape(draws, -1), fit.fitted.ravel(), 1
            )

        return replace(fit, goodness=simulated_if_sparse(fit.goodness, draw, self.counts.size))

    def _random_tables(self, order: list[Term], random: np.random.Generator, draws: int) -> Floats:
        """Each margin joins the earlier ones at random, within the levels of the variables they share."""
        axes = list(order[0])
        tables = np.repeat(self.margin(self.counts, order[0])[None], draws, axis=0)
        for term in order[1:]:
            shared, old = [a for a in axes if a in term], [a for a in axes if a not in term]
            new = [a for a in term if a not in axes]
            strata = math.prod(self.shape[axis] for axis in shared)
            rows = tables.transpose(0, *(1 + axes.index(axis) for axis in shared + old)).reshape(
                draws, strata, -1
            )
            columns = self.margin(self.counts, tuple(shared + new)).reshape(strata, -1)
            axes = shared + old + new
            tables = tables_with_margins(rows, columns, random).reshape(
                draws, *(self.shape[axis] for axis in axes)
            )
        return tables.transpose(0, *(1 + np.argsort(axes)))

    def _margin(self, term: Term) -> tuple[Integers, Floats]:
        """Where each cell falls in a margin, and the observed margin."""
        if term not in self._margin_cells:
            cells = np.zeros(self.shape, np.intp)
            for axis in term:
                cells = cells * self.shape[axis] + np.indices(self.shape, sparse=True)[axis]
            self._margin_cells[term] = (
                cells.ravel(),
                np.asarray(np.bincount(cells.ravel(), self.counts.ravel()), float),
            )
        return self._margin_cells[term]

    def _rank(self, model: Model, support: Flags) -> int:
        key = model, support.tobytes()
        if key not in self._ranks:
            self._ranks[key] = rank_on(model, support)
        return self._ranks[key]


def rank_on(model: Model, support: Flags) -> int:
    """How many of a model's parameters these cells determine."""
    if support.all():
        return model.parameters(support.shape)
    if len(model.generators[0]) == support.ndim:
        return int(support.sum())
    return len(independent_columns(model.design(support.shape)[support.ravel()]))
