"""Cells as quantities."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from retest.data.account import Account, refuse_any
from retest.data.cells import cell_key, cell_text
from retest.data.coding.doubts import odd_codes, remark_on_odd_codes
from retest.data.coding.durations import in_minutes
from retest.data.coding.labels import agreed_labels
from retest.data.coding.scale import Question, Scale
from retest.data.limits import MAX_MAGNITUDE
from retest.data.numbers import TWO_READINGS, is_number, plain_number

_NINES = re.compile(r"-?9{2,}[78]?")


def continuous_scale(question: Question, account: Account) -> Scale:
    question = in_minutes(question, account)
    by_label = {
        cell_key(label): plain_number(code) for code, label in agreed_labels(question.columns).items()
    }
    remedy = "Correct the cell, or add the value to 'missing' if it is no answer."
    problems, lookups = [], []
    for column in question.columns:
        numbers, ambiguous = column.readings
        numbers = numbers.copy()
        words = [p for p in np.flatnonzero(np.isnan(numbers)).tolist() if column.cells[p] != ""]
        numbers[words] = [by_label.get(cell_key(column.cells[position]), np.nan) for position in words]
        words = [position for position in words if np.isnan(numbers[position])]
        faults = {
            f"is no number with a decimal {column.decimal}, which the study's numbers have. {remedy}": [
                p for p in words if is_number(column.cells[p])
            ],
            f"is not a number, and '{question.name}' is continuous. {remedy}": [
                p for p in words if not is_number(column.cells[p])
            ],
            f"is past the limit of {MAX_MAGNITUDE:g} for a number. {remedy}": np.flatnonzero(
                abs(numbers) > MAX_MAGNITUDE
            ).tolist(),
            TWO_READINGS: np.flatnonzero(ambiguous).tolist(),
        }
        problems += [f"{column.cite(cells)} {fault}" for fault, cells in faults.items() if cells]
        lookups.append(numbers)
    refuse_any(problems, question.name)
    odd = odd_codes(question, np.concatenate(lookups))
    _refuse_nines(question, lookups, odd)
    remark_on_odd_codes(question, odd, account)
    return Scale(lookups)


def _refuse_nines(question: Question, lookups: Sequence[NDArray[np.float64]], odd: Sequence[float]) -> None:
    """One 999 among hours or ages would decide a mean, an ICC or a slope."""
    nines = [code for code in odd if _NINES.fullmatch(cell_text(code))]
    problems = [
        f"{column.cite(cells)} lies far from the other values of '{question.name}' and looks like a missing "
        "code. Add it to 'missing', or to 'valid' if it is a real answer."
        for column, numbers in zip(question.columns, lookups, strict=True)
        if (cells := np.flatnonzero(np.isin(numbers, nines)).tolist())
    ]
    refuse_any(problems, question.name)
