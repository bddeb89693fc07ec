"""Latent normal models in which two occasions have equal thresholds, or thresholds a constant apart."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from retest.stats.arrays import Z_95, Floats, Integers
from retest.stats.frequencies import square_tables
from retest.stats.goodness import Goodness
from retest.stats.latent.newton import covariance, maximise, profile_interval
from retest.stats.latent.stacks import by_shape, goodness, marginal_thresholds, reproduced, starting_z
from retest.stats.results import Estimate


@dataclass(frozen=True)
class TiedThresholds:
    """`shift` is in SDs of the trait, positive when the second occasion is higher.

    A fit is None if its maximum was not found. Where the occasions are `apart`, sharing one category at
    most, the shift is infinite: the shifted model is then the free one, and is not fitted here.
    """

    equal: Goodness | None
    shifted: Goodness | None
    shift: Estimate
    apart: bool


def tied_thresholds(tables: ArrayLike) -> list[TiedThresholds]:
    """Both models for each square table, by maximum likelihood, on the categories that were used."""
    counts = square_tables(tables)
    return by_shape([_used(table) for table in counts.reshape(-1, *counts.shape[-2:])], _fit)


def _used(table: Integers) -> Integers:
    used = table.any(0) | table.any(1)
    return table[np.ix_(used, used)]


def _fit(tables: Floats) -> list[TiedThresholds]:
    cuts = tables.shape[1] - 1
    if cuts < 1:
        return [TiedThresholds(reproduced(table), reproduced(table), Estimate(), False) for table in tables]
    # The values are the common thresholds, the shift and z.
    design = np.vstack([np.eye(cuts, cuts + 2), np.eye(cuts, cuts + 2), np.eye(cuts + 2)[-1]])
    design[cuts:-1, cuts] = -1
    pooled = marginal_thresholds(tables.sum(1) + tables.sum(2))
    start = np.column_stack([pooled, np.zeros(len(tables)), starting_z(tables)])
    equal = goodness(tables, maximise(tables, np.delete(design, cuts, 1), np.delete(start, cuts, 1)))

    overlap = [i for i, table in enumerate(tables) if not _apart(table)]
    shifted = dict(zip(overlap, _shifted(tables[overlap], design, start[overlap]), strict=True))
    fits = [
        TiedThresholds(equal[i], *shifted.get(i, (None, Estimate())), i not in shifted)
        for i in range(len(tables))
    ]
    return [
        _unchanged(fit, table) if table.trace() == table.sum() else fit
        for fit, table in zip(fits, tables, strict=True)
    ]


def _apart(table: Floats) -> bool:
    first, second = np.nonzero(table)
    return bool(first.max() <= second.min() or second.max() <= first.min())


def _shifted(tables: Floats, design: Floats, start: Floats) -> list[tuple[Goodness | None, Estimate]]:
    if not len(tables):
        return []
    fit = maximise(tables, design, start)
    reach = np.clip(Z_95 * np.sqrt(covariance(fit.information)[:, -2, -2]), 5 / tables.sum((1, 2)), 1)
    shifts = profile_interval(tables, design, fit, index=-2, reach=reach)
    return [(quality, shifts.at(i)) for i, quality in enumerate(goodness(tables, fit))]


def _unchanged(fit: TiedThresholds, table: Floats) -> TiedThresholds:
    """If nobody changed, the maximum is known exactly: ρ = 1 and no shift."""
    return TiedThresholds(reproduced(table), reproduced(table), replace(fit.shift, estimate=0.0), False)
