"""Durations and times of day, as minutes."""

import math
import re
from dataclasses import replace

from retest.data.account import Account
from retest.data.cells import Cell, quoted
from retest.data.coding.scale import Question
from retest.data.numbers import plain_number
from retest.errors import RefusalError

_CLOCK = re.compile(r"\s*(-?)(\d{1,9}):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?\s*")


def minutes(cell: Cell) -> float:
    """NaN if the cell is no time."""
    clock = _CLOCK.fullmatch(cell) if isinstance(cell, str) else None
    if not clock:
        return math.nan
    return (-1 if clock[1] else 1) * (60 * int(clock[2]) + int(clock[3]) + float(clock[4] or 0) / 60)


def in_minutes(question: Question, account: Account) -> Question:
    if not any(":" in cell for column in question.columns for cell in column.words()):
        return question
    read = [list(map(minutes, column.cells)) for column in question.columns]
    times = {
        str(cell): value
        for column, own in zip(question.columns, read, strict=True)
        for cell, value in zip(column.cells, own, strict=True)
        if not math.isnan(value)
    }
    if not times:
        return question
    for column in question.columns:
        if bare := [p for p, cell in enumerate(column.cells) if abs(plain_number(cell)) > 0]:
            raise RefusalError(
                f"{column.cite(bare)} is a bare number, but '{question.name}' also holds times such as "
                f"{quoted(next(iter(times)))}, so its unit is unknown. Write all as times or all as numbers, "
                "or add the value to 'missing'."
            )
    short = next((text for text in times if text.count(":") == 1), None)
    account.remarks.append(f"The times in {question.name} were read as minutes.")
    if short:
        account.doubt(
            f"In {question.name}, a time such as 1:30 was read as hours and minutes, which makes 90 minutes. "
            "If it means minutes and seconds, the results are in seconds."
        )
    hours = {value // 60 for value in times.values()}
    if min(hours) < 4 and 20 <= max(hours) < 24 and hours.isdisjoint(range(9, 17)):
        account.doubt(
            f"The times in {question.name} lie on both sides of midnight, so 23:59 and 0:01 count as a day "
            "apart. If they are times of day, write those after midnight as 24:01 and so on."
        )
    columns = [
        replace(
            column, cells=[cell if math.isnan(n) else n for cell, n in zip(column.cells, own, strict=True)]
        )
        for column, own in zip(question.columns, read, strict=True)
    ]
    return replace(question, columns=columns)
