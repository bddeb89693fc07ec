"""A table as it stands on a page, in HTML or in Word."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from string import ascii_lowercase

from retest.render.cells import FORMATTERS, cell_reader, without_empty_columns
from retest.render.text import display_width
from retest.results.columns import CRITERION, FIRST, NOTE, SECOND
from retest.results.formatting import ABSENT, count
from retest.results.report import Report
from retest.results.tables import Column, Row, Table
from retest.results.words import worded

MOST_ROWS = 600


@dataclass(frozen=True)
class PageColumn:
    """`style` is "number", "text", or "long" for text that needs room to wrap."""

    heading: str
    style: str
    read: Callable[[Row], str]
    name: str


@dataclass(frozen=True)
class PageRow:
    cells: list[str]
    mark: str


@dataclass(frozen=True)
class PageTable:
    """`scope` names the keys that all rows share. `footnotes` maps a row's mark to its note."""

    title: str
    scope: str
    caption: str
    columns: list[PageColumn]
    rows: list[PageRow]
    footnotes: dict[str, str]


def page_table(table: Table, report: Report) -> PageTable:
    table = without_empty_columns(table)
    shared = [key for key in table.keys if len({row[key.name] for row in table.rows}) == 1]
    if len(shared) == len(table.keys):
        shared = [key for key in shared if key in (FIRST, SECOND)]
    if CRITERION in table.values and len({row[CRITERION.name] for row in table.rows}) == 1:
        shared.append(CRITERION)
    shown = [column for column in table.columns if column not in shared and column.name != NOTE.name]
    columns = list(_page_columns(shown, table.rows[:MOST_ROWS], report))
    has_notes = any(column.name == NOTE.name for column in table.values)
    marks: dict[str, str] = {}
    rows = []
    for row in table.rows[:MOST_ROWS]:
        note = row[NOTE.name] if has_notes else None
        mark = marks.setdefault(note, _mark(len(marks))) if note else ""
        rows.append(PageRow([column.read(row) for column in columns], mark))
    caption = table.caption
    if len(table.rows) > MOST_ROWS:
        caption += (
            f" These are the first {MOST_ROWS} of {count(len(table.rows))} rows. "
            "The workbook and results.json hold them all."
        )
    footnotes = {mark: note for note, mark in marks.items()}
    return PageTable(table.title, _scope(shared, table, report), caption.strip(), columns, rows, footnotes)


def _page_columns(columns: Sequence[Column], rows: Sequence[Row], report: Report) -> Iterator[PageColumn]:
    by_name = {column.name: column for column in columns}
    for column in columns:
        prefix, _, end = column.name.rpartition("_")
        low, high = by_name.get(f"{prefix}_low"), by_name.get(f"{prefix}_high")
        if not (low and high and end in ("low", "high")):
            read = cell_reader(column, report)
            style = "number" if column.kind in FORMATTERS else _text_style(map(read, rows))
            yield PageColumn(column.heading, style, read, column.name)
        elif end == "low":
            read = _interval(cell_reader(low, report), cell_reader(high, report))
            yield PageColumn(low.heading.removesuffix(", lower"), "number", read, prefix)


def _text_style(cells: Iterable[str]) -> str:
    return "long" if any(display_width(cell) > 24 for cell in cells) else "text"


def _interval(low: Callable[[Row], str], high: Callable[[Row], str]) -> Callable[[Row], str]:
    def read(row: Row) -> str:
        start, end = low(row), high(row)
        if start == ABSENT:
            return ABSENT if end == ABSENT else f"up to {end}"
        return f"from {start}" if end == ABSENT else f"{start} to {end}"

    return read


def _scope(shared: Sequence[Column], table: Table, report: Report) -> str:
    texts = {key.name: (key.heading, cell_reader(key, report)(table.rows[0])) for key in shared}
    if FIRST.name in texts and SECOND.name in texts:
        texts[FIRST.name] = (worded("$Occasions"), f"{texts[FIRST.name][1]} and {texts.pop(SECOND.name)[1]}")
    return " · ".join(f"{heading}: {text}" for heading, text in texts.values())


def _mark(index: int) -> str:
    """a to z, then aa, ab and so on."""
    rounds, letter = divmod(index, len(ascii_lowercase))
    return (_mark(rounds - 1) if rounds else "") + ascii_lowercase[letter]
