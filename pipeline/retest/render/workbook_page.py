"""A sheet that is read from top to bottom, like a page."""

from retest.render.text import display_width
from retest.render.workbook_cells import Sheet

_TALLEST = 409
_PARAGRAPH_COLUMNS = 3


class Page:
    """`row` is the last one written. Heights are set, since not every program fits them on opening."""

    def __init__(self, sheet: Sheet, title: str, widths: tuple[int, ...]) -> None:
        self.sheet, self.widths, self.row = sheet, widths, 0
        sheet.put(0, 0, title, "Sheet title")
        sheet.cells.hide_gridlines(2)
        for position, width in enumerate(widths):
            sheet.cells.set_column(position, position, width)

    def heading(self, text: str) -> None:
        self.row += 2
        self.sheet.put(self.row, 0, text, "Part title")

    def paragraph(self, text: str) -> None:
        if text:
            self.row += 1
            self.sheet.cells.merge_range(self.row, 0, self.row, _PARAGRAPH_COLUMNS - 1, "")
            self.sheet.put(self.row, 0, text, "Wrapped")
            self._fit(_lines(text, sum(self.widths[:_PARAGRAPH_COLUMNS])))

    def line(self, *texts: str, link: str = "", to_row: int = 0) -> None:
        """A row with a cell for each text. The first leads to the sheet `link`."""
        self.row += 1
        self._fit(max(map(_lines, texts, self.widths)))
        for at, text in enumerate(texts):
            self.sheet.put(self.row, at, text, "Wrapped")
        if link:
            self.sheet.link(self.row, texts[0], link, to_row)

    def _fit(self, lines: int) -> None:
        self.sheet.cells.set_row(self.row, min(_TALLEST, 15 * lines + 2))


def _lines(text: str, width: int) -> int:
    return 1 + display_width(text) // (width - 4) + text.count("\n")
