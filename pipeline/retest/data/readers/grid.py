"""From the rows of a sheet or a text file to columns."""

import pickle
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from itertools import chain, islice, zip_longest
from operator import iadd

import numpy as np

from retest.data.cells import Cell
from retest.data.limits import refuse_too_wide
from retest.data.people.platforms import columns_to_read
from retest.data.raw import Index, RawColumn, RawTable, Wanted, numbered, numbering
from retest.data.readers.body import Body
from retest.data.readers.header import HEAD_ROWS, Row, find_header, head_rows
from retest.errors import RefusalError

_MOST_IN_CACHE = 2000


def read_grid(file: str, rows: Iterable[Row], wanted: Wanted | None) -> RawTable:
    """`file` is what messages call the source."""
    if wanted and wanted.data.transpose:
        file, rows = f"{file} (transposed)", _transposed(file, rows, pad=wanted.data.short_rows == "pad")
    rows = iter(rows)
    head = list(islice(rows, head_rows(wanted)))
    refuse_too_wide(file, max(map(len, head), default=0))
    header = find_header(file, head, wanted)
    if header is None:
        raise RefusalError(f"{file} is empty, or its first {HEAD_ROWS} rows are. Export the data again.")
    positions = columns_to_read(header.names, header.labels, wanted)
    body = Body(header)
    parts = _factorized(body.blocks(chain(head[header.end :], rows)), positions)
    numbers = np.array(body.numbers)
    columns = [
        RawColumn(
            file=file,
            name=header.names[position],
            label=header.labels[position],
            cells=cells,
            index=index,
            rows=numbers,
        )
        for position, (cells, index) in zip(positions, parts, strict=True)
    ]
    remark = f"In {file}, the row under the column names was read as question text."
    return RawTable(
        file=file,
        names=[header.names[position] for position in header.named],
        labels=header.labels,
        columns=columns,
        rows=numbers,
        set_aside=body.set_aside,
        remarks=[remark] if any(header.labels) else [],
        ragged=body.lengths.ragged(),
    )


def _transposed(file: str, rows: Iterable[Row], *, pad: bool) -> Iterator[Row]:
    """A row with one cell or none is a title or a gap."""
    filled = {number: row for number, row in enumerate(rows, 1) if len(row) - row.count("") > 1}
    width = max(map(len, filled.values()), default=0)
    if not pad and (short := [number for number, row in filled.items() if len(row) < width]):
        raise RefusalError(
            f"{file}, row {short[0]}: this has fewer cells than the longest row, so its answers may have "
            "moved. Correct it, or if it lacks only its last cells add 'short_rows: pad' under 'data'."
        )
    return zip_longest(*filled.values(), fillvalue="")


def _factorized(blocks: Iterator[list[Row]], positions: Sequence[int]) -> list[tuple[list[Cell], Index]]:
    """The distinct cells and the index of each of these columns. No step in Python is taken per cell."""
    columns = {position: _Column() for position in positions}
    for block in blocks:
        cells: list[Cell] = reduce(iadd, block, [])
        for position, column in columns.items():
            column.add(cells[position :: len(block[0])])
    return [columns.pop(position).finished() for position in positions]


class _Column:
    """Once it has many distinct cells, the rest wait packed, to be numbered with the cache to themselves."""

    def __init__(self) -> None:
        self.distinct = numbering()
        self.pieces: list[Index] = [np.empty(0, np.uint8)]
        self.packed: list[bytes] = []

    def add(self, cells: list[Cell]) -> None:
        if len(self.distinct) > _MOST_IN_CACHE:
            self.packed.append(pickle.dumps(cells))
        else:
            self.pieces.append(numbered(cells, self.distinct))

    def finished(self) -> tuple[list[Cell], Index]:
        self.pieces += (numbered(pickle.loads(cells), self.distinct) for cells in self.packed)
        return list(self.distinct), np.concatenate(self.pieces)
