"""Mixed model: how one person's answers depend on the predictors."""

from collections.abc import Iterator

from pydantic import field_validator

from retest.analyses.bibliography import method
from retest.analyses.models import variances
from retest.analyses.models.options import ModelOptions
from retest.analyses.models.section import (
    Particulars,
    family_methods,
    model_section,
    regression_phrase,
    sandwich_method,
)
from retest.analyses.models.setting import Setting, set_up
from retest.data.panel import Panel
from retest.data.spec import Names
from retest.errors import NotApplicableError, Problem
from retest.results.report import Concern, Method, Note, Section
from retest.results.words import worded, words
from retest.stats.models import ConvergenceError, GlmmFit, fit_glmm
from retest.stats.models.glmm import RANDOM_EFFECTS, Tests, default_random
from retest.stats.models.quadrature import UnboundedSdError

TITLE = "$Person-specific model (GLMM)"


class GlmmOptions(ModelOptions):
    random: Names | None = None
    """[subject]; [subject, subject:item], the default for items that are asked again; or [subject, item] to
    treat the items as a sample of possible items."""
    tests: Tests = "wald"
    """How each term is tested."""

    @field_validator("random")
    @classmethod
    def _known_effects(cls, random: list[str] | None) -> list[str] | None:
        if random is not None and sorted(random) not in map(sorted, RANDOM_EFFECTS):
            raise ValueError("random must be [subject], [subject, subject:item] or [subject, item].")
        return random

    def problems(self, panel: Panel) -> Iterator[Problem]:
        yield from super().problems(panel)
        if "item" in (self.random or ()) and "item" in self.names:
            yield Problem(
                "item cannot be both a predictor and random. Take it out of one of them.", ("random",)
            )


OPTIONS = GlmmOptions

_UNBOUNDED = (
    "$People repeat their answers{} so exactly, apart from what the predictors explain, that the GLMM's SD "
    "and odds ratios have no finite estimate. Use gee for odds ratios."
)
_NO_RESIDUAL = (
    "The values repeat exactly{}, apart from what the predictors explain, so the GLMM has no residual to "
    "go by. Use gee for differences between groups."
)
_ASKED = {
    "binary": "more likely to answer {}",
    "ordinal": "have higher answers",
    "continuous": "have higher values",
}
_UNSETTLED = "The GLMM did not converge, so it gives no estimates. Use fewer predictors, or use gee."
# With fewer people than this for each coefficient between people, likelihood ratios reject too often.
_ENOUGH_PEOPLE = 10
# With fewer answers a person than this, Laplace's approximation is biased.
_ENOUGH_ANSWERS = 6


def run(panel: Panel, options: GlmmOptions) -> Section:
    setting = set_up(panel, options)
    random = options.random or default_random(setting.model)
    crossed, nested = "item" in random, "subject:item" in random
    answered = setting.model.tallies["complete"]
    if answered.answers == answered.people > 0:
        raise NotApplicableError(
            worded("Each $person has one answer, so differences between $people cannot be told from chance. ")
            + f"Use gee, which is then ordinary {setting.outcome.kind} regression."
        )
    if answered.people == 1:
        raise NotApplicableError(
            worded("Only one $person answered, so differences between $people cannot be measured.")
        )
    if 0 < answered.people <= setting.model.between_people:
        text = "The predictors tell every $person apart, so no difference between $people is left to measure."
        raise NotApplicableError(f"{worded(text)} Use fewer predictors.")
    if crossed and len(setting.measure.items) < 2:
        raise NotApplicableError(
            f"{setting.measure.label} has one item, so items cannot vary. Use random: [subject]."
        )
    if nested and setting.model.design.people and "subject:item" not in default_random(setting.model):
        raise NotApplicableError(
            worded(
                "subject:item needs several items that are answered $on several $occasions. Use random: "
                "[subject]."
            )
        )
    fit, remedy = None, ""
    try:
        fit = fit_glmm(setting.model, random=random, tests=options.tests)
    except UnboundedSdError:
        remedy = (
            _NO_RESIDUAL.format(" for an item" * nested)
            if setting.outcome.linear
            else worded(_UNBOUNDED).format(" to an item" * nested)
        )
    except ConvergenceError:
        remedy = _UNSETTLED
    also = " and each item" if crossed else ", and each of their items," if nested else ""
    particulars = Particulars(
        title="GLMM",
        kind=worded("$person-specific"),
        question=(
            f"What makes a given {words().person} "
            f"{_ASKED[setting.measure.level].format(setting.outcome.event)}, and how much do "
            f"{words().people} differ?"
        ),
        rationale=(
            f"One {words().person}'s answers go together. A generalized linear mixed model (GLMM) allows "
            f"for that by giving each {words().person}{also} a tendency of their own, and measures its "
            "spread."
        ),
        quantities=list(variances.quantities(setting, fit, random)),
        methods=list(_methods(setting, fit, options)) if fit else [],
        remedy=remedy,
        notes=list(_notes(setting, fit, options)) if fit else [],
        headline=variances.headline(setting, nested) if fit else None,
        remark=variances.remark(setting, fit) if fit else "",
        results=variances.results(setting, fit) if fit else "",
    )
    return model_section(setting, fit, particulars)


