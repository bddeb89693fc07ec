"""Mixed models of binary and ordinal answers, by maximum likelihood."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from scipy import special

from retest.stats.arrays import ALPHA, Floats
from retest.stats.cores import side_by_side
from retest.stats.large_sample import rescaled
from retest.stats.models.design import Chunk, Design
from retest.stats.models.equations import working_at
from retest.stats.models.laplace import Laplace
from retest.stats.models.logistic import fitted
from retest.stats.models.model import Model
from retest.stats.models.nested import Nested
from retest.stats.models.quadrature import Quadrature, UnboundedSdError
from retest.stats.models.random_effects import (
    LOGISTIC_VARIANCE,
    MixedLikelihood,
    Solution,
    is_narrow,
    is_near,
    profile_sd,
    standard_error,
)
from retest.stats.models.robust import by_person, crossed
from retest.stats.models.sandwich import Sandwich
from retest.stats.models.sd_steps import LEAST_SD, holding, summit
from retest.stats.newton import ConvergenceError, Surface
from retest.stats.results import Estimate
from retest.stats.subspaces import along, inverse, perpendicular

# A random intercept of variance v shrinks marginal log odds by √(1 + 0.346 v) (Zeger et al. 1988).
_ATTENUATION = 0.346


def logit_solution(model: Model, effects: Sequence[str]) -> Solution:
    """The quadrature takes as many nodes as the fit needs, but with `item` the likelihood is Laplace's."""
    design, width = model.design, model.design.width
    if not design.changes(1 if "subject:item" in effects else (0, 1)):
        raise UnboundedSdError("no answer ever changed")
    likelihood, start = _starting(model, effects)
    basis = np.vstack([np.pad(model.basis, ((0, 0), (0, len(effects)))), np.eye(len(start))[width:]])
    top, likelihood = likelihood.maximum(start, basis)
    likelihood, top, free, nulls = _with_zeros(top, likelihood, basis, model)
    if isinstance(likelihood, Laplace):
        top = replace(top, information=likelihood.curvature(top, free))
    if np.linalg.eigvalsh(along(top.information, free))[0] <= 0:
        raise ConvergenceError("the likelihood is flat at its highest point")
    point, covariance = top.point, inverse(top.information, free)
    marginal = point[:width] / _stretch(point[width:])
    working = Sandwich(working_at(model, marginal, len(model.basis)), model.basis)
    if isinstance(likelihood, Laplace):
        items, nodes = crossed(likelihood, point, working), 1
        corrected = items.covariance(covariance)
    else:
        items, nodes, corrected = None, likelihood.nodes, by_person(likelihood, point, covariance, working)
    sds = {
        name: profile_sd(likelihood, top, free, at, nulls.get(at, top.value))
        for at, name in enumerate(effects, width)
    }
    retest = (
        _latent_retest(point[-2:], (covariance, corrected), sds, design.people)
        if "subject:item" in sds
        else None
    )
    ratio = partial(_likelihood_ratio, likelihood, top, covariance, basis)
    return Solution(
        point, covariance, corrected, working, items, top.value, ratio, nodes, sds, _latent_icc(sds), retest
    )


def _latent_icc(sds: dict[str, Estimate]) -> Estimate:
    """Its limits are the SD's, with any other held fixed."""
    subject, *others = sds.values()
    rest = LOGISTIC_VARIANCE + sum(each.estimate**2 for each in others)
    return replace(subject, **rescaled(subject, lambda sd: sd**2 / (sd**2 + rest)).cells())


def _latent_retest(
    sds: Floats, covariances: Sequence[Floats], profiled: dict[str, Estimate], people: int
) -> Estimate:
    """The limits are Wald's for asinh of the total SD, which is like a log but reaches 0.

    They take the larger of the model's variance and the sandwich's.
    """
    if total := float(np.linalg.norm(sds)):
        variance = max(sds @ each[-2:, -2:] @ sds for each in covariances)
        margin = special.stdtrit(people - 1, 1 - ALPHA / 2) * np.sqrt(variance / (1 + total**2)) / total
        low, high = np.sinh((np.arcsinh(total) + np.array([-margin, margin])).clip(0, 50)).tolist()
    else:
        low, high = 0.0, max(sd.ci_high for sd in profiled.values())
    found = Estimate(estimate=total, ci_low=low, ci_high=high)
    return rescaled(found, lambda sd: sd**2 / (sd**2 + LOGISTIC_VARIANCE))


def _stretch(sds: Floats) -> float:
    """How much further from 0 person-specific log odds lie than population-averaged ones."""
    return float(np.sqrt(1 + _ATTENUATION * sds @ sds))


