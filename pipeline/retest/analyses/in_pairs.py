"""The frame of the analyses that compare two occasions or raters at a time."""

from collections.abc import Iterator
from functools import cached_property
from typing import ClassVar, TypeVar

from retest.analyses.frame import Caution, PerMeasure
from retest.analyses.options import MeasuresOptions
from retest.analyses.pairs import (
    LEAST_SHARED,
    MOST_FULLY_PAIRED,
    Pair,
    WhichPairs,
    chosen_pairs,
    most_pairs,
    own_categories,
    pairs,
    pairs_shown,
)
from retest.data.limits import MAX_TABLE_CELLS, MAX_TABLES
from retest.data.panel import Panel
from retest.errors import NotApplicableError, Problem
from retest.results.formatting import count, counted
from retest.results.words import words

_MOST_ADVISED_IN_FULL = 30


class PairOptions(MeasuresOptions):
    # Whether each item's tables may leave out categories that only other items use.
    trims_tables: ClassVar[bool] = False

    pairs: WhichPairs = "chosen"
    """Of more than six occasions or raters, the chosen pairs that matter most, or all."""

    def problems(self, panel: Panel) -> Iterator[Problem]:
        yield from super().problems(panel)
        for name in self.measures:
            measure = panel.measures[name].on_occasions(self.occasions or (), self.raters or ())
            most = (most_pairs(len(set(own)), across, self.pairs) for across, own in measure.facets.items())
            tables = len(measure.items) * max(most, default=0)
            trimmed = own_categories(measure, panel.sample) if self.trims_tables else None
            width = len(measure.categories) if trimmed is None else trimmed.shape[1]
            if (tables > MAX_TABLES or tables * width**2 > MAX_TABLE_CELLS) and not self.needs.unmet(measure):
                fewer = "Remove 'pairs: all'" if self.pairs == "all" else "Use fewer items or occasions"
                yield Problem(
                    f"'{name}' would need {counted(tables, 'table')} of {count(width)} × {count(width)} "
                    f"categories, past the limit of {count(MAX_TABLES)} tables or {count(MAX_TABLE_CELLS)} "
                    f"cells. {fewer}{', or join rare categories' * (tables <= MAX_TABLES)}.",
                    ("measures",),
                )


OptionsType = TypeVar("OptionsType", bound=PairOptions)


class InPairs(PerMeasure[OptionsType]):
    # False if the analysis has more than pairs to go on.
    needs_pairs: ClassVar[bool] = True

    @cached_property
    def positions(self) -> list[tuple[int, int]]:
        chosen = chosen_pairs(self.measure, self.panel.sample.counts, self.options.pairs)
        if self.needs_pairs and not chosen:
            few = f"no two raters share {LEAST_SHARED} {words().people}"
            reason = "the repeats are in no order" if self.measure.across == "repeat" else few
            raise NotApplicableError(
                f"This analysis compares pairs, but for {self.label} {reason}. Use kappa."
            )
        return chosen

    @cached_property
    def pairs(self) -> list[Pair]:
        return list(pairs(self.measure, self.panel.sample, self.positions, trim=self.options.trims_tables))

    @property
    def is_long_series(self) -> bool:
        return len(self.measure.occasions) > MOST_FULLY_PAIRED and self.measure.across == "occasion"

    @property
    def is_diary(self) -> bool:
        """So many occasions that a pair of them gets only its leading results."""
        return self.is_long_series and self.options.pairs == "chosen"

    def some_pairs(self) -> Caution:
        text = pairs_shown(self.measure, len(self.positions)) * (self.options.pairs == "chosen")
        advice = " Set 'pairs: all' for the rest." * (len(self.measure.occasions) <= _MOST_ADVISED_IN_FULL)
        return Caution(self.label * bool(text), "some_pairs", text + advice)
