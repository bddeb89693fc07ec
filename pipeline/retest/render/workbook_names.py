"""Names that Excel accepts. It refuses a workbook with any other, or with two that differ only in case."""

import re
from collections.abc import Iterable

from retest.render.text import printable

_LONGEST_SHEET_NAME = 31


def sheet_name(analysis: str, table: str, taken: Iterable[str]) -> str:
    """At most 31 UTF-16 units, none of []:*?/\\, and not Excel's own 'History'."""
    ending = "" if table == analysis else f" {table[:20]}"
    start = re.sub(r"[\[\]:*?/\\\s'\U00010000-\U0010ffff]+", " ", printable(analysis)).strip()
    name = f"{start[: _LONGEST_SHEET_NAME - len(ending)].rstrip()}{ending}".strip()
    return _unused(name, [*taken, "History"], " ({})", _LONGEST_SHEET_NAME)


def table_name(sheet: str, taken: Iterable[str]) -> str:
    """The prefix keeps it from reading as a cell's address, such as T1 or R1C1."""
    return _unused("_".join(["table", *re.findall(r"[A-Za-z0-9]+", sheet)]), taken, "_{}", 255)


def column_name(heading: str, taken: Iterable[str]) -> str:
    """One line of at most 255 UTF-16 units."""
    return _unused(" ".join(printable(heading).split()) or "Column", taken, " ({})", 127)


def _unused(name: str, taken: Iterable[str], numbered: str, longest: int) -> str:
    used = {each.casefold() for each in taken}
    endings = ("", *map(numbered.format, range(2, len(used) + 2)))
    candidates = (name[: longest - len(ending)].rstrip() + ending for ending in endings)
    return next(candidate for candidate in candidates if candidate.casefold() not in used)
