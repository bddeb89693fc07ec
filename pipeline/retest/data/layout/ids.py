"""Who each row is about."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from retest.data.account import Account
from retest.data.cells import BLANKS, FORMULA_ERRORS, MARKERS, Cell, cell_key, plain_text, quoted
from retest.data.layout.columns import find_column
from retest.data.raw import Index, RawColumn, RawTable, compact, factorize, numbering
from retest.errors import Problem, RefusalError
from retest.results.formatting import count, listing
from retest.results.words import words

_ZERO_DECIMALS = re.compile(r"(-?(?:0|[1-9][0-9]*))[.,]00?")
_SCIENTIFIC = re.compile(r"[0-9](?:[.,][0-9]+)?[eE]\+[0-9]+")
_NO_ID = BLANKS | FORMULA_ERRORS
# A spreadsheet keeps 15 digits of a number.
_FIRST_INEXACT = 1e15


def id_text(cell: Cell) -> str:
    """7 and 7.0 are one id; 007 is another, and so is a7 beside A7. A blank gives ""."""
    if isinstance(cell, str) and cell.isascii() and cell.isalnum() and cell.lower() != "nan":
        return cell
    text = plain_text(cell)
    if text.casefold() in _NO_ID:
        return ""
    return whole[1] if (whole := _ZERO_DECIMALS.fullmatch(text)) else text


def _id_texts(columns: Sequence[RawColumn]) -> list[list[str]]:
    """NA and the like are no id, or they would join strangers. Beside other initials, NA is initials too."""
    texts = [list(map(id_text, column.cells)) for column in columns]
    short = {text for each in texts for text in each if len(text) <= 4 and not text.isdigit()}
    markers = {text for text in short if cell_key(text) in MARKERS}
    if any(len(text) == 2 and text.isalpha() for text in short - markers):
        markers = {text for text in markers if text.lower() != "na"}
    return [["" if text in markers else text for text in each] for each in texts] if markers else texts


def id_column(table: RawTable, names: Sequence[str], key: str = "id") -> RawColumn:
    """The id as one column, however many make it up. It is blank where any part is."""
    parts = [find_column(table, name, ("data", key)) for name in names]
    if len(parts) == 1:
        return parts[0]
    for part in parts:
        refuse_rounded_ids(part)
    # A separator inside a part is doubled, so that a/b and c stay apart from a and b/c.
    texts = [
        np.array([text.replace("/", "//") for text in _id_texts([part])[0]], object)[part.index]
        for part in parts
    ]
    cells, index = factorize([" / ".join(own) if all(own) else "" for own in zip(*texts, strict=True)])
    name = " / ".join(part.name for part in parts)
    return replace(parts[0], name=name, cells=cells, index=compact(index), value_labels={})


def number_people(columns: Sequence[RawColumn]) -> tuple[list[str], list[Index]]:
    """The ids in order of appearance, and for each column the person in each row: -1 if it has no id."""
    texts = _id_texts(columns)
    if len(columns) == 1 and texts[0] == columns[0].cells and "" not in texts[0]:
        return texts[0], [columns[0].index.astype(np.intp)]
    people = numbering()
    people[""] = -1
    lookups = [np.fromiter(map(people.__getitem__, each), np.intp) for each in texts]
    return list(people)[1:], [lookup[column.index] for lookup, column in zip(lookups, columns, strict=True)]


def refuse_rounded_ids(column: RawColumn) -> None:
    """Ids that have lost their last digits would join the rows of different people."""
    rounded = [
        position
        for position, cell in enumerate(column.cells)
        if (_SCIENTIFIC.fullmatch(cell) if isinstance(cell, str) else abs(cell) >= _FIRST_INEXACT)
    ]
    if rounded:
        raise RefusalError(
            f"{column.cite(rounded)} is too long to be stored as a number, and may have lost its last "
            "digits. Export the ids as text."
        )


def count_unmatched(
    occasions: Sequence[str],
    columns: Sequence[RawColumn],
    ids: Sequence[str],
    people: Sequence[Index],
    account: Account,
) -> None:
    """Counts the people who are in only one of the files, which have these occasions and id columns."""
    present = np.zeros((len(occasions), len(ids)), bool)
    for here, person in zip(present, people, strict=True):
        here[person[person >= 0]] = True
    alone = present.sum(axis=0) == 1
    if alone.all():
        examples = listing([f"{column.file} starts with {quoted(column.cells[0])}" for column in columns])
        text = f"no id is in more than one file: {examples}. Write a person's id the same way in every file."
        raise RefusalError(Problem(text, ("data", "id")))
    for occasion, here in zip(occasions, present, strict=True):
        account.leave_out(f"id in the {occasion} file only", int((here & alone).sum()), "people")
    loosely = Counter(cell_key(ids[person]) for person in np.flatnonzero(alone).tolist())
    if alike := sum(times for times in loosely.values() if times > 1):
        account.doubt(
            f"Of the ids in one file only, {count(alike)} differ from another only in letter case or leading "
            f"zeros. They were kept as different {words().people}."
        )