def _methods(setting: Setting, fit: GlmmFit, options: GlmmOptions) -> Iterator[Method]:
    model = (
        f"{regression_phrase(setting)} in a {setting.outcome.kind} mixed model "
        f"with{' crossed' * ('item' in fit.sds)}"
    )
    model += (
        " random intercepts for "
        f"{' and for '.join(variances.intercepts(name) for name in fit.sds if name in variances.UNITS)}"
    )
    if setting.outcome.linear:
        yield method(
            f"{model}, fitted by restricted maximum likelihood (Patterson & Thompson, 1971).", "patterson1971"
        )
    elif "item" in fit.sds:
        yield method(f"{model}, fitted by Laplace's approximation.")
    else:
        yield method(
            f"{model}, fitted by maximum likelihood with {'nested ' * (len(fit.sds) > 1)}"
            "adaptive Gauss-Hermite quadrature (Liu & Pierce, 1994).",
            "liu1994",
        )
    yield from family_methods(setting)
    yield sandwich_method()
    if "item" in fit.sds:
        yield method("The variance due to the sampling of items was added to the sandwich's.")
    if any(test.method == "likelihood_ratio" for test in fit.tests.values()):
        yield method("Terms were instead tested by likelihood ratio.")
    if setting.outcome.linear:
        return
    yield method(
        "Each random-intercept SD has a profile-likelihood interval and a likelihood-ratio test corrected "
        "for the boundary (Self & Liang, 1987).",
        "self1987",
    )


def _notes(setting: Setting, fit: GlmmFit, options: GlmmOptions) -> Iterator[Note]:
    for name, sd in fit.sds.items():
        if not sd.estimate:
            text = (
                f"The SD between {worded(variances.UNITS[name])} is estimated as exactly 0: they differ no "
                "more than chance explains."
            )
            yield Note("zero_variance", text)
    if (
        "item" in fit.sds
        and not setting.outcome.linear
        and fit.model.design.responses < _ENOUGH_ANSWERS * fit.model.design.people
    ):
        text = (
            f"With so few answers from each {words().person}, the approximation that random items need can "
            "misjudge the SDs and odds ratios. Take out random, and make item a predictor."
        )
        yield Note("laplace", text, Concern.MISLEADING)
    between = fit.model.between_people - 1
    if (
        options.tests == "likelihood_ratio"
        and fit.model.design.people < _ENOUGH_PEOPLE * (between + 3)
        and between > 0
    ):
        text = (
            f"With so few {words().people}, likelihood-ratio tests of predictors between {words().people} "
            "give p-values that are too small. The default, tests: wald, is corrected for that."
        )
        yield Note("small_sample", text, Concern.MISLEADING)
