"""Logistic mixed models: person-specific odds ratios, by maximum likelihood."""

from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np

from retest.stats.arrays import Floats
from retest.stats.large_sample import rescaled
from retest.stats.models.design import Design
from retest.stats.models.inference import (
    Fit,
    TermTest,
    hypotheses,
    normal_reference,
    term_chi_square,
    term_f,
    wald,
)
from retest.stats.models.laplace import Laplace
from retest.stats.models.logistic import fitted
from retest.stats.models.model import LogisticModel, Reason
from retest.stats.models.quadrature import Quadrature, UnboundedSdError
from retest.stats.models.random_effects import LOGISTIC_VARIANCE, MixedLikelihood, holding, profile_sd
from retest.stats.models.satterthwaite import Satterthwaite, satterthwaite
from retest.stats.newton import ConvergenceError, Surface, newton_step
from retest.stats.results import Estimate
from retest.stats.subspaces import along, inverse, perpendicular

Tests = Literal["wald", "likelihood_ratio"]

# A random intercept of variance v shrinks marginal log odds by √(1 + 0.346 v) (Zeger et al. 1988).
_ATTENUATION = 0.346
# A Wald chi-square of many log odds, each from a few events, falls short of its distribution by about their
# mean variance times the root of their number. Past this it rejects under 3.5%, and the score test gives p.
_THIN = 0.6


@dataclass(frozen=True)
class GlmmFit(Fit):
    """`nodes` is 1 for Laplace's approximation. The last two are None unless items are random.

    The parameters of `given_items` are the coefficients, each item's effect in SDs, and the people's SD.
    """

    log_likelihood: float
    nodes: int
    subject_sd: Estimate
    item_sd: Estimate | None
    given_items: Fit | None

    @property
    def latent_icc(self) -> Estimate:
        """The people's share of the latent variance. Its limits are the SD's, with any item SD held fixed."""
        rest = LOGISTIC_VARIANCE + (self.item_sd.estimate**2 if self.item_sd else 0)
        return replace(
            self.subject_sd, **rescaled(self.subject_sd, lambda sd: sd**2 / (sd**2 + rest)).cells()
        )


def fit_glmm(model: LogisticModel, *, random_items: bool = False, tests: Tests = "wald") -> GlmmFit:
    """A random intercept for each person, by adaptive quadrature with as many nodes as the fit needs.

    With `random_items` each item has one too, and the likelihood is Laplace's. Wald tests and intervals
    take t and F references where a term lies between people. Raises ConvergenceError if there is no maximum.
    """
    if tests not in get_args(Tests):
        raise ValueError(f"tests is {tests!r}; it must be one of {get_args(Tests)}")
    design = model.design
    if random_items and (len(design.used) < 2 or "item" in model.coding.predictors):
        raise ValueError("random_items needs two items or more, and a model without the term item")
    if not design.people:
        raise ConvergenceError("no answers are left to fit")
    if not ((design.used & design.events).any((0, 1)) & (design.used & ~design.events).any((0, 1))).any():
        raise UnboundedSdError("nobody gave both answers")

    modes, item_modes = np.zeros(len(design.counts)), np.zeros(len(design.used) * random_items)
    likelihood = Laplace(design, modes, item_modes) if random_items else Quadrature(design, modes)
    start = np.append(_start(design, model.start), [0.7] * random_items)
    sds = range(design.width, len(start))
    basis = np.vstack([np.pad(model.basis, ((0, 0), (0, len(sds)))), np.eye(len(start))[design.width :]])
    likelihood, top, free, nulls = _maximum(likelihood, start, basis, model)
    if isinstance(likelihood, Laplace):
        top = replace(top, information=likelihood.curvature(top, free))
    if np.linalg.eigvalsh(along(top.information, free))[0] <= 0:
        raise ConvergenceError("the likelihood is flat at its highest point")
    covariance = inverse(top.information, free)
    references = satterthwaite(design, model.basis, top.point, modes, item_modes)

    given_items = _given_items(model, top.point, item_modes, covariance, references) if random_items else None
    tester = _Tester(likelihood, top, covariance, basis, references)
    results = {
        term: tester.wald(rows, model.coding.within_people(term))
        if tests == "wald"
        else tester.likelihood_ratio(rows)
        for term, rows in hypotheses(model).items()
    }
    found = [profile_sd(likelihood, top, free, at, nulls.get(at, top.value)) for at in sds]
    nodes = likelihood.nodes if isinstance(likelihood, Quadrature) else 1
    about = (top.value, nodes, found[0], found[1] if random_items else None, given_items)
    return GlmmFit(model, top.point, covariance, references.reference, results, *about)


