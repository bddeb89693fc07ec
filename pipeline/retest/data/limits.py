"""Sizes past which data is refused. Each is far above a million people × 200 columns."""

import math

from retest.errors import RefusalError

MAX_FILE_BYTES = 4 * 2**30
MAX_UNPACKED_BYTES = 16 * 2**30
MAX_COLUMNS = 100_000
MAX_CELLS = 500_000_000
# Past the second number of cells, an array may have only so many for each row of a long file.
MAX_CELLS_A_ROW, ANY_SHAPE_CELLS = 10_000, 20_000_000
MAX_CATEGORIES = 1_000
# A measure's square tables, one for each item and pair of occasions.
MAX_TABLES, MAX_TABLE_CELLS = 500_000, 50_000_000
MAX_GROUPS = 100_000
MAX_ITEMS = 20_000
MAX_PEOPLE = 1_000_000_000
# Squares and their products stay finite below this.
MAX_MAGNITUDE = 1e50


def refuse_too_wide(file: str, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise RefusalError(
            f"{file} has {columns:,} columns, past the limit of {MAX_COLUMNS:,}. "
            "Export only the columns that the study uses."
        )


def refuse_many_cells(subject: str, sizes: dict[str, int], remedy: str) -> None:
    """`sizes` are the lengths of an array, by what they count."""
    if math.prod(sizes.values()) > MAX_CELLS:
        raise RefusalError(
            f"{subject} has {shape_text(sizes)}, past the limit of {MAX_CELLS:,} cells. {remedy}"
        )


def shape_text(sizes: dict[str, int]) -> str:
    return " × ".join(f"{size:,} {unit}" for unit, size in sizes.items())
