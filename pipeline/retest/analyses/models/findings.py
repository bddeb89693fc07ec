"""A model's results in sentences, from its stored tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from retest.analyses.models.setting import Setting, term_name
from retest.analyses.models.sizes import Sizes, commas
from retest.results.formatting import (
    PLAIN,
    Style,
    count,
    counted,
    listing,
    percent,
    sentence_case,
)
from retest.results.report import Conclusion, Finding
from retest.results.tables import Row, Table
from retest.results.words import USUAL, words
from retest.stats.arrays import ALPHA
from retest.stats.models.coding import Term

_MOST_TERMS_TOLD = 4
_UNEVEN = "differently along the scale"


def test_text(row: Row, style: Style) -> str:
    if row["score"] is not None:
        return style.test("χ²", row["score"], row["p_value"], row["df1"])
    if row["f"] is None:
        return style.test("χ²", row["statistic"], row["p_value"], row["df"])
    return style.test("F", row["f"], row["p_value"], row["df1"], row["df2"])


@dataclass(frozen=True)
class Narrator:
    """A predictor is told averaged over what it interacts with. A result that rests on fewer people than the
    opening names gives its own n. `uneven` has the terms that fail the check of proportional odds, each with
    the sizes at the cuts that tell it.
    """

    setting: Setting
    stored: Mapping[str, Table]
    model: str
    uneven: Mapping[Term, Sequence[Sizes]]

    @property
    def sizes(self) -> Sizes:
        return Sizes(self.setting, self.stored)

    def finding(self, subject: str) -> Finding:
        clear, unclear = self._split()
        named = listing([f"{self.setting.term_label(term)}{self._gist(term)}" for term in clear], 5)
        rest = listing([f"{self.setting.term_label(t)}{_aside(self._n(t))}" for t in unclear], 6, "or")
        chance = "the answer" if self.uneven else self.setting.outcome.told
        if clear:
            text = f"{chance} varies with {named}" + (f", but not clearly with {rest}." if rest else ".")
        elif rest:
            text = f"{chance} does not clearly vary with {rest}."
        else:
            text = "no predictor could be tested." if self.setting.terms else "the model has no predictors."
        return Finding(subject, text, n=self._people, conclusion=self._conclusion(clear, unclear))

    def _gist(self, term: Term) -> str:
        size = _UNEVEN if term in self.uneven else self.sizes.gist(term)
        return _aside(commas(self.sizes.averaged(term), size, self._n(term)))

    def _conclusion(self, clear: list[Term], unclear: list[Term]) -> Conclusion:
        """That items differ is no news, so it is told only where nothing else was tested."""
        measure = self.setting.measure
        clear = [term for term in clear if term != ("item",)] if len(clear + unclear) > 1 else clear
        outcome, ways = self.setting.outcome, list(map(self._way, clear))
        chance = f"{outcome.told} {'of' if outcome.linear else 'on'} {measure.label}"
        if measure.level == "ordinal":
            chance = f"the answer to {measure.label}"
        if clear:
            named = [
                self.setting.term_label(term) + _aside(way)
                for term, (way, _) in zip(clear, ways, strict=True)
            ]
            claims = tuple(f"{term_name(term)}{sign}" for term, (_, sign) in zip(clear, ways, strict=True))
            return Conclusion(f"{chance} varies with {listing(named, 5)}", claims, measure.name)
        if unclear:
            return Conclusion(
                f"{chance} does not clearly vary with {self._labels(unclear, 'or')}", ("none",), measure.name
            )
        return Conclusion(f"no predictor of {measure.label} could be tested", (), measure.name)

    def _way(self, term: Term) -> tuple[str, str]:
        """The direction of a term with one effect: in words, and as a sign."""
        if term in self.uneven:
            return _UNEVEN, "~"
        if len(term) > 1 or not (row := self.sizes.only_row(term)):
            return "", ""
        sign = "+" if row["estimate"] > self.setting.outcome.no_effect else "-"
        if row["level"] is None:
            return f"{'higher' if sign == '+' else 'lower'} with more", sign
        return "".join(f"higher for {label}" for label, _ in self.sizes.extremes(term)[1:]), sign

    def paragraph(self) -> str:
        clear, unclear = self._split()
        sentences = [self._effect(term, PLAIN) for term in clear[:_MOST_TERMS_TOLD]]
        if more := clear[_MOST_TERMS_TOLD:]:
            sentences.append(f"Answers also vary with {self._labels(more)}.")
        if unclear:
            sentences.append(
                f"There is no clear difference by {self._labels(unclear, 'or')}; the intervals show how "
                "large one could be."
                if any(row["ci_low"] is not None for row in self.stored["coefficients"].rows)
                else f"There is no clear difference by {self._labels(unclear, 'or')}."
            )
        return " ".join([self._opening(PLAIN), *sentences, *self._unanimous(unclear, PLAIN)])

    def results(self, style: Style) -> str:
        clear, unclear = self._split()
        sentences = [self._effect(term, style) for term in clear]
        if unclear:
            tests = "; ".join(
                commas(
                    self.setting.term_label(t),
                    self.sizes.averaged(t),
                    test_text(self.sizes.test(t), style),
                    self._n(t),
                )
                for t in unclear
            )
            sentences.append(f"There was no evidence of an effect of {tests}.")
        checks = self.stored["proportional_odds"].rows if "proportional_odds" in self.stored else ()
        if not self.uneven and any(row["proportional"] for row in checks):
            sentences.append("No term showed a clear and material departure from proportional odds.")
        return " ".join([self._opening(style), *sentences, *self._unanimous(unclear, style)])

    @property
    def _people(self) -> int:
        return self.setting.model.tallies["complete"].people

    def _opening(self, style: Style) -> str:
        whole, used = (self.setting.model.tallies[stage] for stage in ("complete", "used"))
        measure, event = self.setting.measure, self.setting.outcome.event
        what = {
            "binary": f"the chance of answering {event}",
            "ordinal": "how high the answers lie",
            "continuous": f"the mean of {measure.label}",
        }[measure.level]
        answer = "value" if self.setting.outcome.linear else "answer"
        by = "by" if words().people == USUAL.people else "for"
        text = (
            f"The {self.model} {'described' if style.apa else 'describes'} {what}, from "
            f"{counted(whole.answers, answer)} {by} {counted(whole.people)}."
        )
        if measure.level == "ordinal" and self.setting.terms:
            text += f" The chances given {'were' if style.apa else 'are'} those of answering {event}."
        if used.answers in (0, whole.answers):
            return text
        return (
            f"{text} Its estimates {'rested' if style.apa else 'rest'} on the "
            f"{counted(used.answers, 'answer')} {by} {counted(used.people)} that the predictors left open."
        )

    def _n(self, term: Term) -> str:
        n = self.sizes.test(term)["n"]
        return "" if n == self._people else f"n = {count(n)}"

    def _split(self) -> tuple[list[Term], list[Term]]:
        """The terms whose test is significant, the items last, and the other tested terms.

        A predictor with no mean effect is not called unclear if its effect clearly depends on another.
        """
        tested = {
            term: p for term in self.setting.terms if (p := self.sizes.test(term)["p_value"]) is not None
        }
        significant = [term for term, p in tested.items() if p < ALPHA or term in self.uneven]
        rest = [term for term in tested if not any(set(term) <= set(other) for other in significant)]
        return sorted(significant, key=lambda term: "item" in term), rest

    def _labels(self, terms: list[Term], conjunction: str = "and") -> str:
        return listing([self.setting.term_label(term) for term in terms], 6, conjunction)

    def _unanimous(self, unclear: list[Term], style: Style) -> list[str]:
        """A level with one outcome is told even where chance could explain it."""
        levels = [
            f"{percent(row['observed'])} for {label} ({counted(row['n'])})"
            for term in unclear
            for label, row in self.sizes.levels(term)
            if row["observed"] is not None
            and self.setting.levels[term[0]].index(row["level"]) in self.setting.unanimous(term[0])
        ]
        is_ = "was" if style.apa else "is"
        text = f"The share of {self.setting.outcome.event} {is_} nonetheless {listing(levels, 4)}."
        return [text] if levels else []

    def _effect(self, term: Term, style: Style) -> str:
        if term in self.uneven:
            return self._at_cuts(term, style)
        test = (
            test_text(self.sizes.test(term), style)
            if style.apa
            else style.p(self.sizes.test(term)["p_value"])
        )
        return f"{sentence_case(commas(self.sizes.size(term, style), test, self._n(term)))}."

    def _at_cuts(self, term: Term, style: Style) -> str:
        check = self.stored["proportional_odds"].one(term=term_name(term))
        test = test_text(check | {"score": None}, style) if style.apa else style.p(check["p_value"])
        differs = "differed" if style.apa else "differs"
        cuts = (f"For {cut.setting.outcome.event}, {cut.size(term, style)}." for cut in self.uneven[term])
        return " ".join(
            [f"The effect of {self.setting.term_label(term)} {differs} along the scale, {test}.", *cuts]
        )


def _aside(text: str) -> str:
    return f" ({text})" if text else ""
