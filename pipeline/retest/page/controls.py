"""The parts of a form. Each stands for a key of the study file, which changes only if its control does."""

import csv
import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from retest.data.cells import cell_text
from retest.errors import KeyPath, Problem
from retest.page.document import Changes

# What was sent for a control's name.
Form = Callable[[str], list[str]]


def name_of(key: KeyPath) -> str:
    """A name for a form and an address, whatever the key holds."""
    return "k" + hashlib.sha256(ascii(key).encode()).hexdigest()[:12]


def as_list(value: Any) -> list[str]:
    return (
        []
        if value in (None, "")
        else list(map(str, value if isinstance(value, list | tuple | dict) else [value]))
    )


@dataclass
class Control:
    """The user picks `one` option, `some`, or several that are `ordered`; or types a `text` or a `list`.

    Without `options`, those are the file's columns. `write` gives the changes for what was chosen, where that
    is not simply the key's value.
    """

    key: KeyPath
    label: str
    kind: Literal["one", "some", "ordered", "tick", "text", "list"]
    value: Any = None
    options: Mapping[str, str] | None = None
    hint: str = ""
    write: Callable[[list[str]], Changes] | None = None
    starts_row: bool = False
    problems: list[Problem] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.name, self.value = name_of(self.key), as_list(self.value)
        if self.kind == "list":
            self.value = as_list(", ".join(f'"{each}"' if "," in each else each for each in self.value))

    def sent(self, form: Form) -> list[str]:
        """A browser rewrites line breaks, so a value is known by its plain text."""
        known = {cell_text(each): each for each in (*(self.options or ()), *self.value)}
        return [known.get(text, text) for text in map(cell_text, form(self.name)) if text]

    def changes(self, form: Form) -> Changes:
        sent = self.sent(form)
        if sent == self.value or (self.kind == "some" and set(sent) == set(self.value)):
            return {}
        if self.write:
            return self.write(sent)
        if self.kind == "list" and sent:
            sent = [each.strip() for each in next(csv.reader(sent, skipinitialspace=True)) if each.strip()]
        is_single = len(sent) == 1 and self.kind not in ("some", "list")
        return {self.key: sent[0] if is_single else sent or None}


@dataclass
class Group:
    """The controls of one entry. `notes` say what does not suit it."""

    key: KeyPath
    title: str
    about: str
    controls: list[Control]
    switch: Control | None = None
    notes: Sequence[str] = ()
    problems: list[Problem] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.name = f"{name_of(self.key)}-all"

    @property
    def is_refused(self) -> bool:
        return bool(self.problems) or any(each.problems for each in self.controls)


def place_of(key: KeyPath, groups: Sequence[Group]) -> Group | Control | None:
    """The control that sets a key, or else the group that it falls in."""
    controls = [control for group in groups for control in group.controls]
    places: list[Group | Control] = [*groups, *controls]
    above = [each for each in places if each.key == key[: len(each.key)]]
    below = [each for each in controls if len(key) > 2 and each.key[: len(key)] == key]
    return below[0] if below else max(above, key=lambda each: len(each.key), default=None)


def placed(problems: Iterable[Problem], groups: Sequence[Group]) -> list[Problem]:
    """Puts each problem beside its control, and returns those that have none."""
    others: list[Problem] = []
    for problem in problems:
        place = place_of(problem.key, groups)
        (place.problems if place else others).append(problem)
    return others
