"""The choice among hierarchical models: from a list, or by backward elimination."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.special import chdtrc

from retest.stats.goodness import deviance, rejects
from retest.stats.hierarchical.model import Model, Term
from retest.stats.hierarchical.table import ModelFit, MultiwayTable, rank_on
from retest.stats.multiplicity import adjust_p_values
from retest.stats.results import Test

# All the interactions of six variables number 57.
MOST_STEPS = 60
LEAST_MARGIN_MEAN = 10
# Finding the df among empty cells costs the cube of the number of parameters.
MOST_SPARSE_PARAMETERS = 1_000
# Candidates are only ranked, so their fits need not be exact.
_RANKING_CYCLES, _RANKING_TOLERANCE = 25, 1e-4


@dataclass(frozen=True)
class Nested:
    """Two models compared. `p_adjusted` is Holm's, over all the comparisons of a selection."""

    restricted: Model
    general: Model
    comparison: Test
    p_adjusted: float

    @property
    def clearly_worse(self) -> bool:
        return rejects(self.p_adjusted, self.comparison.statistic, self.comparison.df)


@dataclass(frozen=True)
class Selection:
    """`selected` is the simplest model that fits and is not clearly worse than one containing it."""

    fits: Sequence[ModelFit]
    comparisons: Sequence[Nested]
    selected: ModelFit | None
    searched: bool = False

    @property
    def described(self) -> ModelFit:
        """The selected model, or when none fits the one with the lowest AIC."""
        return self.selected or min(self.fits, key=lambda fit: fit.goodness.aic)


def select_model(table: MultiwayTable, models: Sequence[Model]) -> Selection:
    """Fits the models and compares every nested two."""
    fits = [table.with_simulated_p(table.fit(model)) for model in dict.fromkeys(models)]
    nested = [(a, b) for a in fits for b in fits if a is not b and b.model.contains(a.model)]
    comparisons = _compare(table, nested)
    worse = {each.restricted for each in comparisons if each.clearly_worse}
    return Selection(fits, comparisons, _simplest([fit for fit in fits if fit.model not in worse]))


def eliminate_backward(table: MultiwayTable) -> Selection:
    """Drops the interaction with the largest p-value, one at a time, until only main effects are left.

    Each model is compared with the one before. A model that is clearly worse rules out all after it.
    """
    models = [starting_model(table)]
    while any(len(term) > 1 for term in models[-1].generators):
        models.append(models[-1].without(_weakest_term(table, models[-1])))
    fits = [table.fit(model) for model in models]
    comparisons = _compare(table, [(after, before) for before, after in pairwise(fits)])
    last = next((step for step, each in enumerate(comparisons) if each.clearly_worse), len(comparisons))
    # Simulation is slow, so only the models that could be selected get it, simplest first.
    for step in range(last, -1, -1):
        fits[step] = table.with_simulated_p(fits[step])
        if not fits[step].goodness.rejected:
            return Selection(fits, comparisons, fits[step], searched=True)
    return Selection(fits, comparisons, None, searched=True)


def starting_model(table: MultiwayTable) -> Model:
    """All terms of the highest order whose margins average 10 people a cell; at least the two-way ones."""
    axes, sizes = len(table.shape), sorted(table.shape, reverse=True)
    supported = (
        order
        for order in range(axes, 2, -1)
        if table.counts.sum() >= LEAST_MARGIN_MEAN * math.prod(sizes[:order])
        and sum(math.comb(axes, size) for size in range(2, order + 1)) <= MOST_STEPS
        and (table.counts.all() or Model.of_order(order, axes).parameters(sizes) <= MOST_SPARSE_PARAMETERS)
    )
    return Model.of_order(next(supported, min(2, axes)), axes)


def _compare(table: MultiwayTable, nested: list[tuple[ModelFit, ModelFit]]) -> list[Nested]:
    comparisons = [table.compare(restricted, general) for restricted, general in nested]
    adjusted = adjust_p_values([comparison.p_value for comparison in comparisons])
    return [
        Nested(restricted.model, general.model, comparison, float(p))
        for (restricted, general), comparison, p in zip(nested, comparisons, adjusted, strict=True)
    ]


def _simplest(fits: list[ModelFit]) -> ModelFit | None:
    def complexity(fit: ModelFit) -> tuple[float, ...]:
        return fit.model.parameters(fit.fitted.shape), round(fit.goodness.g2, 6), len(fit.model.terms)

    return min((fit for fit in fits if not fit.goodness.rejected), key=complexity, default=None)


def _weakest_term(table: MultiwayTable, model: Model) -> Term:
    current = deviance(table.counts, table.scale(model, _RANKING_CYCLES, _RANKING_TOLERANCE)[0])

    def strength(term: Term) -> tuple[float, float]:
        fitted = table.scale(model.without(term), _RANKING_CYCLES, _RANKING_TOLERANCE)[0]
        filled = table.margin(fitted, term) > 0
        df = np.count_nonzero(filled) - rank_on(Model.of_order(len(term) - 1, len(term)), filled)
        loss = max(float(deviance(table.counts, fitted) - current), 0.0)
        # AIC orders the p-values that underflow to 0.
        return -float(chdtrc(df, loss)) if df else -1.0, float(loss - 2 * df)

    return min((term for term in model.generators if len(term) > 1), key=strength)
