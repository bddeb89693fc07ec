"""The inner integral of the nested model: one person's answers to one item, over their intercept for it.

The log odds of such a series are x + offset + t·v, for its level x and a standard normal v. Series with the
same offsets and number of events share one smooth function of x, which is tabulated and interpolated. Where
few series are alike, each is integrated at its own nodes instead.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import accumulate, pairwise

import numpy as np
from scipy import special

from retest.stats.arrays import Floats, Integers

# The offset of an occasion with no answer, which gives an event there no chance.
_UNANSWERED = -1e6
# No weight lies this many SDs from the mean.
_TAIL = 8
# Beyond these log odds the log-likelihood is a straight line.
_STRAIGHT = 40
# A table costs about as much as integrating this many series one by one.
_SERIES_PER_TABLE = 3
# The tables that are held at once have at most this many kinds × occasions.
_MOST_TABULATED = 20_000
_CACHED_VALUES = 2**15
# The product of odds whose logs add up to this is still finite.
_LARGEST_LOG = 700
# Lagrange's weights for four knots, by the powers of the distance past the second.
_CUBIC = np.linalg.inv(np.vander([-1, 0, 1, 2], increasing=True))

# The table's columns: log g, its slope in t, and minus its second derivative in t. Four runs follow, each
# with a column for each occasion: the mean chance of an event, the mean square of that chance, and the
# information between that occasion's log odds and x, and between them and t.
LOG, SD_SCORE, SD_INFORMATION, BY_OCCASION = 0, 1, 2, 3

# The log odds, the events and the flags of use, each as items × occasions × people.
Series = tuple[Floats, ...]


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

    def at(self, shifts: Floats) -> Floats:
        """The values with x moved by each of nodes × people `shifts`: people × nodes × items × columns."""
        return self._interpolated(shifts, self.values)

    def slopes_at(self, shifts: Floats) -> Floats:
        return self._interpolated(shifts, self.slopes)

    def _interpolated(self, shifts: Floats, table: Floats) -> Floats:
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


@dataclass(frozen=True)
class OwnIntegrals:
    """As `SeriesTable`, with no table. Its offsets are the whole log odds, and x + t·v is within `reach`."""

    offsets: Floats
    events: Floats
    sd: float
    reach: float

    def at(self, shifts: Floats) -> Floats:
        kernels, integrands = self._rule(shifts)
        people, occasions, items, _ = integrands[1].shape
        values = np.empty((people, len(shifts), items, BY_OCCASION + 4 * occasions))
        step = max(_CACHED_VALUES // integrands[1][0].size, 1)
        for rows in (slice(start, start + step) for start in range(0, people, step)):
            own = [each[rows, 0] if each.ndim == 4 else each for each in kernels]
            density, chances, peak = (each[rows] for each in integrands)
            found, _ = _columns(partial(_by_person, own), density, chances, self.events[rows], peak)
            values[rows] = found.transpose(0, 3, 2, 1)
        return values

    def slopes_at(self, shifts: Floats) -> Floats:
        kernels, (density, chances, _) = self._rule(shifts)
        expected = chances.sum(1, keepdims=True)
        residual = self.events - expected
        bend = expected - np.einsum("poig,poig->pig", chances, chances)[:, None] - residual**2
        mass = np.maximum(density @ kernels[0], 1e-300)
        slope, bend = ((each * density) @ kernels[0] / mass for each in (residual, bend))
        return np.concatenate([slope, bend + slope**2], axis=1).transpose(0, 3, 2, 1)

    def beyond(self, shifts: Floats) -> Floats:
        return np.zeros(shifts.shape)

    def _rule(self, shifts: Floats) -> tuple[list[Floats], tuple[Floats, Floats, Floats]]:
        """Each person's weights times 1, v and v², as people × 1 × points × nodes, and the integrands."""
        if _is_narrow(self.sd, self.offsets.shape[1]):
            v, weights = _few_nodes()
            points = (
                (shifts.T[..., None] + self.sd * v)
                .reshape(shifts.shape[1], 1, 1, -1)
                .clip(-self.reach, self.reach)
            )
            return [
                np.kron(np.eye(len(shifts)), (weights * v**power)[:, None]).astype(float)
                for power in range(3)
            ], self._integrands(points)
        points = self._points
        return _kernels(
            points[:, None] - shifts.T[:, None, None], self.sd, points[1] - points[0]
        ), self._on_grid

    @cached_property
    def _points(self) -> Floats:
        step = _grid_step(self.sd, self.offsets.shape[1])
        return step * np.arange(-(self.reach // step) - 1, self.reach // step + 2)

    @cached_property
    def _on_grid(self) -> tuple[Floats, Floats, Floats]:
        return self._integrands(self._points)

    def _integrands(self, points: Floats) -> tuple[Floats, Floats, Floats]:
        """The scaled density, the chances, and the log peak, as people × occasions × items × points."""
        odds = np.exp(np.ascontiguousarray(self.offsets.transpose(2, 1, 0)))[..., None] * np.exp(points)
        growth, logs, run = odds + 1, self.events * points, int(_LARGEST_LOG / 2 / self.reach)
        for start in range(0, odds.shape[1], run):
            logs -= np.log(growth[:, start : start + run].prod(1, keepdims=True))
        peak = logs.max(3, keepdims=True)
        return np.exp(np.maximum(logs - peak, -200)), np.divide(odds, growth, out=odds), peak


def _by_person(kernels: list[Floats], values: Floats, power: int) -> Floats:
    flat = values.reshape(len(values), -1, values.shape[3])
    return np.asarray(flat @ kernels[power]).reshape(*values.shape[:3], -1)


def integrate(
    parts: Sequence[Series], person_sd: float, sd: float, repeats: float
) -> Iterator[SeriesTable | OwnIntegrals]:
    """For each part, the cheaper way. They share tables, which reach as far as `person_sd` moves a level.

    A row stands for `repeats` people. They count, so that a frequency table goes the way of its people.
    """
    logits, events, used = (np.concatenate(each, axis=2) for each in zip(*parts, strict=True))
    occasions, levels = logits.shape[1], logits.mean(1)
    offsets = np.where(used > 0, (logits - levels[:, None]).round(10), _UNANSWERED)
    keys = np.concatenate([offsets, events.sum(1, keepdims=True)], axis=1)
    kinds, kind = _distinct(keys.transpose(1, 2, 0).reshape(occasions + 1, -1))
    reach = max(6 * abs(person_sd), np.abs(logits * used).max() + 2 * abs(person_sd), 1) + 6 * abs(sd)
    crowded = kinds[1:].size > _MOST_TABULATED and len(parts) > 1
    if (
        crowded or kinds.shape[1] * _SERIES_PER_TABLE > round(levels.size * repeats)
    ) and reach < _LARGEST_LOG / 8:
        for logits, events, used in parts:
            counted = np.ascontiguousarray(events.sum(1).T)[:, None, :, None]
            yield OwnIntegrals(np.where(used > 0, logits, _UNANSWERED), counted, sd, float(reach))
        return
    if crowded:
        yield from (table for part in parts for table in integrate([part], person_sd, sd, repeats))
        return

    step, farthest = np.sqrt(2 / occasions + sd**2) / 8, _STRAIGHT + _TAIL * abs(sd)
    ends = np.array([levels.min() - _TAIL * abs(person_sd), levels.max() + _TAIL * abs(person_sd)])
    first, last = np.floor(ends.clip(-farthest, farthest) / step)
    knots = step * np.arange(first - 2, last + 5)
    values, slopes = _tables(kinds, knots, sd)
    starts = (kind * len(knots)).astype(np.int32).reshape(levels.T.shape)
    for start, end in pairwise(accumulate((each.shape[2] for each, _, _ in parts), initial=0)):
        own = np.ascontiguousarray(levels.T[start:end]), offsets[..., start:end], starts[start:end]
        yield SeriesTable(*own, knots, values, slopes)


def _distinct(columns: Floats) -> tuple[Floats, Integers]:
    """As `np.unique` along an axis, which is many times slower."""
    order = np.lexsort(columns)
    ordered = columns.take(order, 1)
    new = np.append(True, (ordered[:, 1:] != ordered[:, :-1]).any(0))
    kind = np.empty(len(order), np.int64)
    kind[order] = np.cumsum(new) - 1
    return ordered[:, new], kind


def _tables(kinds: Floats, knots: Floats, sd: float) -> tuple[Floats, Floats]:
    """The values and the slopes, as (kinds × knots) × columns. A kind is its offsets, then its events."""
    occasions = len(kinds) - 1
    points, kernels = _inner_rule(knots, sd, occasions)
    values, slopes = (np.empty((kinds.shape[1], len(knots), n)) for n in (BY_OCCASION + 4 * occasions, 2))

    def integral(values: Floats, power: int) -> Floats:
        return (values.reshape(-1, len(kernels[0])) @ kernels[power]).reshape(*values.shape[:2], -1)

    step = max(_CACHED_VALUES // (len(points) * occasions), 1)
    for some in (slice(start, start + step) for start in range(0, len(values), step)):
        logits, events = kinds[:-1, some].T[..., None].copy() + points, kinds[-1, some, None, None]
        lesser = np.exp(-np.abs(logits).clip(0, 200))
        logs = events * points - np.maximum(logits, 0).sum(1, keepdims=True)
        logs -= np.log((1 + lesser).prod(1, keepdims=True))
        chances, peak = np.where(logits > 0, 1, lesser) / (1 + lesser), logs.max(2, keepdims=True)
        found = _columns(integral, np.exp(logs - peak), chances, events, peak)
        values[some], slopes[some] = (each.transpose(0, 2, 1) for each in found)
    return values.reshape(-1, values.shape[2]), slopes.reshape(-1, 2)


def _columns(
    integral: Callable[[Floats, int], Floats], density: Floats, chances: Floats, events: Floats, peak: Floats
) -> tuple[Floats, Floats]:
    """The values and the slopes. The second axis is the occasions', and becomes the columns'."""
    residual, once = events - chances.sum(1, keepdims=True), chances * density
    squares, bends = once * chances, once * (1 + residual)
    bends -= squares
    mass = np.maximum(integral(density, 0), 1e-300)
    means, score = integral(once, 0) / mass, integral(residual * density, 1) / mass
    slope = events - means.sum(1, keepdims=True)
    with_level = integral(bends, 0) / mass - means * slope
    own = integral(bends.sum(1, keepdims=True) - events * residual * density, 2) / mass + score**2
    runs = (means, integral(squares, 0) / mass, with_level, integral(bends, 1) / mass - means * score)
    return (
        np.concatenate([np.log(mass) + peak, score, own, *runs], axis=1),
        np.concatenate([slope, with_level.sum(1, keepdims=True)], axis=1),
    )


def _inner_rule(knots: Floats, sd: float, occasions: int) -> tuple[Floats, list[Floats]]:
    """Values of x + t·v, and their weights times 1, v and v²: for each knot, or for any knot's own few.

    The trapezoid rule lets all knots share one grid, and stays exact however large t is. A small t would
    need a fine grid, and there a few Gauss-Hermite nodes for each knot do.
    """
    if _is_narrow(sd, occasions):
        v, weights = _few_nodes()
        return (knots[:, None] + sd * v).ravel(), [weights * v**power for power in range(3)]
    step, margin = _grid_step(sd, occasions), _TAIL * abs(sd)
    points = step * np.arange((min(knots[0], 0) - margin) // step, (max(knots[-1], 0) + margin) // step)
    return points, _kernels(points[:, None] - knots, sd, step)


def _is_narrow(sd: float, occasions: int) -> bool:
    return sd**2 * occasions < 0.16


@cache
def _few_nodes() -> tuple[Floats, Floats]:
    v, weights = special.roots_hermitenorm(5)
    return v, weights / weights.sum()


def _grid_step(sd: float, occasions: int) -> float:
    return float((1.25 / sd**2 + 0.75 * occasions) ** -0.5)


def _kernels(distances: Floats, sd: float, step: float) -> list[Floats]:
    v = distances / sd
    # The floor keeps the products clear of subnormal numbers, which are slow.
    weights = np.exp(np.maximum(-(v**2) / 2, -400)) * step / (abs(sd) * np.sqrt(2 * np.pi))
    return [weights, weights * v, weights * v**2]
