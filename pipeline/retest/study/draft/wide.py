"""The questions whose columns differ in one part of their names. Names suggest, and the answers decide."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from retest.study.draft import names
from retest.study.draft.columns import Column
from retest.study.draft.entries import Place, Repeat
from retest.study.draft.occasions import Kind, Marker, markers
from retest.study.draft.twins import AS_A_RETEST, Support, in_order, is_one_question


def named_repeats(columns: Sequence[Column]) -> list[Repeat]:
    """Bare numbers and unknown words are heeded only if they account for more than words such as 'pre'."""
    found = marked_repeats(columns)
    used = {column for repeat in found for column in repeat.columns.values()}
    rest = {column.spaced: column for column in columns if column not in used}
    # The columns by the place of the part that differs, by the rest of the name, and by that part.
    sets: dict[tuple[bool, int], dict[str, dict[str, Column]]] = defaultdict(lambda: defaultdict(dict))
    for name, column in rest.items():
        words = name.split()
        for at, word in enumerate(words if len(words) > 1 else ()):
            place, is_number = -1 if at == len(words) - 1 else at, word.isdecimal()
            if (at == 0 or not names.COUNTS_ITEMS.fullmatch(words[at - 1])) if is_number else place <= 0:
                sets[is_number, place][" ".join(words[:at] + words[at + 1 :])][word] = column
    unsure = [_numbered(own, rest) if key[0] else _worded(own) for key, own in sorted(sets.items())[::-1]]
    best, position = max([[], *unsure], key=len), {column: at for at, column in enumerate(columns)}
    return sorted(found + best * (len(best) > len(found)), key=lambda repeat: position[repeat.first])


def marked_repeats(columns: Sequence[Column]) -> list[Repeat]:
    """Columns whose names differ only in a marker. Times go together, but not with raters or versions."""
    free, repeats = {column.spaced: column for column in columns}, []
    letters = {name[0] for name in free if re.fullmatch(r"[a-z] \d+", name)}
    groups: dict[tuple[bool, bool, str], list[tuple[Marker, Column]]] = defaultdict(list)
    for column in columns:
        # v1 to v9 are variables, and t1 to t5 beside a1 to a5 are a subscale.
        if not re.fullmatch(r"[a-z] \d+", column.spaced) or (len(letters) == 1 and letters <= set("twrj")):
            for each in markers(column.name):
                groups[each.kind == Kind.RATER, each.kind == Kind.VERSION, each.stem].append((each, column))
    for group in sorted(groups.values(), key=lambda group: (max(m.kind for m, _ in group), -len(group))):
        if not (group := sorted((pair for pair in group if pair[1].spaced in free), key=lambda p: p[0].rank)):
            continue
        (marker, first), found = group[0], {each.occasion: column for each, column in group}
        # x comes before x_retest or x_t2. Beside x_t1 and x_t2 it may be their mean.
        before = marker.before or "baseline" * (
            len(group) == 1 and marker.kind == Kind.NUMBERED and marker.rank[1] == 1
        )
        if before and (bare := free.get(marker.stem)) and bare.answers.resemble(first.answers):
            found = {before: bare, **found}
        are_raters = marker.kind == Kind.RATER or all(re.fullmatch(r"[JR]\d+", name) for name in found)
        places: dict[Place, Column] = {(n, None) if are_raters else (None, n): c for n, c in found.items()}
        is_sure = marker.kind in (Kind.WORD, Kind.NUMBERED, Kind.RATER)
        is_short = is_sure or len(found) <= 4 or not all(re.fullmatch(r"[VDM]\d+", name) for name in found)
        if len(set(found.values())) == len(found) > 1 and is_short and _are_one_kind([*found.values()]):
            repeats.append(Repeat(marker.stem, places, "names" if is_sure else "answers"))
            for column in found.values():
                del free[column.spaced]
    unsure = [repeat for repeat in repeats if repeat.basis == "answers"]
    holds = bool(unsure) and Support(unsure).is_possible
    return [repeat for repeat in repeats if holds or repeat.basis == "names"]


def with_raters(repeats: Sequence[Repeat]) -> list[Repeat]:
    """Joins questions such as 'angle rater 1' and 'angle rater 2', each of which has its occasions."""
    sets: dict[tuple[str, object], dict[str, Repeat]] = defaultdict(dict)
    for repeat in repeats:
        marker = next((each for each in markers(repeat.stem) if each.kind == Kind.RATER), None)
        sets[(marker.stem, repeat.item) if marker else ("", repeat)][marker.occasion if marker else ""] = (
            repeat
        )
    joined = []
    for (stem, _), own in sets.items():
        columns: dict[Place, Column] = {(who, at[1]): c for who in own for at, c in own[who].columns.items()}
        first, *others = own.values()
        joined.append(replace(first, stem=stem, columns=columns) if others else first)
    return joined


def _numbered(by_stem: Mapping[str, Mapping[str, Column]], by_name: Mapping[str, Column]) -> list[Repeat]:
    """Where some numbers count items, all of them do, so the longest series decide."""
    found, sizes = [], []
    for stem, own in by_stem.items():
        numbers, series = sorted(map(int, own)), [own[word] for word in sorted(own, key=int)]
        # x is the first occasion beside x_2, and beside the x.1 that R makes of a repeated name.
        is_later = numbers[0] == 2 or numbers == [1] or all(re.search(r"\.\d$", c.name) for c in series)
        series = [by_name[stem], *series] if is_later and stem in by_name else series
        sizes += [len(series)] * (len(series) > 1)
        if numbers[-1] <= len(series) and numbers[-1] - numbers[0] < len(numbers) and is_one_question(series):
            found.append(Repeat(stem, in_order(series), "answers"))
    size = max(sizes, default=0)
    if longest := [repeat for repeat in found if len(repeat.columns) == size]:
        shown = Support(longest)
        # Two numbers are seldom a scale. More must agree better than the items of a scale usually do.
        if size == 2:
            holds = shown.is_possible
        elif any(re.search(r"\d", repeat.stem) for repeat in longest):
            holds = len(longest) > size and shown.is_clear
        elif all(repeat.answers.are_closed for repeat in longest):
            holds = len(longest) == len(sizes) and shown.twins > 0.4 + 0.1 * size
        else:
            holds = shown.twins > 0.5 and shown.margin > 0
        if holds:
            return found
    bare = [repeat for repeat in found if repeat.first.spaced == repeat.stem]
    return bare if bare and Support(bare).is_possible else []


def _worded(by_stem: Mapping[str, Mapping[str, Column]]) -> list[Repeat]:
    """Sets such as want_x and do_x, or a1 and b1. But anx1 and dep1 are named as two scales are."""
    sets: dict[tuple[str, ...], list[Repeat]] = defaultdict(list)
    for stem, own in by_stem.items():
        if is_one_question(list(own.values()), has_labels=False):
            sets[tuple(own)].append(Repeat(stem, {(None, word): c for word, c in own.items()}, "answers"))
    for words, repeats in sorted(sets.items(), key=lambda each: -len(each[1]))[:5]:
        is_suggested = len(repeats) > 2 and (
            len(max(words, key=len)) == 1 or not repeats[0].stem[0].isdigit()
        )
        if (
            len(repeats) > 1
            and (shown := Support(repeats)).is_clear
            and (is_suggested or shown.twins > AS_A_RETEST)
        ):
            return repeats
    return []


def _are_one_kind(columns: Sequence[Column]) -> bool:
    """Words on one occasion and bare codes on another would never agree."""
    answers = [column.answers for column in columns]
    is_coded = all(each.are_events for each in answers) or any(each.labels for each in answers)
    return is_coded or len({each.are_numbers for each in answers}) == 1
