"""The partition of the strata with the lowest AIC, found without listing the partitions."""

import numpy as np
from numpy.typing import ArrayLike

from retest.stats.arrays import Floats, Integers
from retest.stats.error_rates.likelihood import ErrorLikelihood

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
