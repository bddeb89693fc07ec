"""Newton's method, guarded: every step climbs, and only a point that curves down counts as the top."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import lapack

from retest.stats.arrays import Z_95, Floats, Integers
from retest.stats.subspaces import along

_MOST_STEPS = 80
_MOST_HALVINGS = 12
# A gain this small can be lost in the error of an approximated likelihood, so the slope decides.
_SLIGHT_GAIN = 1e-3


class ConvergenceError(ArithmeticError):
    """A fit did not reach its solution."""


@dataclass(frozen=True)
class Surface:
    """A log-likelihood at one point, with its gradient and minus its Hessian."""

    point: Floats
    value: float
    gradient: Floats
    information: Floats

    @classmethod
    def flat(cls, point: Floats) -> "Surface":
        return cls(point, 0.0, np.zeros(len(point)), np.zeros((len(point), len(point))))

    def __add__(self, other: "Surface") -> "Surface":
        return Surface(
            self.point,
            self.value + other.value,
            self.gradient + other.gradient,
            self.information + other.information,
        )


@dataclass(frozen=True)
class Step:
    """Newton's move from a point, and the gain that it promises if the surface is concave."""

    surface: Surface
    move: Floats
    gain: float
    concave: bool

    @property
    def end(self) -> Surface:
        """The surface after the move, if it is a parabola."""
        here = self.surface
        gradient = here.gradient - here.information @ self.move
        return Surface(here.point + self.move, here.value + self.gain, gradient, here.information)


Likelihood = Callable[[Floats], Surface]
Stepper = Callable[[Surface, Floats], Step]


def newton_step(surface: Surface, basis: Floats) -> Step:
    """The step along the rows of `basis`. Where the surface curves up, it goes away from the dip."""
    gradient, information = basis @ surface.gradient, along(surface.information, basis)
    try:
        root, concave = np.linalg.cholesky(information), True
        move = lapack.dpotrs(root, gradient, lower=True)[0] if len(root) else gradient
    except np.linalg.LinAlgError:
        curvatures, axes = np.linalg.eigh(information)
        move, concave = axes @ (gradient @ axes / np.maximum(np.abs(curvatures), 1e-10)), False
    return Step(surface, move @ basis, float(gradient @ move) / 2, concave)


def climb(
    likelihood: Likelihood, start: Floats, basis: Floats, stepper: Stepper = newton_step
) -> Iterator[Step]:
    """The steps towards the maximum, for as long as the caller asks."""
    surface = likelihood(start)
    for _ in range(_MOST_STEPS):
        step = stepper(surface, basis)
        yield step
        surface = ascend(likelihood, step)
    raise ConvergenceError("the likelihood kept rising")


def maximise(
    likelihood: Likelihood, start: Floats, basis: Floats | None = None, tolerance: float = 1e-12
) -> Surface:
    """The maximum, along any `basis` of rows. A last step that gains under `tolerance` is extrapolated."""
    basis = np.eye(len(start)) if basis is None else basis
    return next(
        step for step in climb(likelihood, start, basis) if step.concave and step.gain < tolerance
    ).end


def profile_distance(
    profile: Callable[[Integers, Floats], tuple[ArrayLike, ArrayLike]],
    start: ArrayLike,
    *,
    tolerance: float,
    farthest: float = np.inf,
    longest_move: float = np.inf,
) -> Floats:
    """How far each estimate lies from a 95% profile-likelihood limit; NaN if the search fails.

    For some of the estimates and their distances, `profile` gives the fall in the log-likelihood, NaN if the
    fit failed, and its slope. This is Newton's method on the root of the deviance, which is nearly straight,
    kept between the points found inside and outside. `tolerance` is a share of the distance.
    """
    distance = np.array(start, float)
    inside, outside, limit = (np.full(len(distance), value) for value in (0.0, farthest, np.nan))
    active = np.flatnonzero(~np.isnan(distance))
    for _ in range(_MOST_STEPS):
        if not len(active):
            break
        here = distance[active]
        fall, slope = profile(active, here)
        root = np.sqrt(2 * np.maximum(fall, 1e-12))
        low = inside[active] = np.where(root < Z_95, here, inside[active])
        high = outside[active] = np.where(root < Z_95, outside[active], here)
        move = np.clip((Z_95 - root) * root / np.maximum(slope, 1e-12), -longest_move, longest_move)
        found, target = np.abs(move) < tolerance * here, np.minimum(here + move, 1.5 * here)
        limit[active[found]] = target[found]
        distance[active] = np.where((low < target) & (target < high), target, (low + high) / 2)
        active = active[~found & ~np.isnan(move)]
    return limit


def ascend(likelihood: Likelihood, step: Step) -> Surface:
    here = step.surface
    reach = max(4.0, float(np.abs(here.point).max()))
    move = step.move * reach / max(reach, float(np.abs(step.move).max()))
    slight = step.concave and step.gain < _SLIGHT_GAIN
    for _ in range(_MOST_HALVINGS):
        there = likelihood(here.point + move)
        if there.value >= here.value or (slight and abs(there.gradient @ move) < here.gradient @ move):
            return there
        move = move / 2
    raise ConvergenceError("no step raised the likelihood")
