"""The measures of a draft. Each is coded as a run would code it, so that the draft is known to run."""

from collections.abc import Sequence
from dataclasses import dataclass

from retest.data.account import Account
from retest.data.layout.columns import find_column, find_slots
from retest.data.measures import build_measure
from retest.data.panel import Measure
from retest.errors import RefusalError
from retest.results.formatting import listing
from retest.study.draft import names
from retest.study.draft.batteries import FEWEST_ITEMS, Battery, batteries
from retest.study.draft.entries import ONCE, Entry, Place, Repeat
from retest.study.draft.long import file_repeats, item_repeats, row_repeats
from retest.study.draft.occasions import markers
from retest.study.draft.scales import measure_scale, without_order
from retest.study.draft.source import Source
from retest.study.draft.twins import Twins
from retest.study.draft.wide import marked_repeats, named_repeats, with_raters

_FEWEST_COPIED = 20


@dataclass(frozen=True)
class Drafted:
    """`coded` is the measure, or why it is left out."""

    name: str
    entry: Entry
    battery: Battery
    coded: Measure | RefusalError


def draft_measures(source: Source) -> list[Drafted]:
    """What was asked repeatedly; failing that, the scales that were asked once."""
    found = batteries(with_raters(_repeats(source)))
    if not found and not source.has_several_rows:
        once = batteries([Repeat(column.spaced, {ONCE: column}) for column in source.columns[None]])
        whole = [each for each in once if each.is_whole and len(each.repeats) >= FEWEST_ITEMS]
        found = [battery for battery in whole if measure_scale(battery).values["level"] != "nominal"]
    drafted: dict[str, Drafted] = {}
    told: dict[tuple[Place, ...], dict[str, str]] = {}
    for battery, stem in zip(found, _short_stems(found), strict=True):
        name, repeat = names.free_name(stem or "answer", drafted), battery.repeats[0]
        guesses = told.setdefault(tuple(repeat.columns), _places_guess(repeat, source))
        columns = Entry(
            battery.columns(source.header, source.layout), guesses if repeat.basis != "stated" else {}
        )
        drafted[name] = _drafted(name, battery, columns, source)
    return list(drafted.values())


def _repeats(source: Source) -> list[Repeat]:
    layout, stated = source.layout, [_stated(pair, source) for pair in source.choices.pair]
    if None not in source.tables:
        return file_repeats(source.columns)
    paired = {column for repeat in stated for column in repeat.columns.values()}
    columns, (rows,) = [column for column in source.columns[None] if column not in paired], layout.rows
    if layout.occasions or source.spec.unordered:
        repeats = stated + row_repeats(columns, rows)
    elif source.has_several_rows:
        repeats = stated + (marked_repeats if layout.raters else named_repeats)(columns)
        repeats = repeats or row_repeats(columns, rows)
    else:
        repeats = stated + named_repeats(columns) or (twins := Twins(columns)).block()
        repeats = repeats or twins.singles(is_table=layout.weights is not None)
    return item_repeats(repeats, layout) if layout.items else repeats


def _stated(pair: Sequence[str], source: Source) -> Repeat:
    """Beside rows for the occasions, the columns of a pair can only be raters."""
    usable = {column.raw: column for column in source.columns.get(None, ())}
    found = [usable.get(find_column(source.layout.rows[0].table, name, ("data",))) for name in pair]
    if len(twins := [column for column in found if column]) < len(pair):
        raise RefusalError(f"{listing(pair)} are no pair: each must hold answers, and all stand in one file.")
    places = [
        (f"R{n}", None) if source.layout.occasions else (None, f"T{n}") for n in range(1, len(pair) + 1)
    ]
    return Repeat(twins[0].spaced, dict(zip(places, twins, strict=True)), "stated")


def _drafted(
    name: str, battery: Battery, columns: Entry, source: Source, scale: Entry | None = None
) -> Drafted:
    first, label = battery.repeats[0], battery.repeats[0].first.label
    is_fit = 0 < len(label) <= 60 and len(battery.repeats) == 1 and not first.item and not any(markers(label))
    entry = Entry({"label": label} if is_fit else {}) | (scale or measure_scale(battery)) | columns
    try:
        study, account = source.study_of(data=source.data.values, measures={name: entry.values}), Account()
        coded = build_measure(
            name, study, find_slots(name, study, source.tables, account), source.layout, account
        )
    except RefusalError as refusal:
        return Drafted(name, entry, battery, refusal)
    if not scale and (nominal := without_order(battery, coded, source.layout.counts)):
        return _drafted(name, battery, columns, source, nominal)
    compared = coded.answered[:, :, 1:] & coded.answered[:, :, :1]
    differ = compared & (coded.values[:, :, 1:] != coded.values[:, :, :1])
    if first.basis == "stated" or compared.sum() < _FEWEST_COPIED or differ.any():
        return Drafted(name, entry, battery, coded)
    same = f"The answers in {listing([column.name for column in battery.asked], 4)} never differ"
    if first.basis == "answers":
        return Drafted(
            name, entry, battery, RefusalError(f"{same}. If they are no copies, name them as a pair.")
        )
    return Drafted(name, entry | Entry(guesses={"copies": f"{same}, but are no copies."}), battery, coded)


def _short_stems(found: Sequence[Battery]) -> list[str]:
    """Without the instrument's name, if every stem starts with it."""
    parts = [battery.stem.partition(" ") for battery in found]
    is_shared = len(found) > 1 and all(
        p[0] == parts[0][0] and len(p[2]) > 1 and p[2][0].isalpha() for p in parts
    )
    return [rest if is_shared else first + space + rest for first, space, rest in parts]


def _places_guess(repeat: Repeat, source: Source) -> dict[str, str]:
    if not source.has_several_rows and ONCE in repeat.columns:
        return {"columns": "The columns are the items of a scale that was asked once, and not occasions."}
    rater, occasion = next(iter(repeat.columns))
    how = ["from several raters"] * bool(rater)
    how += ["on several occasions, in that order"] * bool(occasion and None in source.tables)
    columns = listing([column.name for column in repeat.columns.values()], 6)
    guess = f"Columns such as {columns} answer one question {' '.join(how)}."
    return {"raters" if rater else "columns": guess} if how else {}
