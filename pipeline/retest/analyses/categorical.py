"""What `kappa` and `marginal_homogeneity` share: their choice of pairs, and their table of raters."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import ClassVar, TypeVar

from retest.analyses.frame import Caution, PerMeasure
from retest.analyses.options import MeasuresOptions
from retest.analyses.pairs import Pair, WhichPairs, pairs, pairs_shown
from retest.analyses.rater_profile import RaterProfile, shown_table, single_raters_absent
from retest.results.tables import Table
from retest.results.words import words

_MOST_ADVISED_IN_FULL = 30


class PairOptions(MeasuresOptions):
    without_design: ClassVar[str] = ""

    pairs: WhichPairs = "chosen"
    """Of more than six occasions or raters, the chosen pairs that matter most, or all."""


OptionsType = TypeVar("OptionsType", bound=PairOptions)


class Categorical(PerMeasure[OptionsType]):
    # Titles, captions and headings that suit only occasions, and what stands for them among raters.
    for_raters: ClassVar[Mapping[str, str]]

    @cached_property
    def pairs(self) -> list[Pair]:
        return list(pairs(self.measure, self.panel.sample, self.options.pairs))

    @cached_property
    def raters(self) -> RaterProfile | None:
        """Of two raters who differ, neither stands out."""
        return (
            RaterProfile(self.measure, self.panel.sample.counts)
            if words().rated and self.many_occasions and not self.panel.sample.design
            else None
        )

    def pair_cautions(self) -> Iterator[Caution]:
        if self.options.pairs == "chosen" and (text := pairs_shown(self.measure, len(self.pairs))):
            advice = " Set 'pairs: all' for the rest." * (
                len(self.measure.occasions) <= _MOST_ADVISED_IN_FULL
            )
            yield Caution(self.label, "some_pairs", text + advice)
        yield single_raters_absent(self.measure, self.panel.sample)

    def rater_table(self, *, agreement: bool) -> Iterator[Table]:
        return shown_table([each.raters for each in self.peers if each.raters], agreement=agreement)

    def stacked(self, table: Table) -> Table:
        return super().stacked(self.suited(table))

    def suited(self, table: Table) -> Table:
        def said(text: str) -> str:
            return self.for_raters.get(text, text) if words().rated else text

        keys, values = (
            tuple(each.titled(said(each.heading)) for each in part) for part in (table.keys, table.values)
        )
        return replace(
            table, title=said(table.title), caption=said(table.caption), keys=keys, values=values
        ).worded()
