"""The report as an Excel workbook: a summary, then a sheet for the data and for each analysis."""

import errno
import re
from collections.abc import Iterable, Sequence
from io import BytesIO
from typing import Any

from lxml.etree import SerialisationError
from openpyxl import Workbook
from openpyxl.styles import Alignment, Border, Font, PatternFill, Side
from openpyxl.utils import get_column_letter, quote_sheetname
from openpyxl.worksheet.hyperlink import Hyperlink
from openpyxl.worksheet.worksheet import Worksheet

from retest.render import outline
from retest.render.cells import FORMATTERS, cell_reader, without_empty_columns
from retest.render.text import display_width, printable
from retest.results.columns import CRITERION, NOTE, N, estimate
from retest.results.report import Report, Section
from retest.results.tables import Column, Kind, Table

_HEADER_ROW = 4
_MOST_ROWS = 2**20 - _HEADER_ROW
_WIDEST, _TALLEST = 60, 409
_SUMMARY_WIDTHS = (32, 32, 72)
# _W leaves a letter's width between a number and the next column.
_NUMBER_FORMATS = {
    Kind.COUNT: "#,##0_W",
    Kind.DEGREES: "General_W",
    Kind.PERCENT: "0.0%_W",
    Kind.POINTS: "0.0%_W",
    Kind.P_VALUE: '[<0.001]"<0.001"_W;0.000_W',
}
_DECIMALS, _SCIENTIFIC = "#,##0.000_W", "0.00E+00_W"
_TITLE, _BOLD = Font(name="Calibri", bold=True, size=14), Font(name="Calibri", bold=True, size=11)
_LINK = Font(name="Calibri", size=11, color="0B5C8F", underline="single")
_HEADER_FILL, _HEADER_RULE = PatternFill("solid", fgColor="E8EEF3"), Border(bottom=Side(style="thin"))
_WRAPPED = Alignment(wrap_text=True, vertical="top")

_ANALYSIS, _SUBJECT = Column("analysis", "Analysis"), Column("subject", "Subject")
_ANSWERS = Table(
    "answers",
    "The answer",
    (_ANALYSIS, _SUBJECT),
    (
        Column("text", "Finding"),
        Column("outcome", "Verdict"),
        N,
        Column("quantity", "Quantity"),
        *estimate(),
        CRITERION,
    ),
)
_NOTES = Table("notes", "Notes", (), (NOTE,))


def render_workbook(report: Report) -> bytes:
    book = Workbook()
    book.properties.title, book.properties.creator = printable(report.title), printable(report.author)
    summary = book.worksheets[0]
    summary.title = "Summary"
    sections = [("Data", report.data), *report.analyses.items()]
    if report.changes:
        sections.insert(0, ("What changed", report.changes))
    contents = []
    for name, section in sections:
        sheet = book.create_sheet(_sheet_name(name, book.sheetnames))
        contents += _write_section(sheet, section, report)
    _write_summary(summary, report, contents)
    try:
        book.save(content := BytesIO())
    except SerialisationError as error:  # Each sheet passes through a temporary file.
        raise OSError(errno.ENOSPC, "the disk for temporary files is full") from error
    return content.getvalue()


def _sheet_name(name: str, taken: Iterable[str]) -> str:
    """At most 31 UTF-16 units, none of []:*?/\\, unique in any case, and not Excel's own 'History'."""
    name = re.sub(r"[\[\]:*?/\\\s'\U00010000-\U0010ffff]+", " ", printable(name)).strip() or "Analysis"
    used = {each.casefold() for each in (*taken, "History")}
    candidates = (name[:31], *(f"{name[:25]} ({number})" for number in range(2, len(used) + 2)))
    return next(candidate for candidate in candidates if candidate.casefold() not in used)


def _write_section(sheet: Worksheet, section: Section, report: Report) -> list[tuple[str, str, str]]:
    """Tables stand side by side, so that one frozen row heads them all. Returns where each begins."""
    _put(sheet, 1, 1, section.title).font = _TITLE
    remarks = [section.remarks] if section.remarks else []
    notes = _NOTES.fill({"note": text} for text in (*remarks, *(note.text for note in section.notes)))
    places, column = [], 1
    for table in (*section.tables, notes):
        if table.rows:
            table = without_empty_columns(table)
            _put(sheet, 2, column, table.title).font = _BOLD
            is_cut = len(table.rows) > _MOST_ROWS
            _put(
                sheet,
                3,
                column,
                "Cut at Excel's last row; results.json is whole." if is_cut else table.caption,
            )
            _write_table(sheet, table, report, _HEADER_ROW, column)
            places.append((sheet.title, table.title, f"{get_column_letter(column)}2"))
            column += len(table.columns) + 1
    sheet.freeze_panes = f"A{_HEADER_ROW + 1}"
    return places


