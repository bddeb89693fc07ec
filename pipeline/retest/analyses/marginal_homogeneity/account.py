"""What the tests of one measure say. One that finds nothing comes with the change that is still allowed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from retest.analyses.drift import adjusted_p, allowed_change, change_phrase, from_to, significant
from retest.analyses.headlines import finding_of, finding_on
from retest.analyses.rater_profile import RaterProfile
from retest.analyses.rows import item_phrase, span
from retest.data.panel import Measure
from retest.results.formatting import (
    PLAIN,
    Style,
    as_sentence,
    count,
    counted,
    listing,
    number,
    sentence_case,
)
from retest.results.report import Finding
from retest.results.tables import Row
from retest.results.words import worded, words

_TEST_NAMES = {
    "mcnemar": "McNemar's test",
    "stuart_maxwell": "Stuart-Maxwell test",
    "permutation": "permutation test",
    "cochran_q": "Cochran's Q",
    "madansky": "Madansky's test",
    "mean_score": "test of mean scores",
    "wald": "design-based Wald test",
    "rater": "test of single raters",
}
_UNBOUNDED = "some $drift could still have gone unseen"


@dataclass(frozen=True)
class Account:
    """`tests` lead for the items, and `whole` for a battery's items together.

    `drifted` has a clear test for each item that has one, and `shifted` those of the whole.
    `changes` has the change in each share, and `scores` that in each mean score of an ordinal scale.
    """

    measure: Measure
    raters: RaterProfile | None
    tests: Sequence[Row]
    whole: Sequence[Row]
    drifted: Sequence[Row]
    shifted: Sequence[Row]
    by_pair: Sequence[Row]
    changes: Sequence[Row]
    scores: Sequence[Row]

    @property
    def moved(self) -> bool:
        return bool(self.drifted or self.shifted)

    @property
    def clearest(self) -> Row:
        return min(self.drifted or self.tests, key=lambda row: row["p_value"])

    @property
    def is_battery(self) -> bool:
        return len(self.measure.items) > 1

    def finding(self) -> Finding:
        label, drift = self.measure.label, words().drift
        if not self.tests:
            return Finding(label, _untested(), n=0)
        if self.is_battery:
            return self._battery_finding()
        test = self.clearest
        text = f"{'no clear ' * (not self.moved)}{drift}{self._between(test)} ({self._p(test, PLAIN)})"
        text += (
            f". {self._evidence(PLAIN, test['n'])}".rstrip() if self.moved else f"; {_allowed(self.changes)}."
        )
        if self.measure.level == "binary" and len(self.measure.occasions) == 2:
            return finding_of(label, text, f"{'difference' if words().rated else 'change'} in share", test)
        return Finding(label, text, test["n"])

    def _battery_finding(self) -> Finding:
        label, drift = self.measure.label, words().drift
        items = counted(len({row["item"] for row in self.tests}), "item")
        drifted = f"{count(len(self.drifted))} of {items}"
        if self.shifted:
            row, alone = self.shifted[0], drifted if self.drifted else "no item"
            text = f"{drift} in the items together: {self._whole_change(row, PLAIN)}."
            return Finding(label, f"{text} Alone, {alone} {_drifted()} clearly.", row["n"])
        if self.drifted:
            n = (self._telling() or self.clearest)["n"]
            return Finding(label, f"{drift} in {drifted}. {self._evidence(PLAIN, n)}".rstrip(), n)
        text = f"no clear {drift} in {items}{', alone or together' * bool(self.whole)}"
        return finding_on(label, f"{text}; {_allowed(self.changes)}.", self.tests)

    def sentences(self, style: Style) -> Iterator[str]:
        if not self.tests:
            yield f"{sentence_case(self.measure.label)}: {_untested()}"
            return
        yield sentence_case(self._lead_sentence(style))
        sizes = {row["n"] for row in self.tests}
        n, differing = sizes.pop() if len(sizes) == 1 else None, significant(self.by_pair)
        # A rater who stands out tells more than the pairs that they are in.
        one_rater = self.raters and self.raters.biased and not self.is_battery
        if len(self.measure.occasions) > 2 and differing and not one_rater:
            names = listing(
                list(dict.fromkeys(f"{row['first']} against {row['second']}" for row in differing)), 5
            )
            hint = f"Pair by pair there is a hint of a difference, for {names}."
            yield f"Pair by pair, they differed for {names}." if self.drifted else hint
        if self.drifted or (len(self.changes) == 1 and len(self.measure.occasions) == 2):
            yield from filter(None, ["" if one_rater else self._pair_evidence(style, n)])
        elif not self.shifted:
            yield still_allowed(self.changes)
        if not self.moved and not self.is_battery and significant(self.scores):
            yield f"The mean score alone hints at a shift. {self._pair_evidence(style, n)}"
        for row in self.shifted[:1] or sorted(self.whole, key=lambda row: row["p_value"])[:1]:
            no_drift = f"did not clearly {'differ between raters' if words().rated else 'drift'}"
            change = f": {self._whole_change(row, style)}" if row.get("first") else ""
            yield (
                f"Together, the items {_drifted() if self.shifted else no_drift}{change}, "
                f"{self._p(row, style, self.whole)}, n = {count(row['n'])}."
            )
        yield from self.raters.sentences(style, agreement=False) if self.raters else ()

    def _lead_sentence(self, style: Style) -> str:
        label, tests, drifted, clearest = self.measure.label, self.tests, self.drifted, self.clearest
        if not self.is_battery:
            moved = (
                "the ratings differed systematically between raters"
                if words().rated
                else "the answers drifted"
            )
            verdict = moved if drifted else f"there was no clear {words().drift}"
            test = _test_phrase(clearest, style)
            test += f"; {self._p(clearest, style)}" * (clearest["p_adjusted"] != clearest["p_value"])
            return f"{label} ({counted(clearest['n'])}): {verdict}{self._between(clearest)} ({test})."
        opening = f"{label} ({span(row['n'] for row in tests)}):"
        items = counted(len({row["item"] for row in tests}), "item")
        if not drifted:
            return (
                f"{opening} none of {items} {_drifted()} clearly on its own (smallest "
                f"{self._p(clearest, style)})."
            )
        names = listing([item_phrase(self.measure, row["item"]) for row in drifted], 5)
        most = "largest " * (len(drifted) > 1) + self._p(
            max(drifted, key=lambda row: row["p_adjusted"]), style
        )
        return f"{opening} {count(len(drifted))} of {items} {_drifted()}: {names} ({most})."

    def _p(self, row: Row, style: Style, family: Sequence[Row] = ()) -> str:
        return adjusted_p(row, [row, *(family or self.tests)], style)

    def _between(self, row: Row) -> str:
        return (
            f" {from_to(row['first'], row['second'])}"
            if len(self.measure.occasions) > 2 and "first" in row
            else ""
        )

    def _whole_change(self, row: Row, style: Style) -> str:
        if not row.get("first"):
            named = self.raters and self.raters.biased and self.raters.leaning(self.raters.biased[0], style)
            return named or "the raters differ in their mean rating"
        change = self._change(row, style, score=self.measure.level != "binary")
        return f"{from_to(row['first'], row['second'])} the average item's {change}"

    def _change(self, row: Row, style: Style, *, score: bool) -> str:
        if score:
            return f"score {change_phrase(row, style, '', number)}"
        category = row.get("category", self.measure.categories[-1])
        return f"share {'rated' if words().rated else 'answering'} “{category}” {change_phrase(row, style)}"

    def _telling(self) -> Row | None:
        """The firmest change where there was drift: of a mean score if one is clear, and else of a share.

        Among three or more raters it must be clear itself, so that no rater is named by chance.
        """
        places = [
            {key: row[key] for key in ("item", "first", "second") if key in row}.items()
            for row in self.drifted
        ]
        scores, shares = (
            [row for row in rows if not places or any(place <= row.items() for place in places)]
            for rows in (significant(self.scores), significant(self.changes) if self.raters else self.changes)
        )
        many = len(self.measure.occasions) > 2
        return max(
            scores or shares, key=lambda row: abs(row["estimate"]) * row["n"] ** (0.5 * many), default=None
        )

    def _evidence(self, style: Style, n: int | None) -> str:
        if self.raters and self.raters.biased and not self.is_battery:
            return as_sentence(self.raters.leaning(self.raters.biased[0], style))
        return self._pair_evidence(style, n)

    def _pair_evidence(self, style: Style, n: int | None) -> str:
        """It names its own people, unless they are the `n` that the reader has just been told."""
        if not (row := self._telling()):
            return ""
        score = row.get("test") == "mean_score"
        opening = f"on {item_phrase(self.measure, row['item'])} " if self.is_battery else ""
        among = f" among {counted(row['n'])}" * (row["n"] != n)
        change = "mean " * score + self._change(row, style, score=score)
        return as_sentence(f"{opening}{from_to(row['first'], row['second'])}{among}, the {change}")


def still_allowed(changes: Sequence[Row]) -> str:
    return as_sentence("by the 95% intervals, " * bool(changes) + _allowed(changes))


def _allowed(changes: Sequence[Row]) -> str:
    return allowed_change(changes) if changes else worded(_UNBOUNDED)


def _untested() -> str:
    twice = "was rated by two raters" if words().rated else "answered on two occasions"
    return f"{words().nobody} {twice}, so {words().drift} cannot be assessed."


def _drifted() -> str:
    return "differed between raters" if words().rated else "drifted"


def _test_phrase(row: Row, style: Style) -> str:
    name = _TEST_NAMES[row["test"]]
    if row.get("method") == "t" and row["test"] == "mcnemar":
        name = "design-based t test"
    if row.get("method") in ("chi_square", "asymptotic") and row["df"]:
        return f"{name}, {style.test('χ²', row['statistic'], row['p_value'], row['df'])}"
    return f"{name}, {style.p(row['p_value'])}"
