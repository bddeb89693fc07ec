"""A table alone on its sheet, as an Excel table, so that a filter or a sort disturbs nothing else."""

from collections.abc import Sequence

from openpyxl.utils import get_column_letter
from openpyxl.worksheet.filters import AutoFilter
from openpyxl.worksheet.table import Table as ExcelTable
from openpyxl.worksheet.table import TableColumn, TableStyleInfo
from openpyxl.worksheet.worksheet import Worksheet

from retest.render.cells import FORMATTERS, cell_reader, kind_of, without_empty_columns
from retest.render.text import display_width
from retest.render.workbook_cells import put, put_number
from retest.render.workbook_names import column_name
from retest.results.columns import ITEM
from retest.results.report import Report
from retest.results.tables import Column, Table

ITEM_TABLE = "items"
_HEADER_ROW = 4
_MOST_ROWS = 2**20 - _HEADER_ROW
# In letters.
_WIDEST, _WIDEST_FROZEN, _NUMBER_WIDTH, _FILTER_BUTTON = 60, 90, 12, 5
_BANDED = TableStyleInfo(name="TableStyleLight1", showRowStripes=True)


def write_table(sheet: Worksheet, name: str, table: Table, report: Report) -> None:
    """Fills the sheet from its third row. Excel refuses a table without rows."""
    is_cut = len(table.rows) > _MOST_ROWS
    put(sheet, 3, 1, "Cut at Excel's last row; results.json is whole." if is_cut else table.caption)
    table = without_empty_columns(table)
    headings: list[str] = []
    frozen = left = 0
    for position, column in enumerate(table.columns, start=1):
        heading = column_name(column.heading, headings)
        headings.append(heading)
        put(sheet, _HEADER_ROW, position, heading, heading_style(column))
        if column.kind in FORMATTERS:
            _write_numbers(sheet, position, table, column)
            width = _NUMBER_WIDTH
        else:
            texts = list(map(cell_reader(column, report), table.rows[:_MOST_ROWS]))
            width = max(map(display_width, set(texts))) + 2
            _write_texts(sheet, position, texts, wrap=table.name == ITEM_TABLE and column.name == ITEM.name)
        width = min(_WIDEST, max(width, display_width(heading) + _FILTER_BUTTON))
        sheet.column_dimensions[get_column_letter(position)].width = width
        left += width
        if column.name == ITEM.name and left <= _WIDEST_FROZEN:
            frozen = position
    sheet.freeze_panes = f"{get_column_letter(frozen + 1)}{_HEADER_ROW + 1}"
    area = (
        f"A{_HEADER_ROW}:{get_column_letter(len(headings))}{_HEADER_ROW + min(len(table.rows), _MOST_ROWS)}"
    )
    columns = [TableColumn(id=position, name=heading) for position, heading in enumerate(headings, start=1)]
    sheet.add_table(
        ExcelTable(
            displayName=name,
            ref=area,
            autoFilter=AutoFilter(area),
            tableColumns=columns,
            tableStyleInfo=_BANDED,
        )
    )


def heading_style(column: Column) -> str:
    return "Number heading" if column.kind in FORMATTERS else "Text heading"


def _write_texts(sheet: Worksheet, position: int, texts: Sequence[str], *, wrap: bool) -> None:
    for row, text in enumerate(texts, start=_HEADER_ROW + 1):
        if text:
            put(
                sheet, row, position, text, "Long label" if wrap and display_width(text) > _WIDEST - 5 else ""
            )


def _write_numbers(sheet: Worksheet, position: int, table: Table, column: Column) -> None:
    for row, cells in enumerate(table.rows[:_MOST_ROWS], start=_HEADER_ROW + 1):
        if (number := cells[column.name]) is not None:
            put_number(sheet, row, position, number, kind_of(number, column))
