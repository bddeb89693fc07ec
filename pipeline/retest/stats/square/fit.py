"""What a model for a square table yields, and the checks of its input."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from retest.stats.arrays import Floats
from retest.stats.frequencies import checked_counts
from retest.stats.goodness import Goodness
from retest.stats.large_sample import wald_estimate
from retest.stats.results import Estimate

UNDETERMINED = wald_estimate(math.nan, math.nan)


@dataclass(frozen=True)
class SquareFit:
    """`residuals` are standardized, and NaN in cells fitted at 0 or by construction.

    `parameters` holds those that the model has of `agreement` (one, or one for each category), `shift`
    and `association`. `agreement_odds` holds log(m_aa m_bb / m_ab m_ba) for each two categories a < b,
    in the order of `numpy.triu_indices`.
    """

    goodness: Goodness
    fitted: Floats
    residuals: Floats
    parameters: Mapping[str, Estimate] = field(default_factory=dict)
    agreement_odds: Estimate | None = None


def checked_square(table: ArrayLike) -> Floats:
    counts = checked_counts(table, "table")
    if counts.ndim != 2 or counts.shape[0] != counts.shape[1] or not counts.any():
        raise ValueError(f"table has shape {counts.shape}; it must be square and hold at least one person")
    return counts


def changes(counts: Floats) -> Floats:
    """The table without its diagonal."""
    return counts - np.diag(counts.diagonal())
