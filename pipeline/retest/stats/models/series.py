"""The inner integral of the nested model: one person's answers to one item, over their intercept for it.

The log odds of such a series are x + offset + t·v, for its level x and a standard normal v. Series with the
same offsets and number of events share one smooth function of x, which is tabulated and interpolated.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from retest.stats.arrays import Floats, Integers

# The offset of an occasion with no answer, which gives an event there no chance.
_UNANSWERED = -1e6
# No weight lies this many SDs from the mean.
_TAIL = 8
# Beyond these log odds the log-likelihood is a straight line.
_STRAIGHT = 40
# Lagrange's weights for four knots, by the powers of the distance past the second.
_CUBIC = np.linalg.inv(np.vander([-1, 0, 1, 2], increasing=True))

# The table's columns: log g, its slope in t, and minus its second derivative in t. Four runs follow, each
# with a column for each occasion: the mean chance of an event, the mean square of that chance, and the
# information between that occasion's log odds and x, and between them and t.
LOG, SD_SCORE, SD_INFORMATION, BY_OCCASION = 0, 1, 2, 3


@dataclass(frozen=True)
class SeriesTable:
    """`levels` and `starts` are people × items: x, and the row of `values` at which its function starts.

    `offsets` is items × occasions × people. The likelihood of a series is g(x) · exp(Σ event · offset).
    `slopes` holds the slope of log g in x, and minus its second derivative.
    """

    levels: Floats
    offsets: Floats
    starts: Integers
    knots: Floats
    values: Floats
    slopes: Floats

    def at(self, shifts: Floats, table: Floats) -> Floats:
        """The table with x moved by each of nodes × people `shifts`: people × nodes × items × columns."""
        from scipy.sparse import csr_array

        place = self._places(shifts).clip(1, len(self.knots) - 3)
        knot = place.astype(np.int32)
        past = (place - knot).ravel()
        square = past * past
        weights = np.array([np.ones(len(past)), past, square, square * past]).T @ _CUBIC
        knot += self.starts[:, None]
        columns = np.empty(weights.shape, np.int32)
        for neighbour in range(4):
            np.add(knot.ravel(), neighbour - 1, out=columns[:, neighbour])
        rows = np.arange(0, weights.size + 1, 4, dtype=np.int32)
        found = csr_array((weights.ravel(), columns.ravel(), rows), (len(past), len(table))) @ table
        return np.asarray(found).reshape(*place.shape, -1)

    def beyond(self, shifts: Floats) -> Floats:
        """What the straight ends of log g add for each person, past the last knots: nodes × people."""
        step, last = self.knots[1] - self.knots[0], len(self.knots) - 3
        lowest, highest = shifts + self.levels.min(1), shifts + self.levels.max(1)
        if self.knots[1] <= lowest.min() and highest.max() <= self.knots[last]:
            return np.zeros(shifts.shape)
        place = self._places(shifts)
        edge = place.clip(1, last)
        slopes = self.slopes[self.starts[:, None] + edge.astype(np.intp), 0]
        return np.asarray(step * ((place - edge) * slopes).sum(2).T)

    def _places(self, shifts: Floats) -> Floats:
        step = self.knots[1] - self.knots[0]
        return np.asarray(((self.levels - self.knots[0]) / step)[:, None] + (shifts.T / step)[..., None])


def tabulate(logits: Floats, events: Floats, used: Floats, person_sd: float, sd: float) -> SeriesTable:
    """The arrays are items × occasions × people. The knots reach as far as `person_sd` can move a level."""
    occasions = logits.shape[1]
    levels = logits.mean(1)
    offsets = np.where(used > 0, (logits - levels[:, None]).round(10), _UNANSWERED)
    keys = np.concatenate([offsets, events.sum(1, keepdims=True)], axis=1)
    kinds, kind = _distinct(keys.transpose(1, 2, 0).reshape(occasions + 1, -1))

    step, farthest = np.sqrt(2 / occasions + sd**2) / 8, _STRAIGHT + _TAIL * abs(sd)
    ends = np.array([levels.min() - _TAIL * abs(person_sd), levels.max() + _TAIL * abs(person_sd)])
    first, last = np.floor(ends.clip(-farthest, farthest) / step)
    knots = step * np.arange(first - 2, last + 5)
    values, slopes = (
        np.ascontiguousarray(each.transpose(2, 0, 1)).reshape(-1, each.shape[1])
        for each in _integrals(kinds[:-1], kinds[-1], knots, sd)
    )
    starts = (kind * len(knots)).astype(np.int32).reshape(levels.T.shape)
    return SeriesTable(np.ascontiguousarray(levels.T), offsets, starts, knots, values, slopes)


def _distinct(columns: Floats) -> tuple[Floats, Integers]:
    """As `np.unique` along an axis, which is many times slower."""
    order = np.lexsort(columns)
    ordered = columns.take(order, 1)
    new = np.append(True, (ordered[:, 1:] != ordered[:, :-1]).any(0))
    kind = np.empty(len(order), np.int64)
    kind[order] = np.cumsum(new) - 1
    return ordered[:, new], kind


def _integrals(offsets: Floats, events: Floats, knots: Floats, sd: float) -> tuple[Floats, Floats]:
    """The table's values and slopes, as knots × columns × kinds. `offsets` is occasions × kinds."""
    points, kernels = _inner_rule(knots, sd, len(offsets))
    logits = points[:, None, None] + offsets
    logs = (events * points[:, None])[:, None] + special.log_expit(-logits).sum(1, keepdims=True)
    peak = logs.max(0)
    density, chances = np.exp(logs - peak), special.expit(logits)

    def integral(values: Floats | float, power: int = 0) -> Floats:
        weighted = values * density
        return np.asarray(kernels[power] @ weighted.reshape(len(points), -1)).reshape(-1, *weighted.shape[1:])

    residual, squares = events - chances.sum(1, keepdims=True), chances**2
    bends = chances * (1 + residual) - squares
    mass = np.maximum(integral(1.0), 1e-300)
    means, score = integral(chances) / mass, integral(residual, 1) / mass
    slope = events - means.sum(1, keepdims=True)
    with_level = integral(bends) / mass - means * slope
    own = integral(bends.sum(1, keepdims=True) - events * residual, 2) / mass + score**2
    runs = (means, integral(squares) / mass, with_level, integral(bends, 1) / mass - means * score)
    return (
        np.concatenate([np.log(mass) + peak, score, own, *runs], axis=1),
        np.concatenate([slope, with_level.sum(1, keepdims=True)], axis=1),
    )


