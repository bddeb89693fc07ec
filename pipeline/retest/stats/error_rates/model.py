"""The fit of one partition of the strata, and the search for that with the lowest AIC."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from retest.stats.arrays import Flags, Floats, Integers, divide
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


# AIC charges each error rate 1 in log-likelihood. The excess settles a tie in favour of fewer groups.
_CHARGE = 1 + 1e-9


def best_partition(tables: ArrayLike) -> Integers:
    """Each stratum's group, numbered from 0 in order of rising error rate, for strata × 2 × 2 counts.

    Off the boundary the best groups are runs of the strata sorted by their own rates, so dynamic programming
    over the runs is exact. A stratum on the boundary can prefer a group out of that order, so strata are then
    moved one at a time while that helps.
    """
    likelihood = ErrorLikelihood(tables)
    groups = _best_runs(likelihood)
    while (better := _after_best_move(likelihood, groups)) is not None:
        groups = better
    rates, _ = likelihood.fit_groups(likelihood.group_terms(groups))
    return rates.argsort(kind="stable").argsort()[groups]


def _best_runs(likelihood: ErrorLikelihood) -> Integers:
    order = np.argsort(likelihood.fit_groups(likelihood.terms)[0], kind="stable")
    size = len(order)
    before = np.concatenate([np.zeros_like(likelihood.terms[:1]), likelihood.terms[order].cumsum(0)])
    starts, ends = np.triu_indices(size + 1, 1)
    worth = np.zeros((size + 1, size + 1))
    _, heights = likelihood.fit(lambda band: before[ends, band] - before[starts, band], len(starts))
    worth[starts, ends] = heights

    best, groups = np.zeros(size + 1), np.zeros((size + 1, size), np.intp)
    for end in range(1, size + 1):
        start = int(np.argmax(best[:end] + worth[:end, end]))
        best[end] = best[start] + worth[start, end] - _CHARGE
        groups[end] = groups[start]
        groups[end, order[start:end]] = end
    return np.unique(groups[size], return_inverse=True)[1]


def _after_best_move(likelihood: ErrorLikelihood, groups: Integers) -> Integers | None:
    """After the one move, to another group or a new one, that gains most. None if no move gains."""
    sums = np.concatenate([likelihood.group_terms(groups), np.zeros_like(likelihood.terms[:1])])
    stratum, target = np.nonzero(groups[:, None] != np.arange(len(sums)))
    sizes = np.bincount(groups, minlength=len(sums))

    def worth(group: Integers, member: Integers, sign: int) -> Floats:
        """Of these groups, with a stratum added (1), taken away (−1) or as they are (0)."""
        _, height = likelihood.fit(
            lambda band: sums[group, band] + sign * likelihood.terms[member, band], len(group)
        )
        return height - _CHARGE * (sizes[group] + sign > 0)

    now = worth(np.arange(len(sums)), np.zeros(len(sums), np.intp), 0)
    leaving = worth(groups, np.arange(len(groups)), -1) - now[groups]
    gains = leaving[stratum] + worth(target, stratum, 1) - now[target]
    move = gains.argmax()
    if gains[move] < 1e-7 + 1e-14 * likelihood.tables.sum():
        return None
    moved = np.where(np.arange(len(groups)) == stratum[move], target[move], groups)
    return np.unique(moved, return_inverse=True)[1]
