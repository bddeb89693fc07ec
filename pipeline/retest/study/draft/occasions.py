"""The words by which a name tells its occasion, and their order in time."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

from retest.study.draft.names import RATER, spaced, without

# From the surest to the least sure: in d1_pre, 'pre' tells the occasion and 'd1' the item.
Kind = IntEnum("Kind", "WORD NUMBERED YEAR RATER VERSION LETTER")
Stage = IntEnum("Stage", "START MIDDLE AFTER COUNTED FOLLOW_UP END")


@dataclass(frozen=True)
class Marker:
    """`stem` is the name without the marker. `before` names an earlier column that has no marker."""

    occasion: str
    stem: str
    kind: Kind
    rank: tuple[Stage, float]
    before: str = ""


_FOLLOW_UP = "follow ?up|fup?"
_WORDS = (
    (Stage.START, "", "pre ?test|pre ?op|pre|before|base ?line|base|bl|test|first|1 st|initial|intake"),
    (Stage.START, "", "admission|사전|screening|enroll?ment"),
    (Stage.MIDDLE, "", "mid|midpoint|during|second|2 nd"),
    (Stage.AFTER, "", "third|3 rd"),
    (Stage.AFTER, "test", "re ?test|repeat|again|재검사"),
    (Stage.AFTER, "pre", "post ?test|post ?op|post|after|discharge|사후"),
    (Stage.FOLLOW_UP, "baseline", _FOLLOW_UP),
    (Stage.END, "", "final|last|end|endline|exit"),
)
_DAYS = {"h": 1 / 24, "d": 1, "w": 7, "m": 30, "y": 365}
_UNIT = "hours?|hrs?|days?|weeks?|wks?|months?|mos?|mths?|years?|yrs?"
# The 1 of q1_week is an item.
_AMOUNT = r"(?<!\bq )(?<!item )(?P<n>\d{1,3})"
_LATER = f"(?:(?:{_FOLLOW_UP}) )?"
_TIME = "t|tp|time|time ?point|wave|visit|session|round|occasion|trial|assessment"
_NUMBERED = (
    (Kind.NUMBERED, rf"(?:{_TIME}) (?P<n>\d\d?)"),
    (Kind.NUMBERED, rf"(?:{_FOLLOW_UP}) (?P<n>\d\d?)(?! (?:{_UNIT}|[dwmy])\b)"),
    (Kind.NUMBERED, r"(?P<n>\d) 차"),
    (Kind.YEAR, r"(?P<n>(?:19|20)\d\d)"),
    (Kind.NUMBERED, rf"{_LATER}(?P<unit>{_UNIT}) (?P<n>\d{{1,3}})"),
    (Kind.NUMBERED, rf"{_LATER}{_AMOUNT} (?P<unit>{_UNIT})(?:(?<=s)|(?! \d))(?: (?:{_FOLLOW_UP}))?"),
    (Kind.RATER, rf"(?:{RATER}|obs) (?:(?P<n>\d\d?)|[a-z])"),
    (Kind.VERSION, r"(?:form|version) (?:(?P<n>\d)|[a-d])"),
    (Kind.VERSION, r"left|right|self|proxy|parent|child|teacher|paper|online"),
    (Kind.LETTER, r"[wvrjdm] (?P<n>\d\d?)"),
    (Kind.LETTER, rf"{_LATER}{_AMOUNT} (?P<unit>[hdwmy])"),
)
_JOINED = re.compile(r"^(?:pre|post|retest)(?=[a-z]{2})|(?<=[a-z]{2})(?:pre|post|retest)$")


def markers(written: str) -> Iterator[Marker]:
    """Every way in which a name could tell an occasion or a rater."""
    name = spaced(written)
    for stage, before, words in _WORDS:
        for match in re.finditer(rf"\b(?:{words})\b", name):
            occasion = re.sub(r"follow ?up", "follow-up", match[0]).replace(" ", "")
            yield Marker(occasion, without(name, match), Kind.WORD, (stage, 0), before)
    for kind, pattern in _NUMBERED:
        for match in re.finditer(rf"\b(?:{pattern})\b", name):
            # x_6m is after six months, but phq6_m and phq6w1 are about item 6.
            duration = re.search(r"\d+ [a-z]$", match[0])
            if not duration or re.search(rf"{duration[0].replace(' ', '')}(?!\d)", written.casefold()):
                yield _numbered(match, without(name, match), kind)
    if match_joined := _JOINED.search(name):
        stage = Stage.START if match_joined[0] == "pre" else Stage.AFTER
        yield Marker(match_joined[0], without(name, match_joined), Kind.LETTER, (stage, 0))


def in_time_order(names: Sequence[str]) -> list[str]:
    """The names in order of time if each tells its own; otherwise as they came."""
    found = {name: min(markers(name), key=lambda m: len(m.stem), default=None) for name in names}
    ranks = {name: marker.rank for name, marker in found.items() if marker}
    return sorted(names, key=ranks.__getitem__) if len(ranks) == len(names) else list(names)


def tells_occasion(name: str) -> bool:
    return any(marker.kind < Kind.RATER for marker in markers(name))


def _numbered(match: re.Match[str], stem: str, kind: Kind) -> Marker:
    parts = match.groupdict()
    number = int(parts.get("n") or 0)
    occasion = match[0].replace(" ", "")
    occasion = occasion.upper() if re.fullmatch(r"[a-z]\d+", occasion) else occasion
    if number == 0 and kind != Kind.VERSION and parts.get("n"):
        return Marker(occasion, stem, kind, (Stage.START, 1))
    if parts.get("unit"):
        return Marker(occasion, stem, kind, (Stage.COUNTED, number * _DAYS[parts["unit"][0]]), "baseline")
    if re.match(_FOLLOW_UP, match[0]):
        return Marker(occasion, stem, kind, (Stage.FOLLOW_UP, number), "baseline")
    before = re.sub(r"\d+", "1", occasion) if number == 2 else ""
    return Marker(occasion, stem, kind, (Stage.COUNTED, number), before)
