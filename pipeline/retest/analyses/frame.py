"""The frame of the analyses that go measure by measure.

An analysis says what it finds for one measure. The frame picks the measures that suit it, adjusts the
p-values, caps and folds what is shown, counts who was left out, and joins it all into one section.
"""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice, product
from typing import ClassVar, Generic, Self, TypeVar

from retest.analyses.options import MeasuresOptions
from retest.analyses.rows import items_named, span
from retest.data.panel import Measure, Panel
from retest.results.columns import DESIGN_EFFECT, FIRST, OCCASION, P_ADJUSTED, RATER, SECOND
from retest.results.figures import Figure
from retest.results.formatting import APA, PLAIN, Style, listing
from retest.results.report import Block, Concern, Conclusion, Finding, Method, Note, Paper, Prose, Section
from retest.results.tables import ByColumn, Row, Table
from retest.results.words import worded
from retest.stats.multiplicity import Adjustment, adjust_p_values

MOST_MEASURES_TOLD = 6
MOST_FIGURES = 4

OptionsType = TypeVar("OptionsType", bound=MeasuresOptions)
Value = TypeVar("Value", bound=Hashable)

# A stored table, and some rows of it.
Placed = tuple[Table, Iterable[Row]]


@dataclass(frozen=True)
class Caution:
    """A note on the part of a measure that `where` names. It does not apply if that is empty.

    Measures that give the same `text` share one note, with their names in place of the {}. Like the heading,
    the question and the rationale, it may mark words as $people.
    """

    where: str
    code: str
    text: str
    concern: Concern = Concern.NONE
    private: str = ""


