"""A draft as data."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from retest.data.panel import Measure
from retest.errors import KeyPath
from retest.render.text import printable
from retest.results.formatting import listing
from retest.study.draft.entries import Choices, Entry
from retest.study.draft.measures import Drafted

_MOST_VERIFIED = 2000


@dataclass(frozen=True, kw_only=True)
class Draft:
    """`sections` are the variables, measures, scores and analyses. `optional` analyses are only offered.

    `unused` are the columns that it does not name, and `unsummed` the scales that do not hold together.
    If nothing is repeated, `likeliest` may be choices by which something is.
    """

    file: str
    data: Entry
    sections: Mapping[str, Mapping[str, Entry]]
    measures: Sequence[Measure]
    left_out: Sequence[Drafted]
    optional: Mapping[str, Any]
    subjects: int
    unused: Sequence[str]
    unsummed: Sequence[str]
    likeliest: Choices | None = None

    @property
    def is_repeated(self) -> bool:
        return any(len(measure.occasions) > 1 for measure in self.measures)

    @property
    def guesses(self) -> dict[str, list[KeyPath]]:
        """Each line of the study's `guesses`, with the keys that rest on it."""
        entries: dict[tuple[str, ...], Entry] = {("data",): self.data}
        entries |= {(key, name): entry for key, own in self.sections.items() for name, entry in own.items()}
        holders: dict[str, dict[str, KeyPath]] = defaultdict(dict)
        for path, entry in entries.items():
            for key, guess in entry.guesses.items():
                holders[guess][path[-1]] = (*path, key) if key in entry.values else path
        for each in self.left_out:
            holders["Left out, as its cells are copies or cannot be read."][each.name] = ("measures",)
        return {f"{listing(list(own))}: {guess}": list(own.values()) for guess, own in holders.items()}

    @property
    def mapping(self) -> dict[str, Any]:
        """The study, with the keys of a study file."""
        title = " ".join(
            printable(f"{'Reliability' if self.measures else 'Associations'} in {self.file}").split()
        )
        parts = {key: {name: dict(e.values) for name, e in own.items()} for key, own in self.sections.items()}
        verify = {"verify": True} if self.subjects <= _MOST_VERIFIED else {}
        return {
            "title": title,
            "guesses": list(self.guesses),
            **verify,
            "data": dict(self.data.values),
            **parts,
        }
