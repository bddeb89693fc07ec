"""Users' text made fit for a document or a terminal."""

import re
import unicodedata
from collections.abc import Iterator

# XML cannot hold these, and a terminal would obey some of them.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
# These turn the rest of a line around, with its numbers.
_DIRECTION = re.compile("[\u202a-\u202e\u2066-\u2069]")
# APA sets Latin statistical symbols in italics.
_SYMBOL = re.compile(r"(?<![\w'’-])(SD|SE|OR|[pnNMzrtFQG])(?=²?(?:\([\d.,\s]+\))? [=<>] )")
# In a reference, it does so with the journal and its volume, or the title of a book.
_SOURCE = re.compile(
    r"((?<=[.?] )[^.?]+, \d+(?=(?:\([^)]*\))?, [\d–]+\.$)|(?<=\d{4}\)\. )[^.(]+(?= \(\w+ ed\.\)))"
)

# Text for a terminal, with the name of its style.
Styled = tuple[str, str]


def printable(text: str) -> str:
    return _CONTROL.sub(" ", text)


def for_terminal(text: str) -> str:
    return _DIRECTION.sub("", printable(text))


def display_width(text: str) -> int:
    """In Latin letters: a Korean or Chinese character takes two."""
    if text.isascii():
        return len(text)
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)


def shortened(text: str, width: int) -> str:
    """One line of at most this width. The middle goes, since labels often differ only at the end."""
    text = " ".join(printable(text).split())
    if display_width(text) <= width:
        return text
    kept = min(len(text), width)
    while display_width(short := f"{text[: kept - kept // 3]}…{text[len(text) - kept // 3 :]}") > width:
        kept -= 1
    return short


def italic_runs(text: str, *, reference: bool = False) -> Iterator[tuple[str, bool]]:
    """The text in pieces, each with whether APA style sets it in italics."""
    pieces = (_SOURCE if reference else _SYMBOL).split(text)
    return ((piece, index % 2 == 1) for index, piece in enumerate(pieces) if piece)
