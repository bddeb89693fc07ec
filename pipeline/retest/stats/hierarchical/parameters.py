"""The parameters, conditional odds ratios and residuals of one hierarchical model."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from retest.stats.arrays import Floats
from retest.stats.hierarchical.model import Term
from retest.stats.hierarchical.table import ModelFit, MultiwayTable
from retest.stats.results import Estimate


@dataclass(frozen=True)
class ConditionalOdds:
    """Log odds ratios of the two axes `pair` against their references, at each level of the axes `given`.

    The estimates have the axes of `pair`, then those of `given`. No other variable changes them.
    """

    pair: Term
    given: Term
    log_odds_ratios: Estimate


@dataclass(frozen=True)
class ModelDetails:
    """A term's estimates have an axis for each of its variables, with all of its levels.

    Reference coding is 0 at each reference level; effect coding sums to 0 along each axis.
    """

    reference_coding: dict[Term, Estimate]
    effect_coding: dict[Term, Estimate]
    odds: list[ConditionalOdds]
    residuals: Floats


def model_details(
    table: MultiwayTable, fit: ModelFit, *, references: Sequence[int] | None = None
) -> ModelDetails:
    """Every quantity is a contrast of the log fitted counts, and so of the rows of the design."""
    references = [0] * len(table.shape) if references is None else references
    poisson = table.poisson_fit(fit.model, fit.fitted)
    rows = fit.model.design(table.shape).toarray().reshape(*table.shape, -1)
    at_reference = [np.eye(size)[level] for size, level in zip(table.shape, references, strict=True)]
    on_average = [np.full(size, 1 / size) for size in table.shape]

    def contrasts(baselines: list[Floats], term: Term, given: Term = ()) -> Estimate:
        return poisson.contrasts(_differences(rows, baselines, term, given))

    odds = []
    for pair in fit.model.edges:
        sharing = {axis for term in fit.model.generators if set(pair) <= set(term) for axis in term}
        given = tuple(sorted(sharing - set(pair)))
        odds.append(ConditionalOdds(pair, given, contrasts(at_reference, pair, given)))
    return ModelDetails(
        {term: contrasts(at_reference, term) for term in fit.model.terms},
        {term: contrasts(on_average, term) for term in fit.model.terms},
        odds,
        poisson.residuals().reshape(table.shape),
    )


def _differences(rows: Floats, baselines: list[Floats], term: Term, given: Term) -> Floats:
    """Differences from the baseline along the axes of `term`, with the axes not `given` held at theirs."""
    for axis in range(len(baselines)):
        if axis not in term + given:
            rows = _weighted(rows, baselines[axis], axis)
    for axis in term:
        rows = rows - _weighted(rows, baselines[axis], axis)
    kept = [rows.shape[axis] for axis in term + given]
    return np.moveaxis(rows, term + given, range(len(kept))).reshape(*kept, -1)


def _weighted(rows: Floats, weights: Floats, axis: int) -> Floats:
    before, after = rows.shape[:axis], rows.shape[axis + 1 :]
    return (weights @ rows.reshape(int(np.prod(before)), len(weights), -1)).reshape(*before, 1, *after)
