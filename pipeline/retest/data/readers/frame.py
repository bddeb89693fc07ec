"""A pandas DataFrame, as the raw cells that a file would give."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from retest.data.cells import Cell, as_cell, cell_text
from retest.data.file import DataFile
from retest.data.limits import refuse_too_wide
from retest.data.people.platforms import columns_to_read
from retest.data.raw import RawColumn, RawTable, Wanted, compact, factorize
from retest.data.readers.header import HEAD_ROWS, extra_rows, question_texts

NAME = "the DataFrame"


def frame_file(frame: pd.DataFrame) -> DataFile:
    """A named index becomes columns. The content is a digest of each row, which serves as the fingerprint."""
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = frame.reset_index(levels) if levels else frame
    digests = pd.util.hash_pandas_object(frame, index=False, categorize=False) if frame.size else pd.Series()
    return DataFile(NAME, repr(list(frame.columns)).encode() + digests.to_numpy(np.uint64).tobytes(), frame)


def read_frame(frame: pd.DataFrame, wanted: Wanted | None) -> RawTable:
    """Messages name a row by its label in an index of whole numbers, and else by its position from 0."""
    refuse_too_wide(NAME, frame.shape[1])
    names = [column_name(name) for name in frame.columns]
    rows = frame.index.to_numpy() if frame.index.dtype == np.int64 else np.arange(len(frame))
    head = [list(map(_cell, row)) for row in frame.head(HEAD_ROWS).itertuples(index=False, name=None)]
    extra = extra_rows(names, head, wanted)
    labels = question_texts(head[:extra], len(names))
    frame, rows = frame.iloc[extra:], rows[extra:]
    columns = [
        replace(_column(names[position], frame.iloc[:, position], rows), label=labels[position])
        for position in columns_to_read(names, labels, wanted)
    ]
    if frame.index.dtype.kind == "O" and frame.index.nlevels == 1:
        # frame.loc["Total"] = frame.sum() says in the index what the row is.
        columns.insert(0, _column("", frame.index.to_series(), rows))
    remarks = [f"In {NAME}, the first row was read as question text."] if any(labels) else []
    return RawTable(file=NAME, names=names, labels=labels, columns=columns, rows=rows, remarks=remarks)


def column_name(label: Any) -> str:
    """The levels of a pivoted frame's columns are joined, as in pain_T1."""
    parts = label if isinstance(label, tuple) else (label,)
    return "_".join(filter(None, (cell_text(_cell(part)) for part in parts)))


def _column(name: str, series: "pd.Series[Any]", rows: Any) -> RawColumn:
    try:
        index, distinct = series.array.factorize(use_na_sentinel=False)
    except TypeError:  # A cell holds a list or the like.
        index, distinct = series.astype(str).array.factorize(use_na_sentinel=False)
    values = distinct.to_numpy().tolist() if series.dtype in (np.float64, np.int64) else distinct
    cells, positions = factorize(list(map(_cell, values)))
    dtype = series.dtype if isinstance(series.dtype, pd.CategoricalDtype) else pd.CategoricalDtype([])
    return RawColumn(
        file=NAME,
        name=name,
        cells=cells,
        index=compact(positions[index]),
        rows=rows,
        categories=tuple(cell_text(_cell(category)) for category in dtype.categories),
        ordered=bool(dtype.ordered),
    )


def _cell(value: Any) -> Cell:
    if type(value) in (float, int, str):  # Measurements and ids have as many values as rows.
        return as_cell(value) if value == value else ""
    if pd.isna(value) is True or pd.isna(value) is np.True_:
        return ""
    # Single precision stores 3.14 as 3.140000104904175.
    value = float(str(value)) if isinstance(value, np.float32) else value
    return as_cell(value.item() if isinstance(value, np.generic) else value)
