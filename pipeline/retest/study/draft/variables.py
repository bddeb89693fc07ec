"""The columns that describe people. Their categories go into reports, so only well-known kinds are taken."""

from collections.abc import Container
from contextlib import suppress

from retest.data.account import Account
from retest.data.variables import build_variable
from retest.errors import RefusalError
from retest.study.draft import names
from retest.study.draft.columns import Column
from retest.study.draft.entries import Entry
from retest.study.draft.scales import missing_codes
from retest.study.draft.source import Source

_MOST_CATEGORIES = 12
_MOST_TABLE_COLUMNS = 5


def demographics(source: Source, asked: Container[str]) -> dict[str, Entry]:
    """Those that can be read. A small frequency table holds nothing but categories, so all of them count."""
    columns = {c.spaced: c for own in source.columns.values() for c in own if c.name not in asked}
    is_table, found = source.layout.weights is not None and len(columns) <= _MOST_TABLE_COLUMNS, {}
    for column in columns.values():
        is_known = column.is_demographic or names.DEMOGRAPHIC.fullmatch(names.spaced(column.label))
        if (is_known or is_table) and (level := _level(column, is_table)):
            entry = level | missing_codes(column.answers, [column.raw])
            with suppress(RefusalError):
                study = source.study_of(data=source.data.values, variables={column.name: entry.values})
                build_variable(column.name, study, None, source.layout, Account())
                found[column.name] = entry
    return found


def _level(column: Column, is_frequency_table: bool) -> Entry | None:
    answers = column.answers
    kinds = len(answers.values) + len(answers.words)
    is_ranked = bool(names.RANKED.search(column.spaced))
    if answers.are_quantities and is_ranked and not is_frequency_table:
        return Entry({"level": "continuous"})
    # Where few people share an answer, as with typed job titles, it could point to one of them.
    if kinds > min(_MOST_CATEGORIES, max(answers.given / 3, 2)) and not answers.are_labelled:
        return None
    level = "ordinal" if is_ranked and answers.are_numbers and kinds > 2 else "nominal"
    if answers.are_numbers and not answers.are_labelled and kinds > 2:
        return Entry({"level": level}, {"level": "The numbers are codes, not amounts."})
    return Entry({"level": level})
