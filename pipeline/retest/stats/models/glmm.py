"""Logistic mixed models: person-specific odds ratios, by maximum likelihood."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np
from scipy import special

from retest.stats.arrays import ALPHA, Floats
from retest.stats.large_sample import rescaled
from retest.stats.models.design import Design
from retest.stats.models.equations import working_at
from retest.stats.models.inference import Fit, TermTest, normal_degrees, term_chi_square
from retest.stats.models.laplace import Laplace
from retest.stats.models.logistic import fitted
from retest.stats.models.model import Model, Reason
from retest.stats.models.nested import Nested
from retest.stats.models.quadrature import Quadrature, UnboundedSdError
from retest.stats.models.random_effects import LOGISTIC_VARIANCE, MixedLikelihood, holding, profile_sd
from retest.stats.models.robust import by_person, crossed
from retest.stats.models.sandwich import Sandwich
from retest.stats.models.term_tests import hotelling_tests, hypotheses, term_tests
from retest.stats.newton import ConvergenceError, Surface
from retest.stats.results import Estimate
from retest.stats.subspaces import along, inverse, perpendicular

Tests = Literal["wald", "likelihood_ratio"]

# A random intercept of variance v shrinks marginal log odds by √(1 + 0.346 v) (Zeger et al. 1988).
_ATTENUATION = 0.346
# An SD below this is 0, as far as the rounding of the likelihood can tell.
_LEAST_SD = 1e-3

RANDOM_EFFECTS = (("subject",), ("subject", "subject:item"), ("subject", "item"))


@dataclass(frozen=True)
class GlmmFit(Fit):
    """`sds` are by the name of the random effect. `nodes` is 1 for Laplace's approximation.

    `given_items` is None unless items are random. Its parameters are the coefficients, each item's effect in
    SDs, and the people's SD.
    """

    log_likelihood: float
    nodes: int
    sds: dict[str, Estimate]
    given_items: Fit | None

    @property
    def latent_icc(self) -> Estimate:
        """The people's share of the latent variance. Its limits are the SD's, with any other held fixed."""
        subject, *others = self.sds.values()
        rest = LOGISTIC_VARIANCE + sum(each.estimate**2 for each in others)
        return replace(subject, **rescaled(subject, lambda sd: sd**2 / (sd**2 + rest)).cells())

    @property
    def latent_retest(self) -> Estimate | None:
        """The latent correlation of one person's answers to the same item, if the model has `subject:item`.

        The limits are Wald's for asinh of the total SD, which is like a log but reaches 0. They take the
        larger of the model's variance and the sandwich's.
        """
        if "subject:item" not in self.sds:
            return None
        sds = self.parameters[-2:]
        if total := float(np.linalg.norm(sds)):
            variance = max(sds @ each[-2:, -2:] @ sds for each in (self.covariance, self.corrected))
            se = np.sqrt(variance / (1 + total**2)) / total
            margin = special.stdtrit(self.model.design.people - 1, 1 - ALPHA / 2) * se
            low, high = np.sinh((np.arcsinh(total) + np.array([-margin, margin])).clip(0, 50)).tolist()
        else:
            low, high = 0.0, max(sd.ci_high for sd in self.sds.values())
        found = Estimate(estimate=total, ci_low=low, ci_high=high)
        return rescaled(found, lambda sd: sd**2 / (sd**2 + LOGISTIC_VARIANCE))


def default_random(model: Model) -> tuple[str, ...]:
    """With `subject:item` if anyone answered several items, and anyone answered an item again."""
    used = model.design.plain.used
    nested = (used.any(1).sum(0, np.int32) > 1).any() and (used.sum(1, np.int32) > 1).any()
    return RANDOM_EFFECTS[1 if nested else 0]


def fit_glmm(
    model: Model, *, random: Collection[str] | None = None, tests: Tests = "wald"
) -> GlmmFit:
    """Random intercepts for `subject`, and perhaps for `subject:item` or `item`, by maximum likelihood.

    The quadrature takes as many nodes as the fit needs, but with `item` the likelihood is Laplace's. Wald
    tests and intervals come from a sandwich by person. Raises ConvergenceError if there is no maximum.
    """
    if tests not in get_args(Tests):
        raise ValueError(f"tests is {tests!r}; it must be one of {get_args(Tests)}")
    design, width = model.design, model.design.width
    effects = _checked(model, default_random(model) if random is None else random)
    likelihood, start = _starting(model, effects)
    basis = np.vstack([np.pad(model.basis, ((0, 0), (0, len(effects)))), np.eye(len(start))[width:]])
    likelihood, top, free, nulls = _maximum(likelihood, start, basis, model)
    if isinstance(likelihood, Laplace):
        top = replace(top, information=likelihood.curvature(top, free))
    if np.linalg.eigvalsh(along(top.information, free))[0] <= 0:
        raise ConvergenceError("the likelihood is flat at its highest point")
    point, covariance = top.point, inverse(top.information, free)
    marginal = point[:width] / _stretch(point[width:])
    working = Sandwich(working_at(model, marginal, len(model.basis)), model.basis)

    if isinstance(likelihood, Laplace):
        both = crossed(likelihood, point, working)
        corrected, degrees, term_degrees = both.covariance(covariance), both.degrees, both.term_degrees
        nodes, given_items = 1, _given_items(model, point, likelihood.item_modes, covariance, both.joint)
        # The score test takes the items as fixed, which will not do for a property of the items.
        of_items = [name for name, each in model.coding.predictors.items() if len(each.values) > 1]
    else:
        corrected = by_person(likelihood, point, covariance, working)
        degrees, term_degrees = working.degrees, working.term_degrees
        nodes, given_items, of_items = likelihood.nodes, None, []
    if tests == "wald":
        always = [term for term in model.coding.terms if set(term) <= set(of_items)]
        own = hotelling_tests(model, point[:width], corrected[:width, :width], term_degrees, always)
    else:
        own = {
            term: _likelihood_ratio(likelihood, top, covariance, basis, rows)
            for term, rows in hypotheses(model).items()
        }
    sds = {
        name: profile_sd(likelihood, top, free, at, nulls.get(at, top.value))
        for at, name in enumerate(effects, width)
    }
    about = (top.value, nodes, sds, given_items)
    return GlmmFit(model, point, covariance, corrected, degrees, term_tests(model, own), *about)


def _checked(model: Model, random: Collection[str]) -> tuple[str, ...]:
    design = model.design
    effects = next((each for each in RANDOM_EFFECTS if set(each) == set(random)), None)
    if effects is None:
        raise ValueError(f"random is {random!r}; it must be one of {RANDOM_EFFECTS}")
    if "item" in effects and (len(design.used) < 2 or "item" in model.coding.predictors):
        raise ValueError("random may hold item only with two items or more, and without the term item")
    if not design.people:
        raise ConvergenceError("no answers are left to fit")
    if "subject:item" in effects and effects != default_random(model):
        raise ValueError("random may hold subject:item only with several items on several occasions")
    axes = 1 if "subject:item" in effects else (0, 1)
    if not design.changes(axes):
        raise UnboundedSdError("no answer ever changed")
    return effects


def _given_items(
    model: Model, point: Floats, item_modes: Floats, covariance: Floats, joint: Floats
) -> Fit:
    joint = np.pad(joint, (0, 1))
    joint[-1, -1] = covariance[-2, -2]
    return Fit(
        model, np.concatenate([point[:-2], item_modes, point[-2:-1]]), joint, joint, normal_degrees, {}
    )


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
    excess = np.zeros(2)
    for chunk in design.chunks():
        residuals, variances = map(chunk.whole, fitted(chunk, chunk.linear(marginal))[:2])
        excess += [(each.sum(0) ** 2 - (each**2).sum(0)) @ chunk.counts for each in (residuals, variances)]
    shrunk = float(np.clip(excess[0] / excess[1], 0.1, 2.5))
    return np.sqrt([shrunk / (1 - _ATTENUATION * shrunk / 2)])


def _nested_start(design: Design, marginal: Floats) -> Floats:
    """From the correlations of a person's residuals, for different items and for the same item."""
    products = np.zeros((2, 3))
    for chunk in design.chunks():
        residuals, variances = map(chunk.whole, fitted(chunk, chunk.linear(marginal))[:2])
        for row, each in zip(products, (residuals, np.sqrt(variances)), strict=True):
            series = each.reshape(*design.plain.used.shape[:2], -1).sum(1)
            row += np.array([series.sum(0) ** 2, (series**2).sum(0), (each**2).sum(0)]) @ chunk.counts
    covariances, scales = np.diff(products)
    different, same = np.sin(np.pi / 2 * (covariances / scales).clip(0.02, 0.95))
    shares: Floats = np.array([different, max(same - different, 0.05)])
    return np.sqrt(shares / float((1 - same) * _ATTENUATION))