def _write_summary(sheet: Worksheet, report: Report, contents: Sequence[tuple[str, str, str]]) -> None:
    _put(sheet, 1, 1, report.title).font = _TITLE
    _put(sheet, 2, 1, outline.byline(report))
    _put(sheet, 3, 1, report.question)
    answers = _ANSWERS.fill(
        {
            name: getattr(answer.finding, name)
            for name in ("text", "n", "quantity", "estimate", "ci_low", "ci_high", "criterion")
        }
        | {"analysis": section.title, "subject": answer.subject, "outcome": answer.outcome_text}
        for section in report.analyses.values()
        for answer in outline.answers(section, most=None)
    )
    _write_table(sheet, answers, report, _HEADER_ROW, 1)
    sheet.freeze_panes = f"A{_HEADER_ROW + 1}"
    attention = [(each.section.title, each.kind, each.note.text) for each in outline.needs_attention(report)]
    _append_list(sheet, "What needs attention", attention)
    files = [tuple(row.values()) for row in outline.source_files(report).rows]
    _append_list(sheet, "What it was made from", [*files, ("Versions", "", outline.source_versions(report))])
    first = _append_list(sheet, "Tables", [(name, "", title) for name, title, _ in contents])
    for row, (name, _, corner) in enumerate(contents, start=first):
        link = sheet.cell(row, 3)
        link.hyperlink = Hyperlink(link.coordinate, location=f"{quote_sheetname(name)}!{corner}")
        link.font = _LINK
    _wrap_summary(sheet)


def _wrap_summary(sheet: Worksheet) -> None:
    """Row heights are set, since not every spreadsheet program fits them on opening."""
    for letter, width in zip("ABC", _SUMMARY_WIDTHS, strict=True):
        sheet.column_dimensions[letter].width = width
    for row, cells in enumerate(sheet.iter_rows(min_row=_HEADER_ROW + 1), start=_HEADER_ROW + 1):
        for cell in cells:
            cell.alignment = _WRAPPED
        texts = (str(cell.value or "") for cell in cells)
        lines = (
            display_width(text) // (width - 4) for text, width in zip(texts, _SUMMARY_WIDTHS, strict=False)
        )
        sheet.row_dimensions[row].height = min(_TALLEST, 15 * (1 + max(lines)) + 2)


def _append_list(sheet: Worksheet, title: str, lines: Sequence[Sequence[str]]) -> int:
    first = sheet.max_row + 3
    if lines:
        _put(sheet, first - 1, 1, title).font = _BOLD
    for row, line in enumerate(lines, start=first):
        for column, text in enumerate(line, start=1):
            _put(sheet, row, column, text)
    return first


def _write_table(sheet: Worksheet, table: Table, report: Report, top: int, left: int) -> None:
    rows = table.rows[:_MOST_ROWS]
    for position, column in enumerate(table.columns, start=left):
        heading = _put(sheet, top, position, column.heading)
        heading.font, heading.fill, heading.border = _BOLD, _HEADER_FILL, _HEADER_RULE
        if column.kind in FORMATTERS:
            heading.alignment = Alignment(horizontal="right", indent=1)
            _write_numbers(sheet, column, [row[column.name] for row in rows], top + 1, position)
            texts = {"-000,000.000"}
        else:
            cells = list(map(cell_reader(column, report), rows))
            for row, text in enumerate(cells, start=top + 1):
                if text:
                    _put(sheet, row, position, text)
            texts = set(cells)
        width = max(map(display_width, {column.heading, *texts}))
        sheet.column_dimensions[get_column_letter(position)].width = min(_WIDEST, width + 3)


def _write_numbers(sheet: Worksheet, column: Column, numbers: Sequence[Any], top: int, position: int) -> None:
    usual = _NUMBER_FORMATS.get(column.kind, _DECIMALS)
    for row, number in enumerate(numbers, start=top):
        if number is not None:
            # Three decimals would show a slope per won as 0.000, and a huge odds ratio as ####.
            is_extreme = usual == _DECIMALS and (1e-12 < abs(number) < 0.001 or abs(number) >= 1e6)
            sheet.cell(row, position, number).number_format = _SCIENTIFIC if is_extreme else usual


def _put(sheet: Worksheet, row: int, column: int, text: str) -> Any:
    """Writes text as text: openpyxl would take '=1+1' for a formula and '#N/A' for an error."""
    cell = sheet.cell(row, column)
    if text:
        cell.value = printable(text)
        cell.data_type = "s"
    return cell
