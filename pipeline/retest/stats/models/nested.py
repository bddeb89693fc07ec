"""The likelihood with an intercept for each person and one for each of their items, by nested quadrature.

The log odds are x'b + s·z + t·v, for a standard normal z of each person and v of each person's item. A v has
as few as two answers, where Laplace's approximation fails.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice

import numpy as np

from retest.stats.arrays import Floats
from retest.stats.cores import Result, side_by_side
from retest.stats.models.design import Chunk
from retest.stats.models.quadrature import (
    Posterior,
    Quadrature,
    UnboundedSdError,
    bracketed_modes,
    placed_nodes,
    weighed,
    with_zero_sd,
)
from retest.stats.models.series import (
    BY_OCCASION,
    LOG,
    SD_INFORMATION,
    SD_SCORE,
    OwnIntegrals,
    SeriesTable,
    integrate,
)
from retest.stats.newton import Surface

# With this SD, about one answer in 250 changes between two occasions.
_LARGEST_SD = 200.0
# The table is off by about 2e-7 an answer. Past this, a fit without it would seem better for that alone.
_MOST_ANSWERS_UNTABULATED = 50_000
_ANSWERS_PER_TABLE = 2**19


@dataclass(frozen=True)
class Nested(Quadrature):
    """The likelihood of the coefficients, then s, then t."""

    def __call__(self, point: Floats) -> Surface:
        if np.abs(point[-2:]).max() > _LARGEST_SD:
            raise UnboundedSdError(f"an SD passed {_LARGEST_SD}")
        if point[-1] == 0 and self.design.responses < _MOST_ANSWERS_UNTABULATED:
            return with_zero_sd(Quadrature(self.design, self.modes, self.nodes)(point[:-1]))
        return (self if point[-2] else replace(self, nodes=1)).summed(point)

    def over(self, point: Floats, work: Callable[[Posterior], Result]) -> Iterator[Result]:
        chunks, shape = self.chunks(), (*self.design.used.shape[:2], -1)
        repeats = self.design.counts.mean()

        def tabulated(batch: list[Chunk]) -> list[Result]:
            parts = [
                tuple(each.reshape(shape) for each in (c.linear(point[:-2]), c.events, c.used)) for c in batch
            ]
            tables = integrate(parts, point[-2], point[-1], repeats)
            return [work(self._nested(*each, point)) for each in zip(batch, tables, strict=True)]

        batches = ([first, *islice(chunks, _ANSWERS_PER_TABLE // first.used.size)] for first in chunks)
        return chain.from_iterable(side_by_side(tabulated, batches))

    def _nested(self, chunk: Chunk, table: SeriesTable | OwnIntegrals, point: Floats) -> Posterior:
        s, shape = point[-2], table.offsets.shape

        def sums(z: Floats) -> tuple[Floats, Floats]:
            residuals, variances = np.einsum("pkic->cp", table.slopes_at(s * z[None]))
            return residuals, np.maximum(variances, 0)

        modes, curvature = bracketed_modes(chunk, sums, s, self.modes[chunk.rows], 0.03)
        self.modes[chunk.rows] = modes
        z, log_weights = placed_nodes(modes, curvature, self.nodes)
        found = table.at(s * z)
        posterior, values = weighed(found[..., LOG].sum(2).T + table.beyond(s * z) + log_weights)
        values += (chunk.events.reshape(shape) * table.offsets).sum((0, 1))

        chances = np.ascontiguousarray(found[..., BY_OCCASION : BY_OCCASION + shape[1]].transpose(2, 3, 1, 0))
        chances = chances.reshape(-1, *z.shape)
        sd_slopes = np.array([z * (chunk.events.sum(0) - chances.sum(0)), found[..., SD_SCORE].sum(2).T])
        information = partial(_mean_information, chunk, table.offsets, found, chances, posterior, z)
        return Posterior(chunk, values, posterior, 1 - chances, sd_slopes, information)


def _mean_information(
    chunk: Chunk, offsets: Floats, found: Floats, chances: Floats, posterior: Floats, z: Floats
) -> Floats:
    """`found` is the table at the nodes, and `chances` its mean chances as cells × nodes × people."""
    counts, shape = chunk.counts, offsets.shape
    # The posterior means of each column times 1, z and z², as powers × items × columns × people.
    weights = np.array([posterior, posterior * z, posterior * z**2]).transpose(2, 0, 1)
    means = np.ascontiguousarray(weights) @ found.reshape(*found.shape[:2], -1)
    means = np.ascontiguousarray(np.moveaxis(means, 0, -1)).reshape(3, shape[0], -1, shape[2])
    mean_chances, squares, with_level, with_sd = np.split(means[:, :, BY_OCCASION:], 4, axis=2)

    information, diagonal = np.zeros((chunk.width + 2,) * 2), with_level[0].reshape(chunk.used.shape)
    cells = np.arange(len(chances)).reshape(shape[:2])
    for lag in range(1, shape[1] // 2 + 1):
        partners = np.roll(cells, -lag, axis=1).ravel()
        together = _mean_products(mean_chances[0], squares[0], offsets, lag).reshape(len(chances), -1)
        band = np.einsum("ckp,ckp,kp->cp", chances, chances[partners], posterior) - together
        # Halfway round, each pair of occasions comes up twice.
        band *= chunk.used * chunk.used[partners] / (2 if 2 * lag == shape[1] else 1)
        gram = chunk.gram(band, partners)
        information[:-2, :-2] += gram + gram.T
        diagonal = diagonal - band - band[np.argsort(partners)]
    information[:-2, :-2] += chunk.gram(diagonal)
    information[-2, :-2] = chunk.total(with_level[1].reshape(diagonal.shape))
    information[-1, :-2] = chunk.total(with_sd[0].reshape(diagonal.shape))
    information[-2, -2] = with_level[2].sum((0, 1)) @ counts
    information[-1, -2] = with_sd[1].sum((0, 1)) @ counts
    information[-1, -1] = means[0, :, SD_INFORMATION].sum(0) @ counts
    return information


def _mean_products(means: Floats, squares: Floats, offsets: Floats, lag: int) -> Floats:
    """The mean of p·q, for the chances on two occasions `lag` apart, with no table for each pair.

    If their log odds differ by d, then p·q = p + (p − q) / (exp(d) − 1).
    """
    gaps = (np.roll(offsets, -lag, axis=1) - offsets).clip(-300, 300)
    apart = np.abs(gaps) > 1e-4
    exact = means + (means - np.roll(means, -lag, axis=1)) / np.expm1(np.where(apart, gaps, 1))
    return np.where(apart, exact, (squares + np.roll(squares, -lag, axis=1)) / 2)
