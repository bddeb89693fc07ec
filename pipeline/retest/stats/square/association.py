"""Independence, and the models that add agreement or association to it."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array, hstack

from retest.stats.arrays import Floats
from retest.stats.frequencies import checked_scores
from retest.stats.goodness import deviance, goodness_of_fit, simulated_if_sparse
from retest.stats.model_matrix import ModelMatrix, compact, indicator_design
from retest.stats.poisson import fit_poisson, standardize
from retest.stats.simulation import tables_with_margins
from retest.stats.square.fit import SquareFit, checked_square


def independence(table: ArrayLike) -> SquareFit:
    """m_ij = n_i+ n_+j / n. On a sparse table the p-value comes from random tables with its margins."""
    counts = checked_square(table)
    rows, columns, n = counts.sum(1), counts.sum(0), counts.sum()
    fitted = np.outer(rows, columns) / n
    df = int((np.count_nonzero(rows) - 1) * (np.count_nonzero(columns) - 1))

    def draw(random: np.random.Generator, draws: int) -> Floats:
        tables = tables_with_margins(np.tile(rows[rows > 0], (draws, 1)), columns[columns > 0], random)
        return deviance(tables.reshape(draws, -1), fitted[fitted > 0], 1)

    goodness = simulated_if_sparse(goodness_of_fit(counts, fitted, df=df), draw, int((fitted > 0).sum()))
    return SquareFit(goodness, fitted, standardize(counts, fitted, np.outer(1 - rows / n, 1 - columns / n)))


def quasi_independence(table: ArrayLike) -> SquareFit:
    """log m_ij = row_i + column_j + δ_i [i = j], where δ_i is category i's `agreement`."""
    counts = checked_square(table)
    size = len(counts)
    row, column = np.divmod(np.arange(size**2), size)
    design = indicator_design([(row, size), (column, size), (np.where(row == column, row, -1), size)])
    return _fit(counts, compact(design), {"agreement": np.eye(3 * size)[2 * size :]})


def uniform_association(table: ArrayLike, *, scores: ArrayLike | None = None) -> SquareFit:
    """log m_ij = row_i + column_j + β u_i u_j, where β is the `association`. Scores u default to 0, 1, ..."""
    counts = checked_square(table)
    u = checked_scores(scores, len(counts))
    return _fit_with_terms(counts, association=np.outer(u, u))


def agreement_and_association(table: ArrayLike, *, scores: ArrayLike | None = None) -> SquareFit:
    """Uniform association plus δ [i = j], with one `agreement` δ for all categories."""
    counts = checked_square(table)
    u = checked_scores(scores, len(counts))
    return _fit_with_terms(counts, agreement=np.eye(len(counts)), association=np.outer(u, u))


def _fit_with_terms(counts: Floats, **terms: Floats) -> SquareFit:
    size = len(counts)
    margins = compact(indicator_design([(codes, size) for codes in np.divmod(np.arange(size**2), size)]))
    columns = np.column_stack([term.ravel() for term in terms.values()])
    # On a common scale, so that tolerances mean the same whatever the unit of the scores.
    scale = np.abs(columns).max(0) + ~columns.any(0)
    parts: list[Any] = [margins, columns / scale]
    design = np.hstack(parts) if isinstance(margins, np.ndarray) else csr_array(hstack(parts))
    weights = np.eye(design.shape[1])[2 * size :] / scale[:, None]
    return _fit(counts, design, dict(zip(terms, weights, strict=True)))


def _fit(counts: Floats, design: ModelMatrix, parameters: dict[str, Floats]) -> SquareFit:
    fit, size = fit_poisson(counts.ravel(), design), len(counts)
    odds = None
    if "agreement" in parameters:
        a, b = np.triu_indices(size, 1)
        weights = design[a * size + a] + design[b * size + b] - design[a * size + b] - design[b * size + a]
        odds = fit.contrasts(weights if isinstance(weights, np.ndarray) else weights.toarray())
    return SquareFit(
        fit.goodness(),
        fit.fitted.reshape(counts.shape),
        fit.residuals().reshape(counts.shape),
        {name: fit.contrasts(weights) for name, weights in parameters.items()},
        odds,
    )
