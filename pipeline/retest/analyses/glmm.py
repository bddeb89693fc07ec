"""Logistic mixed model: how one person's chance of giving an answer depends on the predictors."""

import math
from collections.abc import Collection, Iterator

from pydantic import field_validator

from retest.analyses.bibliography import method
from retest.analyses.models.options import ModelOptions
from retest.analyses.models.section import SANDWICH, Headline, Particulars, model_section, regression_phrase
from retest.analyses.models.setting import Setting, set_up
from retest.analyses.rows import join_notes
from retest.data.panel import Panel
from retest.data.spec import Names
from retest.errors import NotApplicableError, Problem
from retest.results.formatting import APA, PLAIN, Style, number, percent
from retest.results.report import Concern, Method, Note, Section
from retest.results.tables import Row
from retest.stats.models import ConvergenceError, GlmmFit, fit_glmm
from retest.stats.models.glmm import RANDOM_EFFECTS, Tests, default_random
from retest.stats.models.quadrature import UnboundedSdError
from retest.stats.results import Estimate

TITLE = "Person-specific model (GLMM)"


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
    "People repeat their answers{} so exactly, apart from what the predictors explain, that the GLMM's SD "
    "and odds ratios have no finite estimate. Use gee for odds ratios."
)
_SD_QUANTITIES = {"subject": "subject_sd", "subject:item": "subject_item_sd", "item": "item_sd"}
_UNITS = {"subject": "people", "subject:item": "one person's items", "item": "items"}
_INTERCEPTS = {"subject": "participants", "subject:item": "items within participants", "item": "items"}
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
            "Each person has one answer, so differences between people cannot be told from chance. "
            "Use gee, which is then ordinary logistic regression."
        )
    if answered.people == 1:
        raise NotApplicableError(
            "Only one person answered, so differences between people cannot be measured."
        )
    if crossed and len(setting.measure.items) < 2:
        raise NotApplicableError(
            f"{setting.measure.label} has one item, so items cannot vary. Use random: [subject]."
        )
    if nested and setting.model.design.people and "subject:item" not in default_random(setting.model):
        raise NotApplicableError(
            "subject:item needs several items that are answered on several occasions. Use random: [subject]."
        )
    fit, remedy = None, ""
    try:
        fit = fit_glmm(setting.model, random=random, tests=options.tests)
    except UnboundedSdError:
        remedy = _UNBOUNDED.format(" to an item" if nested else "")
    except ConvergenceError:
        remedy = _UNSETTLED
    also = " and each item" if crossed else ", and each of their items," if nested else ""
    particulars = Particulars(
        title="GLMM",
        kind="person-specific",
        question=(
            f"What makes a given person more likely to answer {setting.event}, and how much do people differ?"
        ),
        rationale=(
            "One person's answers go together. A generalized linear mixed model (GLMM) allows for that by "
            f"giving each person{also} a tendency of their own, and measures "
            "its spread."
        ),
        quantities=list(_quantities(fit, random)),
        methods=list(_methods(setting, fit, options)) if fit else [],
        remedy=remedy,
        notes=list(_notes(setting, fit, options)) if fit else [],
        headline=_headline(setting, nested) if fit else None,
        remark=_remark(setting, fit) if fit else "",
        results=_results(setting, fit) if fit else "",
    )
    return model_section(setting, fit, particulars)


def _sd_row(quantity: str, sd: Estimate) -> Row:
    note = join_notes(
        None if sd.estimate else "The estimate is exactly 0: they differ no more than chance explains.",
        "The data do not fix one of its limits." if math.isnan(sd.ci_low + sd.ci_high) else None,
    )
    return sd.cells() | {"quantity": quantity, "method": "profile likelihood", "note": note}


def _quantities(fit: GlmmFit | None, random: Collection[str]) -> Iterator[Row]:
    if fit is None:
        sds = (quantity for name, quantity in _SD_QUANTITIES.items() if name in random)
        names = ("log_likelihood", *sds, "latent_icc", *["latent_retest"] * ("subject:item" in random))
        yield from ({"quantity": name, "note": "There is no fit."} for name in names)
        return
    method = "Laplace" if "item" in random else "adaptive quadrature"
    yield {"quantity": "log_likelihood", "estimate": fit.log_likelihood, "method": method}
    yield from (_sd_row(_SD_QUANTITIES[name], sd) for name, sd in fit.sds.items())
    if "item" not in random:
        yield {"quantity": "nodes", "estimate": fit.nodes}
    yield _sd_row("latent_icc", fit.latent_icc)
    if retest := fit.latent_retest:
        yield retest.cells() | {"quantity": "latent_retest", "method": "Wald"}


