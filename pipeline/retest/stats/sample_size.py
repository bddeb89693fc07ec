"""How many people a study needs, from the intervals that studies of another size give.

A limit draws in towards the true value as 1 / √n, most nearly so on Fisher's z.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from retest.stats.arrays import Z_95, Floats

FEWEST_PEOPLE, MOST_PEOPLE = 10, 100_000
# Evenly spread chances, which stand in for random draws.
CHANCES = (np.arange(200) + 0.5) / 200
_DEVIATES = special.ndtri(CHANCES)
# Sizes that differ by less than this share are alike, for the error of a simulation.
_ALIKE = 0.02


@dataclass(frozen=True)
class Studies:
    """The 95% limits in many studies of `n` people, where `truth` is the true value. NaN is no interval."""

    n: int
    truth: float
    low: Floats
    high: Floats

    @classmethod
    def like(cls, n: int, estimate: float, low: float, high: float) -> "Studies":
        """Repeats of one study, were its estimate the truth. A short arm grows to the mean of both."""
        centre, *limits = _fisher([estimate, low, high])
        half = (limits[1] - limits[0]) / 2
        centres = centre + _DEVIATES * half / Z_95
        below, above = max(centre - limits[0], half), max(limits[1] - centre, half)
        return cls(n, estimate, _from_fisher(centres - below), _from_fisher(centres + above))

    def people_to_settle(self, criterion: float, assurance: float) -> float:
        """For the whole interval to lie on the truth's side of the `criterion`."""
        truth, side = _fisher(self.truth), 1 if self.truth > criterion else -1
        reach = side * (truth - _fisher(self.low if side > 0 else self.high))
        return self._people(reach, float(abs(truth - _fisher(criterion))), assurance)

    def people_for_width(self, width: float, assurance: float) -> float:
        return self._people(self.high - self.low, width, assurance)

    def _people(self, reach: Floats, allowed: float, assurance: float) -> float:
        # Sorting puts NaN last, so a study without an interval fails.
        usual = np.sort(reach)[math.ceil(assurance * len(reach)) - 1]
        return self.n * float(max(usual, 0) / allowed) ** 2 if allowed and usual == usual else math.inf


def smallest_study(needed: Callable[[int], float], start: int = 100) -> int | None:
    """The least n for which studies of n people say that no more are `needed`. None past MOST_PEOPLE."""
    too_few, enough, n = FEWEST_PEOPLE - 1, MOST_PEOPLE + 1, start
    while enough - too_few > max(1, _ALIKE * too_few):
        advised = min(needed(n), 10 * n)
        too_few, enough = (too_few, n) if advised <= n else (n, enough)
        if not too_few < advised < enough:
            advised = math.sqrt(too_few * enough)
        elif abs(advised - n) < _ALIKE * n and advised <= MOST_PEOPLE:
            return math.ceil(advised)
        n = min(max(math.ceil(advised), too_few + 1), enough - 1)
    return enough if enough <= MOST_PEOPLE else None


def _fisher(coefficients: ArrayLike) -> Floats:
    """Below 0 it goes straight on, since alpha and its limits can pass −1."""
    return np.asarray(
        np.minimum(coefficients, 0) + np.arctanh(np.minimum(np.maximum(coefficients, 0), 1 - 1e-9))
    )


def _from_fisher(z: Floats) -> Floats:
    return np.where(z > 0, np.tanh(z), z)
