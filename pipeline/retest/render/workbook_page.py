"""A sheet that is read from top to bottom, like a page."""

from typing import Any

from openpyxl.utils import get_column_letter
from openpyxl.worksheet.worksheet import Worksheet

from retest.render.text import display_width
from retest.render.workbook_cells import put

_TALLEST = 409
_PARAGRAPH_COLUMNS = 3


class Page:
    """`row` is the last one written. Heights are set, since not every program fits them on opening."""

    def __init__(self, sheet: Worksheet, title: str, widths: tuple[int, ...]) -> None:
        self.sheet, self.widths, self.row = sheet, widths, 1
        put(sheet, 1, 1, title, "Sheet title")
        sheet.sheet_view.showGridLines = False
        for position, width in enumerate(widths, start=1):
            sheet.column_dimensions[get_column_letter(position)].width = width

    def heading(self, text: str) -> None:
        self.row += 2
        put(self.sheet, self.row, 1, text, "Part title")

    def paragraph(self, text: str) -> None:
        if text:
            self.row += 1
            self.sheet.merge_cells(f"A{self.row}:{get_column_letter(_PARAGRAPH_COLUMNS)}{self.row}")
            put(self.sheet, self.row, 1, text, "Wrapped")
            self._fit(_lines(text, sum(self.widths[:_PARAGRAPH_COLUMNS])))

    def line(self, *texts: str) -> list[Any]:
        """A row with a cell for each text."""
        self.row += 1
        self._fit(max(map(_lines, texts, self.widths)))
        return [put(self.sheet, self.row, at, text, "Wrapped") for at, text in enumerate(texts, start=1)]

    def _fit(self, lines: int) -> None:
        self.sheet.row_dimensions[self.row].height = min(_TALLEST, 15 * lines + 2)


def _lines(text: str, width: int) -> int:
    return 1 + display_width(text) // (width - 4) + text.count("\n")
