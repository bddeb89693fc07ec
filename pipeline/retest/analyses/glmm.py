"""Mixed model: how one person's answers depend on the predictors."""

import math
from collections.abc import Collection, Iterator

from pydantic import field_validator

from retest.analyses.bibliography import method
from retest.analyses.models.options import ModelOptions
from retest.analyses.models.outcome import participants
from retest.analyses.models.section import (
    Headline,
    Particulars,
    family_methods,
    model_section,
    regression_phrase,
    sandwich_method,
)
from retest.analyses.models.setting import Setting, set_up
from retest.analyses.rows import join_notes
from retest.data.panel import Panel
from retest.data.spec import Names
from retest.errors import NotApplicableError, Problem
from retest.results.formatting import APA, PLAIN, Style, number, percent
from retest.results.report import Concern, Method, Note, Section
from retest.results.tables import Row
from retest.results.words import worded, words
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
_SD_QUANTITIES = {
    "subject": "subject_sd",
    "subject:item": "subject_item_sd",
    "item": "item_sd",
    "residual": "residual_sd",
}
_UNITS = {"subject": "$people", "subject:item": "one $person's items", "item": "items"}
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
        quantities=list(_quantities(setting, fit, random)),
        methods=list(_methods(setting, fit, options)) if fit else [],
        remedy=remedy,
        notes=list(_notes(setting, fit, options)) if fit else [],
        headline=_headline(setting, nested) if fit else None,
        remark=_remark(setting, fit) if fit else "",
        results=_results(setting, fit) if fit else "",
    )
    return model_section(setting, fit, particulars)


def _sd_row(quantity: str, sd: Estimate, method: str) -> Row:
    note = join_notes(
        None if sd.estimate else "The estimate is exactly 0: they differ no more than chance explains.",
        "The data do not fix one of its limits." if math.isnan(sd.ci_low + sd.ci_high) else None,
    )
    return sd.cells() | {"quantity": quantity, "method": method, "note": note}


def _quantities(setting: Setting, fit: GlmmFit | None, random: Collection[str]) -> Iterator[Row]:
    linear = setting.outcome.linear
    if fit is None:
        sds = (
            _SD_QUANTITIES[name]
            for name in _SD_QUANTITIES
            if name in random or (linear and name == "residual")
        )
        names = ("log_likelihood", *sds, "latent_icc", *["latent_retest"] * ("subject:item" in random))
        yield from ({"quantity": name, "note": "There is no fit."} for name in names)
        return
    method = "REML" if linear else "Laplace" if "item" in random else "adaptive quadrature"
    limits = "REML" if linear else "profile likelihood"
    yield {"quantity": "log_likelihood", "estimate": fit.log_likelihood, "method": method}
    yield from (_sd_row(_SD_QUANTITIES[name], sd, limits) for name, sd in fit.sds.items())
    if not (linear or "item" in random):
        yield {"quantity": "nodes", "estimate": fit.nodes}
    yield _sd_row("latent_icc", fit.latent_icc, "Wald" if linear else limits)
    if retest := fit.latent_retest:
        yield retest.cells() | {"quantity": "latent_retest", "method": "Wald"}


def _latent(setting: Setting) -> str:
    return "adjusted" if setting.outcome.linear else "latent"


def _repeats(setting: Setting) -> str:
    return "raters and occasions" if setting.measure.crossed else words().occasions


def _reliability(setting: Setting) -> str:
    return "inter-rater" if words().rated and not setting.measure.crossed else "retest"


def _icc_meaning(setting: Setting) -> str:
    if len(setting.measure.items) > 1:
        text = (
            "how far $a_person's answers to different items go together, which is not "
            f"{_reliability(setting)} reliability"
        )
    else:
        text = f"how closely $a_person's {'value' if setting.outcome.linear else 'answer'} repeats"
        text += f" across {_repeats(setting)}" * words().rated
        text += ", apart from what the predictors explain" * (setting.outcome.linear and bool(setting.terms))
    return worded(text)