def _starting(model: Model, effects: Collection[str]) -> tuple[MixedLikelihood, Floats]:
    """The likelihood, with a point that would give the ordinary fit and the covariances of its residuals."""
    design, modes = model.design, np.zeros(len(model.design.counts))
    likelihood: MixedLikelihood
    if "subject:item" in effects:
        likelihood, sds = Nested(design, modes), _nested_start(design, model.start)
    elif "item" in effects:
        likelihood, sds = Laplace(design, modes, np.zeros(len(design.used))), _start(design, model.start)
    else:
        likelihood, sds = Quadrature(design, modes), _start(design, model.start)
    return likelihood, np.concatenate([model.start * _stretch(sds), sds, [0.7] * ("item" in effects)])


def _start(design: Design, marginal: Floats) -> Floats:
    def sums(chunk: Chunk) -> Floats:
        residuals, variances = map(chunk.whole, fitted(chunk, chunk.linear(marginal))[:2])
        return np.asarray(
            np.array([each.sum(0) ** 2 - (each**2).sum(0) for each in (residuals, variances)]) @ chunk.counts
        )

    excess = sum(side_by_side(sums, design.chunks()), np.zeros(2))
    shrunk = float(np.clip(excess[0] / excess[1], 0.1, 2.5))
    return np.sqrt([shrunk / (1 - _ATTENUATION * shrunk / 2)])


def _nested_start(design: Design, marginal: Floats) -> Floats:
    """From the correlations of a person's residuals, for different items and for the same item."""

    def sums(chunk: Chunk) -> Floats:
        residuals, variances = map(chunk.whole, fitted(chunk, chunk.linear(marginal))[:2])
        both = np.array([residuals, np.sqrt(variances)])
        series = both.reshape(2, *design.plain.used.shape[:2], -1).sum(2)
        return np.asarray(
            np.stack([series.sum(1) ** 2, (series**2).sum(1), (both**2).sum(1)], 1) @ chunk.counts
        )

    covariances, scales = np.diff(sum(side_by_side(sums, design.chunks()), np.zeros((2, 3))))
    different, same = np.sin(np.pi / 2 * (covariances / scales).clip(0.02, 0.95))
    shares: Floats = np.array([different, max(same - different, min(0.05, design.people**-0.5))])
    return np.sqrt(shares / float((1 - same) * _ATTENUATION))


def _with_zeros(
    top: Surface, likelihood: MixedLikelihood, basis: Floats, model: Model
) -> tuple[MixedLikelihood, Surface, Floats, dict[int, float]]:
    """The maximum, the basis without the SDs that are 0 there, and the value with each other SD at 0."""
    width, size = model.design.width, len(top.point)
    sds = [at for at in range(width, size) if basis[:, at].any()]
    # The likelihood is the same for an SD and its negative.
    signs = np.where((top.point < 0) & (np.arange(size) >= width), -1.0, 1.0)
    top = Surface(
        top.point * signs, top.value, top.gradient * signs, top.information * np.outer(signs, signs)
    )
    nulls = {}
    for at in sorted(sds, key=lambda at: top.point[at]):
        without, held = np.where(np.arange(size) == at, 0, top.point), holding(basis, at)
        if top.point[at] < LEAST_SD:
            return _with_zeros(likelihood(without), likelihood, held, model)
        if is_narrow(top.point[at], standard_error(top, basis, at)):
            nulls[at] = -np.inf
            continue
        if is_near(0, top.point[at]) and isinstance(likelihood, Quadrature):
            null = summit(likelihood, without, held, width, 1e-4)
        else:
            null, _ = likelihood.maximum(_start_without(at, top.point, sds, likelihood, model), held)
        if null.value > top.value - 1e-6:
            return _with_zeros(null, likelihood, held, model)
        nulls[at] = null.value
    # The fits without an SD have overwritten the modes.
    if isinstance(likelihood, Laplace):
        likelihood(top.point)
    return likelihood, top, basis, nulls


def _start_without(at: int, top: Floats, sds: list[int], likelihood: MixedLikelihood, model: Model) -> Floats:
    start, width = top.copy(), model.design.width
    # An SD that is free must not start at 0, where its slope is 0 too.
    start[sds], start[at] = np.maximum(top[sds], 0.5), 0
    if isinstance(likelihood, Nested) and sds == [at, at + 1]:
        # The intercepts of a person's items take over the person's variance.
        start[-1] = max(np.hypot(*top[sds]), 0.5)
    else:
        start[:width] = model.start * _stretch(start[width:])
    return start


def _likelihood_ratio(
    likelihood: MixedLikelihood, top: Surface, covariance: Floats, basis: Floats, rows: Floats
) -> float:
    """The fit without the term starts at the nearest point that has none, with no SD at 0."""
    point, width = top.point, likelihood.design.width
    rows = np.pad(rows, ((0, 0), (0, len(point) - width)))
    start = point - covariance @ rows.T @ np.linalg.solve(rows @ covariance @ rows.T, rows @ point)
    start[width:] = np.maximum(point[width:], 0.3)
    of_sds = len(point) - width
    restricted = np.vstack([perpendicular(basis[:-of_sds], rows), basis[-of_sds:]])
    return 2 * (top.value - likelihood.maximum(start, restricted)[0].value)
