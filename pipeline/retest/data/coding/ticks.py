"""Cells that list several ticked options."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from retest.data.account import Account, refuse_any
from retest.data.cells import Cell, cell_key, cell_text, natural_order
from retest.data.coding.scale import Question, Scale, position_lookup
from retest.data.limits import MAX_CATEGORIES
from retest.data.numbers import likely_missing_codes, plain_number
from retest.data.panel import MISSING
from retest.data.raw import RawColumn
from retest.errors import Problem, RefusalError

_TWO_TICKS = re.compile(r"(\d)([,.]) ?([1-9]|10)")
_HIGHEST_POINT = 10


def refuse_two_ticks(question: Question) -> None:
    """Among the points of a rating scale, 2,3 is no point between them."""
    is_ordinal = question.level == "ordinal"
    if not is_ordinal and question.decimal:
        return
    if any(len(column.cells) > 100 for column in question.columns):
        return
    numbers = {n for column in question.columns for n in column.readings[0].tolist() if not np.isnan(n)}
    texts = {cell_text(cell) for column in question.columns for cell in column.cells}
    found = filter(None, map(_TWO_TICKS.fullmatch, texts))
    # A spreadsheet with a decimal comma stores the ticks as the number 2.3.
    pairs = {m[0]: (int(m[1]), int(m[3])) for m in found if m[2] == "," or (is_ordinal and m[3] != "5")}
    numbers -= {*likely_missing_codes(np.array([*numbers])), *(float(f"{a}.{b}") for a, b in pairs.values())}
    if len(numbers) < 2 or any(number % 1 or number > _HIGHEST_POINT for number in numbers):
        return
    are_halves = len(pairs) > 1 and {second for _, second in pairs.values()} == {5}
    are_points = all(
        a != b and min(numbers) <= min(a, b) <= max(a, b) <= max(numbers) + 1 for a, b in pairs.values()
    )
    if are_halves or not (are_points or is_ordinal):
        return
    valid = {plain_number(value.replace(",", ".")) for value in question.valid}
    ticks = {text for text in pairs if plain_number(text.replace(",", ".")) not in valid}
    problems = [
        f"{column.cite(cells)} looks like two ticks on the scale of '{question.name}'. Correct the cell, or "
        "add it in quotes to 'missing'; if it is a number with decimals, to 'valid'."
        for column in question.columns
        if (cells := [position for position, cell in enumerate(column.cells) if cell_text(cell) in ticks])
    ]
    refuse_any(problems, question.name)


def split_ticks(
    question: Question, separator: str, listed: Sequence[str], account: Account
) -> tuple[list[str], list[list[RawColumn]]]:
    """The options, and for each a column of 0 and 1 in place of each of the question's columns."""
    # A listed option may hold the separator, as in 'Bus, tram or train'.
    whole = sorted((re.escape(cell_text(option)) for option in listed if separator in option), key=len)
    apart = re.escape(separator)
    pattern = re.compile(rf"\s*({'|'.join([*reversed(whole), '.*?'])})\s*(?:{apart}|$)", re.I | re.S)
    missing = {"", *map(cell_key, question.missing)}
    spellings: dict[str, set[str]] = {}
    ticked: list[list[set[str]]] = []
    for column in question.columns:
        _refuse_fractions(column, question.name)
        ticked.append([])
        for cell in column.cells:
            parts = {cell_key(part): cell_text(part) for part in pattern.findall(_text(cell))}
            ticked[-1].append(parts.keys() - missing)
            for key in ticked[-1][-1]:
                spellings.setdefault(key, set()).add(key if key.isdigit() else parts[key])
    options = list(listed) or sorted((min(texts) for texts in spellings.values()), key=natural_order)
    if not 0 < len(options) <= MAX_CATEGORIES:
        text = (
            f"the cells of '{question.name}' list {len(options):,} options. Check this, or list its 'items'."
        )
        raise RefusalError(Problem(text, (*question.key, "split")))
    keys = list(map(cell_key, options))
    pairs = list(zip(question.columns, ticked, strict=True))
    others = sum(int(np.array([len(own - set(keys)) for own in cells])[c.index].sum()) for c, cells in pairs)
    account.leave_out("ticked option that is not among the items", others, "answers", question.name)
    return options, [
        [
            replace(column, cells=[float(key in own) if own else "" for own in cells], value_labels={})
            for column, cells in pairs
        ]
        for key in keys
    ]


def ticks_scale(question: Question) -> Scale:
    """For the columns that `split_ticks` gave."""
    lookups = [
        position_lookup([MISSING if c == "" else int(c) for c in own.cells], 2) for own in question.columns
    ]
    return Scale(lookups, ("not ticked", "ticked"), ("0", "1"), (0.0, 1.0))


def _text(cell: Cell) -> str:
    return cell if isinstance(cell, str) else cell_text(cell)


def _refuse_fractions(column: RawColumn, name: str) -> None:
    if cells := [p for p, cell in enumerate(column.cells) if not isinstance(cell, str) and cell % 1]:
        raise RefusalError(
            f"{column.cite(cells)} is stored as one number, but '{name}' lists options: a spreadsheet has "
            "taken the list for decimals. Import the column as text."
        )
