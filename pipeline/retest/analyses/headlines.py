"""How the analyses lay out their headline estimates."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from retest.analyses.rows import span
from retest.data.panel import Measure
from retest.results.figures import Point
from retest.results.formatting import Formatter, Style, count, fixed
from retest.results.report import Finding
from retest.results.tables import Row, Table

MOST_ROWS_SHOWN = 12


def estimate_text(row: Row, style: Style, show: Formatter | None = None) -> str:
    show = show or partial(style.coefficient, criterion=row.get("criterion"))
    return style.estimate(row["estimate"], row["ci_low"], row["ci_high"], show)


def estimated(rows: Iterable[Row]) -> list[Row]:
    """The rows that have an estimate, the lowest first."""
    return sorted((row for row in rows if row["estimate"] is not None), key=lambda row: row["estimate"])


def item_points(measure: Measure, rows: Sequence[Row], *, alone: bool) -> Iterator[Point]:
    """The highest first, and those without an estimate last. `alone` says that no other measure is drawn."""
    for row in (*reversed(estimated(rows)), *(row for row in rows if row["estimate"] is None)):
        name = measure.numbered(row["item"])
        yield point(name if alone or row["item"] is None else f"{measure.label}: {name}", row)


def point(label: str, row: Row, *, summary: bool = False) -> Point:
    return Point(label, row["estimate"], row["ci_low"], row["ci_high"], summary)


def finding_of(subject: str, text: str, quantity: str, row: Row) -> Finding:
    numbers = {name: row.get(name) for name in ("n", "estimate", "ci_low", "ci_high", "criterion", "verdict")}
    return Finding(subject, text, quantity=quantity, **numbers)


def finding_on(subject: str, text: str, rows: Iterable[Row]) -> Finding:
    """A line on several rows has an n only if they share it. Otherwise it opens with their range."""
    sizes = {row["n"] for row in rows}
    return (
        Finding(subject, text, *sizes)
        if len(sizes) == 1
        else Finding(subject, f"among {span(sizes)}, {text}")
    )


def lowest_rows(table: Table, rows: Sequence[Row]) -> Table:
    """The table with all these rows if they are few, and else with those that need most attention."""
    if len(rows) > MOST_ROWS_SHOWN:
        shown = (estimated(rows) or rows)[:MOST_ROWS_SHOWN]
        caption = f"The {count(len(shown))} lowest of {count(len(rows))}. {table.caption}".strip()
        table, rows = replace(table, caption=caption), shown
    return replace(table, rows=tuple(rows))


def design_effect_sentence(row: Row, style: Style) -> Iterator[str]:
    if row.get("effective_n"):
        yield (
            f"Its design effect {'was' if style.apa else 'is'} {fixed(row['design_effect'])}, for an "
            f"effective sample size of {count(row['effective_n'])}."
        )
