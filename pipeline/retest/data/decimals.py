"""The one decimal mark of a file, from the study's own columns of quantities."""

from collections.abc import Iterator, Mapping, Sequence

from retest.data.cells import cell_key, quoted
from retest.data.layout.columns import Tables
from retest.data.numbers import TWO_READINGS, marks_of
from retest.data.raw import RawColumn, RawTable, Wanted
from retest.data.spec import DecimalMark
from retest.errors import RefusalError

# The first cell that shows a mark: its column, and its position among the column's cells.
Proofs = Mapping[DecimalMark | None, tuple[RawColumn, int]]


def with_decimal_marks(tables: Tables, quantities: Wanted, missing: Sequence[str]) -> Tables:
    """Each table with the mark that its `quantities` prove. The `missing` codes prove nothing."""
    if quantities.data.decimal:
        return tables
    codes = set(map(cell_key, missing))
    proofs = {table: dict(_proofs(table, quantities, codes)) for table in tables.values()}
    shown = {mark for own in proofs.values() for mark in own if mark}
    marks = {table: _mark(own, shown) for table, own in proofs.items()}
    return {occasion: table.with_decimal(marks[table]) for occasion, table in tables.items()}


def mark_to_state(tables: Tables) -> DecimalMark | None:
    """For a draft to offer as a guess: the one mark that some columns show, if others leave it open."""
    columns = [column for table in tables.values() for column in table.columns]
    if not any(column.readings[1].any() for column in columns):
        return None
    shown = {mark for column in columns for mark in marks_of(column.cells, ()) if mark}
    return shown.pop() if len(shown) == 1 else None


def _proofs(
    table: RawTable, quantities: Wanted, codes: set[str]
) -> Iterator[tuple[DecimalMark | None, tuple[RawColumn, int]]]:
    """Under None stands a cell such as 1.234, which can be read both ways."""
    for column in reversed([column for column in table.columns if column.name in quantities]):
        for mark, position in marks_of(column.cells, codes).items():
            yield mark, (column, position)


def _mark(own: Proofs, elsewhere: set[DecimalMark]) -> DecimalMark | None:
    proven = [mark for mark in own if mark]
    if len(proven) > 1:
        (comma, at), (point, other) = own["comma"], own["point"]
        raise RefusalError(
            f"{comma.cite([at])} can only be read with a decimal comma, but {quoted(point.cells[other])} in "
            f"column '{point.name}' only with a decimal point. Write all numbers with one mark."
        )
    if proven or None not in own or not elsewhere:
        return proven[0] if proven else None
    # Another file may have been saved on another computer, so it can confirm decimals but not thousands.
    column, position = own[None]
    mark: DecimalMark = "comma" if "," in str(column.cells[position]) else "point"
    if elsewhere != {mark}:
        raise RefusalError(f"{column.cite([position])} {TWO_READINGS}")
    return mark