def _inner_rule(knots: Floats, sd: float, occasions: int) -> tuple[Floats, list[Any]]:
    """Values of x + t·v, and for each knot their weights times 1, v and v².

    The trapezoid rule lets all knots share one grid, and stays exact however large t is. A small t would
    need a fine grid, and there a few Gauss-Hermite nodes for each knot do.
    """
    if sd**2 * occasions < 0.16:
        from scipy.sparse import csr_array

        v, weights = special.roots_hermitenorm(5)
        points, weights = (knots[:, None] + sd * v).ravel(), weights / weights.sum()
        layout = np.arange(len(points)), len(v) * np.arange(len(knots) + 1)
        return points, [csr_array((np.tile(weights * v**power, len(knots)), *layout)) for power in range(3)]
    step, margin = (1.25 / sd**2 + 0.75 * occasions) ** -0.5, _TAIL * abs(sd)
    points = step * np.arange((min(knots[0], 0) - margin) // step, (max(knots[-1], 0) + margin) // step)
    v = (points - knots[:, None]) / sd
    # The floor keeps the products clear of subnormal numbers, which are slow.
    weights = np.exp(np.maximum(-(v**2) / 2, -400)) * step / (abs(sd) * np.sqrt(2 * np.pi))
    return points, [weights, weights * v, weights * v**2]
