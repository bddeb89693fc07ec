"""`marginal_homogeneity`: whether the answers as a whole drifted between occasions, or differ by rater."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Self

from retest.analyses import drift
from retest.analyses.bibliography import method
from retest.analyses.categorical import Categorical, CategoricalOptions
from retest.analyses.drift import McNemarOptions, significant
from retest.analyses.frame import Caution, Placed
from retest.analyses.marginal_homogeneity import surveyed, tables
from retest.analyses.marginal_homogeneity.account import Account, still_allowed
from retest.analyses.marginal_homogeneity.figures import change_by_item, margins
from retest.analyses.marginal_homogeneity.methods import overall_methods, pair_methods
from retest.analyses.marginal_homogeneity.tables import BATTERY, CATEGORIES, OVERALL, PAIRS, TEST
from retest.analyses.marginal_homogeneity.tested import all_raters_row, measure_rows
from retest.analyses.options import CATEGORICAL, Needs
from retest.analyses.pairs import MOST_FULLY_PAIRED, well_shared
from retest.analyses.rater_profile import NAMING_LEVEL, RATERS
from retest.analyses.sample.first_answers import SELECTIVE, returned_selectively
from retest.data.panel import Measure
from retest.results.figures import Figure
from retest.results.formatting import Style, listing
from retest.results.report import Concern, Conclusion, Finding, Method
from retest.results.tables import Row, Table
from retest.results.words import words

_MOST_ITEMS_LISTED = 10


class _NeedsOrder(Needs):
    def unmet(self, measure: Measure) -> str:
        unordered = (
            f"The repeats of {measure.label} are in no order, so they have no first and second whose shares "
            "could differ. Use kappa for their agreement."
        )
        return super().unmet(measure) or unordered * (measure.across == "repeat")


class HomogeneityOptions(McNemarOptions, CategoricalOptions):
    needs = _NeedsOrder(
        CATEGORICAL,
        "These tests compare the shares of categories. For a shift in a score, see the bias in icc.",
    )


class Homogeneity(Categorical[HomogeneityOptions]):
    heading = "Drift in {}"
    question = "Did the answers as a whole shift from one occasion to another?"
    for_raters = tables.FOR_RATERS
    tables = (*tables.STORED, RATERS)

    def rows(self) -> Iterator[Placed]:
        measure, counts = self.measure, self.panel.sample.counts
        if design := self.panel.sample.design:
            yield from surveyed.measure_rows(measure, self.pairs, design)
            return
        yield from measure_rows(measure, self.pairs, counts, self.options.mcnemar, is_diary=self.is_diary)
        if self.raters:
            yield RATERS, self.raters.rows
            if self.is_battery and measure.level != "nominal" and len(measure.occasions) > MOST_FULLY_PAIRED:
                yield BATTERY, all_raters_row(measure, self.raters.marks, counts)

    def judge(self) -> None:
        def tested(table: Table, **cells: object) -> list[Row]:
            return [row for row in self[table].where(**cells).rows if row["p_value"] is not None]

        by_pair, scores, whole = tested(PAIRS, leads=True), tested(PAIRS, test="mean_score"), tested(BATTERY)
        tests = tested(OVERALL, leads=True) or by_pair
        drift.share_level(whole, self.measure, self.options.adjust)
        drifted, shifted = significant(tests), significant(whole)
        if self.many_occasions:
            # The overall test spreads its power thin, so sharper ones count too, at a stricter level.
            for row in significant([*by_pair, *tested(OVERALL, test="mean_score")]):
                if row["p_adjusted"] < NAMING_LEVEL and all(row["item"] != each["item"] for each in drifted):
                    drifted.append(row)
        if self.raters and self.raters.biased and not (found := shifted if self.is_battery else drifted):
            rater = min(self.raters.biased, key=lambda row: row["bias_p"])
            p_values = dict.fromkeys(("p_value", "p_adjusted"), rater["bias_p"])
            found.append(
                {"measure": self.measure.name, "item": None, "test": "rater", "n": rater["n"], **p_values}
            )
        changes = by_pair if self.measure.level == "binary" else tested(CATEGORIES)
        self.account = Account(
            self.measure, self.raters, tests, whole, drifted, shifted, by_pair, changes, scores
        )
        self.permuted = any(row["test"] == "permutation" for row in tests)

    def analysed(self) -> Sequence[Row]:
        return self[OVERALL].rows or self[PAIRS].rows

    def title(self) -> str:
        return f"Rater bias in {self.labels(3)}" if words().rated else super().title()

    def asked(self) -> str:
        return (
            "Do some raters lean towards other ratings than the rest do?" if words().rated else self.question
        )

    def suited(self, table: Table) -> Table:
        if not self.panel.sample.design:
            return super().suited(table)
        said, test = tables.FOR_A_SURVEY, replace(TEST, labels={**TEST.labels, "mcnemar": "Design-based t"})
        keys, values = (
            tuple(test if each == TEST else each.titled(said.get(each.heading, each.heading)) for each in own)
            for own in (table.keys, table.values)
        )
        return super().suited(
            replace(table, caption=said.get(table.caption, table.caption), keys=keys, values=values)
        )

    def priority(self) -> float:
        return not self.account.moved

    def rationale(self) -> Iterator[str]:
        if words().rated:
            yield (
                "Agreement can be high while one rater leans one way. These tests compare how often each "
                f"rater gives each rating, and allow for which {words().people} they rated."
            )
        else:
            yield (
                "Agreement can be high while the whole group leans one way. These tests compare the share of "
                f"each answer between occasions, and allow for the same {words().people} answering each time."
            )
        if self.permuted:
            few = "raters rate little or seldom differ" if words().rated else f"few {words().people} changed"
            yield f"Where {few}, a permutation test takes the place of chi-square."

    def finding(self) -> Finding:
        return self.account.finding()

    def conclusion(self) -> Conclusion:
        told = self.account
        signed = told.drifted if self.measure.level == "binary" else significant(told.scores)
        signed = told.shifted if self.is_battery else signed
        way = (
            ""
            if self.many_occasions or not signed
            else "upwards"
            if signed[0]["estimate"] > 0
            else "downwards"
        )
        return drift.drift_conclusion(self.measure, bool(told.tests), [*told.drifted, *told.shifted], way)

    def paragraphs(self, measures: Sequence[Self]) -> Iterator[str]:
        """Several measures without drift share one paragraph."""
        quiet = [each for each in measures if each.account.tests and not each.account.moved]
        yield from super().paragraphs([each for each in measures if len(quiet) < 2 or each not in quiet])
        if len(quiet) > 1:
            labels = listing([each.label for each in quiet], conjunction="or")
            allowed = still_allowed([row for each in quiet for row in each.account.changes])
            yield f"There was no clear {words().drift} in {labels}. {allowed}"

    def sentences(self, style: Style) -> Iterator[str]:
        told = self.account
        yield from told.sentences(style)
        clear = [*told.drifted, *told.shifted, *significant(told.by_pair)]
        if told.moved and not words().rated and returned_selectively(self.measure, self.panel, clear):
            yield SELECTIVE

    def figures(self) -> Iterator[Figure]:
        told = self.account
        yield from self.raters.figures(agreement=False) if self.raters else ()
        if self.is_battery and told.changes:
            yield change_by_item(self.measure, told.scores or told.changes)
        if told.tests and (told.drifted or not self.is_battery):
            test = told.clearest
            overall = self[tables.OVERALL_MARGINS].where(item=test["item"])
            complete = {row["occasion"] for row in overall.rows if row["n"] == test["n"]}
            if "first" not in test and len(complete) == len(self.measure.occasions):
                yield from margins(self.measure, test, overall)
            # With gaps, only the margins of a pair are those of the same people.
            elif own := well_shared([row for row in told.by_pair if row["item"] == test["item"]]):
                yield from margins(
                    self.measure, min(own, key=lambda row: row["p_value"]), self[tables.MARGINS]
                )

    def main_tables(self) -> Iterator[Table]:
        rows = [row for each in self.peers for row in each._leading_rows()]
        remarks = []
        if any(each.is_battery for each in self.peers):
            remarks.append("Of a set of items, those with the clearest evidence of $drift are listed.")
        if any(
            row.get("ci_low") and row["ci_low"] * row["ci_high"] > 0 and not significant([row])
            for row in rows
        ):
            remarks.append(
                "Intervals are unadjusted and less cautious than the tests, so one may just exclude 0."
            )
        yield self.suited(replace(tables.MAIN, caption=" ".join(remarks))).fill(rows)
        yield from self.rater_table(agreement=False)

    def _leading_rows(self) -> list[Row]:
        told = self.account
        # A mean score is no share, so it stands in the sentences and not in this column.
        blank = {} if self.measure.level == "binary" else dict.fromkeys(("estimate", "ci_low", "ci_high"))
        whole = told.shifted[:1] or sorted(told.whole, key=lambda row: row["p_value"])[:1]
        shown: list[Row] = [{"test": "battery"} | row | blank for row in whole]
        if self.is_battery:
            shown += (
                told.drifted[:_MOST_ITEMS_LISTED] or sorted(told.tests, key=lambda row: row["p_value"])[:1]
            )
        else:
            pairs = significant(told.by_pair)[:_MOST_ITEMS_LISTED] * told.moved
            shown += {id(row): row for row in (*told.tests, *told.drifted, *pairs)}.values()
        return [row if self.many_occasions else row | {"first": None, "second": None} for row in shown]

    def cautions(self) -> Iterator[Caution]:
        told, say = self.account, words()
        whole = f"{self.label} (all items together)" * bool(told.shifted)
        opening = "The raters differ systematically on" if say.rated else "Answers drifted in"
        for where in (whole, self.named({"item": row["item"]} for row in told.drifted)):
            yield Caution(where, "drift", f"{opening} {{}}. {drift.advice()}", Concern.DRIFT)
        yield from self.pair_cautions()
        few = f"too few {say.people} moved in or out of some categories"
        few = f"the raters share or differ on too few {say.people}" if say.rated else few
        yield Caution(
            self.label * self.permuted,
            "sparse",
            f"For {{}}, {few} for chi-square. "
            "Report the permutation test; the others are listed for comparison with other programs.",
        )
        few = "the raters differed too seldom" if say.rated else f"too few {say.people} changed"
        yield Caution(
            self.label * any(row["note"] == drift.few_changed() for row in told.by_pair),
            "approximate",
            f"For {{}}, {few} for the chosen form of McNemar's test. Set 'mcnemar: exact' in the study file.",
            Concern.THIN_DATA,
        )

    def methods(self) -> Iterator[Method]:
        told, say = self.account, words()
        if self.panel.sample.design:
            yield from surveyed.methods(self.measure)
        elif self.pairs:
            opening = (
                f"{'The difference' if say.rated else 'Change'} in each proportion between two "
                f"{say.occasions}"
            )
            yield drift.mcnemar_method(f"{opening} was tested", self.options.mcnemar)
            adjusted = self.options.adjust != "none"
            yield from pair_methods(
                self.measure, scores=bool(told.scores), whole=bool(told.whole), adjusted=adjusted
            )
        if self.many_occasions and not self.panel.sample.design:
            yield from overall_methods(self.measure)
        if any(row["test"] == "permutation" for row in (*told.tests, *told.by_pair)):
            yield method(
                f"In sparse tables, p-values came from permuting each {say.person}'s answers across "
                f"{say.occasions}."
            )
        if self.raters:
            yield self.raters.method()
        if max(len(told.changes), len(told.tests)) > 1:
            yield drift.adjustment_method(self.options.adjust)


TITLE, OPTIONS, run = "$Drift between $occasions", HomogeneityOptions, Homogeneity.run