def _headline(setting: Setting, nested: bool) -> Headline:
    if nested:
        name = f"{_latent(setting)} {_reliability(setting)} reliability"
        return Headline("latent_retest", name, "how closely an answer to an item repeats")
    return Headline("latent_icc", f"{_latent(setting)} ICC", _icc_meaning(setting))


def _intercepts(name: str) -> str:
    people = participants()[1]
    return {"subject": people, "subject:item": f"items within {people}", "item": "items"}[name]


def _shown(value: Estimate, style: Style, *, share: bool = False) -> str:
    return style.estimate(value.estimate, value.ci_low, value.ci_high, style.coefficient if share else number)


def _remark(setting: Setting, fit: GlmmFit) -> str:
    linear, latent = setting.outcome.linear, _latent(setting)
    sds = ", and ".join(
        f"between {_UNITS[name]} is {_shown(sd, PLAIN)}" for name, sd in fit.sds.items() if name in _UNITS
    )
    text = (
        f"The SD {sds}. The residual SD is {_shown(fit.sds['residual'], PLAIN)}."
        if linear
        else f"In log odds, the SD {sds}."
    )
    whose = "$people'" + "s" * (not words().people.endswith("s"))
    text += (
        f" The {whose} share of the unexplained variation is {percent(fit.latent_icc.estimate)}. This "
        f"{latent} ICC says {_icc_meaning(setting)}."
    )
    if retest := fit.latent_retest:
        text += (
            f" The {latent} {_reliability(setting)} reliability is {_shown(retest, PLAIN, share=True)}: the "
            f"correlation between {_repeats(setting)} of "
        )
        text += (
            "$a_person's answer to one item, apart from what the predictors explain."
            if linear
            else "the tendency behind $a_person's answer to one item. It is usually higher than kappa, which "
            "compares the answers themselves."
        )
    return worded(text)


def _results(setting: Setting, fit: GlmmFit) -> str:
    linear, latent = setting.outcome.linear, _latent(setting)
    sds = "; ".join(
        f"{_shown(sd, APA)}, {'' if linear else f'{APA.p(sd.p_value)}, '}for {_intercepts(name)}"
        for name, sd in fit.sds.items()
        if name in _UNITS
    )
    whose = "a participant" if participants()[0] == "participant" else words().a_person
    between = (
        _repeats(setting) if len(setting.measure.items) == 1 else f"{whose}'s answers to different items"
    )
    text = f"The SD of the random intercept was {sds}."
    if linear:
        text += f" The residual SD was {_shown(fit.sds['residual'], APA)}."
    text += (
        f" The {latent} intraclass correlation, between {between}, was "
        f"{_shown(fit.latent_icc, APA, share=True)}."
    )
    if retest := fit.latent_retest:
        kind = _reliability(setting).replace("retest", "test-retest")
        text += f" The {latent} {kind} correlation of an item was {_shown(retest, APA, share=True)}."
    return text


def _methods(setting: Setting, fit: GlmmFit, options: GlmmOptions) -> Iterator[Method]:
    model = (
        f"{regression_phrase(setting)} in a {setting.outcome.kind} mixed model "
        f"with{' crossed' * ('item' in fit.sds)}"
    )
    model += (
        f" random intercepts for {' and for '.join(_intercepts(name) for name in fit.sds if name in _UNITS)}"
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
                f"The SD between {worded(_UNITS[name])} is estimated as exactly 0: they differ no more than "
                "chance explains."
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
    coding = fit.model.coding
    between = sum(len(coding.keys(term)) for term in setting.terms if not coding.within_people(term))
    if (
        options.tests == "likelihood_ratio"
        and fit.model.design.people < _ENOUGH_PEOPLE * (between + 3)
        and between
    ):
        text = (
            f"With so few {words().people}, likelihood-ratio tests of predictors between {words().people} "
            "give p-values that are too small. The default, tests: wald, is corrected for that."
        )
        yield Note("small_sample", text, Concern.MISLEADING)
