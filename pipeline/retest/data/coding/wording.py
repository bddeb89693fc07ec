"""Answers in words that would be misread: an order that they do not have, or a spelling that changes."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import islice, product
from string import ascii_lowercase

import numpy as np

from retest.data.cells import folded, quoted
from retest.data.numbers import is_number
from retest.data.raw import Index
from retest.errors import KeyPath, Problem, RefusalError

_NUMBERED = re.compile(r"\(?(\d+)( ?[-–=.:)_] ?| )(\D.*)")
_RANGE_WORDS = re.compile(r"\b(?:to|or more|or older|and over|and above|plus)\b|s\b|[\d\W]")
_GROUPED_DIGITS = re.compile(r"\d[,.' ]\d{3}")
_UNIT = re.compile(
    r"(?:an?|x|or|per|times?|mal|fois|veces|(?:min|hour|day|week|month|year|stunde|tag|woche|monat|jahr)\w*)\b"
)
# A spelling that so many would have given, had it been on offer, is not absent by chance.
_FEWEST_EXPECTED = 4


def carry_their_order(words: Sequence[str]) -> bool:
    """Whether keys in natural order are in the order of their meaning. '1 a day' is above '2 a week'."""
    if len(words) < 2 or "".join(words) in ascii_lowercase:
        return True
    numbered = [match for word in words if (match := _NUMBERED.fullmatch(word))]
    if len({match[1] for match in numbered}) == len(words):
        if all(match[2] != " " for match in numbered):
            return True
        steps = np.diff([int(match[1]) for match in numbered])
        if (steps <= 2).all() and not any(_UNIT.match(match[3]) for match in numbered):
            return True
    starts = [match for word in words if (match := re.match(r"(\D*)(\d+(?:\.\d+)?)", word))]
    if len(starts) < len(words) or len({m[1] for m in starts}) > 1 or any(map(_GROUPED_DIGITS.search, words)):
        return False
    # Words that differ only in their numbers, or as stage 2a does from stage 2b.
    if starts[0][1] and all(len(match.string) - match.end() <= 1 for match in starts):
        return True
    return len({_RANGE_WORDS.sub("", word) for word in words}) == 1 and len({m[2] for m in starts}) == len(
        words
    )


def refuse_rewording(
    names: Sequence[str], tally: Index, occasions: Sequence[str], key: KeyPath, remedy: str
) -> None:
    """`tally` counts each answer on each occasion. Two that never meet on one can never agree.

    They are refused if they look alike, or if both are too common for that to be chance.
    """
    seen, sizes = tally > 0, tally.sum(axis=0)
    partial = [
        p
        for p, name in enumerate(names)
        if seen[p].any() and not seen[p][sizes > 0].all() and not is_number(name)
    ]
    expected = {p: tally[p].sum() * sizes[~seen[p]].sum() / sizes[seen[p]].sum() for p in partial}
    common = sorted(partial, key=lambda position: -tally[position].sum())[:100]
    pairs = [(a, b) for a, b in product(common, common) if a < b and not (seen[a] & seen[b]).any()]
    same = [(a, b) for a, b in pairs if _letters(names[a]) == _letters(names[b]) != ""]
    if any(not names[a].isascii() and not names[b].isascii() for a, b in same):
        remedy = (
            "If the files were saved in different encodings, give each its own 'encoding' under 'data'. "
            + remedy
        )
    found = same or (
        (a, b)
        for a, b in pairs
        if (fewest := min(tally[a].sum(), tally[b].sum())) > 1
        and (min(expected[a], expected[b], fewest) >= _FEWEST_EXPECTED or _are_alike(names[a], names[b]))
    )
    problems = [
        Problem(
            f"{quoted(names[a])} is given at {occasions[seen[a].argmax()]} and {quoted(names[b])} at "
            f"{occasions[seen[b].argmax()]}, but never both on one occasion. If they are one answer, it "
            f"could never agree with itself. {remedy.format(names[a], names[b])}",
            key,
        )
        for a, b in islice(found, 5)
    ]
    if problems:
        raise RefusalError(*problems)


def _letters(name: str) -> str:
    """What is left of a word whatever its punctuation, and however its accents were decoded."""
    letters = re.sub(r"[^a-z0-9+]", "", folded(name))
    return letters if len(letters) > 2 else ""


def _are_alike(first: str, second: str) -> bool:
    first, second = sorted((folded(first), folded(second)), key=len)
    if re.findall(r"\d+", first) != re.findall(r"\d+", second):
        return False
    return set(first.split()) <= set(second.split()) or SequenceMatcher(None, first, second).ratio() > 0.8
