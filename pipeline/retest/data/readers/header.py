"""Where the column names stand among the first rows of a sheet or a text file."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

from retest.data.cells import Cell, cell_key, cell_text, folded, is_non_answer, means_no_answer
from retest.data.numbers import is_number
from retest.data.raw import Wanted
from retest.errors import Problem, RefusalError

Row = Sequence[Cell]

HEAD_ROWS = 50

_QUALTRICS_FIELDS = {"startdate", "responseid", "recordeddate"}
_CODE = re.compile(r"\S*\d\S*")
# What SurveyMonkey writes under a question that has no parts.
_SURVEYMONKEY_FILLERS = {"Response", "Open-Ended Response"}


@dataclass(frozen=True)
class Header:
    """`rows` are the names and any rows of question text under them. `start` counts the rows above."""

    start: int
    rows: Sequence[Row]
    names: Sequence[str]
    labels: Sequence[str]

    @property
    def named(self) -> list[int]:
        return [position for position, name in enumerate(self.names) if name]

    @property
    def end(self) -> int:
        return self.start + len(self.rows)


def head_rows(wanted: Wanted | None) -> int:
    """How many rows `find_header` needs."""
    return HEAD_ROWS + max(wanted.data.header or [0] if wanted else [0])


def column_letters(position: int) -> str:
    """A for 0, and AA for 26."""
    return (column_letters(position // 26 - 1) if position >= 26 else "") + chr(65 + position % 26)


def find_header(file: str, head: Sequence[Row], wanted: Wanted | None) -> Header | None:
    """The header among the first rows; None if they are all empty."""
    spelt = {cell: cell_text(cell) for cell in set().union(*head)}
    texts = [list(map(spelt.__getitem__, row)) for row in head]
    if not any(map(any, texts)):
        return None
    stated = wanted.data.header if wanted else None
    if stated == []:
        width = max(len(row) for row, own in zip(head, texts, strict=True) if any(own))
        return Header(0, [], list(map(column_letters, range(width))), [""] * width)
    if stated and (stated[-1] > len(texts) or not any(texts[stated[0] - 1])):
        text = f"{file} has no column names in row {stated[0]}. Count its rows as a spreadsheet does."
        raise RefusalError(Problem(text, ("data", "header")))
    if stated:
        start = stated[0] - 1
        names = _told_apart(texts[start - 1] if start else [], texts[start])
    else:
        start, names = _names(texts, wanted)
    below = head[start + 1 :]
    extra = len(stated) - 1 if stated and stated[1:] else extra_rows(names, below, wanted)
    labels = question_texts(below[:extra], len(names))
    return Header(start, head[start : start + 1 + extra], names, labels)


def _names(rows: Sequence[list[str]], wanted: Wanted | None) -> tuple[int, list[str]]:
    """The likeliest row and its names, unless another has more of the study's columns."""
    if len(rows) > 1 and _is_surveymonkey(rows[0], rows[1]):
        return 1, _joined(rows[0], ["" if part in _SURVEYMONKEY_FILLERS else part for part in rows[1]])
    names = [_told_apart(above, row) for above, row in zip([[], *rows], rows, strict=False)]
    start = _first_full_row(rows)
    if wanted is not None:
        found = [wanted.found_in(row) for row in names]
        start = start if found[start] == max(found) else found.index(max(found))
    return start, names[start]


def _first_full_row(rows: Sequence[list[str]]) -> int:
    """The first row that is about as full as any; but the next, if this one only names groups of columns."""
    widths = [sum(map(bool, row)) for row in rows]
    enough = min(0.7 * max(widths), max(max(widths) - 1, 2))
    first = next(position for position, width in enumerate(widths) if width >= enough)
    row, below, further = [*rows, [], []][first : first + 3]
    if not below or not all(below) or any(map(is_number, below)):
        return first
    repeats = 2 * len(set(row) - {""}) <= widths[first]
    has_gaps = widths[first] < len(below) and any(map(is_number, further))
    return first + (repeats or has_gaps)


def _is_surveymonkey(first: list[str], second: list[str]) -> bool:
    is_marked = "Collector ID" in first or not _SURVEYMONKEY_FILLERS.isdisjoint(second)
    return is_marked and len(first) == len(second) and not second[0] and not any(map(is_number, second[:9]))


def _told_apart(above: list[str], row: list[str]) -> list[str]:
    """Names that repeat under headings such as Time 1 and Time 2 take their heading, as do empty ones."""
    times = Counter(filter(None, row))
    if len(above) != len(row) or sum(map(bool, above)) < 2 or any(map(is_number, times)):
        return row
    names = [name if times[name] == 1 else both for name, both in zip(row, _joined(above, row), strict=True)]
    return names if len(set(names) - {""}) == sum(map(bool, names)) else row


def _joined(above: list[str], row: list[str]) -> list[str]:
    """A heading holds for the columns up to the next one, as in merged cells."""
    spans: Iterator[str] = accumulate(above, lambda last, heading: heading or last)
    return [
        f"{span} {name}".strip() if name else heading
        for heading, span, name in zip(above, spans, row, strict=True)
    ]


def question_texts(extra: Sequence[Row], width: int) -> list[str]:
    questions = map(cell_text, extra[0]) if extra and not _holds_import_ids(extra[0]) else ()
    return [*questions, *[""] * width][:width]


def extra_rows(names: Sequence[str], below: Sequence[Row], wanted: Wanted | None) -> int:
    """How many rows under the names hold question text, units or the import ids of Qualtrics."""
    for position, row in enumerate(below[:2]):
        if _holds_import_ids(row):
            return position + 1
    if not below or any(map(is_number, below[0])):
        return 0
    if any(folded(cell).replace(" ", "") in _QUALTRICS_FIELDS for cell in below[0]):
        return 1
    ids = set(map(folded, wanted.data.ids if wanted else ()))
    id_cells = [cell for name, cell in zip(names, below[0], strict=False) if folded(name) in ids] or below[0][
        :1
    ]
    has_id = any(_CODE.fullmatch(cell_text(cell)) for cell in id_cells) and folded(id_cells[0]) not in map(
        folded, names
    )
    return int(
        not has_id and _holds_questions(below[0], below[1:], wanted.answers if wanted else frozenset())
    )


def _holds_import_ids(row: Row) -> bool:
    return any(isinstance(cell, str) and cell.startswith("{") and "ImportId" in cell for cell in row)


def _holds_questions(row: Row, data: Sequence[Row], answers: frozenset[str]) -> bool:
    """Whether a row without numbers stands over columns of them, and has nothing that a person could say."""
    columns = [[other[position] for other in data if position < len(other)] for position in range(len(row))]
    filled = [(cell_text(cell), below) for cell, below in zip(row, columns, strict=True) if cell_text(cell)]
    words = [text for text, below in filled if _all_numbers(below)]
    if any(text in below for text, below in filled) or any(
        (is_non_answer(text) and text != "%") or means_no_answer(cell_key(text)) or cell_key(text) in answers
        for text in words
    ):
        return False
    # Units stand over numbers alone, and leave empty a first column that everyone has filled.
    if words and not row[0] and len(words) == len(filled) and all(r[0] != "" for r in data if r):
        return True
    return len(set(words)) >= 3 and not all(text.islower() and " " not in text for text in words)


def _all_numbers(cells: Row) -> bool:
    answers = [cell for cell in set(cells) if not means_no_answer(cell_key(cell))]
    return bool(answers) and all(map(is_number, answers))
