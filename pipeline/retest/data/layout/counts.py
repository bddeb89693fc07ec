"""How many people each row of a frequency table stands for."""

import re

import numpy as np
from numpy.typing import NDArray

from retest.data.cells import cell_text
from retest.data.limits import MAX_PEOPLE
from retest.data.numbers import TWO_READINGS
from retest.data.people.labels import names_total
from retest.data.raw import RawColumn, RawTable, any_filled
from retest.errors import Problem, RefusalError

# Among counts, 2.000 is as likely to be two thousand as two.
_GROUPED = re.compile(r"\s*[1-9]\d{0,2}\.\d{3}\s*")


def read_counts(table: RawTable, column: RawColumn) -> NDArray[np.int64]:
    numbers, ambiguous = column.readings
    if column.decimal is None:
        ambiguous = ambiguous | [isinstance(c, str) and bool(_GROUPED.fullmatch(c)) for c in column.cells]
    if ambiguous.any():
        raise RefusalError(f"{column.cite(np.flatnonzero(ambiguous))} {TWO_READINGS}")
    if len(wrong := np.flatnonzero(~(numbers >= 0) | (numbers != np.floor(numbers)))):
        raise RefusalError(
            f"{column.cite(wrong)} is not a count of people. Give each row a whole number, 0 or more. "
            "If these are survey weights, name the column with 'weight' in place of 'count'."
        )
    counts = numbers[column.index]
    if counts.max() > MAX_PEOPLE or not 0 < counts.sum() <= MAX_PEOPLE:
        raise RefusalError(
            f"{column.file}, column '{column.name}': the counts must add up to between 1 and {MAX_PEOPLE:,} "
            "people. Check that 'count' names the right column."
        )
    _refuse_margins([other for other in table.columns if other is not column], counts)
    return counts.astype(np.int64)


def refuse_unnamed_weight(table: RawTable) -> None:
    if table.weight:
        text = (
            f"{table.file} was saved with WEIGHT BY {table.weight} on. If a row stands for that many people, "
            f"add 'count: {table.weight}'. If it is a survey weight, add 'weight: {table.weight}'. "
            "Otherwise run WEIGHT OFF in SPSS and save it again."
        )
        raise RefusalError(Problem(text, ("data",)))


def _refuse_margins(columns: list[RawColumn], counts: NDArray[np.float64]) -> None:
    """Rows of totals count everyone again. They add up to the rest, which an answer named Total need not."""
    margin = np.zeros(len(counts), bool) | ~any_filled(columns)
    for column in columns:
        margin |= np.array([names_total(cell_text(cell)) for cell in column.cells])[column.index]
    people, again = counts[~margin].sum(), counts[margin].sum()
    if (~margin).sum() > 2 and people and again and again % people == 0:
        raise RefusalError(
            f"{columns[0].file}, row {columns[0].rows[margin.argmax()]}: this is a total of other rows, and "
            "would count their people twice. Delete the rows of totals."
        )
