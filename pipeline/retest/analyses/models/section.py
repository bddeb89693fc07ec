"""The consultation on one model."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from retest.analyses.headlines import point
from retest.analyses.models import tables
from retest.analyses.models.findings import Narrator, test_text
from retest.analyses.models.notes import data_notes
from retest.analyses.models.rows import stored_tables
from retest.analyses.models.setting import Setting, term_name
from retest.results.columns import NOTE, P_VALUE, TERM
from retest.results.figures import Figure, Intervals
from retest.results.formatting import APA, PLAIN, listing
from retest.results.report import Block, Concern, Finding, Method, Note, Paper, Prose, Section
from retest.results.tables import Column, Row, Table
from retest.stats.models.inference import Fit
from retest.stats.results import Estimate

_TESTS = Table(
    "tests",
    "Which predictors matter",
    (TERM.titled("Predictor"),),
    (tables.TEST, Column("result", "Result"), P_VALUE, NOTE),
    "Each predictor is tested given all the others.",
)


@dataclass(frozen=True)
class Particulars:
    """What is particular to one kind of model. `kind` is the sort of odds ratio that it gives.

    `remedy` is for a fit that does not converge. `remark` opens the section, and `results` ends the paper's.
    """

    title: str
    kind: str
    question: str
    rationale: str
    quantities: list[Row]
    methods: Sequence[Method]
    remedy: str
    notes: Sequence[Note] = ()
    latent_icc: Estimate | None = None
    remark: str = ""
    results: str = ""


def model_section(setting: Setting, fit: Fit | None, particulars: Particulars) -> Section:
    stored = _labelled(setting, stored_tables(setting, fit, particulars.quantities))
    subject = f"{setting.measure.label}, {particulars.kind}"
    section = Section(
        title=f"{particulars.title} of {setting.measure.label}",
        question=particulars.question,
        rationale=particulars.rationale,
        tables=list(stored.values()),
        notes=[*data_notes(setting, stored), *particulars.notes],
    )
    if fit is None:
        text = _failure(setting, particulars)
        failure = Note("not_converged" if setting.model.design.people else "no_fit", text, Concern.MISLEADING)
        finding = Finding(subject, text[:1].lower() + text[1:], n=setting.model.tallies["complete"].people)
        return replace(section, findings=[finding], body=[Prose(text)], notes=[*section.notes, failure])

    narrator = Narrator(setting, stored, particulars.title)
    figures = [
        *_odds_figure(stored["odds_ratios"], particulars.kind),
        *_item_figure(setting, stored["predictions"]),
    ]
    body: list[Block] = [
        *(Prose(text) for text in (particulars.remark, narrator.paragraph()) if text),
        *figures[:1],
    ]
    if setting.terms:
        body.append(_TESTS.fill(_tests(setting, stored["terms"])))
    methods = [*particulars.methods, *_shared_methods(setting, stored)]
    return replace(
        section,
        findings=[_with_icc(narrator.finding(subject), particulars.latent_icc)],
        body=body,
        detail=figures[1:],
        paper=Paper(methods, f"{narrator.results(APA)} {particulars.results}".strip()),
    )


def regression_phrase(setting: Setting) -> str:
    """'Answers to mood at T1 were regressed on item and sex'."""
    labels = [setting.term_label(term) for term in setting.terms]
    when = f" at {listing(setting.measure.occasions, 30)}" if setting.options.occasions else ""
    how = f"on {listing(labels, 30)}" if labels else "with no predictors"
    return f"Answers to {setting.measure.label}{when} were regressed {how}"


def _with_icc(finding: Finding, icc: Estimate | None) -> Finding:
    if icc is None:
        return finding
    low, high = (None if math.isnan(limit) else limit for limit in (icc.ci_low, icc.ci_high))
    text = f"{finding.text} Latent ICC {PLAIN.estimate(icc.estimate, low, high, PLAIN.coefficient)}."
    return replace(finding, text=text, quantity="latent ICC", estimate=icc.estimate, ci_low=low, ci_high=high)


def _failure(setting: Setting, particulars: Particulars) -> str:
    tallies = setting.model.tallies
    if not tallies["complete"].people:
        return "Nobody has both an answer and all the predictors, so there is nothing to model."
    if not tallies["used"].people:
        return "No odds ratio is finite: the answers are all the same, or the predictors tell each one."
    return particulars.remedy


def _labelled(setting: Setting, stored: Mapping[str, Table]) -> dict[str, Table]:
    term = replace(TERM, labels={term_name(term): setting.term_label(term) for term in setting.terms})
    return {
        name: replace(table, keys=tuple(term if key == TERM else key for key in table.keys))
        for name, table in stored.items()
    }


def _tests(setting: Setting, terms: Table) -> Iterator[Row]:
    for term, row in zip(setting.terms, terms.rows, strict=True):
        result = None if row["p_value"] is None else test_text(row, PLAIN).rpartition(", p ")[0]
        yield {"term": setting.term_label(term), "result": result} | {
            k: row[k] for k in ("method", "p_value", "note")
        }


def _odds_figure(ratios: Table, kind: str) -> Iterator[Figure]:
    if points := [point(row["comparison"], row) for row in ratios.rows if row["ci_low"] and row["ci_high"]]:
        yield Figure(
            "Odds ratios",
            f"The {kind} odds ratios with their 95% intervals. An interval that crosses 1 leaves the "
            "direction open.",
            Intervals(points, "Odds ratio", reference=1, reference_label="no effect", log=True),
        )


def _item_figure(setting: Setting, predictions: Table) -> Iterator[Figure]:
    rows = [row for row in predictions.where(term="item").rows if row["estimate"] is not None]
    if len(rows) > 1:
        rows.sort(key=lambda row: -row["estimate"])
        yield Figure(
            "Predicted probability by item",
            f"The chance of answering {setting.event} to each item, averaged over the people, with its 95% "
            "interval.",
            Intervals(
                [point(setting.measure.item_name(row["level"]), row) for row in rows],
                "Probability",
                percent=True,
            ),
        )


def _shared_methods(setting: Setting, stored: Mapping[str, Table]) -> Iterator[Method]:
    if setting.model.tallies["used"] != setting.model.tallies["complete"]:
        yield Method(
            "Answers that the predictors determined perfectly were set aside, as they have no finite odds "
            "ratio."
        )
    if stored["predictions"].rows:
        yield Method(
            "Predicted probabilities were averaged over the sample, with intervals from the delta method."
        )
