"""Which questions are the items of one measure, and how a study file names their columns."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from typing import Any

import numpy as np

from retest.data.cells import cell_key, column_key, folded
from retest.data.layout.rows import Layout
from retest.data.panel import Measure
from retest.data.spec import ITEM
from retest.study.draft import names
from retest.study.draft.answers import Answers
from retest.study.draft.columns import Column
from retest.study.draft.entries import Place, Repeat

FEWEST_ITEMS = 3
_UNNAMED = "questionnaire"
# Fewer questions whose names have nothing in common are each a measure of their own.
_FEWEST_UNRELATED_ITEMS = 6


@dataclass(frozen=True)
class Battery:
    """`is_whole` if no item was set apart, so that a total may make sense."""

    stem: str
    repeats: Sequence[Repeat]
    is_whole: bool = False

    @cached_property
    def answers(self) -> Answers:
        return Answers.pooled(repeat.answers for repeat in self.repeats)

    @property
    def asked(self) -> list[Column]:
        return [column for repeat in self.repeats for column in repeat.columns.values()]

    @cached_property
    def _entries(self) -> tuple[list[str], dict[Place, str | list[str]]]:
        """The ids of the items, and for each place a pattern or else the columns."""
        listed = {at: [repeat.columns[at].name for repeat in self.repeats] for at in self.repeats[0].columns}
        if self.repeats[0].item or len(self.repeats) == 1:
            return [r.item for r in self.repeats if r.item], {at: own[0] for at, own in listed.items()}
        ids = _item_ids(next(iter(listed.values())))
        return ids, {at: _pattern(own, ids) or own for at, own in listed.items()}

    def columns(self, header: Sequence[str], layout: Layout) -> dict[str, Any]:
        """The measure's `columns` or `raters`, and its `items` where a pattern would not find just these."""
        items, entries = self._entries
        # Where every file names the columns alike, they are written once.
        is_once = len(layout.rows) == len(entries) and len(set(map(str, entries.values()))) == 1
        by_rater: dict[str | None, Any] = {}
        for (rater, when), entry in entries.items():
            by_rater[rater] = by_rater.get(rater, {}) | {when: entry} if when and not is_once else entry
        named = {"columns": by_rater[None]} if None in by_rater else {"raters": by_rater}
        found = [layout.items or _found(entry, header) for entry in entries.values()]
        are_found = all(len(own) == len(items) for own in found) and (
            layout.items or "".join(items).isdigit()
        )
        return {"items": items} | named if items and not are_found else named

    def is_scale(self, measure: Measure, header: Sequence[str]) -> bool:
        """Not if the file has more numbered items than these, since a total without those would mislead."""
        found = {
            key
            for entry in self._entries[1].values()
            for key in _found(entry, header)
            if not self.repeats[0].item
        }
        has_all = self.is_whole and found <= {column_key(column.name) for column in self.asked}
        return has_all and measure.level != "nominal" and len(measure.items) >= FEWEST_ITEMS


def batteries(repeats: Sequence[Repeat]) -> list[Battery]:
    sizes = Counter(_family(repeat.stem) for repeat in repeats)
    families: dict[str, list[Repeat]] = defaultdict(list)
    for repeat in repeats:
        family = _family(repeat.stem)
        # Neither at.ease nor the q1 of q1:1 starts a family of its own.
        is_real = sizes[family] >= (2 if repeat.stem[-1:].isdigit() else FEWEST_ITEMS)
        families[family if is_real else _family(family)].append(repeat)
    found = [battery for stem, family in families.items() for battery in _split(stem, family)]
    position = {repeat: place for place, repeat in enumerate(repeats)}
    return sorted(found, key=lambda battery: position[battery.repeats[0]])


def _family(stem: str) -> str:
    """'phq' for phq_1 and for phq_sleep. A favourite stands alone."""
    if names.CHOICE.search(stem):
        return stem
    if numbered := re.fullmatch(r"(.*?) ?\b\d+", stem):
        return numbered[1] or _UNNAMED
    return stem.split()[0] if " " in stem else ""


