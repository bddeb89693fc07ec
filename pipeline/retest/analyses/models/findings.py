"""A model's results in sentences, from its stored tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from retest.analyses.models.setting import Setting, term_name
from retest.results.formatting import (
    PLAIN,
    Style,
    count,
    counted,
    listing,
    number,
    percent,
    ratio,
    sentence_case,
    signed,
)
from retest.results.report import Conclusion, Finding
from retest.results.tables import Row, Table
from retest.results.words import USUAL, words
from retest.stats.arrays import ALPHA
from retest.stats.models.coding import Term

_MOST_TERMS_TOLD = 4
_MOST_LEVELS_TOLD = 4
_UNEVEN = "differently along the scale"
# Beyond this an odds ratio says only that few answers went the other way.
_LARGEST_RATIO_QUOTED = 1000


def quotable(*ratios: float | None) -> bool:
    """Whether an odds ratio and its limits all exist, and mean something to a reader."""
    return all(each and 1 / _LARGEST_RATIO_QUOTED < each < _LARGEST_RATIO_QUOTED for each in ratios)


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
    the narrators of the cuts that tell it.
    """

    setting: Setting
    stored: Mapping[str, Table]
    model: str
    uneven: Mapping[Term, Sequence["Narrator"]] = field(default_factory=dict)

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
        if len(term) > 1 or not (row := self._only_row(term)):
            return "", ""
        sign = "+" if row["estimate"] > self.setting.outcome.no_effect else "-"
        if row["level"] is None:
            return f"{'higher' if sign == '+' else 'lower'} with more", sign
        return "".join(f"higher for {label}" for label, _ in self._extremes(term)[1:]), sign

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
                _commas(
                    self.setting.term_label(t), self._averaged(t), test_text(self._test(t), style), self._n(t)
                )
                for t in unclear
            )
            sentences.append(f"There was no evidence of an effect of {tests}.")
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
        n = self._test(term)["n"]
        return "" if n == self._people else f"n = {count(n)}"

    def _averaged(self, term: Term) -> str:
        return f"averaged over {listing(partners)}" if (partners := self.setting.partners(term)) else ""

    def _test(self, term: Term) -> Row:
        return self.stored["terms"].one(term=term_name(term))

    def _split(self) -> tuple[list[Term], list[Term]]:
        """The terms whose test is significant, the items last, and the other tested terms.

        A predictor with no mean effect is not called unclear if its effect clearly depends on another.
        """
        tested = {term: p for term in self.setting.terms if (p := self._test(term)["p_value"]) is not None}
        significant = [term for term, p in tested.items() if p < ALPHA or term in self.uneven]
        rest = [term for term in tested if not any(set(term) <= set(other) for other in significant)]
        return sorted(significant, key=lambda term: "item" in term), rest

    def _labels(self, terms: list[Term], conjunction: str = "and") -> str:
        return listing([self.setting.term_label(term) for term in terms], 6, conjunction)

    def _levels(self, term: Term) -> list[tuple[str, Row]]:
        """The predictions for a factor's levels that several people have, with their labels."""
        rows = self.stored["predictions"].where(term=term_name(term)).rows
        if len(term) > 1 or not self.setting.levels[term[0]]:
            return []
        return [
            (self.setting.level_label(term[0], self.setting.levels[term[0]].index(row["level"])), row)
            for row in rows
            if row["n"] > 1
        ]

    def _extremes(self, term: Term) -> list[tuple[str, Row]]:
        """The lowest and the highest predicted level, if the predictions cover all that the test does."""
        levels = self._levels(term)
        covered = self._test(term)["n"] == self.setting.model.design.people
        if len(levels) < 2 or not covered or any(row["ci_low"] is None for _, row in levels):
            return []
        levels.sort(key=lambda level: round(level[1]["estimate"], 6))
        return [levels[0], levels[-1]]

    def _observed(self, term: Term) -> str:
        """'from 48% for clerk to 100% for nurse', for a factor whose levels the model cannot all predict."""
        shares = {label: row["observed"] for label, row in self._levels(term) if row["observed"] is not None}
        if self._extremes(term) or len(set(shares.values())) < 2:
            return ""
        low, high = (
            f"{self.setting.outcome.show_mean(end)} for "
            f"{listing([label for label, share in shares.items() if share == end], 4)}"
            for end in (min(shares.values()), max(shares.values()))
        )
        return f"from {low} to {high}"

    def _unanimous(self, unclear: list[Term], style: Style) -> list[str]:
        """A level with one outcome is told even where chance could explain it."""
        levels = [
            f"{percent(row['observed'])} for {label} ({counted(row['n'])})"
            for term in unclear
            for label, row in self._levels(term)
            if row["observed"] is not None
            and self.setting.levels[term[0]].index(row["level"]) in self.setting.unanimous(term[0])
        ]
        is_ = "was" if style.apa else "is"
        text = f"The share of {self.setting.outcome.event} {is_} nonetheless {listing(levels, 4)}."
        return [text] if levels else []

    def _only_contrast(self, term: Term) -> Row | None:
        """The contrast of a factor with two levels, as the higher minus the lower."""
        rows = self.stored["contrasts"].where(term=term_name(term)).rows
        if len(rows) != 1 or rows[0]["ci_low"] is None or not self._extremes(term):
            return None
        row = rows[0]
        return (
            row
            if row["estimate"] > 0
            else {"estimate": -row["estimate"], "ci_low": -row["ci_high"], "ci_high": -row["ci_low"]}
        )

    def _gist(self, term: Term) -> str:
        outcome, size = self.setting.outcome, self._observed(term)
        if term in self.uneven:
            size = _UNEVEN
        elif contrast := self._only_contrast(term):
            (lower, _), (higher, _) = self._extremes(term)
            interval = PLAIN.interval(contrast["ci_low"], contrast["ci_high"], outcome.show_gap)
            size = (
                f"{outcome.show_gap(contrast['estimate'])}{outcome.unit} higher for {higher} than for "
                f"{lower}, {interval}"
            )
        elif span := self._span(term):
            size = span
        elif len(term) == 1 and (row := self._only_effect(term)) and row["level"] is None:
            step = row["comparison"].removeprefix(f"{self.setting.term_label(term)},")
            interval = PLAIN.interval(row["ci_low"], row["ci_high"], outcome.show_effect)
            amount = (
                f"{signed(row['estimate'])}{outcome.unit}"
                if outcome.linear
                else f"odds ratio {ratio(row['estimate'])}"
            )
            size = f"{amount}{step}, {interval}"
        return _aside(_commas(self._averaged(term), size, self._n(term)))

    def _on_grid(self, term: Term) -> Sequence[Row]:
        rows = self.stored["predictions"].where(term=term_name(term)).rows
        return rows if self.setting.grid(term) and all(row["estimate"] is not None for row in rows) else ()

    def _cells(self, term: Term, style: Style) -> str:
        """'for men the chance is 20% at T1 and 25% at T2; for women, 22% and 41%'."""
        rows, setting = self._on_grid(term), self.setting
        if not rows:
            return ""
        first, second = (
            list(dict.fromkeys(setting.value_names(name, cell[name])[1] for cell in setting.grid(term)))
            for name in term
        )
        if max(len(first), len(second)) > _MOST_LEVELS_TOLD:
            return ""
        means = [setting.outcome.show_mean(row["estimate"]) for row in rows]
        named = listing([f"{mean} for {label}" for mean, label in zip(means, first, strict=False)])
        others = (
            f"; for {label}, {listing(means[at * len(first) :][: len(first)])}"
            for at, label in enumerate(second[1:], 1)
        )
        return (
            f"for {second[0]}, the {setting.outcome.mean} {'was' if style.apa else 'is'} "
            f"{named}{''.join(others)}"
        )

    def _span(self, term: Term) -> str:
        """'from 30% at 41 to 45% at 58', for a continuous predictor of ordinal answers."""
        rows = self._on_grid(term)
        if len(term) > 1 or not rows:
            return ""
        low, high = (f"{percent(row['estimate'])} at {row['level']}" for row in rows)
        return f"from {low} to {high}"

    def _only_row(self, term: Term) -> Row | None:
        """The effect of a term that has just one, if its test is of that effect."""
        effects = self.stored[self.setting.outcome.effects].where(term=term_name(term))
        rows = [row for row in effects.rows if row["ci_low"] is not None]
        test = self._test(term)
        return rows[0] if len(rows) == test["df"] == 1 and not test["method"].startswith("score") else None

    def _only_effect(self, term: Term) -> Row | None:
        row = self._only_row(term)
        return (
            row
            if row
            and (self.setting.outcome.linear or quotable(row["estimate"], row["ci_low"], row["ci_high"]))
            else None
        )

    def _effect(self, term: Term, style: Style) -> str:
        if term in self.uneven:
            return self._at_cuts(term, style)
        test = test_text(self._test(term), style) if style.apa else style.p(self._test(term)["p_value"])
        return f"{sentence_case(_commas(self._size(term, style), test, self._n(term)))}."

    def _at_cuts(self, term: Term, style: Style) -> str:
        check = self.stored["proportional_odds"].one(term=term_name(term))
        test = test_text(check | {"score": None}, style) if style.apa else style.p(check["p_value"])
        differs = "differed" if style.apa else "differs"
        cuts = (f"For {cut.setting.outcome.event}, {cut._size(term, style)}." for cut in self.uneven[term])
        return " ".join(
            [f"The effect of {self.setting.term_label(term)} {differs} along the scale, {test}.", *cuts]
        )

    def _size(self, term: Term, style: Style) -> str:
        label, is_ = self.setting.term_label(term), "was" if style.apa else "is"
        outcome, odds, averaged = self.setting.outcome, self._quoted(term, style), self._averaged(term)
        if len(term) > 1:
            first, *others = (self.setting.labels[name] for name in term)
            told = f"the effect of {first} {'depended' if style.apa else 'depends'} on {listing(others)}"
            sizes = "; ".join(filter(None, (self._cells(term, style), odds)))
            return _commas(averaged, f"{told}: {sizes}" if sizes else told)
        by, ranges = _commas(f"by {label}", averaged), "ranged" if style.apa else "ranges"
        if observed := self._observed(term):
            return (
                f"{by}, {'the observed mean' if outcome.linear else f'the share of {outcome.event}'} "
                f"{ranges} {observed}"
            )
        if span := self._span(term):
            told = f"{by}, the chance {'went' if style.apa else 'goes'} {span}"
            return f"{told}; {odds}" if odds else told
        if outcome.linear and (row := self._only_row(term)) and row["level"] is None:
            low, high = sorted(
                row[end] if row["estimate"] > 0 else -row[end] for end in ("ci_low", "ci_high")
            )
            step = row["comparison"].removeprefix(f"{label},")
            return (
                f"{by}, the mean {self._direction(term)[style.apa]} by "
                f"{number(abs(row['estimate']))}{outcome.unit}{step} ({style.interval(low, high)})"
            )
        if not (extremes := self._extremes(term)):
            return _commas(
                averaged, odds or f"the {outcome.mean} {self._direction(term)[style.apa]} with {label}"
            )
        low, high = (f"{outcome.show_mean(row['estimate'])} for {level}" for level, row in extremes)
        if not (contrast := self._only_contrast(term)):
            return f"{by}, the {outcome.mean} {ranges} from {low} to {high}"
        interval = style.interval(contrast["ci_low"], contrast["ci_high"], outcome.show_gap)
        told = (
            f"{by}, the {outcome.mean} {is_} {high} and {low}, "
            f"{outcome.show_gap(contrast['estimate'])}{outcome.unit} apart ({interval})"
        )
        return f"{told}; {odds}" if style.apa and odds and not outcome.linear else told

    def _direction(self, term: Term) -> tuple[str, str]:
        """The verb for a predictor whose odds ratio is not quoted, in the present and the past."""
        if not (row := self._only_row(term)) or row["level"] is not None:
            return "varies", "varied"
        return ("rises", "rose") if row["estimate"] > self.setting.outcome.no_effect else ("falls", "fell")

    def _quoted(self, term: Term, style: Style) -> str:
        if not (row := self._only_effect(term)):
            return ""
        outcome = self.setting.outcome
        of_two = "difference of differences" if outcome.linear else "ratio of odds ratios"
        name = outcome.effect if len(term) == 1 else of_two
        shown = style.estimate(row["estimate"], row["ci_low"], row["ci_high"], outcome.show_effect)
        return f"the {name} ({row['comparison']}) {'was' if style.apa else 'is'} {shown}"


def _commas(*parts: str) -> str:
    return ", ".join(part for part in parts if part)


def _aside(text: str) -> str:
    return f" ({text})" if text else ""
