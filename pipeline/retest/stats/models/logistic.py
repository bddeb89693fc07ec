"""Ordinary logistic regression, which starts the other fits and settles whether they have a solution."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from retest.stats.arrays import Flags, Floats
from retest.stats.cores import side_by_side
from retest.stats.models.design import Chunk, Design
from retest.stats.newton import Surface, climb
from retest.stats.subspaces import dependencies

# The product of two such odds is still finite.
_LARGEST_LOGIT = 300.0
# An answer fitted with log odds beyond this may be one that is predicted perfectly.
_SUSPECT_LOGIT = 5.0
_STEPS_BEFORE_SUSPICION = 6


def odds(logits: Floats) -> Floats:
    bounded: Floats = logits.clip(-_LARGEST_LOGIT, _LARGEST_LOGIT)
    return np.exp(bounded, out=bounded)


def fitted(chunk: Chunk, logits: Floats) -> tuple[Floats, Floats, float]:
    """The residuals, the variances and the log-likelihood of independent answers."""
    signs = chunk.used - 2 * chunk.events
    against = odds(signs * logits) * chunk.used
    observed = 1 / (1 + against)
    missed = against * observed
    return -signs * missed, missed * observed, float(np.log(observed).sum(0) @ chunk.counts)


def logistic_surface(design: Design, coefficients: Floats) -> Surface:
    def part(chunk: Chunk) -> Surface:
        residuals, variances, value = fitted(chunk, chunk.linear(coefficients))
        return Surface(coefficients, value, chunk.total(residuals), chunk.gram(variances))

    return design.spaced(sum(side_by_side(part, design.chunks()), Surface.flat(coefficients)))


@dataclass(frozen=True)
class Separation:
    """Along `direction` the observed outcomes of `answers` gain 1 or more in log odds, and no others move."""

    answers: Flags
    direction: Floats


def solve_or_separate(design: Design, columns: list[int], start: Floats) -> Floats | Separation:
    """Coefficients near the maximum if there is one, else answers that the columns predict perfectly.

    Either result is a proof. A maximum exists if positive weights make the rows of the design, signed by
    their outcome, sum to zero (Stiemke's lemma); a Newton step that moves no logit by as much as 1 leaves
    such weights in its residuals. A separating direction is checked on every answer.
    """
    steps = climb(partial(logistic_surface, design), start, np.eye(design.width)[columns])
    for taken, step in enumerate(steps):
        point = step.surface.point + step.move
        if step.concave and largest_logit(design, step.move) < 0.5:
            break
        # The way gone so far tends to a separating direction, and so does the latest step.
        for candidate in (point, 10 * step.move) if taken >= _STEPS_BEFORE_SUSPICION else ():
            if separation := _separation(design, columns, candidate):
                return separation
    return point


def largest_logit(design: Design, coefficients: Floats) -> float:
    return max(float(np.abs(chunk.linear(coefficients) * chunk.used).max()) for chunk in design.chunks())


def _separation(design: Design, columns: list[int], coefficients: Floats) -> Separation | None:
    """Tries the part of the coefficients that only the answers fitted best depend on."""
    suspects, _ = _margins_above(design, coefficients, _SUSPECT_LOGIT)
    while suspects.any():
        _, free = dependencies(design.without(suspects).gram(), columns)
        if not free:
            break
        span = np.linalg.qr(np.array(list(free.values())).T)[0]
        direction = span @ (coefficients @ span)
        rounding = 1e-7 * max(1.0, float(np.abs(direction).max()))
        against, _ = _margins_above(design, -direction, rounding)
        if not against.any():
            separated, least = _margins_above(design, direction, rounding)
            return Separation(separated, direction / least) if separated.any() else None
        if not (suspects & against).any():
            break
        suspects &= ~against
    return None


def _margins_above(design: Design, coefficients: Floats, limit: float) -> tuple[Flags, float]:
    """The answers whose log odds of the observed outcome pass the limit, and the least of those log odds."""
    above, least = np.empty(design.used.shape, bool), np.inf
    for chunk in design.chunks():
        margins = (2 * chunk.events - chunk.used) * chunk.linear(coefficients)
        above[..., chunk.rows] = (margins > limit).reshape(*above.shape[:2], -1)
        least = min(least, float(margins.min(initial=np.inf, where=margins > limit)))
    return above, least
