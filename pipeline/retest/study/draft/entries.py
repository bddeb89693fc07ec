"""What goes into a draft, and what it is made of."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from retest.errors import Problem, RefusalError
from retest.study.draft.answers import Answers
from retest.study.draft.columns import Column

# The rater and the occasion of a column. Either is None if the rows tell it, or nothing does.
Place = tuple[str | None, str | None]
ONCE: Place = (None, None)


@dataclass(frozen=True)
class Choices:
    """The columns that the user names. Each `pair` holds one question's columns, in order of time."""

    id: Sequence[str] = ()
    occasion: str | None = None
    rater: str | None = None
    item: str | None = None
    pair: Sequence[Sequence[str]] = ()

    @property
    def facets(self) -> dict[str, str]:
        return {key: name for key, name in vars(self).items() if name and isinstance(name, str)}

    @property
    def names(self) -> list[str]:
        return [*self.id, *self.facets.values(), *(name for pair in self.pair for name in pair)]


class UndecidedError(RefusalError):
    """No study was drafted, but one may be with more choices. `likeliest` are the best that were found."""

    def __init__(self, *problems: Problem | str, likeliest: Choices | None = None) -> None:
        super().__init__(*problems)
        self.likeliest = likeliest


@dataclass(frozen=True)
class Entry:
    """A mapping of the study file. `guesses` says, by key, what could change a result."""

    values: Mapping[str, Any] = field(default_factory=dict)
    guesses: Mapping[str, str] = field(default_factory=dict)

    def __or__(self, other: "Entry") -> "Entry":
        return Entry({**self.values, **other.values}, {**self.guesses, **other.guesses})


@dataclass(frozen=True, eq=False)
class Repeat:
    """One question. `stem` is its spaced name without the place, and `item` its value in the item column.

    `basis` is what ties the columns together: the user's word, names such as pre and post, or the answers.
    """

    stem: str
    columns: Mapping[Place, Column]
    basis: Literal["stated", "names", "answers"] = "names"
    item: str | None = None

    @cached_property
    def answers(self) -> Answers:
        return Answers.pooled(column.answers for column in self.columns.values())

    @property
    def first(self) -> Column:
        return next(iter(self.columns.values()))
