"""The parts of the consultation that draw on every section: the first page, the paper and the sources."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from retest.results.columns import ITEM, VERDICT
from retest.results.figures import Figure
from retest.results.formatting import coefficient, counted, listing, sentence_case
from retest.results.report import Block, Concern, Finding, Method, Note, Prose, Report, Section
from retest.results.tables import Column, Table
from retest.results.words import worded

MOST_FINDINGS = 8
MOST_CONCERNS = 6
_SHORT_REASON = 160

STILL_TO_ADD = (
    "The guidelines for reporting reliability and agreement studies (GRRAS; Kottner et al., 2011) also ask "
    "for what no data file shows. Add the instrument and its version; who the $people and any raters "
    "were, how they were sampled and how their number was chosen; {}and "
    "whether each answer was given without sight of the others. The guidelines are: Kottner, J., Audigé, "
    "L., Brorson, S., Donner, A., Gajewski, B. J., Hróbjartsson, A., Roberts, C., Shoukri, M., & Streiner, "
    "D. L. (2011). Guidelines for Reporting Reliability and Agreement Studies (GRRAS) were proposed. "
    "Journal of Clinical Epidemiology, 64(1), 96–106."
)
_CONCERNS = {
    Concern.THIN_DATA: "Thin data",
    Concern.MISLEADING: "Take care",
    Concern.BORDERLINE: "Borderline",
    Concern.DRIFT: "Drift",
    Concern.UNSTABLE: "Unstable",
    Concern.FAILED: "Failed",
    Concern.DISAGREEMENT: "Disputed",
}
_ON_ITEMS = {"unstable", "borderline", "prevalence", "few_people", "wald_interval", "drift"}
_OUTCOMES = {
    "met": "criterion of {} met",
    "not_met": "criterion of {} not met",
    "inconclusive": "criterion of {} in doubt",
    "not_applicable": "not applicable",
    "failed": "failed",
}
_FILES = Table(
    "files",
    "Files",
    (Column("role", "Role"), Column("name", "File")),
    (Column("sha256", "Fingerprint (SHA-256)"),),
)


@dataclass(frozen=True)
class Answer:
    """A line of the first page. `outcome` is the verdict, or the status of an analysis that has none."""

    finding: Finding
    outcome: str = ""

    @property
    def subject(self) -> str:
        subject, group = self.finding.subject, self.finding.group
        subject = sentence_case(subject) if " " in subject else subject  # One word may be a column's name.
        return f"{subject} ({group})" if group else subject

    @property
    def outcome_text(self) -> str:
        return _OUTCOMES.get(self.outcome, "").format(coefficient(self.finding.criterion))


@dataclass(frozen=True)
class Attention:
    """`name` is the analysis that raised it, or None for the data."""

    name: str | None
    section: Section
    note: Note

    @property
    def kind(self) -> str:
        is_bias = self.note.concern == Concern.DRIFT and self.note.across == "rater"
        return "Rater bias" if is_bias else _CONCERNS[self.note.concern]

    @property
    def is_in_item_table(self) -> bool:
        return self.note.code in _ON_ITEMS and item_table(self.section) is not None


@dataclass(frozen=True)
class Manuscript:
    methods: list[str]
    results: list[str]
    references: list[str]
    still_to_add: str


def answers(section: Section, most: int | None = MOST_FINDINGS) -> list[Answer]:
    lines = [Answer(finding, finding.verdict or "") for finding in section.findings]
    if len(lines) == 1 and lines[0].subject.casefold() in section.title.casefold():
        (only,) = section.findings  # The title beside it has named the subject.
        lines = [replace(lines[0], finding=replace(only, subject="", text=sentence_case(only.text)))]
    if most and len(lines) > most:
        rest = counted(len(lines) - most + 1, "more result")
        lines[most - 1 :] = [Answer(Finding("", f"{rest} stand in the tables."))]
    if section.status != "ok":
        text = "It failed: see what needs attention." if section.status == "failed" else _reason(section)
        lines.append(Answer(Finding("", text), section.status))
    return lines


def _reason(section: Section) -> str:
    """The opening of the explanation, which the section gives in full."""
    reason = section.notes[0].text
    if len(reason) <= _SHORT_REASON:
        return reason
    return f"{reason.partition('. ')[0].removesuffix('.')}. The section says what to do instead."


def item_table(section: Section) -> Table | None:
    """The table in which the section judges the items of a battery."""
    tables = (block for block in section.body if isinstance(block, Table) and block.name == "items")
    judged = (table for table in tables if VERDICT in table.columns)
    return next((table for table in judged if any(row.get(ITEM.name) for row in table.rows)), None)


def prose(section: Section) -> list[Prose]:
    return [block for block in section.body if isinstance(block, Prose)]


def unprinted(folded: Sequence[Block]) -> str:
    """'2 figures and 5 tables'."""
    kinds = {"paragraph": Prose, "figure": Figure, "table": Table}
    counts = {name: sum(isinstance(block, kind) for block in folded) for name, kind in kinds.items()}
    return listing([counted(number, name) for name, number in counts.items() if number])


def rationale(report: Report, section: Section) -> str:
    """Why the method suits the data, unless an earlier section has said so in the same words."""
    first = next((each for each in report.analyses.values() if each.rationale == section.rationale), section)
    return section.rationale if first is section else f"As under “{first.title}”."


def needs_attention(report: Report) -> list[Attention]:
    """Worst first. What two analyses both found is said once."""
    raised: dict[Note, Attention] = {}
    for name, section in (*report.sections.items(), (None, report.data)):
        for note in section.notes:
            if note.concern:
                raised.setdefault(note, Attention(name, section, note))
    return sorted(raised.values(), key=lambda each: -each.note.concern)


def manuscript(report: Report) -> Manuscript:
    papers = [section.paper for section in (report.data, *report.analyses.values())]
    software = f"Analyses were run in retest {report.run.versions.get('retest', '')}".strip()
    methods = [paper.methods for paper in papers]
    references = {cited for own in methods for method in own for cited in method.cites}
    is_reliability = any(f.verdict for section in report.analyses.values() for f in section.findings)
    undated = report.words.occasion == "occasion" and not report.data.table("interval").rows
    return Manuscript(
        methods=[*_without_repeats(methods), f"{software}. Intervals are 95% and tests two-sided."],
        results=[paper.results for paper in papers if paper.results],
        references=sorted(references, key=str.casefold),
        still_to_add=worded(STILL_TO_ADD.format("the time between occasions; " * undated))
        if is_reliability
        else "",
    )


def _without_repeats(paragraphs: Iterable[Sequence[Method]]) -> Iterator[str]:
    """Two analyses of one type describe their method in the same sentences; a paper says them once."""
    said: set[Method] = set()
    for methods in paragraphs:
        if new := [method.text for method in methods if method not in said]:
            yield " ".join(new)
        said.update(methods)


def byline(report: Report) -> str:
    time = datetime.fromisoformat(report.run.time)
    parts = [report.client and f"For {report.client}", report.author and f"By {report.author}"]
    return " · ".join(part for part in (*parts, f"{time.day} {time:%B %Y}") if part)


def source_files(report: Report) -> Table:
    roles = {"Data": report.run.data, "Study": [report.run.study], "Template": report.run.templates}
    return _FILES.fill(
        {"role": role, "name": file.name, "sha256": file.sha256}
        for role, files in roles.items()
        for file in files
    )


def source_versions(report: Report) -> str:
    versions = ", ".join(f"{name} {version}" for name, version in report.run.versions.items())
    return f"Run {report.run.id}, made at {report.run.time} with {versions}."
