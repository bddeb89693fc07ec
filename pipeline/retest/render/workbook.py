"""The report as an Excel workbook: a summary, the contents, then a sheet for each table."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from io import BytesIO

from xlsxwriter import Workbook

from retest.render import outline
from retest.render.text import printable
from retest.render.workbook_cells import Sheet
from retest.render.workbook_names import sheet_name, table_name
from retest.render.workbook_page import Page
from retest.render.workbook_table import ITEM_TABLE, heading_style, write_table
from retest.results.columns import CRITERION, N, estimate
from retest.results.formatting import counted
from retest.results.report import Prose, Report, Section
from retest.results.tables import Column, Table

_SUMMARY, _CONTENTS = "Summary", "Contents"
_SUMMARY_WIDTHS, _CONTENTS_WIDTHS = (28, 32, 72, 28, 9, 18, 14, 18, 18, 14), (60, 34, 16)
_ANSWER_TEXTS = tuple(Column(name, name.title()) for name in ("analysis", "subject", "finding", "verdict"))
_ANSWER_VALUES = (N, Column("quantity", "Quantity"), *estimate(), CRITERION)


@dataclass(frozen=True)
class _Place:
    section: Section
    table: Table
    sheet: str


def render_workbook(report: Report) -> bytes:
    book = Workbook(content := BytesIO(), {"in_memory": True, "use_zip64": True})
    book.set_properties({"title": printable(report.title), "author": printable(report.author)})
    summary = Page(Sheet(book, _SUMMARY), report.title, _SUMMARY_WIDTHS)
    contents = Page(Sheet(book, _CONTENTS), _CONTENTS, _CONTENTS_WIDTHS)
    sections: dict[str | None, Section] = dict([*report.sections.items(), (None, report.data)])
    named = [(name or "Data", section) for name, section in sections.items()]
    places = _places([*named, *([("What changed", report.changes)] if report.changes else [])])
    # The tables of items come first, the longest before the others.
    item_tables = sorted((p for p in places if p.table.name == ITEM_TABLE), key=lambda p: -len(p.table.rows))
    names: list[str] = []
    for place in (*item_tables, *(p for p in places if p.table.name != ITEM_TABLE)):
        sheet = Sheet(book, place.sheet)
        sheet.put(0, 0, f"{place.section.title}: {place.table.title}", "Sheet title")
        sheet.link(1, _CONTENTS, _CONTENTS)
        names.append(table_name(place.sheet, names))
        write_table(sheet, names[-1], place.table, report)
    starts = {name: _list_section(contents, section, places) for name, section in sections.items()}
    if report.changes:
        _list_section(contents, report.changes, places)
    _write_opening(summary, report, item_tables)
    _write_answers(summary, report)
    _write_attention(summary, report, places, starts)
    _write_changes(summary, report)
    _write_origin(summary, report)
    book.close()
    return content.getvalue()


def _places(sections: Sequence[tuple[str, Section]]) -> list[_Place]:
    places, taken = [], [_SUMMARY, _CONTENTS]
    for name, section in sections:
        for table in section.tables:
            if table.rows:
                taken.append(sheet_name(name, table.name, taken))
                places.append(_Place(section, table, taken[-1]))
    return places


def _list_section(page: Page, section: Section, places: Sequence[_Place]) -> int:
    """Its tables and its notes, where no filter can hide them. Returns the first row."""
    page.heading(section.title)
    start = page.row
    for place in places:
        if place.section is section:
            page.line(place.table.title, place.sheet, counted(len(place.table.rows), "row"), link=place.sheet)
    for text in (section.remarks, *(note.text for note in section.notes)):
        page.paragraph(text)
    return start


def _write_opening(page: Page, report: Report, item_tables: Sequence[_Place]) -> None:
    page.paragraph(outline.byline(report))
    page.paragraph(report.question)
    page.heading("The answer")
    for sentence in report.summary:
        page.paragraph(sentence)
    page.heading("Tables to filter and sort")
    for place in item_tables:
        page.line(place.table.title, place.section.title, link=place.sheet)
    page.line("All tables and notes", link=_CONTENTS)


def _write_answers(page: Page, report: Report) -> None:
    page.heading("The numbers behind it")
    page.row += 1
    for position, column in enumerate((*_ANSWER_TEXTS, *_ANSWER_VALUES)):
        page.sheet.put(page.row, position, column.heading, heading_style(column))
    for section in report.sections.values():
        for answer in outline.answers(section, most=None):
            page.line(section.title, answer.subject, answer.finding.text, answer.outcome_text)
            for position, column in enumerate(_ANSWER_VALUES, start=len(_ANSWER_TEXTS)):
                value = getattr(answer.finding, column.name)
                if isinstance(value, str):
                    page.sheet.put(page.row, position, value, "Wrapped")
                elif value is not None and math.isfinite(value):
                    page.sheet.put_number(page.row, position, value, column.kind, "Wrapped")


def _write_attention(
    page: Page, report: Report, places: Sequence[_Place], starts: Mapping[str | None, int]
) -> None:
    if attention := outline.needs_attention(report):
        page.heading("What needs attention")
    for each in attention:
        sheets = {place.table.name: place.sheet for place in places if place.section is each.section}
        # The table named after the warning shows it, or else the main table, or else the list of them.
        shown = [block.name for block in each.section.body if isinstance(block, Table)]
        names = [each.note.code, *(shown if each.name is not None else ())]
        sheet = next((sheets[name] for name in names if name in sheets), "")
        row = 0 if sheet else starts[each.name]
        page.line(each.section.title, each.kind, each.note.text, link=sheet or _CONTENTS, to_row=row)


def _write_changes(page: Page, report: Report) -> None:
    if changes := report.changes:
        page.heading(changes.title)
        page.paragraph(changes.question)
        for answer in outline.answers(changes):
            page.paragraph(": ".join(filter(None, (answer.subject, answer.finding.text))))
        for block in changes.body:
            if isinstance(block, Prose):
                page.paragraph(block.text)


def _write_origin(page: Page, report: Report) -> None:
    page.heading("What it was made from")
    for row in outline.source_files(report).rows:
        page.line(*row.values())
    page.paragraph(outline.source_versions(report))
