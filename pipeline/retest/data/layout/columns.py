"""From the names and patterns of a study file to the columns of a table."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from retest.data.account import MOST_PROBLEMS_ALIKE, Account, refuse_any
from retest.data.cells import cell_key, column_key, natural_order
from retest.data.raw import RawColumn, RawTable, Wanted
from retest.data.spec import ITEM, MeasureSpec, PanelSpec, Replicates
from retest.errors import KeyPath, Problem, RefusalError, near_name
from retest.results.formatting import counted, listing

REDCAP_INSTRUMENT = "redcap_repeat_instrument"

Tables = Mapping[str | None, RawTable]


@dataclass(frozen=True)
class Slot:
    """The column of one item, rater and occasion. Each is None if the rows tell it, or there is only one."""

    item: str | None
    rater: str | None
    occasion: str | None
    table: RawTable
    column: RawColumn


@dataclass(frozen=True)
class _Place:
    """What the study file says of a measure's columns for one rater on one occasion."""

    rater: str | None
    occasion: str | None
    table: RawTable
    names: Sequence[str]
    key: KeyPath

    @property
    def pattern(self) -> str:
        return self.names[0] if ITEM in self.names[0] else ""


def wanted_columns(spec: PanelSpec, variables: Iterable[str]) -> Wanted:
    data = spec.data
    scales = [*spec.measures.values(), *spec.variables.values()]
    answers = [
        *data.missing,
        *(text for s in scales for text in (*s.missing, *s.declared(), *s.declared().values())),
    ]
    wanted = columns_of(
        spec.measures.values(), [*data.keys, *data.date_columns, *data.where, REDCAP_INSTRUMENT, *variables]
    )
    replicates = replicate_pattern(data.replicates) if data.replicates else None
    patterns = [*wanted.patterns, *filter(None, [replicates])]
    return replace(wanted, patterns=patterns, data=data, answers=frozenset(map(cell_key, answers)))


def columns_of(measures: Iterable[MeasureSpec], others: Iterable[str]) -> Wanted:
    names, patterns = list(others), []
    for measure in measures:
        for name in (name for entry in measure.entries().values() for name in entry):
            if ITEM not in name:
                names.append(name)
            elif measure.items:
                names += [name.replace(ITEM, item) for item in measure.items]
            else:
                patterns.append(_regex(name))
    return Wanted(frozenset(column_key(name) for name in names if name), patterns)


def replicate_pattern(replicates: Replicates) -> re.Pattern[str] | None:
    name, *others = replicates.columns or [""]
    return _regex(name.replace("{n}", ITEM)) if "{n}" in name and not others else None


def find_column(table: RawTable, name: str, key: KeyPath) -> RawColumn:
    if len(found := table.by_key.get(column_key(name), [])) != 1:
        raise RefusalError(_column_problem(table, name, key))
    return found[0]


def find_slots(name: str, spec: PanelSpec, tables: Tables, account: Account) -> list[Slot]:
    """The columns of a measure, occasion by occasion."""
    places = _places(name, spec.measures[name], tables)
    listed = None if spec.data.item or spec.measures[name].split else spec.measures[name].items
    items: Sequence[str | None] = list(listed) if listed else _items(name, places)
    slots, faults = [], []
    for place in places:
        for item, column in zip(items, _column_names(place, items), strict=True):
            if len(found := place.table.by_key.get(column_key(column), [])) == 1:
                slots.append(Slot(item, place.rater, place.occasion, place.table, found[0]))
            else:
                faults.append((place, column))
    if faults and not listed and _were_not_asked(faults, slots, len(places)):
        account.doubt(
            f"In {name}, an item counts as unanswered where it has no column: "
            f"{listing([column for _, column in faults])}. If it was asked, correct the column's name; "
            "to leave it out of scores too, list the others under 'items'."
        )
        faults = []
    problems = [_column_problem(at.table, column, at.key) for at, column in faults[:MOST_PROBLEMS_ALIKE]]
    refuse_any(problems or list(_used_twice(name, slots)), name, len(faults))
    return slots