def _maximum(
    likelihood: MixedLikelihood, start: Floats, basis: Floats, model: Model
) -> tuple[MixedLikelihood, Surface, Floats, dict[int, float]]:
    """The maximum, the basis without the SDs that are 0 there, and the value with each other SD at 0."""
    top, likelihood = likelihood.maximum(start, basis)
    width = model.design.width
    sds = [at for at in range(width, len(start)) if basis[:, at].any()]
    if (top.point[sds] < 0).any():
        # The likelihood is the same for an SD and its negative.
        top.point[sds] = np.abs(top.point[sds])
        top, likelihood = likelihood.maximum(top.point, basis)
    nulls = {}
    for at in sorted(sds, key=lambda at: top.point[at]):
        # An SD that is free must not start at 0, where its slope is 0 too.
        without = top.point / _stretch(top.point[at : at + 1])
        without[sds], without[at] = np.maximum(without[sds], 0.5), 0
        without[:width] = model.start * _stretch(without[width:])
        null, _ = likelihood.maximum(without, holding(basis, at))
        if null.value > top.value - 1e-6 or top.point[at] < _LEAST_SD:
            return _maximum(likelihood, null.point, holding(basis, at), model)
        nulls[at] = null.value
    # The fits without an SD have overwritten the modes.
    if isinstance(likelihood, Laplace):
        likelihood(top.point)
    return likelihood, top, basis, nulls


def _likelihood_ratio(
    likelihood: MixedLikelihood, top: Surface, covariance: Floats, basis: Floats, rows: Floats
) -> TermTest:
    """The fit without the term starts at the nearest point that has none, with no SD at 0."""
    point, width = top.point, likelihood.design.width
    rows = np.pad(rows, ((0, 0), (0, len(point) - width)))
    start = point - covariance @ rows.T @ np.linalg.solve(rows @ covariance @ rows.T, rows @ point)
    start[width:] = np.maximum(point[width:], 0.3)
    try:
        null, _ = likelihood.maximum(start, perpendicular(basis, rows))
    except ConvergenceError:
        return TermTest(df=len(rows), reason=Reason.NO_FIT)
    return term_chi_square(2 * (top.value - null.value), len(rows), "likelihood_ratio")
