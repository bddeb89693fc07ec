"""Cells matched to the categories that the study file declares."""

from collections.abc import Mapping, Sequence

import numpy as np

from retest.data.account import refuse_any
from retest.data.cells import IS_EVENT, Cell, cell_key, cell_text, folded, quoted
from retest.data.coding.labels import agreed_labels, distinct_names
from retest.data.coding.scale import Question, Scale, answer_keys, position_lookup, refuse_many_categories
from retest.data.numbers import plain_number
from retest.data.panel import MISSING
from retest.data.raw import RawColumn, factorize
from retest.errors import Problem, RefusalError, near_name
from retest.results.formatting import listing


def declared_scale(question: Question) -> Scale:
    declared = question.categories
    # Codes that are given one label are one category.
    joined, category_of = factorize([cell_text(label) or (code,) for code, label in declared.items()])
    _check_number(question, len(joined))
    matcher = _Matcher(declared)
    # A column without labels borrows those of the others, as long as they agree.
    borrowed = agreed_labels(question.columns)
    problems, lookups = [], []
    for column in question.columns:
        labels = column.value_labels or borrowed
        problems += matcher.contradictions(column, question.name)
        by_label = not matcher.has_codes(labels)
        positions = [
            matcher.position(cell, key, labels.get(key), by_label=by_label) if key else MISSING
            for cell, key in zip(column.cells, answer_keys(column, question.level), strict=True)
        ]
        if strays := [i for i, position in enumerate(positions) if position is None]:
            problems.append(_stray(question, column, strays, declared))
        else:
            lookups.append(
                position_lookup([*category_of.tolist(), MISSING], len(joined))[
                    [p for p in positions if p is not None]
                ]
            )
    refuse_any(problems, question.name)
    firsts = [list(declared)[position] for position in np.unique(category_of, return_index=True)[1]]
    names = [cell_text(declared[code] or borrowed.get(cell_key(code), code)) for code in firsts]
    codes = tuple(map(cell_text, firsts))
    return Scale(lookups, distinct_names(names, codes), codes, _scores(codes))


class _Matcher:
    def __init__(self, declared: Mapping[str, str]) -> None:
        self._labels = {cell_key(label): p for p, label in enumerate(declared.values()) if label}
        # As typed first, so that 010 and 10 can be two categories.
        self._typed = {folded(code): position for position, code in enumerate(declared)}
        numbers = ((plain_number(code), position) for position, code in enumerate(declared))
        self._codes = {cell_key(number): position for number, position in numbers if not np.isnan(number)}
        self._codes |= {cell_key(code): position for position, code in enumerate(declared)}
        # Categories that differ only in letter case are matched only as they are spelt.
        spelt = {cell_text(text): p for p, pair in enumerate(declared.items()) for text in pair if text}
        meanings: dict[str, set[str]] = {}
        for code, label in declared.items():
            for text in filter(None, (code, label)):
                meanings.setdefault(folded(text), set()).add(label or code)
        self._cased = {
            key: own
            for key, names in meanings.items()
            if len(names) > 1 and len(own := {t: p for t, p in spelt.items() if folded(t) == key}) > 1
        }
        self._declared = list(declared.values())
        self._events = _event_positions(declared)

    def has_codes(self, labels: Mapping[str, str]) -> bool:
        return labels.keys() <= self._codes.keys()

    def position(self, cell: Cell, key: str, label: str | None, *, by_label: bool) -> int | None:
        for text in (cell, label or ""):
            if spellings := self._cased.get(folded(text)):
                return spellings.get(cell_text(text))
        own = [self._typed.get(folded(cell)), self._codes.get(key), self._labels.get(key)]
        labelled = [names.get(cell_key(label or "")) for names in (self._labels, self._codes)]
        found = [*labelled, *own] if by_label else [*own, *labelled]
        # No and yes, FALSE and TRUE, 0 and 1 say the same, unless the file gives the code another meaning.
        found.append(self._events.get(cell_key(label or key)))
        return next((position for position in found if position is not None), None)

    def contradictions(self, column: RawColumn, name: str) -> list[str]:
        return [
            f"{column.file}, column '{column.name}': the file labels code {key} as {quoted(label)}, but "
            f"the 'categories' of '{name}' give that label to another code. Correct them, or list the "
            "labels alone."
            for key, label in column.value_labels.items()
            if key in self._codes
            and cell_key(label) in self._labels
            and cell_key(self._declared[self._codes[key]]) != cell_key(label)
        ][:1]


def _event_positions(declared: Mapping[str, str]) -> dict[str, int]:
    """Where the words for no and yes belong, if the categories are such a pair and their codes agree."""
    events = [IS_EVENT.get(cell_key(code)) for code in declared]
    labelled = [
        IS_EVENT.get(cell_key(label), event) for label, event in zip(declared.values(), events, strict=True)
    ]
    if events != labelled or set(events) != {False, True} or len(events) != 2:
        return {}
    # Bare numbers are left out: under [yes, no], a 1 could as well be the first category.
    return {word: events.index(event) for word, event in IS_EVENT.items() if not word.isdigit() or events[1]}


def _check_number(question: Question, number: int) -> None:
    refuse_many_categories(question, number)
    if question.level == "binary" and number != 2:
        text = f"a binary scale has two categories, not {number}. Correct them, or change 'level'."
        raise RefusalError(Problem(text, (*question.key, "categories")))


def _stray(question: Question, column: RawColumn, strays: Sequence[int], declared: Mapping[str, str]) -> str:
    names = [name for pair in declared.items() for name in pair if name]
    value = cell_text(column.cells[column.index[np.isin(column.index, strays).argmax()]])
    hint = near_name(value, names) if np.isnan(plain_number(value)) else ""
    if question.key == ("data",):
        scale, remedy = "occasions", "add it to 'occasions'"
    else:
        scale, remedy = (
            f"categories of '{question.name}'",
            "add it to 'categories', or to 'missing' if it is no answer",
        )
    return (
        f"{column.cite(strays)} is not one of the {scale} ({listing(list(declared), 12)}).{hint} "
        f"Correct the cell, or {remedy}."
    )


def _scores(codes: Sequence[str]) -> tuple[float, ...]:
    """The positions, counted from the first code if the codes run in steps of one, and otherwise from 1."""
    numbers = np.array([plain_number(code) for code in codes])
    steps = np.arange(len(codes))
    return tuple((numbers if (numbers == numbers[0] + steps).all() else steps + 1.0).tolist())
