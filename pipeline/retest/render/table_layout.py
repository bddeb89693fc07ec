"""How a table behaves in the browser: whether it sorts or scrolls, and how it fits a phone."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from markupsafe import Markup

from retest.render.outline import item_table
from retest.render.page_table import PageColumn, PageTable
from retest.render.text import display_width
from retest.results.columns import VERDICT
from retest.results.report import Report
from retest.results.tables import Table

# Widths are in digits, so that they hold whichever font the browser picks.
_PHONE, _LAPTOP = 48, 100
_GAP, _TAG, _ARROWS, _LONG_TEXT = 1.3, 2.5, 3, 13
_LONGEST_WORD = 24
_SCREENFUL = 25


@dataclass(frozen=True)
class TableLayout:
    """`traits` are the table's classes, and `cells` the attributes of each column's cells.

    `width` is the least that it needs. `verdict` is the position of that column. `items_of` names the
    analysis whose item table this is.
    """

    traits: list[str]
    cells: list[Markup]
    width: int
    verdict: int | None
    items_of: str | None


def table_layout(shown: PageTable, stored: Table, report: Report) -> TableLayout:
    texts = [{row.cells[at] for row in shown.rows} for at in range(len(shown.columns))]
    widths = list(map(_least_width, shown.columns, texts))
    width = math.ceil(sum(widths) + _GAP * len(widths))
    is_main = any(stored is block for each in (report.data, *report.analyses.values()) for block in each.body)
    traits = {
        "sortable": len(shown.rows) > 2 and not _has_ditto_rows(stored),
        "fits": is_main and width <= _LAPTOP,
        "stacked": is_main and width > _PHONE,
        "wide": not is_main and width > _PHONE + 10,
        "lengthy": len(shown.rows) > _SCREENFUL,
        "tall": len(shown.rows) > _SCREENFUL and not is_main and stored.name != "items",
    }
    names = [column.name for column in shown.columns]
    keys = {key.name for key in stored.keys}.intersection(names) or set(names[:1])
    cells = []
    for column, own, least in zip(shown.columns, texts, widths, strict=True):
        style = "verdict" if column.name == VERDICT.name else column.style
        attributes = Markup(' class="{}"').format(f"{style} unbroken" if _has_endless_word(own) else style)
        # Stacked rows are no grid, so a value needs a width to stay under its heading.
        if traits["stacked"] and column.name not in keys and style != "long":
            attributes += Markup(' style="--width:{:.1f}ch"').format(max(least + 0.3, _ARROWS))
        cells.append(attributes)
    return TableLayout(
        [trait for trait, holds in traits.items() if holds],
        cells,
        width,
        names.index(VERDICT.name) if VERDICT.name in names else None,
        next((name for name, each in report.analyses.items() if item_table(each) is stored), None),
    )


def _has_ditto_rows(table: Table) -> bool:
    """A key left blank means "as above", which holds only in the order given. One that is absent is None."""
    return any(row[column.name] == "" for column in table.keys or table.values[:1] for row in table.rows)


def _has_endless_word(cells: Iterable[str]) -> bool:
    """Only such a column may break words, since it would push the others off the page."""
    return any(display_width(word) > _LONGEST_WORD for cell in cells for word in cell.split())


def _least_width(column: PageColumn, cells: Iterable[str]) -> float:
    """Headings and text wrap between words. Numbers and verdicts stay on one line."""
    heading = max(map(_width, column.heading.replace("-", "- ").split()), default=0)
    if column.name == VERDICT.name:
        return max(heading, _TAG + max(map(_width, cells), default=0))
    pieces = cells if column.style == "number" else " ".join(cells).split()
    widest = min(max(map(_width, pieces), default=0), _LONGEST_WORD)
    return max(heading, widest, _LONG_TEXT if column.style == "long" else 0)


def _width(text: str) -> float:
    narrow = sum(map(text.count, " .,()ilftr"))
    broad = sum(map(text.count, "%mwMW")) + sum(map(str.isupper, text))
    return display_width(text) - 0.45 * narrow + 0.45 * broad