def _split(stem: str, family: Sequence[Repeat]) -> Iterator[Battery]:
    """The items of a measure share their places and their scale."""
    scales: list[Answers] = []
    # From the widest down, since an item on which no answer went past 1 may still be scored 0 to 3.
    for each in sorted(
        (r.answers for r in family), key=lambda a: (-len(a.labels), -len(a.words) - len(a.values))
    ):
        scales += [] if any(_holds(scale, each) for scale in scales) else [each]
    parts: dict[Hashable, list[Repeat]] = defaultdict(list)
    for repeat in family:
        scale = next(
            at for at, each in enumerate(scales) if each is repeat.answers or _holds(each, repeat.answers)
        )
        parts[scale, *((at, repeat.item and c.name) for at, c in repeat.columns.items())].append(repeat)
    for part in parts.values():
        is_numbered = bool(stem) and all(repeat.stem[-1:].isdigit() for repeat in part)
        fewest = 2 if is_numbered else FEWEST_ITEMS if stem else _FEWEST_UNRELATED_ITEMS
        battery = Battery(stem or _UNNAMED, part, is_whole=not stem or len(part) == len(family))
        are_items = len(part) >= fewest and (is_numbered or battery.answers.are_closed)
        # Questions whose names share nothing are a scale only if most use the same answers.
        tops = Counter(repeat.answers.values.max(initial=0) for repeat in part)
        are_items &= bool(stem) or max(tops.values()) > 0.6 * len(part)
        is_one = are_items and not any(column.separator for column in battery.asked)
        yield from [battery] if is_one else (Battery(repeat.stem, [repeat]) for repeat in part)


def _holds(scale: Answers, other: Answers) -> bool:
    """Whether the other answers could have been given on this scale."""
    if scale.are_labelled:
        is_same = [*map(folded, scale.labels.values())] == [*map(folded, other.labels.values())]
        return is_same or (
            not other.labels and other.are_numbers and {*map(cell_key, other.values)} <= {*scale.labels}
        )
    if scale.are_events or not (scale.are_numbers and other.are_numbers):
        is_shared = 2 * len(scale.words.keys() & other.words.keys()) > len(other.words)
        are_words = not (scale.are_numbers or other.are_numbers or scale.are_events or other.are_events)
        is_wording = are_words and (is_shared or bool(Answers.pooled([scale, other]).ordered_words))
        return is_wording or (scale.are_events and other.are_events)
    tops = sorted(float(np.abs(each.values).max(initial=1)) for each in (scale, other))
    if scale.are_quantities or other.are_quantities:
        return tops[1] < (5 if scale.are_quantities == other.are_quantities else 1.5) * tops[0]
    return not (other.are_events and 0 in other.values and 0 not in scale.values)


def _item_ids(columns: Sequence[str]) -> list[str]:
    """What is left of the names without the whole words that all of them start and end with."""
    parts = [re.findall(r"\d+|[^\W\d_]+|.", name) for name in columns]
    sides = (zip(*(each[::step] for each in parts), strict=False) for step in (1, -1))
    start, end = (len([*takewhile(lambda same: len({*map(folded, same)}) == 1, side)]) for side in sides)
    ids = ["".join(each[start : len(each) - end]) for each in parts]
    return ids if all(each and each == each.strip() for each in ids) else list(columns)


def _pattern(columns: Sequence[str], ids: Sequence[str]) -> str | None:
    first = re.sub(r"^@(?=\d)", "", columns[0])
    for place in re.finditer(re.escape(ids[0]), first, re.IGNORECASE):
        pattern = f"{first[: place.start()]}{ITEM}{first[place.end() :]}"
        if [column_key(pattern.replace(ITEM, item)) for item in ids] == list(map(column_key, columns)):
            return pattern
    return None


def _found(entry: str | list[str], header: Sequence[str]) -> set[str]:
    """The columns that a pattern finds when no items are listed."""
    if isinstance(entry, list):
        return set()
    pattern = re.compile("[0-9]+".join(map(re.escape, column_key(entry).split(ITEM))))
    return set(filter(pattern.fullmatch, header))
