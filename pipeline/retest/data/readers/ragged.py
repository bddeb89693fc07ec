"""Text rows with a cell too many or too few. A separator more or less moves every later answer."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from retest.data.account import MOST_PROBLEMS_ALIKE, refuse_any
from retest.data.cells import Cell, cell_key, cell_text
from retest.data.numbers import is_number
from retest.data.raw import RaggedRow, RawTable
from retest.results.formatting import counted

# So many whole rows show what each column holds.
_SAMPLE_ROWS = 500


@dataclass
class Lengths:
    """Collects the rows that do not have `width` cells, and whole ones to compare them with."""

    width: int
    _whole: list[Sequence[Cell]] = field(default_factory=list)
    _ends: dict[int, tuple[int, int, Cell]] = field(default_factory=dict)

    def add_whole(self, rows: Sequence[Sequence[Cell]]) -> None:
        self._whole += [row[: self.width] for row in rows[: _SAMPLE_ROWS - len(self._whole)]]

    def add_ragged(self, number: int, row: Sequence[Cell]) -> None:
        last = max(position for position, cell in enumerate(row) if cell_text(cell))
        self._ends[number] = len(row), last, row[last]

    def ragged(self) -> dict[int, RaggedRow]:
        judged = {
            end: RaggedRow(end[0], self.width, self._is_in_place(*end)) for end in set(self._ends.values())
        }
        return {number: judged[end] for number, end in self._ends.items()}

    def _is_in_place(self, length: int, position: int, cell: Cell) -> bool:
        """Had a cell been lost before it, the last cell would belong to a later column. It suits none."""
        if length > self.width:
            return False
        kind = _kind(cell)
        later = self._kinds[position + 1 : position + 1 + self.width - length]
        return not any(kind in kinds for kinds in later) and (kind in self._kinds[position] or not any(later))

    @cached_property
    def _kinds(self) -> list[set[str | None]]:
        cells = list(zip(*self._whole, strict=True)) or [()] * self.width
        return [set(map(_kind, set(column))) - {""} for column in cells]


def _kind(cell: Cell) -> str | None:
    """All numbers are of one kind, and each word is of its own."""
    return None if is_number(cell) else cell_key(cell)


def checked_lengths(table: RawTable, *, pad: bool) -> RawTable:
    """`pad` is the study's word that short rows lack only their last cells."""
    numbers = table.rows[np.isin(table.rows, list(table.ragged))].tolist() if table.ragged else []
    if not numbers:
        return table
    may_be_cut = numbers == [table.rows[-1]]
    faults = [
        number
        for number in numbers
        if (row := table.ragged[number]).cells > row.width
        or not (pad or (row.is_in_place and not may_be_cut))
    ]
    refuse_any([_problem(table, number) for number in faults[:MOST_PROBLEMS_ALIKE]], table.file, len(faults))
    remark = (
        f"In {table.file}, the missing last cells of {counted(len(numbers), 'short row')} count as empty."
    )
    return replace(table, remarks=[*table.remarks, remark])


def _problem(table: RawTable, number: int) -> str:
    row = table.ragged[number]
    remedy = (
        "Put quotation marks around text that holds the separator, or remove the extra cell."
        if row.cells > row.width
        else "If the file is cut short, export it again. Otherwise add the empty cells; or, if it is always "
        "the last ones that are left off, add 'short_rows: pad' under 'data'."
    )
    fault = f"it has {counted(row.cells, 'cell')} where the header has {row.width}"
    return f"{table.file}, row {number}: {fault}. {remedy}"
