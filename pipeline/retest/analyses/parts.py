"""One section from the sections of an analysis that was repeated: in groups, or within raters."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from retest.results.report import Heading, Note, Paper, Section, Status
from retest.results.tables import Column, Row, Table

# With more parts than this, prose and figures for each would bury the report.
MOST_PARTS_TOLD = 6


@dataclass(frozen=True)
class Part:
    """`keys` are cells of its rows and fields of its findings. `place` gets its `name`."""

    keys: Row
    heading: str
    section: Section
    name: Any


def joined(
    title: str, parts: Sequence[Part], keys: tuple[Column, ...], place: Callable[[Sequence[Any]], str]
) -> Section:
    """It has no Methods, and no body if the parts are many. `place` words the parts that share a note."""
    done = [part for part in parts if part.section.status == "ok"]
    failed = any(part.section.status == "failed" for part in parts)
    status: Status = "failed" if failed else "ok" if done else "not_applicable"
    notes = list(_notes(parts, place))
    if not done:
        return Section(title, status=status, notes=notes)
    told = done if len(done) <= MOST_PARTS_TOLD else []
    results = (f"({part.heading}) {part.section.paper.results or 'There was no result.'}" for part in parts)
    return replace(
        done[0].section,
        status=status,
        findings=[replace(finding, **part.keys) for part in done for finding in part.section.findings],
        body=[block for part in told for block in (Heading(part.heading), *part.section.body)],
        detail=[b for p in told if p.section.detail for b in (Heading(p.heading), *p.section.detail)],
        tables=list(_stacked(done, keys)),
        notes=notes,
        paper=Paper((), " ".join(results)),
    )


def _notes(parts: Sequence[Part], place: Callable[[Sequence[Any]], str]) -> Iterator[Note]:
    holders: dict[Note, list[Any]] = {}
    for part in parts:
        for note in part.section.notes:
            holders.setdefault(note, []).append(part.name)
    for note, names in holders.items():
        yield note if len(names) == len(parts) > 1 else replace(note, text=f"{place(names)}: {note.text}")


def _stacked(parts: Sequence[Part], keys: tuple[Column, ...]) -> Iterator[Table]:
    found: dict[str, list[tuple[Row, Table]]] = {}
    for part in parts:
        for table in part.section.tables:
            found.setdefault(table.name, []).append((part.keys, table))
    for tables in found.values():
        first = next((table for _, table in tables if table.rows), tables[0][1])
        rows = tuple(own | row for own, table in tables for row in table.rows)
        yield replace(first, keys=(*keys, *first.keys), rows=rows)
