"""`kappa`: whether people give the same categorical answer again."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Self

from pydantic import Field

from retest.analyses import verdicts
from retest.analyses.bibliography import method
from retest.analyses.frame import Caution, PerMeasure, Placed
from retest.analyses.headlines import estimate_text, estimated, finding_of, item_points, point
from retest.analyses.kappa import tables
from retest.analyses.kappa.item_table import ITEMS, item_rows
from retest.analyses.kappa.tables import AGREEMENT, BATTERY, COEFFICIENT, OVERALL, POOLED, pair_coefficient
from retest.analyses.options import CATEGORICAL, MeasuresOptions, Needs
from retest.analyses.pairs import heat_map
from retest.analyses.rows import span, well_founded
from retest.analyses.verdicts import LANDIS_KOCH, tally
from retest.results import formatting
from retest.results.figures import Figure, Point
from retest.results.formatting import APA, PLAIN, Style, coefficient, count, counted, listing, percent
from retest.results.report import Concern, Conclusion, Finding, Method
from retest.results.tables import Row, Table
from retest.stats.agreement.interval import Interval

# Agreement from which a low kappa surprises, and chance agreement that means one answer dominates.
_HIGH_AGREEMENT = 0.8
_LOPSIDED_CHANCE = 0.68


class KappaOptions(MeasuresOptions):
    needs = Needs(
        CATEGORICAL,
        "Kappa asks whether the same category was chosen, and a score has no categories. Use icc.",
    )

    interval: Interval = "small_sample"
    """small_sample keeps its 95% in small studies; wald reproduces SPSS, SAS and R."""
    criterion: float = Field(default=0.6, ge=0, le=1)
    """The lowest kappa that is good enough."""


class Kappa(PerMeasure[KappaOptions]):
    """`items` has each item's leading coefficient, `by_pair` each pair's, and `headline` the measure's."""

    heading = "Agreement on {}"
    question = "Are the same answers given each time, more often than chance would bring about?"
    tables = (*tables.STORED, ITEMS)

    def rows(self) -> Iterator[Placed]:
        return tables.measure_rows(self.pairs, self.panel.sample.counts, self.options.interval)

    def judge(self) -> None:
        leading = pair_coefficient(self.measure)
        self.by_pair = self[AGREEMENT].where(coefficient=leading).rows
        self.items = self.each_item(leading)
        self.headline = (self[BATTERY].rows or self[POOLED].rows or self.items)[0]
        self.item_quantity = COEFFICIENT.labels[leading]
        self.quantity = "pooled " * (len(self.by_pair) > 1) + self.item_quantity
        overall = self.items if self.many_occasions else ()
        pooled = self[POOLED].rows if leading == "kappa" else ()
        for row in (*self.by_pair, *self[BATTERY].rows, *overall, *pooled):
            verdicts.judge(row, self.options.criterion, LANDIS_KOCH)
        self._deciders = self._find_deciders()
        first_to_last = max(self.pairs, key=lambda pair: (-pair.positions[0], pair.positions[1]))
        self[ITEMS] = item_rows(first_to_last, self.items, self.each_item("observed"), self.each_item("ac1"))

    def each_item(self, name: str) -> Sequence[Row]:
        """One coefficient of each item, over all its occasions."""
        return self[OVERALL if self.many_occasions else AGREEMENT].where(coefficient=name).rows

    def analysed(self) -> Sequence[Row]:
        return self.by_pair

    def rationale(self) -> Iterator[str]:
        yield "Kappa suits answers that are categories: it counts the agreement that is not due to chance."
        if self.measure.level == "ordinal":
            yield "Where they are ordered, weights give part credit for a near miss."
        if self.many_occasions:
            yield (
                "With three or more occasions it is pooled over their pairs, so the yardstick stays the same."
            )

    def finding(self) -> Finding:
        row = self.headline
        if row["estimate"] is None:
            text = f"no {self.quantity} can be given. {row['note']}"
        else:
            text = f"{self.quantity} {estimate_text(row, PLAIN)}, {row['band']} agreement."
            text += f" {tally(self.items)}" if self.is_battery else ""
        return finding_of(self.label, text, self.quantity, row)

    def conclusion(self) -> Conclusion:
        items = self.items if self.is_battery else ()
        return verdicts.conclusion_on(f"agreement on {self.label}", self.headline, self.measure, items)

    def paragraphs(self, measures: Sequence[Self]) -> Iterator[str]:
        """Single questions that meet the criterion share a sentence."""
        yield from next(filter(None, (list(each._against_simple_agreement()) for each in measures)), ())
        met = [each for each in measures if len(each.by_pair) == 1 and each.headline["verdict"] == "met"]
        if len(met) > 1:
            bands = listing(list(dict.fromkeys(each.headline["band"] for each in met)), conjunction="or")
            yield (
                f"For {listing([each.label for each in met])}, the whole interval is at or above the "
                f"criterion of {coefficient(self.options.criterion)}, and agreement is {bands} by the rule "
                f"of {LANDIS_KOCH.rule}."
            )
            measures = [each for each in measures if each not in met]
        yield from super().paragraphs(measures)

    def _against_simple_agreement(self) -> Iterator[str]:
        rows = self[POOLED].rows or self[AGREEMENT].where(coefficient="kappa").rows
        if row := next((row for row in rows if row["estimate"] is not None), None):
            yield (
                f"Simple agreement counts lucky matches too. For {'the average item of ' * self.is_battery}"
                f"{self.label}, {row['first']} and {row['second']} matched for {percent(row['observed'])} of "
                f"people, and {percent(row['chance'])} would by chance alone. Kappa puts chance at 0 and "
                f"perfect agreement at 1, which here gives {coefficient(row['estimate'])}"
                f"{' without weights' if self.measure.level == 'ordinal' else ''}."
            )

    def sentences(self, style: Style) -> Iterator[str]:
        row = self.headline
        if style.apa:
            yield from self._results()
        elif row["estimate"] is None:
            yield f"{formatting.sentence_case(self.label)} has no {self.quantity}. {row['note']}"
        else:
            yield f"{formatting.sentence_case(self.label)}: {self.quantity} is {LANDIS_KOCH.reading(row)}."
            yield verdicts.verdict_sentence(row)
            yield from (each.sentence(style) for each in self._deciders)
            yield from self._range(style) if len(self.by_pair) > 1 else self._commonest_switch()

    def _results(self) -> Iterator[str]:
        row = self.headline
        if row["estimate"] is None:
            yield f"For {self.label}, {self.quantity} could not be estimated (n = {count(row['n'])})."
            return
        yield (
            f"Agreement on {self.label} was {row['band']}, {self.quantity} = {estimate_text(row, APA)}, "
            f"n = {count(row['n'])}{verdicts.verdict_clause(row)}."
        )
        yield from (each.sentence(APA) for each in self._deciders)
        if self.is_battery:
            yield f"Each item had answers from {span(item['n'] for item in self.items)}."
            yield from self._range(APA)
            yield tally(self.items)
            yield from verdicts.short_items(self.measure, self.items)
            return
        observed = self.each_item("observed")[0]
        yield (
            f"Observed agreement was {percent(observed['estimate'])}"
            + "".join(
                f"; {name} was {estimate_text(other, APA)}"
                + f", n = {count(other['n'])}" * (other["n"] != row["n"])
                for name, key in (
                    ("Fleiss's kappa", "fleiss"),
                    ("Krippendorff's alpha", "krippendorff"),
                    ("AC1", "ac1"),
                )
                for other in estimated(self.each_item(key))
            )
            + "."
        )
        yield from self._range(APA)

    def _range(self, style: Style) -> Iterator[str]:
        """Over the items of a battery, or else over the pairs of occasions."""

        def named(row: Row) -> str:
            pair = f"{row.get('first')} and {row.get('second')}"
            name = self.measure.item_name(row["item"]) if self.is_battery else pair
            return f"{style.coefficient(row['estimate'], row['criterion'])} ({name})"

        rows = estimated(self.items if self.is_battery else self.by_pair)
        over = "items" if self.is_battery else "pairs"
        if rows and rows[0]["estimate"] < rows[-1]["estimate"]:
            yield (
                f"For single {over}, {self.item_quantity} ranged from {named(rows[0])} to {named(rows[-1])}."
            )

    def _commonest_switch(self) -> Iterator[str]:
        switches = self[tables.SWITCHES].rows
        # A tie, or a switch that one or two people made, is no pattern.
        if switches and (row := switches[0])["n"] > max([2, *(other["n"] for other in switches[1:])]):
            switch = f"from “{row['first_category']}” to “{row['second_category']}”"
            yield f"The commonest switch was {switch} ({counted(row['n'])})."

    def overview(self) -> Iterator[Figure]:
        alone, criterion = len(self.peers) == 1, self.options.criterion
        points = [each for peer in self.peers for each in peer._points(alone=alone)]
        quantities = [each.item_quantity for each in self.peers]
        axis = formatting.sentence_case(listing(list(dict.fromkeys(quantities)), conjunction="or"))
        text = (
            f"{axis} with 95% intervals. One that lies wholly to the right of {coefficient(criterion)} "
            "meets the criterion."
        )
        return verdicts.against_criterion("Agreement against the criterion", text, points, axis, criterion)

    def _points(self, *, alone: bool) -> Iterator[Point]:
        if self.is_battery:
            yield from item_points(self.measure, self.items, alone=alone)
            yield point("Pooled" if alone else f"{self.label}, pooled", self.headline, summary=True)
        elif self.many_occasions and alone:
            yield from (point(f"{row['first']} and {row['second']}", row) for row in self.by_pair)
            yield point("All together", self.headline, summary=True)
        else:
            yield point(self.label, self.headline)

    def figures(self) -> Iterator[Figure]:
        """The cross-table of the item and pair that agree least."""
        for row in estimated(self.by_pair)[:1]:
            choice = f" This table has the lowest {self.item_quantity}." if len(self.by_pair) > 1 else ""
            yield Figure(
                f"Answers to {self.measure.item_name(row['item'])}",
                f"{row['first']} against {row['second']}, for {counted(row['n'])}. On the diagonal the two "
                f"answers match.{choice}",
                heat_map(self.pairs, row),
            )

    def main_tables(self) -> Iterator[Table]:
        yield self.stacked(ITEMS)

    def cautions(self) -> Iterator[Caution]:
        yield from verdicts.verdict_cautions(self.named, self.items, self.options.criterion)
        yield from (each.caution(self.label, self.quantity) for each in self._deciders)
        passed = {row["item"] for row in self.items if row["side"] != "below"}
        short = [row for row in self.by_pair if row["side"] == "below" and row["item"] in passed]
        yield Caution(
            self.named(well_founded(short, self.by_pair, lambda row: row["verdict"] == "not_met")),
            "unstable_pair",
            "Some pairs of occasions are below the criterion, though all together are not: {}.",
            Concern.BORDERLINE,
        )
        if self._paradoxes:
            yield self._prevalence_caution()
        yield Caution(
            self.named(row for row in self.items if row["ci_low"] == row["ci_high"] is not None),
            "wald_interval",
            "The Wald interval has no width for {}, which claims a certainty that no sample gives. "
            "Remove 'interval: wald' for one that allows for the sample's size.",
            Concern.MISLEADING,
        )

    def _find_deciders(self) -> list[verdicts.Decider]:
        row, interval = self.headline, self.options.interval
        # One person who can move the estimate far leaves a wide interval.
        if not row["verdict"] or (
            interval != "wald" and row["ci_high"] - row["ci_low"] <= verdicts.WIDE_MARGIN
        ):
            return []
        pooled = tables.pooled_over_all(self.measure, self.panel.sample.counts, interval)
        return verdicts.deciders(
            row, pooled.without_each + (row["estimate"] - pooled.estimate), self.panel.sample
        )

    @cached_property
    def _paradoxes(self) -> list[tuple[Row, Row]]:
        """The observed agreement and AC1 of each item whose kappa a dominant answer has pulled down."""
        others = map(self.each_item, ("kappa", "observed", "ac1"))
        return [
            (observed, ac1)
            for leading, kappa, observed, ac1 in zip(self.items, *others, strict=True)
            if leading["side"] in (None, "below")
            and (observed["estimate"] or 0) >= _HIGH_AGREEMENT
            and kappa["chance"] >= _LOPSIDED_CHANCE
        ]

    def _prevalence_caution(self) -> Caution:
        def least(rows: list[Row], show: Callable[[float], str]) -> str:
            lowest, highest = show(rows[0]["estimate"]), show(rows[-1]["estimate"])
            return f"is {lowest}" if lowest == highest else f"is at least {lowest}"

        cases = [case for each in self.peers for case in each._paradoxes]
        observed, ac1 = map(estimated, zip(*cases, strict=True))
        return Caution(
            self.named(estimated(own for own, _ in self._paradoxes)),
            "prevalence",
            "Nearly everyone gave one answer to {}, so kappa is low or undefined although agreement "
            f"{least(observed, percent)}. Report Gwet's AC1 beside it, which a dominant answer does not pull "
            f"down: it {least(ac1, coefficient) if ac1 else 'needs the other categories declared'}.",
            Concern.MISLEADING,
        )

    def methods(self) -> Iterator[Method]:
        yield method(
            f"Agreement on {self.labels()} between {self.occasions()} was described by the proportion of "
            "identical answers, Cohen's (1960) kappa and Gwet's (2008) AC1, among the people with both "
            "answers of a pair.",
            "cohen1960",
            "gwet2008",
        )
        if self.measure.level == "ordinal":
            yield method("For ordered categories, kappa had linear weights (Cohen, 1968).", "cohen1968")
        if self.many_occasions:
            yield method(
                "With three or more occasions, kappa was pooled over their pairs (Conger, 1980).",
                "conger1980",
            )
        if self.many_occasions and not self.is_battery:
            yield method(
                "Fleiss's (1971) kappa and AC1 over all occasions were computed on complete cases, and "
                "Krippendorff's alpha (Hayes & Krippendorff, 2007) on everyone with two answers.",
                "fleiss1971",
                "hayes2007",
            )
        if self.is_battery:
            text = "Kappa was pooled over items (de Vries et al., 2008), with a jackknife over people."
            yield method(text, "devries2008")
        if self.options.interval == "wald":
            yield method(
                "The 95% confidence intervals were Wald intervals (Fleiss et al., 1969).", "fleiss1969"
            )
        else:
            yield method(
                "The 95% confidence intervals were small-sample intervals, from an F approximation to the "
                "ratio of disagreement to agreement with about one pseudo-observation added."
            )
        if self.headline["band"]:
            yield LANDIS_KOCH.source
        yield verdicts.criterion_method(self.options.criterion)


TITLE, OPTIONS, run = "Agreement", KappaOptions, Kappa.run
