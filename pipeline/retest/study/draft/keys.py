"""The fewest columns that tell the rows apart, and what each of them stands for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import prod

import numpy as np

from retest.data.cells import cell_text, is_blank
from retest.data.raw import Index, RawColumn
from retest.study.draft import names
from retest.study.draft.evidence import MOST_ROWS, correlation, level_means
from retest.study.draft.occasions import tells_occasion

_MOST_OCCASIONS = 60
# A smaller share of repeated rows is a fault in the data, which reading it will name.
BY_DESIGN = 0.2


@dataclass(frozen=True)
class Key:
    """`facets` go by their key under `data`. `left` is the share of rows that still repeat another."""

    ids: Sequence[RawColumn]
    facets: Mapping[str, RawColumn]
    left: float = 0


def find_key(ids: Sequence[RawColumn], stated: Mapping[str, RawColumn], columns: Sequence[RawColumn]) -> Key:
    """Adds to these ids and facets what is needed among the `columns`."""
    given = len(key := [*ids, *stated.values()])
    rest = [column for column in columns if column not in key]
    while len(key) < given + 4 and (best := _best_divider(key, rest)):
        key.append(rest.pop(rest.index(best)))
    left, ids, facets = repeated_share(key), list(ids), dict(stated)
    for column in sorted(key[given:], key=lambda column: not named_role(column)):
        others, named = [each for each in key if each is not column], named_role(column)
        filled = fill(others, [column])
        is_stray = left > BY_DESIGN or ("occasion" in facets and filled < 0.6)
        if repeated_share(others) == left:
            key.remove(column)
        # The same number in another study is another subject, whose answers are nothing alike.
        elif not named and (is_stray or not are_alike(others, column, rest, 0.1)):
            ids.insert(0, column)
        elif named in ("rater", "item") and named not in facets:
            facets[named] = column
        elif "occasion" not in facets and len(column.cells) <= _MOST_OCCASIONS and (named or filled > 0.4):
            facets["occasion"] = column
        elif filled > 0.4:
            facets.setdefault("item", column)
    return Key(ids, facets, repeated_share([*ids, *facets.values()]))


def named_role(column: RawColumn) -> str | None:
    """What the column's name, or else its values, suggest."""
    values = column.value_labels.values() or (cell_text(cell) for cell in column.cells if not is_blank(cell))
    are_times = 1 < len(column.cells) <= _MOST_OCCASIONS and all(map(tells_occasion, values))
    return names.role(column.name) or ("occasion" if are_times else None)


def are_alike(key: Sequence[RawColumn], across: RawColumn, answers: Sequence[RawColumn], bar: float) -> bool:
    """Whether rows with one `key` correlate in most answers, apart from what `across` explains."""
    rows, group = _shared_rows(key)
    is_pair = np.diff(group) == 0
    found: list[float] = []
    for column in answers:
        ranks = column.readings[0].argsort().argsort()[column.index[rows]].astype(float)
        ranks -= level_means(ranks, across.index[rows])
        found += filter(None, [correlation(ranks[:-1][is_pair], ranks[1:][is_pair])])
    return bool(found and np.median(found) > max(bar, 2 / np.sqrt(is_pair.sum())))


def repeated_share(columns: Sequence[RawColumn]) -> float:
    return 1 - int(_groups(columns).max() + 1) / len(columns[0].index)


def fill(key: Sequence[RawColumn], facets: Sequence[RawColumn]) -> float:
    """The share of all combinations that have a row."""
    return len(key[0].index) / int(_groups(key).max() + 1) / prod(len(column.cells) for column in facets)


def _best_divider(key: Sequence[RawColumn], columns: Sequence[RawColumn]) -> RawColumn | None:
    """A subject's rows differ in their visit more often than by chance, and in a score less often."""
    rows, group = _shared_rows(key)
    scores, share = {}, _equal_pairs(group) / max(len(rows) * (len(rows) - 1) / 2, 1)
    for column in columns if len(rows) else ():
        expected = share * _equal_pairs(column.index[rows])
        observed = _equal_pairs(group * len(column.cells) + column.index[rows])
        # In standard errors. Less is asked of a column that tells all rows apart, or has a telling name.
        is_named = observed <= expected - np.sqrt(expected) * bool(observed) and bool(named_role(column))
        scores[column] = (
            (expected - observed) / np.sqrt(max(expected, 1)) + 0.6 * (not observed) + 2 * is_named
        )
    return max((column for column in scores if scores[column] > 2.5), key=scores.__getitem__, default=None)


def _groups(columns: Sequence[RawColumn]) -> Index:
    """Numbers the combinations of all rows. A row whose first cell is empty stands alone."""
    first, rows = columns[0], len(columns[0].index)
    is_empty = first.index == (first.cells.index("") if "" in first.cells else len(first.cells))
    group: Index = is_empty.cumsum() * is_empty
    for column in columns:
        group = group * len(column.cells) + column.index
        is_dense = group.max() < 8 * rows
        group = (np.bincount(group) > 0).cumsum()[group] - 1 if is_dense else np.unique_inverse(group)[1]
    return group


def _shared_rows(key: Sequence[RawColumn]) -> tuple[Index, Index]:
    """The rows of some of the groups that have several, and their groups in ascending order."""
    sizes = np.bincount(group := _groups(key))
    shared = np.flatnonzero(sizes > 1)
    rows = np.flatnonzero(np.isin(group, shared[:: sizes[shared].sum() // MOST_ROWS + 1]))[: 4 * MOST_ROWS]
    return rows[np.argsort(group[rows], kind="stable")], np.sort(group[rows])


def _equal_pairs(values: Index) -> int:
    return int((times := np.unique_counts(values).counts) @ (times - 1)) // 2
