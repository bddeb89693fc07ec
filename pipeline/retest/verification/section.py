"""The comparisons, as a section of the report."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.metadata import version

from retest.results.columns import NOTE
from retest.results.formatting import count, counted, listing
from retest.results.report import Concern, Finding, Note, Prose, Section
from retest.results.tables import Column, Kind, Row, Table
from retest.results.words import worded
from retest.verification.people import SURVEY, TOO_SLOW

NO_COUNTERPART = "No check covers these. Most have no counterpart, or differ from it on purpose."
_SCOPE = (
    "The libraries start from the answers as retest read and scored them, so they cannot tell whether the "
    "file was read rightly."
)
_MOST_LISTED = 20
_LEAST = {Kind.STATISTIC: 1, Kind.COEFFICIENT: 1}

_PLACE = Column("analysis", "Analysis"), Column("table", "Table")
_PAIR = (Column("ours", "retest", Kind.NUMBER), Column("theirs", "The library", Kind.NUMBER))
CHECKS = Table(
    "checks",
    "Each comparison",
    (*_PLACE, Column("row", "Row"), Column("column", "Column")),
    (Column("library", "Library"), *_PAIR, Column("agrees", "Agrees", Kind.FLAG), NOTE),
    f"Of the numbers in one table that were not compared for one reason, the first {_MOST_LISTED} are "
    "listed.",
)
NOT_COMPARED = Table(
    "not_compared",
    "What was not compared",
    (*_PLACE, Column("reason", "Why")),
    (Column("numbers", "Numbers", Kind.COUNT), Column("what", "Rows and columns")),
)


@dataclass(slots=True)
class Comparison:
    """One stored number. It has a `library` if there is a check for it."""

    analysis: str
    table: Table
    row: Row
    column: Column
    library: str | None = None
    theirs: float | None = None
    agrees: bool | None = None
    note: str | None = NO_COUNTERPART

    def settle(self, theirs: float | str, library: str, tolerance: float) -> None:
        self.library = library
        if isinstance(theirs, str) or not math.isfinite(theirs):
            self.note = theirs if isinstance(theirs, str) else f"{library} gives no finite number here."
            return
        # Near 0 a share of the value would be too strict. A model's coefficient may have any unit.
        least = self.row.get("se") if self.column.kind is Kind.NUMBER else _LEAST.get(self.column.kind)
        self.theirs, self.note = theirs, None
        self.agrees = bool(
            abs(self.row[self.column.name] - theirs) <= tolerance * max(abs(theirs), least or 0.001)
        )

    @property
    def kind(self) -> tuple[str, str, str]:
        """The analysis, the table, and what the row holds, if the table's rows differ in that."""
        held = (self.row[key] for key in ("coefficient", "test", "quantity") if key in self.row)
        return self.analysis, self.table.name, next(held, "")

    def cells(self) -> Row:
        keys = ", ".join(f"{key.name} {self.row[key.name]}" for key in self.table.keys if self.row[key.name])
        place = {"analysis": self.analysis, "table": self.table.name, "row": keys, "column": self.column.name}
        found = {name: getattr(self, name) for name in ("library", "theirs", "agrees", "note")}
        return place | found | {"ours": self.row[self.column.name]}


def verification_section(comparisons: Sequence[Comparison], *, is_survey: bool) -> Section:
    left: dict[tuple[str, str, str], list[Comparison]] = defaultdict(list)
    listed = []
    for each in comparisons:
        if each.note:
            (alike := left[each.analysis, each.table.name, each.note]).append(each)
        if each.library and (not each.note or len(alike) <= _MOST_LISTED):
            listed.append(each)
    checks = CHECKS.fill(each.cells() for each in listed)
    checked = {each.kind for each in comparisons if each.library}

    def named(each: Comparison) -> str:
        return (each.kind not in checked and each.kind[-1]) or each.column.name

    not_compared = NOT_COMPARED.fill(
        {"analysis": analysis, "table": table, "reason": worded(reason), "numbers": len(own)}
        | {"what": ", ".join(dict.fromkeys(map(named, own)))}
        for (analysis, table, reason), own in left.items()
    )
    line, differing = " ".join([*_sentences(comparisons), *[SURVEY] * is_survey]), checks.where(agrees=False)
    return Section(
        "A second opinion",
        question="Do other programs get the same numbers from the same answers?",
        findings=[Finding("", line)],
        body=[
            Prose(f"{line} {_SCOPE}"),
            *[differing.view("The numbers that differ", "library", *_PAIR)] * bool(differing.rows),
        ],
        tables=[checks, not_compared],
        notes=[Note("disagreement", _alarm(differing.rows), Concern.DISAGREEMENT)] if differing.rows else [],
    )


def _sentences(comparisons: Sequence[Comparison]) -> Iterator[str]:
    compared = [each for each in comparisons if each.agrees is not None]
    used = sorted({each.library for each in compared if each.library}, reverse=True)
    confirmed, differing = (sum(each.agrees is side for each in compared) for side in (True, False))
    if not compared:
        yield "No number could be compared with statsmodels or pingouin."
    else:
        libraries = listing([f"{name} {version(name)}" for name in used])
        yield (
            f"Of the {counted(len(comparisons), 'number')} in the analyses' tables, {libraries} confirmed "
            f"{count(confirmed)} and disagreed on {count(differing) if differing else 'none'}."
        )
    if compared and len(compared) < len(comparisons):
        limits = [each.agrees is None for each in comparisons if each.column.name.endswith(("_low", "_high"))]
        share = "all the" if all(limits) else f"{count(sum(limits))} of the {count(len(limits))}"
        yield f"The rest were not compared{f', among them {share} confidence limits' * any(limits)}."
    if slow := sum(each.note == TOO_SLOW for each in comparisons):
        yield f"The size of the study left no time for {count(slow)}."


def _alarm(rows: Sequence[Row]) -> str:
    places = listing([*dict.fromkeys(f"“{row['analysis']}”" for row in rows)])
    return (
        f"Another program gives a different result for {counted(len(rows), 'number')} in {places}. "
        f"The first: {disagreement(rows[0])} Do not publish {'it' if len(rows) == 1 else 'them'} until you "
        "know which is right."
    )


def disagreement(row: Row) -> str:
    return (
        f"{row['column']} in the table {row['table']} ({row['row']}) is {row['ours']:.7g} here, and "
        f"{row['theirs']:.7g} in {row['library']}."
    )