class PerMeasure(ABC, Generic[OptionsType]):
    """One measure's results. `self[TABLE]` is a stored table, and `peers` are all the analysed measures."""

    # With {} for the measures' labels.
    heading: ClassVar[str]
    question: ClassVar[str]
    tables: ClassVar[Sequence[Table]]
    explained: ClassVar[Sequence[Block]] = ()

    def __init__(self, measure: Measure, panel: Panel, options: OptionsType, peers: Sequence[Self]) -> None:
        self.measure, self.panel, self.options, self.peers = measure, panel, options, peers
        self.label, self.is_battery = measure.label, len(measure.items) > 1
        self.many_occasions = len(measure.occasions) > 2
        rows: dict[str, list[Iterable[Row]]] = defaultdict(list)
        for table, own in self.rows():
            rows[table.name].append(own if isinstance(own, ByColumn) else list(own))
        self._stored = {table.name: table.fill(*rows[table.name]) for table in self.tables}
        for table in self._stored.values():
            for row in table.rows if DESIGN_EFFECT[0] in table.values and panel.sample.design else ():
                row["effective_n"] = round(row["n"] / row["design_effect"]) if row["design_effect"] else None
            if P_ADJUSTED in table.values:
                adjust(table.rows, getattr(options, "adjust", "holm"))
        self.judge()

    def __getitem__(self, table: Table) -> Table:
        return self._stored[table.name]

    def __setitem__(self, table: Table, rows: Iterable[Row]) -> None:
        self._stored[table.name] = table.fill(rows)

    @abstractmethod
    def rows(self) -> Iterator[Placed]:
        """The numbers. All else is written from the stored tables."""

    def judge(self) -> None:
        """Adds what follows from the stored rows to them, such as verdicts."""

    @abstractmethod
    def rationale(self) -> Iterator[str]:
        """Sentences on why the method suits the data."""

    @abstractmethod
    def finding(self) -> Finding: ...

    @abstractmethod
    def conclusion(self) -> Conclusion: ...

    @abstractmethod
    def sentences(self, style: Style) -> Iterator[str]:
        """The consultation's paragraph in PLAIN style, and the paper's Results in APA."""

    @abstractmethod
    def figures(self) -> Iterator[Figure]:
        """The most telling first."""

    @abstractmethod
    def cautions(self) -> Iterator[Caution]: ...

    @abstractmethod
    def methods(self) -> Iterator[Method]: ...

    @abstractmethod
    def analysed(self) -> Iterable[Row]:
        """The rows whose `n` tells how many people were left out."""

    def paragraph(self) -> list[str]:
        return [" ".join(self.sentences(PLAIN))]

    def lacking(self) -> str:
        """What those people have no value of."""
        return "answer"

    def priority(self) -> float:
        """The figures of the measure with the lowest come first."""
        return 0

    # These speak for all the peers, and are asked of the first.

    @abstractmethod
    def main_tables(self) -> Iterator[Table]: ...

    def title(self) -> str:
        return worded(self.heading).format(self.labels(3))

    def asked(self) -> str:
        return self.question

    def explanations(self) -> Iterable[Block]:
        return (Prose(worded(each.text)) if isinstance(each, Prose) else each for each in self.explained)

    def overview(self) -> Iterator[Figure]:
        yield from ()

    def paragraphs(self, measures: Sequence[Self]) -> Iterator[str]:
        """Of many measures, those that give most concern."""
        if len(measures) > MOST_MEASURES_TOLD:
            measures = sorted(
                measures, key=lambda each: -max(c.concern * bool(c.where) for c in each.cautions())
            )
        return (text for each in measures[:MOST_MEASURES_TOLD] for text in each.paragraph())

    def named(self, rows: Iterable[Row]) -> str:
        return items_named(self.measure, rows)

    def labels(self, limit: int = 8) -> str:
        return listing([each.label for each in self.peers], limit)

    def occasions(self) -> str:
        return listing(list(dict.fromkeys(name for each in self.peers for name in each.measure.occasions)))

    def stacked(self, table: Table) -> Table:
        """A stored table with the rows of all the peers."""
        return replace(table, rows=tuple(row for each in self.peers for row in each[table].rows)).worded()

    @classmethod
    def run(cls, panel: Panel, options: OptionsType) -> Section:
        measures, unsuited = options.suitable(panel)
        peers: list[PerMeasure[OptionsType]] = []
        for measure in measures:
            names = measure.occasions if measure.crossed else map(measure.occasion_name, measure.occasions)
            peers.append(cls(replace(measure, occasions=tuple(names)), panel, options, peers))
        first = peers[0]
        drawings = [each.figures() for each in sorted(peers, key=cls.priority)]
        in_turn = chain(*(islice(own, 1) for own in drawings), *drawings)
        figures = [*first.overview(), *islice(in_turn, MOST_FIGURES)]
        scoring = [Method(measure.key.description) for measure in measures if measure.key]
        section = Section(
            title=first.title(),
            question=worded(first.asked()),
            rationale=worded(" ".join(merged(each.rationale() for each in peers))),
            findings=[each._concluded() for each in peers],
            body=[
                *map(Prose, first.paragraphs(peers)),
                *figures[:1],
                *(t.worded() for t in first.main_tables()),
            ],
            detail=[*first.explanations(), *figures[1:]],
            tables=[first.stacked(table) for table in cls.tables],
            notes=[*unsuited, *first._notes(), *first._left_out()],
            paper=Paper(
                [*scoring, *merged(each.methods() for each in peers)],
                " ".join(sentence for each in peers for sentence in each.sentences(APA)),
            ),
        )
        for each, measure in zip(peers, measures, strict=True):
            each._store_occasions_as(measure.occasions)
        return section

    def _store_occasions_as(self, keys: Sequence[str]) -> None:
        """Sentences say 'visit 2', and the stored rows keep the study's own 2."""
        stored = dict(zip(self.measure.occasions, keys, strict=True))
        for table in self._stored.values() if self.measure.occasions != keys else ():
            for row, key in product(
                table.rows,
                {FIRST.name, SECOND.name, OCCASION.name, RATER.name} & {k.name for k in table.keys},
            ):
                row[key] = stored.get(row[key], row[key])

    def _concluded(self) -> Finding:
        return replace(self.finding(), conclusion=replace(self.conclusion(), measure=self.measure.name))

    def _notes(self) -> Iterator[Note]:
        places: dict[Note, list[str]] = defaultdict(list)
        for caution in (caution for each in self.peers for caution in each.cautions()):
            places[Note(caution.code, caution.text, caution.concern, caution.private)] += filter(
                None, [caution.where]
            )
        for note, names in places.items():
            if names:
                yield replace(note, text=worded(note.text).format(listing(names)))

    def _left_out(self) -> Iterator[Note]:
        labels: dict[str, list[str]] = defaultdict(list)
        for each in self.peers:
            if any(absent := {self.panel.sample.people() - row["n"] for row in each.analysed()}):
                labels[span(absent)].append(each.label)
        parts = [f"{number} for {listing(names)}" for number, names in labels.items()]
        # Measures need no naming when the same number holds for them all.
        if [len(names) for names in labels.values()] == [len(self.peers)]:
            parts = list(labels)
        if parts:
            yield Note("left_out", f"Left out for a missing {self.lacking()}: {'; '.join(parts)}.")


def adjust(
    rows: Iterable[Row], method: Adjustment, alike: Sequence[str] = ("test", "restricted", "general")
) -> None:
    """Sets `p_adjusted`, over the tests of one kind: those that have the same cells in `alike`."""
    families: dict[tuple[object, ...], list[Row]] = defaultdict(list)
    for row in rows:
        if row["p_value"] is not None:
            families[tuple(map(row.get, alike))].append(row)
    for family in families.values():
        p_values = adjust_p_values([row["p_value"] for row in family], method=method)
        for row, p_value in zip(family, p_values.tolist(), strict=True):
            row["p_adjusted"] = p_value


def merged(sequences: Iterable[Iterable[Value]]) -> list[Value]:
    """Each value once. A new one stands after whatever it follows in its own sequence."""
    order: list[Value] = []
    for sequence in dict.fromkeys(map(tuple, sequences)):
        position = 0
        for value in sequence:
            if value not in order:
                order.insert(position, value)
            position = order.index(value) + 1
    return order
