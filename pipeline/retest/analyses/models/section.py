"""The consultation on one model."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from retest.analyses.bibliography import method
from retest.analyses.headlines import estimate_text
from retest.analyses.models import tables
from retest.analyses.models.cuts import checked
from retest.analyses.models.figures import model_figures
from retest.analyses.models.findings import Narrator, test_text
from retest.analyses.models.notes import data_notes, odds_notes
from retest.analyses.models.outcome import participants
from retest.analyses.models.setting import Setting, term_name
from retest.analyses.models.stored_tables import stored_tables
from retest.results.columns import NOTE, P_VALUE, TERM
from retest.results.formatting import APA, PLAIN, count, counted, listing, sentence_case
from retest.results.report import Block, Concern, Conclusion, Finding, Method, Note, Paper, Prose, Section
from retest.results.tables import Column, Row, Table
from retest.results.words import words
from retest.stats.models.inference import Fit
from retest.stats.models.proportional import TRIVIAL_MISFIT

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
    """What is particular to one kind of model. `kind` is the sort of effect that it gives.

    `remedy` is for a fit that fails. `remark` joins the section's text, and `results` the paper's.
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


def sandwich_method() -> Method:
    return method(
        f"Tests and intervals came from the bias-reduced sandwich estimator by {participants()[0]}, with t "
        "and F references on degrees of freedom derived from the design, after Bell and McCaffrey (2002).",
        "bell2002",
    )


def family_methods(setting: Setting) -> Iterator[Method]:
    if setting.measure.level == "ordinal":
        yield method(
            "The model took the odds to be proportional across the scale (McCullagh, 1980).", "mccullagh1980"
        )


def model_section(setting: Setting, fit: Fit | None, particulars: Particulars) -> Section:
    stored = stored_tables(setting, fit, particulars.quantities)
    stored, uneven = checked(setting, stored) if setting.measure.level == "ordinal" else (stored, {})
    stored = _labelled(setting, stored)
    subject = f"{setting.measure.label}, {particulars.kind}"
    section = Section(
        title=f"{particulars.title} of {setting.measure.label}",
        question=particulars.question,
        rationale=particulars.rationale,
        tables=list(stored.values()),
        notes=[*data_notes(setting, stored), *odds_notes(setting, stored, uneven), *particulars.notes],
    )
    narrator = Narrator(setting, stored, particulars.title, uneven)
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

    figures = model_figures(setting, stored, particulars.kind, uneven)
    paragraphs = [particulars.remark, narrator.paragraph()]
    if fit and setting.measure.level != "binary":
        paragraphs.reverse()
    body: list[Block] = [*(Prose(text) for text in paragraphs if text), *figures[:1]]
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
    measure, options = setting.measure, setting.options
    occasions = (
        options.occasions
        if measure.across == "rater"
        else list(map(measure.occasion_name, measure.occasions))
    )
    when = f" at {listing(occasions or (), 30)}" if options.occasions else ""
    when += (
        f" from the {'raters' if len(options.raters) > 1 else 'rater'} {listing(options.raters, 30)}"
        if options.raters
        else ""
    )
    how = f"on {listing(labels, 30)}" if labels else "with no predictors"
    return (
        f"{'Values of' if setting.outcome.linear else 'Answers to'} {measure.label}{when} were regressed "
        f"{how}"
    )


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
        return (
            f"{sentence_case(words().nobody)} has both an answer and all the predictors, so there is "
            "nothing to model."
        )
    if not tallies["used"].people:
        if setting.outcome.linear:
            return (
                "There is no error to measure: the values are all the same, or the predictors tell each one."
            )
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


def _score_method(setting: Setting, terms: Table) -> Iterator[Method]:
    tested = zip(setting.terms, terms.rows, strict=True)
    if scored := [setting.term_label(term) for term, row in tested if row["method"] in ("score", "score_f")]:
        yield method(
            f"For {listing(scored, 30)}, p came from the score test of population-averaged estimating "
            f"equations at the fit without that term, with {participants()[1]} as clusters (Rotnitzky & "
            "Jewell, 1990).",
            "rotnitzky1990",
        )


def _shared_methods(setting: Setting, stored: Mapping[str, Table]) -> Iterator[Method]:
    if any(len(term) > 1 for term in setting.terms):
        yield Method(
            "A predictor in an interaction was tested and described averaged over the other predictor."
        )
    if "proportional_odds" in stored and any(
        row["p_value"] is not None for row in stored["proportional_odds"].rows
    ):
        yield method(
            "Proportional odds were checked for each term by comparing its coefficients across the cuts of "
            f"the scale (Brant, 1990), in a score test with {participants()[1]} as clusters. A term that "
            f"failed, and whose fitted shares were off by {count(100 * TRIVIAL_MISFIT)} percentage points "
            "or more, was described by a logistic GEE at each cut.",
            "brant1990",
        )
    if 0 < setting.model.tallies["used"].answers < setting.model.tallies["complete"].answers:
        yield Method(
            "Answers that the predictors determined perfectly have no finite odds ratio, and were left out "
            "of the estimates but kept in the test of the term that determined them."
        )
    if any(row["ci_low"] is not None for row in stored["predictions"].rows):
        yield Method(
            f"Predicted {'means' if setting.outcome.linear else 'probabilities'} were averaged over the "
            "sample, with intervals from the delta method."
        )
