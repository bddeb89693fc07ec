"""Maximum likelihood and profile intervals for a stack of tables, all advanced together."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from retest.stats.arrays import Flags, Floats, Integers
from retest.stats.latent.likelihood import cell_logs, derivatives, log_likelihood
from retest.stats.newton import profile_distance
from retest.stats.results import Estimate

_MOST_STEPS = 200
_MOST_HALVINGS = 30
_GAIN = 1e-8


@dataclass(frozen=True)
class Maximum:
    """`values` are the model's own parameters, with the `gradient` and `information` in them."""

    values: Floats
    log_likelihood: Floats
    logs: Floats
    gradient: Floats
    information: Floats
    converged: Flags


def maximise(tables: Floats, design: Floats, start: Floats, *, held: int | None = None) -> Maximum:
    """Newton's method with step halving. `design` maps the values to thresholds and z; `held` does not move.

    Where the likelihood only approaches its maximum as ρ goes to ±1, z grows until nothing is left to gain.
    """
    values, moving = start.copy(), np.delete(np.arange(start.shape[1]), [] if held is None else held)
    logs = cell_logs(tables, values @ design.T)
    height = log_likelihood(tables, logs)
    gradient, information = np.zeros_like(values), np.zeros((*values.shape, values.shape[1]))
    # The log-likelihood of n people is only good to n times the rounding error.
    enough, gain = _GAIN + 1e-13 * tables.sum((1, 2)), np.full(len(tables), np.inf)
    active = np.flatnonzero(np.isfinite(height))
    for _ in range(_MOST_STEPS):
        if not len(active):
            break
        slope, curvature = derivatives(tables[active], values[active] @ design.T, logs[active])
        gradient[active], information[active] = slope @ design, -design.T @ curvature @ design
        step = np.zeros_like(values)
        step[np.ix_(active, moving)] = _ascent(
            gradient[active][:, moving], information[active][:, moving[:, None], moving]
        )
        gain[active] = (step * gradient)[active].sum(1)
        active = pending = active[gain[active] > enough[active]]
        for _ in range(_MOST_HALVINGS):
            if not len(pending):
                break
            tried = values[pending] + step[pending]
            tried_logs = cell_logs(tables[pending], tried @ design.T)
            tried_height = log_likelihood(tables[pending], tried_logs)
            rose = tried_height > height[pending]
            taken, pending = pending[rose], pending[~rose]
            values[taken], logs[taken], height[taken] = tried[rose], tried_logs[rose], tried_height[rose]
            step /= 2
        active = np.setdiff1d(active, pending)
    return Maximum(values, height, logs, gradient, information, gain < 1000 * enough)


def covariance(information: Floats) -> Floats:
    """The inverse, with each curvature taken as positive so that a step along it always climbs."""
    scale = 1 / np.sqrt(np.abs(information.diagonal(axis1=1, axis2=2)) + 1e-12)[:, :, None]
    curvatures, axes = np.linalg.eigh(scale * information * scale.mT)
    inverse: Floats = (scale * axes / np.maximum(np.abs(curvatures), 1e-13)[:, None]) @ (scale * axes).mT
    return inverse


def profile_limit(
    tables: Floats,
    design: Floats,
    top: Floats,
    best: Floats,
    *,
    index: int,
    side: ArrayLike,
    reach: ArrayLike,
) -> Floats:
    """The limit of value `index` on one `side` (±1) of the `best` values, where the log-likelihood is `top`.

    The search starts `reach` away, and gives NaN if it fails.
    """
    values, sign = best.copy(), np.full(len(tables), side, float)

    def profile(active: Integers, distance: Floats) -> tuple[Floats, Floats]:
        # The likelihood is flat near ρ = ±1, so a fit that started there could not come back.
        values[:, -1] = np.clip(values[:, -1], -2, 2)
        values[active, index] = best[active, index] + sign[active] * distance
        fit = maximise(tables[active], design, values[active], held=index)
        values[active] = fit.values
        fall = np.where(fit.converged, top[active] - fit.log_likelihood, np.nan)
        return fall, -sign[active] * fit.gradient[:, index]

    start = np.where(np.isnan(best[:, index]), np.nan, reach)
    limit: Floats = best[:, index] + sign * profile_distance(profile, start, tolerance=5e-5, longest_move=1)
    return limit


def profile_interval(tables: Floats, design: Floats, fit: Maximum, *, index: int, reach: Floats) -> Estimate:
    """Value `index` with both its limits. All are NaN where the fit did not converge."""
    best = np.where(fit.converged[:, None], fit.values, np.nan)
    low, high = (
        profile_limit(tables, design, fit.log_likelihood, best, index=index, side=side, reach=reach)
        for side in (-1, 1)
    )
    return Estimate(estimate=best[:, index], ci_low=low, ci_high=high)


def _ascent(gradient: Floats, information: Floats) -> Floats:
    step = np.matvec(covariance(information), gradient)
    shortened: Floats = step / np.maximum(np.abs(step).max(1, keepdims=True), 1)
    return shortened
