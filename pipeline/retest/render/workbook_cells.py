"""How text, numbers and links look in a workbook. Rows and columns count from 0."""

from collections.abc import Mapping
from typing import Any

from xlsxwriter import Workbook

from retest.render.text import printable
from retest.results.tables import Kind

# _W leaves a letter's width between a number and the next column.
_NUMBER_FORMATS = {
    Kind.COUNT: "#,##0_W",
    Kind.DEGREES: "General_W",
    Kind.PERCENT: "0.0%_W",
    Kind.POINTS: "0.0%_W",
    Kind.P_VALUE: '[<0.001]"<0.001"_W;0.000_W',
}
_DECIMALS, _SCIENTIFIC = "#,##0.000_W", "0.00E+00_W"
_HEADING, _WRAPPED = {"bold": True, "bg_color": "#E8EEF3"}, {"text_wrap": True, "valign": "top"}
_STYLES: Mapping[str, Mapping[str, Any]] = {
    "Sheet title": {"bold": True, "font_size": 14},
    "Part title": {"bold": True, "font_size": 12},
    "Text heading": _HEADING,
    "Number heading": _HEADING | {"align": "right", "indent": 2},  # Clear of the filter's button.
    "Wrapped": _WRAPPED,
    "Long label": {"text_wrap": True},
    "Link": _WRAPPED | {"font_color": "#0B5C8F", "underline": 1},
    **{
        prefix + code: {"num_format": code, **look}
        for code in (*_NUMBER_FORMATS.values(), _DECIMALS, _SCIENTIFIC)
        for prefix, look in {"": {}, "Wrapped": _WRAPPED}.items()
    },
}


class Sheet:
    """`cells` is the library's worksheet."""

    def __init__(self, book: Workbook, name: str) -> None:
        self.cells = book.add_worksheet(name)
        self.styles = {name: book.add_format(dict(look)) for name, look in _STYLES.items()}

    def put(self, row: int, column: int, text: str, style: str = "") -> None:
        if text:
            write_text(self.cells, row, column, printable(text), *[self.styles.get(style)] * bool(style))

    def put_number(self, row: int, column: int, number: float, kind: Kind, style: str = "") -> None:
        usual = _NUMBER_FORMATS.get(kind, _DECIMALS)
        # Three decimals would show a slope per won as 0.000, and a huge odds ratio as ####.
        is_extreme = usual == _DECIMALS and (1e-12 < abs(number) < 0.001 or abs(number) >= 1e6)
        self.cells.write_number(
            row, column, number, self.styles[style + (_SCIENTIFIC if is_extreme else usual)]
        )

    def link(self, row: int, text: str, sheet: str, to_row: int = 0) -> None:
        """In the first column."""
        self.cells.write_url(row, 0, f"internal:'{sheet}'!A{to_row + 1}")
        self.put(row, 0, text, "Link")


def write_text(cells: Any, row: int, column: int, text: str, *style: Any) -> None:
    """Text stays text. The library would pass one that opens with <r> to Excel as markup."""
    if text.startswith("<r>"):
        cells.write_rich_string(row, column, *text.partition("r"), *style)
    else:
        cells.write_string(row, column, text, *style)
