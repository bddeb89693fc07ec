"""Logistic mixed model: how one person's chance of giving an answer depends on the predictors."""

import math
from collections.abc import Iterator

from pydantic import Field, field_validator

from retest.analyses.bibliography import method
from retest.analyses.models.options import ModelOptions
from retest.analyses.models.section import Particulars, model_section, regression_phrase
from retest.analyses.models.setting import Setting, set_up
from retest.analyses.rows import join_notes
from retest.data.panel import Panel
from retest.data.spec import Names
from retest.errors import NotApplicableError, Problem
from retest.results.formatting import APA, PLAIN, count, number, percent
from retest.results.report import Concern, Method, Note, Section
from retest.results.tables import Row
from retest.stats.models import ConvergenceError, GlmmFit, fit_glmm
from retest.stats.models.glmm import Tests
from retest.stats.models.quadrature import UnboundedSdError
from retest.stats.results import Estimate

TITLE = "Person-specific model (GLMM)"


class GlmmOptions(ModelOptions):
    random: Names = Field(default_factory=lambda: ["subject"])
    """[subject], or [subject, item] to treat the items as a sample of possible items."""
    tests: Tests = "wald"
    """How each term is tested."""

    @field_validator("random")
    @classmethod
    def _known_effects(cls, random: list[str]) -> list[str]:
        if sorted(random) not in (["subject"], ["item", "subject"]):
            raise ValueError("random must be [subject] or [subject, item].")
        return random

    def problems(self, panel: Panel) -> Iterator[Problem]:
        yield from super().problems(panel)
        if "item" in self.random and "item" in self.names:
            yield Problem(
                "item cannot be both a predictor and random. Take it out of one of them.", ("random",)
            )


OPTIONS = GlmmOptions

_UNBOUNDED = (
    "The GLMM did not converge: people answer so consistently that the SD between them has no finite "
    "estimate. Use gee, which does not need one."
)
_UNSETTLED = "The GLMM did not converge, so it gives no estimates. Use fewer predictors, or use gee."
# With fewer people than this for each coefficient between people, likelihood ratios reject too often.
_ENOUGH_PEOPLE = 10
# With fewer answers a person than this, Laplace's approximation is biased.
_ENOUGH_ANSWERS = 6


def run(panel: Panel, options: GlmmOptions) -> Section:
    setting = set_up(panel, options)
    crossed = "item" in options.random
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
    fit, remedy = None, _UNSETTLED
    try:
        fit = fit_glmm(setting.model, random_items=crossed, tests=options.tests)
    except ConvergenceError as error:
        remedy = _UNBOUNDED if isinstance(error, UnboundedSdError) else remedy
    remark, results = _sd_sentences(fit) if fit else ("", "")
    particulars = Particulars(
        title="GLMM",
        kind="person-specific",
        question=(
            f"What makes a given person more likely to answer {setting.event}, and how much do people differ?"
        ),
        rationale=(
            "One person's answers go together. A generalized linear mixed model (GLMM) allows for that by "
            f"giving each person{' and each item' if crossed else ''} a tendency of their own, and measures "
            "its spread."
        ),
        quantities=list(_quantities(fit, crossed)),
        methods=list(_methods(setting, fit, options)) if fit else [],
        remedy=remedy,
        notes=list(_notes(setting, fit, options)) if fit else [],
        latent_icc=fit.latent_icc if fit else None,
        remark=remark,
        results=results,
    )
    return model_section(setting, fit, particulars)


def _sd_row(quantity: str, sd: Estimate) -> Row:
    note = join_notes(
        None if sd.estimate else "The estimate is exactly 0: they differ no more than chance explains.",
        "The data do not fix one of its limits." if math.isnan(sd.ci_low + sd.ci_high) else None,
    )
    return sd.cells() | {"quantity": quantity, "method": "profile likelihood", "note": note}


def _quantities(fit: GlmmFit | None, crossed: bool) -> Iterator[Row]:
    if fit is None:
        names = ("log_likelihood", "subject_sd", *["item_sd"] * crossed, "latent_icc")
        yield from ({"quantity": name, "note": "There is no fit."} for name in names)
        return
    method = "Laplace" if crossed else "adaptive quadrature"
    yield {"quantity": "log_likelihood", "estimate": fit.log_likelihood, "method": method}
    yield _sd_row("subject_sd", fit.subject_sd)
    yield _sd_row("item_sd", fit.item_sd) if fit.item_sd else {"quantity": "nodes", "estimate": fit.nodes}
    yield _sd_row("latent_icc", fit.latent_icc)


def _sd_sentences(fit: GlmmFit) -> tuple[str, str]:
    """For the section and for the paper."""
    sd, icc = fit.subject_sd, fit.latent_icc
    results = (
        f"The SD of the random intercept was {APA.estimate(sd.estimate, sd.ci_low, sd.ci_high)}, "
        f"{APA.p(sd.p_value)}, and the latent intraclass correlation was "
        f"{APA.estimate(icc.estimate, icc.ci_low, icc.ci_high, APA.coefficient)}."
    )
    remark = (
        f"The SD between people is {PLAIN.estimate(sd.estimate, sd.ci_low, sd.ci_high)} in log odds, "
        f"which is {percent(icc.estimate)} of the unexplained variation (the latent ICC)."
    )
    if item := fit.item_sd:
        remark += f" Between items it is {number(item.estimate)}."
        results += f" The SD between items was {APA.estimate(item.estimate, item.ci_low, item.ci_high)}."
    return remark, results


def _methods(setting: Setting, fit: GlmmFit, options: GlmmOptions) -> Iterator[Method]:
    model = f"{regression_phrase(setting)} in a logistic mixed model"
    if fit.item_sd:
        yield method(
            f"{model} with crossed random intercepts for participants and items, fitted by Laplace's "
            "approximation."
        )
    else:
        yield method(
            f"{model} with a random intercept for participants, fitted by maximum likelihood with adaptive "
            f"Gauss-Hermite quadrature on {count(fit.nodes)} nodes (Liu & Pierce, 1994).",
            "liu1994",
        )
    if options.tests != "wald":
        yield method("Terms were tested by likelihood ratio.")
    yield method(
        f"{'Wald tests and intervals' if options.tests == 'wald' else 'Intervals'} used t and F references, "
        "with the variance between participants corrected for its degrees of freedom."
    )
    if any(test.method == "score" for test in fit.tests.values()):
        yield method("Terms with many coefficients and few events for each were tested with score tests.")
    yield method(
        "The random-intercept SD has a profile-likelihood interval and a likelihood-ratio test corrected for "
        "the boundary (Self & Liang, 1987).",
        "self1987",
    )


def _notes(setting: Setting, fit: GlmmFit, options: GlmmOptions) -> Iterator[Note]:
    for units, sd in (("people", fit.subject_sd), ("items", fit.item_sd)):
        if sd and not sd.estimate:
            text = (
                f"The SD between {units} is estimated as exactly 0: they differ no more than chance explains."
            )
            yield Note("zero_variance", text)
    if fit.item_sd and fit.model.design.responses < _ENOUGH_ANSWERS * fit.model.design.people:
        text = (
            "With so few answers from each person, the approximation that random items need can misjudge "
            "the SDs and odds ratios. Use random: [subject], with item as a predictor."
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
