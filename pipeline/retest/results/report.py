"""A report is sections, and a section is prose, figures, tables and notes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Literal

from retest.results.figures import Figure
from retest.results.tables import Table
from retest.results.words import USUAL, Across, Words, words

Status = Literal["ok", "not_applicable", "failed"]
Verdict = Literal["met", "not_met", "inconclusive"]


class Concern(IntEnum):
    """How much a note matters. Any but NONE puts it on the first page, the highest first."""

    NONE = 0
    THIN_DATA = 1
    MISLEADING = 2
    BORDERLINE = 3
    DRIFT = 4
    UNSTABLE = 5
    FAILED = 6
    DISAGREEMENT = 7


@dataclass(frozen=True)
class Note:
    """`private` is for the terminal alone, since it points to a person. `across` is what it compares."""

    code: str
    text: str
    concern: Concern = Concern.NONE
    private: str = ""
    across: Across = field(default_factory=lambda: words().occasion, compare=False)


@dataclass(frozen=True)
class Prose:
    """One paragraph of plain text, without markup."""

    text: str


@dataclass(frozen=True)
class Heading:
    text: str


Block = Prose | Heading | Figure | Table


DRIFT, NO_DRIFT, WHOLE, FADES = "drift", "no_drift", "whole", "fades"


@dataclass(frozen=True)
class Conclusion:
    """What a finding means to the client. `text` is a clause in plain words, and stands on its own.

    `claims` say the same in fixed words and names, so they differ between runs only if the conclusion does.
    A verdict comes first, and there are none if nothing could be concluded. `items` are those of a battery,
    by verdict or under DRIFT. `where` is the condition on the people, if it holds for only some.
    """

    text: str
    claims: tuple[str, ...] = ()
    measure: str | None = None
    items: Mapping[str, Sequence[str]] = field(default_factory=dict)
    people_needed: int | None = None
    where: str = ""

    @property
    def clause(self) -> str:
        return f"where {self.where}, {self.text}" if self.where else self.text


@dataclass(frozen=True)
class Finding:
    """One line of the first page, and the unit that is followed from run to run.

    `subject` says what the line is about, is unique in its section and does not depend on the results.
    `text` is the answer, in about twenty words with its numbers; the page adds `n` and the verdict.
    `quantity` names the estimate, as in "kappa". Where a study has both raters and occasions, `across` says
    which of them are compared, and `within` names the occasion or the rater that is held fixed.
    """

    subject: str
    text: str
    n: int | None = None
    quantity: str | None = None
    estimate: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    criterion: float | None = None
    verdict: Verdict | None = None
    group: str | None = None
    across: str | None = None
    within: str | None = None
    conclusion: Conclusion | None = None


@dataclass(frozen=True)
class Method:
    """A sentence of a paper's Methods, with the full references that it cites. Equal ones are said once.

    One that holds only for the analysis before it has that as its `scope`, so that another's is said too.
    """

    text: str
    cites: tuple[str, ...] = ()
    scope: str = ""


@dataclass(frozen=True)
class Paper:
    """Text for a manuscript, in APA style."""

    methods: Sequence[Method] = ()
    results: str = ""


@dataclass(frozen=True)
class Section:
    """What one analysis found.

    `body` is read: the finding in sentences, a figure, the main table. `tables` are stored in
    results.json and the workbook, and folded away on the page, after the folded `detail`.
    """

    title: str
    question: str = ""
    rationale: str = ""
    findings: Sequence[Finding] = ()
    body: Sequence[Block] = ()
    detail: Sequence[Block] = ()
    tables: Sequence[Table] = ()
    notes: Sequence[Note] = ()
    paper: Paper = Paper()
    status: Status = "ok"
    type: str = ""
    remarks: str = ""

    def table(self, name: str) -> Table:
        for table in self.tables:
            if table.name == name:
                return table
        raise KeyError(f"no table '{name}'; there are: {', '.join(table.name for table in self.tables)}")


@dataclass(frozen=True)
class InputFile:
    """A file that the run was made from. `name` holds no folder."""

    name: str
    sha256: str


@dataclass(frozen=True)
class Run:
    """What a report was made from. `time` is in ISO 8601."""

    id: str
    time: str
    study: InputFile
    data: Sequence[InputFile]
    templates: Sequence[InputFile]
    versions: Mapping[str, str]


@dataclass(frozen=True)
class Report:
    """`study_file` is the text of the study file, with the folders taken out of its paths.

    `item_labels` maps a measure, then an item's id, to the item's label. `summary` is the answer to the
    client's question, in at most five plain sentences.
    """

    title: str
    run: Run
    study_file: str
    data: Section
    analyses: Mapping[str, Section]
    measure_labels: Mapping[str, str] = field(default_factory=dict)
    item_labels: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    summary: Sequence[str] = ()
    changes: Section | None = None
    client: str = ""
    author: str = ""
    question: str = ""
    formats: Sequence[str] = ()
    words: Words = USUAL
    verification: Section | None = None

    @property
    def sections(self) -> Mapping[str, Section]:
        """The analyses, and then any second opinion on them, under a name that none of them has."""
        name = "verification"
        while name in self.analyses:
            name += "_"
        return {**self.analyses, name: self.verification} if self.verification else self.analyses
