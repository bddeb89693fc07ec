"""A table in Word in APA style: rules above and below the heading and at the foot, and no others.

Its XML is written at once, since python-docx takes ten times as long cell by cell.
"""

from collections.abc import Iterator, Sequence
from html import escape

from docx.document import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Pt

from retest.render.page_table import PageTable
from retest.render.text import printable
from retest.render.word_layout import PADDING, Layout

_MOST_ROWS_UNBROKEN = 20
# A longer table may break, but not so near either end as to strand its title or its note.
_ROWS_KEPT_AT_ENDS = 3
_TWIPS_IN_A_POINT = 20
_RULE = 'w:val="single" w:sz="6" w:color="000000"'


def add_apa_table(document: Document, shown: PageTable, layout: Layout) -> None:
    widths = [int(width * _TWIPS_IN_A_POINT) for width in layout.widths]
    padding = f'w:w="{int(PADDING * _TWIPS_IN_A_POINT)}" w:type="dxa"'
    grid = "".join(f'<w:gridCol w:w="{width}"/>' for width in widths)
    rows = "".join(_rows(shown, widths, _cell_style(document, layout.size)))
    table = parse_xml(
        f'<w:tbl {nsdecls("w")}><w:tblPr><w:tblW w:w="{sum(widths)}" w:type="dxa"/>'
        f'<w:tblBorders><w:top {_RULE}/><w:bottom {_RULE}/></w:tblBorders><w:tblLayout w:type="fixed"/>'
        f"<w:tblCellMar><w:left {padding}/><w:right {padding}/></w:tblCellMar></w:tblPr>"
        f"<w:tblGrid>{grid}</w:tblGrid>{rows}</w:tbl>"
    )
    document.element.body.sectPr.addprevious(table)


def _rows(shown: PageTable, widths: Sequence[int], style: str) -> Iterator[str]:
    lines = [
        ([column.heading for column in shown.columns], ""),
        *((row.cells, row.mark) for row in shown.rows),
    ]
    sides = ['<w:jc w:val="right"/>' if column.style == "number" else "" for column in shown.columns]
    is_short = len(shown.rows) <= _MOST_ROWS_UNBROKEN
    for index, (texts, mark) in enumerate(lines):
        is_kept = is_short or not _ROWS_KEPT_AT_ENDS <= index < len(lines) - _ROWS_KEPT_AT_ENDS
        keep = "<w:keepNext/>" if is_kept else ""
        rules = "" if index else f'<w:tcBorders><w:bottom {_RULE}/></w:tcBorders><w:vAlign w:val="bottom"/>'
        runs = list(map(_run, texts))
        if mark:
            runs[0] += _run(f" {mark}", '<w:rPr><w:vertAlign w:val="superscript"/></w:rPr>')
        yield f"<w:tr><w:trPr><w:cantSplit/>{'' if index else '<w:tblHeader/>'}</w:trPr>"
        for run, width, side in zip(runs, widths, sides, strict=True):
            yield (
                f'<w:tc><w:tcPr><w:tcW w:w="{width}" w:type="dxa"/>{rules}</w:tcPr>'
                f'<w:p><w:pPr><w:pStyle w:val="{style}"/>{keep}{side}</w:pPr>{run}</w:p></w:tc>'
            )
        yield "</w:tr>"


def _run(text: str, properties: str = "") -> str:
    line = escape(printable(text).replace("\n", " ").replace("\t", " "))
    return f'<w:r>{properties}<w:t xml:space="preserve">{line}</w:t></w:r>'


def _cell_style(document: Document, size: int) -> str:
    name = f"Table Text {size}"
    if name not in document.styles:
        style = document.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        style.base_style, style.font.size = document.styles["Normal"], Pt(size)
        style.paragraph_format.space_before = style.paragraph_format.space_after = Pt(1.5)
        style.paragraph_format.line_spacing = 1
    return str(document.styles[name].style_id)
