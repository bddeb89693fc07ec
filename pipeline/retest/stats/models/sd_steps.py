"""Newton's method for a likelihood whose last parameters are SDs, in as few passes as the data allow."""

from dataclasses import replace
from functools import partial

import numpy as np

from retest.stats.arrays import Floats
from retest.stats.newton import Likelihood, Step, Surface, climb, newton_step

# A move this short is right to about its square. Among many people it can still gain a lot.
_SHORT_MOVE = 5e-3
_SMALL_SD = 0.3
# An SD below this is 0, as far as the rounding of the likelihood can tell.
LEAST_SD = 1e-3
# An SD that lands on 0 has no slope by which to leave it, so a step leaves it at least this share.
_LEAST_SHARE = 0.01


def summit(likelihood: Likelihood, start: Floats, basis: Floats, width: int, tolerance: float) -> Surface:
    """As `maximise`. SDs follow `width` coefficients, and each that may move has its own row of `basis`."""
    free = [at for at in range(width, len(start)) if basis[:, at].any()]
    start = start.copy()
    start[[at for at in free if not start[at]]] = LEAST_SD**2

    def is_last(step: Step) -> bool:
        point, moves = step.surface.point, np.abs(step.move)
        creeps = any(is_small(point[at]) and moves[at] > 0.05 * abs(point[at]) for at in free)
        short = float(moves.max()) < _SHORT_MOVE and not creeps
        return step.concave and (step.gain < tolerance or short)

    return next(filter(is_last, climb(likelihood, start, basis, partial(_step, free, tolerance)))).end


def holding(basis: Floats, held: int | list[int]) -> Floats:
    """The basis without the rows that move these parameters."""
    return np.asarray(basis[~basis[:, np.array(held, int, ndmin=1)].any(1)])


def is_small(sd: float) -> bool:
    return LEAST_SD <= abs(sd) < _SMALL_SD


def _step(sds: list[int], tolerance: float, surface: Surface, basis: Floats) -> Step:
    point, step = surface.point, newton_step(surface, basis)
    if step.concave and step.gain < tolerance:
        return step
    tiny = [at for at in sds if abs(point[at]) < LEAST_SD]
    small = [at for at in sds if is_small(point[at])]
    if small and (bent := _step_in_variances(surface, basis, small)).concave:
        step = bent
    # Far above its estimate an SD's likelihood is nearly straight, and the step would leap across 0.
    fall = max((-step.move[at] / point[at] for at in sds if at not in tiny), default=0)
    move = step.move * (0.75 / fall if fall > 1 else 1)
    for at in tiny:
        # From the bottom of a dip, a short step would gain less than the likelihood's rounding.
        move[at] = 20 * LEAST_SD if surface.information[at, at] < 0 else (_LEAST_SHARE - 1) * point[at]
    return replace(step, move=move)


def _step_in_variances(surface: Surface, basis: Floats, sds: list[int]) -> Step:
    """Near 0 the likelihood is a parabola in a variance, while steps in its SD would creep.

    Until the last line, a variance's move is counted in units of twice its SD.
    """
    point, gradient, information = surface.point, surface.gradient, surface.information.copy()
    information[sds, sds] += gradient[sds] / point[sds]
    move = np.zeros(len(point))
    stopped: list[int] = []
    while True:
        rest = Surface(point, surface.value, gradient - information @ move, information)
        step = newton_step(rest, holding(basis, stopped))
        if not (passing := [at for at in sds if step.move[at] / point[at] < -0.5]) or not step.concave:
            break
        stopped += passing
        move[passing] = -point[passing] / 2
    move += step.move
    gain = float(gradient @ move - move @ information @ move / 2)
    move[sds] = point[sds] * (np.sqrt(np.maximum(1 + 2 * move[sds] / point[sds], _LEAST_SHARE**2)) - 1)
    return Step(surface, move, gain, step.concave and gain > 0)
