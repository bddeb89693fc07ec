"""The coded data that analyses work on: people × items × occasions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from retest.data.cells import cell_key, cell_text, folded
from retest.data.numbers import plain_number
from retest.data.spec import Level
from retest.results.report import Note
from retest.results.words import USUAL, Across, Words

if TYPE_CHECKING:
    from retest.stats.survey.design import Design

MISSING = -1

Unit = Literal["people", "answers", "rows"]


def is_answer(values: NDArray[Any]) -> NDArray[np.bool_]:
    answered: NDArray[np.bool_] = ~np.isnan(values) if values.dtype.kind == "f" else values != MISSING
    return answered


@dataclass(frozen=True, kw_only=True)
class Coded:
    """Answers on one scale, in an array of people × items × occasions.

    Categorical `values` are positions in `categories`, as small signed integers with MISSING for no
    answer; a binary scale has two categories and the second is the event. Continuous `values` are
    floats with NaN for no answer.

    `categories` are labels where there are any, and `codes` what the file holds for each. `scores` place
    the categories on a line for ordinal methods: undeclared numeric codes are their own scores,
    otherwise the positions serve.
    """

    name: str
    label: str
    level: Level
    values: NDArray[Any]
    categories: tuple[str, ...] = ()
    codes: tuple[str, ...] = ()
    scores: tuple[float, ...] = ()
    # The categories in the file's words, if one person's own were withheld. No report may show these.
    typed: tuple[str, ...] = ()

    @property
    def answered(self) -> NDArray[np.bool_]:
        return is_answer(self.values)

    def points(self, part: Any = ...) -> NDArray[np.float64]:
        """What the answers, or those at the index `part`, add to a score. No answer is NaN."""
        values: NDArray[Any] = self.values[part]
        return values if self.level == "continuous" else np.append(self.category_points, np.nan).take(values)

    @cached_property
    def category_points(self) -> NDArray[np.float64]:
        """1 for the event; else the codes, if they are numbers that keep the order; else the positions."""
        codes = np.array([0, 1] if self.level == "binary" else list(map(plain_number, self.codes)), float)
        in_order = abs(np.sign(np.diff(codes)).sum()) == len(codes) - 1 and not np.isnan(codes).any()
        return codes if in_order else np.array(self.scores)

    def position(self, category: str) -> int | None:
        """Where a category stands that the study file names by its label or its code, in any case."""
        for names in (self.categories, self.codes, self.typed):
            for match in (cell_text, folded, cell_key):
                keys = [match(name) for name in names]
                if match(category) in keys:
                    return keys.index(match(category))
        return None


@dataclass(frozen=True)
class ScoringKey:
    """A score takes these `items` of the measure `source`. Those in `reverse` swap the two `ends`.

    `description` says in a sentence how the score was built, and `rule` in a few words.
    """

    source: str
    items: tuple[str | None, ...]
    reverse: tuple[str | None, ...]
    ends: tuple[float, float] | None
    description: str
    rule: str


@dataclass(frozen=True, kw_only=True)
class Measure(Coded):
    """Something asked repeatedly. A one-column measure has the single item None. A score has a `key`.

    `occasions` label the third axis, and `across` says what they are. Where raters rate on several
    occasions, `crossed` has the rater and the occasion of each position.
    If either has one level, that is `within`.
    """

    items: tuple[str | None, ...]
    occasions: tuple[str, ...]
    item_labels: Mapping[str, str] = field(default_factory=dict)
    key: ScoringKey | None = None
    occasion_word: str = "occasion"
    rater_word: str = "rater"
    across: Across = "occasion"
    crossed: tuple[tuple[str, str], ...] = ()
    within: str = ""
    # The lowest and the highest possible value of a continuous measure, and its minimal important change.
    range: tuple[float, float] | None = None
    mic: float | None = None

    @property
    def ends(self) -> tuple[float, float] | None:
        """The fewest and the most points that an answer can have, where that is known."""
        points = () if self.level == "continuous" else self.category_points.tolist()
        return (min(points), max(points)) if points else self.range

    @property
    def facets(self) -> dict[Across, tuple[str, ...]]:
        """The rater, the occasion or both of each position on the third axis. Repeats have none."""
        if self.crossed:
            return dict(zip(("rater", "occasion"), zip(*self.crossed, strict=True), strict=True))
        return {} if self.across == "repeat" else {self.across: self.occasions}

    @property
    def present(self) -> NDArray[np.bool_]:
        """Who answered anything, as people × occasions. One `any` over the middle axis is far slower."""
        return np.stack([each.any(axis=1) for each in np.moveaxis(self.answered, 2, 0)], axis=1)

    def person_means(self, occasion: int, less: int | None = None) -> NDArray[np.float64]:
        """Each row's mean points over its answered items, or its mean change since the occasion `less`."""
        total, answered = np.zeros((2, len(self.values)))
        step = max(2**20 // len(self.items), 1)
        for rows in (slice(start, start + step) for start in range(0, len(total), step)):
            points = self.points(np.s_[rows, :, occasion])
            points = points if less is None else points - self.points(np.s_[rows, :, less])
            total[rows], answered[rows] = np.nansum(points, axis=1), (~np.isnan(points)).sum(axis=1)
        return np.asarray(total / np.where(answered, answered, np.nan))

    def item_name(self, item: str | None) -> str:
        """What a sentence calls an item: its label, 'item 7', or the measure's label."""
        if item is None:
            return self.label
        return self.item_labels.get(item) or (f"item {item}" if item.isdigit() else item)

    def numbered(self, item: str | None) -> str:
        """What a figure calls an item: '7. Cooking', since sentences give long lists by number."""
        return f"{item}. " * (item in self.item_labels and str(item).isdigit()) + self.item_name(item)

    def occasion_name(self, occasion: str) -> str:
        """What a sentence calls an occasion: 'visit 2' for a bare 2. A year stands on its own."""
        if self.across == "rater":
            is_bare = len(occasion) < 3 or not np.isnan(plain_number(occasion))
            return f"{self.rater_word} {occasion}" if is_bare else occasion
        word = "repeat" if self.across == "repeat" else self.occasion_word
        return f"{word} {occasion}" if abs(plain_number(occasion)) < 1000 else occasion

    def rated(self, cells: Sequence[tuple[str, str]]) -> Self:
        """With this rater and occasion at each position. A facet that has one level is no facet."""
        raters, occasions = (tuple(cell[at] for cell in cells) for at in (0, 1))
        if len(set(occasions)) < 2:
            return replace(self, occasions=raters, across="rater", crossed=(), within="".join({*occasions}))
        if len(set(raters)) < 2:
            return replace(self, occasions=occasions, across="occasion", crossed=(), within=raters[0])
        return replace(self, occasions=tuple(map(" at ".join, cells)), across="rater", crossed=tuple(cells))

    def at(self, kept: Sequence[int]) -> Self:
        """These positions of the third axis."""
        if len(kept) == len(self.occasions):
            return self
        part = replace(self, occasions=tuple(self.occasions[i] for i in kept), values=self.values[:, :, kept])
        return part.rated([self.crossed[i] for i in kept]) if self.crossed else part

    def on_occasions(self, occasions: Sequence[str], raters: Sequence[str] = ()) -> Self:
        """Those of these occasions and raters that the measure has, in its own order. None means all."""
        cells = self.crossed or [(name, name) for name in self.occasions]
        raters = raters if self.across == "rater" else ()
        return self.at(
            [
                at
                for at, (rater, occasion) in enumerate(cells)
                if (not raters or rater in raters)
                and (not occasions or occasion in occasions or self.occasions[at] in occasions)
            ]
        )


@dataclass(frozen=True, kw_only=True)
class Variable(Coded):
    """A predictor, stratum or group.

    The second and third axes have length 1 unless the variable differs between a person's rows along them.
    Only then do `items`, `raters` and `occasions` name their positions, with each rater's occasions together.
    """

    reference: int = 0
    items: tuple[str, ...] = ()
    raters: tuple[str, ...] = ()
    occasions: tuple[str, ...] = ()

    @property
    def varies(self) -> bool:
        return bool(self.items or self.raters or self.occasions)

    def aligned(self, measure: Measure) -> NDArray[Any]:
        """The values, in an array that broadcasts against the measure's."""
        values = self.values
        if self.items:
            values = values[:, [self.items.index(item) for item in measure.items]]
        if self.raters or self.occasions:
            told: Mapping[Any, Sequence[str]] = measure.facets or {"rater": measure.occasions}
            rater, occasion = (
                np.array([names.index(name) for name in told.get(kind, [measure.within])] if names else 0)
                for kind, names in (("rater", self.raters), ("occasion", self.occasions))
            )
            values = values[:, :, rater * (len(self.occasions) or 1) + occasion]
        return values


@dataclass(frozen=True)
class LeftOut:
    """People or answers that reading set aside. `name` is the measure or variable concerned, if one is."""

    reason: str
    count: int
    unit: Unit
    name: str | None = None


@dataclass(frozen=True)
class Sample:
    """Whom the rows stand for. Row r is `counts[r]` people: 1 unless the file is a frequency table.

    `places` are the numbers that the user sees beside each one's first row of the data. Under a survey's
    `design` each row is one person.
    """

    counts: NDArray[np.int64]
    ids: NDArray[Any] | None = None
    places: NDArray[Any] | None = None
    design: "Design | None" = None

    def people(self, rows: Any = None) -> int:
        """In all, or in the flagged rows."""
        return int(self.counts.sum() if rows is None else self.counts @ rows)

    def take(self, rows: NDArray[Any]) -> "Sample":
        ids, places = (None if each is None else each[rows] for each in (self.ids, self.places))
        return Sample(self.counts[rows], ids, places, self.design and self.design.take(rows))

    @property
    def weighting(self) -> "NDArray[np.int64] | Design":
        return self.design or self.counts

    @property
    def weights(self) -> NDArray[np.float64] | None:
        return self.design.weights if self.design else None


@dataclass(frozen=True)
class Panel:
    """Every array has a row for each row of the `sample`.

    `measures` holds the scores too. `remarks` say in sentences how the files were read, and `doubts` what
    the user should check. They go into reports, with `left_out`, and name no respondent. Ids never do.
    """

    sample: Sample
    measures: Mapping[str, Measure]
    variables: Mapping[str, Variable]
    left_out: Sequence[LeftOut] = ()
    remarks: Sequence[str] = ()
    doubts: Sequence[Note] = ()
    words: Words = USUAL
    dates: Measure | None = None

    @property
    def across(self) -> Across:
        """What the measures repeat over. Occasions, if they differ in that."""
        kinds = {measure.across for measure in self.measures.values()}
        return kinds.pop() if len(kinds) == 1 else "occasion"

    def items_of(self, name: str) -> Measure:
        """A measure, or the items that a score adds up, under the score's name and with its key."""
        score = self.measures[name]
        if score.key is None:
            return score
        source, items = self.measures[score.key.source], score.key.items
        values = source.values[:, [source.items.index(item) for item in items]]
        return replace(source, name=name, label=score.label, items=items, values=values, key=score.key)

    def take(self, rows: NDArray[np.intp]) -> Self:
        return replace(
            self,
            sample=self.sample.take(rows),
            dates=self.dates and replace(self.dates, values=self.dates.values[rows]),
            measures={name: replace(m, values=m.values[rows]) for name, m in self.measures.items()},
            variables={name: replace(v, values=v.values[rows]) for name, v in self.variables.items()},
        )
