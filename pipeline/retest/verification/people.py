"""The people behind a stored row, found again from its keys, and their answers as a long table."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property, wraps
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from retest.data.panel import Coded, Measure, Panel
from retest.data.people.where import people_where
from retest.results.report import Section
from retest.results.tables import Row, Table
from retest.verification.check import NotComparedError

SURVEY = "The libraries have no counterpart under a survey's weights, strata or clusters."
TOO_SLOW = (
    "Skipped for time: the libraries take one table or model at a time, and most need a row for each $person."
)

_PLACE = ("group", "across", "within", "stratum", "measure", "item")

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


@dataclass
class Analysis:
    """`seconds` are what is left for it. They are reckoned from sizes, so a busy machine skips no more."""

    panel: Panel
    options: Row
    section: Section
    seconds: float
    people: dict[Hashable, Any] = field(default_factory=dict)

    def spend(self, seconds: float) -> None:
        if self.panel.sample.design or seconds > self.seconds:
            raise NotComparedError(SURVEY if self.panel.sample.design else TOO_SLOW)
        self.seconds -= seconds


@dataclass
class People:
    """`place` has the keys that say who they are, and which of their answers are meant."""

    analysis: Analysis
    place: Row
    found: dict[Hashable, Any] = field(default_factory=dict)

    @classmethod
    def behind(cls, row: Row, analysis: Analysis) -> Self:
        place = {key: row.get(key) for key in _PLACE}
        if analysis.section.type != "stratified_mcnemar":
            place["stratum"] = None
        if analysis.section.type == "consistency":
            place["item"] = None
        people: Self = analysis.people.setdefault(tuple(place.values()), cls(analysis, place))
        return people

    @cached_property
    def rows(self) -> NDArray[np.intp]:
        panel, options = self.analysis.panel, self.analysis.options
        self.analysis.spend(1e-8 * len(panel.sample.counts))
        kept = panel.sample.counts > 0
        for name, condition in options["where"].items():
            kept &= people_where(panel.variables[name], condition)
        stratified = self.analysis.section.type == "stratified_mcnemar"
        for key, name in (("group", options["by"]), ("stratum", stratified and options["strata"])):
            if name:
                variable, label = panel.variables[name], self.place[key]
                codes = variable.values[:, 0, 0]
                kept &= codes >= 0 if label is None else codes == variable.categories.index(label)
        return np.flatnonzero(kept)

    @cached_property
    def measure(self) -> Measure:
        analysis, across, within = self.analysis, self.place["across"], self.place["within"]
        name, panel = self.place["measure"] or analysis.options["measure"], analysis.panel
        measure = self.chosen(
            panel.items_of(name) if analysis.section.type == "consistency" else panel.measures[name]
        )
        if within is None:
            return measure
        held = measure.facets["occasion" if across == "rater" else "rater"]
        return measure.at([at for at, each in enumerate(held) if each == within])

    def stored(self, table: str) -> Table:
        """Their rows of a table."""
        return self.analysis.section.table(table).where(
            **{key: cell for key, cell in self.place.items() if cell}
        )

    def chosen(self, measure: Measure) -> Measure:
        options = self.analysis.options
        return measure.on_occasions(options["occasions"] or (), options["raters"] or ())

    def long(self) -> pd.DataFrame:
        """A row for each answer to the item, or to all. `person` is a row of the sample, and may be several.

        `item` and `occasion` are positions in the measure, and so is a categorical `answer`.
        """
        measure, item = self.measure, self.place["item"]
        items = range(len(measure.items)) if item is None else [measure.items.index(item)]
        axes = {"person": self.rows, "item": np.array(items), "occasion": np.arange(len(measure.occasions))}
        self.analysis.spend(0.002 + 2e-7 * len(self.rows) * len(items) * len(measure.occasions))
        part = np.ix_(*axes.values())
        index = pd.MultiIndex.from_product([*axes.values()], names=[*axes])
        cells = {"answer": measure.values[part].ravel(), "points": measure.points(part).ravel()}
        return pd.DataFrame(cells, index).dropna().reset_index()

    def counts(self, persons: Any) -> NDArray[np.int64]:
        counts: NDArray[np.int64] = self.analysis.panel.sample.counts[persons]
        return counts

    def one_by_one(self, frame: pd.DataFrame, seconds: float) -> pd.DataFrame:
        """A frame indexed by `person`, with each repeated by its count, if so many `seconds` a cell allow it.

        The index is then a number for each of those people.
        """
        counts = self.counts(frame.index)
        self.analysis.spend(seconds * counts.sum() * frame.shape[1])
        frame = frame.iloc[np.arange(len(frame)).repeat(counts)]
        copy = np.arange(len(frame)) - (counts.cumsum() - counts).repeat(counts)
        return frame.set_axis(pd.Index(frame.index.to_numpy() * counts.max(initial=1) + copy, name="person"))

    def answer(self, factor: Any) -> tuple[str, Coded, NDArray[Any]]:
        """The name, the scale and the values of a side of a table: a variable, or one answer of a measure."""
        panel = self.analysis.panel
        if isinstance(factor, str):
            return factor, panel.variables[factor], panel.variables[factor].values[self.rows, 0, 0]
        measure = self.chosen(panel.measures[factor.measure])
        item = measure.items.index(factor.item) if factor.item else 0
        occasion = measure.occasions.index(factor.occasion) if factor.occasion else 0
        name = factor.name or "_".join(filter(None, (factor.measure, factor.item, factor.occasion)))
        return name, measure, measure.values[self.rows, item, occasion]


def once(
    function: Callable[Concatenate[People, Arguments], Result],
) -> Callable[Concatenate[People, Arguments], Result]:
    """Rows that share a table or a fit share its result, or its failure."""

    @wraps(function)
    def remembered(people: People, /, *arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        if (key := (function, *arguments)) not in people.found:
            try:
                people.found[key] = function(people, *arguments, **keywords)
            except Exception as error:
                people.found[key] = error
        found: Result | Exception = people.found[key]
        if isinstance(found, Exception):
            raise found.with_traceback(None)
        return found

    return remembered


@once
def wide(people: People, values: str) -> pd.DataFrame:
    """One item, with a column for each occasion, of those who have two or more answers."""
    frame = people.long().pivot(index="person", columns="occasion", values=values)
    return frame.reindex(columns=range(len(people.measure.occasions))).dropna(thresh=2)
