"""Newton's method for a likelihood whose last parameters are SDs, in as few passes as the data allow."""

from dataclasses import replace
from functools import partial

import numpy as np

from retest.stats.arrays import Floats
from retest.stats.newton import Likelihood, Step, Surface, climb, newton_step

# A move this short is right to about its square. Among many people it can still gain a lot.
_SHORT_MOVE = 5e-3
_SMALL_SD = 0.3
# An SD that lands on 0 has no slope by which to leave it, so a step leaves it at least this share.
_LEAST_SHARE = 0.01


def summit(likelihood: Likelihood, start: Floats, basis: Floats, sds: int, tolerance: float) -> Surface:
    """The maximum along the rows of `basis`. A last step that gains under `tolerance` is extrapolated."""

    def is_last(step: Step) -> bool:
        small = np.abs(step.surface.point[-sds:]) < _SMALL_SD
        short = float(np.abs(step.move).max()) < _SHORT_MOVE and not step.move[-sds:][small].any()
        return step.concave and (step.gain < tolerance or short)

    return next(filter(is_last, climb(likelihood, start, basis, partial(_step, sds, tolerance)))).end


def holding(basis: Floats, held: int | list[int]) -> Floats:
    """The basis without the rows that move these parameters."""
    return np.asarray(basis[~basis[:, np.array(held, int, ndmin=1)].any(1)])


def _step(sds: int, tolerance: float, surface: Surface, basis: Floats) -> Step:
    point = surface.point
    basis = holding(basis, [at for at in range(-sds, 0) if not point[at]])
    step, free = newton_step(surface, basis), [at for at in range(-sds, 0) if basis[:, at].any()]
    if not free or (step.concave and step.gain < tolerance):
        return step
    small = [at for at in free if abs(point[at]) < _SMALL_SD]
    if small and (bent := _step_in_variances(surface, basis, small)).concave:
        step = bent
    # Far above its estimate an SD's likelihood is nearly straight, and the step would leap across 0.
    fall = float((-step.move[free] / point[free]).max())
    return replace(step, move=step.move * 0.75 / fall) if fall > 1 else step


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
