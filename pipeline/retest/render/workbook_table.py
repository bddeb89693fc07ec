"""A table alone on its sheet, as an Excel table, so that a filter or a sort disturbs nothing else."""

from retest.render.cells import FORMATTERS, cell_reader, kind_of, without_empty_columns
from retest.render.text import display_width
from retest.render.workbook_cells import Sheet
from retest.render.workbook_names import column_name
from retest.results.columns import ITEM
from retest.results.report import Report
from retest.results.tables import Column, Table

ITEM_TABLE = "items"
_HEADER_ROW = 3
_MOST_ROWS = 2**20 - _HEADER_ROW - 1
# In letters.
_WIDEST, _WIDEST_FROZEN, _NUMBER_WIDTH, _FILTER_BUTTON = 60, 90, 12, 5


def write_table(sheet: Sheet, name: str, table: Table, report: Report) -> None:
    """Fills the sheet from its third row. Excel refuses a table without rows."""
    is_cut = len(table.rows) > _MOST_ROWS
    sheet.put(2, 0, "Cut at Excel's last row; results.json is whole." if is_cut else table.caption)
    table, rows = without_empty_columns(table), table.rows[:_MOST_ROWS]
    headings: list[str] = []
    for column in table.columns:
        headings.append(column_name(column.heading, headings))
    looks = {"name": name, "style": "Table Style Light 1", "columns": [{"header": each} for each in headings]}
    sheet.cells.add_table(_HEADER_ROW, 0, _HEADER_ROW + len(rows), len(headings) - 1, looks)
    frozen = left = 0
    for position, (column, heading) in enumerate(zip(table.columns, headings, strict=True)):
        sheet.put(_HEADER_ROW, position, heading, heading_style(column))
        if column.kind in FORMATTERS:
            width = _NUMBER_WIDTH
            for row, cells in enumerate(rows, start=_HEADER_ROW + 1):
                if (number := cells[column.name]) is not None:
                    sheet.put_number(row, position, number, kind_of(number, column))
        else:
            texts = list(map(cell_reader(column, report), rows))
            width = max(map(display_width, set(texts))) + 2
            wrap = table.name == ITEM_TABLE and column.name == ITEM.name
            for row, text in enumerate(texts, start=_HEADER_ROW + 1):
                sheet.put(row, position, text, "Long label" * (wrap and display_width(text) > _WIDEST - 5))
        width = min(_WIDEST, max(width, display_width(heading) + _FILTER_BUTTON))
        sheet.cells.set_column(position, position, width)
        left += width
        if column.name == ITEM.name and left <= _WIDEST_FROZEN:
            frozen = position + 1
    sheet.cells.freeze_panes(_HEADER_ROW + 1, frozen)


def heading_style(column: Column) -> str:
    return "Number heading" if column.kind in FORMATTERS else "Text heading"
