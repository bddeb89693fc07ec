"""What a report calls the things that are measured, and the ways in which they are measured again.

The words hold for a stretch of work, as a locale does. A sentence takes them from `words()`. Text that is
fixed before any study is known, such as a table's caption, marks them as $people or $People for `worded`.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

# What differs between a subject's answers to one item. Repeats are in no order.
Across = Literal["occasion", "rater", "repeat"]


@dataclass(frozen=True)
class Words:
    """Each field is named after what it says of people on occasions."""

    person: str = "person"
    people: str = "people"
    a_person: str = "a person"
    who: str = "who"
    everyone: str = "everyone"
    nobody: str = "nobody"
    occasion: Across = "occasion"
    occasions: str = "occasions"
    on: str = "on"
    drift: str = "drift"
    retested: str = "retested"

    def about(self, one: str, many: str) -> Self:
        sounds_a_vowel = one.lower().startswith((*"aeiou", "hour", "x-")) and not one.startswith(_AS_IN_YOU)
        named = {"person": one, "people": many, "a_person": f"{'an' if sounds_a_vowel else 'a'} {one}"}
        return replace(self, **named, who="that", everyone=f"every {one}", nobody=f"no {one}")  # type: ignore[arg-type]

    def across(self, kind: Across) -> Self:
        on, drift = ("from", "rater bias") if kind == "rater" else ("on", "drift")
        retested = {"occasion": "retested", "rater": "rated again", "repeat": "measured again"}[kind]
        return replace(self, occasion=kind, occasions=f"{kind}s", on=on, drift=drift, retested=retested)

    @property
    def rated(self) -> bool:
        return self.occasion == "rater"

    @cached_property
    def marks(self) -> dict[str, str]:
        plain = dict(vars(self))
        return plain | {name.capitalize(): text[:1].upper() + text[1:] for name, text in plain.items()}


_AS_IN_YOU = ("uni", "use", "uri", "ute", "eu")
_MARK = re.compile(r"\$(\w+)")
USUAL = Words()
_current = ContextVar("words", default=USUAL)


def words() -> Words:
    return _current.get()


def worded(text: str) -> str:
    return _MARK.sub(lambda mark: words().marks.get(mark[1], mark[0]), text) if "$" in text else text


@contextmanager
def speaking(chosen: Words) -> Iterator[None]:
    before = _current.set(chosen)
    try:
        yield
    finally:
        _current.reset(before)
