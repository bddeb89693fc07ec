"""`cmh`: does an exposure go with an outcome once other variables are held fixed?"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from pydantic import Field

from retest.analyses.bibliography import method
from retest.analyses.cmh.reading import Reading, misleading_notes
from retest.analyses.cmh.strata import COMMON, CRUDE, Strata, size_problems, stratify
from retest.analyses.cmh.tables import stored_tables
from retest.analyses.factors import Factor, FactorOptions, Factors, complete_cases
from retest.analyses.headlines import MOST_ROWS_SHOWN, finding_of, point
from retest.data.panel import Panel, Variable
from retest.errors import KeyPath, NotApplicableError, Problem
from retest.results.figures import Figure, Intervals
from retest.results.formatting import APA, PLAIN, count, counted, listing
from retest.results.report import Block, Concern, Finding, Method, Note, Paper, Prose, Section
from retest.results.words import words
from retest.stats.stratified.association import informative

TITLE = "Association within strata"


class CmhOptions(FactorOptions):
    exposure: Factor
    """The variable, or the answer as {measure, item, occasion}, whose groups are compared."""
    outcome: Factor
    """The variable or answer that they are compared on."""
    strata: Factors = Field(min_length=1)
    """The variables or answers to hold fixed. Each combination is a stratum."""

    def factors(self) -> Sequence[tuple[KeyPath, Factor]]:
        strata = [(("strata", index), factor) for index, factor in enumerate(self.strata)]
        return [(("exposure",), self.exposure), (("outcome",), self.outcome), *strata]

    def table_problems(self, panel: Panel, variables: Sequence[Variable]) -> Iterator[Problem]:
        return size_problems(variables, complete_cases(panel, variables))


OPTIONS = CmhOptions


def run(panel: Panel, options: CmhOptions) -> Section:
    variables = options.resolve(panel)
    for variable in variables[:2]:
        if len(variable.categories) < 2:
            raise NotApplicableError(
                f"{variable.label} does not vary, so there is nothing to compare. Choose another variable."
            )
    complete = complete_cases(panel, variables)
    strata = stratify(variables, complete)
    tables = stored_tables(strata)
    reading, subject = Reading(strata, tables), strata.subject
    misleading = list(misleading_notes(reading))
    conclusion = reading.conclusion()
    if any(note.concern and note.code != "heterogeneous" for note in misleading):
        conclusion = replace(conclusion, text=f"{conclusion.text}; ignoring {strata.held} would mislead")
    return Section(
        f"Association of {subject}, within {strata.held}",
        question=f"Are {subject} associated among {words().people} {words().who} are alike in {strata.held}?",
        rationale="A third variable can create, hide or reverse an association. The Cochran-Mantel-Haenszel "
        f"method compares {words().people} only within strata, and pools those comparisons.",
        findings=[replace(_finding(reading, subject), conclusion=conclusion)],
        body=[
            Prose(reading.paragraph(PLAIN)),
            *(Prose(note.text) for note in misleading if note.code != "heterogeneous"),
            *_display(reading),
        ],
        tables=list(tables.values()),
        notes=[*misleading, *complete.notes, *_strata_notes(strata)],
        paper=Paper(list(_methods(reading, subject)), reading.paragraph(APA)),
    )


def _finding(reading: Reading, subject: str) -> Finding:
    text, n = reading.verdict(PLAIN), reading.test["n"]
    if not reading.strata.two_by_two or reading.strata_disagree:
        return Finding(subject, text, n)
    return finding_of(subject, text, "common odds ratio", reading.odds(COMMON))


def _display(reading: Reading) -> Iterator[Block]:
    tests = reading.tables["tests"]
    if not reading.strata.two_by_two or reading.test["statistic"] is None:
        yield tests.view(tests.title, "statistic", "df", "p_value", "p_simulated", "note")
        return
    odds = reading.tables["odds_ratios"]
    labels = odds.keys[0].labels
    points = [
        point(labels.get(row["stratum"], row["stratum"]), row, summary=row["stratum"] in (CRUDE, COMMON))
        for row in odds.rows
        if row["method"]
    ]
    yield Figure(
        f"Odds ratios by {reading.strata.held}",
        f"Odds ratios with 95% intervals. {reading.comparison()}",
        Intervals(points, "Odds ratio", reference=1, reference_label="no association", log=True),
    )
    shown = odds if len(odds.rows) <= MOST_ROWS_SHOWN + 2 else odds.fill(odds.rows[-2:])
    yield shown.view(odds.title, "n", "estimate", "ci_low", "ci_high", "note")


def _strata_notes(strata: Strata) -> Iterator[Note]:
    idle = ~informative(strata.tables)
    if idle.any():
        names = listing([name for name, flag in zip(strata.names, idle, strict=False) if flag])
        people = strata.tables[idle].sum()
        yield Note(
            "set_aside",
            f"Set aside because {strata.exposure.label} or {strata.outcome.label} does not vary there: "
            f"{counted(idle.sum(), 'stratum', 'strata')}{f' ({names})' if names else ''} with "
            f"{counted(people)}. The crude results include them.",
            Concern.THIN_DATA if names and people > strata.tables.sum() / 10 else Concern.NONE,
        )
    if len(strata.tables) and not strata.names:
        yield Note(
            "not_listed",
            f"The {count(len(strata.tables))} strata are too many or too small to list one by one. The "
            f"pooled results use them all.",
        )


def _methods(reading: Reading, subject: str) -> Iterator[Method]:
    tests = {row["test"]: row for row in reading.tables["tests"].rows}
    opening = f"The association between {subject} was tested within strata of {reading.strata.held} by the"
    if not reading.strata.two_by_two:
        yield method(
            f"{opening} generalized Cochran-Mantel-Haenszel test (Landis et al., 1978).", "landis1978"
        )
    else:
        test = "Cochran-Mantel-Haenszel test, without continuity correction (Mantel & Haenszel, 1959)"
        yield method(f"{opening} {test}.", "mantel1959")
        if reading.odds(COMMON)["method"] == "wald":
            yield method("The interval of the common odds ratio followed Robins et al. (1986).", "robins1986")
        if reading.tables["odds_ratios"].where(method="exact").rows:
            yield method("Odds ratios of zero or infinity were given exact conditional intervals.")
        if tests["tarone"]["p_value"] is not None:
            test = "the Breslow-Day test with Tarone's (1985) correction"
            yield method(f"Equality of the odds ratios was tested by {test}.", "tarone1985")
    if any(row["p_simulated"] is not None for row in tests.values()):
        yield method(
            "Where counts were small, p-values were simulated from tables with each stratum's margins."
        )
