"""The likelihood of a logit model with a random intercept, by adaptive Gauss-Hermite quadrature.

The intercept is SD × z for a standard normal z, so the SD is the coefficient of z and its sign is free.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np
from scipy import special

from retest.stats.arrays import Floats
from retest.stats.cores import Result, side_by_side
from retest.stats.models.design import Chunk, Design
from retest.stats.models.logistic import logistic_surface, odds
from retest.stats.models.sd_steps import summit
from retest.stats.newton import ConvergenceError, Surface

LARGEST_SD = 30.0
_NODES = (5, 7, 11, 17, 27, 43, 69, 111, 179, 289)
# The fewest nodes save time only among this many answers. Among few they can lead a fit astray.
_MANY_ANSWERS = 100_000
_MOST_MODE_STEPS = 100


class UnboundedSdError(ConvergenceError):
    """The likelihood rises with the SD of a random effect, without end."""


def person_modes(
    chunk: Chunk, base_odds: Floats, sd: float, start: Floats, tolerance: float
) -> tuple[Floats, Floats]:
    """Each person's most likely z and the curvature there."""
    missed = len(chunk.used) - chunk.events.sum(0)

    def sums(z: Floats) -> tuple[Floats, Floats]:
        against = 1 / (1 + base_odds * odds(sd * z))
        total = against.sum(0)
        return total - missed, total - np.einsum("cp,cp->p", against, against)

    return bracketed_modes(chunk, sums, sd, start, tolerance)


def bracketed_modes(
    chunk: Chunk, sums: Callable[[Floats], tuple[Floats, Floats]], sd: float, start: Floats, tolerance: float
) -> tuple[Floats, Floats]:
    """Newton's method inside a bracket. At each person's z, `sums` gives their residuals and variances."""
    high = abs(sd) * chunk.used.sum(0) + 1
    low, modes = -high, start.clip(-high, high)
    last = high - low
    for _ in range(_MOST_MODE_STEPS):
        residuals, variances = sums(modes)
        slope, curvature = sd * residuals - modes, 1 + sd**2 * variances
        move = slope / curvature
        if np.abs(move).max() < tolerance:
            break
        low, high = np.where(slope > 0, modes, low), np.where(slope < 0, modes, high)
        target = modes + move
        astray = (target < low) | (target > high) | (np.abs(move) > np.maximum(0.7 * last, tolerance))
        target = np.where(astray, (low + high) / 2, target)
        modes, last = target, np.abs(target - modes)
    return modes + move, curvature


@cache
def _rule(nodes: int) -> tuple[Floats, Floats]:
    """Nodes, and the logs of weights that integrate f(z) / √(2π) over the line."""
    points, weights = special.roots_hermitenorm(nodes)
    return points[:, None], (np.log(weights / weights.sum()) + points**2 / 2)[:, None]


def placed_nodes(modes: Floats, curvature: Floats, nodes: int) -> tuple[Floats, Floats]:
    """Each person's nodes z, and the logs of their weights under the normal density: nodes × people."""
    points, log_weights = _rule(nodes)
    z = modes + points / np.sqrt(curvature)
    return z, log_weights - (z**2 + np.log(curvature)) / 2


def weighed(joint: Floats) -> tuple[Floats, Floats]:
    """From the nodes' log weights with the answers: their posterior, and each person's log-likelihood."""
    peak = joint.max(0)
    posterior = np.exp(joint - peak)
    mass = posterior.sum(0)
    return posterior / mass, peak + np.log(mass)


@dataclass(frozen=True)
class Posterior:
    """Some people's `weights` on their nodes, as nodes × people, and their log-likelihoods, `values`.

    `against` is the chance of no event, in cells × nodes × people, and 1 where there is no answer.
    `sd_slopes` are the SDs' scores at each node. `mean_information` is the posterior mean of the information
    given z, with the SDs' part below the diagonal. A person's scores are Σ residual · x, then `sd_scores`.
    """

    chunk: Chunk
    values: Floats
    weights: Floats
    against: Floats
    sd_slopes: Floats
    mean_information: Callable[[], Floats]

    @cached_property
    def _mean_against(self) -> Floats:
        return np.asarray(np.einsum("ckp,kp->cp", self.against, self.weights))

    @property
    def residuals(self) -> Floats:
        return self.chunk.events - 1 + self._mean_against

    @cached_property
    def sd_scores(self) -> Floats:
        return np.asarray((self.sd_slopes * self.weights).sum(1))

    def surface(self, point: Floats) -> Surface:
        """Information is its posterior mean given z, less the variance of the score (Louis 1982)."""
        chunk, information = self.chunk, self.mean_information()
        counts, width = chunk.counts, chunk.width
        root_weights = np.sqrt(self.weights * counts)
        deviations = self.against - self._mean_against[:, None]
        deviations *= root_weights
        scores = chunk.by_person(deviations).reshape(width, -1)
        of_sds = ((self.sd_slopes - self.sd_scores[:, None]) * root_weights).reshape(len(self.sd_slopes), -1)
        information[:width, :width] -= scores @ scores.T
        information[width:] -= np.hstack([of_sds @ scores.T, of_sds @ of_sds.T])
        for row in range(width, len(point)):
            information[:row, row] = information[row, :row]
        gradient = np.append(chunk.total(self.residuals), self.sd_scores @ counts)
        return Surface(point, float(self.values @ counts), gradient, information)


