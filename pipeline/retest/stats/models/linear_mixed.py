"""The mixed model of scores. Given the variances from REML, it is a GEE whose correlation is known."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from scipy import sparse, special

from retest.stats.arrays import ALPHA, Floats
from retest.stats.components.fit import Components, fit_components
from retest.stats.large_sample import rescaled
from retest.stats.models.correlation import Intercepts
from retest.stats.models.equations import evaluate
from retest.stats.models.model import Model
from retest.stats.models.quadrature import UnboundedSdError
from retest.stats.models.random_effects import Solution
from retest.stats.models.robust import Crossed, crossed_sandwich
from retest.stats.models.sandwich import Sandwich
from retest.stats.results import Estimate
from retest.stats.subspaces import along, perpendicular


def linear_solution(model: Model, effects: Sequence[str]) -> Solution:
    design, unit, basis = model.design, model.family.unit[1], model.basis
    items, occasions, rows = design.used.shape
    scores, long = np.where(design.used, design.events, np.nan).reshape(-1, rows).T, design.long()

    def fitted(free: Floats, *, restricted: bool) -> Components:
        facets, columns = {"item": np.arange(items).repeat(occasions)}, long @ sparse.csr_array(free.T)
        return fit_components(
            scores, facets, effects, counts=design.counts.astype(int), design=columns, restricted=restricted
        )

    # Restricted likelihoods of different fixed effects cannot be compared.
    highest = cache(lambda: fitted(basis, restricted=False).log_likelihood)

    def likelihood_ratio(tested: Floats) -> float:
        return 2 * (highest() - fitted(perpendicular(basis, tested), restricted=False).log_likelihood)

    found = fitted(basis, restricted=True)
    variances, error = found.values[:-1], found.values[-1]
    if not error:
        raise UnboundedSdError("no score ever changed, apart from what the predictors explain")
    ratios = dict(zip(effects, variances / error, strict=True))
    correlation = Intercepts(
        subject=ratios["subject"], subject_item=ratios.get("subject:item", 0), occasions=occasions
    )
    working = Sandwich(evaluate(model, found.coefficients @ basis, correlation), basis)
    covariance = np.pad(basis.T @ found.covariance @ basis, (0, len(effects)))
    crossed = _crossed(working, float(np.sqrt(variances[-1])), error) if "item" in effects else None
    corrected = (
        crossed.covariance(covariance)
        if crossed
        else np.pad(working.covariance(corrected=True), (0, len(effects)))
    )

    # As lme4 gives it: in the scores' own unit, and with the predictors as given.
    coding = np.linalg.slogdet(along(model.coding.uncentring, basis))[1]
    value = found.log_likelihood - (design.responses - len(basis)) * np.log(unit) + coding
    sds = {
        name: rescaled(each, lambda variance: unit * np.sqrt(variance))
        for name, each in zip((*effects, "residual"), found.estimates().values(), strict=True)
    }
    icc = _share(found, 1, design.responses / design.people)
    retest = _share(found, 2, occasions) if "subject:item" in effects else None
    point = np.append(found.coefficients @ basis, np.sqrt(variances))
    return Solution(
        point, covariance, corrected, working, crossed, value, likelihood_ratio, 1, sds, icc, retest
    )


def _share(found: Components, terms: int, answers: float) -> Estimate:
    """The first `terms` variances over all, where so many `answers` share those effects.

    The limits are on Fisher's z, with the larger of the variances from normal scores and from the jackknife.
    """
    own = np.arange(len(found.values)) < terms
    signal, rest = np.where(own, answers, 1), 1.0 * ~own
    slopes = signal / (signal @ found.values) - rest / (rest @ found.values)
    moves = slopes @ (found.jackknifed[:, 1:] - found.values[:, None])
    variance = max(slopes @ found.variance_covariance @ slopes, moves**2 @ found.counts)
    margin = min(special.stdtrit(found.n - 1, 1 - ALPHA / 2) * np.sqrt(variance), 30)
    ratios = signal @ found.values / (rest @ found.values) * np.exp([0, -margin, margin])
    estimate, low, high = np.maximum(1 - answers / (ratios + answers - 1), 0).tolist()
    return Estimate(estimate=estimate, ci_low=low, ci_high=high)


def _crossed(working: Sandwich, item_sd: float, error: float) -> Crossed:
    equations, design = working.equations, working.equations.model.design
    width, items, wide = design.width, len(design.used), design.with_items(item_sd)

    def at(item_effects: Floats) -> tuple[Floats, Floats, Floats]:
        point = np.append(equations.coefficients, item_effects)
        information, score, residuals = np.zeros((len(point), len(point))), np.zeros(len(point)), []
        for chunk in wide.chunks():
            part = equations.model.family.linearise(chunk, point, equations.correlation)
            residuals.append(part.precision.times(part.residuals) / error)
            information += part.information() / error
            score += chunk.total(residuals[-1])
        return information, score, np.hstack(residuals)

    information, score, _ = at(np.zeros(items))
    effects = np.linalg.solve(information[width:, width:] + np.eye(items), score[width:]).astype(float)
    return crossed_sandwich(working, information, at(effects)[2], effects, item_sd)
