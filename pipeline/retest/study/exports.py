"""The latest of the dated exports that a pattern such as `exports/acs_*.sav` matches."""

import re
from functools import reduce
from itertools import zip_longest
from pathlib import Path

from retest.errors import Problem, RefusalError

# The lock files of Excel and LibreOffice, and other hidden files.
_NOT_EXPORTS = ("~$", ".")
_YEAR = r"(?:19|20)\d\d"
# Joined numbers are one part of a name, since they may be a date. The 9 of phq9_1 stands alone.
_NUMBERS = re.compile(
    rf"({_YEAR}\d*(?:[-_. t]\d+)*|(?<=[a-z])\d{{1,3}}(?!\d)|\d+(?:[-_. ](?!{_YEAR}[-_. ]?\d)\d+)*)"
)
# A longer number may be a date with its day first, such as 310126.
_COUNTER = re.compile(r"0*\d\d|\d{1,3}")


def latest_export(folder: Path, pattern: str) -> Path:
    """The match whose name is beyond doubt later than every other.

    Names decide because copying, syncing and checking out all reset the times of files.
    """
    if not {"*", "?"} & set(pattern):
        return folder / pattern
    paths = matches(folder, pattern)
    if not paths:
        raise _refusal(f"no file matches {folder / pattern}. Check the pattern and its folder.")
    latest = reduce(lambda best, path: path if _is_later(path, best) else best, paths)
    for other in paths:
        if other != latest and not _is_later(latest, other):
            raise _refusal(
                f"the names {latest} and {other} do not tell which export is the latest. Name the exports "
                "alike, with the year first as in 2026-03-31, or narrow the pattern, or name one file."
            )
    return latest


def matches(folder: Path, pattern: str) -> list[Path]:
    """Only `*` and `?` are wildcards: brackets stand for themselves."""
    anchor = Path(pattern).anchor
    wildcards = re.sub(r"\*+", "*", pattern[len(anchor) :]).replace("[", "[[]")
    found = (folder / anchor).glob(wildcards)
    return sorted(path for path in found if path.is_file() and not path.name.startswith(_NOT_EXPORTS))


def _is_later(path: Path, other: Path) -> bool:
    """The first difference decides if it is in a date. Otherwise all differences must point one way."""
    parts = zip_longest(*(_NUMBERS.split(str(each).casefold()) for each in (path, other)), fillvalue="")
    steps = [(_rank(new), _rank(old)) for new, old in parts if new != old]
    for (kind, new), (other_kind, old) in steps[:1]:
        if kind == other_kind == "date" and len(new[:3]) == len(old[:3]) and new[:3] != old[:3]:
            return new > old
    return bool(steps) and all(
        kind == other_kind and len(new) == len(old) and new > old for (kind, new), (other_kind, old) in steps
    )


def _rank(part: str) -> tuple[str, list[int]]:
    """What a part of a name is, with its numbers from the largest unit down."""
    if _COUNTER.fullmatch(part):
        return "counter", [int(part)]
    if re.match(rf"{_YEAR}(?:$|0[1-9]|1[0-2]|\D(?:0?[1-9]|1[0-2])(?!\d))", part):
        spaced = re.sub(r"^(\d{4})(\d\d)(\d\d)?", r"\1-\2-\3-", part)
        return "date", [int(number) for number in re.findall(r"\d+", spaced)]
    return "text", []


def _refusal(text: str) -> RefusalError:
    return RefusalError(Problem(text, ("data", "path")))
