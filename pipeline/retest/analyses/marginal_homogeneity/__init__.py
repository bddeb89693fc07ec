"""`marginal_homogeneity`: whether the answers as a whole drifted between occasions.

A test that finds nothing always comes with the change that is still allowed.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Self

from retest.analyses import drift
from retest.analyses.bibliography import method
from retest.analyses.drift import McNemarOptions, adjusted_p, allowed_change, significant
from retest.analyses.frame import Caution, PerMeasure, Placed
from retest.analyses.headlines import finding_of, point
from retest.analyses.marginal_homogeneity import tables
from retest.analyses.marginal_homogeneity.tables import CATEGORIES, OVERALL, PAIRS
from retest.analyses.options import CATEGORICAL, Needs
from retest.analyses.rows import item_phrase, row_name, span
from retest.results.figures import Figure, Margins
from retest.results.formatting import PLAIN, Style, count, counted, listing, points, sentence_case
from retest.results.report import Concern, Finding, Method
from retest.results.tables import Row, Table

_NOBODY = "nobody answered on two occasions, so drift cannot be assessed."
_TEST_NAMES = {
    "mcnemar": "McNemar's test",
    "stuart_maxwell": "Stuart-Maxwell test",
    "permutation": "permutation test",
    "cochran_q": "Cochran's Q",
    "madansky": "Madansky's test",
}
_MOST_ITEMS_LISTED = 10


class HomogeneityOptions(McNemarOptions):
    needs = Needs(
        CATEGORICAL,
        "These tests compare the shares of categories. For a shift in a score, see the bias in icc.",
    )


class Homogeneity(PerMeasure[HomogeneityOptions]):
    """`tests` has the leading test of each item that has one: the overall test, if there are more occasions.

    `by_pair` has the leading test of each pair, `changes` the change in each share, and `directions` the
    moves up and down an ordinal scale. `signs` are all the tests that survive adjustment.
    """

    heading = "Drift in {}"
    question = "Did the answers as a whole shift from one occasion to another?"
    tables = tables.STORED

    def rows(self) -> Iterator[Placed]:
        return tables.measure_rows(self.pairs, self.panel.sample.counts, self.options.mcnemar)

    def judge(self) -> None:
        def tested(table: Table, **cells: object) -> list[Row]:
            return [row for row in self[table].where(**cells).rows if row["p_value"] is not None]

        self.by_pair, self.directions = tested(PAIRS, leads=True), tested(PAIRS, test="direction")
        self.tests = tested(OVERALL, leads=True) if self.many_occasions else self.by_pair
        self.changes = self.by_pair if self.measure.level == "binary" else tested(CATEGORIES)
        self.drifted = significant(self.tests)
        self.signs = [*self.drifted, *significant(self.by_pair), *significant(self.directions)]
        self.permuted = any(row["test"] == "permutation" for row in (*self.tests, *self.by_pair))

    def analysed(self) -> Sequence[Row]:
        return self[OVERALL].rows + self[PAIRS].rows

    def priority(self) -> float:
        return not self.signs

    def _telling_changes(self) -> list[Row]:
        """Those of the items that show drift, if any do, the largest first."""
        items = {row["item"] for row in self.drifted or self.signs}
        rows = [row for row in self.changes if row["item"] in items] or self.changes
        return sorted(rows, key=lambda row: -abs(row["estimate"]))

    def rationale(self) -> Iterator[str]:
        yield (
            "Agreement can be high while the whole group leans one way. These tests compare the share of "
            "each answer between occasions, and allow for the same people answering each time."
        )
        if self.permuted:
            yield "Where few people changed, a permutation test takes the place of chi-square."

    def finding(self) -> Finding:
        if not self.by_pair:
            return Finding(self.label, _NOBODY, n=0)
        if self.measure.level == "binary" and len(self[PAIRS].where(leads=True).rows) == 1:
            return finding_of(self.label, self._headline(), "change in share", self.changes[0])
        return Finding(self.label, self._headline(), n=max(row["n"] for row in self.tests or self.by_pair))

    def _headline(self) -> str:
        p_value = f" ({PLAIN.p(self.tests[0]['p_value'])})" if self.tests and not self.is_battery else ""
        if not self.signs:
            items = counted(len({row["item"] for row in self.by_pair}), "item")
            scope = f" in {items}" if self.is_battery else p_value
            return f"no clear drift{scope}; changes of {allowed_change(self.changes)} points remain possible."
        row = self._telling_changes()[0]
        interval = PLAIN.interval(row["ci_low"], row["ci_high"], points)
        size = f"{'+' if row['estimate'] > 0 else ''}{points(row['estimate'])} points ({interval})"
        if self.is_battery:
            evidence = f"{item_phrase(self.measure, row['item'])} changed by {size}"
        elif directions := significant(self.directions):
            row = directions[0]
            evidence = f"{counted(row['gained'])} moved up and {count(row['lost'])} down"
        else:
            evidence = f"“{row.get('category', self.measure.categories[-1])}” changed by {size}"
        if self.many_occasions and not self.is_battery:
            evidence += f" from {row['first']} to {row['second']}"
        if not self.drifted:
            return f"signs of drift, though not on the overall test; {evidence}."
        share = f" in {count(len(self.drifted))} of {counted(len(self.tests), 'item')}"
        return f"drift{share if self.is_battery else p_value}; {evidence}."

    def paragraphs(self, measures: Sequence[Self]) -> Iterator[str]:
        """Several measures without drift share one paragraph."""
        quiet = [each for each in measures if each.tests and not each.signs]
        yield from super().paragraphs([each for each in measures if len(quiet) < 2 or each not in quiet])
        if len(quiet) > 1:
            allowed = _still_allowed(row for each in quiet for row in each.changes)
            yield (
                f"There was no clear drift in {listing([each.label for each in quiet], conjunction='or')}. "
                f"{allowed}"
            )

    def sentences(self, style: Style) -> Iterator[str]:
        if not self.by_pair:
            yield f"{sentence_case(self.label)}: {_NOBODY}"
            return
        yield sentence_case(self._lead_sentence(style))
        if self.many_occasions and (differing := significant(self.by_pair)):
            names = list(dict.fromkeys(f"{row['first']} against {row['second']}" for row in differing))
            yield f"Pair by pair, they differed for {listing(names, 5)}."
        for row in significant(self.directions)[:1] or (self.directions if len(self.directions) == 1 else ()):
            moves = f"{counted(row['gained'])} moved up the scale and {count(row['lost'])} down"
            yield f"{self._place(row)}, {moves} ({adjusted_p(row, self.directions, style)})."
        if not self.signs and len(self.changes) > 1:
            yield _still_allowed(self.changes)
            return
        row, *smaller = self._telling_changes()
        category = row.get("category", self.measure.categories[-1])
        yield f"{self._place(row)}, the share answering “{category}” {drift.change_phrase(row, style)}."
        if smaller:
            yield f"That was the largest change{' in an item that drifted' * self.is_battery}."

    def _place(self, row: Row) -> str:
        opening = f"On {item_phrase(self.measure, row['item'])} from" if self.is_battery else "From"
        return f"{opening} {row['first']} to {row['second']}"

    def _lead_sentence(self, style: Style) -> str:
        tests, drifted = self.tests, self.drifted
        if not tests:
            return f"{self.label}: nobody answered on every occasion, so there is no overall test."
        opening, items = f"{self.label} ({span(row['n'] for row in tests)}):", counted(len(tests), "item")
        if not self.is_battery:
            verdict = "the answers drifted" if drifted else "there was no clear drift"
            return f"{opening} {verdict} ({_test_phrase(tests[0], style)})."
        if not drifted:
            least = adjusted_p(min(tests, key=lambda row: row["p_value"]), tests, style)
            return f"{opening} none of {items} drifted clearly (smallest {least})."
        names = listing([row_name(self.measure, row) for row in drifted], 5)
        most = f"{'largest ' if len(drifted) > 1 else ''}{adjusted_p(drifted[-1], tests, style)}"
        return f"{opening} {count(len(drifted))} of {items} drifted: {names} ({most})."

    def figures(self) -> Iterator[Figure]:
        if self.is_battery and self.by_pair:
            yield self._change_by_item()
        if self.tests and (self.drifted or not self.is_battery):
            yield from self._margins(min(self.tests, key=lambda row: row["p_value"]))

    def _change_by_item(self) -> Figure:
        measure = self.measure
        largest: dict[str, Row] = {}
        for row in self.directions or self.changes:
            largest[row["item"]] = max(
                largest.get(row["item"], row), row, key=lambda each: abs(each["estimate"])
            )
        quantity = {
            "binary": f"the change in the share answering “{measure.categories[-1]}”",
            "ordinal": "the share who moved up minus the share who moved down",
            "nominal": "the largest change in the share of a category",
        }[measure.level]
        when = "from {} to {}".format(*measure.occasions)
        when = "between the two occasions that differ most" if self.many_occasions else when
        return Figure(
            f"Change by item: {self.label}",
            f"For each item, {quantity} {when}, with its 95% interval, which is not adjusted.",
            drift.change_axis([point(measure.item_name(item), row) for item, row in largest.items()]),
        )

    def _margins(self, test: Row) -> Iterator[Figure]:
        table = self[tables.OVERALL_MARGINS if self.many_occasions else tables.MARGINS].where(
            item=test["item"]
        )
        if self.many_occasions:
            occasions = self.measure.occasions
            shares = {name: [row["share"] for row in table.where(occasion=name).rows] for name in occasions}
        else:
            shares = {
                test[side]: [row[f"share_{side}"] for row in table.rows] for side in ("first", "second")
            }
        categories = list(dict.fromkeys(row["category"] for row in table.rows))
        name, people = sentence_case(self.measure.item_name(test["item"])), counted(test["n"])
        yield Figure(
            f"{name}: answers on each occasion",
            f"The share of {people} who gave each answer. Without drift, the bars of an answer are equally "
            "long.",
            Margins(categories, shares),
        )
        if self.measure.level == "ordinal":
            yield Figure(
                f"{name}: cumulative shares",
                f"The answers of {people}, stacked along the scale. Without drift, the boundaries line up.",
                Margins(categories, shares, cumulative=True),
            )

    def main_tables(self) -> Iterator[Table]:
        rows = []
        for each in self.peers:
            clearest = sorted(each.tests, key=lambda row: row["p_value"])
            rows += clearest[: min(max(len(each.drifted), 1), _MOST_ITEMS_LISTED)]
        remarks = []
        if any(each.is_battery for each in self.peers):
            remarks.append("Of a set of items, those with the clearest evidence of drift are listed.")
        if any(
            row.get("estimate") and row["ci_low"] * row["ci_high"] > 0 and not significant([row])
            for row in rows
        ):
            remarks.append(
                "Intervals are unadjusted and less cautious than the tests, so one may just exclude 0."
            )
        yield replace(tables.MAIN, caption=" ".join(remarks)).fill(rows)

    def cautions(self) -> Iterator[Caution]:
        advice = (
            "Look for a cause, such as practice, a real change or a difference in wording, before treating "
            "the occasions as interchangeable."
        )
        yield Caution(self.named(self.drifted), "drift", f"Answers drifted in {{}}. {advice}", Concern.DRIFT)
        text = f"There are signs of drift in {{}}, though not on the overall test. {advice}"
        yield Caution("" if self.drifted else self.named(self.signs), "drift", text, Concern.DRIFT)
        yield Caution(
            self.label * self.permuted,
            "sparse",
            "For {}, too few people moved in or out of some categories for chi-square. "
            "Report the permutation test; the others are listed for comparison with other programs.",
        )
        yield Caution(
            self.label * any(row["note"] == drift.FEW_CHANGED for row in self.by_pair),
            "approximate",
            "For {}, too few people changed for the chosen form of McNemar's test. "
            "Set 'mcnemar: exact' in the study file.",
            Concern.THIN_DATA,
        )

    def methods(self) -> Iterator[Method]:
        is_ordinal = any(each.measure.level == "ordinal" for each in self.peers)
        moves = ", and the balance of moves up and down an ordinal scale," * is_ordinal
        opening = f"Change in each proportion{moves} between two occasions was tested"
        yield drift.mcnemar_method(opening, self.options.mcnemar)
        if self.measure.level != "binary":
            yield method(
                "Marginal homogeneity over all categories was tested with the Stuart-Maxwell statistic "
                "(Maxwell, 1970; Stuart, 1955).",
                "maxwell1970",
                "stuart1955",
            )
        if self.many_occasions and self.measure.level == "binary":
            yield method(
                "Binary answers were compared over all occasions with Cochran's (1950) Q.", "cochran1950"
            )
        elif self.many_occasions:
            text = (
                "Answers in several categories were compared over all occasions with Madansky's (1963) test."
            )
            yield method(text, "madansky1963")
        if self.permuted:
            yield method(
                "In sparse tables, p-values came from permuting each person's answers across occasions."
            )
        if len(self.changes) > 1:
            yield drift.adjustment_method(self.options.adjust)


def _still_allowed(changes: Iterable[Row]) -> str:
    return (
        f"The 95% intervals still allow a share to have changed by {allowed_change(changes)} percentage "
        "points."
    )


def _test_phrase(row: Row, style: Style) -> str:
    name = _TEST_NAMES[row["test"]]
    if row["method"] in ("chi_square", "asymptotic") and row["df"]:
        return f"{name}, {style.test('χ²', row['statistic'], row['p_value'], row['df'])}"
    return f"{name}, {style.p(row['p_value'])}"


TITLE, OPTIONS, run = "Drift between occasions", HomogeneityOptions, Homogeneity.run
