"""Mixed models: person-specific effects, and how much people differ."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from retest.stats.arrays import Floats
from retest.stats.models.inference import Fit, TermTest, normal_degrees, term_chi_square
from retest.stats.models.linear_mixed import linear_solution
from retest.stats.models.logit_mixed import logit_solution
from retest.stats.models.model import Model, Reason
from retest.stats.models.random_effects import Solution
from retest.stats.models.robust import Crossed
from retest.stats.models.term_tests import hotelling_tests, hypotheses, term_tests
from retest.stats.newton import ConvergenceError
from retest.stats.results import Estimate

Tests = Literal["wald", "likelihood_ratio"]

RANDOM_EFFECTS = (("subject",), ("subject", "subject:item"), ("subject", "item"))


@dataclass(frozen=True)
class GlmmFit(Fit):
    """`sds` are by the name of the random effect, and a linear model has `residual` too.

    `latent_icc` is the people's share of the unexplained variance, and `latent_retest` the correlation of a
    person's answers to one item, if the model has `subject:item`. In a linear model they are of the scores
    themselves. `nodes` is 1 without quadrature. `given_items` is None unless items are random. Its parameters
    are the coefficients, each item's effect in SDs, and the people's SD.
    """

    log_likelihood: float
    nodes: int
    sds: dict[str, Estimate]
    latent_icc: Estimate
    latent_retest: Estimate | None
    given_items: Fit | None


def default_random(model: Model) -> tuple[str, ...]:
    """With `subject:item` if anyone answered several items, and anyone answered an item again."""
    used = model.design.plain.used
    nested = (used.any(1).sum(0, np.int32) > 1).any() and (used.sum(1, np.int32) > 1).any()
    return RANDOM_EFFECTS[1 if nested else 0]


def fit_glmm(model: Model, *, random: Collection[str] | None = None, tests: Tests = "wald") -> GlmmFit:
    """Random intercepts for `subject`, and perhaps for `subject:item` or `item`.

    A linear model is fitted by REML, and the others by maximum likelihood. Wald tests and intervals come
    from a sandwich by person. Raises ConvergenceError if there is no maximum.
    """
    if tests not in get_args(Tests):
        raise ValueError(f"tests is {tests!r}; it must be one of {get_args(Tests)}")
    if model.design.survey:
        raise ValueError("model is of a survey, which a mixed model cannot allow for")
    effects = _checked(model, default_random(model) if random is None else random)
    found = (linear_solution if model.family.name == "linear" else logit_solution)(model, effects)
    width, sandwich = model.design.width, found.items or found.working
    if tests == "wald":
        # The score test takes the items as fixed, which will not do for a property of random items.
        of_items = {name for name, each in model.coding.predictors.items() if len(each.values) > 1}
        always = [term for term in model.coding.terms if found.items and set(term) <= of_items]
        own = hotelling_tests(
            model, found.point[:width], found.corrected[:width, :width], sandwich.term_degrees, always
        )
    else:
        own = {term: _ratio_test(found, rows) for term, rows in hypotheses(model).items()}
    given_items = _given_items(model, found, found.items) if found.items else None
    about = (found.log_likelihood, found.nodes, found.sds, found.icc, found.retest, given_items)
    return GlmmFit(
        model,
        found.point,
        found.covariance,
        found.corrected,
        sandwich.degrees,
        term_tests(model, own),
        *about,
    )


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
    return effects


def _given_items(model: Model, found: Solution, items: Crossed) -> Fit:
    joint = np.pad(items.joint, (0, 1))
    joint[-1, -1] = found.covariance[-2, -2]
    point = np.concatenate([found.point[:-2], items.effects, found.point[-2:-1]])
    return Fit(model, point, joint, joint, normal_degrees, {})


def _ratio_test(found: Solution, rows: Floats) -> TermTest:
    try:
        return term_chi_square(found.likelihood_ratio(rows), len(rows), "likelihood_ratio")
    except ConvergenceError:
        return TermTest(df=len(rows), reason=Reason.NO_FIT)
