"""A measure with one row per person, item and occasion, and the variables beside it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from retest.data.panel import Coded, Measure, Panel
from retest.data.raw import Index, factorize
from retest.data.spec import Level
from retest.results.formatting import sentence_case


@dataclass(frozen=True, kw_only=True)
class LongColumn:
    """`index` broadcasts against people × items × occasions, and points into `codes`; -1 is no answer.

    `labels` name the codes, if anything does. People who have no ids have no `index` and no `codes`
    either: they are numbered as they are written.
    """

    name: str
    label: str
    level: Level
    codes: Sequence[str] | NDArray[np.float64] = ()
    labels: Sequence[str] = ()
    index: Index | None = None


@dataclass(frozen=True)
class LongTable:
    """A row of a frequency table is written once for each of its `counts` people."""

    columns: Sequence[LongColumn]
    counts: NDArray[np.int64]
    items: int
    occasions: int

    @property
    def people(self) -> int:
        return int(self.counts.sum())

    @property
    def rows(self) -> int:
        return self.people * self.items * self.occasions

    def blocks(self, lookups: Sequence[NDArray[Any]], size: int = 100_000) -> Iterator[list[NDArray[Any]]]:
        """The columns, about `size` rows at a time. A lookup has a cell per code, then one for no answer."""
        ends = self.counts.cumsum()
        step = max(size // (self.items * self.occasions), 1)
        for start in range(0, self.people, step):
            people = np.arange(start, min(start + step, self.people))
            rows = np.searchsorted(ends, people, side="right")
            yield [
                np.broadcast_to(
                    _cells(column, lookup, people, rows), (len(people), self.items, self.occasions)
                ).ravel()
                for column, lookup in zip(self.columns, lookups, strict=True)
            ]


def long_table(panel: Panel, measure: Measure, id_name: str) -> LongTable:
    """Unanswered items keep their rows. A measure of one column has no item column."""
    keys = [_person_column(panel, id_name), *_item_column(measure), *_facet_columns(measure)]
    response = _coded_column("response", measure, measure.values)
    if measure.level == "binary":
        response = replace(response, codes=("0", "1"))
    variables = [_coded_column(name, each, each.aligned(measure)) for name, each in panel.variables.items()]
    return LongTable(
        [*keys, response, *variables], panel.sample.counts, len(measure.items), len(measure.occasions)
    )


def _cells(column: LongColumn, lookup: NDArray[Any], people: Index, rows: Index) -> NDArray[Any]:
    if column.index is None:
        return (people + 1)[:, None, None]
    cells: NDArray[Any] = lookup[column.index[rows] if len(column.index) > 1 else column.index]
    return cells


def _person_column(panel: Panel, name: str) -> LongColumn:
    column = LongColumn(name=name, label=sentence_case(panel.words.person), level="nominal")
    if panel.sample.ids is None or (panel.sample.counts > 1).any():
        return column
    return replace(
        column, codes=panel.sample.ids.tolist(), index=np.arange(len(panel.sample.ids))[:, None, None]
    )


def _item_column(measure: Measure) -> Iterator[LongColumn]:
    if items := [item for item in measure.items if item is not None]:
        yield LongColumn(
            name="item",
            label="Item",
            level="nominal",
            codes=items,
            labels=[measure.item_labels.get(item, item) for item in items],
            index=np.arange(len(items))[None, :, None],
        )


def _facet_columns(measure: Measure) -> Iterator[LongColumn]:
    for kind, held in (measure.facets or {measure.across: measure.occasions}).items():
        names, index = factorize(held)
        yield LongColumn(
            name=kind, label=kind.title(), level="nominal", codes=names, labels=names, index=index[None, None]
        )


def _coded_column(name: str, coded: Coded, values: NDArray[Any]) -> LongColumn:
    column = LongColumn(name=name, label=coded.label, level=coded.level)
    if coded.level != "continuous":
        return replace(column, codes=coded.codes, labels=coded.typed or coded.categories, index=values)
    numbers = np.unique(values)
    numbers = numbers[~np.isnan(numbers)]
    return replace(
        column, codes=numbers, index=np.where(np.isnan(values), -1, np.searchsorted(numbers, values))
    )
