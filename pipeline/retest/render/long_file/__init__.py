"""The long table as a file for SPSS, Excel or any program that reads CSV."""

from pathlib import Path

from retest.data.long_table import LongTable
from retest.errors import RefusalError
from retest.render.long_file.sheets import write_csv, write_xlsx
from retest.render.long_file.spss import write_sav
from retest.render.saving import written_whole
from retest.results.formatting import counted, listing

MOST_ROWS = {".csv": 2_000_000_000, ".xlsx": 2**20 - 1, ".sav": 100_000_000}


def check_format(path: Path) -> None:
    if path.suffix.lower() not in MOST_ROWS:
        raise RefusalError(f"{path.name} must end in {listing(list(MOST_ROWS), conjunction='or')}.")


def write_long_file(table: LongTable, path: Path) -> None:
    """The file reaches its place whole or not at all."""
    suffix = path.suffix.lower()
    if table.rows > MOST_ROWS[suffix]:
        roomier = [other for other, most in MOST_ROWS.items() if table.rows <= most]
        raise RefusalError(
            f"The long table has {counted(table.rows, 'row')}, past the limit of {MOST_ROWS[suffix]:,} "
            f"for {suffix}. "
            + (
                f"Write it as {listing(roomier, conjunction='or')}."
                if roomier
                else "Use fewer people or items."
            )
        )
    write = {".csv": write_csv, ".xlsx": write_xlsx, ".sav": write_sav}[suffix]
    with written_whole(path) as draft:
        write(table, draft)