def _given_items(
    model: LogisticModel, point: Floats, item_modes: Floats, covariance: Floats, references: Satterthwaite
) -> Fit:
    joint = np.pad(references.joint, (0, 1))
    joint[-1, -1] = covariance[-2, -2]
    return Fit(model, np.concatenate([point[:-2], item_modes, point[-2:-1]]), joint, normal_reference, {})


def _start(design: Design, marginal: Floats) -> Floats:
    """The coefficients and the SD that would give the ordinary fit, and the covariance of its residuals."""
    excess = np.zeros(2)
    for chunk in design.chunks():
        residuals, variances, _ = fitted(chunk, chunk.linear(marginal))
        excess += [(each.sum(0) ** 2 - (each**2).sum(0)) @ chunk.counts for each in (residuals, variances)]
    shrunk = float(np.clip(excess[0] / excess[1], 0.1, 2.5))
    variance = shrunk / (1 - _ATTENUATION * shrunk / 2)
    return np.append(marginal * np.sqrt(1 + _ATTENUATION * variance), np.sqrt(variance))


def _maximum(
    likelihood: MixedLikelihood, start: Floats, basis: Floats, model: LogisticModel
) -> tuple[MixedLikelihood, Surface, Floats, dict[int, float]]:
    """The maximum, the basis without the SDs that are 0 there, and the value with each other SD at 0."""
    top, likelihood = likelihood.maximum(start, basis)
    sds = [at for at in range(model.design.width, len(start)) if basis[:, at].any()]
    if (top.point[sds] < 0).any():
        # The likelihood is the same for an SD and its negative.
        top.point[sds] = np.abs(top.point[sds])
        top, likelihood = likelihood.maximum(top.point, basis)
    nulls = {}
    for at in sds:
        without = np.append(model.start, top.point[model.design.width :])
        without[at] = 0
        null, _ = likelihood.maximum(without, holding(basis, at))
        if null.value > top.value - 1e-6:
            return _maximum(likelihood, null.point, holding(basis, at), model)
        nulls[at] = null.value
    # The fits without an SD have overwritten the modes.
    if isinstance(likelihood, Laplace):
        likelihood(top.point)
    return likelihood, top, basis, nulls


@dataclass(frozen=True)
class _Tester:
    likelihood: MixedLikelihood
    top: Surface
    covariance: Floats
    basis: Floats
    references: Satterthwaite

    def wald(self, rows: Floats, within_people: int) -> TermTest:
        size, padded = len(rows), self._padded(rows)
        variance = padded @ self.covariance @ padded.T
        statistic = wald(padded @ self.top.point, variance)
        inflation, df = self.references.joint_reference(rows)
        if np.isnan(df) or np.isnan(statistic):
            return TermTest(statistic=statistic, df=size, reason=Reason.TOO_FEW_PEOPLE)
        if (
            within_people > 1
            and np.trace(variance) / np.sqrt(size) > _THIN
            and (null := self._without(padded))
        ):
            coefficients = self.basis[: -self._sds]
            score = 2 * newton_step(null, coefficients).gain
            return replace(term_chi_square(score, size, "score"), statistic=statistic, score=score)
        if np.isinf(df):
            return term_chi_square(statistic, size, "wald")
        return term_f(statistic, size, "wald_f", statistic / (size * inflation), size, df)

    def likelihood_ratio(self, rows: Floats) -> TermTest:
        if null := self._without(self._padded(rows)):
            return term_chi_square(2 * (self.top.value - null.value), len(rows), "likelihood_ratio")
        return TermTest(df=len(rows), reason=Reason.NO_FIT)

    @property
    def _sds(self) -> int:
        return len(self.top.point) - self.likelihood.design.width

    def _padded(self, rows: Floats) -> Floats:
        return np.pad(rows, ((0, 0), (0, self._sds)))

    def _without(self, rows: Floats) -> Surface | None:
        """The fit without a term. It starts at the nearest point that has none, with no SD at 0."""
        point, covariance = self.top.point, self.covariance
        start = point - covariance @ rows.T @ np.linalg.solve(rows @ covariance @ rows.T, rows @ point)
        start[-self._sds :] = np.maximum(point[-self._sds :], 0.3)
        try:
            return self.likelihood.maximum(start, perpendicular(self.basis, rows))[0]
        except ConvergenceError:
            return None