def _were_not_asked(faults: Sequence[tuple[_Place, str]], slots: Sequence[Slot], occasions: int) -> bool:
    """Whether a pattern found the items, and most of them on every occasion."""
    times = Counter(slot.item for slot in slots)
    are_absent = all(at.pattern and column_key(column) not in at.table.by_key for at, column in faults)
    return are_absent and 2 * sum(each == occasions for each in times.values()) >= len(times)


def _places(name: str, measure: MeasureSpec, tables: Tables) -> list[_Place]:
    places = [
        _Place(rater, when, tables.get(when) or tables[None], names, ("measures", name, *key))
        for (rater, occasion), names in measure.entries().items()
        for key in [measure.key_of(rater, occasion)]
        for when in ([occasion] if occasion else tables)
    ]
    return places if None in tables else sorted(places, key=lambda place: list(tables).index(place.occasion))


def _items(name: str, places: Sequence[_Place]) -> Sequence[str | None]:
    """The numbers that {item} stands for on any occasion; without a pattern, the first occasion's columns."""
    items: set[str] = set()
    taken: set[tuple[RawTable, str]] = set()
    problems = []
    # Of q{item} and q{item}2, the longer pattern has the first claim on q12.
    for place in sorted((place for place in places if place.pattern), key=lambda place: -len(place.pattern)):
        matches = list(filter(None, map(_regex(place.pattern).fullmatch, place.table.by_key)))
        if not matches:
            problems.append(_no_match(place))
        items |= {match[1] for match in matches if (place.table, match[0]) not in taken}
        taken |= {(place.table, match[0]) for match in matches}
    refuse_any(problems, name)
    return sorted(items, key=natural_order) or (places[0].names if len(places[0].names) > 1 else [None])


def _column_names(place: _Place, items: Sequence[str | None]) -> Sequence[str]:
    if place.pattern:
        return [place.pattern.replace(ITEM, item or "") for item in items]
    if len(place.names) != len(items):
        text = (
            f"this gives {counted(len(place.names), 'column')} for {counted(len(items), 'item')}. "
            "Give each occasion one column for each item, in the same order."
        )
        raise RefusalError(Problem(text, place.key))
    return place.names


def _column_problem(table: RawTable, name: str, key: KeyPath) -> Problem:
    if found := table.by_key.get(column_key(name)):
        return Problem(
            f"{table.file} has {len(found)} columns named '{found[0].name}', and the study uses that name. "
            "Rename or delete all but one."
        )
    # A column that the study already uses is seldom the one that was meant, except by an analysis.
    unused = [known for known in table.names if column_key(known) not in table.by_key]
    offered = table.names if key[0] == "analyses" else unused
    hint = near_name(name, offered) or f" Its columns are {listing(table.names, 12)}."
    return Problem(f"{table.file} has no column '{name}'.{hint}", key)


def _no_match(place: _Place) -> Problem:
    names = place.table.names
    shapes = {n[: run.start()] + ITEM + n[run.end() :] for n in names for run in re.finditer(r"\d+", n)}
    hint = near_name(place.pattern, sorted(shapes)) or f" Its columns are {listing(names, 12)}."
    text = f"no column of {place.table.file} matches '{place.pattern}'.{hint}"
    return Problem(f"{text} {ITEM} stands for digits, unless 'items' lists other ids.", place.key)


def _used_twice(name: str, slots: Sequence[Slot]) -> Iterator[Problem]:
    """A column compared with itself would show perfect agreement."""
    for column, times in Counter(slot.column for slot in slots).items():
        if times > 1:
            text = (
                f"column '{column.name}' is used {times} times. Give each item, rater and occasion its own."
            )
            yield Problem(text, ("measures", name, "raters" if slots[0].rater else "columns"))


def _regex(pattern: str) -> re.Pattern[str]:
    first, *rest = map(re.escape, column_key(pattern).replace(f"@{ITEM}", ITEM).split(ITEM))
    return re.compile(f"{first}([0-9]+)" + r"(?:\1)".join(rest))
