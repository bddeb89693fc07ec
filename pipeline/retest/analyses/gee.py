"""GEE: how the answers of a population depend on the predictors."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

from retest.analyses.bibliography import method
from retest.analyses.models.options import ModelOptions
from retest.analyses.models.outcome import participants
from retest.analyses.models.section import (
    Particulars,
    family_methods,
    model_section,
    regression_phrase,
    sandwich_method,
)
from retest.analyses.models.setting import Setting, set_up
from retest.data.panel import Panel
from retest.errors import NotApplicableError
from retest.results.columns import FIRST, SECOND
from retest.results.report import Concern, Method, Note, Section
from retest.results.tables import Column, Kind, Row, Table
from retest.results.words import worded, words
from retest.stats.models import ConvergenceError, GeeFit, fit_gee
from retest.stats.models.correlation import Structure, Unstructured, UnsupportedCorrelationError
from retest.stats.models.gee import Covariance

TITLE = "Population-averaged model (GEE)"


class GeeOptions(ModelOptions):
    without_design = ""

    correlation: Structure = "exchangeable"
    """How a person's answers are taken to go together. The tests stay valid if it is wrong. Ordinal
    answers take independence."""
    covariance: Covariance = "small_sample"
    """small_sample keeps the tests honest with few people. robust matches SPSS and geepack."""


OPTIONS = GeeOptions

_CORRELATIONS = Table(
    "correlations",
    "Working correlations",
    (FIRST, SECOND),
    (Column("estimate", "Correlation", Kind.COEFFICIENT),),
)
_STRUCTURES = {
    "exchangeable": "an exchangeable",
    "independence": "an independence",
    "ar1": "a first-order autoregressive",
    "unstructured": "an unstructured",
}
_UNSUPPORTED = {
    "one_occasion": "needs $people with the same item answered $on several $occasions",
    "too_many_pairs": "needs more $people than correlations, and at most 100 $occasions or items",
    "not_definite": "has estimates here that no correlation matrix can hold",
    "ordinal": "is not offered for ordinal answers, whose tests allow for repeated answers without it",
}
_ASKED = {
    "binary": "answer {} more often",
    "ordinal": "have higher answers",
    "continuous": "have higher values",
}
# With fewer people than this for each coefficient of a term, or at a level, the plain sandwich misleads.
_ENOUGH_PEOPLE = 15


def run(panel: Panel, options: GeeOptions) -> Section:
    setting = set_up(panel, options)
    measure, ordinal = setting.measure, setting.measure.level == "ordinal"
    whole = panel.measures[options.measure]
    order = list(dict.fromkeys(whole.facets.get("occasion", ())))
    times = [order.index(name) for name in measure.occasions] if measure.across == "occasion" else None
    if (options.correlation, times) == ("ar1", None) or (options.correlation, measure.across) == (
        "unstructured",
        "repeat",
    ):
        raise NotApplicableError(
            f"The {options.correlation} correlation needs an order, which {measure.across}s do not have. "
            "Use correlation: exchangeable."
        )
    asked = options.correlation if "correlation" in options.model_fields_set else None
    try:
        fit = fit_gee(setting.model, correlation=asked, covariance=options.covariance, times=times)
    except ConvergenceError:
        fit = None
    except UnsupportedCorrelationError as error:
        raise NotApplicableError(
            f"The {options.correlation} correlation {worded(_UNSUPPORTED[error.reason])}. Use correlation: "
            f"{'independence' if ordinal else 'exchangeable'}."
        ) from error
    corrected = options.covariance == "small_sample"
    particulars = Particulars(
        title="GEE",
        kind="population-averaged",
        question=f"Which groups of {words().people} {_ASKED[measure.level].format(setting.outcome.event)}?",
        rationale=(
            f"One {words().person}'s answers go together, so ordinary {setting.outcome.kind} regression "
            "would overstate the evidence. Generalized estimating equations (GEE) allow for that, here "
            "with "
            + (
                "standard errors that allow for the survey's design."
                if panel.sample.design
                else "sandwich standard errors corrected for small samples."
                if corrected
                else "the plain (robust) sandwich standard errors."
            )
        ),
        quantities=list(_quantities(fit))[: 1 if setting.outcome.linear else None],
        methods=list(_methods(setting, fit, options)) if fit else [],
        remedy=(
            "The GEE did not converge, so it gives no estimates. Use correlation: independence, or fewer "
            "predictors."
        ),
        notes=list(_notes(setting, fit, options)) if fit else [],
    )
    section = model_section(setting, fit, particulars)
    if options.correlation == "unstructured":
        return replace(section, tables=[*section.tables, _CORRELATIONS.fill(_correlations(setting, fit))])
    return section


def _quantities(fit: GeeFit | None) -> Iterator[Row]:
    if fit is None:
        yield from ({"quantity": name, "note": "There is no fit."} for name in ("correlation", "qic", "qicu"))
        return
    note = {
        "independence": "This structure estimates none.",
        "unstructured": "Each pair has its own, in the table of working correlations.",
    }.get(fit.structure)
    if fit.correlation.bounded:
        note = "Its estimate is out of range, so the nearest possible value was used."
    elif fit.model.tallies["used"].answers == fit.model.design.people:
        note = "Each $person has one answer."
    yield {
        "quantity": "correlation",
        "estimate": fit.correlation.value,
        "method": fit.structure,
        "note": note,
    }
    note = "It has no form for a survey's design." if fit.model.design.survey else None
    yield {"quantity": "qic", "estimate": fit.qic, "note": note}
    yield {"quantity": "qicu", "estimate": fit.qicu, "note": note}


def _correlations(setting: Setting, fit: GeeFit | None) -> Iterator[Row]:
    if fit and isinstance(fit.correlation, Unstructured):
        measure = setting.measure
        names = measure.occasions if len(measure.occasions) > 1 else measure.items
        for first, second in combinations(range(len(names)), 2):
            if value := fit.correlation.matrix[first, second]:
                yield {"first": names[first], "second": names[second], "estimate": value}


def _methods(setting: Setting, fit: GeeFit, options: GeeOptions) -> Iterator[Method]:
    yield method(
        f"{regression_phrase(setting)} by {setting.outcome.kind} generalized estimating equations (Liang & "
        f"Zeger, 1986), with {participants()[1]} as clusters and {_STRUCTURES[fit.structure]} working "
        "correlation.",
        "liang1986",
    )
    yield from family_methods(setting)
    if fit.model.design.survey:
        yield method(
            "The equations were weighted, their sandwich was taken over the survey's design, and terms "
            "were tested by design-based t and Rao-Scott F tests (Korn & Graubard, 1999).",
            "korn1999",
        )
    elif options.covariance == "robust":
        yield method("Standard errors and Wald χ² tests came from the robust sandwich estimator.")
    else:
        yield sandwich_method()


def _notes(setting: Setting, fit: GeeFit, options: GeeOptions) -> Iterator[Note]:
    if fit.structure != options.correlation and setting.measure.level != "ordinal":
        text = (
            "With an exchangeable correlation the equations have no solution on these data, so independence "
            f"was used. The tests and intervals still allow for each {words().person}'s answers going "
            "together."
        )
        yield Note("correlation", text)
    people = [fit.model.design.people / max(test.df, 3) for test in fit.tests.values() if not test.by_score]
    people += [held for factor in setting.factors.values() for held in factor.people[factor.kept]]
    if options.covariance == "robust" and min(people, default=_ENOUGH_PEOPLE) < _ENOUGH_PEOPLE:
        text = (
            f"With so few {words().people} for each level or coefficient, covariance: robust gives p-values "
            "that are too small. Use it to match other programs, and report the default."
        )
        yield Note("small_sample", text, Concern.MISLEADING)
