"""What `kappa` and `marginal_homogeneity` share: their table of raters, and their words for raters."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import ClassVar, TypeVar

from retest.analyses.frame import Caution
from retest.analyses.in_pairs import InPairs, PairOptions
from retest.analyses.rater_profile import RaterProfile, shown_table, single_raters_absent
from retest.results.tables import Table
from retest.results.words import words


class CategoricalOptions(PairOptions):
    without_design = ""
    trims_tables = True


OptionsType = TypeVar("OptionsType", bound=CategoricalOptions)


class Categorical(InPairs[OptionsType]):
    needs_pairs = False
    # Titles, captions and headings that suit only occasions, and what stands for them among raters.
    for_raters: ClassVar[Mapping[str, str]]

    @cached_property
    def raters(self) -> RaterProfile | None:
        """Of two raters who differ, neither stands out."""
        return (
            RaterProfile(self.measure, self.panel.sample.counts)
            if words().rated and self.many_occasions and not self.panel.sample.design
            else None
        )

    def pair_cautions(self) -> Iterator[Caution]:
        yield self.some_pairs()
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
