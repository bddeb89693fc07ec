"""The ways in which the rows of one table can be read, as the keys of `data`."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from retest.data.cells import cell_key, is_blank
from retest.data.layout.axes import occasion_axis
from retest.data.layout.columns import REDCAP_INSTRUMENT, find_column
from retest.data.numbers import is_number
from retest.data.raw import RawColumn, RawTable
from retest.errors import RefusalError
from retest.results.formatting import listing
from retest.study.draft import names
from retest.study.draft.columns import named_once
from retest.study.draft.entries import Choices, Entry
from retest.study.draft.evidence import is_counter
from retest.study.draft.keys import BY_DESIGN, Key, are_alike, fill, find_key, named_role, repeated_share
from retest.study.draft.occasions import in_time_order

_MOST_TABLE_COLUMNS = 12
_MOST_IDS_TRIED = 6


def row_readings(table: RawTable, choices: Choices) -> Iterator[Entry | Choices]:
    """The likeliest first. One that has too little support comes as the choices that would state it."""
    stated = {role: find_column(table, name, ("data", role)) for role, name in choices.facets.items()}
    ids = [find_column(table, name, ("data", "id")) for name in choices.id]
    ids = ids or [column for column in id_columns(table) if column not in stated.values()][:1]
    every = [column for column in named_once(table) if len(column.cells) > 1 and not is_counter(column)]
    # In a very wide file, what places a row stands near either end or has a telling name.
    columns = [c for at, c in enumerate(every) if not 40 < at < len(every) - 10 or names.role(c.name)]
    may_be_table = not ids or (table.weight and len(every) <= _MOST_TABLE_COLUMNS)
    counted = _frequency_table(table) if may_be_table and not (choices.id or stated) else None
    if table.weight and not counted:
        guess = f"{table.weight} is a survey weight, since WEIGHT BY was on. If it counts rows, write count."
        weighted = Entry({"weight": table.weight}, {"weight": guess})
        for each in row_readings(replace(table, weight=None), choices):
            yield each | weighted if isinstance(each, Entry) else each
    # A column named weight may also be in kilograms.
    elif counted and (table.weight or not counted.values["count"].lower().startswith("w")):
        yield counted
    elif ids:
        yield from _with_id(table, ids, stated, columns, choices)
    else:
        _refuse_cross_table(table)
        key, is_named, is_supported = _unnamed_key(stated, columns)
        found = [_entry(key, choices) if is_supported else _choices(key, choices)] if key else []
        plain = [] if stated else [counted or Entry()]
        yield from [*found, *plain] if is_named else [*plain, *found]


def id_columns(table: RawTable) -> Iterator[RawColumn]:
    """The likeliest first. 'patient' may also be a yes or a no, and 'child' a height."""
    rows = len(table.rows)
    for pattern, fewest in zip(names.IDS, (1, max(3, min(10, rows / 10)), rows), strict=True):
        named = (column for column in named_once(table) if pattern.fullmatch(names.spaced(column.name)))
        filled = (column for column in named if len(column.cells) >= fewest and column.filled().any())
        yield from (c for c in filled if pattern is names.IDS[0] or not (c.readings[0] % 1 > 0).any())


def _with_id(
    table: RawTable,
    ids: list[RawColumn],
    stated: Mapping[str, RawColumn],
    columns: list[RawColumn],
    choices: Choices,
) -> Iterator[Entry | Choices]:
    share = repeated_share(ids)
    if not (share or choices.names) and not (filled := ids[0].filled()).all():
        rows = listing([str(row) for row in table.rows[~filled].tolist()])
        yield Entry(guesses={"path": f"Each row counts, even where {ids[0].name} is empty: row {rows}."})
    elif share and REDCAP_INSTRUMENT in table.by_key:  # Each instrument has rows of its own.
        visits = [{"occasion": column} for column in columns if named_role(column) == "occasion"]
        yield _entry(Key(ids, stated or next(iter(visits), {})), choices)
    else:
        key = find_key(ids, stated, columns)
        if 0 < share < 2 * BY_DESIGN and not stated:  # The further rows may be abandoned starts.
            yield _entry(Key(ids, {}), choices)
        yield _entry(key, choices)
        if len(key.ids) > len(ids) and not key.facets:
            yield _choices(Key(key.ids[1:], {"occasion": key.ids[0]}), choices)


def _unnamed_key(stated: Mapping[str, RawColumn], columns: list[RawColumn]) -> tuple[Key | None, bool, bool]:
    """The id that makes the fullest grid with others; whether names suggest it; and whether it holds."""
    ids = [c for c in columns if 4 < len(c.cells) < 0.8 * len(c.index) and c not in stated.values()]
    # Amounts have many values too, but unlike subjects not about as many rows of each.
    uneven = {c: np.bincount(c.index).max() * len(c.cells) / len(c.index) for c in ids if not named_role(c)}
    tried = sorted(uneven, key=lambda column: (uneven[column] > 2, -len(column.cells)))[:_MOST_IDS_TRIED]
    keys = [find_key([column], stated, columns) for column in tried]
    fills = {n: fill(k.ids, [*k.facets.values()]) for n, k in enumerate(keys) if k.facets and k.left < 0.01}
    if not fills:
        return next((key for key in keys if uneven[key.ids[-1]] == 1), None), False, False
    best = max(fills, key=lambda n: (len(keys[n].ids) == 1, round(fills[n], 1)))
    key, (across, *more) = keys[best], keys[best].facets.values()
    is_named = any(map(named_role, (across, *more)))
    answers = [column for column in columns if column not in (*key.ids, across, *more)]
    # A factorial experiment makes a grid too, of several factors, none of which is a subject.
    is_alike = (is_named or not more) and are_alike([*key.ids, *more], across, answers, 0.3)
    holds = is_alike or (is_named and fills[best] > 0.7)
    return key, is_named, bool(stated) or (holds and len(key.ids) == 1)


def _choices(key: Key, stated: Choices) -> Choices:
    facets = {role: column.name for role, column in key.facets.items()}
    return Choices(tuple(column.name for column in key.ids), pair=stated.pair, **facets)


def _entry(key: Key, stated: Choices) -> Entry:
    found = _choices(key, stated)
    ids, each = list(found.id), listing([f"{role} ({name})" for role, name in found.facets.items()])
    values: dict[str, object] = {"id": ids if len(ids) > 1 else ids[0], **found.facets}
    has = [f"a row for each {each}"] if each else []
    if is_unordered := key.left > BY_DESIGN and key.facets.keys() <= {"item"}:
        values["unordered"] = True
        has.append("rows that are repeats in no order")
    if found.rater and (unit := names.unit(ids[-1])):
        values["unit"] = unit
    guess = f"Each subject, told apart by {listing(ids)}, has {listing(has) or 'one row'}."
    is_guess = is_unordered or (len(found.names) > len(stated.names) and len(ids) + len(has) > 1)
    keys, occasion = Entry(values, {"id": guess} if is_guess else {}), key.facets.get("occasion")
    if occasion is None or all(is_number(cell) or is_blank(cell) for cell in occasion.cells):
        return keys
    order = in_time_order(occasion_axis(occasion, None).names)
    return keys | Entry({"occasions": order}, {"occasions": f"The order in time is {listing(order, 12)}."})


def _frequency_table(table: RawTable) -> Entry | None:
    """Each combination of a few categories stands once, beside a whole number. SPSS may declare which."""
    columns = named_once(table)
    is_small = 2 < len(columns) <= _MOST_TABLE_COLUMNS
    named = [column for column in columns if is_small and names.COUNT.fullmatch(names.spaced(column.name))]
    for count in [column for column in columns if column.name == table.weight] or named:
        others = [column for column in columns if column is not count and not is_counter(column)]
        few = [column for column in others if len(column.cells) < 0.75 * len(column.index)]
        # One bad count must not turn the rows of a table into subjects. Reading it will name the cell.
        are_whole = (count.readings[0] % 1 == 0).mean() > (0.99 if table.weight else 0.4)
        if few and are_whole and (table.weight or few == others) and not repeated_share(few):
            return Entry({"count": count.name}, {"count": f"Each row counts as often as {count.name} says."})
    return None


def _refuse_cross_table(table: RawTable) -> None:
    """A square of counts would pass for a few subjects. Its row labels may have no heading."""
    if not 1 < len(table.rows) <= _MOST_TABLE_COLUMNS:
        return
    first, *others = table.columns
    has_labels = [cell_key(column.name) for column in others] == list(map(cell_key, first.cells))
    is_numbered = len(table.names) == len(table.rows) and all(map(is_number, table.names))
    if has_labels or is_numbered:
        raise RefusalError(
            f"{table.file} looks like a cross table. Give each of its cells a row, in three columns named "
            "before, after and n, and draft it again."
        )
