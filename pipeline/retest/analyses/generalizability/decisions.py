"""The decision study: how many items, raters or occasions a score needs."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from math import prod

from retest.results.figures import Figure, Lines
from retest.results.formatting import coefficient, counted, listing
from retest.stats.components.generalizability import Generalizability, Sizes

# Nobody is advised to go beyond this many raters or occasions, or this many times the items.
_MOST, _MOST_TIMES = 10, 4
_USUAL = 1, 2, 3, 4


def described(sizes: Sizes) -> str:
    return listing([counted(size, facet) for facet, size in sizes.items()])


@dataclass(frozen=True)
class Decisions:
    study: Generalizability
    kind: str
    criterion: float

    @cached_property
    def lead(self) -> Sizes:
        """A score as it is mostly used: all the items, from one rater on one occasion."""
        return {facet: own if facet == "item" else 1 for facet, own in self.study.own.items()}

    @cached_property
    def most(self) -> Sizes:
        """For each facet whose effect on a subject's score can be told from the subject."""
        mixed = [term.removeprefix("subject:") for term in self.study.joined["subject"]]
        return {
            facet: _MOST_TIMES * own if facet == "item" else max(_MOST, own)
            for facet, own in self.study.own.items()
            if facet not in mixed
        }

    @property
    def reached(self) -> bool:
        return self._reaches(self.lead)

    @cached_property
    def advised(self) -> list[Sizes]:
        """The least of each facet that reaches the criterion alone, or else the smallest design that does."""
        alone = (
            next(
                filter(self._reaches, ({**self.lead, facet: size} for size in range(1, most + 1))), self.lead
            )
            for facet, most in self.most.items()
        )
        found: list[Sizes] = [sizes for sizes in alone if sizes != self.lead]
        if found or self.reached:
            return found
        items = self.lead.get("item", 1)
        ranges = {
            f: range(items, most + 1, items) if f == "item" else range(1, most + 1)
            for f, most in self.most.items()
        }
        designs: list[Sizes] = [
            {**self.lead, **dict(zip(ranges, each, strict=True))} for each in product(*ranges.values())
        ]
        return sorted(filter(self._reaches, designs), key=lambda sizes: prod(sizes.values()))[:1]

    def tabled(self) -> list[Sizes]:
        def sizes(facet: str, own: int) -> set[int]:
            if facet not in self.most:
                return {self.lead[facet]}
            return (
                {1, own, 2 * own} if facet == "item" else {*_USUAL, own, min(self.study.levels[facet], _MOST)}
            )

        grid = {*product(*(sizes(*each) for each in self.study.own.items()))}
        grid |= {tuple(each.values()) for each in self.advised}
        return [dict(zip(self.lead, each, strict=True)) for each in sorted(grid)]

    def figures(self, label: str) -> Iterator[Figure]:
        if not self.most or not self.study.fit.variances["subject"]:
            return
        along, *others = self.most
        last = max(2 * self.lead[along], 6, *(sizes[along] for sizes in self.advised))
        steps = sorted({*range(1, last + 1, -(-last // 30)), self.lead[along]})
        highest = max(
            [_USUAL[-1], *(sizes[facet] for sizes in (self.lead, *self.advised) for facet in others[:1])]
        )
        varied = [{facet: size} for facet in others[:1] for size in (*_USUAL[:-1], highest)] or [{}]
        series = {
            described(own): [(x, self._value({**self.lead, **own, along: x})) for x in steps]
            for own in varied
        }
        held = "".join(f", on {counted(1, facet)}" for facet in others[1:])
        axis, ringed = f"{self.kind.title()} coefficient", (self.lead[along], self._value(self.lead))
        yield Figure(
            f"How many {listing([f'{facet}s' for facet in (along, *others[:1])])} {label} needs",
            f"The estimated reliability of the mean{held}. The ring marks {described(self.lead)}.",
            Lines(
                series,
                f"{along.title()}s",
                axis,
                self.criterion,
                f"criterion {coefficient(self.criterion)}",
                ringed,
            ),
        )

    def _value(self, sizes: Sizes) -> float:
        return self.study.value(sizes, self.kind)

    def _reaches(self, sizes: Sizes) -> bool:
        return self._value(sizes) >= self.criterion
