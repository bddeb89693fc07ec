"""What the reader must know about the data behind a model."""

from collections.abc import Collection, Iterator, Mapping

import numpy as np

from retest.analyses.models.reasons import explain
from retest.analyses.models.setting import Setting
from retest.results.formatting import counted, listing, sentence_case
from retest.results.report import Concern, Note
from retest.results.tables import Row, Table
from retest.results.words import worded, words
from retest.stats.models.coding import Term
from retest.stats.models.family import Ordinal
from retest.stats.models.model import Reason

# Fewer people than this at a level give an interval too wide to say much.
_FEW_PEOPLE = 5


def data_notes(setting: Setting, stored: Mapping[str, Table]) -> list[Note]:
    left_out = {row["reason"]: row for row in stored["left_out"].rows}
    return [
        *_separation(setting, left_out),
        *_aliasing(setting, stored["terms"]),
        *_thin_levels(setting),
        *_references(setting),
        *_missing(left_out),
        *_implied(setting),
        *_unused_categories(setting),
    ]


def _lost(row: Row) -> str:
    answers = counted(row["answers"], "answer")
    return f"{answers}, which are all those of {counted(row['n'])}" if row["n"] else answers


def _separation(setting: Setting, left_out: Mapping[str, Row]) -> Iterator[Note]:
    rest = " They still count in the test of the predictor that tells them."
    if row := left_out.get("one_outcome"):
        uniform = [
            setting.full_label(((name, level),))
            for name, factor in setting.factors.items()
            for level in np.flatnonzero(factor.uniform).tolist()
        ]
        text = f"Every answer is the same for {listing(uniform)}, so no odds ratio is finite there."
        yield Note("separation", f"{text} The estimates leave out {_lost(row)}.{rest}", Concern.THIN_DATA)
    if (row := left_out.get("combination")) and not setting.outcome.linear:
        text = "The predictors together tell some answers perfectly, so some odds ratios are not finite."
        yield Note("separation", f"{text} The estimates leave out {_lost(row)}.{rest}", Concern.THIN_DATA)


def _aliasing(setting: Setting, terms: Table) -> Iterator[Note]:
    aliased = {key: others for key, others in setting.model.aliased.items() if len(key) == 1 and others}
    if aliased:
        others = dict.fromkeys(setting.term_label(term) for terms in aliased.values() for term in terms)
        text = (
            f"{listing([setting.full_label(key) for key in aliased])} cannot be told apart from "
            f"{listing(list(others))}, which may carry the effect of both. Take one of them out."
        )
        yield Note("aliased", sentence_case(text), Concern.MISLEADING)
    unvarying = terms.where(note=explain(Reason.CONSTANT)).rows
    constant = [row["term"] for row in unvarying if row["term"] in setting.labels]
    if constant and setting.model.design.people:
        names = listing([setting.labels[name] for name in constant])
        yield Note(
            "constant", f"No effect can be estimated for {names}, having one value among the answers used."
        )
    if len(setting.model.empty) and setting.model.design.people:
        text = worded(
            "$Nobody has some combinations of levels in an interaction, so some coefficients are left empty."
        )
        yield Note("empty_cell", text, Concern.THIN_DATA)


def _thin_levels(setting: Setting) -> Iterator[Note]:
    held = {
        ((name, level),): factor.people[level]
        for name, factor in setting.factors.items()
        for level in np.flatnonzero(factor.kept & (factor.people < _FEW_PEOPLE)).tolist()
    }
    if alone := [setting.full_label(key) for key, people in held.items() if people == 1]:
        text = (
            f"A level held by one {words().person} gets no interval or test: {listing(alone)}. Merge it "
            "with another level."
        )
        yield Note("one_person", text, Concern.THIN_DATA)
    if few := [setting.full_label(key) for key, people in held.items() if people > 1]:
        yield Note(
            "few_people",
            f"Fewer than {counted(_FEW_PEOPLE)} have {listing(few, 8, 'or')}, so little can be said of them.",
        )


def _references(setting: Setting) -> Iterator[Note]:
    moved = [
        f"{setting.full_label(((name, factor.reference),))} for "
        f"{setting.level_label(name, setting.references[name])}"
        for name, factor in setting.factors.items()
        if factor.reference != setting.references[name] and factor.kept.sum() > 1
    ]
    if moved:
        yield Note(
            "reference",
            f"A reference level has too little data, so the next one stands in: {listing(moved)}.",
        )


def _missing(left_out: Mapping[str, Row]) -> Iterator[Note]:
    if row := left_out.get("missing_predictor"):
        yield Note("left_out", f"Left out because a predictor is missing: {_lost(row)}.", Concern.THIN_DATA)
    if (row := left_out.get("unanswered")) and row["n"]:
        yield Note("left_out", f"Left out because they gave no answer: {counted(row['n'])}.")


def _implied(setting: Setting) -> Iterator[Note]:
    given = {frozenset(term) for term in setting.options.terms}
    if added := [setting.term_label(term) for term in setting.terms if frozenset(term) not in given]:
        yield Note(
            "implied_terms", f"An interaction needs its parts, so the model also holds {listing(added)}."
        )


def _unused_categories(setting: Setting) -> Iterator[Note]:
    family = setting.model.family
    if isinstance(family, Ordinal) and setting.model.design.people:
        unused = [
            f"“{name}”" for at, name in enumerate(setting.measure.categories) if at not in family.categories
        ]
        if unused:
            text = (
                f"No answer in the fit is {listing(unused, 8, 'or')}, so the model has the other categories "
                "alone."
            )
            yield Note("empty_category", text)


def odds_notes(setting: Setting, stored: Mapping[str, Table], uneven: Collection[Term]) -> Iterator[Note]:
    if uneven:
        text = (
            f"Proportional odds fail for {listing([setting.term_label(term) for term in uneven])}, so quote "
            "no single odds ratio there. Quote the shares and odds ratios in the table "
            f"“{stored['cuts'].title}”."
        )
        yield Note("proportional_odds", text)
    family = setting.model.family
    if (
        isinstance(family, Ordinal)
        and len(family.above) > 1
        and any(row["p_value"] is not None for row in stored["terms"].rows)
        and all(row["p_value"] is None for row in stored["proportional_odds"].rows)
    ):
        text = (
            "Proportional odds could not be checked, since too few answers lie on one side of the cuts. "
            "Check the model's shares against the observed ones."
        )
        yield Note("odds_unchecked", text)