def _icc_meaning(setting: Setting) -> str:
    if len(setting.measure.items) == 1:
        return "how closely a person's answer repeats"
    return "how far a person's answers to different items go together, which is not retest reliability"


def _headline(setting: Setting, nested: bool) -> Headline:
    if nested:
        return Headline(
            "latent_retest", "latent retest reliability", "how closely an answer to an item repeats"
        )
    return Headline("latent_icc", "latent ICC", _icc_meaning(setting))


def _shown(value: Estimate, style: Style, *, share: bool = False) -> str:
    return style.estimate(value.estimate, value.ci_low, value.ci_high, style.coefficient if share else number)


def _remark(setting: Setting, fit: GlmmFit) -> str:
    sds = ", and ".join(f"between {_UNITS[name]} is {_shown(sd, PLAIN)}" for name, sd in fit.sds.items())
    text = (
        f"In log odds, the SD {sds}. The people's share of the unexplained variation is "
        f"{percent(fit.latent_icc.estimate)}. This latent ICC says {_icc_meaning(setting)}."
    )
    if retest := fit.latent_retest:
        text += (
            f" The latent retest reliability is {_shown(retest, PLAIN, share=True)}: the correlation between "
            "occasions of the tendency behind a person's answer to one item. It is usually higher than "
            "kappa, which compares the answers themselves."
        )
    return text


def _results(setting: Setting, fit: GlmmFit) -> str:
    sds = "; ".join(
        f"{_shown(sd, APA)}, {APA.p(sd.p_value)}, for {_INTERCEPTS[name]}" for name, sd in fit.sds.items()
    )
    between = "occasions" if len(setting.measure.items) == 1 else "a participant's answers to different items"
    text = (
        f"The SD of the random intercept was {sds}. The latent intraclass correlation, between {between}, "
        f"was {_shown(fit.latent_icc, APA, share=True)}."
    )
    if retest := fit.latent_retest:
        text += f" The latent test-retest correlation of an item was {_shown(retest, APA, share=True)}."
    return text


def _methods(setting: Setting, fit: GlmmFit, options: GlmmOptions) -> Iterator[Method]:
    model = f"{regression_phrase(setting)} in a logistic mixed model with"
    intercepts = f"random intercepts for {' and for '.join(_INTERCEPTS[name] for name in fit.sds)}"
    if "item" in fit.sds:
        yield method(f"{model} crossed {intercepts}, fitted by Laplace's approximation.")
    else:
        yield method(
            f"{model} {intercepts}, fitted by maximum likelihood with {'nested ' * (len(fit.sds) > 1)}"
            "adaptive Gauss-Hermite quadrature (Liu & Pierce, 1994).",
            "liu1994",
        )
    yield SANDWICH
    if "item" in fit.sds:
        yield method("The variance due to the sampling of items was added to the sandwich's.")
    if any(test.method == "likelihood_ratio" for test in fit.tests.values()):
        yield method("Terms were instead tested by likelihood ratio.")
    yield method(
        "Each random-intercept SD has a profile-likelihood interval and a likelihood-ratio test corrected "
        "for the boundary (Self & Liang, 1987).",
        "self1987",
    )


def _notes(setting: Setting, fit: GlmmFit, options: GlmmOptions) -> Iterator[Note]:
    for name, sd in fit.sds.items():
        if not sd.estimate:
            text = (
                f"The SD between {_UNITS[name]} is estimated as exactly 0: they differ no more than chance "
                "explains."
            )
            yield Note("zero_variance", text)
    if "item" in fit.sds and fit.model.design.responses < _ENOUGH_ANSWERS * fit.model.design.people:
        text = (
            "With so few answers from each person, the approximation that random items need can misjudge "
            "the SDs and odds ratios. Take out random, and make item a predictor."
        )
        yield Note("laplace", text, Concern.MISLEADING)
    coding = fit.model.coding
    between = sum(len(coding.keys(term)) for term in setting.terms if not coding.within_people(term))
    if (
        options.tests == "likelihood_ratio"
        and fit.model.design.people < _ENOUGH_PEOPLE * (between + 3)
        and between
    ):
        text = (
            "With so few people, likelihood-ratio tests of predictors between people give p-values that "
            "are too small. The default, tests: wald, is corrected for that."
        )
        yield Note("small_sample", text, Concern.MISLEADING)
