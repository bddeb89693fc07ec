"""The likelihood of an error rate e, with each stratum's class share at its best.

A discordant cell has probability e(1 − e). The class share can match the two concordant cells only while
the smaller keeps the e² that errors alone put there. Past that critical rate the share is 0 or 1, and the
stratum's answers are independent. Either way its log-likelihood is

    a log e + b log(1 − e) + c log(1 − 2e(1 − e)) + d,

so a group of strata needs only the sums of these four terms. It is concave in e(1 − e), and has one peak.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import xlogy

from retest.stats.arrays import Floats, Integers
from retest.stats.frequencies import square_tables

MOST_STRATA = 1_000
# Past this value of e / (1 − 2e), the rate e is within 0.00001 of ½ and is taken as ½.
_LARGEST_T = 25_000


class ErrorLikelihood:
    """`terms` is strata × bands × 4, where a band is the span of e between two successive critical rates."""

    def __init__(self, tables: ArrayLike) -> None:
        self.tables = square_tables(tables)
        if self.tables.shape[1:] != (2, 2) or not 0 < len(self.tables) <= MOST_STRATA:
            raise ValueError(
                f"tables has shape {self.tables.shape}; it must be 1 to {MOST_STRATA} strata × 2 × 2"
            )
        if not self.tables.any((1, 2)).all():
            raise ValueError("tables has a stratum with nobody in it; leave it out")
        discordant = self.tables[:, 0, 1] + self.tables[:, 1, 0]
        smaller, larger = np.sort(self.tables.diagonal(axis1=1, axis2=2)).T.astype(float)
        concordant, zero = smaller + larger, np.zeros(len(discordant))
        split = xlogy(smaller, smaller) + xlogy(larger, larger) - xlogy(concordant, concordant)
        within = np.column_stack([discordant, discordant, concordant, split])
        beyond = np.column_stack([discordant + 2 * smaller, discordant + 2 * larger, zero, zero])

        roots = np.sqrt(smaller) + np.sqrt(larger)
        self.critical = np.where(concordant > 0, np.sqrt(smaller) / np.maximum(roots, 1), 0.5)
        self._edges = np.unique(self.critical)
        passed = self.critical[:, None] <= np.append(-1, self._edges)
        self.terms = np.where(passed[:, :, None], beyond[:, None], within[:, None])

    def group_terms(self, groups: Integers) -> Floats:
        """Groups × bands × 4, for each stratum's group numbered from 0."""
        sums = np.zeros((groups.max() + 1, *self.terms.shape[1:]))
        np.add.at(sums, groups, self.terms)
        return sums

    def fit_groups(self, terms: Floats) -> tuple[Floats, Floats]:
        """As `fit`, from each group's terms in every band."""
        each = np.arange(len(terms))
        return self.fit(lambda band: terms[each, band], len(terms))

    def fit(self, terms: Callable[[Integers], Floats], groups: int) -> tuple[Floats, Floats]:
        """Each group's best rate and its log-likelihood. `terms` is given a band for each group."""
        edges = np.minimum(self._edges / np.maximum(1 - 2 * self._edges, 1e-30), _LARGEST_T)
        low, high = np.zeros(groups, np.intp), np.full(groups, len(edges))
        # Bisection for the first band at whose upper edge the likelihood has stopped rising.
        while (low < high).any():
            middle = np.minimum((low + high) // 2, len(edges) - 1)
            rising = _score(edges[middle], *terms(middle).T[:3]) > 0
            low, high = np.where(rising, middle + 1, low), np.where(rising, high, middle)
        a, b, c, d = terms(low).T
        t = _peak(a, b, c)
        rate = np.where(t < _LARGEST_T, t / (1 + 2 * t), 0.5)
        return rate, xlogy(a, rate) + b * np.log1p(-rate) + c * np.log1p(-2 * rate * (1 - rate)) + d


def _score(t: Floats, a: Floats, b: Floats, c: Floats) -> Floats:
    """A positive multiple of the likelihood's slope at t = e / (1 − 2e). It is falling and convex in t."""
    pairs = 2 * t * (1 + t)
    return a - (b - a) * t - c * pairs / (1 + pairs)


def _peak(a: Floats, b: Floats, c: Floats) -> Floats:
    """The score's root by Newton's method, from the lesser of its roots with b = a and with c = 0."""
    within, beyond = (np.sqrt(1 + 2 * a / np.maximum(c - a, 1e-30)) - 1) / 2, a / np.maximum(b - a, 1e-30)
    t, before = np.minimum(np.minimum(within, beyond), _LARGEST_T), np.full(len(a), np.inf)
    while (np.abs(t - before) > 1e-9 * t * (1 + t)).any():
        fall = b - a + c * (2 + 4 * t) / (1 + 2 * t * (1 + t)) ** 2
        t, before = np.clip(t + _score(t, a, b, c) / np.maximum(fall, 1e-30), 0, _LARGEST_T), t
    return np.asarray(t)
