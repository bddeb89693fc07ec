"""`marginal_homogeneity`: whether the answers as a whole drifted between occasions.

A test that finds nothing always comes with the change that is still allowed.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Self

from retest.analyses import drift
from retest.analyses.bibliography import method
from retest.analyses.drift import McNemarOptions, adjusted_p, allowed_change, change_phrase, significant
from retest.analyses.frame import Caution, PerMeasure, Placed
from retest.analyses.headlines import finding_of, finding_on
from retest.analyses.marginal_homogeneity import tables
from retest.analyses.marginal_homogeneity.figures import change_by_item, margins
from retest.analyses.marginal_homogeneity.tables import BATTERY, CATEGORIES, OVERALL, PAIRS
from retest.analyses.options import CATEGORICAL, Needs
from retest.analyses.rows import item_phrase, row_name, span
from retest.analyses.sample.first_answers import SELECTIVE, returned_selectively
from retest.results.figures import Figure
from retest.results.formatting import PLAIN, Style, count, counted, listing, number, sentence_case
from retest.results.report import Concern, Conclusion, Finding, Method
from retest.results.tables import Row, Table
from retest.results.words import worded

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
    """`tests` are the leading tests of the items: over all occasions if most people have them, else by pair.

    `whole` are those of a battery's items together. Only these two kinds can say that the answers drifted.
    `changes` has the change in each share, and `scores` that in each mean score of an ordinal scale.
    """

    heading = "Drift in {}"
    question = "Did the answers as a whole shift from one occasion to another?"
    tables = tables.STORED

    def rows(self) -> Iterator[Placed]:
        return tables.measure_rows(self.pairs, self.panel.sample.counts, self.options.mcnemar)

    def judge(self) -> None:
        def tested(table: Table, **cells: object) -> list[Row]:
            return [row for row in self[table].where(**cells).rows if row["p_value"] is not None]

        self.by_pair, self.scores = tested(PAIRS, leads=True), tested(PAIRS, test="mean_score")
        overall, self.whole = tested(OVERALL, leads=True), tested(BATTERY)
        self.tests = overall if overall and drift.speaks_for(overall, self.by_pair) else self.by_pair
        self.changes = self.by_pair if self.measure.level == "binary" else tested(CATEGORIES)
        drift.share_level(self.whole, self.measure, self.options.adjust)
        self.drifted, self.shifted = significant(self.tests), significant(self.whole)
        self.moved = bool(self.drifted or self.shifted)
        self.permuted = any(row["test"] == "permutation" for row in (*self.tests, *self.by_pair))

    def analysed(self) -> Sequence[Row]:
        return self[OVERALL].rows + self[PAIRS].rows

    def priority(self) -> float:
        return not self.moved

    def rationale(self) -> Iterator[str]:
        yield (
            "Agreement can be high while the whole group leans one way. These tests compare the share of "
            "each answer between occasions, and allow for the same people answering each time."
        )
        if self.permuted:
            yield "Where few people changed, a permutation test takes the place of chi-square."

    def finding(self) -> Finding:
        if not self.tests:
            return Finding(self.label, _NOBODY, n=0)
        if self.is_battery:
            return self._battery_finding()
        test = min(self.tests, key=lambda row: row["p_value"])
        text = (
            f"{'drift' if self.moved else 'no clear drift'}{self._between(test)} "
            f"({adjusted_p(test, self.tests, PLAIN)})"
        )
        if self.moved:
            text += f". {self._evidence(PLAIN, test['n'])}"
        else:
            text += f"; {allowed_change(self.changes)}."
        if self.measure.level == "binary" and not self.many_occasions:
            return finding_of(self.label, text, "change in share", test)
        return Finding(self.label, text, test["n"])

    def conclusion(self) -> Conclusion:
        signed = self.drifted if self.measure.level == "binary" else significant(self.scores)
        signed = self.shifted if self.is_battery else signed
        way = (
            ""
            if self.many_occasions or not signed
            else "upwards"
            if signed[0]["estimate"] > 0
            else "downwards"
        )
        return drift.drift_conclusion(self.measure, bool(self.tests), [*self.drifted, *self.shifted], way)

    def _battery_finding(self) -> Finding:
        items = len({row["item"] for row in self.tests})
        drifted = len({row["item"] for row in self.drifted})
        if self.shifted:
            row = self.shifted[0]
            alone = f"{count(drifted)} of {counted(items, 'item')}" if drifted else "no item"
            text = (
                f"drift in the items together: {self._whole_change(row, PLAIN)}. Alone, {alone} drifted "
                "clearly."
            )
            return Finding(self.label, text, row["n"])
        if self.drifted:
            n = self._telling()["n"]
            return Finding(
                self.label,
                f"drift in {count(drifted)} of {counted(items, 'item')}. {self._evidence(PLAIN, n)}",
                n,
            )
        text = f"no clear drift in {counted(items, 'item')}{', alone or together' * bool(self.whole)}"
        return finding_on(
            self.label,
            f"{text}; {allowed_change(self.changes)}.",
            self.tests,
        )

    def _between(self, row: Row) -> str:
        return f" from {row['first']} to {row['second']}" if self.many_occasions and "first" in row else ""

    def _whole_change(self, row: Row, style: Style) -> str:
        if self.measure.level == "binary":
            change = f"share answering “{self.measure.categories[-1]}” {change_phrase(row, style)}"
        else:
            change = f"score {change_phrase(row, style, '', number)}"
        return f"from {row['first']} to {row['second']} the average item's {change}"

    def _telling(self) -> Row:
        """The largest change where there was drift: of a mean score if one is clear, and else of a share."""
        places = [
            {key: row[key] for key in ("item", "first", "second") if key in row}.items()
            for row in self.drifted
        ]
        scores, shares = (
            [row for row in rows if not places or any(place <= row.items() for place in places)]
            for rows in (significant(self.scores), self.changes)
        )
        return max(scores or shares, key=lambda row: abs(row["estimate"]))

    def _evidence(self, style: Style, n: int | None) -> str:
        """It names its own people, unless they are the `n` that the reader has just been told."""
        row = self._telling()
        if row.get("test") == "mean_score":
            change = f"the mean score {change_phrase(row, style, '', number)}"
        else:
            change = (
                f"the share answering “{row.get('category', self.measure.categories[-1])}” "
                f"{change_phrase(row, style)}"
            )
        opening = f"On {item_phrase(self.measure, row['item'])} from" if self.is_battery else "From"
        among = f" among {counted(row['n'])}" * (row["n"] != n)
        return f"{opening} {row['first']} to {row['second']}{among}, {change}."

    def paragraphs(self, measures: Sequence[Self]) -> Iterator[str]:
        """Several measures without drift share one paragraph."""
        quiet = [each for each in measures if each.tests and not each.moved]
        yield from super().paragraphs([each for each in measures if len(quiet) < 2 or each not in quiet])
        if len(quiet) > 1:
            labels = listing([each.label for each in quiet], conjunction="or")
            yield (
                f"There was no clear drift in {labels}. "
                f"{_still_allowed(row for each in quiet for row in each.changes)}"
            )

    def sentences(self, style: Style) -> Iterator[str]:
        if not self.tests:
            yield f"{sentence_case(self.label)}: {_NOBODY}"
            return
        yield sentence_case(self._lead_sentence(style))
        sizes = {row["n"] for row in self.tests}
        n = sizes.pop() if len(sizes) == 1 else None
        if self.drifted and self.tests is not self.by_pair and (differing := significant(self.by_pair)):
            names = list(dict.fromkeys(f"{row['first']} against {row['second']}" for row in differing))
            yield f"Pair by pair, they differed for {listing(names, 5)}."
        if self.drifted or len(self.changes) == 1:
            yield self._evidence(style, n)
        elif not self.shifted:
            yield _still_allowed(self.changes)
        if not self.moved and not self.is_battery and significant(self.scores):
            yield f"The mean score alone hints at a shift. {self._evidence(style, n)}"
        for row in sorted(self.whole, key=lambda row: row["p_value"])[:1]:
            yield (
                f"Together, the items {'drifted' if self.shifted else 'did not clearly drift'}: "
                f"{self._whole_change(row, style)}, {adjusted_p(row, self.whole, style)}, n = "
                f"{count(row['n'])}."
            )
        if self.moved and returned_selectively(self.measure, self.panel, [*self.drifted, *self.shifted]):
            yield SELECTIVE

    def _lead_sentence(self, style: Style) -> str:
        tests, drifted = self.tests, self.drifted
        clearest = min(tests, key=lambda row: row["p_value"])
        if not self.is_battery:
            verdict = "the answers drifted" if drifted else "there was no clear drift"
            test = _test_phrase(clearest, style) + f"; {adjusted_p(clearest, tests, style)}" * (
                len(tests) > 1
            )
            return f"{self.label} ({counted(clearest['n'])}): {verdict}{self._between(clearest)} ({test})."
        opening = f"{self.label} ({span(row['n'] for row in tests)}):"
        items = counted(len({row["item"] for row in tests}), "item")
        if not drifted:
            return (
                f"{opening} none of {items} drifted clearly on its own (smallest "
                f"{adjusted_p(clearest, tests, style)})."
            )
        names = listing([row_name(self.measure, row) for row in drifted], 5)
        most = f"{'largest ' if len(drifted) > 1 else ''}{adjusted_p(drifted[-1], tests, style)}"
        return (
            f"{opening} {count(len({row['item'] for row in drifted}))} of {items} drifted: {names} ({most})."
        )

    def figures(self) -> Iterator[Figure]:
        if self.is_battery and self.tests:
            yield change_by_item(self.measure, self.scores or self.changes)
        if self.tests and (self.drifted or not self.is_battery):
            test = min(self.tests, key=lambda row: row["p_value"])
            yield from margins(
                self.measure, test, self[tables.MARGINS if "first" in test else tables.OVERALL_MARGINS]
            )

    def main_tables(self) -> Iterator[Table]:
        rows: list[Row] = []
        for each in self.peers:
            # A mean score is no share, so it stands in the sentences and not in this column.
            whole = sorted(each.whole, key=lambda row: row["p_value"])[:1]
            blank = {} if each.measure.level == "binary" else dict.fromkeys(("estimate", "ci_low", "ci_high"))
            clearest = sorted(each.tests, key=lambda row: row["p_value"])
            shown: list[Row] = [row | blank | {"test": "battery"} for row in whole]
            shown += clearest[: min(max(len(each.drifted), 1), _MOST_ITEMS_LISTED)]
            rows += [row if each.many_occasions else row | {"first": None, "second": None} for row in shown]
        remarks = []
        if any(each.is_battery for each in self.peers):
            remarks.append("Of a set of items, those with the clearest evidence of drift are listed.")
        if any(
            row.get("ci_low") and row["ci_low"] * row["ci_high"] > 0 and not significant([row])
            for row in rows
        ):
            remarks.append(
                "Intervals are unadjusted and less cautious than the tests, so one may just exclude 0."
            )
        yield replace(tables.MAIN, caption=" ".join(remarks)).fill(rows)

    def cautions(self) -> Iterator[Caution]:
        whole = f"{self.label} (all items together)" * bool(self.shifted)
        for where in (whole, self.named(self.drifted)):
            yield Caution(where, "drift", f"Answers drifted in {{}}. {drift.ADVICE}", Concern.DRIFT)
        yield Caution(
            self.label * self.permuted,
            "sparse",
            "For {}, too few people moved in or out of some categories for chi-square. "
            "Report the permutation test; the others are listed for comparison with other programs.",
        )
        yield Caution(
            self.label * any(row["note"] == worded(drift.FEW_CHANGED) for row in self.by_pair),
            "approximate",
            "For {}, too few people changed for the chosen form of McNemar's test. "
            "Set 'mcnemar: exact' in the study file.",
            Concern.THIN_DATA,
        )

    def methods(self) -> Iterator[Method]:
        opening = "Change in each proportion between two occasions was tested"
        yield drift.mcnemar_method(opening, self.options.mcnemar)
        if self.scores:
            yield method(
                "The direction of change on an ordinal scale was tested by a paired t test of its scores."
            )
        if self.whole:
            yield method(
                "The items of a set were also tested together, by a paired t test of each person's mean "
                "change"
                + (
                    "."
                    if self.options.adjust == "none"
                    else ", whose p-value was doubled to allow for the tests of single items."
                )
            )
        if self.measure.level != "binary":
            yield method(
                "Marginal homogeneity over all categories was tested with the Stuart-Maxwell statistic "
                "(Maxwell, 1970; Stuart, 1955).",
                "maxwell1970",
                "stuart1955",
            )
        if self.tests is not self.by_pair and self.measure.level == "binary":
            yield method(
                "Binary answers were compared over all occasions with Cochran's (1950) Q.", "cochran1950"
            )
        elif self.tests is not self.by_pair:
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
    return f"By the 95% intervals, {allowed_change(changes)}."


def _test_phrase(row: Row, style: Style) -> str:
    name = _TEST_NAMES[row["test"]]
    if row["method"] in ("chi_square", "asymptotic") and row["df"]:
        return f"{name}, {style.test('χ²', row['statistic'], row['p_value'], row['df'])}"
    return f"{name}, {style.p(row['p_value'])}"


TITLE, OPTIONS, run = "Drift between occasions", HomogeneityOptions, Homogeneity.run
