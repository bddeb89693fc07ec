"""The consultation on one model."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from retest.analyses.bibliography import method
from retest.analyses.headlines import estimate_text, point
from retest.analyses.models import tables
from retest.analyses.models.findings import Narrator, test_text
from retest.analyses.models.notes import data_notes
from retest.analyses.models.setting import Setting, term_name
from retest.analyses.models.stored_tables import stored_tables
from retest.results.columns import NOTE, P_VALUE, TERM
from retest.results.figures import Figure, Intervals
from retest.results.formatting import APA, PLAIN, counted, listing, sentence_case
from retest.results.report import Block, Concern, Conclusion, Finding, Method, Note, Paper, Prose, Section
from retest.results.tables import Column, Row, Table
from retest.stats.models.inference import Fit

SANDWICH = method(
    "Tests and intervals came from the bias-reduced sandwich estimator by participant, with t and F "
    "references on degrees of freedom derived from the design, after Bell and McCaffrey (2002).",
    "bell2002",
)
_TESTS = Table(
    "tests",
    "Which predictors matter",
    (TERM.titled("Predictor"),),
    (tables.TEST, Column("result", "Result"), P_VALUE, NOTE),
    "Each predictor is tested given all the others.",
)


@dataclass(frozen=True)
class Headline:
    """The row of `fit` that the finding carries, with its name and what it measures."""

    quantity: str
    name: str
    meaning: str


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
    headline: Headline | None = None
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
    narrator = Narrator(setting, stored, particulars.title)
    # Each model must say how it was tested, also where another one has said the same.
    scope = f"{particulars.title}: {regression_phrase(setting)}"
    own = [*particulars.methods, *_score_method(setting, stored["terms"])]
    methods = [*(replace(each, scope=scope) for each in own), *_shared_methods(setting, stored)]
    if fit is None:
        text = _failure(setting, particulars)
        failure = Note("not_converged" if setting.model.design.people else "no_fit", text, Concern.MISLEADING)
        section = replace(section, notes=[*section.notes, failure])
        if all(row["p_value"] is None for row in stored["terms"].rows):
            people = setting.model.tallies["complete"].people
            conclusion = Conclusion(f"no model of {setting.measure.label} could be fitted")
            finding = Finding(subject, text[:1].lower() + text[1:], n=people, conclusion=conclusion)
            return replace(section, findings=[finding], body=[Prose(text)])
        narrator = replace(narrator, model="analysis")
        particulars = replace(particulars, remark=f"{text} The tests and shares here need no such estimate.")
        methods.insert(
            0, Method(f"{regression_phrase(setting)}, but the {particulars.title} had no finite solution.")
        )

    figures = [
        *_odds_figure(stored["odds_ratios"], particulars.kind, any(len(term) > 1 for term in setting.terms)),
        *_item_figure(setting, stored["predictions"]),
    ]
    body: list[Block] = [
        *(Prose(text) for text in (particulars.remark, narrator.paragraph()) if text),
        *figures[:1],
    ]
    if setting.terms:
        body.append(_TESTS.fill(_tests(setting, stored["terms"])))
    return replace(
        section,
        findings=[_with_headline(narrator.finding(subject), particulars.headline, stored["fit"])],
        body=body,
        detail=figures[1:],
        paper=Paper(methods, f"{narrator.results(APA)} {particulars.results}".strip()),
    )


def regression_phrase(setting: Setting) -> str:
    """'Answers to mood at T1 were regressed on item and sex'."""
    labels = [setting.term_label(term) for term in setting.terms]
    occasions = list(map(setting.measure.occasion_name, setting.measure.occasions))
    when = f" at {listing(occasions, 30)}" if setting.options.occasions else ""
    how = f"on {listing(labels, 30)}" if labels else "with no predictors"
    return f"Answers to {setting.measure.label}{when} were regressed {how}"


def _with_headline(finding: Finding, headline: Headline | None, fit: Table) -> Finding:
    if headline is None:
        return finding
    row, people = fit.one(quantity=headline.quantity), fit.one(quantity="subjects")["estimate"]
    shown = estimate_text(row, PLAIN) + ("" if people == finding.n else f" in {counted(people)}")
    return replace(
        finding,
        text=f"{finding.text} {sentence_case(headline.name)} {shown}: {headline.meaning}.",
        quantity=headline.name,
        **{name: row[name] for name in ("estimate", "ci_low", "ci_high")},
    )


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


def _odds_figure(ratios: Table, kind: str, interacts: bool) -> Iterator[Figure]:
    if points := [point(row["comparison"], row) for row in ratios.rows if row["ci_low"] and row["ci_high"]]:
        yield Figure(
            "Odds ratios",
            f"The {kind} odds ratios with their 95% intervals. An interval that crosses 1 leaves the "
            "direction open." + " A predictor in an interaction is averaged over the other." * interacts,
            Intervals(points, "Odds ratio", reference=1, reference_label="no effect", log=True),
        )


def _item_figure(setting: Setting, predictions: Table) -> Iterator[Figure]:
    rows = [row for row in predictions.where(term="item").rows if row["estimate"] is not None]
    if len(rows) > 1 and any(row["ci_low"] is not None for row in rows):
        rows.sort(key=lambda row: -row["estimate"])
        yield Figure(
            "Predicted probability by item",
            f"The chance of answering {setting.event} to each item, averaged over the people, with its 95% "
            "interval.",
            Intervals(
                [point(setting.measure.numbered(row["level"]), row) for row in rows],
                "Probability",
                percent=True,
            ),
        )


def _score_method(setting: Setting, terms: Table) -> Iterator[Method]:
    tested = zip(setting.terms, terms.rows, strict=True)
    if scored := [setting.term_label(term) for term, row in tested if row["method"] in ("score", "score_f")]:
        yield method(
            f"For {listing(scored, 30)}, p came from the score test of population-averaged estimating "
            "equations at the fit without that term, with participants as clusters (Rotnitzky & Jewell, "
            "1990).",
            "rotnitzky1990",
        )


def _shared_methods(setting: Setting, stored: Mapping[str, Table]) -> Iterator[Method]:
    if any(len(term) > 1 for term in setting.terms):
        yield Method(
            "A predictor in an interaction was tested and described averaged over the other predictor."
        )
    if 0 < setting.model.tallies["used"].answers < setting.model.tallies["complete"].answers:
        yield Method(
            "Answers that the predictors determined perfectly have no finite odds ratio, and were left out "
            "of the estimates but kept in the test of the term that determined them."
        )
    if any(row["ci_low"] is not None for row in stored["predictions"].rows):
        yield Method(
            "Predicted probabilities were averaged over the sample, with intervals from the delta method."
        )
