"""The likelihood of a logistic model with a random intercept, by adaptive Gauss-Hermite quadrature.

The intercept is SD × z for a standard normal z, so the SD is the coefficient of z and its sign is free.
"""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy import special

from retest.stats.arrays import Floats
from retest.stats.models.design import Chunk, Design
from retest.stats.models.logistic import logistic_surface, odds
from retest.stats.newton import ConvergenceError, Surface, maximise

LARGEST_SD = 30.0
_NODES = (7, 11, 17, 27, 43, 69, 111, 179, 289)
_MOST_MODE_STEPS = 100


class UnboundedSdError(ConvergenceError):
    """The likelihood rises with the SD of a random effect, without end."""


def person_modes(
    chunk: Chunk, base_odds: Floats, sd: float, start: Floats, tolerance: float
) -> tuple[Floats, Floats]:
    """Each person's most likely z and the curvature there, by Newton's method inside a bracket."""
    events, answers = chunk.events.sum(0), chunk.used.sum(0)
    high = abs(sd) * answers + 1
    low, modes = -high, start.clip(-high, high)
    last = high - low
    for _ in range(_MOST_MODE_STEPS):
        against = 1 / (1 + base_odds * odds(sd * modes))
        total = against.sum(0)
        slope = sd * (events - len(against) + total) - modes
        curvature = 1 + sd**2 * (total - np.einsum("cp,cp->p", against, against))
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


@dataclass(frozen=True)
class Quadrature:
    """The likelihood of the coefficients, then the SD. `modes` is overwritten, to start the next call."""

    design: Design
    modes: Floats
    nodes: int = _NODES[0]

    def __call__(self, point: Floats) -> Surface:
        if abs(point[-1]) > LARGEST_SD:
            raise UnboundedSdError(f"the SD passed {LARGEST_SD}")
        if point[-1] == 0:
            plain = logistic_surface(self.design, point[:-1])
            return Surface(
                point, plain.value, np.append(plain.gradient, 0), np.pad(plain.information, (0, 1))
            )
        value, gradient, information = 0.0, np.zeros(len(point)), np.zeros((len(point), len(point)))
        for chunk in self.design.chunks(depth=(self.nodes + 1) // 2):
            part = self._surface(chunk, point)
            value += part.value
            gradient += part.gradient
            information += part.information
        return Surface(point, value, gradient, information)

    def maximum(self, start: Floats, basis: Floats) -> tuple[Surface, "Quadrature"]:
        """Adds nodes until the maximum stops moving. Gives it with the likelihood that found it."""
        before = None
        for nodes in _NODES[max(_NODES.index(self.nodes) - 1, 0) :]:
            finer = replace(self, nodes=nodes)
            try:
                top = maximise(finer, before.point if before else start, basis, 1e-4)
            except ConvergenceError:
                before = None
                continue
            if before and _same(before, top):
                return top, finer
            before = top
        raise UnboundedSdError("the fit kept moving as nodes were added")

    def _surface(self, chunk: Chunk, point: Floats) -> Surface:
        """Information is its posterior mean given z, less the variance of the score (Louis 1982)."""
        sd, counts, cells = float(point[-1]), chunk.counts, len(chunk.used)
        logits = chunk.linear(point[:-1])
        base_odds = odds(logits) * chunk.used
        modes, curvature = person_modes(chunk, base_odds, sd, self.modes[chunk.rows], 1e-4)
        self.modes[chunk.rows] = modes
        points, log_weights = _rule(self.nodes)
        z = modes + points / np.sqrt(curvature)

        # The chance of no event, in cells × nodes × people. It is 1 where there is no answer.
        against = base_odds[:, None] * odds(sd * z)
        against += 1
        np.reciprocal(against, out=against)
        events = chunk.events.sum(0)
        joint = np.log(against).sum(0) + z * (sd * events - z / 2) + log_weights
        peak = joint.max(0)
        posterior = np.exp(joint - peak)
        mass = posterior.sum(0)
        posterior /= mass
        value = peak + np.log(mass / np.sqrt(curvature)) + np.einsum("cp,cp->p", chunk.events, logits)

        mean_against = np.einsum("ckp,kp->cp", against, posterior)
        sd_scores = z * (events - cells + against.sum(0))
        sd_score = (sd_scores * posterior).sum(0)
        gradient = np.append(chunk.total(chunk.events - 1 + mean_against), sd_score @ counts)

        variances = against * against
        np.subtract(against, variances, out=variances)
        information = np.empty((len(point), len(point)))
        information[:-1, :-1] = chunk.gram(np.einsum("ckp,kp->cp", variances, posterior))
        information[-1, :-1] = chunk.total(np.einsum("ckp,kp->cp", variances, posterior * z))
        information[-1, -1] = (variances.sum(0) * posterior * z**2).sum(0) @ counts

        root_weights = np.sqrt(posterior * counts)
        against -= mean_against[:, None]
        against *= root_weights
        scores = chunk.by_person(against).reshape(chunk.width, -1)
        sd_deviations = ((sd_scores - sd_score) * root_weights).ravel()
        information[:-1, :-1] -= scores @ scores.T
        information[-1] -= np.append(scores @ sd_deviations, sd_deviations @ sd_deviations)
        information[:-1, -1] = information[-1, :-1]
        return Surface(point, float(value @ counts), gradient, information)


def _same(coarse: Surface, fine: Surface) -> bool:
    close = np.allclose(coarse.point, fine.point, rtol=1e-4, atol=2e-4)
    return close and abs(coarse.value - fine.value) < max(1e-3, 1e-5 * abs(fine.value))
