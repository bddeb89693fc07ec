"""How text, numbers and links look in a workbook."""

from typing import Any

from openpyxl import Workbook
from openpyxl.styles import Alignment, Font, NamedStyle, PatternFill
from openpyxl.utils import quote_sheetname
from openpyxl.worksheet.hyperlink import Hyperlink
from openpyxl.worksheet.worksheet import Worksheet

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


def add_styles(book: Workbook) -> None:
    """A style set by name is several times faster than a font, a fill and an alignment."""
    plain, bold = Font(name="Calibri", size=11), Font(name="Calibri", size=11, bold=True)
    link = Font(name="Calibri", size=11, color="0B5C8F", underline="single")
    shaded, wrapped = PatternFill("solid", fgColor="E8EEF3"), Alignment(wrap_text=True, vertical="top")
    clear_of_filter_button = Alignment(horizontal="right", indent=2)
    for style in (
        NamedStyle("Sheet title", Font(name="Calibri", size=14, bold=True)),
        NamedStyle("Part title", Font(name="Calibri", size=12, bold=True)),
        NamedStyle("Text heading", bold, shaded),
        NamedStyle("Number heading", bold, shaded, alignment=clear_of_filter_button),
        NamedStyle("Wrapped", plain, alignment=wrapped),
        NamedStyle("Long label", plain, alignment=Alignment(wrap_text=True)),
        NamedStyle("Link", link, alignment=wrapped),
    ):
        book.add_named_style(style)


def put(sheet: Worksheet, row: int, column: int, text: str, style: str = "") -> Any:
    """Writes text as text: openpyxl would take '=1+1' for a formula and '#N/A' for an error."""
    cell = sheet.cell(row, column)
    if text:
        cell.value = printable(text)
        cell.data_type = "s"
    if style:
        cell.style = style
    return cell


def put_number(sheet: Worksheet, row: int, column: int, number: float, kind: Kind) -> None:
    usual = _NUMBER_FORMATS.get(kind, _DECIMALS)
    # Three decimals would show a slope per won as 0.000, and a huge odds ratio as ####.
    is_extreme = usual == _DECIMALS and (1e-12 < abs(number) < 0.001 or abs(number) >= 1e6)
    sheet.cell(row, column, number).number_format = _SCIENTIFIC if is_extreme else usual


def link(cell: Any, sheet_name: str, row: int = 1) -> None:
    cell.hyperlink = Hyperlink(cell.coordinate, location=f"{quote_sheetname(sheet_name)}!A{row}")
    cell.style = "Link"
