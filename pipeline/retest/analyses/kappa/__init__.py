"""`kappa`: whether the same category is chosen again, on another occasion or by another rater."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Self

from retest.analyses import verdicts
from retest.analyses.bibliography import method
from retest.analyses.categorical import Categorical
from retest.analyses.frame import Caution, Placed
from retest.analyses.headlines import (
    design_effect_sentence,
    estimate_text,
    estimated,
    finding_of,
    item_points,
    point,
)
from retest.analyses.kappa import item_table, reinterview, tables
from retest.analyses.kappa.cautions import paradoxes, prevalence_caution
from retest.analyses.kappa.item_table import ITEMS
from retest.analyses.kappa.methods import coefficient_methods, interval_methods
from retest.analyses.kappa.options import KappaOptions
from retest.analyses.kappa.paired import Paired
from retest.analyses.kappa.reinterview import REINTERVIEW
from retest.analyses.kappa.tables import AGREEMENT, BATTERY, COEFFICIENT, LAGS, OVERALL, POOLED
from retest.analyses.lags import Lags
from retest.analyses.pairs import MOST_FULLY_PAIRED, heat_map, well_shared
from retest.analyses.rater_profile import RATERS
from retest.analyses.rows import span, well_founded
from retest.analyses.verdicts import BANDS, tally
from retest.results import formatting
from retest.results.figures import Figure, Point
from retest.results.formatting import APA, PLAIN, Style, coefficient, count, counted, listing, percent
from retest.results.report import Concern, Conclusion, Finding, Method
from retest.results.tables import Row, Table
from retest.results.words import words
from retest.stats.agreement.rater_sample import LEAST_SAMPLED

FOR_RATERS = tables.FOR_RATERS | item_table.FOR_RATERS
_BESIDE = {"fleiss": "Fleiss's kappa", "krippendorff": "Krippendorff's alpha", "ac1": "AC1"}


class Kappa(Categorical[KappaOptions]):
    """`items` has each item's leading coefficient, `by_pair` each pair's, and `headline` the measure's."""

    heading = "Agreement on {}"
    question = "Are the same answers given each time, more often than chance would bring about?"
    tables = (*tables.STORED, ITEMS, LAGS, RATERS, REINTERVIEW)
    for_raters = FOR_RATERS

    def rows(self) -> Iterator[Placed]:
        leading, self.unsuited = self.options.leading(self.measure)
        self.bands, self.rater_count = BANDS[self.options.bands], int(self.measure.present.any(axis=0).sum())
        # Wald's intervals are there to reproduce other programs, which take the raters as fixed.
        sampled = words().rated and self.rater_count >= LEAST_SAMPLED and self.options.interval != "wald"
        self.settings = tables.Settings(leading, self.options.interval, sampled, self.is_diary)
        sample = self.panel.sample
        paired = Paired(self.pairs, sample, self.options.interval) if self.pairs else None
        yield from tables.measure_rows(self.measure, paired, sample.weighting, self.settings)
        yield REINTERVIEW, reinterview.reinterview_rows(paired) if paired and self.options.reinterview else ()
        if self.is_long_series:
            yield LAGS, tables.lag_rows(self.measure, sample.weighting, self.settings)
        yield RATERS, self.raters.rows if self.raters else ()

    def judge(self) -> None:
        leading = self.settings.leading
        self.by_pair = self[AGREEMENT].where(coefficient=leading).rows
        self.items = self.each_item(leading)
        self.headline = (self[BATTERY].rows or self[POOLED].rows or self.items)[0]
        self.item_quantity = COEFFICIENT.labels[leading]
        self.quantity = self.item_quantity
        if self.is_battery or (self.many_occasions and leading in ("kappa", "linear", "quadratic")):
            whose, mark, name = self.quantity.rpartition("'s ")
            self.quantity = f"{whose}{mark}pooled {name}"
        # The rules of thumb are for coefficients that allow for chance.
        criterion, bands = self.options.criterion, None if leading == "observed" else self.bands
        for row in (*self.by_pair, *self[POOLED].rows * (leading == "kappa")):
            verdicts.judge(row, criterion, bands)
        for row in (*self[BATTERY].rows, *self[OVERALL].where(coefficient=leading).rows):
            # More subjects cannot settle a doubt that comes from the choice of raters.
            verdicts.judge(row, criterion, bands, forecast=not self.settings.sampled_raters)
        reinterview.judge(self[REINTERVIEW])
        lagged = next((row["coefficient"] for row in self[LAGS].rows), leading)
        self.lags = Lags(self.label, COEFFICIENT.labels[lagged], self[LAGS].rows, criterion)
        self._deciders = self._find_deciders()
        levels = item_table.levels(self.measure, self.pairs, self.panel.sample)
        self[ITEMS] = item_table.item_rows(
            levels, self.items, self.each_item("observed"), self.each_item("ac1")
        )

    def each_item(self, name: str) -> Sequence[Row]:
        """One coefficient of each item, over all its occasions."""
        return self[OVERALL if self[OVERALL].rows else AGREEMENT].where(coefficient=name).rows

    def analysed(self) -> Sequence[Row]:
        return self.items

    def title(self) -> str:
        return f"Inter-rater agreement on {self.labels(3)}" if words().rated else super().title()

    def asked(self) -> str:
        rated = (
            "Do the raters give the same $people the same rating, more often than chance would bring about?"
        )
        return rated if words().rated else self.question

    def suited(self, table: Table) -> Table:
        """Two headings follow the options, and a caption the design."""
        chosen = {"band": self.bands.columns[0].heading}
        if table.name == ITEMS.name and self.options.coefficient:
            chosen["kappa"] = "Estimate"
        values = tuple(each.titled(chosen.get(each.name, each.heading)) for each in table.values)
        if table.name == ITEMS.name and self.measure.across != "occasion":
            table = replace(table, caption=item_table.UNORDERED)
        return super().suited(replace(table, values=values))

    def rationale(self) -> Iterator[str]:
        yield "Kappa suits answers that are categories: it counts the agreement that is not due to chance."
        if self.measure.level == "ordinal":
            yield "Where they are ordered, weights give part credit for a near miss."
        if self.measure.across == "repeat":
            yield "The repeats are in no order, so only coefficients that ignore their order are given."
        elif self.many_occasions:
            yield (
                f"With three or more {words().occasions} it is pooled over their pairs, so the yardstick "
                "stays the same."
            )

    def finding(self) -> Finding:
        row = self.headline
        if row["estimate"] is None:
            text = f"no {self.quantity} can be given. {row['note']}"
        else:
            text = f"{self.quantity} {estimate_text(row, PLAIN)}" + (
                f", {row['band']} agreement." if row["band"] else "."
            )
            text += f" {tally(self.items)}" if self.is_battery else ""
        return finding_of(self.label, text, self.quantity, row)

    def conclusion(self) -> Conclusion:
        items = self.items if self.is_battery else ()
        subject = f"{'inter-rater ' * words().rated}agreement on {self.label}"
        return self.lags.qualified(verdicts.conclusion_on(subject, self.headline, self.measure, items))

    def paragraphs(self, measures: Sequence[Self]) -> Iterator[str]:
        """Single questions that meet the criterion share a sentence."""
        yield from next(filter(None, (list(each._against_simple_agreement()) for each in measures)), ())
        met = [
            each
            for each in measures
            if len(each.by_pair) == 1 and each.headline["verdict"] == "met" and not self.options.reinterview
        ]
        if len(met) > 1 and self.options.coefficient != "observed":
            bands = listing(list(dict.fromkeys(each.headline["band"] for each in met)), conjunction="or")
            yield (
                f"For {listing([each.label for each in met])}, the whole interval is at or above the "
                f"criterion of {coefficient(self.options.criterion)}, and agreement is {bands} by the rule "
                f"of {self.bands.rule}."
            )
            measures = [each for each in measures if each not in met]
        yield from super().paragraphs(measures)

    def paragraph(self) -> list[str]:
        of_raters = self.raters.sentences(PLAIN, agreement=True) if self.raters else ()
        return [text for text in (*super().paragraph(), " ".join(of_raters)) if text]

    def _against_simple_agreement(self) -> Iterator[str]:
        rows = self[POOLED].rows or self[AGREEMENT].where(coefficient="kappa").rows
        if (
            (self.measure.across != "occasion" or self.is_diary)
            and self[OVERALL].rows
            and not self.is_battery
        ):
            rows = tuple(self.each_item("kappa") or self.each_item("fleiss"))
        if row := next((row for row in well_shared(rows) if row["estimate"] is not None), None):
            two = f"{row['first']} and {row['second']}" if "first" in row else f"two {words().occasions}"
            yield (
                f"Simple agreement counts lucky matches too. For {'the average item of ' * self.is_battery}"
                f"{self.label}, {two} matched for {percent(row['observed'])} of {words().people}, and "
                f"{percent(row['chance'])} would by chance alone. Kappa puts chance at 0 and "
                f"perfect agreement at 1, which here gives {coefficient(row['estimate'])}"
                f"{' without weights' if self.measure.level == 'ordinal' else ''}."
            )

    def sentences(self, style: Style) -> Iterator[str]:
        row = self.headline
        if style.apa:
            yield from self._results()
            yield from self.raters.sentences(APA, agreement=True) if self.raters else ()
        elif row["estimate"] is None:
            yield f"{formatting.sentence_case(self.label)} has no {self.quantity}. {row['note']}"
        else:
            reading = self.bands.reading(row) if row["band"] else estimate_text(row, PLAIN)
            yield f"{formatting.sentence_case(self.label)}: {self.quantity} is {reading}."
            yield verdicts.verdict_sentence(row)
            if self.settings.sampled_raters:
                yield (
                    f"The interval takes the {count(self.rater_count)} raters as a sample of those who "
                    "might rate."
                )
            yield from (each.sentence(style) for each in self._deciders)
            yield from (
                self._range(style) if self.is_battery or self.many_occasions else self._commonest_switch()
            )
        yield from self.lags.sentences(style)
        yield from design_effect_sentence(row, style)
        yield from reinterview.sentences(self.measure, self[REINTERVIEW], style)

    def _results(self) -> Iterator[str]:
        row = self.headline
        if row["estimate"] is None:
            yield f"For {self.label}, {self.quantity} could not be estimated (n = {count(row['n'])})."
            return
        yield (
            f"{'Inter-rater agreement' if words().rated else 'Agreement'} on {self.label} was "
            f"{row['band'] or 'measured'}, {self.quantity} = {estimate_text(row, APA)}, "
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
                for key, name in _BESIDE.items()
                if key != self.settings.leading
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

        rows = estimated(self.items if self.is_battery else well_shared(self.by_pair))
        over = "items" if self.is_battery else "pairs"
        # Of hundreds of pairs, the lowest and the highest are chance.
        if rows and rows[0]["estimate"] < rows[-1]["estimate"] and (self.is_battery or not self.is_diary):
            yield (
                f"For single {over}, {self.item_quantity} ranged from {named(rows[0])} to {named(rows[-1])}."
            )

    def _commonest_switch(self) -> Iterator[str]:
        switches = () if self.panel.sample.design else self[tables.SWITCHES].rows
        # A tie, or a switch that one or two people made, is no pattern.
        if switches and (row := switches[0])["n"] > max([2, *(other["n"] for other in switches[1:])]):
            first, second = f"“{row['first_category']}”", f"“{row['second_category']}”"
            switch = f"switch was from {first} to {second}"
            if words().rated:
                switch = f"disagreement was {first} from {row['first']} and {second} from {row['second']}"
            yield f"The commonest {switch} ({counted(row['n'])})."

    def overview(self) -> Iterator[Figure]:
        alone, criterion = len(self.peers) == 1, self.options.criterion
        yield from self.raters.figures(agreement=True) if self.raters and alone else ()
        yield from self.lags.figures() if alone else ()
        points = [each for peer in self.peers for each in peer._points(alone=alone)]
        quantities = [each.item_quantity for each in self.peers]
        axis = formatting.sentence_case(listing(list(dict.fromkeys(quantities)), conjunction="or"))
        text = (
            f"{axis} with 95% intervals. One that lies wholly to the right of {coefficient(criterion)} "
            "meets the criterion."
        )
        yield from verdicts.against_criterion(
            "Agreement against the criterion", text, points, axis, criterion
        )

    def _points(self, *, alone: bool) -> Iterator[Point]:
        if self.is_battery:
            yield from item_points(self.measure, self.items, alone=alone)
            yield point("Pooled" if alone else f"{self.label}, pooled", self.headline, summary=True)
        elif self.many_occasions and alone and not self.is_diary:
            yield from (
                point(f"{row['first']} and {row['second']}", row) for row in well_shared(self.by_pair)
            )
            yield point("All together", self.headline, summary=True)
        else:
            yield point(self.label, self.headline)

    def figures(self) -> Iterator[Figure]:
        """The cross-table of the item and pair that agree least, after any figures of the raters."""
        yield from self.raters.figures(agreement=True) if self.raters and len(self.peers) > 1 else ()
        if len(self.peers) > 1:
            yield from self.lags.figures()
        for row in () if self.is_diary else estimated(well_shared(self.by_pair))[:1]:
            choice = f" This table has the lowest {self.item_quantity}." if len(self.by_pair) > 1 else ""
            yield Figure(
                f"{'Ratings of' if words().rated else 'Answers to'} {self.measure.item_name(row['item'])}",
                f"{row['first']} against {row['second']}, for {counted(row['n'])}. On the diagonal the two "
                f"answers match.{' The counts are not weighted.' * bool(self.panel.sample.design)}{choice}",
                heat_map(self.pairs, row),
            )

    def main_tables(self) -> Iterator[Table]:
        yield self.stacked(ITEMS)
        yield reinterview.shown_table(self.stacked(REINTERVIEW).rows)
        yield from self.rater_table(agreement=True)

    def cautions(self) -> Iterator[Caution]:
        yield from verdicts.verdict_cautions(self.named, self.items, self.options.criterion)
        yield from (each.caution(self.label, self.quantity) for each in self._deciders)
        passed = {row["item"] for row in self.items if row["side"] != "below"}
        short = [
            row
            for row in self.by_pair
            if row["side"] == "below" and row["item"] in passed and not (self.raters or self.is_diary)
        ]
        yield Caution(
            self.named(short and well_founded(short, self.by_pair, lambda row: row["verdict"] == "not_met")),
            "unstable_pair",
            "Some pairs of $occasions are below the criterion, though all together are not: {}.",
            Concern.BORDERLINE,
        )
        yield from self.pair_cautions()
        yield from self.lags.cautions()
        yield Caution(
            self.label * bool(self.unsuited),
            "coefficient",
            f"'coefficient: {self.options.coefficient}' {self.unsuited}, so {self.item_quantity} leads for "
            "{}.",
            Concern.MISLEADING,
        )
        if self.raters and (named := [row["rater"] for row in self.raters.named(agreement=True)]):
            text = "Some raters stand out from the others on {}. Retrain them first."
            yield Caution(f"{self.label} ({listing(named)})", "retrain", text, Concern.DRIFT)
        if self._paradoxes and self.settings.leading not in (
            "ac1",
            "ac2",
            "ac2_quadratic",
            "pabak",
            "observed",
        ):
            every = [case for each in self.peers for case in each._paradoxes]
            yield prevalence_caution(self.named(estimated(own for own, _ in self._paradoxes)), every)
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
        if (
            not row["verdict"]
            or self.settings.leading.startswith("krippendorff")
            or (interval != "wald" and row["ci_high"] - row["ci_low"] <= verdicts.WIDE_MARGIN)
        ):
            return []
        pooled = tables.pooled_over_all(self.measure, self.panel.sample.weighting, self.settings)
        return verdicts.deciders(
            row, pooled.without_each + (row["estimate"] - pooled.estimate), self.panel.sample
        )

    @cached_property
    def _paradoxes(self) -> list[tuple[Row, Row]]:
        kappas = self.each_item("kappa") or self.each_item("fleiss")
        return paradoxes(self.items, kappas, self.each_item("observed"), self.each_item("ac1"))

    def methods(self) -> Iterator[Method]:
        many = len(self.measure.occasions) > MOST_FULLY_PAIRED
        between = counted(self.rater_count, words().occasion) if many else self.occasions()
        yield from coefficient_methods(self.measure, self.settings, self.labels(), between)
        yield from interval_methods(self.measure, self.settings)
        yield from self.lags.methods()
        if self[REINTERVIEW].rows:
            yield reinterview.METHOD
        if self.panel.sample.design and self.options.interval != "wald":
            yield method("They were found on the effective sample size (Korn & Graubard, 1999).", "korn1999")
        if self.raters:
            yield self.raters.method()
        if self.headline["band"]:
            yield self.bands.source
        yield verdicts.criterion_method(self.options.criterion)


TITLE, OPTIONS, run = "Agreement", KappaOptions, Kappa.run
