"""What a sheet's XML says beyond its values: its true size, merged cells, hidden rows and empty formulas.

The library that reads the values reports none of these, and an XML parser would take ten times as long as it.
"""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from html import unescape
from xml.etree import ElementTree
from zipfile import ZipFile

# A row and a column, both from 0.
Place = tuple[int, int]

# A sheet of this many cells is cheap to load, however empty.
SMALL_AREA = 2_000_000
_CHUNK_BYTES = 2**20

_DIMENSION = re.compile(rb'dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"')
_FILLED = re.compile(rb'c r="([A-Z]{1,3})(\d+)"[^>]*(?<!/)><(?!/)')
_MERGE = re.compile(rb'mergeCell ref="([A-Z]{1,3})(\d+):[A-Z]{1,3}(\d+)"')
_HIDDEN = re.compile(rb' hidden="(?:1|true)"')
_ROW_NUMBER = re.compile(rb'<(?:\w+:)?row [^>]*?\br="(\d+)"')
_FORMULA = re.compile(
    rb'c r="([A-Z]{1,3})(\d+)"([^>]*)><(?:\w+:)?f(?:[^>]*/>|[^>]*>[^<]*</[^>]+>)(<(?:\w+:)?v\b[^>]*>([^<]*))?'
)
_ODS_PART = re.compile(
    rb"<table:table [^>]*>|<table:table-row\b([^>]*?)(?:/>|>(.*?)</table:table-row>)", re.S
)
_ODS_CELL = re.compile(rb"<table:(?:covered-)?table-cell\b([^>]*)>")
_ODS_UNUSUAL = re.compile(rb'rows-spanned="(?!1")|:formula=|columns-repeated="\d{3}')


@dataclass
class Markup:
    """`merged` gives the last row of each block of merged rows, by its first cell.

    `rows` and `columns` are those that hold something. They are collected only for a sheet that may be vast.
    """

    merged: dict[Place, int] = field(default_factory=dict)
    hidden: set[int] = field(default_factory=set)
    uncalculated: list[Place] = field(default_factory=list)
    rows: set[int] = field(default_factory=set)
    columns: set[int] = field(default_factory=set)
    farthest: Place = (0, 0)

    def fill(self, row: int, column: int) -> None:
        self.rows.add(row)
        self.columns.add(column)
        if (row + 1) * (column + 1) > (self.farthest[0] + 1) * (self.farthest[1] + 1):
            self.farthest = row, column


def xlsx_markup(archive: ZipFile, sheet: str) -> Markup:
    book = archive.read("xl/workbook.xml")
    part, markup = _part_of(archive, book, sheet), Markup()
    with archive.open(part) as stream:
        stated = _DIMENSION.search(stream.read(4096))
    area = int(stated[2]) * (_column(stated[1]) + 1) if stated else None
    # The stated size counts cells that are only formatted. No cell takes fewer than 15 bytes.
    may_be_vast = area is None or area > SMALL_AREA + archive.getinfo(part).file_size / 15
    zeros: list[Place] = []
    is_calculated = not re.search(rb'fullCalcOnLoad="(?:1|true)"', book)
    for chunk in _chunks(archive, part, b"row>"):
        # A look for one letter rules out most pieces, at a fraction of the cost of a search.
        for letters, row in _FILLED.findall(chunk) if may_be_vast else ():
            markup.fill(int(row) - 1, _column(letters))
        for letters, top, bottom in _MERGE.findall(chunk) if b"m" in chunk else ():
            markup.merged[int(top) - 1, _column(letters)] = int(bottom) - 1
        for hidden in _HIDDEN.finditer(chunk) if b"h" in chunk else ():
            if number := _ROW_NUMBER.match(chunk, chunk.rfind(b"<", 0, hidden.start())):
                markup.hidden.add(int(number[1]) - 1)
        for letters, row, attributes, tag, value in (
            _FORMULA.findall(chunk) if b"f" in chunk and b"f>" in chunk else ()
        ):
            place = int(row) - 1, _column(letters)
            if not value and not (tag and b't="str"' in attributes):
                markup.uncalculated.append(place)
            elif value != b"0":
                is_calculated = True
            elif not is_calculated:
                zeros.append(place)
    # Some libraries save 0 for every formula, and ask the spreadsheet program to calculate on opening.
    markup.uncalculated += [] if is_calculated else zeros
    return markup


def ods_markup(archive: ZipFile) -> dict[str, Markup]:
    sheets: dict[str, Markup] = {}
    markup, row = Markup(), 0
    for chunk in _chunks(archive, "content.xml", b"</table:table-row>"):
        for part in _ODS_PART.finditer(chunk):
            if part[1] is None:
                name = re.search(rb'table:name="([^"]*)"', part[0])
                markup, row = sheets.setdefault(unescape(name[1].decode()) if name else "", Markup()), 0
                continue
            cells, times = part[2] or b"", _times(part[1], b"rows-repeated")
            if b"value-type=" in cells or b":formula=" in cells:
                if re.search(rb'visibility="(?:collapse|filter)"', part[1]):
                    markup.hidden.update(range(row, row + times))
                if not markup.rows or row - 1 not in markup.rows or _ODS_UNUSUAL.search(cells):
                    _note_ods_cells(markup, row, cells)
                markup.rows.update(range(row, row + times))
            row += times
    return sheets


def _note_ods_cells(markup: Markup, row: int, cells: bytes) -> None:
    column = 0
    for attributes in _ODS_CELL.findall(cells):
        times = _times(attributes, b"columns-repeated")
        if (spanned := _times(attributes, b"rows-spanned")) > 1:
            markup.merged[row, column] = row + spanned - 1
        if b"value-type=" in attributes:
            for each in range(column, column + times):
                markup.fill(row, each)
        elif b":formula=" in attributes and attributes.endswith(b"/"):
            markup.uncalculated.append((row, column))
        column += times


def _times(attributes: bytes, name: bytes) -> int:
    found = re.search(name + rb'="(\d{1,7})"', attributes)
    return int(found[1]) if found else 1


def _part_of(archive: ZipFile, book: bytes, sheet: str) -> str:
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    entries = {each.get("name"): each for each in ElementTree.fromstring(book).iterfind(".//{*}sheet")}
    ids = {key.rpartition("}")[2]: value for key, value in entries[sheet].items()}
    return posixpath.join("/xl", targets[ids["id"]].removeprefix("xl/")).lstrip("/")


def _chunks(archive: ZipFile, part: str, end: bytes) -> Iterator[bytes]:
    """The part in pieces that end with a row, and then what follows the rows."""
    rest = b""
    with archive.open(part) as stream:
        while read := stream.read(_CHUNK_BYTES):
            rows, found, rest = (rest + read).rpartition(end)
            yield rows + found
    yield rest


def _column(letters: bytes) -> int:
    number = 0
    for letter in letters:
        number = 26 * number + letter - 64
    return number - 1