@dataclass(frozen=True)
class Quadrature:
    """The likelihood of the coefficients, then the SD. `modes` is overwritten, to start the next call."""

    design: Design
    modes: Floats
    nodes: int = _NODES[1]

    def __call__(self, point: Floats) -> Surface:
        if abs(point[-1]) > LARGEST_SD:
            raise UnboundedSdError(f"the SD passed {LARGEST_SD}")
        if point[-1] == 0:
            return with_zero_sd(logistic_surface(self.design, point[:-1]))
        return self.summed(point)

    def chunks(self) -> Iterator[Chunk]:
        return self.design.chunks(depth=(self.nodes + 1) // 2)

    def over(self, point: Floats, work: Callable[[Posterior], Result]) -> Iterator[Result]:
        """What `work` gives for each few people."""
        return side_by_side(lambda chunk: work(self._posterior(chunk, point)), self.chunks())

    def summed(self, point: Floats) -> Surface:
        parts = self.over(point, lambda each: each.surface(point))
        return self.design.spaced(sum(parts, Surface.flat(point)))

    def maximum(self, start: Floats, basis: Floats) -> tuple[Surface, "Quadrature"]:
        """Adds nodes until the maximum stops moving. Gives it with the likelihood that found it."""
        before, stuck, reached = None, np.full(len(start), np.nan), start

        def traced(point: Floats) -> Surface:
            nonlocal reached
            reached = point
            return finer(point)

        fewest = 0 if self.design.responses > _MANY_ANSWERS else 1
        for nodes in _NODES[max(_NODES.index(self.nodes) - 1, fewest) :]:
            finer = replace(self, nodes=nodes)
            try:
                top = summit(traced, before.point if before else start, basis, self.design.width, 1e-4)
            except ConvergenceError:
                # If two numbers of nodes fail at the same point, the nodes are not to blame.
                if np.allclose(reached, stuck, rtol=0.02, atol=0.02):
                    break
                before, stuck = None, reached
                continue
            if before and _same(before, top):
                return top, finer
            before = top
        raise UnboundedSdError("no number of nodes gave a settled fit")

    def _posterior(self, chunk: Chunk, point: Floats) -> Posterior:
        sd, counts, cells = float(point[-1]), chunk.counts, len(chunk.used)
        logits = chunk.linear(point[:-1])
        base_odds = odds(logits) * chunk.used
        modes, curvature = person_modes(chunk, base_odds, sd, self.modes[chunk.rows], 1e-4)
        self.modes[chunk.rows] = modes
        z, log_weights = placed_nodes(modes, curvature, self.nodes)

        against = base_odds[:, None] * odds(sd * z)
        against += 1
        np.reciprocal(against, out=against)
        events = chunk.events.sum(0)
        posterior, values = weighed(np.log(against).sum(0) + z * (sd * events) + log_weights)
        values += np.einsum("cp,cp->p", chunk.events, logits)

        def mean_information() -> Floats:
            variances = against * against
            np.subtract(against, variances, out=variances)
            information = np.zeros((len(point), len(point)))
            information[:-1, :-1] = chunk.gram(np.einsum("ckp,kp->cp", variances, posterior))
            information[-1, :-1] = chunk.total(np.einsum("ckp,kp->cp", variances, posterior * z))
            information[-1, -1] = (variances.sum(0) * posterior * z**2).sum(0) @ counts
            return information

        sd_slopes = z * (events - cells + against.sum(0))
        return Posterior(chunk, values, posterior, against, sd_slopes[None], mean_information)


def with_zero_sd(plain: Surface) -> Surface:
    """The same surface with a further SD, which is held at 0."""
    point, gradient = np.append(plain.point, 0), np.append(plain.gradient, 0)
    return Surface(point, plain.value, gradient, np.pad(plain.information, (0, 1)))


def _same(coarse: Surface, fine: Surface) -> bool:
    close = np.allclose(coarse.point, fine.point, rtol=1e-4, atol=2e-4)
    return close and abs(coarse.value - fine.value) < max(1e-3, 1e-5 * abs(fine.value))
