"""What survey platforms export as if it were an answer: previews in Qualtrics, unopened forms in REDCap."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from retest.data.cells import cell_key, column_key
from retest.data.raw import Mask, RawColumn, RawTable, Wanted, any_filled
from retest.errors import Problem, RefusalError
from retest.results.formatting import counted, listing
from retest.results.report import Concern, Note

PREVIEWS = "a preview, test or spam in Qualtrics"
UNOPENED = "tick boxes of a REDCap form that was never opened"

_QUALTRICS_ONLY = {"responsetype", "distributionchannel", "recordeddate", "responseset"}
_QUALTRICS_TOO = {"responseid", "ipaddress", "startdate", "finished", "progress"}
_FLAGS = {"status", "responsetype", "distributionchannel"}
_PREVIEW_WORDS = {"survey preview", "survey test", "offline survey preview", "survey preview spam"}
# The code of a status adds up 1 for a preview, 2 for a test, 4 if imported, 8 for spam and 16 if offline.
_PREVIEW_CODES = {"1", "2", "8", "9", "12", "17", "spam", "imported spam", "preview", "test"}

_BOX = re.compile(r"___|\(choice=")
_FORM_END = re.compile(r"._complete(?![a-z])|^complete\?")
_NO_FIELD = re.compile(
    r"redcap_.*|.*timestamp|event name|repeat instrument|repeat instance|data access group|survey identifier"
)
_UNTOUCHED = {"", "0", "unchecked", "incomplete", "na"}


def columns_to_read(names: Sequence[str], labels: Sequence[str], wanted: Wanted | None) -> list[int]:
    """The positions of the wanted columns, and of those that tell whether a row is a person's answers."""
    named = [position for position, name in enumerate(names) if name]
    if wanted is None:
        return named
    used = {position for position in named if names[position] in wanted}
    flags = (p for p in named if _FLAGS & {_squeezed(names[p]), _squeezed(labels[p])})
    forms = (form for form in _forms(names) if any(p in used and _BOX.search(names[p]) for p in form))
    # The first column is where a row of totals says what it is.
    return sorted({*named[:1], *used, *flags, *(p for form in forms for p in form if names[p])})


def without_previews(table: RawTable, stated: set[str], *, is_draft: bool) -> RawTable:
    """`stated` are the columns under `where`, by which the study says itself which rows count."""
    fields = set(map(_squeezed, [*table.names, *table.labels]))
    is_qualtrics = bool(fields & _QUALTRICS_ONLY) or len(fields & _QUALTRICS_TOO) > 2
    flags = [c for c in table.columns if _FLAGS & {_squeezed(c.name), _squeezed(c.label)}]
    if not flags or any(column_key(column.name) in stated for column in flags):
        return table
    previews = np.zeros(len(table.rows), bool)
    for column in flags:
        is_marked = is_qualtrics or "ip address" in _meanings(column)
        previews |= _holding(column, _PREVIEW_WORDS | _PREVIEW_CODES if is_marked else _PREVIEW_WORDS)
    if previews.all():
        if is_draft:
            return table  # A study is often drafted from test responses, before there are real ones.
        example = f"{{{flags[0].name}: [{cell_key(flags[0].cells[0])}]}}"
        text = (
            f"Qualtrics marks every row of {table.file} as a preview, a test or spam. Export the real "
            f"responses, or keep these with 'where: {example}'."
        )
        raise RefusalError(Problem(text, ("data",)))
    return table.without(previews, PREVIEWS)


def without_unopened_forms(table: RawTable, stated: set[str], keys: set[str]) -> RawTable:
    """REDCap writes 0 for each tick box of a form that nobody saw. `keys` tell the person or the occasion."""
    columns, notes = list(table.columns), list(table.doubts)
    emptied = np.zeros(len(table.rows), bool)
    for *fields, end in _forms([column.name for column in columns]):
        fields = [p for p in fields if p and column_key(columns[p].name) not in keys]
        boxes = [p for p in fields if _BOX.search(columns[p].name)]
        if not boxes or column_key(columns[end].name) in stated:
            continue
        untouched = np.logical_and.reduce([_holding(columns[p], _UNTOUCHED) for p in (*boxes, end)])
        untouched &= any_filled([columns[p] for p in boxes])
        answered = {p: ~_holding(columns[p], {"", "na"}) for p in fields if p not in boxes}
        unopened = untouched & ~np.logical_or.reduce(list(answered.values()), initial=False)
        reached = np.logical_or.reduce([rows for p, rows in answered.items() if p > boxes[0]], initial=False)
        if unsure := int((untouched & ~unopened & ~reached).sum()):
            text = (
                f"In {counted(unsure, 'row')} of {table.file}, a form was left incomplete with nothing "
                f"ticked in {listing([columns[p].name for p in boxes], 3)}. These count as no. To keep "
                f"finished forms only, add 'where: {{{columns[end].name}: [2]}}' under 'data'."
            )
            notes.append(Note("doubt", text, Concern.MISLEADING))
        for position in boxes:
            columns[position] = columns[position].emptied(unopened)
        emptied |= unopened
    set_aside = {**table.set_aside, UNOPENED: int(emptied.sum())} if emptied.any() else table.set_aside
    return replace(table, columns=columns, set_aside=set_aside, doubts=notes)


def _forms(names: Sequence[str]) -> Iterator[list[int]]:
    """The positions of each form's fields. The last says whether the form is complete."""
    form = []
    for position, name in enumerate(map(str.casefold, names)):
        if not _NO_FIELD.fullmatch(name):
            form.append(position)
        if form and _FORM_END.search(name):
            yield form
            form = []


def _squeezed(name: str) -> str:
    return name.casefold().replace(" ", "").replace("_", "")


def _meanings(column: RawColumn) -> list[str]:
    return [cell_key(column.value_labels.get(key, key)) for key in map(cell_key, column.cells)]


def _holding(column: RawColumn, keys: set[str]) -> Mask:
    """The rows whose code, or its label, is one of these."""
    pairs = zip(map(cell_key, column.cells), _meanings(column), strict=True)
    return np.array([not keys.isdisjoint(pair) for pair in pairs], bool)[column.index]
