"""The fit of one partition of the strata."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from retest.stats.arrays import Flags, Floats, divide
from retest.stats.error_rates.likelihood import ErrorLikelihood
from retest.stats.goodness import Goodness, goodness_of_fit


@dataclass(frozen=True)
class ErrorRateFit:
    """A value for each stratum. `class_share` is that of the true events, and NaN if the error rate is ½.

    `boundary` marks a class share held at 0 or 1, or an error rate held at ½: there the two answers are
    less alike than two classes allow. `at_limit` says that this holds somewhere, or that an error rate is 0.
    G² does not follow chi-square then, so `fit` has no p-value.
    """

    error_rate: Floats
    class_share: Floats
    boundary: Flags
    at_limit: bool
    fitted: Floats
    fit: Goodness


def fit_error_rates(tables: ArrayLike, groups: ArrayLike) -> ErrorRateFit:
    """Maximum likelihood for strata × 2 × 2 counts, where strata with the same label in `groups` share e.

    A person's true answer is the event or not, and each given answer is wrong with probability e ≤ ½
    (Dayton and Macready 1983). Class shares are free in each stratum, so df is 2 × strata − groups.
    """
    likelihood = ErrorLikelihood(tables)
    counts, labels = likelihood.tables, np.asarray(groups)
    if labels.shape != counts.shape[:1]:
        raise ValueError(
            f"groups has shape {labels.shape}; it must have a label for each of {len(counts)} strata"
        )
    _, group = np.unique(labels, return_inverse=True)
    rates, _ = likelihood.fit_groups(likelihood.group_terms(group))
    rate = rates[group]

    n, discordant = counts.sum((1, 2)), rate * (1 - rate)
    events = np.nan_to_num(divide(counts[:, 1, 1], counts.trace(axis1=1, axis2=2)), nan=0.5)
    both = np.clip(events * (1 - 2 * discordant), rate**2, (1 - rate) ** 2)
    neither = np.maximum(1 - 2 * discordant - both, 0)
    fitted = np.column_stack([neither, discordant, discordant, both]).reshape(-1, 2, 2) * n[:, None, None]
    share = np.clip(divide(both - rate**2, 1 - 2 * rate), 0, 1)
    boundary = (rate > likelihood.critical + 1e-9) | (rate == 0.5)

    at_limit, df = bool(boundary.any() or (rate == 0).any()), 2 * len(counts) - len(rates)
    # The misfit is in the discordant cells, so large concordant counts must not vouch for chi-square.
    fit = goodness_of_fit(counts, fitted, df=df, tested=~np.eye(2, dtype=bool), sparse=at_limit or None)
    return ErrorRateFit(rate, share, boundary, at_limit, fitted, fit)
