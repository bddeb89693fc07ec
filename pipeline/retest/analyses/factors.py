"""The axes of a contingency table: each a variable, or one answer of a measure."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, Discriminator, Tag

from retest.analyses.options import OccasionOptions, Options, Use, grouping_problems
from retest.data.panel import MISSING, Coded, Measure, Panel, Variable
from retest.data.spec import Spec
from retest.errors import KeyPath, Problem
from retest.results.formatting import count, counted, listing, offer
from retest.results.report import Concern, Note
from retest.stats.arrays import Integers


class Answer(Spec):
    measure: str
    """The measure that the answer belongs to."""
    item: str | None = None
    """Its item. May be left out when the measure has one."""
    occasion: str | None = None
    """Its occasion. May be left out when the measure, or `occasions`, has one."""
    name: str | None = None
    """What the analysis calls it. Unless given, the measure, item and occasion joined by underscores."""


def _kind(value: Any) -> str:
    return "<variable>" if isinstance(value, str) else "<answer>"


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


Factor = Annotated[
    Annotated[str, Tag("<variable>")] | Annotated[Answer, Tag("<answer>")], Discriminator(_kind)
]
Factors = Annotated[list[Factor], BeforeValidator(_as_list, json_schema_input_type=list[Factor] | Factor)]


def factor_name(factor: Factor) -> str:
    if isinstance(factor, str):
        return factor
    return factor.name or "_".join(filter(None, (factor.measure, factor.item, factor.occasion)))


class FactorOptions(OccasionOptions):
    """Options of an analysis that crosses variables and answers."""

    @abstractmethod
    def factors(self) -> Sequence[tuple[KeyPath, Factor]]:
        """Each axis, with its place in the options."""

    @abstractmethod
    def table_problems(self, panel: Panel, variables: Sequence[Variable]) -> Iterator[Problem]:
        """What refuses the study once every axis is known to be sound."""

    def measures_used(self) -> Iterator[Use]:
        return ((str(key[0]), factor.measure) for key, factor in self.factors() if isinstance(factor, Answer))

    def variables_used(self) -> Iterator[Use]:
        yield from super().variables_used()
        yield from ((str(key[0]), factor) for key, factor in self.factors() if isinstance(factor, str))

    def problems(self, panel: Panel) -> Iterator[Problem]:
        if self.occasions and not any(self.measures_used()):
            yield Problem(
                "occasions chooses among a measure's answers, and this analysis uses none. Remove it.",
                ("occasions",),
            )
            yield from Options.problems(self, panel)
        elif problems := list(super().problems(panel)) or list(self._factor_problems(panel)):
            yield from problems
        else:
            yield from self.table_problems(panel, self.resolve(self.narrow(panel)))

    def resolve(self, panel: Panel) -> list[Variable]:
        """The axes as variables, from the narrowed panel."""
        return [
            panel.variables[factor]
            if isinstance(factor, str)
            else _as_variable(factor, panel.measures[factor.measure])
            for _, factor in self.factors()
        ]

    def _factor_problems(self, panel: Panel) -> Iterator[Problem]:
        seen, measures = set(), self.narrow(panel).measures
        for key, factor in self.factors():
            if (name := factor_name(factor)) in seen:
                yield Problem(
                    f"'{name}' is used twice. Each variable can be only one side of the table.", key
                )
            seen.add(name)
            if isinstance(factor, str):
                yield from grouping_problems(panel, str(key[0]), factor)
            else:
                yield from (Problem(text, key) for text in _answer_faults(factor, measures[factor.measure]))


@dataclass(frozen=True)
class Complete:
    """The people who have a value on every axis. `codes` holds an array of positions for each axis."""

    codes: list[Integers]
    counts: Integers
    notes: list[Note]

    def used(self, axis: int) -> Integers:
        """The positions of the categories that somebody is in."""
        return np.flatnonzero(np.bincount(self.codes[axis]))


def complete_cases(panel: Panel, variables: Sequence[Variable]) -> Complete:
    codes = [variable.values[:, 0, 0] for variable in variables]
    known = np.logical_and.reduce([each != MISSING for each in codes])
    notes, everyone = [], panel.sample.people()
    if people := panel.sample.people(~known):
        missing = [(each.label, panel.sample.people(~each.answered[:, 0, 0])) for each in variables]
        reasons = listing([f"{label} for {count(number)}" for label, number in missing if number], 12)
        text = f"Left out because a value is missing: {counted(people)} of {count(everyone)} ({reasons})."
        notes.append(Note("left_out", text, Concern.THIN_DATA if people > everyone / 10 else Concern.NONE))
    kept = known & (panel.sample.counts > 0)
    return Complete([each[kept] for each in codes], panel.sample.counts[kept], notes)


def category_problems(scale: Coded, category: str, key: KeyPath) -> Iterator[Problem]:
    if scale.position(category) is None:
        yield Problem(
            f"'{category}' is not a category of '{scale.name}'.{offer(category, scale.categories)}", key
        )


def _answer_faults(answer: Answer, measure: Measure) -> Iterator[str]:
    if measure.level == "continuous":
        yield f"'{measure.name}' is continuous, so it has no categories to cross. Use a categorical measure."
    items = [item for item in measure.items if item is not None]
    for key, given, known in (("item", answer.item, items), ("occasion", answer.occasion, measure.occasions)):
        if given is None and len(known) > 1:
            yield f"'{measure.name}' has more than one {key}. Add '{key}:' with {listing(known, 8, 'or')}."
        elif given is not None and given not in known:
            yield (
                f"'{measure.name}' has no {key} '{given}' in this "
                f"analysis.{offer(given, known) or ' Leave it out.'}"
            )
    if not measure.occasions and answer.occasion is None:
        yield f"'{measure.name}' has none of this analysis's occasions. Add one of its own to them."


def _as_variable(answer: Answer, measure: Measure) -> Variable:
    item = measure.items.index(answer.item) if answer.item else 0
    occasion = measure.occasions.index(answer.occasion) if answer.occasion else 0
    label = measure.item_name(measure.items[item])
    if measure.items[item] is not None and measure.items[item] not in measure.item_labels:
        label = f"{measure.label} {label}"
    return Variable(
        name=factor_name(answer),
        label=answer.name or (f"{label} at {answer.occasion}" if answer.occasion else label),
        level=measure.level,
        values=measure.values[:, item, occasion, None, None],
        categories=measure.categories,
        codes=measure.codes,
        scores=measure.scores,
    )
