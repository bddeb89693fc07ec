"""What the models of two occasions share: stacks of tables of one shape, starting values and results."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np
from scipy.special import ndtri, xlogy

from retest.stats.arrays import Floats, Integers, divide
from retest.stats.goodness import Goodness, goodness_of_fit
from retest.stats.latent.newton import Maximum

Fitted = TypeVar("Fitted")

MOST_CATEGORIES = 101


def by_shape(tables: Sequence[Integers], fit: Callable[[Floats], Sequence[Fitted]]) -> list[Fitted]:
    """Each table's result, from fitting those of one shape together."""
    results: dict[int, Fitted] = {}
    for shape in dict.fromkeys(table.shape for table in tables):
        if max(shape) > MOST_CATEGORIES:
            raise ValueError(f"tables use {max(shape)} categories; the limit is {MOST_CATEGORIES}")
        places = [place for place, table in enumerate(tables) if table.shape == shape]
        results.update(zip(places, fit(np.array([tables[place] for place in places], float)), strict=True))
    return [results[place] for place in range(len(tables))]


def marginal_thresholds(margins: Floats) -> Floats:
    """The normal quantiles that reproduce these counts, along the last axis."""
    thresholds: Floats = ndtri(divide(margins.cumsum(-1)[..., :-1], margins.sum(-1, keepdims=True)))
    return thresholds


def concordance(tables: Floats) -> tuple[Floats, Floats]:
    """The pairs of people whom the occasions put in the same order, and in opposite orders."""
    above = tables.cumsum(1) - tables
    left = above.cumsum(2) - above
    right = above.sum(2, keepdims=True) - above.cumsum(2)
    return (tables * left).sum((1, 2)), (tables * right).sum((1, 2))


def starting_z(tables: Floats) -> Floats:
    """From Goodman and Kruskal's gamma, which is a little larger than ρ."""
    concordant, discordant = concordance(tables)
    z: Floats = np.arctanh(0.9 * (concordant - discordant) / np.maximum(concordant + discordant, 1))
    return z


def goodness(tables: Floats, fit: Maximum) -> list[Goodness | None]:
    """None where the fit did not converge."""
    fitted = tables.sum((1, 2), keepdims=True) * np.exp(fit.logs)
    saturated = xlogy(tables, tables / tables.sum((1, 2), keepdims=True)).sum((1, 2))
    df = tables[0].size - 1 - fit.values.shape[1]
    # G² comes from the logarithms, because a fitted count can be too small for a float.
    g2 = np.maximum(2 * (saturated - fit.log_likelihood), 0)
    return [
        goodness_of_fit(table, np.maximum(counts, 1e-250), df=df, g2=float(deviance)) if converged else None
        for table, counts, deviance, converged in zip(tables, fitted, g2, fit.converged, strict=True)
    ]


def reproduced(table: Floats) -> Goodness:
    """The fit of a model that matches the table, having put 0 in every empty cell."""
    return goodness_of_fit(table, table, df=0)
